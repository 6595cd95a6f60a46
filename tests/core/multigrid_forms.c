// Multigrid on Jacobians, sums and the caller's own D; on stretched elements; and after a change of D.
#include "form_support.h"

#include <stdio.h>

#define VECTORS "unknown u[dim]\n test v[dim]\n"
#define ELASTIC                                                                                              \
  VECTORS "residual: inner(2 * sym(grad(u)) + 1.5 * div(u) * I, grad(v))\n" // Poisson's ratio is 0.3
#define CLAMPED "fix u on \"xmin\": 0\n"
#define NEO_HOOKEAN                                                                                          \
  VECTORS                                                                                                    \
  "F = I + grad(u)\n H = transpose(inv(F))\n residual: inner(F - H + 2 * log(det(F)) * H, grad(v))\n"        \
  "residual on \"xmax\": -0.1 * dot(normal, v)\n" CLAMPED

static hx_solver *solver_of(hx_operator *op, hx_method method, double rtol) {
  hx_solver *solver = NULL;
  ok(hx_solver_create(op,
                      &(hx_solver_options){method, HX_PRECONDITIONER_MULTIGRID, .rtol = rtol,
                                           .max_iterations = 100, .true_residual = true},
                      &solver));
  return keep(solver);
}

// Solves for a b that is smooth, and so hard for the coarse levels, plus some noise.
static int64_t iterations_of(hx_operator *op, hx_precision precision, hx_method method) {
  const double rtol = precision == HX_F64 ? 1e-8 : 1e-4;
  hx_vector *b = random_vector(precision, hx_operator_rows(op)),
            *x = vector_of(precision, hx_operator_rows(op), NULL);
  for (int64_t i = 0; i < hx_vector_length(b); i++) set(b, i, at(b, i) + 1);
  hx_solver_result result;
  ok(hx_solver_solve(solver_of(op, method, rtol), b, x, &result));
  if (precision == HX_F64) assert_near(result.true_residual, 0, 10 * rtol * result.rhs_norm);
  return result.iterations;
}

static hx_operator *at_rest(hx_space *space, const char *text, hx_precision precision) {
  hx_form *form = form_with(space, text, (hx_form_options){.precision = precision});
  return jacobian_of(form, vector_of(precision, hx_form_length(form, NULL), NULL));
}

static int64_t form_iterations(hx_space *space, const char *text, hx_method method) {
  return iterations_of(at_rest(space, text, HX_F64), HX_F64, method);
}

static hx_space *square(int64_t cells, int degree) {
  return box_space((hx_box_options){{cells, cells}, .warp = 0.4}, (hx_space_options){.degree = degree});
}

// ---- Forms

TEST(a_clamped_solid_at_every_degree) {
  for (int degree = 1; degree <= 5; degree++) {
    EACH_PRECISION(precision)
    assert_in_range(iterations_of(at_rest(square(5, degree), ELASTIC CLAMPED, precision), precision, HX_CG),
                    1, 25);
  }
  hx_space *cube = box_space((hx_box_options){.cells = {3, 3, 2}}, (hx_space_options){.degree = 2});
  assert_in_range(form_iterations(cube, ELASTIC CLAMPED, HX_CG), 1, 25);
}

// Its bending is nearly a rotation of each aggregate.
TEST(a_long_beam_needs_the_rotations) {
  hx_space *box = box_space((hx_box_options){{256, 4}, .order = 1},
                            (hx_space_options){.degree = 2, .quadrature = HX_LOBATTO});
  const int64_t points = hx_space_points(box), nodes = hx_space_nodes(box);
  hx_vector *xy = geometry_of(box, HX_F64, HX_POINT_COORDINATES);
  for (int64_t i = 0; i < points; i++) set(xy, i, 64 * at(xy, i));
  hx_space *beam = NULL;
  ok(hx_space_from_arrays(hx_space_restriction(box), hx_space_basis(box),
                          &(hx_geometry_options){2, .coordinates = hx_vector_data(xy)}, &beam));
  bool *mask = zeroed(2 * nodes, sizeof *mask);
  for (int c = 0; c < 2; c++) ok(hx_space_mark(box, "xmin", mask + c * nodes));
  hx_operator *clamp =
      helmholtz(keep(beam), (hx_helmholtz_options){.mass = 1e-30, .components = 2, .mask = mask});
  hx_operator *op = sum_of(at_rest(beam, ELASTIC, HX_F64), clamp);
  hx_vector *b = random_vector(HX_F64, 2 * nodes), *x = vector_of(HX_F64, 2 * nodes, NULL);
  hx_solver_result result;
  ok(hx_solver_solve(solver_of(op, HX_CG, 1e-6), b, x, &result));
  assert_in_range(result.iterations, 1, 45);
}

