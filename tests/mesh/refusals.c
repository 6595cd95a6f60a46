// Files that are refused, each with its name, the place and the cause.
#include "support.h"

#include <stdlib.h>
#include <string.h>

static void expect_refusal(const char *path, hx_status status, const char *cause) {
  hx_mesh *mesh = NULL;
  assert_int_equal(hx_mesh_read(context, path, &mesh), status);
  assert_null(mesh);
  const char *message = hx_context_message(context);
  if (!strstr(message, path) || !strstr(message, cause)) fail_msg("no \"%s\" in: %s", cause, message);
}

static void other_files(void **state) {
  (void)state;
  expect_refusal("missing.msh", HX_ERROR_FILE, "No such file");
  expect_refusal(".", HX_ERROR_FILE, "directory");
  expect_refusal("cube.geo", HX_ERROR_MESH, ".geo script");
  static const char *const cases[][2] = {{"", "empty"},
                                         {"(0 \"GAMBIT to Fluent File\")\n(2 3)\n", "Fluent"},
                                         {"solid part\n", "not a Gmsh mesh"},
                                         {"$Comments\n$EndComments\n", "no $MeshFormat"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    save_text("other.msh", cases[i][0]);
    expect_refusal("other.msh", HX_ERROR_MESH, cases[i][1]);
  }
  run_gmsh("n = 1; Include \"square.geo\";\nSave \"unmeshed.msh\"; Mesh 2; Mesh.MshFileVersion = 3; Save "
           "\"3.msh\";");
  expect_refusal("unmeshed.msh", HX_ERROR_MESH, "no cells");
  expect_refusal("3.msh", HX_ERROR_MESH, "line 2: Gmsh format 3.0 is not supported; save it");
}

#define TRIANGLES "Point(1) = {0,0,0,1}; Extrude {1,0,0} { Point{1}; } Extrude {0,1,0} { Curve{1}; }"

static void other_cells(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {TRIANGLES "Extrude {0,0,1} { Surface{5}; } Transfinite Surface{5}; Recombine Surface{5}; Mesh 3;",
       "pyramids"},
      {"n = 2; Include \"cube.geo\";\nPhysical Surface(1) = {xmin, zmin}; Mesh 3;", "only the boundary"},
      {"n = 2; Include \"square.geo\";\nPhysical Curve(1) = {1:4}; Mesh 2;", "only the boundary"},
      {"Point(1) = {1,0,0}; Extrude {0,1,0} { Point{1}; Layers{2}; }"
       "Extrude {{0,1,0}, {0,0,0}, 1} { Curve{1}; Layers{2}; Recombine; } Mesh 2;",
       "curved"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    run_gmsh("%s %s Save \"2.msh\"; %s Save \"4.msh\";", cases[i][0], formats[0], formats[3]);
    expect_refusal("2.msh", HX_ERROR_MESH, cases[i][1]);
    expect_refusal("4.msh", HX_ERROR_MESH, cases[i][1]);
  }
}

//  4 - 5 - 6
//  |   |   |
//  1 - 2 - 3
static const char two_squares[] =
    "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n"
    "$Nodes\n6\n1 0 0 0\n2 1 0 0\n3 2 0 0\n4 0 1 0\n5 1 1 0\n6 2 1 0\n$EndNodes\n"
    "$Elements\n2\n11 3 2 0 1 1 2 5 4\n12 3 2 0 1 2 3 6 5\n$EndElements\n";

#define LINK(text) "$EndElements\n$Periodic\n1\n" text "$EndPeriodic\n"

static void bad_cells_and_bad_text(void **state) {
  (void)state;
  static const char *const cases[][3] = {
      {"2 3 6 5", "2 3 5 6", "line 16: element 12 is tangled"},
      {"6 2 1 0", "6 1.2 0.2 0", "element 12 is tangled"},
      {" 1 0\n", " 0 0\n", "element 11 is tangled"},
      {"3 2 0 0\n4 0 1 0\n5 1 1 0\n6 2", "3 0.5 0 0\n4 0 1 0\n5 1 1 0\n6 0.5",
       "elements 11 and 12 are tangled"},
      {"2 3 6 5", "2 3 5 5", "element 12 is collapsed"},
      {"2 3 6 5", "2 3 9 5", "line 16: element 12 uses node 9"},
      {"12 3 2 0 1 2 3 6 5", "12 16 2 0 1 2 3 6 5 1 1 1 1", "element 12 has order 2"},
      {"12 3", "12 200", "element type 200"},
      {"6 2 1 0", "6 2 nan 0", "line 11: a coordinate of node 6 is not finite"},
      {"6 2 1 0", "6 2,5 1 0", "line 11: expected a number in $Nodes, and found \"2,5\""},
      {"6 2 1 0", "5 2 1 0", "node 5 is listed twice"},
      {"$Nodes\n6", "$Nodes\n7\n6 2.00001 1 0",
       "node 6 is listed twice, at different positions, 1e-05 apart"},
      {"6 2 1 0", "6 2 1 1e-5", "even z runs from 0 to 1e-05"},
      {"$Nodes\n6", "$Nodes\n5", "expected $EndNodes"},
      {"$Nodes\n6", "$Nodes\n9000000000000000000", "found \"$EndNodes\""},
      {"$Elements\n2", "$Elements\n-2", "expected a count"},
      {"$EndElements\n", LINK("1 2 1\n2\n3 1\n6 5\n"), "takes a face of element 12 to no face"},
      {"$EndElements\n", LINK("1 2 1\n2\n3 1\n3 4\n"), "node 3 two masters"},
      {"$EndElements\n", LINK("2 2 1\n4\n2 1\n3 2\n5 4\n6 5\n"), "joins whole cells"}};
  save_text("good.msh", two_squares);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    replace("good.msh", "bad.msh", cases[i][0], cases[i][1]);
    expect_refusal("bad.msh", HX_ERROR_MESH, cases[i][2]);
  }

  // A straight angle is not a tangle.
  replace("good.msh", "straight.msh", "6 2 1 0", "6 1.5 0.5 0");
  expect_near(summarize_file("straight.msh").volume, 1.5, 1e-14);

  // The sides of this link have no common translation.
  replace("straight.msh", "sides.msh", "$Elements\n2\n", "$Elements\n4\n1 1 2 0 1 1 4\n2 1 2 0 2 3 6\n");
  replace("sides.msh", "bad.msh", "$EndElements\n", LINK("1 2 1\n0\n"));
  expect_refusal("bad.msh", HX_ERROR_MESH, "a periodic link lists no nodes");
}

