// Multigrid finds the solution that a direct look confirms, in few iterations, whatever the problem.
#include "support.h"

// Solves A x = A u for a random u that is zero where masked, and returns the iterations.
static int64_t recover(hx_operator *op, hx_precision precision, const bool *mask) {
  hx_vector *u = random_vector(precision, hx_operator_rows(op));
  for (int64_t i = 0; mask && i < hx_vector_length(u); i++)
    if (mask[i]) set(u, i, 0);
  hx_vector *b = act(op, HX_APPLY, u), *x = vector_of(precision, hx_vector_length(u), NULL);
  const double rtol = precision == HX_F64 ? 1e-10 : 1e-5;
  hx_cg_result result;
  ok(hx_cg_solve(
      &(hx_cg_options){op, .preconditioner = HX_PRECONDITIONER_MULTIGRID, .rtol = rtol, .max_iterations = 60},
      1, &b, &x, &result));
  for (int64_t i = 0; i < hx_vector_length(u); i++) assert_near(at(x, i), at(u, i), 3e3 * rtol);
  return result.iterations;
}

static int64_t poisson(hx_space *space, hx_helmholtz_options options) {
  options.mask = boundary_of(space, options.components ? options.components : 1);
  return recover(helmholtz(space, options), options.precision, options.mask);
}

TEST(every_degree_dimension_and_precision) {
  for (int d = 1; d <= 3; d++)
    for (int degree = 1; degree < HX_MAX_NODES && (d < 3 || degree <= 6); degree++) {
      hx_space *space =
          box_space((hx_box_options){{3, d > 1 ? 3 : 0, d > 2 ? 2 : 0}, 1 + degree % 2, .warp = 0.4},
                    (hx_space_options){degree, .quadrature = degree % 3 ? HX_GAUSS : HX_LOBATTO});
      EACH_PRECISION(precision)
      assert_in_range(poisson(space, (hx_helmholtz_options){1, .precision = precision}), 1, 16);
    }
}

// The first has an exact coarse solve, and the second has aggregates.
TEST(iterations_stay_few_as_the_mesh_grows) {
  for (int64_t n = 8; n <= 64; n *= 8) {
    hx_space *space = box_space((hx_box_options){.cells = {n, n}}, (hx_space_options){.degree = 2});
    assert_in_range(poisson(space, (hx_helmholtz_options){.diffusion = 1}), 1, 9);
  }
}

TEST(any_share_of_mass) {
  hx_space *space =
      box_space((hx_box_options){{20, 20}, .periodic = {true, true}}, (hx_space_options){.degree = 3});
  const double masses[] = {1e-1, 1e3, 1e9};
  for (int i = 0; i < COUNT(masses); i++)
    assert_in_range(recover(helmholtz(space, (hx_helmholtz_options){1, .mass = masses[i]}), HX_F64, NULL), 1,
                    16);
  assert_in_range(recover(helmholtz(space, (hx_helmholtz_options){.mass = 1}), HX_F64, NULL), 1, 16);
}

TEST(coefficients_that_vary_and_jump) {
  hx_space *space = box_space((hx_box_options){{18, 18}, .order = 1}, (hx_space_options){.degree = 4});
  const hx_vector *xy = geometry_of(space, HX_F64, HX_POINT_COORDINATES);
  const int64_t points = hx_space_points(space);
  hx_vector *k = vector_of(HX_F64, points, NULL), *m = vector_of(HX_F64, points, NULL);
  for (int64_t i = 0; i < points; i++) {
    set(k, i, (at(xy, i) < 0.5 ? 1 : 100) * (1 + at(xy, points + i)));
    set(m, i, at(xy, i) < 0.5 ? 0 : 50);
  }
  const bool *mask = boundary_of(space, 1);
  hx_operator *op =
      helmholtz(space, (hx_helmholtz_options){.diffusion_at_points = k, .mass_at_points = m, .mask = mask});
  ok(hx_vector_fill(k, (double)NAN)); // the operator has its own copy
  assert_in_range(recover(op, HX_F64, mask), 1, 20);
}

// ---- Definiteness. One stiff element has an eigenvalue of its own, which Lanczos's steps can miss.

