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
  call check_arrays()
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

  subroutine check_arrays()
    real(c_double), target :: points(2, 4) = reshape([0, 0, 1, 0, 0, 1, 1, 1], [2, 4])
    integer(c_int32_t), target :: triangles(3, 2) = reshape([1, 2, 3, 2, 4, 3], [3, 2]), edge(2) = [1, 2]
    character(5, c_char), target :: name = "wall"//c_null_char
    type(hx_cell_block), target :: blocks(2)
    blocks(1) = hx_cell_block(shape=HX_CELL_TRIANGLE, count=2, cells=c_loc(triangles))
    blocks(2) = hx_cell_block(shape=HX_CELL_LINE, count=1, cells=c_loc(edge), name=c_loc(name))
    call check(hx_mesh_from_arrays(context, hx_mesh_arrays(2, 4, c_loc(points), 2, c_loc(blocks), base=1), mesh))
    if (index(hx_context_next_warning(context), "2 triangles") == 0) error stop
    call check(hx_space_create(mesh, hx_space_options(degree=2), space))
    if (marked("wall") /= 5) error stop
    call hx_release(space)
    call hx_release(mesh)
  end subroutine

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
