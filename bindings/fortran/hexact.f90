! The API of hexact.
! Made from the C headers by bindings/generator. See docs/fortran.md.
module hexact
  use, intrinsic :: iso_c_binding
  implicit none
  private :: to_c, from_c

  character(*), parameter :: HX_MODULE_VERSION = "0.2.0"
  integer(c_int), parameter :: HX_MODULE_ARITHMETIC_VERSION = 2
  integer(c_int), parameter :: HX_MAX_NODES = 16
  integer(c_int), parameter :: HX_MAX_POINTS = 24
  integer(c_int), parameter :: HX_MAX_DENSE_MODES = 16
  integer(c_int), parameter :: HX_MAX_DENSE_NODES = 4096
  integer(c_int), parameter :: HX_MAX_DENSE_POINTS = 8192
  integer(c_int), parameter :: HX_SUCCESS = 0
  integer(c_int), parameter :: HX_ERROR_ARGUMENT = 1
  integer(c_int), parameter :: HX_ERROR_MEMORY = 2
  integer(c_int), parameter :: HX_ERROR_BACKEND = 3
  integer(c_int), parameter :: HX_ERROR_DEVICE = 4
  integer(c_int), parameter :: HX_ERROR_FILE = 5
  integer(c_int), parameter :: HX_ERROR_MESH = 6
  integer(c_int), parameter :: HX_ERROR_MISMATCH = 7
  integer(c_int), parameter :: HX_ERROR_CALLBACK = 8
  integer(c_int), parameter :: HX_ERROR_COMMUNICATION = 9
  integer(c_int), parameter :: HX_NOT_CONVERGED = 10
  integer(c_int), parameter :: HX_INDEFINITE = 11
  integer(c_int), parameter :: HX_NOT_FINITE = 12
  integer(c_int), parameter :: HX_F64 = 0
  integer(c_int), parameter :: HX_F32 = 1
  integer(c_int), parameter :: HX_HOST = 0
  integer(c_int), parameter :: HX_DEVICE = 1
  integer(c_int), parameter :: HX_APPLY = 0
  integer(c_int), parameter :: HX_ADD = 1
  integer(c_int), parameter :: HX_TRANSPOSE = 2
  integer(c_int), parameter :: HX_TRANSPOSE_ADD = 3
  integer(c_int), parameter :: HX_INT64 = 0
  integer(c_int), parameter :: HX_INT32 = 1
  integer(c_int), parameter :: HX_GAUSS = 0
  integer(c_int), parameter :: HX_LOBATTO = 1
  integer(c_int), parameter :: HX_VALUE = 0
  integer(c_int), parameter :: HX_D_DR = 1
  integer(c_int), parameter :: HX_D_DS = 2
  integer(c_int), parameter :: HX_D_DT = 3
  integer(c_int), parameter :: HX_GRADIENT_DEFAULT = 0
  integer(c_int), parameter :: HX_GRADIENT_DIRECT = 1
  integer(c_int), parameter :: HX_GRADIENT_COLLOCATED = 2
  integer(c_int), parameter :: HX_PRECONDITIONER_NONE = 0
  integer(c_int), parameter :: HX_PRECONDITIONER_JACOBI = 1
  integer(c_int), parameter :: HX_PRECONDITIONER_MULTIGRID = 2
  integer(c_int), parameter :: HX_PRECONDITIONER_BLOCK_JACOBI = 3
  integer(c_int), parameter :: HX_FORM_UNKNOWN = 0
  integer(c_int), parameter :: HX_FORM_TEST = 1
  integer(c_int), parameter :: HX_FORM_PARAM = 2
  integer(c_int), parameter :: HX_FORM_NODAL_FIELD = 3
  integer(c_int), parameter :: HX_FORM_POINT_FIELD = 4
  integer(c_int), parameter :: HX_FORM_ELEMENT_FIELD = 5
  integer(c_int), parameter :: HX_FORM_GLOBAL_RESULT = 6
  integer(c_int), parameter :: HX_FORM_NODAL_RESULT = 7
  integer(c_int), parameter :: HX_FORM_POINT_RESULT = 8
  integer(c_int), parameter :: HX_SPACING_LOBATTO = 0
  integer(c_int), parameter :: HX_SPACING_UNIFORM = 1
  integer(c_int), parameter :: HX_NODE_COORDINATES = 0
  integer(c_int), parameter :: HX_POINT_COORDINATES = 1
  integer(c_int), parameter :: HX_MEASURE = 2
  integer(c_int), parameter :: HX_COFACTORS = 3
  integer(c_int), parameter :: HX_INVERSE_DETERMINANT = 4
  integer(c_int), parameter :: HX_CELL_POINT = 0
  integer(c_int), parameter :: HX_CELL_LINE = 1
  integer(c_int), parameter :: HX_CELL_TRIANGLE = 2
  integer(c_int), parameter :: HX_CELL_QUADRILATERAL = 3
  integer(c_int), parameter :: HX_CELL_TETRAHEDRON = 4
  integer(c_int), parameter :: HX_CELL_PRISM = 5
  integer(c_int), parameter :: HX_CELL_HEXAHEDRON = 6
  integer(c_int), parameter :: HX_CG_OR_GMRES = 0
  integer(c_int), parameter :: HX_CG = 1
  integer(c_int), parameter :: HX_GMRES = 2

  type, bind(c) :: hx_lagrange_options
    integer(c_int) :: dimension = 0
    integer(c_int) :: nodes = 0
    integer(c_int) :: points = 0
    integer(c_int) :: quadrature = 0
    integer(c_int) :: gradient = 0
  end type

  type, bind(c) :: hx_basis_tables
    integer(c_int) :: dimension = 0
    integer(c_int) :: nodes = 0
    integer(c_int) :: points = 0
    integer(c_int) :: gradient = 0
    type(c_ptr) :: interpolation = c_null_ptr
    type(c_ptr) :: derivative = c_null_ptr
    type(c_ptr) :: collocated_derivative = c_null_ptr
    type(c_ptr) :: weights = c_null_ptr
    type(c_ptr) :: point_positions = c_null_ptr
    type(c_ptr) :: node_positions = c_null_ptr
  end type

  type, bind(c) :: hx_dense_tables
    integer(c_int) :: modes = 0
    integer(c_int) :: points = 0
    integer(c_int) :: nodes = 0
    type(c_ptr) :: tables = c_null_ptr
  end type

  type, bind(c) :: hx_strides
    integer(c_int64_t) :: element = 0
    integer(c_int64_t) :: component = 0
    integer(c_int64_t) :: direction = 0
  end type

  type, bind(c) :: hx_basis_apply_options
    integer(c_int64_t) :: elements = 0
    integer(c_int) :: components = 0
    integer(c_int) :: action = 0
    type(hx_strides) :: node_strides = hx_strides()
    type(hx_strides) :: point_strides = hx_strides()
  end type

  type, bind(c) :: hx_cg_options
    type(c_ptr) :: op = c_null_ptr
    type(c_funptr) :: apply = c_null_funptr
    integer(c_int) :: preconditioner = 0
    type(c_funptr) :: precondition = c_null_funptr
    type(c_funptr) :: monitor = c_null_funptr
    type(c_ptr) :: user = c_null_ptr
    type(c_ptr) :: weights = c_null_ptr
    real(c_double) :: rtol = 0
    real(c_double) :: atol = 0
    integer(c_int64_t) :: max_iterations = 0
    integer(c_int) :: ring = 0
    logical(c_bool) :: true_residual = .false.
    logical(c_bool) :: keep_constants = .false.
    type(c_ptr) :: node_volumes = c_null_ptr
  end type

  type, bind(c) :: hx_cg_result
    integer(c_int64_t) :: iterations = 0
    real(c_double) :: rhs_norm = 0
    real(c_double) :: first_residual = 0
    real(c_double) :: last_residual = 0
    real(c_double) :: true_residual = 0
    real(c_double) :: removed_source = 0
  end type

  type, bind(c) :: hx_checkpoint_item
    type(c_ptr) :: name = c_null_ptr
    type(c_ptr) :: at_nodes = c_null_ptr
    type(c_ptr) :: at_points = c_null_ptr
    type(c_ptr) :: per_element = c_null_ptr
    type(c_ptr) :: scalar = c_null_ptr
    type(c_ptr) :: solver = c_null_ptr
    type(c_ptr) :: space = c_null_ptr
  end type

  type, bind(c) :: hx_difference
    integer(c_int64_t) :: count = 0
    integer(c_int64_t) :: first = 0
    real(c_double) :: first_got = 0
    real(c_double) :: first_expected = 0
    integer(c_int64_t) :: worst = 0
    integer(c_int64_t) :: worst_ulps = 0
  end type

  type, bind(c) :: hx_convect_arrays
    integer(c_int64_t) :: elements = 0
    integer(c_int) :: n = 0
    type(c_ptr) :: derivative(3) = c_null_ptr
    type(c_ptr) :: velocity(3) = c_null_ptr
    type(c_ptr) :: cofactor(3, 3) = c_null_ptr
    type(c_ptr) :: inverse_determinant = c_null_ptr
  end type

  type, bind(c) :: hx_form_options
    integer(c_int) :: precision = 0
    integer(c_int) :: count = 0
    type(c_ptr) :: names = c_null_ptr
    type(c_ptr) :: spaces = c_null_ptr
  end type

  type, bind(c) :: hx_form_item
    type(c_ptr) :: name = c_null_ptr
    integer(c_int) :: kind = 0
    integer(c_int) :: rank = 0
    integer(c_int) :: extents(2) = 0
    integer(c_int64_t) :: start = 0
    integer(c_int64_t) :: length = 0
    type(c_ptr) :: space = c_null_ptr
  end type

  type, bind(c) :: hx_geometry_options
    integer(c_int) :: order = 0
    integer(c_int) :: spacing = 0
    type(c_ptr) :: coordinates = c_null_ptr
  end type

  type, bind(c) :: hx_cell_block
    integer(c_int) :: shape = 0
    integer(c_int) :: cell_nodes = 0
    integer(c_int64_t) :: count = 0
    type(c_ptr) :: cells = c_null_ptr
    integer(c_int) :: group = 0
    type(c_ptr) :: name = c_null_ptr
  end type

  type, bind(c) :: hx_mesh_arrays
    integer(c_int) :: dimension = 0
    integer(c_int64_t) :: node_count = 0
    type(c_ptr) :: coordinates = c_null_ptr
    integer(c_int) :: block_count = 0
    type(c_ptr) :: blocks = c_null_ptr
    integer(c_int) :: base = 0
  end type

  type, bind(c) :: hx_box_options
    integer(c_int64_t) :: cells(3) = 0
    integer(c_int) :: order = 0
    logical(c_bool) :: periodic(3) = .false.
    real(c_double) :: warp = 0
  end type

  type, bind(c) :: hx_mesh_info
    integer(c_int64_t) :: elements = 0
    integer(c_int) :: dimension = 0
    integer(c_int) :: order = 0
    logical(c_bool) :: periodic = .false.
    real(c_double) :: lower(3) = 0
    real(c_double) :: upper(3) = 0
    integer(c_int64_t) :: pieces = 0
    integer(c_int64_t) :: groups = 0
  end type

  type, bind(c) :: hx_mesh_group
    type(c_ptr) :: name = c_null_ptr
    integer(c_int64_t) :: number = 0
    integer(c_int64_t) :: size = 0
    integer(c_int) :: dimension = 0
  end type

  type, bind(c) :: hx_space_options
    integer(c_int) :: degree = 0
    integer(c_int) :: points = 0
    integer(c_int) :: quadrature = 0
    integer(c_int) :: gradient = 0
  end type

  type, bind(c) :: hx_helmholtz_options
    real(c_double) :: diffusion = 0
    real(c_double) :: mass = 0
    type(c_ptr) :: diffusion_at_points = c_null_ptr
    type(c_ptr) :: mass_at_points = c_null_ptr
    integer(c_int) :: precision = 0
    integer(c_int) :: components = 0
    type(c_ptr) :: mask = c_null_ptr
  end type

  type, bind(c) :: hx_convection_options
    type(c_ptr) :: velocity = c_null_ptr
    type(c_ptr) :: velocity_at_points = c_null_ptr
    integer(c_int) :: components = 0
    type(c_ptr) :: mask = c_null_ptr
  end type

  type, bind(c) :: hx_side
    type(c_ptr) :: restriction = c_null_ptr
    type(c_ptr) :: basis = c_null_ptr
    integer(c_int) :: components = 0
    integer(c_int) :: modes = 0
    type(c_ptr) :: mode_list = c_null_ptr
  end type

  type, bind(c) :: hx_operator_options
    type(hx_side) :: in = hx_side()
    type(hx_side) :: out = hx_side()
    type(c_ptr) :: factors = c_null_ptr
    integer(c_int64_t) :: plane_stride = 0
    integer(c_int64_t) :: element_stride = 0
    integer(c_int64_t) :: point_stride = 0
    logical(c_bool) :: shared = .false.
    logical(c_bool) :: symmetric = .false.
    type(c_ptr) :: planes = c_null_ptr
    type(c_ptr) :: mask = c_null_ptr
    logical(c_bool) :: borrow = .false.
  end type

  type, bind(c) :: hx_named_fields
    integer(c_int) :: count = 0
    type(c_ptr) :: names = c_null_ptr
    type(c_ptr) :: values = c_null_ptr
    type(c_ptr) :: spaces = c_null_ptr
    type(c_ptr) :: time = c_null_ptr
  end type

  type, bind(c) :: hx_probe_options
    integer(c_int64_t) :: count = 0
    type(c_ptr) :: points = c_null_ptr
    real(c_double) :: tolerance = 0
  end type

  type, bind(c) :: hx_restriction_options
    integer(c_int64_t) :: elements = 0
    integer(c_int64_t) :: element_nodes = 0
    type(c_ptr) :: offsets = c_null_ptr
    integer(c_int64_t) :: length = 0
    integer(c_int64_t) :: component_stride = 0
    integer(c_int) :: components = 0
    integer(c_int) :: base = 0
    type(c_ptr) :: signs = c_null_ptr
    type(c_ptr) :: tridiagonal = c_null_ptr
    type(c_ptr) :: global_nodes = c_null_ptr
    type(c_ptr) :: global_elements = c_null_ptr
  end type

  type, bind(c) :: hx_share
    integer(c_int64_t) :: nodes = 0
    integer(c_int64_t) :: owned_nodes = 0
    integer(c_int64_t) :: first_node = 0
    integer(c_int64_t) :: all_nodes = 0
    integer(c_int64_t) :: all_elements = 0
    type(c_ptr) :: global_elements = c_null_ptr
    integer(c_int64_t) :: neighbours = 0
    integer(c_int64_t) :: sent_values = 0
  end type

  type, bind(c) :: hx_solver_options
    integer(c_int) :: method = 0
    integer(c_int) :: preconditioner = 0
    real(c_double) :: rtol = 0
    real(c_double) :: atol = 0
    integer(c_int64_t) :: max_iterations = 0
    integer(c_int) :: restart = 0
    logical(c_bool) :: true_residual = .false.
    logical(c_bool) :: keep_constants = .false.
    type(c_funptr) :: monitor = c_null_funptr
    type(c_ptr) :: user = c_null_ptr
    type(c_ptr) :: preconditioner_op = c_null_ptr
    type(c_funptr) :: precondition = c_null_funptr
    integer(c_int) :: history = 0
  end type

  type, bind(c) :: hx_solver_result
    integer(c_int) :: method = 0
    integer(c_int) :: cycles = 0
    integer(c_int64_t) :: iterations = 0
    real(c_double) :: rhs_norm = 0
    real(c_double) :: first_residual = 0
    real(c_double) :: last_residual = 0
    real(c_double) :: true_residual = 0
    real(c_double) :: removed_source = 0
  end type

  type, bind(c) :: hx_newton_options
    integer(c_int) :: method = 0
    integer(c_int) :: preconditioner = 0
    real(c_double) :: rtol = 0
    real(c_double) :: atol = 0
    integer(c_int64_t) :: max_iterations = 0
    integer(c_int) :: restart = 0
    integer(c_int) :: max_steps = 0
    type(c_funptr) :: monitor = c_null_funptr
    type(c_ptr) :: user = c_null_ptr
    logical(c_bool) :: unpreconditioned = .false.
    type(c_funptr) :: linear_monitor = c_null_funptr
  end type

  type, bind(c) :: hx_newton_result
    integer(c_int) :: method = 0
    integer(c_int) :: steps = 0
    integer(c_int64_t) :: iterations = 0
    real(c_double) :: rhs_norm = 0
    real(c_double) :: first_residual = 0
    real(c_double) :: last_residual = 0
    integer(c_int) :: preconditioner = 0
  end type

  type, bind(c) :: hx_sum
    integer(c_int64_t) :: words(8) = 0
  end type

  type, bind(c) :: hx_scalars
    type(c_ptr) :: values = c_null_ptr
    integer(c_int) :: memory = 0
  end type

  type, bind(c) :: hx_total
    type(c_ptr) :: value = c_null_ptr
    type(c_ptr) :: accumulator = c_null_ptr
    integer(c_int) :: memory = 0
  end type

  abstract interface
    function hx_cg_callback(user, count, in, out, stream) bind(c)
      import
      type(c_ptr), value :: user
      integer(c_int), value :: count
      type(c_ptr), intent(in) :: in(*)
      type(c_ptr), intent(in) :: out(*)
      type(c_ptr), value :: stream
      integer(c_int) :: hx_cg_callback
    end function
  end interface

  abstract interface
    function hx_cg_monitor(user, iteration, residual) bind(c)
      import
      type(c_ptr), value :: user
      integer(c_int64_t), value :: iteration
      real(c_double), value :: residual
      integer(c_int) :: hx_cg_monitor
    end function
  end interface

  interface
    subroutine hx_retain(object) bind(c)
      import
      type(c_ptr), value :: object
    end subroutine
    subroutine hx_release(object) bind(c)
      import
      type(c_ptr), value :: object
    end subroutine
    function hx_arithmetic_version() bind(c)
      import
      integer(c_int) :: hx_arithmetic_version
    end function
    function hx_coo_entries(op, first, count) bind(c)
      import
      type(c_ptr), value :: op
      integer(c_int64_t), value :: first
      integer(c_int64_t), value :: count
      integer(c_int64_t) :: hx_coo_entries
    end function
    function hx_coo_values(op, first, count, values) bind(c)
      import
      type(c_ptr), value :: op
      integer(c_int64_t), value :: first
      integer(c_int64_t), value :: count
      type(c_ptr), value :: values
      integer(c_int) :: hx_coo_values
    end function
    function hx_coo_indices(op, first, count, type, memory, rows, columns) bind(c)
      import
      type(c_ptr), value :: op
      integer(c_int64_t), value :: first
      integer(c_int64_t), value :: count
      integer(c_int), value :: type
      integer(c_int), value :: memory
      type(c_ptr), value :: rows
      type(c_ptr), value :: columns
      integer(c_int) :: hx_coo_indices
    end function
    function hx_csr_create(op, csr) bind(c)
      import
      type(c_ptr), value :: op
      type(c_ptr), intent(inout) :: csr
      integer(c_int) :: hx_csr_create
    end function
    function hx_csr_rows(csr) bind(c)
      import
      type(c_ptr), value :: csr
      integer(c_int64_t) :: hx_csr_rows
    end function
    function hx_csr_entries(csr) bind(c)
      import
      type(c_ptr), value :: csr
      integer(c_int64_t) :: hx_csr_entries
    end function
    function hx_csr_values(csr, values) bind(c)
      import
      type(c_ptr), value :: csr
      type(c_ptr), value :: values
      integer(c_int) :: hx_csr_values
    end function
    function hx_csr_indices(csr, type, memory, row_starts, columns) bind(c)
      import
      type(c_ptr), value :: csr
      integer(c_int), value :: type
      integer(c_int), value :: memory
      type(c_ptr), value :: row_starts
      type(c_ptr), value :: columns
      integer(c_int) :: hx_csr_indices
    end function
    function hx_cg_prepare_multigrid(op) bind(c)
      import
      type(c_ptr), value :: op
      integer(c_int) :: hx_cg_prepare_multigrid
    end function
    function hx_context_memory(context) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int) :: hx_context_memory
    end function
    function hx_context_set_stream(context, stream) bind(c)
      import
      type(c_ptr), value :: context
      type(c_ptr), value :: stream
      integer(c_int) :: hx_context_set_stream
    end function
    function hx_context_synchronize(context) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int) :: hx_context_synchronize
    end function
    function hx_space_convect(space, velocity, count, u, du) bind(c)
      import
      type(c_ptr), value :: space
      type(c_ptr), intent(in) :: velocity(*)
      integer(c_int), value :: count
      type(c_ptr), intent(in) :: u(*)
      type(c_ptr), intent(in) :: du(*)
      integer(c_int) :: hx_space_convect
    end function
    function hx_restriction_digest(restriction, shared, digest) bind(c)
      import
      type(c_ptr), value :: restriction
      type(c_ptr), value :: shared
      integer(c_int64_t), intent(inout) :: digest
      integer(c_int) :: hx_restriction_digest
    end function
    function hx_restriction_randomize(restriction, seed, shared) bind(c)
      import
      type(c_ptr), value :: restriction
      integer(c_int64_t), value :: seed
      type(c_ptr), value :: shared
      integer(c_int) :: hx_restriction_randomize
    end function
    function hx_vector_digest(local, elements, element_nodes, digest) bind(c)
      import
      type(c_ptr), value :: local
      integer(c_int64_t), value :: elements
      integer(c_int64_t), value :: element_nodes
      integer(c_int64_t), intent(inout) :: digest
      integer(c_int) :: hx_vector_digest
    end function
    function hx_vector_randomize(local, elements, element_nodes, seed) bind(c)
      import
      type(c_ptr), value :: local
      integer(c_int64_t), value :: elements
      integer(c_int64_t), value :: element_nodes
      integer(c_int64_t), value :: seed
      integer(c_int) :: hx_vector_randomize
    end function
    function hx_form_items(form) bind(c)
      import
      type(c_ptr), value :: form
      integer(c_int) :: hx_form_items
    end function
    function hx_form_start(form, u) bind(c)
      import
      type(c_ptr), value :: form
      type(c_ptr), value :: u
      integer(c_int) :: hx_form_start
    end function
    function hx_form_fix(form, u) bind(c)
      import
      type(c_ptr), value :: form
      type(c_ptr), value :: u
      integer(c_int) :: hx_form_fix
    end function
    function hx_form_mask(form) bind(c)
      import
      type(c_ptr), value :: form
      type(c_ptr) :: hx_form_mask
    end function
    function hx_form_residual(form, u, residual) bind(c)
      import
      type(c_ptr), value :: form
      type(c_ptr), value :: u
      type(c_ptr), value :: residual
      integer(c_int) :: hx_form_residual
    end function
    function hx_form_linearize(form, u, jacobian) bind(c)
      import
      type(c_ptr), value :: form
      type(c_ptr), value :: u
      type(c_ptr), intent(inout) :: jacobian
      integer(c_int) :: hx_form_linearize
    end function
    function hx_operator_set_state(jacobian, u) bind(c)
      import
      type(c_ptr), value :: jacobian
      type(c_ptr), value :: u
      integer(c_int) :: hx_operator_set_state
    end function
    function hx_space_restriction(space) bind(c)
      import
      type(c_ptr), value :: space
      type(c_ptr) :: hx_space_restriction
    end function
    function hx_space_basis(space) bind(c)
      import
      type(c_ptr), value :: space
      type(c_ptr) :: hx_space_basis
    end function
    function hx_space_nodes(space) bind(c)
      import
      type(c_ptr), value :: space
      integer(c_int64_t) :: hx_space_nodes
    end function
    function hx_space_points(space) bind(c)
      import
      type(c_ptr), value :: space
      integer(c_int64_t) :: hx_space_points
    end function
    function hx_space_geometry(space, quantity, out) bind(c)
      import
      type(c_ptr), value :: space
      integer(c_int), value :: quantity
      type(c_ptr), value :: out
      integer(c_int) :: hx_space_geometry
    end function
    function hx_mesh_kershaw(context, cells, epsilon, mesh) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: cells
      real(c_double), value :: epsilon
      type(c_ptr), intent(inout) :: mesh
      integer(c_int) :: hx_mesh_kershaw
    end function
    function hx_mesh_refine(mesh, levels, refined) bind(c)
      import
      type(c_ptr), value :: mesh
      integer(c_int), value :: levels
      type(c_ptr), intent(inout) :: refined
      integer(c_int) :: hx_mesh_refine
    end function
    function hx_operator_set_diffusion(op, diffusion, at_points) bind(c)
      import
      type(c_ptr), value :: op
      real(c_double), value :: diffusion
      type(c_ptr), value :: at_points
      integer(c_int) :: hx_operator_set_diffusion
    end function
    function hx_operator_set_mass(op, mass, at_points) bind(c)
      import
      type(c_ptr), value :: op
      real(c_double), value :: mass
      type(c_ptr), value :: at_points
      integer(c_int) :: hx_operator_set_mass
    end function
    function hx_operator_set_velocity(op, velocity, velocity_at_points) bind(c)
      import
      type(c_ptr), value :: op
      type(c_ptr), value :: velocity
      type(c_ptr), value :: velocity_at_points
      integer(c_int) :: hx_operator_set_velocity
    end function
    function hx_operator_set_factors(op, factors) bind(c)
      import
      type(c_ptr), value :: op
      type(c_ptr), value :: factors
      integer(c_int) :: hx_operator_set_factors
    end function
    function hx_operator_sum(context, count, terms, op) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int), value :: count
      type(c_ptr), intent(in) :: terms(*)
      type(c_ptr), intent(inout) :: op
      integer(c_int) :: hx_operator_sum
    end function
    function hx_operator_rows(op) bind(c)
      import
      type(c_ptr), value :: op
      integer(c_int64_t) :: hx_operator_rows
    end function
    function hx_operator_columns(op) bind(c)
      import
      type(c_ptr), value :: op
      integer(c_int64_t) :: hx_operator_columns
    end function
    function hx_operator_elements(op) bind(c)
      import
      type(c_ptr), value :: op
      integer(c_int64_t) :: hx_operator_elements
    end function
    function hx_operator_prepare(op) bind(c)
      import
      type(c_ptr), value :: op
      integer(c_int) :: hx_operator_prepare
    end function
    function hx_operator_act(op, action, in, out) bind(c)
      import
      type(c_ptr), value :: op
      integer(c_int), value :: action
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      integer(c_int) :: hx_operator_act
    end function
    function hx_operator_apply(op, in, out) bind(c)
      import
      type(c_ptr), value :: op
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      integer(c_int) :: hx_operator_apply
    end function
    function hx_operator_diagonal(op, diagonal) bind(c)
      import
      type(c_ptr), value :: op
      type(c_ptr), value :: diagonal
      integer(c_int) :: hx_operator_diagonal
    end function
    function hx_space_sample(space, points, u, coordinates, values) bind(c)
      import
      type(c_ptr), value :: space
      integer(c_int), value :: points
      type(c_ptr), value :: u
      type(c_ptr), value :: coordinates
      type(c_ptr), value :: values
      integer(c_int) :: hx_space_sample
    end function
    function hx_probes_elements(probes) bind(c)
      import
      type(c_ptr), value :: probes
      type(c_ptr) :: hx_probes_elements
    end function
    function hx_probes_evaluate(probes, u, values, gradients) bind(c)
      import
      type(c_ptr), value :: probes
      type(c_ptr), value :: u
      type(c_ptr), value :: values
      type(c_ptr), value :: gradients
      integer(c_int) :: hx_probes_evaluate
    end function
    function hx_restriction_gather(restriction, shared, local) bind(c)
      import
      type(c_ptr), value :: restriction
      type(c_ptr), value :: shared
      type(c_ptr), value :: local
      integer(c_int) :: hx_restriction_gather
    end function
    function hx_restriction_scatter(restriction, local, shared) bind(c)
      import
      type(c_ptr), value :: restriction
      type(c_ptr), value :: local
      type(c_ptr), value :: shared
      integer(c_int) :: hx_restriction_scatter
    end function
    function hx_restriction_scatter_add(restriction, local, shared) bind(c)
      import
      type(c_ptr), value :: restriction
      type(c_ptr), value :: local
      type(c_ptr), value :: shared
      integer(c_int) :: hx_restriction_scatter_add
    end function
    function hx_restriction_gather_scatter(restriction, local) bind(c)
      import
      type(c_ptr), value :: restriction
      type(c_ptr), value :: local
      integer(c_int) :: hx_restriction_gather_scatter
    end function
    function hx_restriction_dot(restriction, a, b, dot) bind(c)
      import
      type(c_ptr), value :: restriction
      type(c_ptr), value :: a
      type(c_ptr), value :: b
      real(c_double), intent(inout) :: dot
      integer(c_int) :: hx_restriction_dot
    end function
    function hx_restriction_length(restriction) bind(c)
      import
      type(c_ptr), value :: restriction
      integer(c_int64_t) :: hx_restriction_length
    end function
    function hx_restriction_elements(restriction) bind(c)
      import
      type(c_ptr), value :: restriction
      integer(c_int64_t) :: hx_restriction_elements
    end function
    function hx_restriction_element_nodes(restriction) bind(c)
      import
      type(c_ptr), value :: restriction
      integer(c_int64_t) :: hx_restriction_element_nodes
    end function
    function hx_restriction_offsets(restriction) bind(c)
      import
      type(c_ptr), value :: restriction
      type(c_ptr) :: hx_restriction_offsets
    end function
    function hx_solver_precondition(solver, r, z) bind(c)
      import
      type(c_ptr), value :: solver
      type(c_ptr), value :: r
      type(c_ptr), value :: z
      integer(c_int) :: hx_solver_precondition
    end function
    function hx_choose_preconditioner(op, preconditioner) bind(c)
      import
      type(c_ptr), value :: op
      integer(c_int), intent(inout) :: preconditioner
      integer(c_int) :: hx_choose_preconditioner
    end function
    function hx_sum_add(sum, count, terms) bind(c)
      import
      type(hx_sum), intent(inout) :: sum
      integer(c_int64_t), value :: count
      real(c_double), intent(in) :: terms(*)
      integer(c_int) :: hx_sum_add
    end function
    function hx_sum_merge(sum, other) bind(c)
      import
      type(hx_sum), intent(inout) :: sum
      type(hx_sum), intent(in) :: other
      integer(c_int) :: hx_sum_merge
    end function
    function hx_sum_value(sum) bind(c)
      import
      type(hx_sum), intent(in) :: sum
      real(c_double) :: hx_sum_value
    end function
    function hx_step_product(count, a, b, t) bind(c)
      import
      integer(c_int), value :: count
      type(c_ptr), intent(in) :: a(*)
      type(c_ptr), intent(in) :: b(*)
      type(c_ptr), value :: t
      integer(c_int) :: hx_step_product
    end function
    function hx_step_dot(count, a, b, weights, dot) bind(c)
      import
      integer(c_int), value :: count
      type(c_ptr), intent(in) :: a(*)
      type(c_ptr), intent(in) :: b(*)
      type(c_ptr), value :: weights
      type(hx_total), value :: dot
      integer(c_int) :: hx_step_dot
    end function
    function hx_step_direction(count, beta, p_old, z, p_new) bind(c)
      import
      integer(c_int), value :: count
      type(hx_scalars), value :: beta
      type(c_ptr), intent(in) :: p_old(*)
      type(c_ptr), intent(in) :: z(*)
      type(c_ptr), intent(in) :: p_new(*)
      integer(c_int) :: hx_step_direction
    end function
    function hx_step_residual(count, alpha, ap, r, weights, rr) bind(c)
      import
      integer(c_int), value :: count
      type(hx_scalars), value :: alpha
      type(c_ptr), intent(in) :: ap(*)
      type(c_ptr), intent(in) :: r(*)
      type(c_ptr), value :: weights
      type(hx_total), value :: rr
      integer(c_int) :: hx_step_residual
    end function
    function hx_step_solution(count, directions, alphas, p, x) bind(c)
      import
      integer(c_int), value :: count
      integer(c_int), value :: directions
      type(hx_scalars), value :: alphas
      type(c_ptr), intent(in) :: p(*)
      type(c_ptr), intent(in) :: x(*)
      integer(c_int) :: hx_step_solution
    end function
    function hx_vector_create(context, precision, length, vector) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int), value :: precision
      integer(c_int64_t), value :: length
      type(c_ptr), intent(inout) :: vector
      integer(c_int) :: hx_vector_create
    end function
    function hx_vector_borrow(context, precision, length, memory, data, vector) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int), value :: precision
      integer(c_int64_t), value :: length
      integer(c_int), value :: memory
      type(c_ptr), value :: data
      type(c_ptr), intent(inout) :: vector
      integer(c_int) :: hx_vector_borrow
    end function
    function hx_vector_view(vector, start, length, view) bind(c)
      import
      type(c_ptr), value :: vector
      integer(c_int64_t), value :: start
      integer(c_int64_t), value :: length
      type(c_ptr), intent(inout) :: view
      integer(c_int) :: hx_vector_view
    end function
    function hx_vector_rebind(vector, memory, data) bind(c)
      import
      type(c_ptr), value :: vector
      integer(c_int), value :: memory
      type(c_ptr), value :: data
      integer(c_int) :: hx_vector_rebind
    end function
    function hx_vector_length(vector) bind(c)
      import
      type(c_ptr), value :: vector
      integer(c_int64_t) :: hx_vector_length
    end function
    function hx_vector_precision(vector) bind(c)
      import
      type(c_ptr), value :: vector
      integer(c_int) :: hx_vector_precision
    end function
    function hx_vector_memory(vector) bind(c)
      import
      type(c_ptr), value :: vector
      integer(c_int) :: hx_vector_memory
    end function
    function hx_vector_data(vector) bind(c)
      import
      type(c_ptr), value :: vector
      type(c_ptr) :: hx_vector_data
    end function
    function hx_vector_write(vector, host) bind(c)
      import
      type(c_ptr), value :: vector
      type(c_ptr), value :: host
      integer(c_int) :: hx_vector_write
    end function
    function hx_vector_read(vector, host) bind(c)
      import
      type(c_ptr), value :: vector
      type(c_ptr), value :: host
      integer(c_int) :: hx_vector_read
    end function
    function hx_vector_fill(vector, value) bind(c)
      import
      type(c_ptr), value :: vector
      real(c_double), value :: value
      integer(c_int) :: hx_vector_fill
    end function
    function hx_vector_copy(in, out) bind(c)
      import
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      integer(c_int) :: hx_vector_copy
    end function
    function hx_vector_multiply(a, b, out) bind(c)
      import
      type(c_ptr), value :: a
      type(c_ptr), value :: b
      type(c_ptr), value :: out
      integer(c_int) :: hx_vector_multiply
    end function
    function hx_vector_combine(count, coefficients, in, out) bind(c)
      import
      integer(c_int), value :: count
      real(c_double), intent(in) :: coefficients(*)
      type(c_ptr), intent(in) :: in(*)
      type(c_ptr), value :: out
      integer(c_int) :: hx_vector_combine
    end function
  end interface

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

  ! A copy of a C string, or "" for NULL.
  function from_c(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: length
    text = ""
    if (.not. c_associated(address)) return
    call c_f_pointer(address, letters, [huge(0)])
    length = 0
    do while (letters(length + 1) /= c_null_char)
      length = length + 1
    end do
    text = transfer(letters(:length), repeat(" ", length))
  end function

  function hx_version()
    character(:), allocatable :: hx_version
    interface
      function in_c() bind(c, name="hx_version")
        import
        type(c_ptr) :: in_c
      end function
    end interface
    hx_version = from_c(in_c())
  end function

  function hx_status_name(status)
    integer(c_int), value :: status
    character(:), allocatable :: hx_status_name
    interface
      function in_c(status) bind(c, name="hx_status_name")
        import
        integer(c_int), value :: status
        type(c_ptr) :: in_c
      end function
    end interface
    hx_status_name = from_c(in_c(status))
  end function

  function hx_basis_lagrange(context, options, basis)
    type(c_ptr), value :: context
    type(hx_lagrange_options), intent(in) :: options
    type(c_ptr), intent(inout) :: basis
    integer(c_int) :: hx_basis_lagrange
    interface
      function in_c(context, options, size, basis) bind(c, name="hx_basis_lagrange_sized")
        import
        type(c_ptr), value :: context
        type(hx_lagrange_options), intent(in) :: options
        integer(c_size_t), value :: size
        type(c_ptr), intent(inout) :: basis
        integer(c_int) :: in_c
      end function
    end interface
    hx_basis_lagrange = in_c(context, options, c_sizeof(options), basis)
  end function

  function hx_basis_from_tables(context, tables, basis)
    type(c_ptr), value :: context
    type(hx_basis_tables), intent(in) :: tables
    type(c_ptr), intent(inout) :: basis
    integer(c_int) :: hx_basis_from_tables
    interface
      function in_c(context, tables, size, basis) bind(c, name="hx_basis_from_tables_sized")
        import
        type(c_ptr), value :: context
        type(hx_basis_tables), intent(in) :: tables
        integer(c_size_t), value :: size
        type(c_ptr), intent(inout) :: basis
        integer(c_int) :: in_c
      end function
    end interface
    hx_basis_from_tables = in_c(context, tables, c_sizeof(tables), basis)
  end function

  function hx_basis_dense(context, tables, basis)
    type(c_ptr), value :: context
    type(hx_dense_tables), intent(in) :: tables
    type(c_ptr), intent(inout) :: basis
    integer(c_int) :: hx_basis_dense
    interface
      function in_c(context, tables, size, basis) bind(c, name="hx_basis_dense_sized")
        import
        type(c_ptr), value :: context
        type(hx_dense_tables), intent(in) :: tables
        integer(c_size_t), value :: size
        type(c_ptr), intent(inout) :: basis
        integer(c_int) :: in_c
      end function
    end interface
    hx_basis_dense = in_c(context, tables, c_sizeof(tables), basis)
  end function

  function hx_basis_get_tables(basis, tables)
    type(c_ptr), value :: basis
    type(hx_basis_tables), intent(inout) :: tables
    integer(c_int) :: hx_basis_get_tables
    interface
      function in_c(basis, tables, size) bind(c, name="hx_basis_get_tables_sized")
        import
        type(c_ptr), value :: basis
        type(hx_basis_tables), intent(inout) :: tables
        integer(c_size_t), value :: size
        integer(c_int) :: in_c
      end function
    end interface
    hx_basis_get_tables = in_c(basis, tables, c_sizeof(tables))
  end function

  function hx_basis_interpolate(basis, options, in, out)
    type(c_ptr), value :: basis
    type(hx_basis_apply_options), intent(in) :: options
    type(c_ptr), value :: in
    type(c_ptr), value :: out
    integer(c_int) :: hx_basis_interpolate
    interface
      function in_c(basis, options, size, in, out) bind(c, name="hx_basis_interpolate_sized")
        import
        type(c_ptr), value :: basis
        type(hx_basis_apply_options), intent(in) :: options
        integer(c_size_t), value :: size
        type(c_ptr), value :: in
        type(c_ptr), value :: out
        integer(c_int) :: in_c
      end function
    end interface
    hx_basis_interpolate = in_c(basis, options, c_sizeof(options), in, out)
  end function

  function hx_basis_gradient(basis, options, in, out)
    type(c_ptr), value :: basis
    type(hx_basis_apply_options), intent(in) :: options
    type(c_ptr), value :: in
    type(c_ptr), value :: out
    integer(c_int) :: hx_basis_gradient
    interface
      function in_c(basis, options, size, in, out) bind(c, name="hx_basis_gradient_sized")
        import
        type(c_ptr), value :: basis
        type(hx_basis_apply_options), intent(in) :: options
        integer(c_size_t), value :: size
        type(c_ptr), value :: in
        type(c_ptr), value :: out
        integer(c_int) :: in_c
      end function
    end interface
    hx_basis_gradient = in_c(basis, options, c_sizeof(options), in, out)
  end function

  function hx_basis_weights(basis, options, out)
    type(c_ptr), value :: basis
    type(hx_basis_apply_options), intent(in) :: options
    type(c_ptr), value :: out
    integer(c_int) :: hx_basis_weights
    interface
      function in_c(basis, options, size, out) bind(c, name="hx_basis_weights_sized")
        import
        type(c_ptr), value :: basis
        type(hx_basis_apply_options), intent(in) :: options
        integer(c_size_t), value :: size
        type(c_ptr), value :: out
        integer(c_int) :: in_c
      end function
    end interface
    hx_basis_weights = in_c(basis, options, c_sizeof(options), out)
  end function

  function hx_cg_solve(options, count, b, x, result)
    type(hx_cg_options), intent(in) :: options
    integer(c_int), value :: count
    type(c_ptr), intent(in) :: b(*)
    type(c_ptr), intent(in) :: x(*)
    type(hx_cg_result), intent(inout) :: result
    integer(c_int) :: hx_cg_solve
    interface
      function in_c(options, options_size, count, b, x, result, result_size) bind(c, &
          name="hx_cg_solve_sized")
        import
        type(hx_cg_options), intent(in) :: options
        integer(c_size_t), value :: options_size
        integer(c_int), value :: count
        type(c_ptr), intent(in) :: b(*)
        type(c_ptr), intent(in) :: x(*)
        type(hx_cg_result), intent(inout) :: result
        integer(c_size_t), value :: result_size
        integer(c_int) :: in_c
      end function
    end interface
    hx_cg_solve = in_c(options, c_sizeof(options), count, b, x, result, c_sizeof(result))
  end function

  function hx_checkpoint_write(space, path, count, items)
    type(c_ptr), value :: space
    character(*), intent(in), optional :: path
    integer(c_int), value :: count
    type(hx_checkpoint_item), intent(in) :: items(*)
    integer(c_int) :: hx_checkpoint_write
    character(kind=c_char), allocatable, target :: path_c(:)
    interface
      function in_c(space, path, count, items, size) bind(c, name="hx_checkpoint_write_sized")
        import
        type(c_ptr), value :: space
        type(c_ptr), value :: path
        integer(c_int), value :: count
        type(hx_checkpoint_item), intent(in) :: items(*)
        integer(c_size_t), value :: size
        integer(c_int) :: in_c
      end function
    end interface
    hx_checkpoint_write = in_c(space, to_c(path, path_c), count, items, c_sizeof(items(1)))
  end function

  function hx_checkpoint_read(space, path, count, items)
    type(c_ptr), value :: space
    character(*), intent(in), optional :: path
    integer(c_int), value :: count
    type(hx_checkpoint_item), intent(in) :: items(*)
    integer(c_int) :: hx_checkpoint_read
    character(kind=c_char), allocatable, target :: path_c(:)
    interface
      function in_c(space, path, count, items, size) bind(c, name="hx_checkpoint_read_sized")
        import
        type(c_ptr), value :: space
        type(c_ptr), value :: path
        integer(c_int), value :: count
        type(hx_checkpoint_item), intent(in) :: items(*)
        integer(c_size_t), value :: size
        integer(c_int) :: in_c
      end function
    end interface
    hx_checkpoint_read = in_c(space, to_c(path, path_c), count, items, c_sizeof(items(1)))
  end function

  function hx_vector_compare(got, expected, difference)
    type(c_ptr), value :: got
    type(c_ptr), value :: expected
    type(hx_difference), intent(inout) :: difference
    integer(c_int) :: hx_vector_compare
    interface
      function in_c(got, expected, difference, size) bind(c, name="hx_vector_compare_sized")
        import
        type(c_ptr), value :: got
        type(c_ptr), value :: expected
        type(hx_difference), intent(inout) :: difference
        integer(c_size_t), value :: size
        integer(c_int) :: in_c
      end function
    end interface
    hx_vector_compare = in_c(got, expected, difference, c_sizeof(difference))
  end function

  function hx_context_create(backend, context)
    character(*), intent(in), optional :: backend
    type(c_ptr), intent(inout) :: context
    integer(c_int) :: hx_context_create
    character(kind=c_char), allocatable, target :: backend_c(:)
    interface
      function in_c(backend, context) bind(c, name="hx_context_create")
        import
        type(c_ptr), value :: backend
        type(c_ptr), intent(inout) :: context
        integer(c_int) :: in_c
      end function
    end interface
    hx_context_create = in_c(to_c(backend, backend_c), context)
  end function

  function hx_backend_name(index)
    integer(c_int), value :: index
    character(:), allocatable :: hx_backend_name
    interface
      function in_c(index) bind(c, name="hx_backend_name")
        import
        integer(c_int), value :: index
        type(c_ptr) :: in_c
      end function
    end interface
    hx_backend_name = from_c(in_c(index))
  end function

  function hx_context_message(context)
    type(c_ptr), value :: context
    character(:), allocatable :: hx_context_message
    interface
      function in_c(context) bind(c, name="hx_context_message")
        import
        type(c_ptr), value :: context
        type(c_ptr) :: in_c
      end function
    end interface
    hx_context_message = from_c(in_c(context))
  end function

  function hx_context_next_warning(context)
    type(c_ptr), value :: context
    character(:), allocatable :: hx_context_next_warning
    interface
      function in_c(context) bind(c, name="hx_context_next_warning")
        import
        type(c_ptr), value :: context
        type(c_ptr) :: in_c
      end function
    end interface
    hx_context_next_warning = from_c(in_c(context))
  end function

  function hx_context_backend(context)
    type(c_ptr), value :: context
    character(:), allocatable :: hx_context_backend
    interface
      function in_c(context) bind(c, name="hx_context_backend")
        import
        type(c_ptr), value :: context
        type(c_ptr) :: in_c
      end function
    end interface
    hx_context_backend = from_c(in_c(context))
  end function

  function hx_context_description(context)
    type(c_ptr), value :: context
    character(:), allocatable :: hx_context_description
    interface
      function in_c(context) bind(c, name="hx_context_description")
        import
        type(c_ptr), value :: context
        type(c_ptr) :: in_c
      end function
    end interface
    hx_context_description = from_c(in_c(context))
  end function

  function hx_context_set_strategy(context, strategy)
    type(c_ptr), value :: context
    character(*), intent(in), optional :: strategy
    integer(c_int) :: hx_context_set_strategy
    character(kind=c_char), allocatable, target :: strategy_c(:)
    interface
      function in_c(context, strategy) bind(c, name="hx_context_set_strategy")
        import
        type(c_ptr), value :: context
        type(c_ptr), value :: strategy
        integer(c_int) :: in_c
      end function
    end interface
    hx_context_set_strategy = in_c(context, to_c(strategy, strategy_c))
  end function

  function hx_context_strategy(context)
    type(c_ptr), value :: context
    character(:), allocatable :: hx_context_strategy
    interface
      function in_c(context) bind(c, name="hx_context_strategy")
        import
        type(c_ptr), value :: context
        type(c_ptr) :: in_c
      end function
    end interface
    hx_context_strategy = from_c(in_c(context))
  end function

  function hx_convect(arrays, u, du)
    type(hx_convect_arrays), intent(in) :: arrays
    type(c_ptr), value :: u
    type(c_ptr), value :: du
    integer(c_int) :: hx_convect
    interface
      function in_c(arrays, size, u, du) bind(c, name="hx_convect_sized")
        import
        type(hx_convect_arrays), intent(in) :: arrays
        integer(c_size_t), value :: size
        type(c_ptr), value :: u
        type(c_ptr), value :: du
        integer(c_int) :: in_c
      end function
    end interface
    hx_convect = in_c(arrays, c_sizeof(arrays), u, du)
  end function

  function hx_form_create(space, text, options, form)
    type(c_ptr), value :: space
    character(*), intent(in), optional :: text
    type(hx_form_options), intent(in) :: options
    type(c_ptr), intent(inout) :: form
    integer(c_int) :: hx_form_create
    character(kind=c_char), allocatable, target :: text_c(:)
    interface
      function in_c(space, text, options, size, form) bind(c, name="hx_form_create_sized")
        import
        type(c_ptr), value :: space
        type(c_ptr), value :: text
        type(hx_form_options), intent(in) :: options
        integer(c_size_t), value :: size
        type(c_ptr), intent(inout) :: form
        integer(c_int) :: in_c
      end function
    end interface
    hx_form_create = in_c(space, to_c(text, text_c), options, c_sizeof(options), form)
  end function

  function hx_form_get_item(form, index, item)
    type(c_ptr), value :: form
    integer(c_int), value :: index
    type(hx_form_item), intent(inout) :: item
    integer(c_int) :: hx_form_get_item
    interface
      function in_c(form, index, item, size) bind(c, name="hx_form_get_item_sized")
        import
        type(c_ptr), value :: form
        integer(c_int), value :: index
        type(hx_form_item), intent(inout) :: item
        integer(c_size_t), value :: size
        integer(c_int) :: in_c
      end function
    end interface
    hx_form_get_item = in_c(form, index, item, c_sizeof(item))
  end function

  function hx_form_length(form, name)
    type(c_ptr), value :: form
    character(*), intent(in), optional :: name
    integer(c_int64_t) :: hx_form_length
    character(kind=c_char), allocatable, target :: name_c(:)
    interface
      function in_c(form, name) bind(c, name="hx_form_length")
        import
        type(c_ptr), value :: form
        type(c_ptr), value :: name
        integer(c_int64_t) :: in_c
      end function
    end interface
    hx_form_length = in_c(form, to_c(name, name_c))
  end function

  function hx_form_set(form, name, count, values)
    type(c_ptr), value :: form
    character(*), intent(in), optional :: name
    integer(c_int), value :: count
    real(c_double), intent(in) :: values(*)
    integer(c_int) :: hx_form_set
    character(kind=c_char), allocatable, target :: name_c(:)
    interface
      function in_c(form, name, count, values) bind(c, name="hx_form_set")
        import
        type(c_ptr), value :: form
        type(c_ptr), value :: name
        integer(c_int), value :: count
        real(c_double), intent(in) :: values(*)
        integer(c_int) :: in_c
      end function
    end interface
    hx_form_set = in_c(form, to_c(name, name_c), count, values)
  end function

  function hx_form_get(form, name, count, values)
    type(c_ptr), value :: form
    character(*), intent(in), optional :: name
    integer(c_int), value :: count
    real(c_double), intent(inout) :: values(*)
    integer(c_int) :: hx_form_get
    character(kind=c_char), allocatable, target :: name_c(:)
    interface
      function in_c(form, name, count, values) bind(c, name="hx_form_get")
        import
        type(c_ptr), value :: form
        type(c_ptr), value :: name
        integer(c_int), value :: count
        real(c_double), intent(inout) :: values(*)
        integer(c_int) :: in_c
      end function
    end interface
    hx_form_get = in_c(form, to_c(name, name_c), count, values)
  end function

  function hx_form_bind(form, name, values)
    type(c_ptr), value :: form
    character(*), intent(in), optional :: name
    type(c_ptr), value :: values
    integer(c_int) :: hx_form_bind
    character(kind=c_char), allocatable, target :: name_c(:)
    interface
      function in_c(form, name, values) bind(c, name="hx_form_bind")
        import
        type(c_ptr), value :: form
        type(c_ptr), value :: name
        type(c_ptr), value :: values
        integer(c_int) :: in_c
      end function
    end interface
    hx_form_bind = in_c(form, to_c(name, name_c), values)
  end function

  function hx_form_evaluate(form, name, u, result)
    type(c_ptr), value :: form
    character(*), intent(in), optional :: name
    type(c_ptr), value :: u
    type(c_ptr), value :: result
    integer(c_int) :: hx_form_evaluate
    character(kind=c_char), allocatable, target :: name_c(:)
    interface
      function in_c(form, name, u, result) bind(c, name="hx_form_evaluate")
        import
        type(c_ptr), value :: form
        type(c_ptr), value :: name
        type(c_ptr), value :: u
        type(c_ptr), value :: result
        integer(c_int) :: in_c
      end function
    end interface
    hx_form_evaluate = in_c(form, to_c(name, name_c), u, result)
  end function

  function hx_form_check_finite(form, name, u)
    type(c_ptr), value :: form
    character(*), intent(in), optional :: name
    type(c_ptr), value :: u
    integer(c_int) :: hx_form_check_finite
    character(kind=c_char), allocatable, target :: name_c(:)
    interface
      function in_c(form, name, u) bind(c, name="hx_form_check_finite")
        import
        type(c_ptr), value :: form
        type(c_ptr), value :: name
        type(c_ptr), value :: u
        integer(c_int) :: in_c
      end function
    end interface
    hx_form_check_finite = in_c(form, to_c(name, name_c), u)
  end function

  function hx_space_from_arrays(restriction, basis, geometry, space)
    type(c_ptr), value :: restriction
    type(c_ptr), value :: basis
    type(hx_geometry_options), intent(in) :: geometry
    type(c_ptr), intent(inout) :: space
    integer(c_int) :: hx_space_from_arrays
    interface
      function in_c(restriction, basis, geometry, size, space) bind(c, name="hx_space_from_arrays_sized")
        import
        type(c_ptr), value :: restriction
        type(c_ptr), value :: basis
        type(hx_geometry_options), intent(in) :: geometry
        integer(c_size_t), value :: size
        type(c_ptr), intent(inout) :: space
        integer(c_int) :: in_c
      end function
    end interface
    hx_space_from_arrays = in_c(restriction, basis, geometry, c_sizeof(geometry), space)
  end function

  function hx_space_add_group(space, name, count, elements, sides)
    type(c_ptr), value :: space
    character(*), intent(in), optional :: name
    integer(c_int64_t), value :: count
    integer(c_int32_t), intent(in) :: elements(*)
    integer(c_int32_t), intent(in), optional, target :: sides(*)
    integer(c_int) :: hx_space_add_group
    character(kind=c_char), allocatable, target :: name_c(:)
    type(c_ptr) :: sides_c
    interface
      function in_c(space, name, count, elements, sides) bind(c, name="hx_space_add_group")
        import
        type(c_ptr), value :: space
        type(c_ptr), value :: name
        integer(c_int64_t), value :: count
        integer(c_int32_t), intent(in) :: elements(*)
        type(c_ptr), value :: sides
        integer(c_int) :: in_c
      end function
    end interface
    sides_c = c_null_ptr
    if (present(sides)) sides_c = c_loc(sides)
    hx_space_add_group = in_c(space, to_c(name, name_c), count, elements, sides_c)
  end function

  function hx_space_mark(space, group, marks)
    type(c_ptr), value :: space
    character(*), intent(in), optional :: group
    logical(c_bool), intent(inout) :: marks(*)
    integer(c_int) :: hx_space_mark
    character(kind=c_char), allocatable, target :: group_c(:)
    interface
      function in_c(space, group, marks) bind(c, name="hx_space_mark")
        import
        type(c_ptr), value :: space
        type(c_ptr), value :: group
        logical(c_bool), intent(inout) :: marks(*)
        integer(c_int) :: in_c
      end function
    end interface
    hx_space_mark = in_c(space, to_c(group, group_c), marks)
  end function

  function hx_mesh_read(context, path, mesh)
    type(c_ptr), value :: context
    character(*), intent(in), optional :: path
    type(c_ptr), intent(inout) :: mesh
    integer(c_int) :: hx_mesh_read
    character(kind=c_char), allocatable, target :: path_c(:)
    interface
      function in_c(context, path, mesh) bind(c, name="hx_mesh_read")
        import
        type(c_ptr), value :: context
        type(c_ptr), value :: path
        type(c_ptr), intent(inout) :: mesh
        integer(c_int) :: in_c
      end function
    end interface
    hx_mesh_read = in_c(context, to_c(path, path_c), mesh)
  end function

  function hx_mesh_from_arrays(context, arrays, mesh)
    type(c_ptr), value :: context
    type(hx_mesh_arrays), intent(in) :: arrays
    type(c_ptr), intent(inout) :: mesh
    integer(c_int) :: hx_mesh_from_arrays
    interface
      function in_c(context, arrays, size, mesh) bind(c, name="hx_mesh_from_arrays_sized")
        import
        type(c_ptr), value :: context
        type(hx_mesh_arrays), intent(in) :: arrays
        integer(c_size_t), value :: size
        type(c_ptr), intent(inout) :: mesh
        integer(c_int) :: in_c
      end function
    end interface
    hx_mesh_from_arrays = in_c(context, arrays, c_sizeof(arrays), mesh)
  end function

  function hx_mesh_box(context, options, mesh)
    type(c_ptr), value :: context
    type(hx_box_options), intent(in) :: options
    type(c_ptr), intent(inout) :: mesh
    integer(c_int) :: hx_mesh_box
    interface
      function in_c(context, options, size, mesh) bind(c, name="hx_mesh_box_sized")
        import
        type(c_ptr), value :: context
        type(hx_box_options), intent(in) :: options
        integer(c_size_t), value :: size
        type(c_ptr), intent(inout) :: mesh
        integer(c_int) :: in_c
      end function
    end interface
    hx_mesh_box = in_c(context, options, c_sizeof(options), mesh)
  end function

  function hx_mesh_map(mesh, expression, order, mapped)
    type(c_ptr), value :: mesh
    character(*), intent(in), optional :: expression
    integer(c_int), value :: order
    type(c_ptr), intent(inout) :: mapped
    integer(c_int) :: hx_mesh_map
    character(kind=c_char), allocatable, target :: expression_c(:)
    interface
      function in_c(mesh, expression, order, mapped) bind(c, name="hx_mesh_map")
        import
        type(c_ptr), value :: mesh
        type(c_ptr), value :: expression
        integer(c_int), value :: order
        type(c_ptr), intent(inout) :: mapped
        integer(c_int) :: in_c
      end function
    end interface
    hx_mesh_map = in_c(mesh, to_c(expression, expression_c), order, mapped)
  end function

  function hx_mesh_get_info(mesh, info)
    type(c_ptr), value :: mesh
    type(hx_mesh_info), intent(inout) :: info
    integer(c_int) :: hx_mesh_get_info
    interface
      function in_c(mesh, info, size) bind(c, name="hx_mesh_get_info_sized")
        import
        type(c_ptr), value :: mesh
        type(hx_mesh_info), intent(inout) :: info
        integer(c_size_t), value :: size
        integer(c_int) :: in_c
      end function
    end interface
    hx_mesh_get_info = in_c(mesh, info, c_sizeof(info))
  end function

  function hx_mesh_get_group(mesh, index, group)
    type(c_ptr), value :: mesh
    integer(c_int64_t), value :: index
    type(hx_mesh_group), intent(inout) :: group
    integer(c_int) :: hx_mesh_get_group
    interface
      function in_c(mesh, index, group, size) bind(c, name="hx_mesh_get_group_sized")
        import
        type(c_ptr), value :: mesh
        integer(c_int64_t), value :: index
        type(hx_mesh_group), intent(inout) :: group
        integer(c_size_t), value :: size
        integer(c_int) :: in_c
      end function
    end interface
    hx_mesh_get_group = in_c(mesh, index, group, c_sizeof(group))
  end function

  function hx_space_create(mesh, options, space)
    type(c_ptr), value :: mesh
    type(hx_space_options), intent(in) :: options
    type(c_ptr), intent(inout) :: space
    integer(c_int) :: hx_space_create
    interface
      function in_c(mesh, options, size, space) bind(c, name="hx_space_create_sized")
        import
        type(c_ptr), value :: mesh
        type(hx_space_options), intent(in) :: options
        integer(c_size_t), value :: size
        type(c_ptr), intent(inout) :: space
        integer(c_int) :: in_c
      end function
    end interface
    hx_space_create = in_c(mesh, options, c_sizeof(options), space)
  end function

  function hx_operator_helmholtz(space, options, op)
    type(c_ptr), value :: space
    type(hx_helmholtz_options), intent(in) :: options
    type(c_ptr), intent(inout) :: op
    integer(c_int) :: hx_operator_helmholtz
    interface
      function in_c(space, options, size, op) bind(c, name="hx_operator_helmholtz_sized")
        import
        type(c_ptr), value :: space
        type(hx_helmholtz_options), intent(in) :: options
        integer(c_size_t), value :: size
        type(c_ptr), intent(inout) :: op
        integer(c_int) :: in_c
      end function
    end interface
    hx_operator_helmholtz = in_c(space, options, c_sizeof(options), op)
  end function

  function hx_operator_convection(space, options, op)
    type(c_ptr), value :: space
    type(hx_convection_options), intent(in) :: options
    type(c_ptr), intent(inout) :: op
    integer(c_int) :: hx_operator_convection
    interface
      function in_c(space, options, size, op) bind(c, name="hx_operator_convection_sized")
        import
        type(c_ptr), value :: space
        type(hx_convection_options), intent(in) :: options
        integer(c_size_t), value :: size
        type(c_ptr), intent(inout) :: op
        integer(c_int) :: in_c
      end function
    end interface
    hx_operator_convection = in_c(space, options, c_sizeof(options), op)
  end function

  function hx_operator_create(context, options, op)
    type(c_ptr), value :: context
    type(hx_operator_options), intent(in) :: options
    type(c_ptr), intent(inout) :: op
    integer(c_int) :: hx_operator_create
    interface
      function in_c(context, options, size, op) bind(c, name="hx_operator_create_sized")
        import
        type(c_ptr), value :: context
        type(hx_operator_options), intent(in) :: options
        integer(c_size_t), value :: size
        type(c_ptr), intent(inout) :: op
        integer(c_int) :: in_c
      end function
    end interface
    hx_operator_create = in_c(context, options, c_sizeof(options), op)
  end function

  function hx_space_write_vtu(space, path, name, u)
    type(c_ptr), value :: space
    character(*), intent(in), optional :: path
    character(*), intent(in), optional :: name
    type(c_ptr), value :: u
    integer(c_int) :: hx_space_write_vtu
    character(kind=c_char), allocatable, target :: path_c(:)
    character(kind=c_char), allocatable, target :: name_c(:)
    interface
      function in_c(space, path, name, u) bind(c, name="hx_space_write_vtu")
        import
        type(c_ptr), value :: space
        type(c_ptr), value :: path
        type(c_ptr), value :: name
        type(c_ptr), value :: u
        integer(c_int) :: in_c
      end function
    end interface
    hx_space_write_vtu = in_c(space, to_c(path, path_c), to_c(name, name_c), u)
  end function

  function hx_space_write_fields(space, path, fields)
    type(c_ptr), value :: space
    character(*), intent(in), optional :: path
    type(hx_named_fields), intent(in) :: fields
    integer(c_int) :: hx_space_write_fields
    character(kind=c_char), allocatable, target :: path_c(:)
    interface
      function in_c(space, path, fields, size) bind(c, name="hx_space_write_fields_sized")
        import
        type(c_ptr), value :: space
        type(c_ptr), value :: path
        type(hx_named_fields), intent(in) :: fields
        integer(c_size_t), value :: size
        integer(c_int) :: in_c
      end function
    end interface
    hx_space_write_fields = in_c(space, to_c(path, path_c), fields, c_sizeof(fields))
  end function

  function hx_probes_create(space, options, probes)
    type(c_ptr), value :: space
    type(hx_probe_options), intent(in) :: options
    type(c_ptr), intent(inout) :: probes
    integer(c_int) :: hx_probes_create
    interface
      function in_c(space, options, size, probes) bind(c, name="hx_probes_create_sized")
        import
        type(c_ptr), value :: space
        type(hx_probe_options), intent(in) :: options
        integer(c_size_t), value :: size
        type(c_ptr), intent(inout) :: probes
        integer(c_int) :: in_c
      end function
    end interface
    hx_probes_create = in_c(space, options, c_sizeof(options), probes)
  end function

  function hx_restriction_create(context, options, restriction)
    type(c_ptr), value :: context
    type(hx_restriction_options), intent(in) :: options
    type(c_ptr), intent(inout) :: restriction
    integer(c_int) :: hx_restriction_create
    interface
      function in_c(context, options, size, restriction) bind(c, name="hx_restriction_create_sized")
        import
        type(c_ptr), value :: context
        type(hx_restriction_options), intent(in) :: options
        integer(c_size_t), value :: size
        type(c_ptr), intent(inout) :: restriction
        integer(c_int) :: in_c
      end function
    end interface
    hx_restriction_create = in_c(context, options, c_sizeof(options), restriction)
  end function

  function hx_restriction_get_share(restriction, share)
    type(c_ptr), value :: restriction
    type(hx_share), intent(inout) :: share
    integer(c_int) :: hx_restriction_get_share
    interface
      function in_c(restriction, share, size) bind(c, name="hx_restriction_get_share_sized")
        import
        type(c_ptr), value :: restriction
        type(hx_share), intent(inout) :: share
        integer(c_size_t), value :: size
        integer(c_int) :: in_c
      end function
    end interface
    hx_restriction_get_share = in_c(restriction, share, c_sizeof(share))
  end function

  function hx_solver_create(op, options, solver)
    type(c_ptr), value :: op
    type(hx_solver_options), intent(in) :: options
    type(c_ptr), intent(inout) :: solver
    integer(c_int) :: hx_solver_create
    interface
      function in_c(op, options, size, solver) bind(c, name="hx_solver_create_sized")
        import
        type(c_ptr), value :: op
        type(hx_solver_options), intent(in) :: options
        integer(c_size_t), value :: size
        type(c_ptr), intent(inout) :: solver
        integer(c_int) :: in_c
      end function
    end interface
    hx_solver_create = in_c(op, options, c_sizeof(options), solver)
  end function

  function hx_solver_solve(solver, b, x, result)
    type(c_ptr), value :: solver
    type(c_ptr), value :: b
    type(c_ptr), value :: x
    type(hx_solver_result), intent(inout) :: result
    integer(c_int) :: hx_solver_solve
    interface
      function in_c(solver, b, x, result, size) bind(c, name="hx_solver_solve_sized")
        import
        type(c_ptr), value :: solver
        type(c_ptr), value :: b
        type(c_ptr), value :: x
        type(hx_solver_result), intent(inout) :: result
        integer(c_size_t), value :: size
        integer(c_int) :: in_c
      end function
    end interface
    hx_solver_solve = in_c(solver, b, x, result, c_sizeof(result))
  end function

  function hx_form_solve(form, options, u, result)
    type(c_ptr), value :: form
    type(hx_newton_options), intent(in) :: options
    type(c_ptr), value :: u
    type(hx_newton_result), intent(inout) :: result
    integer(c_int) :: hx_form_solve
    interface
      function in_c(form, options, options_size, u, result, result_size) bind(c, name="hx_form_solve_sized")
        import
        type(c_ptr), value :: form
        type(hx_newton_options), intent(in) :: options
        integer(c_size_t), value :: options_size
        type(c_ptr), value :: u
        type(hx_newton_result), intent(inout) :: result
        integer(c_size_t), value :: result_size
        integer(c_int) :: in_c
      end function
    end interface
    hx_form_solve = in_c(form, options, c_sizeof(options), u, result, c_sizeof(result))
  end function
end module
