! A form from Fortran: Bratu's problem, -div grad u = lambda exp(u), by Newton's method.
program bratu
  use, intrinsic :: iso_c_binding
  use hexact
  implicit none
  character, parameter :: nl = new_line("a")
  character(*), parameter :: text = &
    "unknown u"//nl// &
    "param lambda = 1"//nl// &
    "energy: dot(grad(u), grad(u)) / 2 - lambda * exp(u)"//nl// &
    "fix u on boundary: 0"//nl// &
    "maximum peak: u"
  type(c_ptr) :: context, mesh, space, form, u, output
  type(hx_newton_result) :: outcome
  real(c_double), target :: peak
  integer(c_int64_t) :: digest

  call check(hx_context_create(context=context))
  call check(hx_mesh_box(context, hx_box_options(cells=[8, 8, 0]), mesh))
  call check(hx_space_create(mesh, hx_space_options(degree=3), space))
  call check(hx_form_create(space, text, hx_form_options(), form))
  call check(hx_form_set(form, "lambda", 1, [6d0]))

  call check(hx_vector_create(context, HX_F64, hx_form_length(form), u))
  call check(hx_form_solve(form, hx_newton_options(preconditioner=HX_PRECONDITIONER_JACOBI), u, outcome))

  call check(hx_vector_borrow(context, HX_F64, 1_c_int64_t, HX_HOST, c_loc(peak), output))
  call check(hx_form_evaluate(form, "peak", u, output))
  call check(hx_restriction_digest(hx_space_restriction(space), u, digest))
  print '(i0, " Newton steps, peak ", f8.6, ", digest ", z16.16)', outcome%steps, peak, digest
  if (abs(peak - 0.7971d0) > 1d-3) error stop "the peak should be 0.7971"

  call hx_release(output)
  call hx_release(u)
  call hx_release(form)
  call hx_release(space)
  call hx_release(mesh)
  call hx_release(context)

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status == HX_SUCCESS) return
    print '(a)', hx_context_message(context)
    error stop
  end subroutine
end program
