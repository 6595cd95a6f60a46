// Generated meshes.
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static hx_mesh *make_box(hx_box_options options) {
  hx_mesh *mesh = NULL;
  SUCCEEDS(hx_mesh_box(context, &options, &mesh));
  return mesh;
}

static void boxes_have_their_counts_and_integrals(void **state) {
  (void)state;
  const struct {
    hx_box_options options;
    summary expected;
  } cases[] = {{{.cells = {5}}, {5, 16, 2, 1, 1. / 2}},
               {{.cells = {3, 2}}, {6, 70, 30, 1, 1. / 6}},
               {{.cells = {2, 3, 4}}, {24, 910, 470, 1, 1. / 24}},
               {{.cells = {2, 3, 4}, .order = 15}, {24, 910, 470, 1, 1. / 24}},
               {{.cells = {2, 3, 4}, .warp = 1}, {24, 910, 470, 1, 1. / 24}}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    hx_mesh *mesh = make_box(cases[i].options);
    expect_summary(summarize(mesh), cases[i].expected);
    assert_int_equal(expect_continuous(mesh, 3, NULL), cases[i].expected.nodes);
    hx_release(mesh);
  }
}

static void sides_are_groups_by_name_and_number(void **state) {
  (void)state;
  static const char *const words[2][6] = {{"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"},
                                          {"1", "2", "3", "4", "5", "6"}};
  hx_mesh *mesh = make_box((hx_box_options){.cells = {2, 3, 4}, .order = 2, .warp = 0.5});
  hx_space *space = space_on(mesh, 2, HX_GAUSS);
  hx_release(mesh); // the space keeps it
  const int64_t nodes = hx_space_nodes(space);
  double *x = geometry_of(space, HX_NODE_COORDINATES, 3 * nodes);
  for (int i = 0; i < 12; i++) {
    const int side = i % 6;
    bool *marks = marks_of(space, words[i / 6][side]);
    for (int64_t node = 0; node < nodes; node++)
      assert_int_equal(marks[node], fabs(x[side / 2 * nodes + node] - side % 2) < 1e-12);
    free(marks);
  }
  bool *marks = marks_of(space, "xmin");
  assert_int_equal(hx_space_mark(space, "top", marks), HX_ERROR_ARGUMENT);
  assert_non_null(strstr(hx_context_message(context), "6 \"zmax\""));
  SUCCEEDS(hx_space_mark(space, "xmax", marks));
  int count = 0;
  for (int64_t node = 0; node < nodes; node++) count += marks[node];
  assert_int_equal(count, 2 * 7 * 9);
  free(marks);
  free(x);
  hx_release(space);
}

static void periodic_boxes_may_be_one_element_across(void **state) {
  (void)state;
  for (int i = 0; i < 8 * 27; i++) {
    const hx_box_options options = {.cells = {1 + i / 8 % 3, 1 + i / 24 % 3, 1 + i / 72},
                                    .periodic = {i & 1, i & 2, i & 4}};
    hx_mesh *mesh = make_box(options);
    assert_int_equal(info_of(mesh).periodic, i % 8 != 0);
    for (int degree = 1; degree <= 3; degree += 2) {
      int64_t nodes = 1, inner = 1;
      for (int a = 0; a < 3; a++) {
        nodes *= degree * options.cells[a] + !options.periodic[a];
        inner *= degree * options.cells[a] - !options.periodic[a];
      }
      assert_int_equal(expect_continuous(mesh, degree, fold_box), nodes);
      hx_space *space = space_on(mesh, degree, HX_GAUSS);
      assert_int_equal(count_marked(space, NULL), nodes - inner);
      hx_release(space);
    }
    hx_release(mesh);
  }
}

// The least 1 / det is positive if no element is tangled, and 1 / det varies in one that is not affine.
static void expect_bent_but_sound(hx_mesh *mesh, bool bent) {
  hx_space *space = space_on(mesh, 5, HX_LOBATTO);
  const int64_t points = hx_space_points(space), each = points / info_of(mesh).elements;
  double *inverse = geometry_of(space, HX_INVERSE_DETERMINANT, points);
  for (int64_t first = 0; first < points; first += each) {
    double least = HUGE_VAL, most = 0;
    for (int64_t q = first; q < first + each; q++) {
      least = fmin(least, inverse[q]);
      most = fmax(most, inverse[q]);
    }
    assert_true(least > 0 && most < 8 * least);
    assert_int_equal(most > (1 + 1e-6) * least, bent);
  }
  free(inverse);
  hx_release(space);
}

static void the_full_warp_bends_every_element_and_tangles_none(void **state) {
  (void)state;
  for (int dimension = 2; dimension <= 3; dimension++)
    for (int order = 1; order <= 4; order++)
      for (int n = 1; n <= 6; n++) {
        hx_mesh *mesh =
            make_box((hx_box_options){.cells = {n, n, dimension == 3 ? n : 0}, .order = order, .warp = 1});
        expect_bent_but_sound(mesh, n > 1 || order > 1);
        expect_near(summarize(mesh).volume, 1, 1e-12);
        hx_release(mesh);
      }
}

static double right(double t, double epsilon) { return t <= 0.5 ? (2 - epsilon) * t : 1 + epsilon * (t - 1); }

