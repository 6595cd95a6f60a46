program first
  use, intrinsic :: iso_c_binding
  use hexact
  implicit none
  type(c_ptr) :: context, mesh, space, op, b(1), x(1)
  real(c_double), allocatable, target :: ones(:), solution(:)
  type(hx_cg_result) :: outcome
  integer(c_int64_t) :: digest
  character(20) :: padded = "absent"

  if (hx_context_create(padded, context) /= HX_ERROR_BACKEND) error stop
  if (index(hx_context_message(context), '"absent"') == 0) error stop
  if (hx_version() /= HX_MODULE_VERSION .or. hx_backend_name(99) /= "") error stop
  call hx_release(context)

  call check(hx_context_create(context=context))
  call check(hx_mesh_box(context, hx_box_options(cells=[3, 2, 0], warp=0.5d0), mesh))
  call check(hx_space_create(mesh, hx_space_options(degree=4), space))
  call check(hx_space_add_group(space, "cell", 1_c_int64_t, [0]))
  call check(hx_space_add_group(space, "face", 1_c_int64_t, [0], sides=[2]))
  if (marked("cell") /= 25) error stop
  if (marked("face") /= 5) error stop
  call check(hx_operator_helmholtz(space, hx_helmholtz_options(diffusion=1, mass=2), op))
  allocate (ones(hx_space_nodes(space)), source=1d0)
  allocate (solution(hx_space_nodes(space)), source=0d0)
  call check(hx_vector_borrow(context, HX_F64, hx_space_nodes(space), HX_HOST, c_loc(ones), b(1)))
  call check(hx_vector_borrow(context, HX_F64, hx_space_nodes(space), HX_HOST, c_loc(solution), x(1)))
  call check(hx_cg_solve(hx_cg_options(op=op, rtol=1d-10), 1, b, x, outcome))
  call check(hx_restriction_digest(hx_space_restriction(space), x(1), digest))
  print '(z16.16)', digest

contains

  integer function marked(group)
    character(*), intent(in) :: group
    logical(c_bool), allocatable :: marks(:)
    allocate (marks(hx_space_nodes(space)), source=.false._c_bool)
    call check(hx_space_mark(space, group, marks))
    marked = count(marks)
  end function

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status == HX_SUCCESS) return
    print '(a)', hx_context_message(context)
    error stop
  end subroutine
end program
