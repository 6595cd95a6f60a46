// Triangles, tetrahedra, prisms and mixtures.
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The unit square as a quadrilateral beside two triangles, and the unit cube as a hexahedron beside two
// prisms, or as six tetrahedra. Every cell is affine.
#define STRIP                                                                                                \
  "Point(1) = {0,0,0}; Extrude {0,1,0} { Point{1}; Layers{1}; }"                                             \
  "a[] = Extrude {0.5,0,0} { Curve{1}; Layers{1}; Recombine; };"                                             \
  "b[] = Extrude {0.5,0,0} { Curve{a[0]}; Layers{1}; };"
static const struct {
  const char *script;
  int dimension, max_order, elements; // Gmsh takes minutes over solids of the highest orders
  const char *warning;
} models[] = {{STRIP, 2, 10, 10, "2 triangles and 1 quadrilateral were split into 10 quadrilaterals"},
              {STRIP "Extrude {0,0,1} { Surface{a[1], b[1]}; Layers{1}; Recombine; }", 3, 5, 20,
               "2 prisms and 1 hexahedron were split into 20 hexahedra"},
              {"Point(1) = {0,0,0}; Extrude {1,0,0} { Point{1}; Layers{1}; }"
               "Extrude {0,1,0} { Curve{1}; Layers{1}; } Extrude {0,0,1} { Surface{5}; Layers{1}; }",
               3, 6, 24, "6 tetrahedra were split into 24 hexahedra"}};

static hx_mesh *read_split(const char *path, const char *warning) {
  hx_mesh *mesh = NULL;
  SUCCEEDS(hx_mesh_read(context, path, &mesh));
  const char *text = hx_context_next_warning(context);
  if (!text || !strstr(text, warning)) fail_msg("no \"%s\" in: %s", warning, text ? text : "");
  text = hx_context_next_warning(context);
  if (text) fail_msg("%s", text);
  return mesh;
}

// The positions [dimension][element][point] of evenly spaced points, and their count.
static double *sample(hx_space *space, int dimension, int points, int64_t *count) {
  *count = hx_restriction_elements(hx_space_restriction(space)) * (int64_t)pow(points, dimension);
  double *x = calloc((size_t)(dimension * *count), sizeof *x);
  hx_vector *u = NULL, *positions = NULL, *values = NULL;
  SUCCEEDS(hx_vector_create(context, HX_F64, hx_space_nodes(space), &u));
  SUCCEEDS(hx_vector_create(context, HX_F64, *count, &values));
  SUCCEEDS(hx_vector_borrow(context, HX_F64, dimension * *count, HX_HOST, x, &positions));
  SUCCEEDS(hx_space_sample(space, points, u, positions, values));
  hx_release(values);
  hx_release(positions);
  hx_release(u);
  return x;
}

static int bend_degree;

// A polynomial of that total degree, with every term, which keeps z = 0.
static void bend(double x[3]) {
  const double t = pow((0.3 + x[0] + 0.8 * x[1] + 0.6 * x[2]) / 2.7, bend_degree);
  const double s = pow((1.7 - 0.7 * x[0] + x[1] - 0.9 * x[2]) / 2.7, bend_degree - 1);
  x[2] += 0.05 * x[2] * s;
  x[1] += 0.07 * x[0] * s;
  x[0] += 0.1 * t;
}

static void expect_bent(hx_mesh *bent, hx_mesh *straight) {
  const int d = info_of(bent).dimension;
  hx_space *spaces[2] = {space_on(bent, 1, HX_GAUSS), space_on(straight, 1, HX_GAUSS)};
  int64_t count = 0;
  double *found = sample(spaces[0], d, 4, &count), *x = sample(spaces[1], d, 4, &count);
  for (int64_t q = 0; q < count; q++) {
    double expected[3] = {x[q], x[count + q], d == 3 ? x[2 * count + q] : 0};
    bend(expected);
    for (int a = 0; a < d; a++) expect_near(found[a * count + q], expected[a], 1e-9);
  }
  free(found);
  free(x);
  for (int i = 0; i < 2; i++) hx_release(spaces[i]);
}

