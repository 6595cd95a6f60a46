// The calls. OR lists an argument's good value, then its bad ones.
#include "calls.h"

#include <limits.h>
#include <math.h>

#define CALL(function, ...)                                                                                  \
  if ((*index)-- == 0) return (outcome) {                                                                    \
      #function, function(__VA_ARGS__)                                                                       \
    }

#define ENUM(type, good) (type) OR(int, good, -1, 99)
#define SIZE(good) OR(int64_t, good, -1, INT64_MAX)
#define UP_TO(good, most) OR(int, good, -1, (most) + 1, INT_MAX)
#define LIST(...) given((hx_vector *[]){__VA_ARGS__})

static const double not_a_number = (double)NAN;
static const double table[] = {0.75, 0.25, 0.25, 0.75, -0.5, 0.5, -0.5, 0.5};
static const int32_t offsets[] = {0, 1, 1, 3}, negative_offsets[] = {0, 1, -1, 3};
static const int64_t numbers[] = {7, 5, 5, 9}, negative_numbers[] = {7, -5, 5, 9};
static const bool mask[2 * NODES] = {true};

static hx_restriction *restriction(void) { return hx_space_restriction(space()); }
static hx_basis *basis(void) { return hx_space_basis(space()); }

static outcome contexts_and_vectors(int *index) {
  caller_memory *m = &here.memory;
  CALL(hx_context_set_stream, only(here.context), NULL);
  CALL(hx_context_synchronize, only(here.context));
  CALL(hx_context_set_strategy, only(here.context), OR(const char *, "slab", "slab:-1", "slabs"));
  CALL(hx_vector_create, only(here.context), ENUM(hx_precision, HX_F32),
       OR(int64_t, 9, -1, INT64_MAX, INT64_C(1) << 50), made());
  CALL(hx_vector_borrow, only(here.context), ENUM(hx_precision, HX_F64), SIZE(9), ENUM(hx_memory, HX_HOST),
       OR(void *, m->inputs, NULL, (char *)m->inputs + 1), made());
  CALL(hx_vector_rebind, only(output(9, 0)), ENUM(hx_memory, HX_HOST),
       OR(void *, m->inputs, NULL, (char *)m->inputs + 1));
  CALL(hx_vector_write, only(output(9, 0)), given(m->inputs));
  CALL(hx_vector_read, only(input(9, 0)), given(m->outputs));
  CALL(hx_vector_fill, only(output(9, 0)), 0.1);
  CALL(hx_vector_copy, input(9, ANY), output(9, ANY | ALIASED));
  CALL(hx_vector_multiply, input(9, ANY), input(9, ANY), output(9, ANY | ALIASED));
  CALL(hx_vector_view, only(output(9, 0)), OR(int64_t, 2, -1, 7, INT64_MAX), SIZE(3), made());
  CALL(hx_vector_combine, OR(int, 2, 0, -1), given(table), LIST(input(9, ANY), input(9, ANY)),
       output(9, ANY | ALIASED));
  CALL(hx_vector_compare, input(9, ANY & ~FOREIGN), output(9, ANY & ~FOREIGN), given(&m->difference));
  CALL(hx_vector_digest, only(input(12, SHORT)), SIZE(2), SIZE(3), given(&m->digest));
  CALL(hx_vector_randomize, only(output(12, SHORT)), SIZE(2), SIZE(3), 1);
  return (outcome){0};
}

