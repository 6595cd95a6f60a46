! Prints how many of a line's 8 elements this rank holds.
program ranks
  use, intrinsic :: iso_c_binding
  use hexact
  use hexact_mpi
  use mpi
  implicit none
  type(c_ptr) :: context, mesh, space
  integer :: error

  call MPI_Init(error)
  if (hx_context_create_mpi("ref", MPI_COMM_WORLD, context) /= HX_SUCCESS) error stop
  if (hx_mesh_box(context, hx_box_options(cells=[8, 0, 0]), mesh) /= HX_SUCCESS) error stop
  if (hx_space_create(mesh, hx_space_options(degree=2), space) /= HX_SUCCESS) error stop
  print '(i0)', hx_restriction_elements(hx_space_restriction(space))
  call MPI_Finalize(error)
end program
