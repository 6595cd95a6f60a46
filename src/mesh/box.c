// Generated meshes: a grid on the unit box, whose nodes a map then moves. Each rank makes only its own block.
#include "mesh/mesh.h"

#include "core/element/tables.h"
#include "point/shape.h"

#include <inttypes.h>
#include <math.h>

typedef void box_map(int dimension, double parameter, const double from[3], double to[3]);

typedef struct {
  hx_mesh mesh;
  int64_t all_cells[3];       // 1 past the dimension
  int64_t first[3], cells[3]; // of the block
  bool periodic[3];
  box_map *map; // NULL moves nothing
  double parameter;
} box_mesh;

// x_a += (warp / 8) b (1 + x_a x_(a+1)) / 2, with the bubble b = prod 4 x_a (1 - x_a). The displacement's
// gradient stays below 1 in the maximum norm, and so does its interpolant's: no element tangles.
static void warp_map(int dimension, double warp, const double from[3], double to[3]) {
  double bubble = warp / 16;
  for (int a = 0; a < dimension; a++) bubble *= 4 * from[a] * (1 - from[a]);
  for (int a = 0; a < dimension; a++)
    to[a] = from[a] + bubble * (1 + from[a] * from[a + 1 < dimension ? a + 1 : 0]);
}

// t -> (1 - s) L(t) + s R(t) in y and z, where R and L are t +- (1 - epsilon) min(t, 1 - t), and s(x) is
// piecewise linear. In this form the sides stay put and epsilon = 1 is the box, to the bit.
static void kershaw_map(int dimension, double epsilon, const double from[3], double to[3]) {
  static const double knots[7] = {0, 0, 1, 0.5, 0, 1, 1}; // s at x = 0, 1/6, .., 1
  const int layer = from[0] < 1 ? (int)(6 * from[0]) : 5;
  const double s = knots[layer] + (6 * from[0] - layer) * (knots[layer + 1] - knots[layer]);
  to[0] = from[0];
  for (int a = 1; a < dimension; a++)
    to[a] = from[a] + (2 * s - 1) * (1 - epsilon) * fmin(from[a], 1 - from[a]);
}

// Steps an index through a grid, x fastest.
static void advance(int64_t index[3], const int64_t extent[3]) {
  for (int a = 0; a < 3 && ++index[a] == extent[a]; a++) index[a] = 0;
}

static int64_t cell_along(const box_mesh *box, int64_t element, int a) {
  return element / (a > 0 ? box->cells[0] : 1) / (a > 1 ? box->cells[1] : 1) % box->cells[a];
}

typedef struct {
  const box_mesh *box;
  void *out;
} box_job;

static void write_some_vertices(const void *job, hx_part part) {
  const box_mesh *box = ((const box_job *)job)->box;
  const int dimension = box->mesh.info.dimension;
  const int64_t row = box->cells[0] + 1, layer = row * (box->cells[1] + 1);
  int32_t *vertices = (int32_t *)((const box_job *)job)->out + (part.first << dimension);
  int64_t cell[3] = {0};
  for (int a = 0; a < 3 && part.first; a++) cell[a] = cell_along(box, part.first, a);
  for (int64_t e = part.first; e < part.end; e++, advance(cell, box->cells))
    for (int c = 0; c < 1 << dimension; c++)
      *vertices++ =
          (int32_t)(cell[0] + (c & 1) + (cell[1] + (c >> 1 & 1)) * row + (cell[2] + (c >> 2)) * layer);
}

// The ends of an element are at integers over the count of cells, so neighbours agree to the bit.
static void write_some_coordinates(const void *job, hx_part part) {
  const box_mesh *box = ((const box_job *)job)->box;
  const int dimension = box->mesh.info.dimension, n = box->mesh.info.order + 1,
            nodes = hx_power(n, dimension);
  const int64_t plane = box->mesh.info.elements * nodes;
  double lobatto[HX_MAX_NODES], grid[3][HX_MAX_NODES] = {0}, *coordinates = ((const box_job *)job)->out;
  hx_lobatto(n, lobatto, NULL);
  int64_t cell[3] = {0};
  for (int a = 0; a < 3 && part.first; a++) cell[a] = cell_along(box, part.first, a);
  for (int64_t e = part.first; e < part.end; e++, advance(cell, box->cells)) {
    for (int a = 0; a < 3; a++)
      for (int i = 0; i < n; i++)
        grid[a][i] = ((double)(box->first[a] + cell[a]) + (1 + lobatto[i]) / 2) / (double)box->all_cells[a];
    int64_t node[3] = {0};
    for (int l = 0; l < nodes; l++, advance(node, (int64_t[]){n, n, n})) {
      const double from[] = {grid[0][node[0]], grid[1][node[1]], grid[2][node[2]]};
      double to[3] = {from[0], from[1], from[2]};
      if (box->map) box->map(dimension, box->parameter, from, to);
      for (int a = 0; a < 3 && a < dimension; a++) coordinates[a * plane + e * nodes + l] = to[a];
    }
  }
}

