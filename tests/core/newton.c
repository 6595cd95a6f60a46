// Newton's method, and the solvers on the Jacobians of forms.
#include "support.h"

#include <stdio.h>

#define SCALAR "unknown u\n test v\n param a = 1\n"
#define BRATU SCALAR "residual: dot(grad(u), grad(v)) - a * exp(u) * v\n fix u on boundary: 0\n"

typedef struct {
  hx_form *form;
  hx_vector *u;
  hx_newton_result result;
  double residuals[64];
} problem;

static hx_space *square(void) {
  return box_space((hx_box_options){{4, 3}, 2, .warp = 0.5}, (hx_space_options){.degree = 3});
}

static problem pose(hx_space *space, hx_form_options options, const char *text) {
  problem p = {0};
  ok(hx_form_create(space, text, &options, &p.form));
  p.u = vector_of(options.precision, hx_form_length(keep(p.form), NULL), NULL);
  ok(hx_form_start(p.form, p.u));
  return p;
}

static problem on_square(const char *text) { return pose(square(), (hx_form_options){0}, text); }

static hx_status record(void *user, int64_t step, double residual) {
  ((problem *)user)->residuals[step] = residual;
  return HX_SUCCESS;
}

static hx_status solve_with(problem *p, hx_newton_options options) {
  options.preconditioner = HX_PRECONDITIONER_JACOBI;
  options.monitor = record;
  options.user = p;
  return hx_form_solve(p->form, &options, p->u, &p->result);
}

static hx_status solve(problem *p, double rtol) { return solve_with(p, (hx_newton_options){.rtol = rtol}); }
static void set_param(problem *p, double a) { ok(hx_form_set(p->form, "a", 1, &a)); }

static double result_of(problem *p, const char *name) {
  hx_vector *value = vector_of(hx_vector_precision(p->u), 1, NULL);
  ok(hx_form_evaluate(p->form, name, p->u, value));
  return at(value, 0);
}

TEST(a_linear_problem_takes_one_step_whatever_rounding_leaves) {
  const char *const terms[] = {"", "+ 20 * grad(u)[1] * v"};
  EACH_PRECISION(precision) for (int n = 0; n < 2; n++) for (int tight = 0; tight < 2; tight++) {
    char text[256];
    snprintf(text, sizeof text,
             SCALAR
             "residual: dot(grad(u), grad(v)) %s\n fix u on boundary: 1 + x\n maximum error: abs(u - 1 - x)",
             terms[n]);
    problem p = pose(square(), (hx_form_options){.precision = precision}, text);
    ok(solve(&p, tight ? 1e-30 : 1000 * epsilon(precision)));
    assert_int_equal(p.result.steps, 1);
    assert_int_equal(p.result.method, n ? HX_GMRES : HX_CG);
    assert_near(result_of(&p, "error"), 0, (tight ? 200 : 20000) * epsilon(precision));
  }
}

TEST(it_converges_quadratically_and_stays_at_a_solution) {
  problem p = on_square(BRATU);
  set_param(&p, 6.5);
  ok(solve(&p, 1e-12));
  assert_in_range(p.result.steps, 4, 6);
  const double *r = p.residuals;
  for (int k = 1; k < p.result.steps; k++)
    assert_true(r[k + 1] <= fmax(20 * r[k] * r[k] / r[0], 1e-12 * r[0]));
  assert_bits(r[0], p.result.rhs_norm);
  assert_bits(r[p.result.steps], p.result.last_residual);
  ok(solve(&p, 1e-12));
  assert_true(p.result.steps <= 1 && p.result.last_residual <= 1e-12 * p.result.rhs_norm);
  ok(solve_with(&p, (hx_newton_options){.atol = 1e-10}));
  assert_int_equal(p.result.steps, 0);
}

