"""The C API. Made from the headers by bindings/generator."""

# fmt: off
import ctypes as ct
from typing import Any

HX_VERSION = "0.2.0"
HX_ARITHMETIC_VERSION = 2
HX_MAX_NODES = 16
HX_MAX_POINTS = 24
HX_MAX_DENSE_MODES = 16
HX_MAX_DENSE_NODES = 4096
HX_MAX_DENSE_POINTS = 8192
HX_SUCCESS = 0
HX_ERROR_ARGUMENT = 1
HX_ERROR_MEMORY = 2
HX_ERROR_BACKEND = 3
HX_ERROR_DEVICE = 4
HX_ERROR_FILE = 5
HX_ERROR_MESH = 6
HX_ERROR_MISMATCH = 7
HX_ERROR_CALLBACK = 8
HX_ERROR_COMMUNICATION = 9
HX_NOT_CONVERGED = 10
HX_INDEFINITE = 11
HX_NOT_FINITE = 12
HX_F64 = 0
HX_F32 = 1
HX_HOST = 0
HX_DEVICE = 1
HX_APPLY = 0
HX_ADD = 1
HX_TRANSPOSE = 2
HX_TRANSPOSE_ADD = 3
HX_INT64 = 0
HX_INT32 = 1
HX_GAUSS = 0
HX_LOBATTO = 1
HX_VALUE = 0
HX_D_DR = 1
HX_D_DS = 2
HX_D_DT = 3
HX_GRADIENT_DEFAULT = 0
HX_GRADIENT_DIRECT = 1
HX_GRADIENT_COLLOCATED = 2
HX_PRECONDITIONER_NONE = 0
HX_PRECONDITIONER_JACOBI = 1
HX_PRECONDITIONER_MULTIGRID = 2
HX_PRECONDITIONER_BLOCK_JACOBI = 3
HX_FORM_UNKNOWN = 0
HX_FORM_TEST = 1
HX_FORM_PARAM = 2
HX_FORM_NODAL_FIELD = 3
HX_FORM_POINT_FIELD = 4
HX_FORM_ELEMENT_FIELD = 5
HX_FORM_GLOBAL_RESULT = 6
HX_FORM_NODAL_RESULT = 7
HX_FORM_POINT_RESULT = 8
HX_SPACING_LOBATTO = 0
HX_SPACING_UNIFORM = 1
HX_NODE_COORDINATES = 0
HX_POINT_COORDINATES = 1
HX_MEASURE = 2
HX_COFACTORS = 3
HX_INVERSE_DETERMINANT = 4
HX_CELL_POINT = 0
HX_CELL_LINE = 1
HX_CELL_TRIANGLE = 2
HX_CELL_QUADRILATERAL = 3
HX_CELL_TETRAHEDRON = 4
HX_CELL_PRISM = 5
HX_CELL_HEXAHEDRON = 6
HX_CG_OR_GMRES = 0
HX_CG = 1
HX_GMRES = 2

hx_cg_callback = ct.CFUNCTYPE(ct.c_int, ct.c_void_p, ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p)
hx_cg_monitor = ct.CFUNCTYPE(ct.c_int, ct.c_void_p, ct.c_int64, ct.c_double)


class hx_lagrange_options(ct.Structure):
    _fields_ = (
        ("dimension", ct.c_int),
        ("nodes", ct.c_int),
        ("points", ct.c_int),
        ("quadrature", ct.c_int),
        ("gradient", ct.c_int),
    )


class hx_basis_tables(ct.Structure):
    _fields_ = (
        ("dimension", ct.c_int),
        ("nodes", ct.c_int),
        ("points", ct.c_int),
        ("gradient", ct.c_int),
        ("interpolation", ct.c_void_p),
        ("derivative", ct.c_void_p),
        ("collocated_derivative", ct.c_void_p),
        ("weights", ct.c_void_p),
        ("point_positions", ct.c_void_p),
        ("node_positions", ct.c_void_p),
    )


