// Warnings wait in the context until they are taken.
#include "support.h"

#include <string.h>

static void read_and_release(const char *path) {
  hx_mesh *mesh = NULL;
  SUCCEEDS(hx_mesh_read(context, path, &mesh));
  hx_release(mesh);
}

static const char *expect_warning(const char *words) {
  const char *text = hx_context_next_warning(context);
  if (!text || !strstr(text, words)) fail_msg("no \"%s\" in: %s", words, text ? text : "NULL");
  return text;
}

static void they_come_oldest_first_and_outlast_later_calls(void **state) {
  (void)state;
  assert_null(hx_context_next_warning(context));
  read_and_release(CASES "/unmerged.msh");
  read_and_release(CASES "/hanging.msh");
  const char *first = expect_warning("coincide");
  read_and_release(CASES "/hanging.msh");
  assert_int_equal(hx_mesh_read(context, "missing.msh", &(hx_mesh *){NULL}), HX_ERROR_FILE);
  assert_non_null(strstr(first, "coincide"));
  expect_warning("hanging node 7");
  expect_warning("hanging node 7");
  assert_null(hx_context_next_warning(context));
}

static void those_that_find_no_room_are_counted_in_their_place(void **state) {
  (void)state;
  for (int n = 0; n < 100; n++) read_and_release(CASES "/unmerged.msh");
  expect_warning("coincide");
  read_and_release(CASES "/hanging.msh");
  for (int n = 1; n < 16; n++) expect_warning("coincide");
  expect_warning("84 more");
  expect_warning("hanging node 7");
  assert_null(hx_context_next_warning(context));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(they_come_oldest_first_and_outlast_later_calls),
                                     cmocka_unit_test(those_that_find_no_room_are_counted_in_their_place)};
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