// Backward Euler damps the wave by 1 + dt pi^2 at each step, whatever it rides on.
TEST(a_small_change_of_a_large_value_is_solved_for) {
  EACH_PRECISION(precision) {
    problem p = pose(box_space((hx_box_options){.cells = {3, 3}}, (hx_space_options){.degree = 4}),
                     (hx_form_options){.precision = precision},
                     SCALAR "field old\n start u: 300 + cos(pi * x)\n"
                            "residual: (u - old) / a * v + dot(grad(u), grad(v))\n"
                            "integral wave: 2 * (u - 300) * cos(pi * x)");
    const double dt = precision == HX_F32 ? 1e-3 : 1e-7, pi = acos(-1), first = result_of(&p, "wave");
    hx_vector *old = copy_of(p.u);
    ok(hx_form_bind(p.form, "old", old));
    set_param(&p, dt);
    for (int step = 0; step < 10; step++) {
      ok(hx_vector_copy(p.u, old));
      ok(solve(&p, 0));
      assert_int_equal(p.result.steps, 1);
    }
    const double loss = 1 - pow(1 + dt * pi * pi, -10);
    assert_near(1 - result_of(&p, "wave") / first, loss, 0.01 * loss);
  }
}

TEST(a_nonlinear_problem_ends_at_rounding) {
  EACH_PRECISION(precision) {
    problem p = pose(square(), (hx_form_options){.precision = precision}, BRATU);
    ok(solve(&p, 1e-30));
    assert_true(p.result.steps < 8 && p.result.last_residual < 1000 * epsilon(precision) * p.result.rhs_norm);
  }
}

TEST(the_line_search_tames_a_step_that_overshoots_or_makes_a_nan) {
  const char *const texts[] = {SCALAR
                               "residual: atan2(u - 1, 1) * v\n start u: 9\n maximum error: abs(u - 1)",
                               SCALAR "residual: log(u) * v\n start u: 9\n maximum error: abs(u - 1)"};
  for (int n = 0; n < COUNT(texts); n++) {
    problem p = on_square(texts[n]);
    ok(solve(&p, 1e-12));
    assert_near(result_of(&p, "error"), 0, 1e-10);
  }
}

// Full steps lower |R| a little here, but lead where no step lowers it further.
TEST(the_watchdog_goes_back_from_full_steps_that_lead_nowhere) {
  problem p = pose(box_space((hx_box_options){.cells = {8, 8}}, (hx_space_options){.degree = 2, .points = 3}),
                   (hx_form_options){0},
                   SCALAR "residual: (1 + u^2) * dot(grad(u), grad(v))\n fix u on boundary: 5 * (x + y)");
  hx_vector *r = copy_of(p.u); // R(0) is minus the fixed values, which make the bad guess
  ok(hx_form_residual(p.form, p.u, r));
  ok(hx_vector_combine(1, &(double){-1}, &r, p.u));
  ok(solve(&p, 0));
  int returns = 0;
  for (int k = 1; k <= p.result.steps; k++) returns += p.residuals[k] == p.residuals[0];
  assert_int_equal(returns, 1);
}

// It is 30 times as long as it is thick. Beam theory gives the rise of its tip, and how far that draws back.
TEST(a_slender_beam_takes_full_steps_that_raise_the_residual) {
  problem p = pose(box_space((hx_box_options){.cells = {8, 1}}, (hx_space_options){.degree = 3}),
                   (hx_form_options){0},
                   "unknown u[2]\n F = I + grad(u) * [[1, 0], [0, 30]]\n E = (transpose(F) * F - I) / 2\n"
                   "energy: inner(E, E) / 2 - 0.5 / (12 * 30^2) * u[1]\n fix u on \"xmin\": 0\n"
                   "integral rise on \"xmax\": u[1]\n integral back on \"xmax\": -u[0]");
  ok(solve(&p, 1e-6));
  assert_true(p.result.steps <= 6 && p.residuals[1] > 100 * p.residuals[0]);
  const double rise = 0.5 / 8;
  assert_near(result_of(&p, "rise"), rise, 0.01 * rise);
  assert_near(result_of(&p, "back"), 4 * rise * rise / 7, 0.01 * rise * rise);
}

