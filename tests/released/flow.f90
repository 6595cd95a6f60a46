! One step of a flow solver on the caller's own arrays: convection, a viscous solve for three components at once,
! and a singular solve for the pressure.
program flow
  use, intrinsic :: iso_c_binding
  use hexact
  implicit none
  integer, parameter :: dp = c_double
  integer(c_int64_t), parameter :: one = 1
  type(c_ptr) :: context, mesh, space, convection, viscous, laplace, velocity, u(3), f(3), p(1)
  real(dp), allocatable, target :: fields(:, :), sources(:, :), pressure(:)
  logical(c_bool), allocatable, target :: walls(:)
  type(hx_cg_options) :: cg
  type(hx_cg_result) :: outcome
  integer(c_int64_t) :: nodes
  integer :: c

  call check(hx_context_create(context=context))
  call check(hx_mesh_box(context, hx_box_options(cells=[3, 2, 2], order=2, warp=0.5_dp), mesh))
  call check(hx_space_create(mesh, hx_space_options(degree=3, quadrature=HX_LOBATTO), space))
  nodes = hx_space_nodes(space)
  allocate (fields(nodes, 3), sources(nodes, 3), pressure(nodes), source=0.0_dp)
  allocate (walls(nodes), source=.false._c_bool)
  call check(hx_space_mark(space, "ymin", walls))
  call check(hx_space_mark(space, "ymax", walls))
  velocity = view(c_loc(fields), 3*nodes)
  do c = 1, 3
    u(c) = view(c_loc(fields(1, c)), nodes)
    f(c) = view(c_loc(sources(1, c)), nodes)
  end do
  p(1) = view(c_loc(pressure), nodes)

  call check(hx_restriction_randomize(hx_space_restriction(space), one, velocity))
  call check(hx_operator_convection(space, hx_convection_options(velocity=velocity), convection))
  do c = 1, 3
    call check(hx_operator_act(convection, HX_APPLY, u(c), f(c)))
    call check(hx_operator_act(convection, HX_TRANSPOSE_ADD, u(c), f(c)))
    call show("convection", f(c))
  end do

  call check(hx_operator_helmholtz(space, hx_helmholtz_options(diffusion=0.01_dp, mass=10, mask=c_loc(walls)), viscous))
  cg = hx_cg_options(op=viscous, preconditioner=HX_PRECONDITIONER_JACOBI, rtol=1e-9_dp)
  call check(hx_cg_solve(cg, 3, f, u, outcome))
  call show("velocity", velocity)
  print '(a, 1x, i0)', "iterations", outcome%iterations

  call check(hx_operator_helmholtz(space, hx_helmholtz_options(diffusion=1), laplace))
  cg%op = laplace
  call check(hx_cg_solve(cg, 1, u(1:1), p, outcome))
  call show("pressure", p(1))
  print '(a, 1x, i0, 1x, z16.16)', "iterations", outcome%iterations, transfer(outcome%removed_source, one)

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status == HX_SUCCESS) return
    print '(a)', hx_context_message(context)
    error stop
  end subroutine

  function view(array, length) result(vector)
    type(c_ptr), intent(in) :: array
    integer(c_int64_t), intent(in) :: length
    type(c_ptr) :: vector
    call check(hx_vector_borrow(context, HX_F64, length, HX_HOST, array, vector))
  end function

  subroutine show(name, vector)
    character(*), intent(in) :: name
    type(c_ptr), intent(in) :: vector
    integer(c_int64_t) :: digest
    call check(hx_restriction_digest(hx_space_restriction(space), vector, digest))
    print '(a, 1x, z16.16)', name, digest
  end subroutine
end program