static void push_middle_out(double x[3]) {
  if (x[0] > 0.4 && x[0] < 0.6 && x[1] > 0.4 && x[1] < 0.6 && x[2] > 0.4 && x[2] < 0.6) x[0] = 0.9;
}

static void a_cell_tangled_away_from_its_corners(void **state) {
  (void)state;
  run_gmsh(
      "n = 1; Include \"cube.geo\";\nPhysical Volume(1) = {1}; %s Mesh 3; SetOrder 2; Save \"cube.msh\";",
      formats[0]);
  move_nodes("cube.msh", "bad.msh", push_middle_out);
  expect_refusal("bad.msh", HX_ERROR_MESH, "element 1 is tangled");
}

static void every_truncation(void **state) {
  (void)state;
  for (int f = 0; f < 4; f++) {
    run_gmsh(
        "n = 1; Include \"square.geo\";\nPhysical Surface(\"all\") = {1}; %s Mesh 2; Save \"whole.msh\";",
        formats[f]);
    size_t size = 0;
    char *bytes = load("whole.msh", &size);
    for (size_t length = 1; length < size - 1; length++) {
      save("short.msh", bytes, length);
      expect_refusal("short.msh", HX_ERROR_MESH, "truncated");
    }
    save("short.msh", bytes, size - 20);
    expect_refusal("short.msh", HX_ERROR_MESH, f % 2 ? ", byte " : ", line ");
    free(bytes);
  }
}

int main(void) {
  if (!have_gmsh()) return SKIPPED;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(other_files), cmocka_unit_test(other_cells), cmocka_unit_test(bad_cells_and_bad_text),
      cmocka_unit_test(a_cell_tangled_away_from_its_corners), cmocka_unit_test(every_truncation)};
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
