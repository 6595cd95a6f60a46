! Saves the position as a field, reads it back, and probes it.
program files
  use, intrinsic :: iso_c_binding
  use hexact
  implicit none
  character(kind=c_char, len=8), target :: names(2) = ["x"//c_null_char//"   ", "time"//c_null_char]
  real(c_double), target :: time = 0.25d0, point(2) = [0.3d0, 0.6d0], found(2)
  type(c_ptr) :: context, mesh, space, x, probes, values
  type(hx_checkpoint_item) :: state(2)

  call check(hx_context_create(context=context))
  call check(hx_mesh_box(context, hx_box_options(cells=[3, 2, 0], warp=0.5d0), mesh))
  call check(hx_space_create(mesh, hx_space_options(degree=2), space))
  call check(hx_vector_create(context, HX_F64, 2 * hx_space_nodes(space), x))
  call check(hx_space_geometry(space, HX_NODE_COORDINATES, x))

  state(1) = hx_checkpoint_item(name=c_loc(names(1)), at_nodes=x)
  state(2) = hx_checkpoint_item(name=c_loc(names(2)), scalar=c_loc(time))
  call check(hx_checkpoint_write(space, "files.h5", size(state), state))
  call check(hx_vector_fill(x, 0d0))
  time = 0
  call check(hx_checkpoint_read(space, "files.h5", size(state), state))

  call check(hx_probes_create(space, hx_probe_options(count=1, points=c_loc(point)), probes))
  call check(hx_vector_borrow(context, HX_F64, 2_c_int64_t, HX_HOST, c_loc(found), values))
  call check(hx_probes_evaluate(probes, x, values, c_null_ptr))
  print "(3f9.6)", time, found

contains
  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status == HX_SUCCESS) return
    print *, hx_context_message(context)
    error stop
  end subroutine
end program