static void write_elements(const hx_mesh *mesh, hx_task *task, void *out) {
  const hx_loop loop = {.items = mesh->info.elements,
                        .weight = hx_power(mesh->info.order + 1, mesh->info.dimension)};
  hx_host_run(mesh->object.context, loop, task, &(box_job){(const box_mesh *)mesh, out});
}

static void write_vertices(const hx_mesh *mesh, int32_t *vertices) {
  write_elements(mesh, write_some_vertices, vertices);
}

static void write_coordinates(const hx_mesh *mesh, double *coordinates) {
  write_elements(mesh, write_some_coordinates, coordinates);
}

// ---- Blocks

// Each prime factor of the ranks, the largest first, cuts the direction whose blocks are then the longest.
static void choose_block(box_mesh *box, int rank, int ranks) {
  int parts[3] = {1, 1, 1}, primes[32], count = 0;
  for (int factor = 2; ranks > 1; factor++)
    for (; ranks % factor == 0; ranks /= factor) primes[count++] = factor;
  while (count-- > 0) {
    int longest = box->mesh.info.dimension - 1;
    for (int a = longest - 1; a >= 0; a--)
      if (box->all_cells[a] * parts[longest] > box->all_cells[longest] * parts[a]) longest = a;
    parts[longest] *= primes[count];
  }
  for (int a = 0; a < 3; rank /= parts[a++]) {
    box->first[a] = box->all_cells[a] * (rank % parts[a]) / parts[a];
    box->cells[a] = box->all_cells[a] * (rank % parts[a] + 1) / parts[a] - box->first[a];
  }
}

static int64_t name_element(const hx_mesh *mesh, int64_t element) {
  const box_mesh *box = (const box_mesh *)mesh;
  int64_t name = 0;
  for (int a = 2; a >= 0; a--) name = name * box->all_cells[a] + box->first[a] + cell_along(box, element, a);
  return name;
}

static int64_t name_node(const hx_mesh *mesh, int degree, int64_t element, const int index[3]) {
  const box_mesh *box = (const box_mesh *)mesh;
  int64_t name = 0;
  bool on_surface = false;
  for (int a = mesh->info.dimension - 1; a >= 0; a--) {
    const int64_t within = cell_along(box, element, a) * degree + index[a];
    const int64_t extent = box->all_cells[a] * degree + !box->periodic[a];
    on_surface |= within == 0 || within == box->cells[a] * degree;
    name = name * extent + (box->first[a] * degree + within) % extent;
  }
  return on_surface ? name : -1;
}

// ---- Sides

// The block's facets on one side of the whole box, which has the number of those facets.
static int64_t facets_on(const box_mesh *box, int side) {
  const int a = side / 2;
  const bool reaches = side % 2 ? box->first[a] + box->cells[a] == box->all_cells[a] : box->first[a] == 0;
  return reaches && box->mesh.info.elements ? box->mesh.info.elements / box->cells[a] : 0;
}

// Lists them, and returns how many there are.
static int64_t list_side(const box_mesh *box, int side, hx_patch *patches) {
  const int64_t *cells = box->cells;
  const int64_t across = cells[side / 2], count = facets_on(box, side);
  const int64_t stride = side < 2 ? 1 : side < 4 ? cells[0] : cells[0] * cells[1];
  for (int64_t i = 0; i < count; i++) {
    const int64_t element = (i / stride * across + side % 2 * (across - 1)) * stride + i % stride;
    patches[i] = hx_patch_facet(box->mesh.info.dimension, element, side);
  }
  return count;
}

static void describe_sides(hx_report *report, box_mesh *box) {
  static const char *const names[6] = {"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"};
  hx_mesh *mesh = &box->mesh;
  const int dimension = mesh->info.dimension;
  int64_t facets = 0;
  for (int side = 0; side < 2 * dimension; side++) facets += facets_on(box, side);
  mesh->group_count = (int64_t)2 * dimension;
  mesh->groups = hx_allocate(report, mesh->group_count, sizeof(hx_group_run));
  mesh->group_patches = hx_allocate(report, facets, sizeof(hx_patch));
  mesh->boundary = hx_allocate(report, facets, sizeof(hx_patch));
  mesh->seams = hx_allocate(report, facets / 2, sizeof(hx_seam));
  if (!hx_ok(report)) return;

  hx_patch *patches = mesh->group_patches;
  for (int side = 0; side < 2 * dimension; side++) {
    const int64_t count = list_side(box, side, patches);
    mesh->groups[side] = (hx_group_run){.dimension = dimension - 1,
                                        .number = side + 1,
                                        .name = names[side],
                                        .patches = patches,
                                        .count = count};
    for (int64_t i = 0; i < count; i++)
      if (!box->periodic[side / 2]) mesh->boundary[mesh->boundary_count++] = patches[i];
      else if (side % 2 && facets_on(box, side - 1))
        mesh->seams[mesh->seam_count++] = (hx_seam){{patches[i - count], patches[i]}};
    patches += count;
  }
}

