! A Nek-style code hands two of its loops to hexact: convection, and a CG on three coupled components.
!
! Its fields are element-local arrays. As in Neko, each has a twin on the device that a c_ptr points to, and hexact
! borrows that pointer. On a CPU back end the twins are in host memory.
module nek
  use, intrinsic :: iso_c_binding
  use hexact
  implicit none
  integer, parameter :: dp = c_double, lx = 5, nelv = 12
  integer(c_int64_t), parameter :: n = lx**3*nelv
  type(c_ptr) :: context, numbering, helmholtz
  type(c_ptr) :: handles(64) = c_null_ptr ! to release at the end
  integer :: handle_count = 0

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status == HX_SUCCESS) return
    print '(a)', hx_context_message(context)
    error stop
  end subroutine

  type(c_ptr) function kept(handle)
    type(c_ptr), intent(in) :: handle
    handle_count = handle_count + 1
    handles(handle_count) = handle
    kept = handle
  end function

  ! A vector on a device twin of the array. The first two calls stand in for the code's own allocation and copy.
  type(c_ptr) function twin(array, length)
    integer(c_int64_t), intent(in) :: length
    real(dp), intent(in), target :: array(length)
    type(c_ptr) :: memory, pointer, vector
    call check(hx_vector_create(context, HX_F64, length, memory))
    call check(hx_vector_write(memory, c_loc(array)))
    pointer = hx_vector_data(kept(memory))
    call check(hx_vector_borrow(context, HX_F64, length, hx_context_memory(context), pointer, vector))
    twin = kept(vector)
  end function

  ! A quantity of the geometry, straight into a host array.
  subroutine fetch(space, quantity, array, length)
    type(c_ptr), intent(in) :: space
    integer(c_int), intent(in) :: quantity
    integer(c_int64_t), intent(in) :: length
    real(dp), intent(out), target :: array(length)
    type(c_ptr) :: vector
    call check(hx_vector_borrow(context, HX_F64, length, HX_HOST, c_loc(array), vector))
    call check(hx_space_geometry(space, quantity, vector))
    call hx_release(vector)
  end subroutine

  ! The loop that hx_convect replaces. cofactors(:, :, :, :, i, r) is det dr/dx_i.
  subroutine convect_by_hand(du, u, v, d, cofactors, jacinv)
    real(dp), intent(out) :: du(lx, lx, lx, nelv)
    real(dp), intent(in) :: u(lx, lx, lx, nelv), v(lx, lx, lx, nelv, 3), d(lx, lx)
    real(dp), intent(in) :: cofactors(lx, lx, lx, nelv, 3, 3), jacinv(lx, lx, lx, nelv)
    real(dp) :: urst(3)
    integer :: i, j, k, e
    do concurrent(e=1:nelv, k=1:lx, j=1:lx, i=1:lx)
      urst = [sum(d(i, :)*u(:, j, k, e)), sum(d(j, :)*u(i, :, k, e)), sum(d(k, :)*u(i, j, :, e))]
      du(i, j, k, e) = jacinv(i, j, k, e)*sum(v(i, j, k, e, :)*matmul(cofactors(i, j, k, e, :, :), urst))
    end do
  end subroutine

  ! The code's own operator for CG: each element by itself, then the direct stiffness sum.
  integer(c_int) function ax(user, count, in, out, stream) bind(c)
    type(c_ptr), value :: user, stream
    integer(c_int), value :: count
    type(c_ptr), intent(in) :: in(*), out(*)
    integer :: c
    ax = HX_SUCCESS
    do c = 1, count
      if (ax == HX_SUCCESS) ax = hx_operator_apply(helmholtz, in(c), out(c))
      if (ax == HX_SUCCESS) ax = hx_restriction_gather_scatter(numbering, out(c))
    end do
  end function
end module

