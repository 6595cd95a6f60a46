// The numbering of nodes, and meshes that are written here because Gmsh would not make them.
#include "support.h"

#include <inttypes.h>
#include <stdlib.h>

// Gmsh's corners of a cell, as bits of x, y and z.
static const int corner_bits[8] = {0, 1, 3, 2, 4, 5, 7, 6};

// Where one of the 2^d d! symmetries of a cell, mirrors included, takes a corner.
static int turn(int dimension, int symmetry, int corner) {
  static const int axes[6][3] = {{0, 1, 2}, {1, 0, 2}, {0, 2, 1}, {2, 1, 0}, {1, 2, 0}, {2, 0, 1}};
  int turned = 0;
  for (int a = 0; a < dimension; a++) turned |= (corner >> a & 1) << axes[symmetry >> dimension][a];
  return turned ^ symmetry % (1 << dimension);
}

// Two cells that fill the unit box side by side in x, with tags in the order given. The node of grid point i
// has the tag first + step (5 i mod 12).
static void write_pair(int dimension, const int symmetry[2], const int64_t tags[2], int64_t first,
                       int64_t step, bool periodic) {
  int64_t node[12];
  FILE *out = open_file("pair.msh", "w");
  fputs("$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n12\n", out);
  for (int i = 0; i < 12; i++) {
    node[i] = first + step * (5 * i % 12);
    fprintf(out, "%" PRId64 " %g %d %d\n", node[i], i % 3 * 0.5, i / 3 % 2, i / 6);
  }
  fputs("$EndNodes\n$Elements\n2\n", out);
  for (int e = 0; e < 2; e++) {
    fprintf(out, "%" PRId64 " %d 0", tags[e], 2 * dimension - 1);
    for (int c = 0; c < 1 << dimension; c++) {
      const int corner = turn(dimension, symmetry[e], corner_bits[c]);
      fprintf(out, " %" PRId64, node[e + corner % 2 + corner / 2 * 3]);
    }
    fputc('\n', out);
  }
  fputs("$EndElements\n", out);
  if (periodic) {
    fprintf(out, "$Periodic\n1\n%d 2 1\n4\n", dimension - 1);
    for (int i = 0; i < 12; i += 3) fprintf(out, "%" PRId64 " %" PRId64 "\n", node[i + 2], node[i]);
    fputs("$EndPeriodic\n", out);
  }
  fclose(out);
}

static const summary pairs[3] = {{2, 7, 2, 1, 1. / 2}, {2, 28, 18, 1, 1. / 6}, {2, 112, 92, 1, 1. / 24}};

static void cells_meet_in_every_orientation(void **state) {
  (void)state;
  static const int symmetries[3] = {2, 8, 48};
  for (int d = 1; d <= 3; d++)
    for (int i = 0; i < symmetries[d - 1] * symmetries[d - 1]; i++)
      for (int periodic = 0; periodic < 2; periodic++) {
        write_pair(d, (int[]){i % symmetries[d - 1], i / symmetries[d - 1]}, (int64_t[]){1, 2}, 1, 1,
                   periodic);
        hx_mesh *mesh = read_mesh("pair.msh");
        assert_int_equal(expect_continuous(mesh, 3, periodic ? fold_box : NULL),
                         pairs[d - 1].nodes / 7 * (7 - periodic));
        if (!periodic) expect_summary(summarize(mesh), pairs[d - 1]);
        hx_release(mesh);
      }
}

static void tags_may_be_sparse_and_huge_and_set_the_order(void **state) {
  (void)state;
  const int64_t huge = (int64_t)1 << 32;
  const int64_t nodes[][2] = {{0, 1}, {1000, 7}, {huge - 5, 1}, {3, huge}, {INT64_MAX - 11, 1}};
  for (int i = 0; i < 5; i++) {
    write_pair(3, (int[]){0, 0}, (int64_t[]){huge + 1, 2}, nodes[i][0], nodes[i][1], false);
    hx_mesh *mesh = read_mesh("pair.msh");
    expect_summary(summarize(mesh), pairs[2]);
    hx_space *space = space_on(mesh, 1, HX_LOBATTO);
    double *x = geometry_of(space, HX_POINT_COORDINATES, 48);
    expect_near(x[0], 0.5, 1e-15); // the second cell has the lower tag
    expect_near(x[8], 0, 1e-15);
    free(x);
    hx_release(space);
    hx_release(mesh);
  }
}

// Format 4.1 from a big-endian machine with 32-bit sizes: one line from x = 0 to x = 2.
static void binary_may_have_another_byte_order(void **state) {
  (void)state;
  static const struct {
    const char *text;
    int count;
    uint32_t words[22];
  } pieces[] = {{"$MeshFormat\n4.1 1 4\n", 1, {1}},
                {"\n$EndMeshFormat\n$Nodes\n", 22, {1, 2, 1, 2, 1, 1, 0, 2, 1, 2, [16] = 0x40000000}},
                {"\n$EndNodes\n$Elements\n", 11, {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2}},
                {"\n$EndElements\n", 0, {0}}};
  FILE *out = open_file("big.msh", "wb");
  for (int p = 0; p < 4; p++) {
    fputs(pieces[p].text, out);
    for (int i = 0; i < 4 * pieces[p].count; i++)
      fputc((int)(pieces[p].words[i / 4] >> (24 - i % 4 * 8) & 255), out);
  }
  fclose(out);
  expect_summary(summarize_file("big.msh"), (summary){1, 4, 2, 2, 2});
}

// Kernels rely on this for locality: surfaces in order of first touch, each edge and face in one run, and
// then the interiors.
static void surfaces_come_first_and_interiors_follow(void **state) {
  (void)state;
  enum { ELEMENTS = 12, NODES = 64, INSIDE = 8 };
  for (int periodic = 0; periodic < 2; periodic++) {
    hx_mesh *mesh = NULL;
    SUCCEEDS(hx_mesh_box(context, &(hx_box_options){.cells = {3, 2, 2}, .periodic = {periodic}}, &mesh));
    hx_space *space = space_on(mesh, 3, HX_GAUSS);
    const int32_t *offsets = hx_restriction_offsets(hx_space_restriction(space));
    const int64_t surface_nodes = hx_space_nodes(space) - (int64_t)ELEMENTS * INSIDE;
    int64_t next = 0, next_inside = surface_nodes;
    for (int e = 0; e < ELEMENTS; e++)
      for (int part = 0; part < 27; part++) {
        int64_t first = -1, count = 0;
        for (int l = 0; l < NODES; l++) {
          if ((l % 4 + 1) / 2 + (l / 4 % 4 + 1) / 2 * 3 + (l / 16 + 1) / 2 * 9 != part) continue;
          if (first < 0) first = offsets[e * NODES + l];
          assert_int_equal(offsets[e * NODES + l], first + count++);
        }
        int64_t *expected = part == 13 ? &next_inside : &next;
        assert_true(first == *expected || (part != 13 && first < next));
        if (first == *expected) *expected += count;
      }
    assert_int_equal(next, surface_nodes);
    hx_release(space);
    hx_release(mesh);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(cells_meet_in_every_orientation),
                                     cmocka_unit_test(tags_may_be_sparse_and_huge_and_set_the_order),

                                     cmocka_unit_test(binary_may_have_another_byte_order),
                                     cmocka_unit_test(surfaces_come_first_and_interiors_follow)};
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
