// The conformance suite can fail. This program stands between it and one call of the library, and plants
// errors there.
#define _GNU_SOURCE // RTLD_NEXT
#include "conformance/suite.h"
#include "support.h"

#include <dlfcn.h>
#include <stdio.h>

static enum { ONE_ULP, PAST_THE_END, IN_THE_INPUT, EVERYWHERE } fault;
static int calls;
static char last_failure[1024];

// The runner alternates between ref and the tested context, so every second call is the latter's.
hx_status hx_restriction_gather(hx_restriction *restriction, const hx_vector *shared, hx_vector *local) {
  hx_status (*gather)(hx_restriction *, const hx_vector *, hx_vector *) = NULL;
  *(void **)&gather = dlsym(RTLD_NEXT, __func__);
  const hx_status status = gather(restriction, shared, local);
  calls++;
  if (calls != 2 && !(calls == 1 && fault == EVERYWHERE)) return status;
  if (fault == PAST_THE_END) set(local, hx_vector_length(local), 0);
  else if (fault == IN_THE_INPUT) set((hx_vector *)shared, 1, 0);
  else set(local, 5, nextafter(at(local, 5), 2));
  return status;
}

static void note_failure(const char *backend, const char *text) {
  (void)backend;
  snprintf(last_failure, sizeof last_failure, "%s", text);
}

TEST(planted_errors_are_found_and_named) {
  static const char *const words[] = {"local[5] is", "must not be written", "shared[1] of", "has the digest"};
  int gather = 0;
  while (strcmp(suite_operation(gather), "gather") != 0) gather++;
  for (fault = ONE_ULP; fault <= EVERYWHERE; fault++) {
    calls = 0;
    const suite_plan plan = {fault == EVERYWHERE ? LEVEL_QUICK : LEVEL_CI, .failure = note_failure};
    assert_int_equal(suite_run(&plan, gather, context, context).failures, 1);
    assert_non_null(strstr(last_failure, "gather"));
    assert_non_null(strstr(last_failure, words[fault]));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ENTRY(planted_errors_are_found_and_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
