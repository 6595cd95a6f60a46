// Files as Gmsh writes them, and as people then keep them.
#include "support.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const summary unit_square = {4, 49, 24, 1, 1. / 6}, unit_cube = {8, 343, 218, 1, 1. / 24};

// The number 1 is used in all four dimensions, and the cells and the side xmin are in two groups.
#define GROUPED_CUBE                                                                                         \
  "n = 2; Include \"cube.geo\";\n"                                                                           \
  "Physical Point(\"corner\", 1) = {1}; Physical Curve(\"edge\", 1) = {-3};"                                 \
  "Physical Surface(\"entrée d'air\", 1) = {xmin}; Physical Surface(7) = {xmin, xmax};"                      \
  "Physical Volume(\"fluid\", 1) = {1}; Physical Volume(\"all\", 9) = {1}; Mesh 3;"

static void expect_grouped_cube(const char *path) {
  static const struct {
    const char *word;
    int nodes;
  } groups[] = {{"corner", 1}, {"edge", 7},    {"entrée d'air", 49}, {"1", 49},
                {"7", 98},     {"fluid", 343}, {"all", 343},         {"9", 343}};
  hx_mesh *mesh = read_mesh(path);
  expect_summary(summarize(mesh), unit_cube);
  assert_int_equal(expect_continuous(mesh, 3, NULL), 343);
  hx_space *space = space_on(mesh, 3, HX_GAUSS);
  for (size_t g = 0; g < sizeof groups / sizeof *groups; g++)
    assert_int_equal(count_marked(space, groups[g].word), groups[g].nodes);
  hx_release(space);
  hx_release(mesh);
}

static void every_format_gives_the_same_mesh_and_groups(void **state) {
  (void)state;
  for (int f = 0; f < 4; f++) {
    run_gmsh(GROUPED_CUBE
             "%s Save \"plain.msh\"; SetOrder 3; Mesh.SaveParametric = 1; Save \"parametric.msh\";"
             "Mesh.SaveParametric = 0; Delete Meshes; Mesh 3; Mesh.PartitionCreateGhostCells = 1;"
             "PartitionMesh 3; Save \"parts.msh\"; Mesh.SaveAll = 1; Save \"all.msh\";",
             formats[f]);
    expect_grouped_cube("plain.msh");
    expect_grouped_cube("parametric.msh");
    expect_grouped_cube("parts.msh");
    expect_summary(summarize_file("all.msh"), unit_cube);
  }
}

// A map in the serendipity space of the order in use, so that every cell type holds it exactly.
static int bend_dimension, bend_order;

static void bend(double x[3]) {
  const double from[3] = {x[0], x[1], x[2]};
  for (int a = 0; a < bend_dimension; a++) {
    double term = 0.2 / bend_order * pow(from[(a + 1) % bend_dimension], bend_order);
    for (int b = 2; b <= bend_dimension; b++) term *= 0.5 + from[(a + b) % bend_dimension] / 2;
    x[a] += term;
  }
}

static double *points_of(const char *path, int order, int64_t *points) {
  hx_mesh *mesh = read_mesh(path);
  assert_int_equal(info_of(mesh).order, order);
  hx_space *space = space_on(mesh, 2, HX_GAUSS);
  *points = hx_space_points(space);
  double *x = geometry_of(space, HX_POINT_COORDINATES, info_of(mesh).dimension * *points);
  hx_release(space);
  hx_release(mesh);
  return x;
}

// One node out of place, or one wrongly filled in, would move points.
static void expect_bent(const char *path, const double *straight) {
  int64_t points = 0;
  move_nodes(path, "bent.msh", bend);
  double *bent = points_of("bent.msh", bend_order, &points);
  for (int64_t q = 0; q < points; q++) {
    double x[3] = {0};
    for (int a = 0; a < bend_dimension; a++) x[a] = straight[a * points + q];
    bend(x);
    for (int a = 0; a < bend_dimension; a++) expect_near(bent[a * points + q], x[a], 1e-10);
  }
  free(bent);
}

