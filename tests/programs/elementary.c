// The elementary functions against MPFR: test_programs_elementary [SAMPLES]
#include "support.h"

#include <mpfr.h>

static long samples = 20000;

typedef struct {
  const char *name;
  hx_operation operation;
  int (*of_one)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  int (*of_two)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
} function;

static const function functions[] = {
    {"exp", HX_OP_EXP, .of_one = mpfr_exp}, {"expm1", HX_OP_EXPM1, .of_one = mpfr_expm1},
    {"log", HX_OP_LOG, .of_one = mpfr_log}, {"log1p", HX_OP_LOG1P, .of_one = mpfr_log1p},
    {"sin", HX_OP_SIN, .of_one = mpfr_sin}, {"cos", HX_OP_COS, .of_one = mpfr_cos},
    {"tan", HX_OP_TAN, .of_one = mpfr_tan}, {"tanh", HX_OP_TANH, .of_one = mpfr_tanh},
    {"pow", HX_OP_POW, .of_two = mpfr_pow}, {"atan2", HX_OP_ATAN2, .of_two = mpfr_atan2}};

typedef struct {
  const function *f;
  hx_precision precision;
  int digits, most_exponent;
  double circle_limit, worst; // the latter in ulp
  hx_program *program;
  mpfr_t x, y, exact;
} trial;

static bool is_circular(const function *f) { return f->operation >= HX_OP_SIN && f->operation <= HX_OP_TAN; }

// MPFR has the special values of C. Zeros, infinities and NaNs must be those exactly.
static double error_of(trial *t, double got) {
  const double rounded = hx_round(t->precision, mpfr_get_d(t->exact, MPFR_RNDN));
  if (same_bits(got, rounded) && (!isfinite(got) || got == 0)) return 0;
  if (!mpfr_regular_p(t->exact) || !isfinite(got) || !signbit(got) != !signbit(rounded)) return HUGE_VAL;
  const long exponent = mpfr_get_exp(t->exact), least = 2 - t->most_exponent;
  mpfr_sub_d(t->exact, t->exact, got, MPFR_RNDN);
  mpfr_mul_2si(t->exact, t->exact, t->digits - (exponent > least ? exponent : least), MPFR_RNDN);
  return fabs(mpfr_get_d(t->exact, MPFR_RNDN));
}

static void check(trial *t, double x, double y) {
  const volatile double first = hx_round(t->precision, x); // or GCC 12 vectorises both roundings away
  const double in[2] = {first, hx_round(t->precision, y)};
  double got = 0;
  hx_program_evaluate(&(hx_report){0}, t->program, in, &got);
  mpfr_set_d(t->x, in[0], MPFR_RNDN);
  mpfr_set_d(t->y, in[1], MPFR_RNDN);
  if (is_circular(t->f) && fabs(in[0]) > t->circle_limit) mpfr_set_nan(t->exact);
  else if (t->f->of_one) t->f->of_one(t->exact, t->x, MPFR_RNDN);
  else t->f->of_two(t->exact, t->x, t->y, MPFR_RNDN);
  const double error = error_of(t, got);
  if (!(error < 2))
    fail_msg("%s(%a, %a) in %d bits is %a: %g ulp", t->f->name, in[0], in[1], t->digits, got, error);
  t->worst = fmax(t->worst, error);
}

// Of either sign, and with a logarithm that is uniform between two powers of 2.
static double scattered(uint64_t *seed, double low, double high) {
  const double size = exp2(between(seed, low, high));
  return uniform(seed) < 0.5 ? -size : size;
}

static double argument(const trial *t, uint64_t *seed, long n) {
  const double range = t->most_exponent + t->digits;
  switch (n % 7) {
  case 0: return scattered(seed, -range, t->most_exponent + 1);
  case 1: return scattered(seed, -t->digits - 4, log2(t->circle_limit) + 0.1);
  case 2: return between(seed, -1, 1);
  case 3: return between(seed, -4, 4);
  case 4: return between(seed, -0.7, 0.7) * range; // up to where exp overflows and underflows
  case 5: return scattered(seed, 0, 0) + scattered(seed, -t->digits, 0);
  default: // next to a multiple of pi / 2, where reduction cancels most
    return (double)(roundl((long double)scattered(seed, 0, log2(t->circle_limit))) * acosl(0));
  }
}

// For pow, mostly such that the result neither overflows nor vanishes; for atan2, such that the ratio
// matters.
static double partner(const trial *t, uint64_t *seed, long n, double x) {
  if (n % 3 == 0) return argument(t, seed, n / 21);
  if (t->f->operation == HX_OP_ATAN2) return x * scattered(seed, -3, 3);
  const double y = between(seed, -t->most_exponent - t->digits, t->most_exponent + 1) / log2(fabs(x));
  return x < 0 ? round(y) : y;
}

static void test_function(const function *f, hx_precision precision) {
  const bool wide = precision == HX_F64;
  trial t = {.f = f,
             .precision = precision,
             .digits = wide ? 53 : 24,
             .most_exponent = wide ? 1023 : 127,
             .circle_limit = wide ? 0x1p40 : 0x1p20};
  hx_report report = {0};
  hx_builder *b = hx_builder_create(&report, precision);
  const hx_wire first = hx_variable(b, 0), second = f->of_two ? hx_variable(b, 1) : HX_ZERO;
  t.program = hx_finish(b, 1, (hx_wire[]){hx_binary(b, f->operation, first, second)});
  assert_non_null(t.program);
  mpfr_inits2(100, t.x, t.y, t.exact, (mpfr_ptr)NULL);

  for (int i = 0; i < SPECIALS; i++)
    for (int j = 0; j < (f->of_two ? SPECIALS : 1); j++)
      check(&t, special(precision, i), special(precision, j));
  check(&t, t.circle_limit, 1);
  check(&t, wide ? 0x1.6c6cbc45dc8dep+5 : 0x1.f9cbe2p+7, 1); // within 2^-60 and 2^-27 of a multiple of pi / 2
  uint64_t seed = 0;
  for (long n = 0; n < samples; n++) {
    const double x = hx_round(precision, argument(&t, &seed, n));
    check(&t, x, f->of_two ? partner(&t, &seed, n, x) : 0);
  }
  print_message("%-5s in f%d: %3d instructions, at most %.2f ulp\n", f->name, wide ? 64 : 32,
                t.program->code.length, t.worst);

  mpfr_clears(t.x, t.y, t.exact, (mpfr_ptr)NULL);
  hx_free(t.program);
  hx_builder_release(b);
}

static void test_all_are_within_2_ulp(void **state) {
  (void)state;
  for (size_t n = 0; n < sizeof functions / sizeof *functions; n++)
    for (hx_precision precision = HX_F64; precision <= HX_F32; precision++)
      test_function(&functions[n], precision);
  mpfr_free_cache();
}

int main(int argc, char **argv) {
  if (argc > 1) samples = strtol(argv[1], NULL, 10);
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_all_are_within_2_ulp)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
