// Several fields in one VTU file. The command's tests have VTK itself read such files.
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

static const char path[] = "core_output.vtu";

// The values of the array of that name, as [point][component], found by what the XML declares.
static const char *array_in(const char *file, const char *declaration, int64_t bytes) {
  const char *declared = strstr(file, declaration), *start = strstr(file, "\n_");
  assert_true(declared && start);
  const char *array = start + 2 + strtol(strstr(declared, "offset=\"") + strlen("offset=\""), NULL, 10);
  assert_memory_equal(array, &bytes, sizeof bytes);
  return array + sizeof bytes;
}

static char *read_and_remove(void) {
  enum { MOST = 1 << 16 };
  char *text = zeroed(MOST, 1);
  FILE *file = fopen(path, "rb");
  assert_true(file && fread(text, 1, MOST, file) < MOST && fclose(file) == 0 && remove(path) == 0);
  return text;
}

TEST(fields_of_any_degree_precision_and_components_share_the_points) {
  const hx_box_options box = {.cells = {3, 2}};
  hx_space *linear = box_space(box, (hx_space_options){.degree = 1}),
           *cubic = box_space(box, (hx_space_options){.degree = 3});
  hx_vector *values[] = {part_of(geometry_of(linear, HX_F32, HX_NODE_COORDINATES), 1, 2),
                         geometry_of(cubic, HX_F64, HX_NODE_COORDINATES)};
  hx_space *spaces[] = {NULL, cubic};
  const hx_named_fields fields = {2, (const char *[]){"y<", "xy"}, values, .spaces = spaces};
  ok(hx_space_write_fields(linear, path, &fields));

  enum { POINTS = 6 * 16 };
  const char *file = read_and_remove();
  float y[POINTS];
  double xy[POINTS][3], points[POINTS][3];
  memcpy(y, array_in(file, "\"Float32\" Name=\"y&#60;\" NumberOfComponents=\"1\"", sizeof y), sizeof y);
  memcpy(xy, array_in(file, "\"Float64\" Name=\"xy\" NumberOfComponents=\"3\"", sizeof xy), sizeof xy);
  memcpy(points, array_in(file, "Name=\"Points\"", sizeof points), sizeof points);
  for (int i = 0; i < POINTS; i++) {
    assert_near(y[i], points[i][1], 1e-6);
    for (int axis = 0; axis < 3; axis++) assert_near(xy[i][axis], points[i][axis], 1e-14);
  }

  spaces[1] = box_space((hx_box_options){.cells = {2, 3}}, (hx_space_options){.degree = 3});
  refused(hx_space_write_fields(linear, path, &fields), "the space of \"xy\" has other elements");
}

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(fields_of_any_degree_precision_and_components_share_the_points)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