static outcome restrictions(int *index) {
  caller_memory *m = &here.memory;
  CALL(hx_restriction_create, only(here.context),
       given(&(hx_restriction_options){SIZE(2), SIZE(2), OR(const int32_t *, offsets, NULL, negative_offsets),
                                       OR(int64_t, 9, -1, 7, INT64_MAX), OR(int64_t, 4, -1, 1, INT64_MAX),
                                       OR(int, 2, -1, INT_MAX), UP_TO(0, 1), mask,
                                       .tridiagonal = (int8_t[12]){0, 1}}),
       made());
  CALL(hx_restriction_create, here.context,
       &(hx_restriction_options){2, 2, OR(const int32_t *, NULL, offsets),
                                 .global_nodes = OR(const int64_t *, numbers, NULL, negative_numbers),
                                 .global_elements =
                                     OR(const int64_t *, numbers, NULL, negative_numbers, numbers + 1)},
       made());
  CALL(hx_restriction_gather, given(restriction()), input(NODES, ANY), output(POINTS, ANY | ALIASED));
  CALL(hx_restriction_scatter, given(restriction()), input(POINTS, ANY), output(NODES, ANY | ALIASED));
  CALL(hx_restriction_scatter_add, given(restriction()), input(POINTS, ANY), output(NODES, ANY | ALIASED));
  CALL(hx_restriction_gather_scatter, given(restriction()), output(POINTS, ANY & ~FLOAT));
  CALL(hx_restriction_dot, given(restriction()), input(NODES, ANY), input(NODES, ANY), given(m->outputs));
  CALL(hx_restriction_get_share, only(restriction()), given(&m->share));
  CALL(hx_restriction_digest, given(restriction()), input(NODES, ANY & ~FLOAT), given(&m->digest));
  CALL(hx_restriction_randomize, given(restriction()), 1, output(NODES, ANY & ~FLOAT));
  return (outcome){0};
}

static hx_basis_apply_options basis_options(void) {
  return (hx_basis_apply_options){
      OR(int64_t, 2, -1, 3, INT64_MAX), OR(int, 2, -1, 3, INT_MAX), ENUM(hx_action, HX_ADD),
      .point_strides = {OR(int64_t, 0, -1, 1, INT64_MAX), OR(int64_t, 0, -1, 1, INT64_MAX), SIZE(0)}};
}

static outcome bases(int *index) {
  CALL(hx_basis_lagrange, only(here.context),
       given(&(hx_lagrange_options){UP_TO(2, 3), UP_TO(3, HX_MAX_NODES), UP_TO(4, HX_MAX_POINTS),
                                    ENUM(hx_quadrature, HX_GAUSS),
                                    ENUM(hx_gradient_form, HX_GRADIENT_DIRECT)}),
       made());
  CALL(hx_basis_from_tables, only(here.context),
       given(&(hx_basis_tables){UP_TO(1, 3), UP_TO(2, HX_MAX_NODES), UP_TO(2, HX_MAX_POINTS),
                                (hx_gradient_form)OR(int, HX_GRADIENT_DIRECT, HX_GRADIENT_COLLOCATED, 99),
                                given(table), .derivative = table + 4}),
       made());
  CALL(hx_basis_dense, only(here.context),
       given(&(hx_dense_tables){UP_TO(2, HX_MAX_DENSE_MODES), UP_TO(2, HX_MAX_DENSE_POINTS),
                                UP_TO(2, HX_MAX_DENSE_NODES), given(table)}),
       made());
  CALL(hx_basis_get_tables, only(basis()), given(&here.memory.tables));
  CALL(hx_basis_interpolate, given(basis()), (hx_basis_apply_options[]){basis_options()}, input(POINTS, ANY),
       output(POINTS, ANY | ALIASED));
  CALL(hx_basis_gradient, given(basis()), (hx_basis_apply_options[]){basis_options()}, input(POINTS, ANY),
       output(3 * POINTS, ANY | ALIASED));
  CALL(hx_basis_weights, given(basis()), (hx_basis_apply_options[]){basis_options()},
       output(POINTS, ANY & ~FLOAT));
  return (outcome){0};
}

