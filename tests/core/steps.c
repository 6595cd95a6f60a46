// The steps of conjugate gradients, bit for bit against their formulas.
#include "support.h"

enum { COLUMN = 37, MOST = 6 };

static double fused(hx_precision precision, double a, double b, double c) {
  return precision == HX_F64 ? fma(a, b, c) : (double)fmaf((float)a, (float)b, (float)c);
}

static double expected_dot(const hx_vector *a, const hx_vector *b, const hx_vector *weights) {
  hx_sum sum = {{0}};
  for (int64_t i = 0; i < hx_vector_length(a); i++)
    hx_sum_add(&sum, 1, &(double){at(a, i) * at(b, i) * (weights ? at(weights, i % COLUMN) : 1)});
  return hx_sum_value(&sum);
}

// Calls `check` on 1, 3 and 6 components, each time as one vector and as separate ones.
static void for_each_layout(void check(hx_precision precision, int count, const hx_vector *a,
                                       const hx_vector *b)) {
  EACH_PRECISION(precision) {
    for (int components = 1; components <= MOST; components += components > 1 ? 3 : 2)
      for (int separate = 0; separate < 2; separate++)
        check(precision, separate ? components : 1, random_vector(precision, components * COLUMN),
              random_vector(precision, components * COLUMN));
  }
}

static void check_product(hx_precision precision, int count, const hx_vector *a, const hx_vector *b) {
  hx_vector *t = random_vector(precision, COLUMN);
  ok(hx_step_product(count, parts_of(a, count), parts_of(b, count), t));
  for (int i = 0; i < COLUMN; i++) {
    double sum = 0;
    for (int64_t k = i; k < hx_vector_length(a); k += COLUMN) sum = fused(precision, at(a, k), at(b, k), sum);
    assert_bits(at(t, i), sum);
  }
}

static void check_dot(hx_precision precision, int count, const hx_vector *a, const hx_vector *b) {
  const hx_vector *weights = random_vector(precision, COLUMN);
  double dot = 0;
  hx_sum sum;
  ok(hx_step_dot(count, parts_of(a, count), parts_of(b, count), NULL, (hx_total){.value = &dot}));
  assert_bits(dot, expected_dot(a, b, NULL));
  assert_near(dot, inner(a, b), 16 * epsilon(HX_F64));
  ok(hx_step_dot(count, parts_of(a, count), parts_of(b, count), weights, (hx_total){.accumulator = &sum}));
  assert_bits(hx_sum_value(&sum), expected_dot(a, b, weights));
}

static void check_direction(hx_precision precision, int count, const hx_vector *p, const hx_vector *z) {
  const double beta = 0.3;
  for (int target = 0; target < 3; target++) { // p_new is p_old, z, or neither
    hx_vector *copies[] = {copy_of(p), copy_of(z), copy_of(z)};
    ok(hx_step_direction(count, (hx_scalars){&beta, HX_HOST}, parts_of(copies[0], count),
                         parts_of(copies[1], count), parts_of(copies[target], count)));
    for (int64_t i = 0; i < hx_vector_length(p); i++)
      assert_bits(at(copies[target], i), fused(precision, beta, at(p, i), at(z, i)));
  }
}

static void check_residual(hx_precision precision, int count, const hx_vector *ap, const hx_vector *old) {
  const double alpha = 0.7;
  const hx_vector *r = copy_of(old), *weights = random_vector(precision, COLUMN);
  double rr = 0;
  ok(hx_step_residual(count, (hx_scalars){&alpha, HX_HOST}, parts_of(ap, count), parts_of(r, count), weights,
                      (hx_total){.value = &rr}));
  for (int64_t i = 0; i < hx_vector_length(r); i++)
    assert_bits(at(r, i), fused(precision, -alpha, at(ap, i), at(old, i)));
  assert_bits(rr, expected_dot(r, r, weights));
}

static void check_solution(hx_precision precision, int count, const hx_vector *old, const hx_vector *unused) {
  (void)unused;
  enum { RING = 10 };
  const int64_t length = hx_vector_length(old);
  const double *alphas = random_reals(RING);
  const hx_vector *p = random_vector(precision, RING * length);
  hx_vector **ring = parts_of(p, RING * count), *expected = copy_of(old);
  for (int directions = 0; directions <= RING; directions++) {
    const hx_vector *x = copy_of(old);
    ok(hx_step_solution(count, directions, (hx_scalars){alphas, HX_HOST}, ring, parts_of(x, count)));
    assert_same(x, expected);
    for (int64_t i = 0; directions < RING && i < length; i++)
      set(expected, i, fused(precision, alphas[directions], at(p, directions * length + i), at(expected, i)));
  }
}

TEST(the_product_is_one_chain_over_the_components) { for_each_layout(check_product); }
TEST(the_dot_deposits_each_weighted_product) { for_each_layout(check_dot); }
TEST(the_direction_is_one_fma_in_place_or_not) { for_each_layout(check_direction); }
TEST(the_residual_step_returns_the_new_norm) { for_each_layout(check_residual); }
TEST(the_solution_takes_its_directions_in_order) { for_each_layout(check_solution); }

int main(void) {
  const struct CMUnitTest tests[] = {
      ENTRY(the_product_is_one_chain_over_the_components), ENTRY(the_dot_deposits_each_weighted_product),
      ENTRY(the_direction_is_one_fma_in_place_or_not),     ENTRY(the_residual_step_returns_the_new_norm),
      ENTRY(the_solution_takes_its_directions_in_order),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
