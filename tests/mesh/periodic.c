// Periodic links in files that Gmsh writes.
#include "support.h"

static void expect_periodic_box(const char *path, int dimension, int n, int directions) {
  hx_mesh *mesh = read_mesh(path);
  assert_true(info_of(mesh).periodic);
  for (int degree = 1; degree <= 4; degree++) {
    int64_t nodes = 1, inner = 1;
    for (int a = 0; a < dimension; a++) {
      nodes *= degree * n + (a >= directions);
      inner *= degree * n - (a >= directions);
    }
    assert_int_equal(expect_continuous(mesh, degree, fold_box), nodes);
    hx_space *space = space_on(mesh, degree, HX_GAUSS);
    assert_int_equal(count_marked(space, NULL), nodes - inner);
    hx_release(space);
  }
  hx_release(mesh);
}

static void check_box(int dimension, int n, int directions) {
  static const char *const names[] = {"0.msh", "1.msh", "2.msh", "3.msh", "order2.msh", "cells.msh"};
  const char *side = dimension == 3 ? "Surface" : "Curve", *cells = dimension == 3 ? "Volume" : "Surface";
  run_gmsh("n = %d; Include \"%s.geo\";\ndirections = %d;\n"
           "Periodic %s{xmax} = {xmin} Translate {1,0,0};\n"
           "If (directions > 1)\nPeriodic %s{ymin} = {ymax} Translate {0,-1,0};\nEndIf\n"
           "If (directions > 2)\nPeriodic Surface{zmax} = {zmin} Translate {0,0,1};\nEndIf\n"
           "Mesh 3; %s Save \"0.msh\"; %s Save \"1.msh\"; %s Save \"2.msh\"; %s Save \"3.msh\";"
           "Physical %s(1) = {1}; Save \"cells.msh\"; SetOrder 2; Save \"order2.msh\";\n"
           "If (n > 1)\nPartitionMesh 2;\nEndIf\nSave \"parts.msh\";",
           n, dimension == 3 ? "cube" : "square", directions, side, side, formats[0], formats[1], formats[2],
           formats[3], cells);
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    expect_periodic_box(names[i], dimension, n, directions);
  expect_periodic_box("parts.msh", dimension, n, directions);
  cut("0.msh", "no-map.msh", "Affine", "Affine");
  expect_periodic_box("no-map.msh", dimension, n, directions);
}

static void boxes_are_periodic_in_any_directions(void **state) {
  (void)state;
  for (int dimension = 2; dimension <= 3; dimension++)
    for (int n = 1; n <= 3; n++)
      for (int directions = 1; directions <= dimension; directions++) check_box(dimension, n, directions);
}

// Takes the plane x = 0 back to y = 0, by a quarter turn about the z axis.
static void fold_quarter(double x[3]) {
  if (x[0] > 1e-7) return;
  x[0] = x[1];
  x[1] = 0;
}

// The axis lies on the edge that the two sides share.
static void a_link_may_be_a_rotation(void **state) {
  (void)state;
  for (int dimension = 2; dimension <= 3; dimension++)
    for (int n = 1; n <= 2; n++) {
      run_gmsh("n = %d; Include \"%s.geo\";\nPeriodic %s{xmin} = {ymin} Rotate {{0,0,1}, {0,0,0}, Pi/2};"
               "Mesh 3; Save \"turned.msh\";",
               n, dimension == 3 ? "cube" : "square", dimension == 3 ? "Surface" : "Curve");
      hx_mesh *mesh = read_mesh("turned.msh");
      const int m = 3 * n, layers = dimension == 3 ? m + 1 : 1;
      assert_int_equal(expect_continuous(mesh, 3, fold_quarter), (m * (m + 1) + 1) * layers);
      assert_int_equal(summarize(mesh).boundary_nodes,
                       dimension == 3 ? 2 * m * (m - 1) + 2 * (m * (m + 1) + 1) : 2 * m);
      hx_release(mesh);
    }
}

static void unstructured_sides_are_linked(void **state) {
  (void)state;
  run_gmsh("Point(1) = {0,0,0,0.6}; Extrude {1,0,0} { Point{1}; } Extrude {0,1,0} { Curve{1}; }"
           "Periodic Curve{4} = {3} Translate {1,0,0}; Periodic Curve{2} = {1} Translate {0,1,0};"
           "Mesh.SubdivisionAlgorithm = 1; Mesh 2; Save \"torus.msh\";");
  hx_mesh *mesh = read_mesh("torus.msh");
  assert_int_equal(expect_continuous(mesh, 3, fold_box), 9 * info_of(mesh).elements); // as on any torus
  assert_int_equal(summarize(mesh).boundary_nodes, 0);
  hx_release(mesh);
}

int main(void) {
  if (!have_gmsh()) return SKIPPED;
  const struct CMUnitTest tests[] = {cmocka_unit_test(boxes_are_periodic_in_any_directions),
                                     cmocka_unit_test(a_link_may_be_a_rotation),
                                     cmocka_unit_test(unstructured_sides_are_linked)};
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