static outcome meshes_and_spaces(int *index) {
  caller_memory *m = &here.memory;
  CALL(hx_mesh_read, only(here.context), given(here.mesh_path), made());
  CALL(
      hx_mesh_from_arrays, only(here.context),
      given(&(hx_mesh_arrays){
          UP_TO(2, 3), OR(int64_t, 4, 0, 3, -1, INT64_MAX), given((double[]){0, 0, 1, 0, 0, 1, 1, 1}),
          OR(int, 2, 0, -1),
          given((hx_cell_block[]){
              {HX_CELL_TRIANGLE, OR(int, 0, -1, 4, INT_MAX), OR(int64_t, 2, -1, INT64_MAX),
               given((int32_t[]){0, 1, 2, OR(int32_t, 3, -1, 4), 2, 1}), OR(int, 1, -1), NULL},
              {ENUM(hx_cell_shape, HX_CELL_LINE), 0, 1, (int32_t[]){0, 1}, 0, OR(const char *, "wall", "")}}),
          UP_TO(0, 1)}),
      made());
  CALL(hx_mesh_box, only(here.context),
       given(&(hx_box_options){{OR(int64_t, 2, 0, -1, INT64_MAX), SIZE(1), OR(int64_t, 0, -1, INT64_MAX)},
                               UP_TO(2, HX_MAX_NODES - 1),
                               {true, false, OR(bool, false, true)},
                               OR(double, 0.5, -1, 2, not_a_number)}),
       made());
  CALL(hx_mesh_kershaw, only(here.context), OR(int64_t, 2, 0, -1, 100000, INT64_MAX),
       OR(double, 0.3, 0, 2, not_a_number), made());
  CALL(hx_mesh_refine, only(mesh()), OR(int, 2, -1, 12, 31, INT32_MAX), made());
  CALL(hx_mesh_map, only(mesh()), OR(const char *, "[-x, exp(y), z]", NULL, "", "x", "[x, y, w]"),
       UP_TO(3, HX_MAX_NODES - 1), made());
  CALL(hx_mesh_get_group, only(mesh()), OR(int64_t, 5, -1, 6), given(&m->group));
  CALL(hx_mesh_get_info, only(mesh()), given(&m->info));
  CALL(hx_space_create, only(mesh()),
       given(&(hx_space_options){UP_TO(3, HX_MAX_NODES - 1), UP_TO(0, HX_MAX_POINTS),
                                 ENUM(hx_quadrature, HX_GAUSS), ENUM(hx_gradient_form, HX_GRADIENT_DEFAULT)}),
       made());
  CALL(hx_space_from_arrays, given(restriction()), given(basis()),
       given(&(hx_geometry_options){UP_TO(2, HX_MAX_NODES - 1), ENUM(hx_spacing, HX_SPACING_UNIFORM),
                                    given(m->inputs)}),
       made());
  CALL(hx_space_add_group, only(space()), OR(const char *, "mine", NULL, ""), OR(int64_t, 2, -1, INT64_MAX),
       OR(const int32_t *, offsets, NULL, negative_offsets + 1),
       OR(const int32_t *, offsets + 2, negative_offsets + 1));
  CALL(hx_space_mark, only(space()), OR(const char *, "xmin", "", "7"), given(m->marks));
  CALL(hx_space_geometry, given(space()), ENUM(hx_quantity, HX_COFACTORS), output(9 * POINTS, ANY & ~FLOAT));
  CALL(hx_space_geometry, space(), HX_NODE_COORDINATES, output(3 * NODES, SHORT));
  CALL(hx_space_sample, given(space()), OR(int, 2, 1, HX_MAX_POINTS + 1, INT_MAX), input(NODES, ANY),
       output(3 * 8 * ELEMENTS, MISSING | SHORT | FOREIGN | ALIASED), output(8 * ELEMENTS, ANY | ALIASED));
  CALL(hx_space_write_vtu, given(space()), OR(const char *, here.output_path, NULL, "u.txt"),
       OR(const char *, "u", NULL, "", "\n", "\xff"), input(NODES, ANY & ~FLOAT));
  CALL(hx_space_write_fields, only(space()), OR(const char *, here.output_path, NULL, "u.txt"),
       given(&(hx_named_fields){OR(int, 2, 0, INT_MAX),
                                given((const char *[]){"u", OR(const char *, "v", NULL, "u", "\n")}),
                                .values = LIST(input(NODES, ANY & ~FLOAT), input(2 * NODES, ANY & ~FLOAT)),
                                .time = OR(const double *, table, &not_a_number)}));
  CALL(hx_probes_create, only(space()),
       given(&(hx_probe_options){OR(int64_t, 2, 0, -1, INT64_MAX),
                                 OR(const double *, table, NULL, (double[6]){[4] = HUGE_VAL}),
                                 OR(double, 0, -1, 1, not_a_number)}),
       made());
  CALL(hx_probes_evaluate, given(probes()), input(NODES, ANY), output(2, (ANY & ~MISSING) | ALIASED),
       output(6, (ANY & ~MISSING) | ALIASED));
  return (outcome){0};
}