TEST(rollers_mask_one_component_each) {
  assert_in_range(
      form_iterations(square(12, 3), ELASTIC "fix u[0] on \"xmin\": 0\n fix u[1] on \"ymin\": 0", HX_CG), 1,
      25);
}

// Only the face terms make these definite.
TEST(faces_hold_a_body_in_place) {
  assert_in_range(form_iterations(square(8, 4), ELASTIC "residual on \"ymin\": 100 * dot(u, v)", HX_CG), 1,
                  25);
  const char *nitsche =
      "unknown u\n test v\n residual: dot(grad(u), grad(v))\n"
      "residual on boundary: 1000 * u * v - dot(grad(u), normal) * v - dot(grad(v), normal) * u";
  assert_in_range(form_iterations(square(8, 3), nitsche, HX_CG), 1, 20);
}

TEST(several_unknowns_on_one_space) {
  const char *text =
      "unknown a\n unknown b\n test p\n test q\n fix a on boundary: 0\n"
      "residual: dot(grad(a), grad(p)) + 1000 * dot(grad(b), grad(q)) + 30 * (a - b) * (p - q)";
  assert_in_range(form_iterations(square(8, 3), text, HX_CG), 1, 16);
}

TEST(newton_refreshes_it_at_each_step) {
  hx_form *form = form_of(square(4, 4), NEO_HOOKEAN);
  hx_vector *u[2];
  hx_newton_result results[2];
  for (int n = 0; n < 2; n++) {
    u[n] = vector_of(HX_F64, hx_form_length(form, NULL), NULL);
    const hx_newton_options options = {.preconditioner =
                                           n ? HX_PRECONDITIONER_MULTIGRID : HX_PRECONDITIONER_JACOBI};
    ok(hx_form_solve(form, &options, u[n], &results[n]));
  }
  assert_in_range(results[1].iterations, 1, 15 * results[1].steps);
  for (int64_t i = 0; i < hx_vector_length(u[0]); i++) assert_near(at(u[1], i), at(u[0], i), 1e-7);
}

// ---- Convection, sums and the caller's own D

static hx_operator *convection(hx_space *space, double speed) {
  hx_vector *velocity = vector_of(HX_F64, 2 * hx_space_nodes(space), NULL);
  ok(hx_vector_fill(velocity, speed));
  hx_operator *op = NULL;
  ok(hx_operator_convection(space, &(hx_convection_options){.velocity = velocity}, &op));
  return keep(op);
}

TEST(convection_and_diffusion_under_gmres) {
  hx_space *space = square(20, 3);
  const char *text = "unknown u\n test v\n fix u on boundary: 0\n"
                     "residual: dot(grad(u), grad(v)) + dot([20, 10], grad(u)) * v";
  assert_in_range(form_iterations(space, text, HX_GMRES), 1, 16);
  hx_operator *diffusion = helmholtz(space, (hx_helmholtz_options){1, .mask = boundary_of(space, 1)});
  assert_in_range(iterations_of(sum_of(convection(space, 15), diffusion), HX_F64, HX_GMRES), 1, 16);
}