// Gmsh puts the nodes in their places, and a map that the cells can hold moves them. A node out of order, or
// a piece of too low an order, would then miss the map. An incomplete cell holds every quadratic.
static void every_type_keeps_its_geometry(void **state) {
  (void)state;
  for (size_t m = 0; m < sizeof models / sizeof *models; m++) {
    run_gmsh("%s %s Mesh.SecondOrderLinear = 1; Mesh 3;\n"
             "For incomplete In {0:1}\n For p In {1:%d}\n"
             "Mesh.SecondOrderIncomplete = incomplete; SetOrder 1; SetOrder p;"
             "Save Sprintf(\"%%g-%%g.msh\", incomplete, p);\n EndFor\n EndFor",
             models[m].script, formats[0], models[m].max_order);
    hx_mesh *straight = read_split("0-1.msh", models[m].warning);
    assert_int_equal(info_of(straight).elements, models[m].elements);
    expect_near(summarize(straight).moment, models[m].dimension == 2 ? 1.0 / 6 : 1.0 / 24, 1e-13);
    for (int incomplete = 0; incomplete < 2; incomplete++)
      for (int order = 2; order <= models[m].max_order; order++) {
        char path[32];
        snprintf(path, sizeof path, "%d-%d.msh", incomplete, order);
        bend_degree = incomplete ? 2 : order;
        move_nodes(path, "bent.msh", bend);
        hx_mesh *bent = read_split("bent.msh", models[m].warning);
        assert_int_equal(info_of(bent).order, order);
        expect_bent(bent, straight);
        assert_int_equal(summarize(bent).nodes, summarize(straight).nodes);
        hx_release(bent);
      }
    hx_release(straight);
  }
}

static void warp_and_mirror(double x[3]) {
  x[0] = -x[0] - 0.1 * sin(2 * x[1] + x[2]);
  x[2] += 0.1 * cos(x[0] + 2 * x[1]);
}

// Evenly spaced points are the geometry's nodes, so neighbours must agree there to the bit.
static void neighbours_share_their_nodes(void **state) {
  (void)state;
  for (int m = 1; m <= 2; m++)
    for (int incomplete = 0; incomplete < 2; incomplete++) {
      run_gmsh("%s %s Mesh 3; Mesh.SecondOrderIncomplete = %d; SetOrder 4; Save \"4.msh\";", models[m].script,
               formats[0], incomplete);
      move_nodes("4.msh", "warped.msh", warp_and_mirror);
      hx_mesh *mesh = read_split("warped.msh", models[m].warning);
      hx_space *space = space_on(mesh, 4, HX_GAUSS);
      const int32_t *offsets = hx_restriction_offsets(hx_space_restriction(space));
      int64_t count = 0, *first = calloc((size_t)hx_space_nodes(space), sizeof *first);
      double *x = sample(space, 3, 5, &count);
      for (int64_t q = count - 1; q >= 0; q--) first[offsets[q]] = q;
      for (int64_t q = 0; q < 3 * count; q++)
        assert_memory_equal(&x[q], &x[q - q % count + first[offsets[q % count]]], sizeof *x);
      assert_int_equal(count_marked(space, NULL), m == 1 ? 16 * 44 + 2 : 16 * 36 + 2);
      free(x);
      free(first);
      hx_release(space);
      hx_release(mesh);
    }
}

// A group must hold just the nodes in its box.
static void expect_group(hx_space *space, const char *group, const double lower[3], const double upper[3]) {
  const int64_t nodes = hx_space_nodes(space);
  double *x = geometry_of(space, HX_NODE_COORDINATES, 3 * nodes);
  bool *marks = marks_of(space, group);
  for (int64_t i = 0; i < nodes; i++) {
    bool inside = true;
    for (int a = 0; a < 3; a++)
      inside &= x[a * nodes + i] > lower[a] - 1e-9 && x[a * nodes + i] < upper[a] + 1e-9;
    assert_int_equal(marks[i], inside);
  }
  free(marks);
  free(x);
}