static void kershaw_follows_its_definition(void **state) {
  (void)state;
  static const double s[13] = {0, 0, 0, 0.5, 1, 0.75, 0.5, 0.25, 0, 0.5, 1, 1, 1}; // at x = i / 12
  const double epsilon = 0.3;
  hx_mesh *meshes[2] = {make_box((hx_box_options){.cells = {12, 12, 12}}), NULL};
  SUCCEEDS(hx_mesh_kershaw(context, 12, epsilon, &meshes[1]));
  const int64_t nodes = (int64_t)13 * 13 * 13;
  double *x[2];
  for (int m = 0; m < 2; m++) {
    hx_space *space = space_on(meshes[m], 1, HX_GAUSS);
    assert_int_equal(count_marked(space, "zmax"), 13 * 13);
    x[m] = geometry_of(space, HX_NODE_COORDINATES, 3 * nodes);
    expect_near(summarize(meshes[m]).moment, 1. / 24, 1e-12);
    hx_release(space);
    hx_release(meshes[m]);
  }
  for (int64_t i = 0; i < 3 * nodes; i++) {
    const double t = x[0][i], weight = s[lround(12 * x[0][i % nodes])];
    expect_near(x[1][i],
                i < nodes ? t : (1 - weight) * (1 - right(1 - t, epsilon)) + weight * right(t, epsilon),
                1e-14);
  }
  free(x[0]);
  free(x[1]);
}

static void expect_refused(hx_status status, const char *cause) {
  assert_true(status == HX_ERROR_ARGUMENT || status == HX_ERROR_MEMORY);
  if (!strstr(hx_context_message(context), cause)) fail_msg("%s", hx_context_message(context));
}

static void bad_requests_are_refused(void **state) {
  (void)state;
  const struct {
    hx_box_options options;
    const char *cause;
  } cases[] = {{{.cells = {0}}, "cells[0] is 0"},
               {{.cells = {2, 0, 2}}, "cells[1] is 0"},
               {{.cells = {2, -2}}, "cells[1] is -2"},
               {{.cells = {2}, .order = 16}, "order is 16"},
               {{.cells = {2}, .warp = 1.5}, "warp is 1.5"},
               {{.cells = {2}, .warp = (double)NAN}, "warp is"},
               {{.cells = {2, 2}, .periodic[2] = true}, "periodic[2]"},
               {{.cells = {100000, 100000, 100000}}, "2^31"},
               {{.cells = {INT64_MAX, INT64_MAX, INT64_MAX}}, "2^31"},
               {{.cells = {640, 640, 640}, .order = 15}, "GB of memory"}};
  hx_mesh *mesh = NULL;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    expect_refused(hx_mesh_box(context, &cases[i].options, &mesh), cases[i].cause);
  expect_refused(hx_mesh_box(context, NULL, &mesh), "cells[0]");
  expect_refused(hx_mesh_kershaw(context, 0, 1, &mesh), "cells is 0");
  expect_refused(hx_mesh_kershaw(context, 6, 0, &mesh), "epsilon is 0");
  expect_refused(hx_mesh_kershaw(context, 6, 1e-300, &mesh), "flattens");
  expect_refused(hx_mesh_kershaw(context, 6, 1, NULL), "mesh is NULL");
  assert_null(mesh);

  mesh = make_box((hx_box_options){.cells = {90, 90, 90}});
  hx_space *space = NULL;
  expect_refused(hx_space_create(mesh, NULL, &space), "degree is 0");
  expect_refused(hx_space_create(mesh, &(hx_space_options){.degree = 16}, &space), "degree is 16");
  expect_refused(hx_space_create(mesh, &(hx_space_options){.degree = 15}, &space), "2^31");
  expect_refused(hx_space_create(mesh, &(hx_space_options){.degree = 1, .points = 25}, &space), "25");
  assert_null(space);
  hx_release(mesh);
}

// The second of two squares has a corner moved onto its diagonal.
static void arrays_with_a_straight_angle_are_refused_only_for_diffusion(void **state) {
  (void)state;
  static const double coordinates[] = {0, 1, 0, 1, 1, 2, 1, 1.5, 0, 0, 1, 1, 0, 0, 1, 0.5};
  hx_mesh *mesh = NULL;
  SUCCEEDS(hx_mesh_box(context, &(hx_box_options){.cells = {2, 1}}, &mesh));
  hx_space *box = space_on(mesh, 3, HX_LOBATTO), *space = NULL;
  SUCCEEDS(hx_space_from_arrays(hx_space_restriction(box), hx_space_basis(box),
                                &(hx_geometry_options){.coordinates = coordinates}, &space));
  hx_operator *op = NULL;
  assert_int_equal(hx_operator_helmholtz(space, &(hx_helmholtz_options){.diffusion = 1}, &op), HX_ERROR_MESH);
  assert_non_null(strstr(hx_context_message(context), "element 1 vanishes"));
  SUCCEEDS(hx_operator_helmholtz(space, &(hx_helmholtz_options){.mass = 1}, &op));
  hx_release(op);
  hx_release(space);
  hx_release(box);
  hx_release(mesh);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(arrays_with_a_straight_angle_are_refused_only_for_diffusion),
      cmocka_unit_test(boxes_have_their_counts_and_integrals),
      cmocka_unit_test(sides_are_groups_by_name_and_number),
      cmocka_unit_test(periodic_boxes_may_be_one_element_across),
      cmocka_unit_test(the_full_warp_bends_every_element_and_tangles_none),
      cmocka_unit_test(kershaw_follows_its_definition),
      cmocka_unit_test(bad_requests_are_refused)};
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