// A mass on the sides at y = 0 of the first `count` elements, moved along by `shift` nodes.
static hx_operator *own_sides(hx_space *space, int count, int P, int shift) {
  const int32_t *all = hx_restriction_offsets(hx_space_restriction(space));
  int32_t *offsets = zeroed(count * P, sizeof *offsets);
  for (int i = 0; i < count * P; i++) offsets[i] = all[i / P * P * P + i % P + shift];
  hx_restriction *sides = NULL;
  ok(hx_restriction_create(
      context, &(hx_restriction_options){count, P, offsets, .length = hx_space_nodes(space)}, &sides));
  hx_vector *factors = vector_of(HX_F64, count * P, NULL);
  ok(hx_vector_fill(factors, 1));
  hx_operator *op = NULL;
  hx_basis *line = lagrange((hx_lagrange_options){1, P, .points = P});
  ok(hx_operator_create(context, &(hx_operator_options){{keep(sides), line, .modes = 1}, .factors = factors},
                        &op));
  return keep(op);
}

TEST(a_sum_with_sides_of_the_callers_own) {
  hx_space *space = square(6, 4);
  hx_operator *laplace = helmholtz(space, (hx_helmholtz_options){.diffusion = 1});
  assert_in_range(iterations_of(sum_of(own_sides(space, 6, 5, 0), laplace), HX_F64, HX_CG), 1, 16);
  refused(hx_cg_prepare_multigrid(sum_of(own_sides(space, 6, 5, 1), laplace)), "on its cells or faces");
}

// The recipe of docs/assembly.md, on the side at x = 0.
TEST(a_sum_with_a_robin_term_at_the_nodes) {
  const int64_t columns[] = {4, 150};
  for (int n = 0; n < COUNT(columns); n++) {
    hx_space *space = box_space((hx_box_options){.cells = {columns[n], 4}}, (hx_space_options){.degree = 3});
    hx_vector *factors = vector_of(HX_F64, columns[n] * 4 * 16, NULL);
    for (int64_t i = 0; i < hx_vector_length(factors); i += 4) set(factors, i, i / 16 % columns[n] ? 0 : 1e4);
    hx_operator *robin = NULL, *laplace = helmholtz(space, (hx_helmholtz_options){.diffusion = 1});
    ok(hx_operator_create(
        context, &(hx_operator_options){{.restriction = hx_space_restriction(space)}, .factors = factors},
        &robin));
    assert_in_range(iterations_of(sum_of(laplace, keep(robin)), HX_F64, HX_CG), 1, n ? 35 : 12);
  }
}

// Two components, each with the Laplacian of a square, and a mass that couples them. All is `size` times
// that.
static hx_vector *coupled_factors(const hx_basis *basis, int64_t elements, double size) {
  const hx_basis_tables t = tables_of(basis);
  const int64_t plane = elements * t.points * t.points;
  hx_vector *factors = vector_of(HX_F64, 3 * plane, NULL);
  for (int64_t i = 0; i < plane; i++) {
    const double w = size * t.weights[i % t.points] * t.weights[i / t.points % t.points];
    set(factors, i, w), set(factors, plane + i, 0.02 * w), set(factors, 2 * plane + i, -0.01 * w);
  }
  return factors;
}

static hx_operator *coupled(hx_space *space, double size) {
  int planes[3][2][3][2];
  for (int n = 0; n < 36; n++) {
    const int m = n / 12, c = n / 6 % 2, k = n / 2 % 3, e = n % 2;
    planes[m][c][k][e] = m != k ? -1 : m == 0 ? 1 + (c != e) : c == e ? 0 : -1;
  }
  hx_restriction *restriction = hx_space_restriction(space);
  hx_vector *factors = coupled_factors(hx_space_basis(space), hx_restriction_elements(restriction), size);
  hx_operator *op = NULL;
  ok(hx_operator_create(context,
                        &(hx_operator_options){{restriction, hx_space_basis(space), .components = 2},
                                               .factors = factors,
                                               .planes = (int *)planes},
                        &op));
  return keep(op);
}

TEST(the_callers_own_d_in_any_units) {
  const double sizes[] = {1, 1e-80, 1e80};
  for (int i = 0; i < COUNT(sizes); i++)
    assert_in_range(iterations_of(coupled(square(6, 5), sizes[i]), HX_F64, HX_CG), 1, 12);
}