static hx_operator_options own_options(void) {
  static const int modes[] = {3, 0}, bad_modes[] = {0, 4, 4}, planes[] = {0, -1, -1, 1},
                   bad_planes[] = {0, -2, INT_MAX, 1, 1, 1};
  return (hx_operator_options){{given(restriction()), basis(), OR(int, 2, -1), UP_TO(2, 4),
                                OR(const int *, modes, bad_modes, bad_modes + 1)},
                               .factors = input(2 * POINTS, ANY & ~FLOAT),
                               OR(int64_t, 0, -1, POINTS + 1, INT64_MAX),
                               SIZE(0),
                               SIZE(0),
                               .shared = true,
                               .symmetric = OR(bool, false, true),
                               OR(const int *, planes, bad_planes, bad_planes + 2),
                               mask};
}

static outcome operators(int *index) {
  caller_memory *m = &here.memory;
  enum { BLOCK = ELEMENT_NODES * ELEMENT_NODES };
  CALL(hx_operator_helmholtz, only(space()),
       given(&(hx_helmholtz_options){OR(double, 1, not_a_number, HUGE_VAL), OR(double, 0, 1),
                                     .mass_at_points = input(POINTS, ANY & ~MISSING),
                                     ENUM(hx_precision, HX_F64), OR(int, 2, -1), mask}),
       made());
  CALL(hx_operator_convection, only(space()),
       given(&(hx_convection_options){input(3 * NODES, ANY & ~FLOAT), NULL, OR(int, 2, -1), mask}), made());
  CALL(hx_operator_create, only(here.context), given((hx_operator_options[]){own_options()}), made());
  CALL(hx_operator_set_factors, OR(hx_operator *, own_operator(), NULL, helmholtz()), input(POINTS, ANY));
  CALL(hx_operator_set_mass, only(OR(hx_operator *, helmholtz(), singular(), own_operator())),
       OR(double, 3, not_a_number), OR(hx_vector *, NULL, input(POINTS, 0)));
  CALL(hx_operator_set_diffusion, given(varying(false)), OR(double, 0, 1), input(POINTS, ANY));
  CALL(hx_operator_set_velocity, OR(hx_operator *, varying(true), NULL, helmholtz()), input(3 * NODES, ANY),
       OR(hx_vector *, NULL, input(3 * POINTS, 0)));
  CALL(hx_operator_sum, only(here.context), OR(int, 2, 0, -1),
       given((hx_operator *[]){given(helmholtz()), OR(hx_operator *, own_operator(), NULL, singular())}),
       made());
  CALL(hx_operator_prepare, only(own_operator()));
  CALL(hx_operator_apply, given(helmholtz()), input(NODES, ANY), output(NODES, ANY | ALIASED));
  CALL(hx_operator_act, given(own_operator()), ENUM(hx_action, HX_TRANSPOSE_ADD), input(NODES, ANY),
       output(NODES, ANY | ALIASED));
  CALL(hx_operator_diagonal, given(helmholtz()), output(NODES, ANY));
  CALL(hx_operator_diagonal, own_operator(), output(NODES, SHORT));
  CALL(hx_coo_values, given(helmholtz()), OR(int64_t, 1, -1, ELEMENTS, INT64_MAX), SIZE(2),
       output(2 * BLOCK, ANY));
  CALL(hx_coo_indices, only(helmholtz()), OR(int64_t, 1, -1, ELEMENTS, INT64_MAX), SIZE(2),
       ENUM(hx_index_type, HX_INT32), ENUM(hx_memory, HX_HOST), given(m->indices[0]),
       OR(void *, m->indices[1], NULL, m->indices[0] + 1));
  CALL(hx_csr_create, only(helmholtz()), made());
  CALL(hx_csr_values, given(csr()), output((int)hx_csr_entries(csr()), ANY));
  CALL(hx_csr_indices, only(csr()), ENUM(hx_index_type, HX_INT64), ENUM(hx_memory, HX_HOST),
       given(m->indices[0]), OR(void *, m->indices[1], NULL, m->indices[0] + 1));
  return (outcome){0};
}