program example
  use nek
  implicit none
  real(dp), target :: xyz(n, 3), cofactors(n, 3, 3), jacinv(n), d(lx, lx), expected(n), found(n)
  real(dp), pointer :: table(:, :)
  integer(c_int32_t), target :: own_numbers(n)
  type(c_ptr) :: mesh, space, local, broken, u, du, weights, exact(3), b(3), x(3)
  type(hx_basis_tables) :: tables
  type(hx_convect_arrays) :: arrays
  type(hx_cg_result) :: outcome
  integer :: i, r

  ! What such a code has already: its coordinates, derivative, geometric factors and numbering.
  call check(hx_context_create(context=context))
  call check(hx_mesh_box(context, hx_box_options(cells=[3, 2, 2], order=2, warp=0.5_dp), mesh))
  call check(hx_space_create(kept(mesh), hx_space_options(degree=lx - 1, quadrature=HX_LOBATTO), space))
  call fetch(kept(space), HX_POINT_COORDINATES, xyz, 3*n)
  call fetch(space, HX_COFACTORS, cofactors, 9*n)
  call fetch(space, HX_INVERSE_DETERMINANT, jacinv, n)
  call check(hx_basis_get_tables(hx_space_basis(space), tables))
  call c_f_pointer(tables%collocated_derivative, table, [lx, lx])
  d = transpose(table)
  numbering = hx_space_restriction(space)

  ! du = v . grad u, with v = (x, y, z).
  found = xyz(:, 1)*xyz(:, 2)
  call convect_by_hand(expected, found, xyz, d, cofactors, jacinv)
  arrays = hx_convect_arrays(elements=nelv, n=lx)
  arrays%derivative = twin(d, size(d, kind=c_int64_t))
  arrays%inverse_determinant = twin(jacinv, n)
  do i = 1, 3
    arrays%velocity(i) = twin(xyz(:, i), n)
    do r = 1, 3
      arrays%cofactor(i, r) = twin(cofactors(:, i, r), n)
    end do
  end do
  u = twin(found, n)
  du = twin(found, n)
  call check(hx_convect(arrays, u, du))
  call check(hx_vector_read(du, c_loc(found)))
  if (.not. all(abs(found - expected) < 1e-12_dp)) error stop "convection differs"

  ! The element operator, on numbers from 1 that share no node; and 1 / multiplicity, for the dots.
  own_numbers = [(i, i=1, int(n))]
  call check(hx_restriction_create(context, hx_restriction_options(nelv, lx**3, c_loc(own_numbers), base=1), local))
  call check(hx_space_from_arrays(kept(local), hx_space_basis(space), &
                                  hx_geometry_options(order=lx - 1, coordinates=c_loc(xyz)), broken))
  call check(hx_operator_helmholtz(kept(broken), hx_helmholtz_options(diffusion=0.01_dp, mass=1), helmholtz))
  found = 1
  weights = twin(found, n)
  call check(hx_restriction_gather_scatter(numbering, weights))
  call check(hx_vector_read(weights, c_loc(found)))
  weights = twin(1/found, n)

  ! Recover (x, y, z) from its image.
  do i = 1, 3
    exact(i) = arrays%velocity(i)
    b(i) = twin(0*found, n)
    x(i) = twin(0*found, n)
  end do
  call check(ax(c_null_ptr, 3, exact, b, c_null_ptr))
  call check(hx_cg_solve(hx_cg_options(apply=c_funloc(ax), weights=weights, rtol=1e-12_dp), 3, b, x, outcome))
  print '(a, ": ", i0, " iterations")', hx_context_backend(context), outcome%iterations
  do i = 1, 3
    call check(hx_vector_read(x(i), c_loc(found)))
    if (.not. all(abs(found - xyz(:, i)) < 1e-8_dp)) error stop "the solution differs"
  end do

  do i = 1, handle_count
    call hx_release(handles(i))
  end do
  call hx_release(helmholtz)
  call hx_release(context)
end program
