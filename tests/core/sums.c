// Global sums against an exact statement of Demmel, Ahrens and Nguyen's binned sum, in the paper's own
// numbering: bin i holds multiples of 2^(985 - 40 i), for i = 0 .. 51.
#include "support.h"

#include <float.h>

__extension__ typedef __int128 exact;

enum { BINS = 52, FOLDS = 3 };

static int unit_of(int bin) { return 985 - 40 * bin; }

// Adds each slice of x to its bin: what the bins before leave of x, rounded with ties away from zero.
static void add_slices(double x, exact bins[BINS]) {
  int exponent = 0;
  int64_t rest = (int64_t)ldexp(frexp(x, &exponent), 53); // in units of 2^(exponent - 53)
  for (int bin = 0; bin < BINS && rest; bin++) {
    const int shift = unit_of(bin) - (exponent - 53);
    if (shift > 60) continue;
    if (shift <= 0) {
      bins[bin] += (exact)rest * ((exact)1 << -shift);
      return;
    }
    const int64_t unit = (int64_t)1 << shift, slice = (rest + (rest < 0 ? -unit : unit) / 2) / unit;
    bins[bin] += slice;
    rest -= slice * unit;
  }
}

// Keeps three bins from the first that the largest term reaches. Each is a carry of 2^50 units and a
// primary below that, and they are added in the order C0, C1, P0, C2, P1, P2.
static double by_the_paper(int64_t count, const double *terms) {
  exact bins[BINS] = {0};
  int first = BINS - FOLDS;
  for (int64_t i = 0; i < count; i++) {
    add_slices(terms[i], bins);
    while (first > 0 && fabs(terms[i]) >= ldexp(1, unit_of(first) + 39)) first--;
  }
  double carry[FOLDS], primary[FOLDS]; // in units of the first bin
  for (int k = 0; k < FOLDS; k++) {
    const exact block = (exact)1 << 50, low = (bins[first + k] % block + block) % block;
    carry[k] = ldexp((double)(bins[first + k] - low), -40 * k);
    primary[k] = ldexp((double)low, -40 * k);
  }
  return ldexp(carry[0] + carry[1] + primary[0] + carry[2] + primary[1] + primary[2], unit_of(first));
}

static void shuffle(int64_t count, double *terms) {
  for (int64_t i = count - 1; i > 0; i--) {
    const int64_t other = (int64_t)(random_bits() >> 16) % (i + 1);
    const double term = terms[i];
    terms[i] = terms[other];
    terms[other] = term;
  }
}

// The sum is `expected` in any order, in pieces merged in any grouping, and as a dot with ones.
static void check_sum(int64_t count, double *terms, double expected) {
  hx_vector *ones = vector_of(HX_F64, count, NULL);
  ok(hx_vector_fill(ones, 1));
  for (int round = 0; round < 6; round++, shuffle(count, terms)) {
    hx_sum whole = {{0}}, pieces[4] = {{{0}}};
    hx_sum_add(&whole, count, terms);
    assert_bits(hx_sum_value(&whole), expected);

    for (int64_t first = 0, size = 0; first < count; first += size) {
      size = (int64_t)(random_bits() >> 16) % (count / 5 + 2);
      if (size > count - first) size = count - first;
      hx_sum_add(&pieces[random_bits() >> 62], size, terms + first);
    }
    hx_sum_merge(&pieces[3], &pieces[round % 2 ? 1 : 0]);
    hx_sum_merge(&pieces[round % 2 ? 0 : 1], &pieces[2]);
    hx_sum_merge(&pieces[3], &pieces[round % 2 ? 0 : 1]);
    assert_memory_equal(&pieces[3], &whole, sizeof whole);

    double dot = 0;
    hx_vector *vector = vector_of(HX_F64, count, terms);
    ok(hx_step_dot(1, &vector, &ones, NULL, (hx_total){.value = &dot}));
    assert_bits(dot, expected);
  }
}

#define SUM_IS(expected, ...) check_sum(COUNT(((double[]){__VA_ARGS__})), (double[]){__VA_ARGS__}, expected)

// Every level, from the subnormals to overflow. Terms of few bits make ties, and pairs cancel.
TEST(sums_are_those_of_the_papers_slices) {
  enum { TERMS = 120 };
  for (int top = -1074; top <= 1024; top += top < 1015 ? 3 : 1) {
    const int spread = (int[]){1, 30, 150}[random_bits() % 3];
    const bool few_bits = random_real() > 0, cancels = random_real() > 0;
    double terms[TERMS];
    for (int i = 0; i < TERMS; i++) {
      const double fraction = few_bits ? trunc(8 * random_real()) / 8 : random_real();
      terms[i] = ldexp(fraction, top - (int)(random_bits() >> 40) % spread);
      if (cancels && i % 2 && fabs(terms[i - 1]) > ldexp(1, top - 60)) terms[i] = -terms[i - 1];
    }
    check_sum(TERMS, terms, by_the_paper(TERMS, terms));
  }
}

TEST(small_sums_are_as_worked_out_on_paper) {
  check_sum(0, NULL, 0);
  SUM_IS(0, -0.0, -0.0);
  SUM_IS(1, 0x1p70, 1, -0x1p70);
  SUM_IS(0, 0x1p200, 1, -0x1p200); // three bins do not reach down to the 1
  SUM_IS(0x1p-95, 1, 0x1p-96, -1); // the lowest unit beside 1 is 2^-95, and a tie goes away from zero
  SUM_IS(-0x1p-95, 1, -0x1p-96, -1);
  SUM_IS(0, 1, 0x1.fffffp-97, -1);
  SUM_IS(0x1.8p-1030, 0x1p-1030, 0x1p-1031);
  SUM_IS(0, 0x1p-1074, 0x1p-1057); // below half the least unit
}

TEST(only_the_result_can_overflow) {
  const double inf = (double)INFINITY, not_a_number = (double)NAN;
  SUM_IS(DBL_MAX, DBL_MAX, DBL_MAX, -DBL_MAX);
  SUM_IS(inf, DBL_MAX, DBL_MAX);
  SUM_IS(-inf, -DBL_MAX, -0x1p970);
  SUM_IS(inf, 1, inf, -DBL_MAX, -DBL_MAX, inf);
  SUM_IS(-inf, 1, -inf, 0x1p-1074);
  SUM_IS(not_a_number, inf, 1, -inf);
  SUM_IS(not_a_number, 1, not_a_number, inf);
}

// More terms than one 64-bit fold can hold, each with the largest slice.
TEST(long_sums_carry) {
  const int count = 3 * (1 << 23) + 5;
  double *terms = zeroed(count, sizeof *terms);
  const double term = -0x1.fffffffffffffp23;
  for (int i = 0; i < count; i++) terms[i] = term;
  hx_sum sum = {{0}};
  hx_sum_add(&sum, count, terms);
  assert_near(hx_sum_value(&sum), (wide)term * count, 0x1p-52 * 0x1p24 * count);

  hx_vector *vector = NULL;
  double dot = 0;
  ok(hx_vector_borrow(context, HX_F64, count, HX_HOST, terms, &vector));
  ok(hx_vector_fill(keep(vector), 4095.75));
  ok(hx_step_dot(1, &vector, &vector, NULL, (hx_total){.value = &dot}));
  assert_bits(dot, 4095.75 * 4095.75 * count);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ENTRY(sums_are_those_of_the_papers_slices),
      ENTRY(small_sums_are_as_worked_out_on_paper),
      ENTRY(only_the_result_can_overflow),
      ENTRY(long_sums_carry),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