class hx_dense_tables(ct.Structure):
    _fields_ = (
        ("modes", ct.c_int),
        ("points", ct.c_int),
        ("nodes", ct.c_int),
        ("tables", ct.c_void_p),
    )


class hx_strides(ct.Structure):
    _fields_ = (
        ("element", ct.c_int64),
        ("component", ct.c_int64),
        ("direction", ct.c_int64),
    )


class hx_basis_apply_options(ct.Structure):
    _fields_ = (
        ("elements", ct.c_int64),
        ("components", ct.c_int),
        ("action", ct.c_int),
        ("node_strides", hx_strides),
        ("point_strides", hx_strides),
    )


class hx_cg_options(ct.Structure):
    _fields_ = (
        ("op", ct.c_void_p),
        ("apply", hx_cg_callback),
        ("preconditioner", ct.c_int),
        ("precondition", hx_cg_callback),
        ("monitor", hx_cg_monitor),
        ("user", ct.c_void_p),
        ("weights", ct.c_void_p),
        ("rtol", ct.c_double),
        ("atol", ct.c_double),
        ("max_iterations", ct.c_int64),
        ("ring", ct.c_int),
        ("true_residual", ct.c_bool),
        ("keep_constants", ct.c_bool),
        ("node_volumes", ct.c_void_p),
    )


class hx_cg_result(ct.Structure):
    _fields_ = (
        ("iterations", ct.c_int64),
        ("rhs_norm", ct.c_double),
        ("first_residual", ct.c_double),
        ("last_residual", ct.c_double),
        ("true_residual", ct.c_double),
        ("removed_source", ct.c_double),
    )


class hx_checkpoint_item(ct.Structure):
    _fields_ = (
        ("name", ct.c_char_p),
        ("at_nodes", ct.c_void_p),
        ("at_points", ct.c_void_p),
        ("per_element", ct.c_void_p),
        ("scalar", ct.c_void_p),
        ("solver", ct.c_void_p),
        ("space", ct.c_void_p),
    )


class hx_difference(ct.Structure):
    _fields_ = (
        ("count", ct.c_int64),
        ("first", ct.c_int64),
        ("first_got", ct.c_double),
        ("first_expected", ct.c_double),
        ("worst", ct.c_int64),
        ("worst_ulps", ct.c_int64),
    )


class hx_convect_arrays(ct.Structure):
    _fields_ = (
        ("elements", ct.c_int64),
        ("n", ct.c_int),
        ("derivative", ct.c_void_p * 3),
        ("velocity", ct.c_void_p * 3),
        ("cofactor", ct.c_void_p * 3 * 3),
        ("inverse_determinant", ct.c_void_p),
    )


class hx_form_options(ct.Structure):
    _fields_ = (
        ("precision", ct.c_int),
        ("count", ct.c_int),
        ("names", ct.c_void_p),
        ("spaces", ct.c_void_p),
    )


class hx_form_item(ct.Structure):
    _fields_ = (
        ("name", ct.c_char_p),
        ("kind", ct.c_int),
        ("rank", ct.c_int),
        ("extents", ct.c_int * 2),
        ("start", ct.c_int64),
        ("length", ct.c_int64),
        ("space", ct.c_void_p),
    )


class hx_geometry_options(ct.Structure):
    _fields_ = (
        ("order", ct.c_int),
        ("spacing", ct.c_int),
        ("coordinates", ct.c_void_p),
    )


class hx_cell_block(ct.Structure):
    _fields_ = (
        ("shape", ct.c_int),
        ("cell_nodes", ct.c_int),
        ("count", ct.c_int64),
        ("cells", ct.c_void_p),
        ("group", ct.c_int),
        ("name", ct.c_char_p),
    )


class hx_mesh_arrays(ct.Structure):
    _fields_ = (
        ("dimension", ct.c_int),
        ("node_count", ct.c_int64),
        ("coordinates", ct.c_void_p),
        ("block_count", ct.c_int),
        ("blocks", ct.c_void_p),
        ("base", ct.c_int),
    )


