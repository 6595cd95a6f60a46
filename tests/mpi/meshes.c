// Meshes that are read, refined and moved are on any number of ranks what they are on one.
#include "twins.h"

#include <hexact/mpi.h>
#include <string.h>

typedef struct {
  hx_mesh_info info;
  int64_t sizes[6], nodes, warnings;
  uint64_t digests[2]; // of the positions, and of the marks of the first group
} likeness;

// Each step is a map, or "" for a level of refinement. They end with NULL.
static likeness describe(hx_context *on, hx_mesh *mesh, const char *const *steps) {
  for (keep(mesh); *steps; steps++, keep(mesh))
    ok(**steps ? hx_mesh_map(mesh, *steps, 2, &mesh) : hx_mesh_refine(mesh, 1, &mesh));
  likeness found;
  memset(&found, 0, sizeof found);
  while (hx_context_next_warning(on)) found.warnings++;
  ok(hx_mesh_get_info(mesh, &found.info));
  hx_mesh_group group = {0};
  for (int64_t g = found.info.groups - 1; g >= 0; g--) {
    ok(hx_mesh_get_group(mesh, g, &group));
    found.sizes[g] = group.size;
  }
  hx_space *space = NULL;
  hx_share share;
  ok(hx_space_create(mesh, &(hx_space_options){.degree = 3}, &space));
  ok(hx_restriction_get_share(hx_space_restriction(keep(space)), &share));
  found.nodes = share.all_nodes;

  const int64_t nodes = hx_space_nodes(space);
  double *values = zeroed(found.info.dimension * nodes, sizeof *values);
  bool *marks = zeroed(nodes, sizeof *marks);
  hx_vector *vector = NULL;
  ok(hx_vector_borrow(on, HX_F64, found.info.dimension * nodes, HX_HOST, values, &vector));
  ok(hx_space_geometry(space, HX_NODE_COORDINATES, keep(vector)));
  ok(hx_restriction_digest(hx_space_restriction(space), vector, &found.digests[0]));
  ok(hx_space_mark(space, group.name, marks));
  for (int64_t i = 0; i < nodes; i++) values[i] = marks[i];
  ok(hx_restriction_digest(hx_space_restriction(space), vector, &found.digests[1]));
  return found;
}

static likeness assert_alike(const hx_box_options *box, const char *const *steps) {
  likeness found[2];
  for (int n = 0; n < 2; n++) {
    hx_context *on = n ? spread : context;
    hx_mesh *mesh = NULL;
    ok(box ? hx_mesh_box(on, box, &mesh) : hx_mesh_read(on, ELBOW, &mesh));
    found[n] = describe(on, mesh, steps);
  }
  assert_int_equal(found[1].nodes, found[0].nodes);
  assert_memory_equal(&found[1].sizes, &found[0].sizes, sizeof found[0] - offsetof(likeness, sizes));
  assert_memory_equal(found[1].info.lower, found[0].info.lower, sizeof found[0].info.lower);
  assert_memory_equal(found[1].info.upper, found[0].info.upper, sizeof found[0].info.upper);
  assert_int_equal(found[1].info.elements, found[0].info.elements);
  assert_int_equal(found[1].info.pieces, found[0].info.pieces);
  return found[0];
}

#define STEPS(...) ((const char *const[]){__VA_ARGS__, NULL})

TEST(a_periodic_box_stays_so) {
  const hx_box_options box = {.cells = {3, 2, 1}, .order = 2, .periodic = {true, false, true}, .warp = 0.5};
  const likeness found = assert_alike(&box, STEPS("[-x, y, z]", "", "[x, z, y + y^2]", ""));
  assert_int_equal(found.nodes, 36 * 25 * 12);
  assert_int_equal(found.sizes[0], 8 * 4);
  assert_int_equal(found.warnings, 0);
  assert_int_equal(
      assert_alike(&(hx_box_options){.cells = {2}, .periodic = {true}}, STEPS("", "1 - x", "")).nodes, 24);
}

TEST(unlike_sides_earn_a_warning) {
  const hx_box_options box = {.cells = {6, 2}, .periodic = {true}};
  assert_int_equal(assert_alike(&box, STEPS("[x, y * (1 + x)]")).warnings, 1);
  assert_int_equal(assert_alike(&box, STEPS("(1 + y) * [cos(x), sin(x)]")).warnings, 0);
}

TEST(a_file_is_dealt_out) {
  assert_alike(NULL, STEPS(NULL));
  assert_alike(NULL, STEPS("[y, x, 2 * z]", ""));
}

TEST(only_the_first_rank_reads_a_file) {
  hx_mesh *mesh = NULL;
  on_ranks(hx_mesh_read(spread, rank == 0 ? ELBOW : "missing.msh", &mesh));
  keep(mesh);
  ends_as(hx_mesh_read(spread, rank == 0 ? "missing.msh" : ELBOW, &mesh), HX_ERROR_FILE, "missing.msh");
}

TEST(a_fold_between_two_ranks_is_refused) {
  hx_mesh *mesh = NULL;
  on_ranks(hx_mesh_box(spread, &(hx_box_options){.cells = {2}}, &mesh));
  ends_as(hx_mesh_map(keep(mesh), "abs(x - 0.5)", 1, &mesh), HX_ERROR_MESH, "folded");
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const struct CMUnitTest tests[] = {ENTRY(a_periodic_box_stays_so), ENTRY(unlike_sides_earn_a_warning),
                                     ENTRY(a_file_is_dealt_out), ENTRY(only_the_first_rank_reads_a_file),
                                     ENTRY(a_fold_between_two_ranks_is_refused)};
  if (hx_context_create_mpi("cpu", MPI_COMM_WORLD, &spread) != HX_SUCCESS ||
      cmocka_run_group_tests(tests, NULL, NULL))
    MPI_Abort(MPI_COMM_WORLD, 1);
  hx_release(spread);
  return MPI_Finalize();
}
