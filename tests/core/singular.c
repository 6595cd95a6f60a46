// Solves whose operator does not see constants.
#include "support.h"

// -div grad u = f + shift with natural boundaries, where u = x^2 (3 - 2 x) - 1/2 has zero mean.
typedef struct {
  hx_space *space;
  hx_vector *volumes, *u, *b;
} problem;

static problem pressure(hx_precision precision, int components, double shift) {
  hx_space *space =
      box_space((hx_box_options){{18, 17}, .periodic = {false, true}}, (hx_space_options){.degree = 3});
  const int64_t nodes = hx_space_nodes(space);
  const hx_vector *xy = geometry_of(space, HX_F64, HX_NODE_COORDINATES);
  hx_vector *u = vector_of(precision, components * nodes, NULL), *f = copy_of(u),
            *ones = vector_of(precision, nodes, NULL);
  ok(hx_vector_fill(ones, 1));
  for (int64_t i = 0; i < components * nodes; i++) {
    const double x = at(xy, i % nodes);
    set(u, i, x * x * (3 - 2 * x) - 0.5);
    set(f, i, 12 * x - 6 + shift);
  }
  hx_helmholtz_options mass = {.mass = 1, .precision = precision};
  hx_vector *volumes = act(helmholtz(space, mass), HX_APPLY, ones);
  mass.components = components;
  return (problem){space, volumes, u, act(helmholtz(space, mass), HX_APPLY, f)};
}

static hx_cg_result solve(problem p, hx_cg_options options, double tolerance) {
  hx_vector *x = vector_of(hx_vector_precision(p.u), hx_vector_length(p.u), NULL);
  ok(hx_vector_fill(x, 3)); // a guess of another mean
  for (int64_t i = 0; options.user && !options.apply && i < hx_vector_length(x); i++)
    if (((const bool *)options.user)[i]) set(x, i, at(p.u, i));
  hx_cg_result result;
  options.max_iterations = 2000;
  ok(hx_cg_solve(&options, 1, &p.b, &x, &result));
  for (int64_t i = 0; i < hx_vector_length(x); i++) assert_near(at(x, i), at(p.u, i), tolerance);
  return result;
}

TEST(every_preconditioner_gives_the_solution_of_zero_mean) {
  EACH_PRECISION(precision) EACH_PRECONDITIONER(m) for (int shift = 0; shift <= 5; shift += 5) {
    const problem p = pressure(precision, 1, shift);
    const bool exact = precision == HX_F64;
    hx_operator *op = helmholtz(p.space, (hx_helmholtz_options){1, .precision = precision});
    const hx_cg_result result = solve(
        p, (hx_cg_options){op, .preconditioner = m, .rtol = exact ? 1e-12 : 1e-5}, exact ? 1e-10 : 5e-3);
    assert_near(result.removed_source, shift, shift * 100 * epsilon(precision));
    if (m == HX_PRECONDITIONER_MULTIGRID) assert_in_range(result.iterations, 1, 18);
  }
}

TEST(only_a_component_with_no_mask_is_singular) {
  EACH_PRECONDITIONER(m) {
    const problem p = pressure(HX_F64, 2, 0);
    const int64_t nodes = hx_space_nodes(p.space);
    bool *mask = zeroed(2 * nodes, sizeof *mask);
    ok(hx_space_mark(p.space, "xmin", mask));
    for (int64_t i = 0; i < nodes; i++) {
      set(p.u, i, at(p.u, i) + 7);
      set(p.b, nodes + i, at(p.b, nodes + i) - 2 * at(p.volumes, i));
    }
    hx_operator *op = helmholtz(p.space, (hx_helmholtz_options){1, .mask = mask, .components = 2});
    assert_near(
        solve(p, (hx_cg_options){op, .preconditioner = m, .user = mask, .rtol = 1e-13}, 1e-9).removed_source,
        -2, 1e-12);
  }
}

static hx_status apply_back(void *op, int count, hx_vector *const in[], hx_vector *const out[],
                            void *stream) {
  (void)count, (void)stream;
  return hx_operator_apply(op, in[0], out[0]);
}

TEST(a_caller_declares_its_own_operator_singular) {
  problem p = pressure(HX_F64, 2, 4);
  hx_cg_options options = {.apply = apply_back,
                           .rtol = 1e-12,
                           .node_volumes = p.volumes,
                           .user = helmholtz(p.space, (hx_helmholtz_options){1, .components = 2})};
  assert_near(solve(p, options, 1e-10).removed_source, 4, 1e-12);
  options.node_volumes = vector_of(HX_F64, hx_space_nodes(p.space), NULL);
  refused(hx_cg_solve(&options, 1, &p.b, &p.u, NULL), "the sum of node_volumes is 0");
  options.node_volumes = vector_of(HX_F64, 7, NULL);
  refused(hx_cg_solve(&options, 1, &p.b, &p.u, NULL), "node_volumes has length 7");
}

