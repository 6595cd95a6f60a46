! A context on an MPI communicator.
! Made from the C headers by bindings/generator. See docs/fortran.md.
module hexact_mpi
  use, intrinsic :: iso_c_binding
  implicit none
  private :: to_c

contains

  ! A C copy of a string, without its trailing blanks; or NULL if it is absent.
  type(c_ptr) function to_c(text, copy)
    character(*), intent(in), optional :: text
    character(kind=c_char), allocatable, target, intent(out) :: copy(:)
    to_c = c_null_ptr
    if (.not. present(text)) return
    copy = transfer(trim(text)//c_null_char, [c_null_char])
    to_c = c_loc(copy)
  end function

  function hx_context_create_mpi(backend, comm, context)
    character(*), intent(in), optional :: backend
    integer(c_int), value :: comm
    type(c_ptr), intent(inout) :: context
    integer(c_int) :: hx_context_create_mpi
    character(kind=c_char), allocatable, target :: backend_c(:)
    interface
      function in_c(backend, comm, context) bind(c, name="hx_context_create_mpi_fortran")
        import
        type(c_ptr), value :: backend
        integer(c_int), value :: comm
        type(c_ptr), intent(inout) :: context
        integer(c_int) :: in_c
      end function
    end interface
    hx_context_create_mpi = in_c(to_c(backend, backend_c), comm, context)
  end function
end module
