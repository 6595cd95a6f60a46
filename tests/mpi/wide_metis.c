// mpi/partition.c on a mock of a METIS with 64-bit indices.
#include "mpi/partition.h"
#include "wide/metis.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const int32_t strip[] = {0, 1, 4, 5, 1, 2, 5, 6, 2, 3, 6, 7}; // of three squares

// NOLINTBEGIN(readability-non-const-parameter): as METIS declares it
int METIS_PartMeshDual(idx_t *elements, idx_t *vertices, idx_t *starts, idx_t *corners, idx_t *weights,
                       idx_t *sizes, idx_t *common, idx_t *parts, double *targets, idx_t *options, idx_t *cut,
                       idx_t *element_parts, idx_t *vertex_parts) {
  assert_true(*elements == 3 && *vertices == 8 && *common == 2 && *parts == 3);
  assert_true(!weights && !sizes && !targets && !options);
  for (idx_t e = 0; e <= *elements; e++) assert_int_equal(starts[e], 4 * e);
  for (idx_t i = 0; i < starts[*elements]; i++) assert_int_equal(corners[i], strip[i]);
  for (idx_t e = 0; e < *elements; e++) element_parts[e] = (e + 1) % *parts;
  for (idx_t v = 0; v < *vertices; v++) vertex_parts[v] = 0;
  *cut = 2;
  return METIS_OK;
}
// NOLINTEND(readability-non-const-parameter)

static void indices_keep_their_values_both_ways(void **state) {
  (void)state;
  hx_report report = {0};
  int32_t ranks[] = {-1, -1, -1, -1};
  hx_partition_by_metis(&(hx_transport){.report = &report, .size = 3}, 2, 3, 8, strip, ranks);
  assert_true(hx_ok(&report));
  assert_memory_equal(ranks, ((int32_t[]){1, 2, 0, -1}), sizeof ranks);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(indices_keep_their_values_both_ways)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