static void groups_of_every_dimension_carry_over(void **state) {
  (void)state;
  run_gmsh(
      STRIP
      "c[] = Extrude {0,0,1} { Surface{a[1], b[1]}; Layers{2}; Recombine; };"
      "d[] = Extrude {0,0,1} { Surface{c[6]}; };"
      "Physical Volume(1) = {1:3}; Physical Volume(2) = {2}; Physical Volume(3) = {3};"
      "Physical Surface(4) = {a[1], b[1]}; Physical Surface(5) = {c[6]}; Physical Surface(6) = {c[4]};"
      "Physical Curve(7) = {1}; Physical Point(8) = {2};"
      "Mesh 3; %s Save \"0.msh\"; SetOrder 2; %s Save \"1.msh\"; %s Save \"2.msh\";"
      "Mesh.MshFileVersion = 1; Mesh.Binary = 0; Save \"3.msh\"; Mesh.MshFileVersion = 4; Save \"4.msh\";",
      formats[0], formats[1], formats[3]);
  static const double boxes[8][2][3] = {
      {{0, 0, 0}, {1, 1, 2}},   {{0.5, 0, 0}, {1, 1, 1}},   {{0.5, 0, 1}, {1, 1, 2}}, {{0, 0, 0}, {1, 1, 0}},
      {{0.5, 0, 1}, {1, 1, 1}}, {{0.5, 0, 0}, {0.5, 1, 1}}, {{0, 0, 0}, {0, 1, 0}},   {{0, 1, 0}, {0, 1, 0}}};
  for (int file = 0; file < 5; file++) {
    hx_mesh *mesh =
        read_split((char[]){(char)('0' + file), '.', 'm', 's', 'h', 0}, "4 prisms and 2 hexahedra");
    expect_near(summarize(mesh).volume, 1.5, 1e-12);
    hx_space *space = space_on(mesh, 3, HX_GAUSS);
    for (int g = 0; g < 8; g++) expect_group(space, (char[]){(char)('1' + g), 0}, boxes[g][0], boxes[g][1]);
    hx_release(space);
    hx_release(mesh);
  }
}

// On a torus, vertices - edges + faces - cells is 0, which fixes the count of nodes.
static void periodic_links_carry_over(void **state) {
  (void)state;
  run_gmsh("n = 2; Include \"square.geo\";\nDelete { Surface{1}; } Plane Surface(2) = {1};"
           "Periodic Curve{xmax} = {xmin} Translate {1,0,0}; Periodic Curve{ymax} = {ymin} Translate {0,1,0};"
           "Mesh 2; Save \"0.msh\"; SetOrder 3; %s Save \"1.msh\";",
           formats[1]);
  for (int file = 0; file < 2; file++) {
    hx_mesh *mesh = read_split(file ? "1.msh" : "0.msh", "triangles were split");
    assert_int_equal(expect_continuous(mesh, 3, fold_box), 9 * info_of(mesh).elements);
    assert_int_equal(summarize(mesh).boundary_nodes, 0);
    hx_release(mesh);
  }

  // One cube of six tetrahedra, linked to itself in all directions.
  FILE *out = open_file("cube.msh", "w");
  fputs("$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n8\n", out);
  for (int v = 0; v < 8; v++) fprintf(out, "%d %d %d %d\n", v, v & 1, v >> 1 & 1, v >> 2);
  fputs("$EndNodes\n$Elements\n6\n1 4 0 0 1 3 7\n2 4 0 1 0 5 7\n3 4 0 7 3 2 0\n4 4 0 0 2 6 7\n5 4 0 4 5 7 0\n"
        "6 4 0 0 4 6 7\n$EndElements\n$Periodic\n3\n2 2 1\n4\n1 0\n3 2\n5 4\n7 6\n2 4 3\n4\n2 0\n3 1\n6 4\n7 "
        "5\n"
        "2 6 5\n4\n4 0\n5 1\n6 2\n7 3\n$EndPeriodic\n",
        out);
  fclose(out);
  hx_mesh *mesh = read_split("cube.msh", "6 tetrahedra");
  assert_int_equal(expect_continuous(mesh, 1, fold_box), 1 + 7 + 12 + 6); // a vertex, edges, faces and cells
  assert_int_equal(expect_continuous(mesh, 3, fold_box), 26 + 2 * 74 + 4 * 72 + 8 * 24);
  assert_int_equal(summarize(mesh).boundary_nodes, 0);
  hx_release(mesh);

  // The two sides now have different diagonals.
  replace("cube.msh", "bad.msh", "1 0\n3 2\n5 4\n7 6", "1 2\n3 0\n5 6\n7 4");
  assert_int_equal(hx_mesh_read(context, "bad.msh", &mesh), HX_ERROR_MESH);
  assert_non_null(strstr(hx_context_message(context), "to no face of the mesh"));
}

#define HEAD "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n"

// Two make the unit square, and the third lies to its right.
static const char three_triangles[] = HEAD "$Nodes\n6\n10 0 0 0\n20 1 0 0\n30 2 0 0\n40 0 1 0\n50 1 1 0\n"
                                           "60 1 1 0\n$EndNodes\n$Elements\n3\n300 2 0 20 30 50\n"
                                           "100 2 0 50 10 20\n200 2 0 10 50 40\n$EndElements\n";

