// Which candidate runs: the pinned one, the tuner's, or the default.
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const work convect = {CONVECT, 5, .elements = 3};

// Of the convection kernel that a strategy such as "slab:2" names.
static int launches(const char *strategy) {
  char start[64];
  snprintf(start, sizeof start, "launch hx_convection_%.*s", (int)strcspn(strategy, ":"), strategy);
  return events(start);
}

static outcome run_pinned(const char *backend, const char *strategy, work w) {
  setenv("HEXACT_STRATEGY", strategy, 1);
  const outcome got = run_exactly(backend, w);
  if (w.kind == CONVECT) {
    assert_int_equal(launches(""), 1);
    assert_int_equal(launches(got.strategy), 1);
  }
  return got;
}

static void the_pinned_strategy_runs(void **state) {
  (void)state;
  static const char *const pins[] = {"point", "slab", "matrix", "point:1", "slab:1", "matrix:1"};
  for (int n = 0; n < COUNT(pins); n++)
    assert_holds(run_pinned("emulated_cuda", pins[n], convect).strategy, pins[n]);
}

static void a_pin_that_does_not_cover_the_shape_gives_the_default(void **state) {
  (void)state;
  static const struct {
    const char *backend, *pin;
    work work;
  } cases[] = {{"emulated_cuda", "matrix", {CONVECT, 2, .elements = 3}},
               {"emulated_cuda", "matrix", {CONVECT, 5, .elements = 3, .precision = HX_F32}},
               {"emulated_hip:1", "matrix", {CONVECT, 5, .elements = 3}},
               {"emulated_hip", "slab:99", {CONVECT, 5, .elements = 3}},
               {"emulated_hip", "point:99", {GRADIENT, 3, 4, .elements = 3}}};
  for (int n = 0; n < COUNT(cases); n++) {
    const outcome unpinned = run_pinned(cases[n].backend, "", cases[n].work);
    const outcome got = run_pinned(cases[n].backend, cases[n].pin, cases[n].work);
    assert_string_equal(got.strategy, unpinned.strategy);
    assert_null(strstr(got.strategy, cases[n].pin));
  }
}

static void tuning_keeps_the_bits(void **state) {
  (void)state;
  static const work works[] = {{CONVECT, 4, .elements = 3, .fields = 2},
                               {GRADIENT, 3, 4, .elements = 3, .action = HX_ADD},
                               {INTERPOLATE, 3, 4, .elements = 3, .action = HX_TRANSPOSE_ADD, HX_F32},
                               {HELMHOLTZ, 3, 4, .elements = 3, .action = HX_ADD}};
  setenv("HEXACT_TUNE", "1", 1);
  for (int n = 0; n < COUNT(works); n++) {
    run_exactly("emulated_cuda", works[n]);
    assert_true(events("launch hx_compare") > 1);
  }
}

// These slabs do nothing, so they would win any race. Each is launched once, for its bits, and never timed.
static void the_tuner_drops_wrong_candidates(void **state) {
  (void)state;
  setenv("HEXACT_EMULATOR_EDIT",
         "native/kernels/convection_slab.cu|const block_range range|return; const block_range range", 1);
  setenv("HEXACT_TUNE", "1", 1);
  assert_null(strstr(run_exactly("emulated_hip", convect).strategy, "slab"));
  assert_true(launches("slab") > 0);
  assert_int_equal(launches("slab"), events("load hx_convection_slab"));
  assert_true(launches("matrix") > events("load hx_convection_matrix"));
}

// The default's strategy must lose. It is made wrong or, if the others are checked against it, very slow.
static void later_contexts_use_the_winner_without_timing(void **state) {
  (void)state;
  const outcome untuned = run_pinned("emulated_cuda", "", convect);
  char edit[192];
  snprintf(edit, sizeof edit,
           "native/kernels/convection_%.*s.cu|const block_range range|%s const block_range range",
           (int)strcspn(untuned.strategy, ":"), untuned.strategy,
           strstr(untuned.strategy, "point") ? "for (int n = 0; n < 1000; n++) hx_barrier();" : "return;");
  setenv("HEXACT_EMULATOR_EDIT", edit, 1);
  setenv("HEXACT_TUNE", "1", 1);
  const outcome tuned = run_exactly("emulated_cuda", convect);
  assert_string_not_equal(tuned.strategy, untuned.strategy);
  assert_string_equal(run_pinned("emulated_cuda", "", convect).strategy, tuned.strategy);
  unsetenv("HEXACT_TUNE");
  assert_string_equal(run_pinned("emulated_cuda", "", convect).strategy, tuned.strategy);
  assert_string_equal(run_pinned("emulated_cuda", "point:1", convect).strategy, "point:1");
}

static void an_unclear_setting_is_refused(void **state) {
  (void)state;
  setenv("HEXACT_TUNE", "yes", 1);
  assert_holds(run("emulated_cuda", convect).message, "HEXACT_TUNE is \"yes\"");
}

int main(void) {
  const struct CMUnitTest tests[] = {COLD_TEST(the_pinned_strategy_runs),
                                     COLD_TEST(a_pin_that_does_not_cover_the_shape_gives_the_default),
                                     COLD_TEST(tuning_keeps_the_bits),
                                     COLD_TEST(the_tuner_drops_wrong_candidates),
                                     COLD_TEST(later_contexts_use_the_winner_without_timing),
                                     COLD_TEST(an_unclear_setting_is_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