class hx_box_options(ct.Structure):
    _fields_ = (
        ("cells", ct.c_int64 * 3),
        ("order", ct.c_int),
        ("periodic", ct.c_bool * 3),
        ("warp", ct.c_double),
    )


class hx_mesh_info(ct.Structure):
    _fields_ = (
        ("elements", ct.c_int64),
        ("dimension", ct.c_int),
        ("order", ct.c_int),
        ("periodic", ct.c_bool),
        ("lower", ct.c_double * 3),
        ("upper", ct.c_double * 3),
        ("pieces", ct.c_int64),
        ("groups", ct.c_int64),
    )


class hx_mesh_group(ct.Structure):
    _fields_ = (
        ("name", ct.c_char_p),
        ("number", ct.c_int64),
        ("size", ct.c_int64),
        ("dimension", ct.c_int),
    )


class hx_space_options(ct.Structure):
    _fields_ = (
        ("degree", ct.c_int),
        ("points", ct.c_int),
        ("quadrature", ct.c_int),
        ("gradient", ct.c_int),
    )


class hx_helmholtz_options(ct.Structure):
    _fields_ = (
        ("diffusion", ct.c_double),
        ("mass", ct.c_double),
        ("diffusion_at_points", ct.c_void_p),
        ("mass_at_points", ct.c_void_p),
        ("precision", ct.c_int),
        ("components", ct.c_int),
        ("mask", ct.c_void_p),
    )


class hx_convection_options(ct.Structure):
    _fields_ = (
        ("velocity", ct.c_void_p),
        ("velocity_at_points", ct.c_void_p),
        ("components", ct.c_int),
        ("mask", ct.c_void_p),
    )


class hx_side(ct.Structure):
    _fields_ = (
        ("restriction", ct.c_void_p),
        ("basis", ct.c_void_p),
        ("components", ct.c_int),
        ("modes", ct.c_int),
        ("mode_list", ct.c_void_p),
    )


class hx_operator_options(ct.Structure):
    _fields_ = (
        ("in", hx_side),
        ("out", hx_side),
        ("factors", ct.c_void_p),
        ("plane_stride", ct.c_int64),
        ("element_stride", ct.c_int64),
        ("point_stride", ct.c_int64),
        ("shared", ct.c_bool),
        ("symmetric", ct.c_bool),
        ("planes", ct.c_void_p),
        ("mask", ct.c_void_p),
        ("borrow", ct.c_bool),
    )


class hx_named_fields(ct.Structure):
    _fields_ = (
        ("count", ct.c_int),
        ("names", ct.c_void_p),
        ("values", ct.c_void_p),
        ("spaces", ct.c_void_p),
        ("time", ct.c_void_p),
    )


class hx_probe_options(ct.Structure):
    _fields_ = (
        ("count", ct.c_int64),
        ("points", ct.c_void_p),
        ("tolerance", ct.c_double),
    )


class hx_restriction_options(ct.Structure):
    _fields_ = (
        ("elements", ct.c_int64),
        ("element_nodes", ct.c_int64),
        ("offsets", ct.c_void_p),
        ("length", ct.c_int64),
        ("component_stride", ct.c_int64),
        ("components", ct.c_int),
        ("base", ct.c_int),
        ("signs", ct.c_void_p),
        ("tridiagonal", ct.c_void_p),
        ("global_nodes", ct.c_void_p),
        ("global_elements", ct.c_void_p),
    )


class hx_share(ct.Structure):
    _fields_ = (
        ("nodes", ct.c_int64),
        ("owned_nodes", ct.c_int64),
        ("first_node", ct.c_int64),
        ("all_nodes", ct.c_int64),
        ("all_elements", ct.c_int64),
        ("global_elements", ct.c_void_p),
        ("neighbours", ct.c_int64),
        ("sent_values", ct.c_int64),
    )