static void every_order_has_its_nodes_in_place(void **state) {
  (void)state;
  static const char *const models[3] = {"Point(1) = {0,0,0}; Point(2) = {1,0,0}; Line(1) = {1,2};",
                                        "n = 2; Include \"square.geo\";\n", "n = 1; Include \"cube.geo\";\n"};
  for (bend_dimension = 1; bend_dimension <= 3; bend_dimension++) {
    const int highest = bend_dimension == 3 ? 9 : 10;
    run_gmsh(
        "%s %s Mesh %d; Mesh.SecondOrderLinear = 1;\nFor i In {0:1}\nFor p In {1:%d}\n"
        "Mesh.SecondOrderIncomplete = i; SetOrder 1; SetOrder p; Save Sprintf(\"order%%g-%%g.msh\", p, i);\n"
        "EndFor\nEndFor",
        models[bend_dimension - 1], formats[0], bend_dimension, highest);
    int64_t points = 0;
    double *straight = points_of("order1-0.msh", 1, &points);
    for (bend_order = 1; bend_order <= highest; bend_order++)
      for (int incomplete = 0; incomplete < 2; incomplete++) {
        char path[40];
        snprintf(path, sizeof path, "order%d-%d.msh", bend_order, incomplete);
        expect_bent(path, straight);
      }
    free(straight);
  }
}

static void text_may_be_untidy(void **state) {
  (void)state;
  static const char *const edits[][2] = {
      {"\n", "\r\n"},
      {"\n", "\r"},
      {"\n", " \t\n\n  "},
      {"$EndElements\n", "$EndElements"},
      {"$MeshFormat\n", "\xEF\xBB\xBF$MeshFormat\n"},
      {"$MeshFormat\n", "$Comments\nfor $5, see $Nodes\n$EndComments\n$MeshFormat\n"},
      {"$EndNodes\n", "$EndNodes\nstray words\n$Unknown\n1 2 3\n$EndUnknown\n"}};
  for (int f = 0; f < 4; f += 2) {
    run_gmsh(GROUPED_CUBE "%s Save \"clean.msh\";", formats[f]);
    for (size_t i = 0; i < sizeof edits / sizeof *edits; i++) {
      replace("clean.msh", "edited.msh", edits[i][0], edits[i][1]);
      expect_grouped_cube("edited.msh");
    }
  }
  cut("clean.msh", "edited.msh", "$Entities", "$EndEntities");
  expect_summary(summarize_file("edited.msh"), unit_cube);
}

static void the_locale_changes_nothing(void **state) {
  (void)state;
  run_program((char *[]){"localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./comma", NULL}, "localedef.log");
  setenv("LOCPATH", ".", 1);
  const bool installed = setlocale(LC_NUMERIC, "comma");
  unsetenv("LOCPATH");
  if (!installed) skip(); // Debian's package locales has the source
  hx_mesh *mesh = NULL;
  const hx_status status = hx_mesh_read(context, EXAMPLE_MESHES "/elbow.msh", &mesh);
  const double half = strtod("0,5", NULL);
  setlocale(LC_NUMERIC, "C");
  SUCCEEDS(status);
  expect_near(half, 0.5, 0);
  expect_near(summarize(mesh).volume, summarize_file(EXAMPLE_MESHES "/elbow.msh").volume, 0);
  hx_release(mesh);
}

static double scale;

static void rescale(double x[3]) {
  for (int a = 0; a < 3; a++) x[a] *= scale;
}

static void mirror_and_lift(double x[3]) {
  x[0] = 1 - x[0];
  x[2] = 1e6 + 1e-10 * x[1]; // a plane, to rounding
}

static void mirror(double x[3]) { x[2] = 1 - x[2]; }

static void size_position_and_handedness_do_not_matter(void **state) {
  (void)state;
  run_gmsh("n = 2; Include \"square.geo\";\n%s Mesh 2; SetOrder 3; Save \"square.msh\";", formats[0]);
  move_nodes("square.msh", "moved.msh", mirror_and_lift);
  expect_summary(summarize_file("moved.msh"), unit_square);
  run_gmsh(GROUPED_CUBE "%s SetOrder 2; Save \"cube.msh\";", formats[0]);
  move_nodes("cube.msh", "moved.msh", mirror);
  expect_grouped_cube("moved.msh");
  for (int power = -9; power <= 9; power += 18) {
    scale = pow(10, power);
    move_nodes("cube.msh", "moved.msh", rescale);
    hx_mesh *mesh = read_mesh("moved.msh");
    expect_summary(summarize(mesh), (summary){8, 343, 218, pow(scale, 3), pow(scale, 9) / 24});
    expect_near(info_of(mesh).lower[1], 0, 0);
    expect_near(info_of(mesh).upper[2], scale, 0);
    hx_release(mesh);
  }
}

