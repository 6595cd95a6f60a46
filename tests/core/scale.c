// A solve does not depend on the caller's units.
#include "support.h"

// -div(k grad u) = f on a square, with u = g on one side. k, f and g are powers of two.
typedef struct {
  hx_precision precision;
  int k, u;       // the exponents of k and of the solution
  bool by_source; // or else by the boundary value
  int method;     // an hx_preconditioner, or one of those below
} problem;

enum { CALLBACKS = HX_PRECONDITIONER_MULTIGRID + 1, SINGULAR, METHODS };

typedef struct {
  hx_operator *op;
  hx_vector *x, *weights;
  hx_cg_result result;
  hx_status status;
  int64_t monitored;
  double first_seen, last_seen;
} run;

static hx_status apply(void *user, int count, hx_vector *const in[], hx_vector *const out[], void *stream) {
  (void)count, (void)stream;
  return hx_operator_apply(((run *)user)->op, in[0], out[0]);
}

// It knows nothing of the operator's size.
static hx_status weigh(void *user, int count, hx_vector *const in[], hx_vector *const out[], void *stream) {
  (void)count, (void)stream;
  return hx_vector_multiply(((run *)user)->weights, in[0], out[0]);
}

static hx_status monitor(void *user, int64_t iteration, double residual) {
  run *r = user;
  assert_int_equal(iteration, r->monitored++);
  *(iteration ? &r->last_seen : &r->first_seen) = residual;
  return HX_SUCCESS;
}

static run solve(problem p, double guess) {
  hx_space *space = box_space((hx_box_options){{3, 2}, .warp = 0.5}, (hx_space_options){.degree = 3});
  const int64_t nodes = hx_space_nodes(space);
  bool *mask = zeroed(nodes, sizeof *mask);
  if (p.method != SINGULAR) ok(hx_space_mark(space, "xmin", mask));
  hx_vector *b = vector_of(p.precision, nodes, NULL);
  run r = {helmholtz(space, (hx_helmholtz_options){ldexp(1, p.k), .mask = mask, .precision = p.precision}),
           copy_of(b), .weights = copy_of(b)};
  for (int64_t i = 0; i < nodes; i++) {
    set(r.weights, i, (double)(2 + i % 3));
    set(r.x, i, mask[i] ? ldexp(!p.by_source, p.u) : guess);
    if (p.by_source && !mask[i]) set(b, i, ldexp((double)(1 + i % 7) / 256, p.k + p.u));
  }
  hx_cg_options options = {r.op,
                           .monitor = monitor,
                           .user = &r,
                           .rtol = p.precision == HX_F64 ? 1e-10 : 1e-5,
                           .max_iterations = 500,
                           .true_residual = true};
  if (p.method < CALLBACKS) options.preconditioner = (hx_preconditioner)p.method;
  if (p.method == CALLBACKS) options.precondition = weigh;
  if (p.method == CALLBACKS && p.by_source) options.op = NULL, options.apply = apply;
  r.status = hx_cg_solve(&options, 1, &b, &r.x, &r.result);
  return r;
}

// Exponents that are multiples of 40 change no bit, unless the last dots are within reach of underflow.
static void assert_scales(problem p) {
  problem plain = p;
  plain.k = plain.u = 0;
  const run expected = solve(plain, 0), got = solve(p, 0);
  ok(expected.status);
  ok(got.status);
  const bool exact = p.k % 40 == 0 && p.u % 40 == 0 && p.precision == HX_F64;
  const double tolerance = exact && !p.k ? 0 : p.precision == HX_F64 ? 1e-8 : 1e-3;
  for (int64_t i = 0; i < hx_vector_length(got.x); i++)
    assert_near(ldexp(at(got.x, i), -p.u), at(expected.x, i), tolerance * largest(expected.x));
  assert_bits(got.first_seen, got.result.first_residual);
  assert_bits(got.last_seen, got.result.last_residual);
  assert_int_equal(got.monitored, got.result.iterations + 1);
  if (!exact || !isnormal(got.result.last_residual)) return;
  assert_int_equal(got.result.iterations, expected.result.iterations);
  assert_bits(got.result.rhs_norm, ldexp(expected.result.rhs_norm, p.k + p.u));
  assert_bits(got.result.first_residual, ldexp(expected.result.first_residual, p.k + p.u));
  assert_near(got.result.last_residual / ldexp(expected.result.last_residual, p.k + p.u), 1, 0.1);
  assert_near(got.result.true_residual / ldexp(expected.result.true_residual, p.k + p.u), 1, 0.1);
  assert_bits(got.result.removed_source, ldexp(expected.result.removed_source, p.k + p.u));
}