static hx_convect_arrays convect_arrays(void) {
  hx_convect_arrays a = {OR(int64_t, ELEMENTS, -1, 3, INT64_MAX), UP_TO(WIDTH, HX_MAX_NODES),
                         .inverse_determinant = input(POINTS, ANY)};
  for (int r = 0; r < 3; r++) {
    a.derivative[r] = input(WIDTH * WIDTH, ANY);
    a.velocity[r] = input(POINTS, ANY);
    for (int i = 0; i < 3; i++) a.cofactor[r][i] = input(POINTS, ANY);
  }
  return a;
}

static outcome convection(int *index) {
  CALL(hx_convect, given((hx_convect_arrays[]){convect_arrays()}), input(POINTS, ANY),
       output(POINTS, ANY | ALIASED));
  CALL(hx_space_convect, given(space()), LIST(input(POINTS, ANY), input(POINTS, ANY), input(POINTS, ANY)),
       OR(int, 2, -1), LIST(input(POINTS, ANY), input(POINTS, ANY)),
       LIST(output(POINTS, ANY | ALIASED), output(POINTS, ANY | ALIASED)));
  return (outcome){0};
}

// A count below 1 leaves a call on lists no handle.
static int two(void) {
  const int count = OR(int, 2, 0, -1);
  here.is_silent = count < 2;
  return count;
}

enum { LENGTH = 10 };
#define INPUTS LIST(input(LENGTH, ANY), input(LENGTH, ANY))
#define OUTPUTS LIST(output(LENGTH, ANY | ALIASED), output(LENGTH, ANY | ALIASED))

static hx_scalars scalars(void) {
  return (hx_scalars){OR(const double *, table, NULL, here.memory.outputs), ENUM(hx_memory, HX_HOST)};
}

static hx_total total(void) {
  caller_memory *m = &here.memory;
  return (hx_total){OR(double *, &m->outputs[MEMORY_VALUES - 1], m->inputs, (double *)&m->sum),
                    OR(hx_sum *, &m->sum, (hx_sum *)m->inputs), ENUM(hx_memory, HX_HOST)};
}

static hx_status copy_each(void *user, int count, hx_vector *const in[], hx_vector *const out[],
                           void *stream) {
  (void)user, (void)stream;
  hx_status status = HX_SUCCESS;
  for (int c = 0; c < count && status == HX_SUCCESS; c++) status = hx_vector_copy(in[c], out[c]);
  return status;
}