static void strays_are_passed_over_and_inner_faces_are_not_boundary(void **state) {
  (void)state;
  for (int f = 0; f < 4; f++) {
    run_gmsh(
        "n = 2; Include \"square.geo\";\n"
        "a[] = Extrude {0,0,0.5} { Surface{1}; Layers{1}; Recombine; };"
        "b[] = Extrude {0,0,0.5} { Surface{a[0]}; Layers{1}; Recombine; };"
        "Point(100) = {5,5,5}; Line(100) = {100,2}; Line(101) = {3,100};"
        "Curve Loop(100) = {100,2,101}; Plane Surface(100) = {100};"
        "Physical Surface(\"fin\") = {100}; Physical Curve(\"wire\") = {100}; Physical Point(50) = {100};"
        "Physical Surface(\"middle\") = {a[0]}; Physical Volume(\"low\") = {a[1]}; Physical Volume(60) = "
        "{b[1]};"
        "%s Mesh 3; Save \"strays.msh\";",
        formats[f]);
    hx_mesh *mesh = read_mesh("strays.msh");
    expect_summary(summarize(mesh), unit_cube);
    expect_near(info_of(mesh).upper[0], 1, 1e-12);
    hx_space *space = space_on(mesh, 3, HX_GAUSS);
    assert_int_equal(count_marked(space, "middle"), 49);
    assert_int_equal(count_marked(space, "low"), 4 * 49);
    bool marks[343] = {0};
    assert_int_equal(hx_space_mark(space, "wire", marks), HX_ERROR_ARGUMENT);
    assert_non_null(strstr(hx_context_message(context), "holds no cell"));
    assert_int_equal(hx_space_mark(space, "inlet", marks), HX_ERROR_ARGUMENT);
    assert_non_null(strstr(hx_context_message(context), "\"middle\" (surfaces)"));
    assert_non_null(strstr(hx_context_message(context), "60 (volumes)"));
    hx_release(space);
    hx_release(mesh);
  }
}

static void subdivided_tetrahedra_are_continuous(void **state) {
  (void)state;
  run_gmsh("Point(1) = {0,0,0,0.6}; Extrude {1,0,0} { Point{1}; } Extrude {0,1,0} { Curve{1}; }"
           "Extrude {0,0,1} { Surface{5}; } Mesh.SubdivisionAlgorithm = 2; Mesh 3; Save \"split.msh\";");
  hx_mesh *mesh = read_mesh("split.msh");
  const int64_t elements = info_of(mesh).elements;
  expect_near(summarize(mesh).moment, 1. / 24, 1e-12);
  assert_true(elements > 50);

  // Euler's formula for a ball, from the counts V + E (p - 1) + F (p - 1)^2 + C (p - 1)^3 at degree p.
  const int64_t v = expect_continuous(mesh, 1, NULL);
  const int64_t e_f = expect_continuous(mesh, 2, NULL) - v - elements;
  const int64_t f = (expect_continuous(mesh, 3, NULL) - v - 8 * elements) / 2 - e_f;
  assert_int_equal(v - (e_f - f) + f - elements, 1);
  hx_release(mesh);
}

static void the_example_is_a_bent_pipe(void **state) {
  (void)state;
  hx_mesh *mesh = read_mesh(EXAMPLE_MESHES "/elbow.msh");
  const double pi = acos(-1);
  expect_near(summarize(mesh).volume, 1.5 * pi * pi, 0.02);
  hx_space *space = space_on(mesh, 2, HX_GAUSS);
  const int64_t nodes = hx_space_nodes(space);
  double *x = geometry_of(space, HX_NODE_COORDINATES, 3 * nodes), *y = x + nodes, *z = y + nodes;
  bool *inlet = marks_of(space, "inlet"), *outlet = marks_of(space, "outlet"),
       *wall = marks_of(space, "wall");
  for (int64_t i = 0; i < nodes; i++) {
    assert_int_equal(inlet[i], y[i] < 1e-9);
    assert_int_equal(outlet[i], x[i] < 1e-9);
    assert_int_equal(wall[i], hypot(hypot(x[i], y[i]) - 3, z[i]) > 0.99);
  }
  free(wall);
  free(outlet);
  free(inlet);
  free(x);
  hx_release(space);
  hx_release(mesh);
}

int main(void) {
  if (!have_gmsh()) return SKIPPED;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_format_gives_the_same_mesh_and_groups),
      cmocka_unit_test(every_order_has_its_nodes_in_place),
      cmocka_unit_test(text_may_be_untidy),
      cmocka_unit_test(the_locale_changes_nothing),
      cmocka_unit_test(size_position_and_handedness_do_not_matter),
      cmocka_unit_test(strays_are_passed_over_and_inner_faces_are_not_boundary),
      cmocka_unit_test(subdivided_tetrahedra_are_continuous),
      cmocka_unit_test(the_example_is_a_bent_pipe)};
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