// The dimension of the box, or 0 if the options are refused.
static int check_box(hx_report *report, const hx_box_options *options, int ranks) {
  const int64_t *cells = options->cells;
  const int dimension = cells[2] ? 3 : cells[1] ? 2 : 1;
  double elements = 1;
  for (int a = 0; a < 3; a++) {
    if (a < dimension) elements *= (double)cells[a];
    if (!HX_REQUIRE(report, a >= dimension || cells[a] > 0, "cells[%d] is %" PRId64 ", and must be positive",
                    a, cells[a]) ||
        !HX_REQUIRE(report, a < dimension || !options->periodic[a], "periodic[%d] is set in a %dD box", a,
                    dimension))
      return 0;
  }
  const bool good = HX_REQUIRE(report, options->order >= 1 && options->order < HX_MAX_NODES,
                               "order is %d, and must be 1 to %d", options->order, HX_MAX_NODES - 1) &&
                    HX_REQUIRE(report, options->warp >= 0 && options->warp <= 1,
                               "warp is %g, and must be in [0,1]", options->warp) &&
                    hx_mesh_check_size(report, elements / ranks, dimension, options->order, 1);
  return good ? dimension : 0;
}

static void make_box(hx_context *context, const hx_box_options *options, box_map *map, double parameter,
                     hx_mesh **made) {
  const int dimension = check_box(&context->report, options, hx_ranks(context));
  box_mesh *box = dimension ? hx_object_create(context, sizeof *box, hx_mesh_destroy) : NULL;
  if (!box) return;
  box->map = map;
  box->parameter = parameter;
  hx_mesh *mesh = &box->mesh;
  mesh->info = (hx_mesh_info){.elements = 1, .dimension = dimension, .order = options->order, .pieces = 1};
  mesh->spacing = HX_SPACING_LOBATTO;
  mesh->write_vertices = write_vertices;
  mesh->write_coordinates = write_coordinates;
  mesh->vertex_count = 1;
  mesh->name_element = name_element;
  mesh->name_node = name_node;
  for (int a = 0; a < 3; a++) {
    box->all_cells[a] = a < dimension ? options->cells[a] : 1;
    mesh->info.periodic |= box->periodic[a] = options->periodic[a];
  }
  choose_block(box, hx_rank(context), hx_ranks(context));
  for (int a = 0; a < dimension; a++) {
    mesh->info.upper[a] = 1;
    mesh->info.elements *= box->cells[a];
    mesh->vertex_count *= box->cells[a] + 1;
  }
  if (hx_mesh_check_size(&context->report, (double)mesh->info.elements, dimension, options->order, 1))
    describe_sides(&context->report, box);
  if (context->transport && hx_ok(&context->report)) hx_mesh_take_share(context->call, mesh, NULL);
  if (hx_object_finish_together(context->call, mesh)) *made = mesh;
}

hx_status hx_mesh_box_sized(hx_context *context, const hx_box_options *options, size_t size, hx_mesh **mesh) {
  hx_call call;
  hx_box_options own;
  if (hx_begin_together(&call, context, __func__) && HX_GIVEN(call.report, mesh) &&
      hx_read_options(call.report, &own, sizeof own, options, size)) {
    if (!own.order) own.order = 1;
    make_box(context, &own, own.warp == 0 ? NULL : warp_map, own.warp, mesh);
  }
  return hx_end(&call);
}

hx_status hx_mesh_kershaw(hx_context *context, int64_t cells, double epsilon, hx_mesh **mesh) {
  hx_call call;
  if (hx_begin_together(&call, context, __func__) && HX_GIVEN(call.report, mesh) &&
      HX_REQUIRE(call.report, cells > 0, "cells is %" PRId64 ", and must be positive", cells) &&
      HX_REQUIRE(call.report, epsilon > 0 && epsilon <= 1, "epsilon is %g, and must be in (0,1]", epsilon) &&
      HX_REQUIRE(call.report, epsilon >= 1e-12, "epsilon is %g: below 1e-12, rounding flattens elements",
                 epsilon))
    make_box(context, &(hx_box_options){.cells = {cells, cells, cells}, .order = 1}, kershaw_map, epsilon,
             mesh);
  return hx_end(&call);
}