static outcome solves(int *index) {
  caller_memory *m = &here.memory;
  CALL(hx_step_product, two(), INPUTS, INPUTS, output(LENGTH, ANY | ALIASED));
  CALL(hx_step_dot, two(), INPUTS, INPUTS, input(LENGTH, ANY & ~MISSING), total());
  CALL(hx_step_direction, two(), scalars(), INPUTS, INPUTS, OUTPUTS);
  CALL(hx_step_residual, two(), scalars(), INPUTS, OUTPUTS, input(LENGTH, ANY & ~MISSING), total());
  CALL(hx_step_solution, two(), OR(int, 1, -1), scalars(), INPUTS, OUTPUTS);
  CALL(hx_cg_prepare_multigrid, only(OR(hx_operator *, helmholtz(), own_operator())));
  CALL(hx_cg_solve,
       given(&(hx_cg_options){
           OR(hx_operator *, helmholtz(), NULL, singular()), OR(hx_cg_callback *, NULL, copy_each),
           ENUM(hx_preconditioner, HX_PRECONDITIONER_JACOBI), OR(hx_cg_callback *, NULL, copy_each),
           .weights = input(NODES, ANY & ~MISSING), OR(double, 0.5, 0, -1, not_a_number),
           OR(double, 0, -1, not_a_number), OR(int64_t, 0, -1), UP_TO(2, 256), .true_residual = true}),
       two(), LIST(input(NODES, ANY), input(NODES, ANY)),
       LIST(output(NODES, ANY | ALIASED), output(NODES, ANY | ALIASED)), &m->solved);
  CALL(hx_cg_solve,
       &(hx_cg_options){singular(), .preconditioner = HX_PRECONDITIONER_MULTIGRID, .atol = 1e3,
                        .true_residual = true},
       1, LIST(input(LINE_NODES, 0)), LIST(output(LINE_NODES, 0)), &m->solved);
  CALL(hx_cg_solve, &(hx_cg_options){parted(), .rtol = 1e-6}, 1, LIST(input(4, 0)), LIST(output(4, 0)),
       &m->solved);
  CALL(hx_cg_solve,
       &(hx_cg_options){.apply = copy_each,
                        .precondition = copy_each,
                        .rtol = 0.5,
                        .true_residual = true,
                        .node_volumes = input(LENGTH, ANY & ~MISSING)},
       2, INPUTS, OUTPUTS, &m->solved);
  CALL(hx_solver_create, only(helmholtz()),
       &(hx_solver_options){ENUM(hx_method, HX_CG_OR_GMRES),
                            ENUM(hx_preconditioner, HX_PRECONDITIONER_JACOBI),
                            OR(double, 0, -1, not_a_number), OR(double, 0, -1, not_a_number),
                            OR(int64_t, 0, -1), .restart = UP_TO(0, 4096)},
       made());
  CALL(hx_solver_create, helmholtz(),
       &(hx_solver_options){.preconditioner =
                                OR(hx_preconditioner, HX_PRECONDITIONER_BLOCK_JACOBI, HX_PRECONDITIONER_NONE),
                            .preconditioner_op = OR(hx_operator *, own_operator(), singular()),
                            OR(hx_cg_callback *, NULL, copy_each),
                            UP_TO(2, 32)},
       made());
  CALL(hx_solver_solve, given(solver()), input(NODES, ANY), output(NODES, ANY | ALIASED),
       &m->solved_by_object);
  CALL(hx_solver_precondition, given(solver()), input(NODES, ANY), output(NODES, ANY | ALIASED));
  CALL(hx_choose_preconditioner, only(helmholtz()), given(m->indices));
  return (outcome){0};
}