// ---- Stretched elements

TEST(many_thin_elements_in_a_row) {
  const int degrees[] = {1, 2, 3, 7};
  for (int i = 0; i < COUNT(degrees); i++) {
    hx_space *space =
        box_space((hx_box_options){.cells = {200, 2}}, (hx_space_options){.degree = degrees[i]});
    bool *mask = zeroed(hx_space_nodes(space), sizeof *mask);
    ok(hx_space_mark(space, "xmin", mask));
    assert_in_range(iterations_of(helmholtz(space, (hx_helmholtz_options){1, .mask = mask}), HX_F64, HX_CG),
                    1, 35);
  }
}

// A periodic channel whose elements crowd towards the walls, with nothing to hold it.
TEST(a_pressure_between_walls) {
  hx_space *ring = box_space((hx_box_options){{4, 10}, .periodic = {true}},
                             (hx_space_options){7, .quadrature = HX_LOBATTO});
  double corners[2][40][4];
  for (int e = 0; e < 40; e++)
    for (int l = 0; l < 4; l++) {
      const int column = e % 4 + l % 2, row = e / 4 + l / 2;
      corners[0][e][l] = 1.5 * column;
      corners[1][e][l] = tanh(row - 5);
    }
  hx_space *channel = NULL;
  ok(hx_space_from_arrays(hx_space_restriction(ring), hx_space_basis(ring),
                          &(hx_geometry_options){1, .coordinates = &corners[0][0][0]}, &channel));
  assert_in_range(
      iterations_of(helmholtz(keep(channel), (hx_helmholtz_options){.diffusion = 1}), HX_F64, HX_CG), 1, 20);
}

TEST(thin_elements_under_a_form_with_faces) {
  hx_space *space = box_space((hx_box_options){.cells = {100, 1, 2}}, (hx_space_options){.degree = 3});
  const char *text = "unknown u\n test v\n residual: (1 + y) * dot(grad(u), grad(v))\n residual on \"xmin\", "
                     "\"zmax\": u * v";
  assert_in_range(form_iterations(space, text, HX_CG), 1, 35);
}

// These take the wide basis, in which the masks and the faces must still hold.
TEST(sheared_elements_of_high_degree) {
  hx_mesh *box = NULL, *mesh = NULL;
  hx_space *space = NULL;
  ok(hx_mesh_box(context, &(hx_box_options){.cells = {4, 4}}, &box));
  ok(hx_mesh_map(keep(box), "[x + 3 * y, y]", 1, &mesh));
  ok(hx_space_create(keep(mesh), &(hx_space_options){.degree = 6, .quadrature = HX_LOBATTO}, &space));
  const char *text =
      "unknown u\n test v\n residual: dot(grad(u), grad(v))\n fix u on \"xmin\": 0\n"
      "residual on \"ymax\": 3000 * u * v - dot(grad(u), normal) * v - dot(grad(v), normal) * u";
  assert_in_range(form_iterations(keep(space), text, HX_CG), 1, 14);
}

// ---- Refreshing

static void assert_same_cycle(hx_operator *refreshed, hx_operator *fresh) {
  hx_vector *r = random_vector(HX_F64, hx_operator_rows(fresh)), *z[2] = {copy_of(r), copy_of(r)};
  for (int n = 0; n < 2; n++)
    ok(hx_solver_precondition(solver_of(n ? fresh : refreshed, HX_GMRES, 0), r, z[n]));
  assert_same(z[0], z[1]);
}