// CG checks r.z > 0 in each iteration, so success shows that the cycle was definite where it mattered.
static int64_t iterations_from_noise(hx_space *space, hx_helmholtz_options options) {
  hx_vector *b = random_vector(HX_F64, hx_space_nodes(space)),
            *x = vector_of(HX_F64, hx_space_nodes(space), NULL);
  const hx_cg_options cg = {.op = helmholtz(space, options),
                            .preconditioner = HX_PRECONDITIONER_MULTIGRID,
                            .rtol = 1e-8,
                            .max_iterations = 100,
                            .true_residual = true};
  hx_cg_result result;
  ok(hx_cg_solve(&cg, 1, &b, &x, &result));
  assert_near(result.true_residual, 0, 2e-8 * result.rhs_norm);
  return result.iterations;
}

static hx_vector *uniform(const hx_space *space, double value) {
  hx_vector *coefficient = vector_of(HX_F64, hx_space_points(space), NULL);
  ok(hx_vector_fill(coefficient, value));
  return coefficient;
}

static void set_element(const hx_space *space, hx_vector *coefficient, int64_t element, double value) {
  const int64_t points = hx_space_points(space) / hx_restriction_elements(hx_space_restriction(space));
  for (int64_t q = 0; q < points; q++) set(coefficient, element * points + q, value);
}

TEST(one_stiff_element) {
  hx_space *space = box_space((hx_box_options){.cells = {8, 8, 8}}, (hx_space_options){.degree = 3});
  const int64_t elements[] = {64, 198};
  for (int i = 0; i < COUNT(elements); i++) {
    hx_vector *k = uniform(space, 1);
    set_element(space, k, elements[i], 100);
    const hx_helmholtz_options options = {.diffusion_at_points = k, .mask = boundary_of(space, 1)};
    assert_in_range(iterations_from_noise(space, options), 1, 10);
  }
}

static int64_t random_below(int64_t end) { return (int64_t)(random_bits() >> 1) % end; }

// Squares of up to 24^2 elements have aggregates. One problem in four is singular.
TEST(seeded_meshes_degrees_and_inclusions) {
  for (int trial = 0; trial < 60; trial++) {
    const int d = trial % 3 ? 2 : 3, degree = 1 + (int)random_below(d == 2 ? 6 : 3);
    const int64_t n = 2 + (12 + random_below(12)) / (d == 2 ? 1 + degree / 2 : 2 + 2 * degree);
    const hx_box_options box = {.cells = {n, n, d == 3 ? n : 0}, .warp = fmax(0.6 * random_real(), 0)};
    const hx_quadrature quadrature = random_below(2) ? HX_LOBATTO : HX_GAUSS;
    hx_space *space = box_space(box, (hx_space_options){.degree = degree, .quadrature = quadrature});
    hx_vector *k = uniform(space, 1);
    for (int64_t inclusions = 1 + random_below(3); inclusions > 0; inclusions--)
      set_element(space, k, random_below(power((int)n, d)), ldexp(1, (int)random_below(20) - 4));
    const hx_helmholtz_options options = {.diffusion_at_points = k,
                                          .mask = trial % 4 ? boundary_of(space, 1) : NULL};
    assert_in_range(iterations_from_noise(space, options), 1, 25);
  }
}

// The lowest eigenvalue of the diffusion is 2 pi^2, so the operator is definite.
TEST(some_negative_mass) {
  for (int64_t n = 1; n <= 4; n++) {
    hx_space *space = box_space((hx_box_options){.cells = {n, n}}, (hx_space_options){.degree = 6});
    const hx_helmholtz_options options = {
        .diffusion = 1, .mass_at_points = uniform(space, -19), .mask = boundary_of(space, 1)};
    assert_in_range(iterations_from_noise(space, options), 1, 16);
  }
}

// ---- The caller's choices

TEST(components_with_masks_of_their_own) {
  hx_space *space = box_space((hx_box_options){{12, 12}, .warp = 0.5}, (hx_space_options){.degree = 3});
  const int64_t nodes = hx_space_nodes(space);
  bool *mask = zeroed(3 * nodes, sizeof *mask);
  ok(hx_space_mark(space, "xmin", mask));
  ok(hx_space_mark(space, NULL, mask + nodes));
  ok(hx_space_mark(space, "ymax", mask + 2 * nodes));
  assert_in_range(
      recover(helmholtz(space, (hx_helmholtz_options){1, .mask = mask, .components = 3}), HX_F64, mask), 1,
      16);
}

