// What a residual and a Jacobian keep between runs: few planes, and no bit changes.
#include "support.h"

#include "conformance/random_form.h"

static const char solid[] =
    "unknown u[dim]\ntest v[dim]\nparam mu = 1\nparam lambda = 2\nF = I + grad(u) / 9\n"
    "H = transpose(inv(F))\n";
static const char neo_hookean[] = "residual: inner(mu * (F - H) + lambda * log(det(F)) * H, grad(v))";
static const char linear[] = "residual: inner(2 * mu * sym(grad(u)) + lambda * div(u) * I, grad(v))";

static hx_prices prices_at(int load, int jacobian) {
  return (hx_prices){
      .load = load, .value = load + 30, .gradient = load + 60, .position = 30, .jacobian = jacobian};
}

static int planes_kept(const char *statement, hx_purpose purpose, hx_prices prices) {
  char text[512];
  snprintf(text, sizeof text, "%s%s", solid, statement);
  return run_last(text, 3, (hx_request){.purpose = purpose, .prices = prices}, (point){0}).kept;
}

static void only_what_pays_is_kept(void **state) {
  (void)state;
  const hx_prices straight = prices_at(20, 3), curved = prices_at(20, 100);
  assert_int_equal(planes_kept(linear, HX_FOR_JACOBIAN, straight), 0);
  assert_int_equal(planes_kept(neo_hookean, HX_FOR_RESIDUAL, straight), 0);
  assert_in_range(planes_kept(linear, HX_FOR_JACOBIAN, curved), 9, 10);
  assert_in_range(planes_kept(neo_hookean, HX_FOR_RESIDUAL, curved), 9, 10);
  assert_in_range(planes_kept(neo_hookean, HX_FOR_JACOBIAN, straight), 9, 10); // F, and perhaps log J
  assert_int_equal(planes_kept("residual: exp(sin(x * y)) * dot(u, v)", HX_FOR_RESIDUAL, straight), 1);
  assert_int_equal(planes_kept("residual: exp(sin(mu)) * dot(u, v)", HX_FOR_JACOBIAN, prices_at(50, 3)), 0);
  assert_int_equal(planes_kept(neo_hookean, HX_FOR_JACOBIAN, prices_at(1000, 3)), 0);
  assert_int_equal(planes_kept(neo_hookean, HX_FOR_JACOBIAN, prices_at(0, 100)), 0);
}

// A residual's planes were made at another state, and must serve this one.
static int check_bits(const hx_script *script, int statement, hx_purpose purpose, int load) {
  hx_request request = {purpose, 1, &statement, .is_on_faces = is_on_faces(script, statement)};
  const point other = {.step = 0.5}, here = {.kept_at = purpose == HX_FOR_RESIDUAL ? &other : NULL};
  const results plain = run_request(script, request, here);
  request.prices = prices_at(load, 50);
  const results keeping = run_request(script, request, here);
  assert_int_equal(keeping.count, plain.count);
  assert_memory_equal(keeping.at, plain.at, plain.count * sizeof *plain.at);
  return keeping.kept;
}

static void keeping_changes_no_bit(void **state) {
  (void)state;
  int kept = 0;
  for (int seed = 0; seed < 30; seed++) {
    hx_script *script =
        parse_as(make_random_form((uint64_t)seed, seed % 2).text, 1 + seed % 3, seed % 5 ? HX_F64 : HX_F32);
    for (int n = 0; n < script->statement_count; n++) {
      const hx_statement_kind kind = script->statements[n].kind;
      if (kind != HX_STATEMENT_RESIDUAL && kind != HX_STATEMENT_ENERGY) continue;
      for (int load = 2; load < 100; load *= 6)
        kept += check_bits(script, n, HX_FOR_RESIDUAL, load) + check_bits(script, n, HX_FOR_JACOBIAN, load);
    }
    hx_script_free(script);
  }
  assert_true(kept > 1000);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(only_what_pays_is_kept),
                                     cmocka_unit_test(keeping_changes_no_bit)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