TEST(any_size_of_operator_source_and_boundary_value) {
  static const int exponents[2][7] = {{-960, -640, -517, 0, 320, 511, 960}, {-112, -80, -53, 0, 41, 80, 112}};
  EACH_PRECISION(precision) for (int method = 0; method < METHODS; method++) {
    const int *e = exponents[precision], most = e[6];
    for (int n = 0; n < 7 * 7; n++) {
      problem p = {precision, e[n / 7], e[n % 7], .by_source = method == SINGULAR || (n + method) % 2,
                   method};
      if (p.k + p.u < -most || p.k + p.u > most) p.by_source = false; // only A g can be out of range
      if (p.by_source || method != SINGULAR) assert_scales(p);
    }
  }
}

TEST(a_guess_of_the_wrong_size_does_no_harm) {
  static const struct {
    hx_precision precision;
    int u;
    double guess;
  } cases[] = {
      {HX_F64, -680, 1}, {HX_F64, -680, 1e300}, {HX_F64, -120, 1}, {HX_F64, 0, 1e200}, {HX_F32, 0, 1e20}};
  for (int n = 0; n < COUNT(cases); n++) EACH_PRECONDITIONER(m) {
      const problem p = {cases[n].precision, 0, cases[n].u, true, .method = m};
      const run r = solve(p, cases[n].guess);
      ok(r.status);
      assert_same(r.x, solve(p, 0).x);
    }
}

TEST(atol_is_in_the_caller_s_units) {
  hx_operator *op = helmholtz(box_space((hx_box_options){{9}, .order = 1}, (hx_space_options){.degree = 3}),
                              (hx_helmholtz_options){1, .mass = 1});
  hx_cg_result results[2];
  for (int n = 0; n < 2; n++) {
    hx_vector *b = vector_of(HX_F64, hx_operator_rows(op), NULL), *x = copy_of(b);
    set(b, 3, ldexp(1, -800 * n));
    ok(hx_cg_solve(&(hx_cg_options){op, .atol = ldexp(1e-3, -800 * n)}, 1, &b, &x, &results[n]));
  }
  assert_true(results[0].iterations > 5);
  assert_int_equal(results[1].iterations, results[0].iterations);
}

TEST(what_does_not_fit_is_no_success) {
  EACH_PRECONDITIONER(m) {
    fails(solve((problem){HX_F64, -800, 1200, true, .method = m}, 0).status, HX_NOT_FINITE,
          "too large for double");
    fails(solve((problem){HX_F64, 800, -1200, true, .method = m}, 0).status, HX_NOT_CONVERGED,
          "too small for double");
    fails(solve((problem){HX_F32, -80, 150, true, .method = m}, 0).status, HX_NOT_FINITE,
          "too large for float");
    fails(solve((problem){HX_F32, 80, -170, true, .method = m}, 0).status, HX_NOT_CONVERGED,
          "too small for float");
  }
  fails(solve((problem){HX_F64, .k = -1064}, 0).status, HX_NOT_CONVERGED,
        "the operator, with entries of about 1e-319, is too small");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ENTRY(any_size_of_operator_source_and_boundary_value), ENTRY(a_guess_of_the_wrong_size_does_no_harm),
      ENTRY(atol_is_in_the_caller_s_units), ENTRY(what_does_not_fit_is_no_success)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