static void pieces_follow_the_tags_and_the_corners(void **state) {
  (void)state;
  save_text("three.msh", three_triangles);
  hx_mesh *mesh = read_split("three.msh", "3 triangles were split into 9 quadrilaterals");
  hx_space *space = space_on(mesh, 1, HX_LOBATTO);
  double *x = geometry_of(space, HX_POINT_COORDINATES, 2 * 9 * 4);
  static const double corners[9][2] = {{1, 1}, {0, 0}, {1, 0}, {0, 0}, {1, 1},
                                       {0, 1}, {1, 0}, {2, 0}, {1, 1}};
  for (int e = 0; e < 9; e++)
    for (int a = 0; a < 2; a++) expect_near(x[36 * a + 4 * e], corners[e][a], 1e-15);
  free(x);
  hx_release(space);
  hx_release(mesh);
}

static void messages_name_the_tags_of_the_file(void **state) {
  (void)state;
  static const char *const cases[][3] = {
      {"30 2 0 0", "30 1 2 0", "line 15: element 300 is tangled"},
      {"30 2 0 0", "30 0.5 0.1 0", "elements 100 and 300 are tangled"},
      {"20 30 50", "20 30 20", "element 300 is collapsed: node 20"},
      {"20 30 50", "20 30 60", "elements 100 and 300 coincide: nodes 50 and 60"},
      {"20 30 50", "20 30 70", "hanging node 70, at (1, 0.5, 0), is a corner of element 300"},
      {"20 30 50", "20 30 80", "hanging node 80, at (1, 0.7, 0), is a corner of element 300"}};
  save_text("three.msh", three_triangles);
  replace("three.msh", "three.msh", "$Nodes\n6\n", "$Nodes\n8\n");
  replace("three.msh", "more.msh", "60 1 1 0\n", "60 1 1 0 70 1 0.5 0 80 1 0.7 0\n");
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    replace("more.msh", "bad.msh", cases[i][0], cases[i][1]);
    hx_mesh *mesh = NULL;
    const bool is_read = hx_mesh_read(context, "bad.msh", &mesh) == HX_SUCCESS;
    if (is_read) assert_non_null(strstr(hx_context_next_warning(context), "were split"));
    const char *message = is_read ? hx_context_next_warning(context) : hx_context_message(context);
    if (!message || !strstr(message, cases[i][2]))
      fail_msg("no \"%s\" in: %s", cases[i][2], message ? message : "");
    assert_null(hx_context_next_warning(context));
    hx_release(mesh);
  }
}

// Two curved triangles around a lens, whose upper side is a group.
static void a_lens_stays_open(void **state) {
  (void)state;
  save_text("lens.msh",
            HEAD "$Nodes\n10\n1 -1 0 0\n2 1 0 0\n3 0 2 0\n4 0 -2 0\n5 0 0.3 0\n6 0 -0.3 0\n"
                 "7 0.5 1 0\n8 -0.5 1 0\n9 0.5 -1 0\n10 -0.5 -1 0\n$EndNodes\n"
                 "$Elements\n3\n1 9 0 1 2 4 6 9 10\n2 9 0 1 2 3 5 7 8\n3 8 1 1 2 1 5\n$EndElements\n");
  hx_mesh *mesh = read_split("lens.msh", "2 triangles");
  const summary found = summarize(mesh);
  expect_near(found.volume, 4 - 0.8, 1e-13);
  assert_int_equal(found.boundary_nodes, 2 * 18 - 2);
  hx_space *space = space_on(mesh, 1, HX_GAUSS);
  double *x = geometry_of(space, HX_NODE_COORDINATES, 2 * 12);
  bool *marks = marks_of(space, "1");
  for (int i = 0; i < 12; i++) assert_int_equal(marks[i], fabs(x[12 + i] - 0.15) < 0.16);
  free(marks);
  free(x);
  hx_release(space);
  hx_release(mesh);

  replace("lens.msh", "unclear.msh", "3 8 1 1 2 1 5", "3 1 1 1 2 1");
  assert_int_equal(hx_mesh_read(context, "unclear.msh", &mesh), HX_ERROR_MESH);
  assert_non_null(strstr(hx_context_message(context), "not clear which is meant"));
}

int main(void) {
  if (!have_gmsh()) return SKIPPED;
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_type_keeps_its_geometry),
                                     cmocka_unit_test(neighbours_share_their_nodes),
                                     cmocka_unit_test(groups_of_every_dimension_carry_over),
                                     cmocka_unit_test(periodic_links_carry_over),
                                     cmocka_unit_test(pieces_follow_the_tags_and_the_corners),
                                     cmocka_unit_test(messages_name_the_tags_of_the_file),
                                     cmocka_unit_test(a_lens_stays_open)};
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