static outcome forms(int *index) {
  CALL(hx_form_create, only(space()), OR(const char *, form_text, NULL, "unknown", "integral a on 9: 1"),
       &(hx_form_options){ENUM(hx_precision, HX_F64), OR(int, 1, -1),
                          given((const char *[]){OR(const char *, "mean", NULL, "m", "w")}),
                          given((hx_space *[]){given(space())})},
       made());
  CALL(hx_form_get_item, only(form()), UP_TO(1, 5), given(&here.memory.item));
  CALL(hx_form_set, only(form()), OR(const char *, "a", NULL, "m"), UP_TO(1, 1),
       OR(const double *, table, NULL, &not_a_number));
  CALL(hx_form_get, only(form()), OR(const char *, "a", NULL, "m"), UP_TO(1, 1), given(here.memory.outputs));
  CALL(hx_form_bind, given(form()), OR(const char *, "m", NULL, "a"), input(ELEMENTS, ANY));
  CALL(hx_form_start, given(form()), output(NODES, ANY | ALIASED));
  CALL(hx_form_fix, given(form()), output(NODES, ANY | ALIASED));
  CALL(hx_form_residual, given(form()), input(NODES, ANY), output(NODES, ANY | ALIASED));
  CALL(hx_form_evaluate, given(form()), OR(const char *, "total", NULL, "u"), input(NODES, ANY),
       output(1, ANY | ALIASED));
  CALL(hx_form_evaluate, form(), "mean", input(NODES, 0), output(NODES, SHORT));
  CALL(hx_form_check_finite, given(form()), OR(const char *, NULL, "u"), input(NODES, ANY));
  CALL(hx_form_solve, given(form()),
       &(hx_newton_options){ENUM(hx_method, HX_CG_OR_GMRES),
                            ENUM(hx_preconditioner, HX_PRECONDITIONER_JACOBI),
                            OR(double, 0.5, -1, not_a_number), .max_steps = OR(int, 0, -1),
                            .unpreconditioned = OR(bool, false, true)},
       output(NODES, ANY | ALIASED), &here.memory.solved_by_newton);
  CALL(hx_form_linearize, given(form()), input(NODES, ANY), made());
  CALL(hx_operator_set_state, OR(hx_operator *, jacobian(), NULL, helmholtz()), input(NODES, ANY));
  CALL(hx_operator_diagonal, jacobian(), output(NODES, SHORT));
  return (outcome){0};
}

static outcome checkpoints(int *index) {
  if (!HX_HAVE_HDF5) return (outcome){0};
  CALL(hx_checkpoint_write, only(space()), OR(const char *, here.output_path, NULL, ""),
       OR(int, 4, 0, INT_MAX),
       given((hx_checkpoint_item[]){{OR(const char *, "u", NULL, "", "s", "a/b", ".u", "\xff"),
                                     input(NODES, ANY & ~FLOAT),
                                     .scalar = OR(double *, NULL, here.memory.inputs)},
                                    {"e", .at_points = input(2 * POINTS, ANY & ~FLOAT)},
                                    {"k", .per_element = input(ELEMENTS, ANY & ~FLOAT)},
                                    {"s", .solver = given(solver())}}));
  CALL(hx_checkpoint_read, only(space()), given(checkpoint()), OR(int, 2, -1),
       given((hx_checkpoint_item[]){{"u", .at_nodes = output(NODES, ANY & ~FLOAT)},
                                    {"t", .scalar = given(&here.memory.outputs[MEMORY_VALUES - 1])}}));
  return (outcome){0};
}

// These have no context.
static outcome sums(int *index) {
  static const hx_sum damaged[] = {{{-1}}, {{50}}, {{0, 4}}, {{0, 0, -1}}, {{[7] = INT64_MAX}}};
  here.is_silent = true;
  CALL(hx_sum_add, given(&here.memory.sum), SIZE(9), given(here.memory.inputs));
  CALL(hx_sum_merge, given(&here.memory.sum),
       OR(const hx_sum *, &(hx_sum){{1, 0, 1}}, NULL, damaged, damaged + 1, damaged + 2, damaged + 3,
          damaged + 4));
  return (outcome){0};
}

outcome make_call(int index, int fault) {
  static outcome (*const topics[])(int *) = {
      contexts_and_vectors, restrictions, bases, meshes_and_spaces, operators,
      convection,           solves,       forms, checkpoints,       sums};
  here.fault = fault;
  here.is_faulty = here.is_silent = here.is_preparing = false;
  outcome result = {0};
  for (int n = 0; n < COUNT(topics) && !result.name; n++) result = topics[n](&index);
  here.is_preparing = true;
  return result;
}