TEST(a_refreshed_hierarchy_has_the_bits_of_a_new_one) {
  const hx_box_options boxes[] = {
      {{3, 3}, .order = 1}, {{3, 3}, .order = 2, .warp = 0.5}, {.cells = {64, 1}}};
  for (int i = 0; i < COUNT(boxes); i++) {
    hx_space *space = box_space(boxes[i], (hx_space_options){.degree = 4});
    hx_operator *op = helmholtz(space, (hx_helmholtz_options){1, .mass = 1});
    ok(hx_cg_prepare_multigrid(op));
    ok(hx_operator_set_mass(op, 1e50, NULL));
    ok(hx_operator_set_diffusion(op, 1e48, NULL));
    assert_same_cycle(op, helmholtz(space, (hx_helmholtz_options){1e48, .mass = 1e50}));

    ok(hx_cg_prepare_multigrid(op = coupled(space, 1)));
    ok(hx_operator_set_factors(op, coupled_factors(hx_space_basis(space), hx_operator_elements(op), 3)));
    assert_same_cycle(op, coupled(space, 3));

    hx_form *form = form_of(space, NEO_HOOKEAN);
    hx_vector *u = random_vector(HX_F64, hx_form_length(form, NULL));
    ok(hx_vector_combine(1, &(double){1e-5}, &u, u));
    ok(hx_cg_prepare_multigrid(op = jacobian_of(form, vector_of(HX_F64, hx_vector_length(u), NULL))));
    ok(hx_operator_set_state(op, u));
    assert_same_cycle(op, jacobian_of(form, u));
  }
}

// ---- The default

static hx_preconditioner choice_for(hx_space *space, const char *residual) {
  char text[256];
  snprintf(text, sizeof text, "unknown u\n test v\n residual: %s", residual);
  hx_preconditioner chosen = HX_PRECONDITIONER_NONE;
  ok(hx_choose_preconditioner(at_rest(space, text, HX_F64), &chosen));
  return chosen;
}

TEST(it_is_the_default_where_diffusion_dominates) {
  hx_space *large = square(20, 3),
           *thin = box_space((hx_box_options){.cells = {40, 1}}, (hx_space_options){.degree = 3});
  const char *good[] = {"dot(grad(u), grad(v)) + u * v", "dot(grad(u), grad(v)) + 20 * grad(u)[0] * v"};
  const char *bad[] = {"u * v", "-dot(grad(u), grad(v))", "dot(grad(u), grad(v)) - 500 * u * v",
                       "dot(grad(u), grad(v)) + 500 * grad(u)[0] * v", "grad(u)[0] * v"};
  for (int i = 0; i < COUNT(good); i++)
    assert_int_equal(choice_for(large, good[i]), HX_PRECONDITIONER_MULTIGRID);
  for (int i = 0; i < COUNT(bad); i++) assert_int_equal(choice_for(large, bad[i]), HX_PRECONDITIONER_JACOBI);
  assert_int_equal(choice_for(thin, good[0]), HX_PRECONDITIONER_MULTIGRID);
  assert_int_equal(choice_for(square(7, 3), good[0]), HX_PRECONDITIONER_JACOBI);
}

TEST(a_saddle_point_is_refused) {
  const char *stokes =
      VECTORS "unknown p\n test q\n residual: inner(grad(u), grad(v)) - p * div(v) - q * div(u)";
  refused(hx_cg_prepare_multigrid(at_rest(square(2, 2), stokes, HX_F64)), "an elliptic operator");
}

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(a_clamped_solid_at_every_degree),
                                     ENTRY(a_long_beam_needs_the_rotations),
                                     ENTRY(rollers_mask_one_component_each),
                                     ENTRY(faces_hold_a_body_in_place),
                                     ENTRY(several_unknowns_on_one_space),
                                     ENTRY(newton_refreshes_it_at_each_step),
                                     ENTRY(convection_and_diffusion_under_gmres),
                                     ENTRY(a_sum_with_sides_of_the_callers_own),
                                     ENTRY(a_sum_with_a_robin_term_at_the_nodes),
                                     ENTRY(the_callers_own_d_in_any_units),
                                     ENTRY(many_thin_elements_in_a_row),
                                     ENTRY(a_pressure_between_walls),
                                     ENTRY(thin_elements_under_a_form_with_faces),
                                     ENTRY(sheared_elements_of_high_degree),
                                     ENTRY(a_refreshed_hierarchy_has_the_bits_of_a_new_one),
                                     ENTRY(it_is_the_default_where_diffusion_dominates),
                                     ENTRY(a_saddle_point_is_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