class hx_solver_options(ct.Structure):
    _fields_ = (
        ("method", ct.c_int),
        ("preconditioner", ct.c_int),
        ("rtol", ct.c_double),
        ("atol", ct.c_double),
        ("max_iterations", ct.c_int64),
        ("restart", ct.c_int),
        ("true_residual", ct.c_bool),
        ("keep_constants", ct.c_bool),
        ("monitor", hx_cg_monitor),
        ("user", ct.c_void_p),
        ("preconditioner_op", ct.c_void_p),
        ("precondition", hx_cg_callback),
        ("history", ct.c_int),
    )


class hx_solver_result(ct.Structure):
    _fields_ = (
        ("method", ct.c_int),
        ("cycles", ct.c_int),
        ("iterations", ct.c_int64),
        ("rhs_norm", ct.c_double),
        ("first_residual", ct.c_double),
        ("last_residual", ct.c_double),
        ("true_residual", ct.c_double),
        ("removed_source", ct.c_double),
    )


class hx_newton_options(ct.Structure):
    _fields_ = (
        ("method", ct.c_int),
        ("preconditioner", ct.c_int),
        ("rtol", ct.c_double),
        ("atol", ct.c_double),
        ("max_iterations", ct.c_int64),
        ("restart", ct.c_int),
        ("max_steps", ct.c_int),
        ("monitor", hx_cg_monitor),
        ("user", ct.c_void_p),
        ("unpreconditioned", ct.c_bool),
        ("linear_monitor", hx_cg_monitor),
    )


class hx_newton_result(ct.Structure):
    _fields_ = (
        ("method", ct.c_int),
        ("steps", ct.c_int),
        ("iterations", ct.c_int64),
        ("rhs_norm", ct.c_double),
        ("first_residual", ct.c_double),
        ("last_residual", ct.c_double),
        ("preconditioner", ct.c_int),
    )


class hx_sum(ct.Structure):
    _fields_ = (
        ("words", ct.c_int64 * 8),
    )


class hx_scalars(ct.Structure):
    _fields_ = (
        ("values", ct.c_void_p),
        ("memory", ct.c_int),
    )


class hx_total(ct.Structure):
    _fields_ = (
        ("value", ct.c_void_p),
        ("accumulator", ct.c_void_p),
        ("memory", ct.c_int),
    )


