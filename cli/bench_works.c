// The works that hexact bench times: their data, and the entries that each must move.
#include "bench.h"

static hx_vector *owned_part(bench_case *c, hx_vector *whole, int index, int parts) {
  return hold(c, new_part(c->context, whole, index, parts));
}

// The input, the output, and each coordinate of the mesh once.
static void set_up_operator(bench_case *c) {
  const double mesh_nodes = make_space(c, true);
  const hx_helmholtz_options options = {.diffusion = c->work->diffusion ? 1 : 0,
                                        .mass = c->work->diffusion ? 0 : 1,
                                        .components = c->components,
                                        .precision = c->precision};
  require(c->context, hx_operator_helmholtz(c->space, &options, &c->op));
  hold(c, c->op);
  make_shared_vectors(c, hx_space_restriction(c->space));
  c->entries += c->dimension * mesh_nodes;
  c->spare = owned_vector(c, c->dofs);
}

static hx_status apply_operator(bench_case *c) { return hx_operator_apply(c->op, c->in, c->out); }
static hx_status residual(bench_case *c) { return hx_form_residual(c->form, c->in, c->out); }

// The element matrices, and the mesh's coordinates or the factors of D. A large result is streamed.
static void set_up_assembly(bench_case *c) {
  enum { MOST_ENTRIES = 1 << 26 };
  const double mesh_nodes = make_space(c, true);
  const hx_helmholtz_options options = {.diffusion = 1, .precision = c->precision};
  if (c->dense) c->assembled = dense_diffusion(c);
  else require(c->context, hx_operator_helmholtz(c->space, &options, &c->assembled));
  hold(c, c->assembled);
  c->dofs = hx_space_nodes(c->space);
  const int64_t size = hx_coo_entries(c->assembled, 0, 1);
  const int64_t factors = hx_space_points(c->space) * c->dimension * (c->dimension + 1) / 2;
  c->entries = (double)(c->elements * size) + (c->dense ? (double)factors : c->dimension * mesh_nodes);
  const int64_t range = c->elements < MOST_ENTRIES / size ? c->elements : MOST_ENTRIES / size;
  c->out = owned_vector(c, range * size);
  c->spare = owned_vector(c, c->elements % range * size);
}

static hx_status assemble(bench_case *c) {
  const int64_t range = hx_vector_length(c->out) / hx_coo_entries(c->assembled, 0, 1);
  hx_status status = hx_coo_values(c->assembled, 0, c->elements % range, c->spare);
  for (int64_t first = c->elements % range; first < c->elements && status == HX_SUCCESS; first += range)
    status = hx_coo_values(c->assembled, first, range, c->out);
  return status;
}

// The input and the output, which has `directions` values a point.
static void set_up_basis(bench_case *c, int directions) {
  const hx_lagrange_options options = {.dimension = c->dimension, .nodes = c->degree + 1};
  require(c->context, hx_basis_lagrange(c->context, &options, &c->basis));
  hold(c, c->basis);
  const int64_t nodes = (int64_t)power(c->degree + 1, c->dimension);
  const int64_t points = (int64_t)power(c->degree + 2, c->dimension);
  c->elements = nearest_count((double)c->requested_dofs / (double)(c->components * nodes));
  c->dofs = c->components * c->elements * nodes;
  c->out = owned_vector(c, c->elements * points * c->components * directions);
  c->spare = owned_vector(c, c->dofs);
  c->in = random_field(c, c->components, nodes, FIELD_SEED);
  c->entries = (double)(c->dofs + hx_vector_length(c->out));
}

static void set_up_interpolation(bench_case *c) { set_up_basis(c, 1); }
static void set_up_gradient(bench_case *c) { set_up_basis(c, c->dimension); }

static hx_basis_apply_options basis_options(const bench_case *c, hx_action action) {
  return (hx_basis_apply_options){.elements = c->elements, .components = c->components, .action = action};
}

static hx_status interpolate(bench_case *c) {
  const hx_basis_apply_options options = basis_options(c, HX_APPLY);
  return hx_basis_interpolate(c->basis, &options, c->in, c->out);
}

static hx_status interpolate_transposed(bench_case *c) {
  const hx_basis_apply_options options = basis_options(c, HX_TRANSPOSE);
  return hx_basis_interpolate(c->basis, &options, c->out, c->spare);
}

static hx_status gradient(bench_case *c) {
  const hx_basis_apply_options options = basis_options(c, HX_APPLY);
  return hx_basis_gradient(c->basis, &options, c->in, c->out);
}

static hx_status gradient_transposed(bench_case *c) {
  const hx_basis_apply_options options = basis_options(c, HX_TRANSPOSE);
  return hx_basis_gradient(c->basis, &options, c->out, c->spare);
}

// Each field and its result, the velocity, and the coordinates of a curved mesh.
static void set_up_space_convection(bench_case *c) {
  make_space(c, false);
  const int64_t points = hx_space_points(c->space);
  c->dofs = c->components * points;
  c->entries = (double)points * (2 * c->components + 3 + (c->curved ? 3 : 0));
  c->out = owned_vector(c, c->dofs);
  c->in = random_field(c, c->components, points / c->elements, FIELD_SEED);
  for (int d = 0; d < 3; d++) c->velocity[d] = random_field(c, 1, points / c->elements, OTHER_SEED + d);
}

static hx_status convect_on_space(bench_case *c) {
  return hx_space_convect(c->space, c->velocity, 1, &c->in, &c->out);
}

