// Views and linear combinations.
#include "support.h"

TEST(a_view_shares_its_entries_and_outlives_the_handle_of_its_vector) {
  EACH_PRECISION(precision) {
    hx_vector *whole = NULL, *view = NULL, *inner_view = NULL;
    ok(hx_vector_create(context, precision, 10, &whole));
    ok(hx_vector_view(whole, 3, 5, &view));
    ok(hx_vector_view(view, 1, 2, &inner_view));
    ok(hx_vector_fill(view, 1));
    ok(hx_vector_fill(inner_view, 2));
    const double expected[] = {0, 0, 0, 1, 2, 2, 1, 1, 0, 0};
    assert_same(whole, vector_of(precision, 10, expected));
    refused(hx_vector_rebind(view, HX_HOST, hx_vector_data(whole)), "a view");
    refused(hx_vector_view(view, 4, 2, &inner_view), "has 5 entries");
    hx_release(whole);
    hx_release(view);
    assert_same(keep(inner_view), vector_of(precision, 2, expected + 4));
    ok(hx_vector_view(inner_view, 2, 0, &view));
    assert_int_equal(hx_vector_length(keep(view)), 0);
  }
}

static double combined(hx_precision precision, int count, const double *c, hx_vector *const in[], int i) {
  double sum = precision == HX_F64 ? c[0] * at(in[0], i) : (double)((float)c[0] * (float)at(in[0], i));
  for (int j = 1; j < count; j++)
    sum = precision == HX_F64 ? fma(c[j], at(in[j], i), sum)
                              : (double)fmaf((float)c[j], (float)at(in[j], i), (float)sum);
  return sum;
}

TEST(a_combination_has_its_stated_bits_whichever_input_it_overwrites) {
  enum { LENGTH = 37, MOST = 19 };
  EACH_PRECISION(precision) {
    for (int count = 1; count <= MOST; count += 9) {
      const double *c = random_reals(count);
      hx_vector *in[MOST], *out = vector_of(precision, LENGTH, NULL);
      for (int j = 0; j < count; j++) in[j] = random_vector(precision, LENGTH);
      set(out, 0, (double)NAN);
      ok(hx_vector_combine(count, c, in, out));
      for (int i = 0; i < LENGTH; i++) assert_bits(at(out, i), combined(precision, count, c, in, i));
      for (int j = 0; j < count; j++) {
        hx_vector *original = in[j];
        in[j] = copy_of(original);
        ok(hx_vector_combine(count, c, in, in[j]));
        assert_same(in[j], out);
        in[j] = original;
      }
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(a_view_shares_its_entries_and_outlives_the_handle_of_its_vector),
                                     ENTRY(a_combination_has_its_stated_bits_whichever_input_it_overwrites)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