// A square of side `size` with the caller's own numbering, in which two components interleave.
static hx_space *own_square(double size) {
  hx_space *box =
      box_space((hx_box_options){{6, 6}, .order = 1}, (hx_space_options){3, .quadrature = HX_LOBATTO});
  const int64_t entries = hx_space_points(box);
  int32_t *offsets = zeroed(entries, sizeof *offsets);
  for (int64_t i = 0; i < entries; i++) offsets[i] = 2 * hx_restriction_offsets(hx_space_restriction(box))[i];
  double *xy = hx_vector_data(geometry_of(box, HX_F64, HX_POINT_COORDINATES));
  for (int64_t i = 0; i < 2 * entries; i++) xy[i] *= size;
  hx_restriction *restriction = NULL;
  hx_space *space = NULL;
  ok(hx_restriction_create(context,
                           &(hx_restriction_options){36, 16, offsets, .component_stride = 1, .components = 2},
                           &restriction));
  ok(hx_space_from_arrays(keep(restriction), hx_space_basis(box),
                          &(hx_geometry_options){3, .coordinates = xy}, &space));
  return keep(space);
}

TEST(units_far_outside_the_range_of_float) {
  const double sizes[] = {1, 1e-40, 1e40};
  for (int i = 0; i < COUNT(sizes); i++) {
    const double k = 1e-60 * sizes[i], m = 30 * k / (sizes[i] * sizes[i]);
    assert_in_range(
        recover(helmholtz(own_square(sizes[i]), (hx_helmholtz_options){k, .mass = m}), HX_F64, NULL), 1, 16);
  }
}

TEST(preparing_and_repeating_change_no_bit) {
  hx_space *space = box_space((hx_box_options){{4, 3}, .warp = 0.5}, (hx_space_options){.degree = 5});
  hx_vector *b = random_vector(HX_F64, hx_space_nodes(space)), *spoilt = copy_of(b), *x[3];
  set(spoilt, 0, (double)INFINITY);
  hx_operator *ops[2];
  for (int n = 0; n < 2; n++) ops[n] = helmholtz(space, (hx_helmholtz_options){1, .mass = 1});
  ok(hx_cg_prepare_multigrid(ops[1]));
  for (int n = 0; n < 3; n++) {
    x[n] = vector_of(HX_F64, hx_vector_length(b), NULL);
    const hx_cg_options options = {ops[n > 0], .preconditioner = HX_PRECONDITIONER_MULTIGRID, .rtol = 1e-9};
    if (n == 2) fails(hx_cg_solve(&options, 1, &spoilt, &x[n], NULL), HX_NOT_FINITE, "not finite");
    ok(hx_cg_solve(&options, 1, &b, &x[n], NULL));
    assert_same(x[n], x[0]);
  }
}

TEST(what_it_does_not_cover_is_refused) {
  hx_space *space = box_space((hx_box_options){{2, 2}, .order = 1}, (hx_space_options){.degree = 3});
  refused(hx_cg_prepare_multigrid(helmholtz(space, (hx_helmholtz_options){1, .mass = -2})), "mass is -2");
  space = box_space((hx_box_options){{2, 2}, .order = 1}, (hx_space_options){.degree = 3, .points = 3});
  refused(hx_cg_prepare_multigrid(helmholtz(space, (hx_helmholtz_options){.mass = 1})),
          "as many points as the 4 nodes");
}

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(every_degree_dimension_and_precision),
                                     ENTRY(iterations_stay_few_as_the_mesh_grows),
                                     ENTRY(any_share_of_mass),
                                     ENTRY(coefficients_that_vary_and_jump),
                                     ENTRY(one_stiff_element),
                                     ENTRY(seeded_meshes_degrees_and_inclusions),
                                     ENTRY(some_negative_mass),
                                     ENTRY(components_with_masks_of_their_own),
                                     ENTRY(units_far_outside_the_range_of_float),
                                     ENTRY(preparing_and_repeating_change_no_bit),
                                     ENTRY(what_it_does_not_cover_is_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