// Moving only the end's nodes would turn its elements inside out.
TEST(a_guess_is_lifted_to_new_fixed_values) {
  problem p = on_square("unknown u[2]\n param a = 0\n F = I + grad(u)\n"
                        "energy: inner(F, F) / 2 - log(det(F)) + log(det(F))^2\n"
                        "fix u on \"xmin\": 0\n fix u on \"xmax\": [a, 0]\n minimum squeeze: det(F)");
  const bool *fixed = boundary_of(square(), 1);
  for (int n = 1; n <= 2; n++) {
    set_param(&p, -0.11 * n);
    ok(solve(&p, 1e-10));
    assert_true(p.result.steps <= 6 && result_of(&p, "squeeze") > 0.5);
    int exact = 0;
    for (int64_t i = 0; i < hx_vector_length(p.u) / 2; i++) exact += fixed[i] && at(p.u, i) == -0.11 * n;
    assert_int_equal(exact, 10);
  }
}

TEST(a_neumann_problem_is_solved_only_if_it_is_compatible) {
  problem p = on_square(SCALAR "residual: dot(grad(u), grad(v)) - (x - a / 2) * v\n"
                               "maximum error: abs(grad(u)[0] - x * (1 - x) / 2)");
  ok(solve(&p, 1e-9));
  for (int again = 0; again < 3; again++) ok(solve(&p, 1e-9)); // where R is rounding, and so not compatible
  assert_near(result_of(&p, "error"), 0, 2e-3);
  const hx_vector *before = copy_of(p.u);
  set_param(&p, 3);
  fails(solve(&p, 1e-9), HX_NOT_CONVERGED, "seems singular");
  assert_same(p.u, before);
}

TEST(a_penalty_does_not_hide_the_other_rows) {
  const char *const sources[] = {"-2", "-2 + (1 + x * (1 - x))^3 - u^3"};
  for (int n = 0; n < COUNT(sources); n++) {
    char text[256];
    snprintf(text, sizeof text,
             SCALAR "g = 1 + x * (1 - x)\n residual: dot(grad(u), grad(v)) - (4 + %s) * v\n"
                    "residual on boundary: 1e9 * (u - g) * v\n maximum error: abs(u - g)",
             sources[n]);
    problem p = pose(box_space((hx_box_options){.cells = {4, 3}}, (hx_space_options){.degree = 3}),
                     (hx_form_options){0}, text);
    ok(solve(&p, 0));
    assert_near(result_of(&p, "error"), 0, 1e-6);
  }
}

TEST(a_failure_says_its_cause) {
  problem p = on_square(SCALAR "residual: (u^2 - 1) * v");
  fails(solve(&p, 0), HX_NOT_CONVERGED, "seems singular");
  fails(solve(&p, 0), HX_NOT_CONVERGED, "try another `start`");
  p = on_square(SCALAR "residual: (log(u - 1) + u) * v");
  fails(solve(&p, 0), HX_NOT_FINITE, "log(u - 1)");
  p = on_square(SCALAR "residual: (sqrt(u) - 1) * v");
  fails(solve(&p, 0), HX_NOT_FINITE, "sqrt(u)");
  p = on_square(SCALAR "residual: (u - 1) * v\n start u: sqrt(x - 0.5)");
  fails(solve(&p, 0), HX_NOT_FINITE, "start u: sqrt(x - 0.5)");
  ok(hx_vector_fill(p.u, 0)); // a `start` that is not in use is not blamed
  ok(hx_form_check_finite(p.form, NULL, p.u));
  p = on_square(BRATU);
  fails(solve_with(&p, (hx_newton_options){.max_iterations = 2}), HX_NOT_CONVERGED,
        "not converged after 2 iterations");
  fails(solve_with(&p, (hx_newton_options){.max_steps = 1}), HX_NOT_CONVERGED, "not converged after 1 steps");
  assert_true(largest(p.u) > 0.07);
  set_param(&p, 8);
  fails(solve(&p, 0), HX_NOT_CONVERGED, "There may be no solution near");
}