// The space's derivative, column-major.
static hx_vector *derivative_matrix(bench_case *c) {
  hx_basis_tables tables;
  require(c->context, hx_basis_get_tables(hx_space_basis(c->space), &tables));
  const int n = tables.points;
  double columns[HX_MAX_NODES * HX_MAX_NODES];
  for (int i = 0; i < n; i++)
    for (int l = 0; l < n; l++) columns[l * n + i] = tables.collocated_derivative[i * n + l];
  hx_vector *matrix = owned_vector(c, (int64_t)n * n);
  write_doubles(c->context, matrix, columns);
  return matrix;
}

// The same data, with the geometry in ten more arrays: 15 in all.
static void set_up_array_convection(bench_case *c) {
  set_up_space_convection(c);
  c->entries = 15 * (double)c->dofs;
  hx_vector *cofactors = owned_vector(c, 9 * c->dofs), *inverse_determinant = owned_vector(c, c->dofs);
  require(c->context, hx_space_geometry(c->space, HX_COFACTORS, cofactors));
  require(c->context, hx_space_geometry(c->space, HX_INVERSE_DETERMINANT, inverse_determinant));
  c->arrays = (hx_convect_arrays){
      .elements = c->elements, .n = c->degree + 1, .inverse_determinant = inverse_determinant};
  for (int r = 0; r < 3; r++) {
    c->arrays.derivative[r] = derivative_matrix(c);
    c->arrays.velocity[r] = c->velocity[r];
    for (int i = 0; i < 3; i++) c->arrays.cofactor[r][i] = owned_part(c, cofactors, 3 * r + i, 9);
  }
}

static hx_status convect_on_arrays(bench_case *c) { return hx_convect(&c->arrays, c->in, c->out); }

// Both factors, with a vector for each component. An entry counts as an element of one node.
static void set_up_dot(bench_case *c) {
  c->elements = nearest_count((double)c->requested_dofs / c->components);
  c->dofs = c->components * c->elements;
  c->entries = 2 * (double)c->dofs;
  for (int side = 0; side < 2; side++) {
    hx_vector *whole = random_field(c, c->components, 1, FIELD_SEED + side);
    for (int k = 0; k < c->components; k++) c->factors[side][k] = owned_part(c, whole, k, c->components);
  }
  c->out = hold(c, new_vector(c->context, HX_F64, 1));
}

static hx_status dot(bench_case *c) {
  const hx_total total = {.value = hx_vector_data(c->out), .memory = hx_vector_memory(c->out)};
  return hx_step_dot(c->components, c->factors[0], c->factors[1], NULL, total);
}

#define OPERATOR                                                                                             \
  .set_up = set_up_operator, .forward = apply_operator, .arrays = 9, .has_elements = true, .has_mesh = true, \
  .has_cg = true
#define SOLID .components = 3, .dimension = 3, .has_elements = true, .has_mesh = true, .has_few_points = true
#define CONVECTION .dimension = 3, .quadrature = HX_LOBATTO, .has_elements = true, .has_mesh = true

static const bench_work works[] = {
    {"bp1", OPERATOR, .components = 1},
    {"bp2", OPERATOR, .components = 3},
    {"bp3", OPERATOR, .components = 1, .diffusion = true},
    {"bp4", OPERATOR, .components = 3, .diffusion = true},
    {"bp5", OPERATOR, .components = 1, .diffusion = true, .quadrature = HX_LOBATTO},
    {"bp6", OPERATOR, .components = 3, .diffusion = true, .quadrature = HX_LOBATTO},
    {"interp", set_up_interpolation, interpolate, interpolate_transposed, .arrays = 3, .has_elements = true},
    {"grad", set_up_gradient, gradient, gradient_transposed, .arrays = 3, .has_elements = true},
    {"convect", set_up_array_convection, convect_on_arrays, CONVECTION, .components = 1, .arrays = 15},
    {"convect-space", set_up_space_convection, convect_on_space, CONVECTION, .arrays = 2},
    {"dot", set_up_dot, .forward = dot, .arrays = 2},
    {"assemble", set_up_assembly, assemble, .components = 1, .arrays = 1, .has_elements = true,
     .has_mesh = true},
    {"elasticity", set_up_elasticity, apply_operator, SOLID, .arrays = 2},
    {"neo-residual", set_up_neo_residual, residual, SOLID, .arrays = 2},
    {"neo-jacobian", set_up_neo_jacobian, apply_operator, SOLID, .arrays = 3},
    {"dense-apply", set_up_tetrahedra, apply_operator, .components = 1, .dimension = 3, .arrays = 11,
     .has_elements = true},
};
enum { WORK_COUNT = sizeof works / sizeof *works };

const bench_work *find_work(const char *name) {
  const char *names[WORK_COUNT + 1] = {0};
  for (int i = 0; i < WORK_COUNT; i++) names[i] = works[i].name;
  return &works[parse_choice("WORK", name, names)];
}

uint64_t digest_of(const bench_case *c, const hx_vector *result) {
  uint64_t digest = 0;
  if (c->nodes) {
    require(c->context, hx_restriction_digest(c->nodes, result, &digest));
  } else if (c->assembled) {
    const int64_t size = hx_coo_entries(c->assembled, 0, 1);
    require(c->context, hx_vector_digest(result, hx_vector_length(result) / size, size, &digest));
  } else if (c->work->has_elements) {
    const bool at_points = c->basis && result == c->out;
    const double per_element = power(c->degree + (at_points ? 2 : 1), c->dimension);
    require(c->context, hx_vector_digest(result, c->elements, (int64_t)per_element, &digest));
  } else {
    require(c->context, hx_vector_digest(result, 1, 1, &digest));
  }
  return digest;
}
