// Files that would cost the reader more than their size justifies.
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void expect_limit(const char *path, const char *cause) {
  hx_mesh *mesh = NULL;
  assert_int_equal(hx_mesh_read(context, path, &mesh), HX_ERROR_MESH);
  assert_non_null(strstr(hx_context_message(context), cause));
}

// An allocation sized by such a count would fail. The fuzzer holds allocations to a few megabytes.
static void any_number_may_be_huge(void **state) {
  (void)state;
  for (int f = 0; f < 4; f++) {
    run_gmsh(
        "n = 1; Include \"square.geo\";\nPeriodic Curve{xmax} = {xmin} Translate {1,0,0};"
        "Physical Curve(\"ends\") = {xmin, xmax}; Physical Surface(1) = {1}; %s Mesh 2; Save \"good.msh\";",
        formats[f]);
    size_t size = 0;
    char *good = load("good.msh", &size);
    for (size_t at = 0; at + 4 < size; at++) {
      const bool is_digit = good[at] >= '0' && good[at] <= '9';
      FILE *out = open_file("huge.msh", "wb");
      fwrite(good, 1, at, out);
      if (is_digit) fputs("99999999999999", out);
      else fwrite(&(int32_t){INT32_MAX}, 4, 1, out);
      const size_t rest = is_digit ? at : at + 4;
      fwrite(good + rest, 1, size - rest, out);
      fclose(out);
      hx_mesh *mesh = NULL;
      const hx_status status = hx_mesh_read(context, "huge.msh", &mesh);
      assert_true(status == HX_SUCCESS || status == HX_ERROR_MESH);
      while (hx_context_next_warning(context)) continue;
      hx_release(mesh);
    }
    free(good);
  }
}

// n cells round the vertex 1. Each is closed by a vertex of its own, or else all by one.
static void write_fan(int n, bool has_two_hubs) {
  const double angle = acos(-1) / n;
  FILE *out = open_file("fan.msh", "w");
  fprintf(out, "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n%d\n1 0 0 0\n", 2 * n + 1);
  for (int i = 0; i < 2 * n; i++) fprintf(out, "%d %.17g %.17g 0\n", i + 2, cos(i * angle), sin(i * angle));
  fprintf(out, "$EndNodes\n$Elements\n%d\n", n);
  for (int i = 0; i < n; i++)
    fprintf(out, "%d 3 0 1 %d %d %d\n", i + 1, 2 * i + 2, has_two_hubs ? 3 : 2 * i + 3,
            (2 * i + 2) % (2 * n) + 2);
  fputs("$EndElements\n", out);
  fclose(out);
}

static void many_cells_may_share_one_vertex_but_not_two(void **state) {
  (void)state;
  for (int n = 200; n <= 5000; n *= 25) {
    write_fan(n, false);
    hx_mesh *mesh = read_mesh("fan.msh");
    assert_int_equal(expect_continuous(mesh, 3, NULL), 12 * n + 1);
    const summary found = summarize(mesh);
    assert_int_equal(found.boundary_nodes, 6 * n);
    expect_near(found.volume, n * sin(acos(-1) / n), 1e-11);
    hx_release(mesh);
  }
  write_fan(5000, true);
  expect_limit("fan.msh", "element 1 passes a limit: 2 of its corners are each in more than 4096 cells");
}

// A strip of n squares whose long sides are linked, `links` times over.
static void write_strip(int n, int links) {
  FILE *out = open_file("strip.msh", "w");
  fprintf(out, "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n%d\n", 2 * n + 2);
  for (int i = 0; i < 2 * n + 2; i++) fprintf(out, "%d %d %d 0\n", i, i / 2, i % 2);
  fprintf(out, "$EndNodes\n$Elements\n%d\n", 3 * n);
  for (int i = 0; i < 2 * n; i++) fprintf(out, "%d 1 2 0 %d %d %d\n", i, 1 + i % 2, i, i + 2);
  for (int i = 0; i < 2 * n; i += 2) fprintf(out, "%d 3 0 %d %d %d %d\n", 2 * n + i, i, i + 2, i + 3, i + 1);
  fprintf(out, "$EndElements\n$Periodic\n%d\n", links);
  while (links--) fputs("1 2 1\n0\n", out);
  fputs("$EndPeriodic\n", out);
  fclose(out);
}

static void links_may_repeat_but_not_without_end(void **state) {
  (void)state;
  write_strip(2000, 10);
  assert_int_equal(summarize_file("strip.msh").nodes, 3 * (3 * 2000 + 1));
  write_strip(2000, 2000);
  expect_limit("strip.msh", "the periodic links pass a limit");
}

// Even cells are named for the number of the next, and a name beats a number.
static void each_of_very_many_groups_is_found(void **state) {
  (void)state;
  enum { N = 20000 };
  FILE *out = open_file("groups.msh", "w");
  fprintf(out, "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$PhysicalNames\n%d\n", N / 2);
  for (int i = 2; i <= N; i += 2) fprintf(out, "1 %d \"%d\"\n", i, i + 1);
  fprintf(out, "$EndPhysicalNames\n$Nodes\n%d\n", N + 1);
  for (int i = 0; i <= N; i++) fprintf(out, "%d %d 0 0\n", i, i);
  fprintf(out, "$EndNodes\n$Elements\n%d\n", N);
  for (int i = 1; i <= N; i++) fprintf(out, "%d 1 2 %d %d %d %d\n", i, i, i, i - 1, i);
  fputs("$EndElements\n", out);
  fclose(out);
  hx_mesh *mesh = read_mesh("groups.msh");
  hx_space *space = space_on(mesh, 1, HX_GAUSS);
  static bool marks[N + 1];
  for (int i = 2; i <= N + 1; i++) {
    char word[16];
    snprintf(word, sizeof word, "%d", i);
    SUCCEEDS(hx_space_mark(space, word, marks));
    const int cell = i - i % 2;
    assert_true(marks[cell - 1] && marks[cell]);
    marks[cell - 1] = marks[cell] = false;
  }
  assert_null(memchr(marks, true, sizeof marks));
  hx_release(space);
  hx_release(mesh);
}

static void a_file_may_start_with_many_blanks(void **state) {
  (void)state;
  enum { BLANKS = 200000 };
  static char start[BLANKS + 16];
  snprintf(start, sizeof start, "%*s", BLANKS, "$MeshFormat");
  write_strip(2, 0);
  replace("strip.msh", "late.msh", "$MeshFormat", start);
  assert_int_equal(summarize_file("late.msh").elements, 2);
}

static void an_endless_file_is_not_read_to_its_end(void **state) {
  (void)state;
  expect_limit("/dev/zero", "not a Gmsh mesh");
}

int main(void) {
  if (!have_gmsh()) return SKIPPED;
  const struct CMUnitTest tests[] = {cmocka_unit_test(any_number_may_be_huge),
                                     cmocka_unit_test(many_cells_may_share_one_vertex_but_not_two),
                                     cmocka_unit_test(links_may_repeat_but_not_without_end),
                                     cmocka_unit_test(each_of_very_many_groups_is_found),
                                     cmocka_unit_test(a_file_may_start_with_many_blanks),
                                     cmocka_unit_test(an_endless_file_is_not_read_to_its_end)};
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