TEST(a_load_that_rounding_hides_is_not_taken_for_a_fold) {
  problem p = pose(square(), (hx_form_options){.precision = HX_F32}, SCALAR "residual: (log(1 + u) - a) * v");
  set_param(&p, 1e-9);
  fails(solve(&p, 0), HX_NOT_CONVERGED, "Rounding may hide so small a load");
}

TEST(taylor_hood_stokes_has_poiseuille_flow) {
  hx_mesh *mesh = NULL;
  hx_space *spaces[2] = {NULL};
  ok(hx_mesh_box(context, &(hx_box_options){.cells = {6, 6}}, &mesh));
  keep(mesh);
  for (int n = 0; n < 2; n++) {
    ok(hx_space_create(mesh, &(hx_space_options){.degree = 2 - n, .points = 3}, &spaces[n]));
    keep(spaces[n]);
  }
  problem p = pose(
      spaces[0],
      (hx_form_options){.count = 2, (const char *[]){"p", "q"}, (hx_space *[]){spaces[1], spaces[1]}},
      "unknown u[2]\n unknown p\n test v[2]\n test q\n flow = [y * (1 - y), 0]\n"
      "residual: inner(grad(u), grad(v)) - p * div(v) - q * div(u)\n"
      "fix u on \"xmin\", \"ymin\", \"ymax\": flow\n maximum error: norm(u - flow) + abs(p - 2 * (1 - x))");
  ok(solve(&p, 1e-12));
  assert_int_equal(p.result.steps, 1);
  assert_int_equal(p.result.method, HX_GMRES);
  assert_near(result_of(&p, "error"), 0, 1e-8);
}

TEST(a_solver_follows_a_jacobian_to_its_new_state) {
  problem p = on_square(SCALAR "residual: (1 + u^2) * dot(grad(u), grad(v))\n fix u on boundary: 0");
  hx_operator *jacobian = NULL;
  hx_solver *solvers[2] = {NULL};
  const hx_solver_options options = {.preconditioner = HX_PRECONDITIONER_JACOBI};
  hx_vector *b = random_vector(HX_F64, hx_vector_length(p.u)), *x[] = {copy_of(p.u), copy_of(p.u)};
  hx_solver_result result;
  ok(hx_form_linearize(p.form, p.u, &jacobian));
  ok(hx_solver_create(keep(jacobian), &options, &solvers[0]));
  ok(hx_solver_solve(solvers[0], b, copy_of(p.u), &result));
  assert_int_equal(result.method, HX_CG);
  ok(hx_operator_set_state(jacobian, b));
  ok(hx_solver_create(jacobian, &options, &solvers[1]));
  for (int n = 0; n < 2; n++) {
    ok(hx_solver_solve(keep(solvers[n]), b, x[n], &result));
    assert_int_equal(result.method, HX_GMRES);
  }
  assert_same(x[0], x[1]);
}

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(a_linear_problem_takes_one_step_whatever_rounding_leaves),
                                     ENTRY(it_converges_quadratically_and_stays_at_a_solution),
                                     ENTRY(a_small_change_of_a_large_value_is_solved_for),
                                     ENTRY(a_nonlinear_problem_ends_at_rounding),
                                     ENTRY(the_line_search_tames_a_step_that_overshoots_or_makes_a_nan),
                                     ENTRY(the_watchdog_goes_back_from_full_steps_that_lead_nowhere),
                                     ENTRY(a_slender_beam_takes_full_steps_that_raise_the_residual),
                                     ENTRY(a_guess_is_lifted_to_new_fixed_values),
                                     ENTRY(a_neumann_problem_is_solved_only_if_it_is_compatible),
                                     ENTRY(a_penalty_does_not_hide_the_other_rows),
                                     ENTRY(a_failure_says_its_cause),
                                     ENTRY(a_load_that_rounding_hides_is_not_taken_for_a_fold),
                                     ENTRY(taylor_hood_stokes_has_poiseuille_flow),
                                     ENTRY(a_solver_follows_a_jacobian_to_its_new_state)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
