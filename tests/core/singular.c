// Solves whose operator does not see constants.
#include "support.h"

#define EACH_PRECONDITIONER(name)                                                                            \
  for (hx_preconditioner name = HX_PRECONDITIONER_NONE; (name) <= HX_PRECONDITIONER_MULTIGRID; (name)++)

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

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(every_preconditioner_gives_the_solution_of_zero_mean),
                                     ENTRY(only_a_component_with_no_mask_is_singular),
                                     ENTRY(a_caller_declares_its_own_operator_singular),
                                     ENTRY(keep_constants_leaves_the_system_as_it_is)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