# The result, then the parameters.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "hx_retain": (None, ct.c_void_p,),
    "hx_release": (None, ct.c_void_p,),
    "hx_version": (ct.c_char_p,),
    "hx_arithmetic_version": (ct.c_int,),
    "hx_status_name": (ct.c_char_p, ct.c_int,),
    "hx_coo_entries": (ct.c_int64, ct.c_void_p, ct.c_int64, ct.c_int64,),
    "hx_coo_values": (ct.c_int, ct.c_void_p, ct.c_int64, ct.c_int64, ct.c_void_p,),
    "hx_coo_indices": (ct.c_int, ct.c_void_p, ct.c_int64, ct.c_int64, ct.c_int, ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_csr_create": (ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_csr_rows": (ct.c_int64, ct.c_void_p,),
    "hx_csr_entries": (ct.c_int64, ct.c_void_p,),
    "hx_csr_values": (ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_csr_indices": (ct.c_int, ct.c_void_p, ct.c_int, ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_basis_lagrange_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_lagrange_options), ct.c_size_t, ct.c_void_p,),
    "hx_basis_from_tables_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_basis_tables), ct.c_size_t, ct.c_void_p,),
    "hx_basis_dense_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_dense_tables), ct.c_size_t, ct.c_void_p,),
    "hx_basis_get_tables_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_basis_tables), ct.c_size_t,),
    "hx_basis_interpolate_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_basis_apply_options), ct.c_size_t, ct.c_void_p, ct.c_void_p,),
    "hx_basis_gradient_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_basis_apply_options), ct.c_size_t, ct.c_void_p, ct.c_void_p,),
    "hx_basis_weights_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_basis_apply_options), ct.c_size_t, ct.c_void_p,),
    "hx_cg_solve_sized": (ct.c_int, ct.POINTER(hx_cg_options), ct.c_size_t, ct.c_int, ct.c_void_p, ct.c_void_p, ct.POINTER(hx_cg_result), ct.c_size_t,),
    "hx_cg_prepare_multigrid": (ct.c_int, ct.c_void_p,),
    "hx_checkpoint_write_sized": (ct.c_int, ct.c_void_p, ct.c_char_p, ct.c_int, ct.POINTER(hx_checkpoint_item), ct.c_size_t,),
    "hx_checkpoint_read_sized": (ct.c_int, ct.c_void_p, ct.c_char_p, ct.c_int, ct.POINTER(hx_checkpoint_item), ct.c_size_t,),
    "hx_vector_compare_sized": (ct.c_int, ct.c_void_p, ct.c_void_p, ct.POINTER(hx_difference), ct.c_size_t,),
    "hx_context_create": (ct.c_int, ct.c_char_p, ct.c_void_p,),
    "hx_backend_name": (ct.c_char_p, ct.c_int,),
    "hx_context_message": (ct.c_char_p, ct.c_void_p,),
    "hx_context_next_warning": (ct.c_char_p, ct.c_void_p,),
    "hx_context_backend": (ct.c_char_p, ct.c_void_p,),
    "hx_context_description": (ct.c_char_p, ct.c_void_p,),
    "hx_context_memory": (ct.c_int, ct.c_void_p,),
    "hx_context_set_stream": (ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_context_synchronize": (ct.c_int, ct.c_void_p,),
    "hx_context_set_strategy": (ct.c_int, ct.c_void_p, ct.c_char_p,),
    "hx_context_strategy": (ct.c_char_p, ct.c_void_p,),
    "hx_convect_sized": (ct.c_int, ct.POINTER(hx_convect_arrays), ct.c_size_t, ct.c_void_p, ct.c_void_p,),
    "hx_space_convect": (ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_restriction_digest": (ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p,),
    "hx_restriction_randomize": (ct.c_int, ct.c_void_p, ct.c_uint64, ct.c_void_p,),
    "hx_vector_digest": (ct.c_int, ct.c_void_p, ct.c_int64, ct.c_int64, ct.c_void_p,),
    "hx_vector_randomize": (ct.c_int, ct.c_void_p, ct.c_int64, ct.c_int64, ct.c_uint64,),
    "hx_form_create_sized": (ct.c_int, ct.c_void_p, ct.c_char_p, ct.POINTER(hx_form_options), ct.c_size_t, ct.c_void_p,),
    "hx_form_items": (ct.c_int, ct.c_void_p,),
    "hx_form_get_item_sized": (ct.c_int, ct.c_void_p, ct.c_int, ct.POINTER(hx_form_item), ct.c_size_t,),
    "hx_form_length": (ct.c_int64, ct.c_void_p, ct.c_char_p,),
    "hx_form_set": (ct.c_int, ct.c_void_p, ct.c_char_p, ct.c_int, ct.c_void_p,),
    "hx_form_get": (ct.c_int, ct.c_void_p, ct.c_char_p, ct.c_int, ct.c_void_p,),
    "hx_form_bind": (ct.c_int, ct.c_void_p, ct.c_char_p, ct.c_void_p,),
    "hx_form_start": (ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_form_fix": (ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_form_mask": (ct.c_void_p, ct.c_void_p,),
    "hx_form_residual": (ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p,),
    "hx_form_evaluate": (ct.c_int, ct.c_void_p, ct.c_char_p, ct.c_void_p, ct.c_void_p,),
    "hx_form_check_finite": (ct.c_int, ct.c_void_p, ct.c_char_p, ct.c_void_p,),
    "hx_form_linearize": (ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p,),
    "hx_operator_set_state": (ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_space_from_arrays_sized": (ct.c_int, ct.c_void_p, ct.c_void_p, ct.POINTER(hx_geometry_options), ct.c_size_t, ct.c_void_p,),
    "hx_space_restriction": (ct.c_void_p, ct.c_void_p,),
    "hx_space_basis": (ct.c_void_p, ct.c_void_p,),
    "hx_space_nodes": (ct.c_int64, ct.c_void_p,),
    "hx_space_points": (ct.c_int64, ct.c_void_p,),
    "hx_space_add_group": (ct.c_int, ct.c_void_p, ct.c_char_p, ct.c_int64, ct.c_void_p, ct.c_void_p,),
    "hx_space_mark": (ct.c_int, ct.c_void_p, ct.c_char_p, ct.c_void_p,),
    "hx_space_geometry": (ct.c_int, ct.c_void_p, ct.c_int, ct.c_void_p,),
    "hx_mesh_read": (ct.c_int, ct.c_void_p, ct.c_char_p, ct.c_void_p,),
    "hx_mesh_from_arrays_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_mesh_arrays), ct.c_size_t, ct.c_void_p,),
    "hx_mesh_box_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_box_options), ct.c_size_t, ct.c_void_p,),
    "hx_mesh_kershaw": (ct.c_int, ct.c_void_p, ct.c_int64, ct.c_double, ct.c_void_p,),
    "hx_mesh_refine": (ct.c_int, ct.c_void_p, ct.c_int, ct.c_void_p,),
    "hx_mesh_map": (ct.c_int, ct.c_void_p, ct.c_char_p, ct.c_int, ct.c_void_p,),
    "hx_mesh_get_info_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_mesh_info), ct.c_size_t,),
    "hx_mesh_get_group_sized": (ct.c_int, ct.c_void_p, ct.c_int64, ct.POINTER(hx_mesh_group), ct.c_size_t,),
    "hx_space_create_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_space_options), ct.c_size_t, ct.c_void_p,),
    "hx_operator_helmholtz_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_helmholtz_options), ct.c_size_t, ct.c_void_p,),
    "hx_operator_set_diffusion": (ct.c_int, ct.c_void_p, ct.c_double, ct.c_void_p,),
    "hx_operator_set_mass": (ct.c_int, ct.c_void_p, ct.c_double, ct.c_void_p,),
    "hx_operator_convection_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_convection_options), ct.c_size_t, ct.c_void_p,),
    "hx_operator_set_velocity": (ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p,),
    "hx_operator_create_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_operator_options), ct.c_size_t, ct.c_void_p,),
    "hx_operator_set_factors": (ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_operator_sum": (ct.c_int, ct.c_void_p, ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_operator_rows": (ct.c_int64, ct.c_void_p,),
    "hx_operator_columns": (ct.c_int64, ct.c_void_p,),
    "hx_operator_elements": (ct.c_int64, ct.c_void_p,),
    "hx_operator_prepare": (ct.c_int, ct.c_void_p,),
    "hx_operator_act": (ct.c_int, ct.c_void_p, ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_operator_apply": (ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p,),
    "hx_operator_diagonal": (ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_space_sample": (ct.c_int, ct.c_void_p, ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p,),
    "hx_space_write_vtu": (ct.c_int, ct.c_void_p, ct.c_char_p, ct.c_char_p, ct.c_void_p,),
    "hx_space_write_fields_sized": (ct.c_int, ct.c_void_p, ct.c_char_p, ct.POINTER(hx_named_fields), ct.c_size_t,),
    "hx_probes_create_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_probe_options), ct.c_size_t, ct.c_void_p,),
    "hx_probes_elements": (ct.c_void_p, ct.c_void_p,),
    "hx_probes_evaluate": (ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p, ct.c_void_p,),
    "hx_restriction_create_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_restriction_options), ct.c_size_t, ct.c_void_p,),
    "hx_restriction_gather": (ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p,),
    "hx_restriction_scatter": (ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p,),
    "hx_restriction_scatter_add": (ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p,),
    "hx_restriction_gather_scatter": (ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_restriction_dot": (ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p, ct.c_void_p,),
    "hx_restriction_get_share_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_share), ct.c_size_t,),
    "hx_restriction_length": (ct.c_int64, ct.c_void_p,),
    "hx_restriction_elements": (ct.c_int64, ct.c_void_p,),
    "hx_restriction_element_nodes": (ct.c_int64, ct.c_void_p,),
    "hx_restriction_offsets": (ct.c_void_p, ct.c_void_p,),
    "hx_solver_create_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_solver_options), ct.c_size_t, ct.c_void_p,),
    "hx_solver_solve_sized": (ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p, ct.POINTER(hx_solver_result), ct.c_size_t,),
    "hx_solver_precondition": (ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p,),
    "hx_choose_preconditioner": (ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_form_solve_sized": (ct.c_int, ct.c_void_p, ct.POINTER(hx_newton_options), ct.c_size_t, ct.c_void_p, ct.POINTER(hx_newton_result), ct.c_size_t,),
    "hx_sum_add": (ct.c_int, ct.POINTER(hx_sum), ct.c_int64, ct.c_void_p,),
    "hx_sum_merge": (ct.c_int, ct.POINTER(hx_sum), ct.POINTER(hx_sum),),
    "hx_sum_value": (ct.c_double, ct.POINTER(hx_sum),),
    "hx_step_product": (ct.c_int, ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p,),
    "hx_step_dot": (ct.c_int, ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p, hx_total,),
    "hx_step_direction": (ct.c_int, ct.c_int, hx_scalars, ct.c_void_p, ct.c_void_p, ct.c_void_p,),
    "hx_step_residual": (ct.c_int, ct.c_int, hx_scalars, ct.c_void_p, ct.c_void_p, ct.c_void_p, hx_total,),
    "hx_step_solution": (ct.c_int, ct.c_int, ct.c_int, hx_scalars, ct.c_void_p, ct.c_void_p,),
    "hx_vector_create": (ct.c_int, ct.c_void_p, ct.c_int, ct.c_int64, ct.c_void_p,),
    "hx_vector_borrow": (ct.c_int, ct.c_void_p, ct.c_int, ct.c_int64, ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_vector_view": (ct.c_int, ct.c_void_p, ct.c_int64, ct.c_int64, ct.c_void_p,),
    "hx_vector_rebind": (ct.c_int, ct.c_void_p, ct.c_int, ct.c_void_p,),
    "hx_vector_length": (ct.c_int64, ct.c_void_p,),
    "hx_vector_precision": (ct.c_int, ct.c_void_p,),
    "hx_vector_memory": (ct.c_int, ct.c_void_p,),
    "hx_vector_data": (ct.c_void_p, ct.c_void_p,),
    "hx_vector_write": (ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_vector_read": (ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_vector_fill": (ct.c_int, ct.c_void_p, ct.c_double,),
    "hx_vector_copy": (ct.c_int, ct.c_void_p, ct.c_void_p,),
    "hx_vector_multiply": (ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p,),
    "hx_vector_combine": (ct.c_int, ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p,),
}

# The arguments that NAME_sized takes each with its size after it.
SIZED = {
    "hx_basis_lagrange": [1],
    "hx_basis_from_tables": [1],
    "hx_basis_dense": [1],
    "hx_basis_get_tables": [1],
    "hx_basis_interpolate": [1],
    "hx_basis_gradient": [1],
    "hx_basis_weights": [1],
    "hx_cg_solve": [0, 4],
    "hx_checkpoint_write": [3],
    "hx_checkpoint_read": [3],
    "hx_vector_compare": [2],
    "hx_convect": [0],
    "hx_form_create": [2],
    "hx_form_get_item": [2],
    "hx_space_from_arrays": [2],
    "hx_mesh_from_arrays": [1],
    "hx_mesh_box": [1],
    "hx_mesh_get_info": [1],
    "hx_mesh_get_group": [2],
    "hx_space_create": [1],
    "hx_operator_helmholtz": [1],
    "hx_operator_convection": [1],
    "hx_operator_create": [1],
    "hx_space_write_fields": [2],
    "hx_probes_create": [1],
    "hx_restriction_create": [1],
    "hx_restriction_get_share": [1],
    "hx_solver_create": [1],
    "hx_solver_solve": [3],
    "hx_form_solve": [1, 3],
}
