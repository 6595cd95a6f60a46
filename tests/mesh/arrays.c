// Meshes from the caller's arrays.
#include "support.h"

#include <string.h>

// A unit cube, and a prism that leans on its side x = 1. Nodes count from 1.
static const double points[][3] = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0, 0, 1},
                                   {1, 0, 1}, {1, 1, 1}, {0, 1, 1}, {2, 0, 0}, {2, 0, 1}};
static const int32_t cube[] = {1, 2, 3, 4, 5, 6, 7, 8}, prism[] = {2, 9, 3, 6, 10, 7};

static hx_status make(int count, const hx_cell_block *blocks, hx_mesh **mesh) {
  return hx_mesh_from_arrays(
      context,
      &(hx_mesh_arrays){
          .node_count = 10, .coordinates = points[0], .block_count = count, .blocks = blocks, .base = 1},
      mesh);
}

static void a_pure_mesh_is_not_split(void **state) {
  (void)state;
  hx_mesh *mesh = NULL;
  SUCCEEDS(make(1, &(hx_cell_block){.shape = HX_CELL_HEXAHEDRON, .count = 1, .cells = cube}, &mesh));
  assert_null(hx_context_next_warning(context));
  expect_summary(summarize(mesh), (summary){1, 64, 56, 1, 1.0 / 24});
  assert_true(info_of(mesh).upper[0] == 1);
  hx_release(mesh);
}

static void blocks_make_groups(void **state) {
  (void)state;
  const hx_cell_block blocks[] = {
      {.shape = HX_CELL_TRIANGLE, .count = 1, .cells = prism, .name = "floor"},
      {.shape = HX_CELL_HEXAHEDRON, .count = 1, .cells = cube, .name = "all"},
      {.shape = HX_CELL_PRISM, .count = 1, .cells = prism, .group = 4},
      {.shape = HX_CELL_PRISM, .count = 1, .cells = prism, .group = 2, .name = "all"},
      {.shape = HX_CELL_QUADRILATERAL, .count = 1, .cells = cube, .name = "floor"},
      {.shape = HX_CELL_LINE, .count = 2, .cells = cube, .name = "edges"},
      {.shape = HX_CELL_POINT, .count = 3, .cells = prism, .group = 1}};
  hx_mesh *mesh = NULL;
  SUCCEEDS(make(7, blocks, &mesh));
  assert_string_equal(
      hx_context_next_warning(context),
      "the mesh's arrays: 1 prism and 1 hexahedron were split into 14 hexahedra, with the same geometry");
  expect_near(summarize(mesh).volume, 1.5, 1e-14);
  hx_space *space = space_on(mesh, 1, HX_GAUSS);
  static const struct {
    const char *word;
    int nodes;
  } groups[] = {{"all", 39}, {"2", 39},    {"4", 21}, {"floor", 13},
                {"5", 13},   {"edges", 6}, {"6", 6},  {"1", 3}};
  for (int g = 0; g < 8; g++) assert_int_equal(count_marked(space, groups[g].word), groups[g].nodes);
  hx_release(space);
  hx_release(mesh);
}

// One cell of order 2, listed backwards, on [0,2] along z.
static void a_line_may_lie_along_any_axis(void **state) {
  (void)state;
  hx_mesh *mesh = NULL;
  const hx_cell_block line = {
      .shape = HX_CELL_LINE, .cell_nodes = 3, .count = 1, .cells = (int32_t[]){0, 1, 2}};
  SUCCEEDS(hx_mesh_from_arrays(context,
                               &(hx_mesh_arrays){.node_count = 3,
                                                 .coordinates = (double[]){5, 7, 2, 5, 7, 0, 5, 7, 0.9},
                                                 .block_count = 1,
                                                 .blocks = &line},
                               &mesh));
  assert_non_null(strstr(hx_context_next_warning(context), "lies along z, which is called x"));
  expect_summary(summarize(mesh), (summary){1, 4, 2, 2, 2});
  assert_int_equal(info_of(mesh).order, 2);
  hx_release(mesh);
}

static void refusals_name_the_block_or_the_cell(void **state) {
  (void)state;
  const struct {
    hx_cell_block block;
    hx_status status;
    const char *cause;
  } cases[] = {
      {{HX_CELL_PRISM, 7, 1, cube, 0, NULL}, HX_ERROR_ARGUMENT, "blocks[1].cell_nodes is 7, and no prism"},
      {{HX_CELL_LINE, 0, 1, (int32_t[]){1, 0}, 0, NULL},
       HX_ERROR_ARGUMENT,
       "blocks[1].cells[0][1] is 0, not 1 to 10"},
      {{HX_CELL_PRISM, 0, 1, prism, 1, "b"}, HX_ERROR_ARGUMENT, "give group 1 two names"},
      {{HX_CELL_TETRAHEDRON, 0, 1, cube, 0, NULL}, HX_ERROR_MESH, "element 2 is tangled"},
      {{HX_CELL_TETRAHEDRON, 0, 1, (int32_t[]){2, 9, 3, 9}, 0, NULL},
       HX_ERROR_MESH,
       "element 2 is collapsed: node 9"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    hx_mesh *mesh = NULL;
    assert_int_equal(
        make(2, (hx_cell_block[]){{HX_CELL_HEXAHEDRON, 0, 1, cube, 1, "a"}, cases[i].block}, &mesh),
        cases[i].status);
    if (!strstr(hx_context_message(context), cases[i].cause)) fail_msg("%s", hx_context_message(context));
    assert_null(mesh);
    assert_null(hx_context_next_warning(context));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_pure_mesh_is_not_split), cmocka_unit_test(blocks_make_groups),
      cmocka_unit_test(a_line_may_lie_along_any_axis), cmocka_unit_test(refusals_name_the_block_or_the_cell)};
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