TEST(keep_constants_leaves_the_system_as_it_is) {
  const problem p = pressure(HX_F64, 1, 0);
  for (int64_t i = 0; i < hx_vector_length(p.u); i++) set(p.u, i, at(p.u, i) + 3);
  double mean = 0; // unpreconditioned CG keeps the guess's sum
  for (int64_t i = 0; i < hx_vector_length(p.u); i++)
    mean += (at(p.u, i) - 3) / (double)hx_vector_length(p.u);
  assert_near(mean, 0, 1e-13);
  solve(p,
        (hx_cg_options){helmholtz(p.space, (hx_helmholtz_options){.diffusion = 1}), .rtol = 1e-10,
                        .keep_constants = true},
        1e-8);
}

// Two ways to write the diffusion of 1 that are not one diffusion operator.
static hx_operator *in_disguise(problem p, bool as_sum) {
  const hx_precision precision = hx_vector_precision(p.u);
  hx_operator *half = helmholtz(p.space, (hx_helmholtz_options){0.5, .precision = precision});
  const hx_vector *zeros = vector_of(precision, hx_space_points(p.space), NULL);
  return as_sum
             ? sum_of(half, half)
             : helmholtz(p.space, (hx_helmholtz_options){1, .mass_at_points = zeros, .precision = precision});
}

TEST(a_sum_and_a_mass_of_zeros_are_singular) {
  EACH_PRECISION(precision) for (int as_sum = 0; as_sum < 2; as_sum++) {
    const problem p = pressure(precision, 1, 5);
    const bool exact = precision == HX_F64;
    const hx_cg_options options = {in_disguise(p, as_sum), .rtol = exact ? 1e-12 : 1e-5,
                                   .preconditioner =
                                       as_sum ? HX_PRECONDITIONER_JACOBI : HX_PRECONDITIONER_MULTIGRID};
    assert_near(solve(p, options, exact ? 1e-10 : 5e-3).removed_source, 5, 500 * epsilon(precision));
  }
}

TEST(with_a_compatible_source_they_keep_the_constant_of_the_guess) {
  const problem p = pressure(HX_F64, 1, 0);
  hx_operator *alone = NULL, *diffusion = helmholtz(p.space, (hx_helmholtz_options){.diffusion = 1});
  ok(hx_operator_sum(context, 1, &diffusion, &alone));
  hx_operator *const ops[] = {in_disguise(p, true), in_disguise(p, false), keep(alone)};
  for (int n = 0; n < COUNT(ops); n++) {
    hx_vector *x[2];
    for (int keeps = 0; keeps < 2; keeps++) {
      ok(hx_vector_fill(x[keeps] = copy_of(p.u), 3));
      ok(hx_cg_solve(&(hx_cg_options){ops[n], .rtol = 1e-9, .keep_constants = keeps}, 1, &p.b, &x[keeps],
                     NULL));
    }
    assert_same(x[0], x[1]);
    assert_near(at(x[0], 0), at(p.u, 0) + 3, 1e-7);
  }
}

// Around the tolerance, the incompatible part is too small to be seen at once, and too large to be harmless.
TEST(no_size_of_the_incompatible_part_defeats_a_sum) {
  hx_space *space = box_space((hx_box_options){{5, 4}, .warp = 0.5}, (hx_space_options){.degree = 3});
  hx_operator *half = helmholtz(space, (hx_helmholtz_options){.diffusion = 0.5}), *op = sum_of(half, half);
  const hx_vector *u = random_vector(HX_F64, hx_space_nodes(space));
  for (int quarters = -12; quarters <= 4; quarters++) {
    hx_vector *b = act(op, HX_APPLY, u), *x = vector_of(HX_F64, hx_vector_length(u), NULL);
    const double shift =
        1e-9 * pow(2, quarters / 4.0) * sqrt((double)inner(b, b) / (double)hx_vector_length(b));
    for (int64_t i = 0; i < hx_vector_length(b); i++) set(b, i, at(b, i) + shift);
    ok(hx_cg_solve(&(hx_cg_options){op, .rtol = 1e-9, .max_iterations = 2000}, 1, &b, &x, NULL));
    for (int64_t i = 0; i < hx_vector_length(u); i++)
      assert_near(at(x, i) - at(x, 0), at(u, i) - at(u, 0), 1e-6);
  }
}

// Degree 2 on [0, 1]^d, in the basis (1 - x) / 2, 1 - x^2, (1 + x) / 2. With `flips`, the shared vector holds
// some coefficients negated.
static hx_space *hierarchical(int dimension, bool flips) {
  hx_space *box = box_space((hx_box_options){{4, dimension > 1 ? 3 : 0, dimension > 2 ? 2 : 0}, .order = 1},
                            (hx_space_options){2, .quadrature = HX_LOBATTO});
  hx_basis_tables t = tables_of(lagrange((hx_lagrange_options){dimension, 3, .points = 4}));
  double values[4][3], slopes[4][3];
  for (int q = 0; q < 4; q++) {
    const double x = t.point_positions[q];
    memcpy(values[q], (double[]){(1 - x) / 2, 1 - x * x, (1 + x) / 2}, sizeof *values);
    memcpy(slopes[q], (double[]){-0.5, -2 * x, 0.5}, sizeof *slopes);
  }
  t = (hx_basis_tables){dimension,
                        3,
                        4,
                        .interpolation = *values,
                        .derivative = *slopes,
                        .weights = t.weights,
                        .point_positions = t.point_positions};
  const int64_t entries = hx_space_points(box), size = power(3, dimension);
  const int32_t *offsets = hx_restriction_offsets(hx_space_restriction(box));
  bool *signs = flips ? zeroed(entries, sizeof *signs) : NULL;
  for (int64_t i = 0; flips && i < entries; i++) signs[i] = offsets[i] % 3 == 0;
  const double *x = hx_vector_data(geometry_of(box, HX_F64, HX_POINT_COORDINATES));
  hx_restriction *restriction = NULL;
  hx_basis *basis = NULL;
  hx_space *space = NULL;
  ok(hx_restriction_create(context, &(hx_restriction_options){entries / size, size, offsets, .signs = signs},
                           &restriction));
  ok(hx_basis_from_tables(context, &t, &basis));
  ok(hx_space_from_arrays(keep(restriction), keep(basis), &(hx_geometry_options){2, .coordinates = x},
                          &space));
  return keep(space);
}

// The function 1 has coefficients of 1 at the vertices, and 0 elsewhere.
static hx_vector *one_in(hx_space *space, bool flips) {
  const hx_restriction *r = hx_space_restriction(space);
  const int64_t size = hx_restriction_element_nodes(r);
  hx_vector *one = vector_of(HX_F64, hx_space_nodes(space), NULL);
  for (int64_t i = 0; i < hx_restriction_elements(r) * size; i++) {
    const int64_t l = i % size, node = hx_restriction_offsets(r)[i];
    if (l % 3 != 1 && l / 3 % 3 != 1 && l / 9 != 1) set(one, node, flips && node % 3 == 0 ? -1 : 1);
  }
  return one;
}

TEST(a_hierarchical_basis_has_its_own_constant) {
  for (int dimension = 1; dimension <= 3; dimension++)
    for (int variant = 0; variant < 3; variant++) {
      const bool flips = variant == 2;
      const double shift = variant ? 5 : 0;
      hx_space *space = hierarchical(dimension, flips);
      hx_operator *op = helmholtz(space, (hx_helmholtz_options){.diffusion = 1});
      const hx_vector *one = one_in(space, flips);
      problem p = {space, act(helmholtz(space, (hx_helmholtz_options){.mass = 1}), HX_APPLY, one),
                   .u = random_vector(HX_F64, hx_space_nodes(space))};
      const double mean = (double)inner(p.volumes, p.u);
      p.b = act(op, HX_APPLY, p.u);
      for (int64_t i = 0; i < hx_space_nodes(space); i++) {
        set(p.u, i, at(p.u, i) - mean * at(one, i));
        set(p.b, i, at(p.b, i) + shift * at(p.volumes, i));
      }
      const hx_cg_options options = {op, .preconditioner = HX_PRECONDITIONER_JACOBI, .rtol = 1e-13};
      assert_near(solve(p, options, 1e-8).removed_source, shift, 1e-12);
    }
}

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(every_preconditioner_gives_the_solution_of_zero_mean),
                                     ENTRY(only_a_component_with_no_mask_is_singular),
                                     ENTRY(a_caller_declares_its_own_operator_singular),
                                     ENTRY(keep_constants_leaves_the_system_as_it_is),
                                     ENTRY(a_sum_and_a_mass_of_zeros_are_singular),
                                     ENTRY(with_a_compatible_source_they_keep_the_constant_of_the_guess),
                                     ENTRY(no_size_of_the_incompatible_part_defeats_a_sum),
                                     ENTRY(a_hierarchical_basis_has_its_own_constant)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
