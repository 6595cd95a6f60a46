#include "mesh.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void parse_mesh_option(int option, mesh_request *request) {
  if (option == OPTION_REFINE) request->levels = (int)parse_integer("--refine", optarg, 0, 30);
  else if (option == OPTION_MAP_ORDER)
    request->order = (int)parse_integer("--map-order", optarg, 1, HX_MAX_NODES - 1);
  else if (request->map) refuse("--map may be given once: write the maps as one expression");
  else request->map = optarg;
}

// A refined box is the box with more cells, which all ranks can share however few it began with.
static hx_status make_box(hx_context *context, text_list fields, int *levels, hx_mesh **mesh) {
  if (fields.count > 3) refuse("a box is box:NX[xNY[xNZ]], with at most 3 counts, not %d", fields.count);
  hx_box_options box = {0};
  for (int d = 0; d < fields.count; d++)
    box.cells[d] = parse_integer("each count in box:NX[xNY[xNZ]]", fields.items[d], 1, INT32_MAX) << *levels;
  *levels = 0;
  return hx_mesh_box(context, &box, mesh);
}

static hx_status make_kershaw(hx_context *context, text_list fields, hx_mesh **mesh) {
  if (fields.count != 2) refuse("a Kershaw mesh is kershaw:N:EPS, such as kershaw:6:0.3");
  const int64_t cells = parse_integer("N in kershaw:N:EPS", fields.items[0], 1, INT32_MAX);
  return hx_mesh_kershaw(context, cells, parse_real("EPS in kershaw:N:EPS", fields.items[1], -DBL_MAX), mesh);
}

// Leaves the levels of refinement that are still to be made.
static hx_mesh *open_named(hx_context *context, const char *name, int *levels) {
  hx_mesh *mesh = NULL;
  const bool is_box = strncmp(name, "box:", 4) == 0;
  if (!is_box && strncmp(name, "kershaw:", 8) != 0) {
    require(context, hx_mesh_read(context, name, &mesh));
    return mesh;
  }
  const char *rest = strchr(name, ':') + 1;
  char *text = memcpy(allocate(1, strlen(rest) + 1), rest, strlen(rest) + 1);
  const text_list fields = split(text, is_box ? 'x' : ':');
  require(context, is_box ? make_box(context, fields, levels, &mesh) : make_kershaw(context, fields, &mesh));
  free((void *)fields.items);
  free(text);
  return mesh;
}

// Beside the caller's bytes, a space has its offsets by elements and by rows.
static void check_space(hx_context *context, double elements, int dimension, int degree,
                        double bytes_a_node) {
  const double nodes = pow(degree + 1, dimension);
  require_memory(context, elements * (bytes_a_node * pow(degree, dimension) + 8 * nodes));
  if (elements * nodes > (double)INT32_MAX * count_ranks())
    refuse("%.0f elements of %.0f nodes pass the limit: their product must be below 2^31 on each rank",
           elements, nodes);
}

hx_mesh *open_mesh(hx_context *context, const mesh_request *request, int degree, double bytes_a_node) {
  if (request->order && !request->map) refuse("--map-order is the order of a map, so it needs --map");
  int levels = request->levels;
  hx_mesh *given = open_named(context, request->name, &levels), *mesh = NULL;
  relay_warnings(context);
  hx_mesh_info info;
  require(context, hx_mesh_get_info(given, &info));
  if (bytes_a_node > 0)
    check_space(context, ldexp((double)info.elements, levels * info.dimension), info.dimension, degree,
                bytes_a_node);
  require(context, hx_mesh_refine(given, levels, &mesh));
  hx_release(given);
  if (!request->map) return mesh;

  hx_mesh *mapped = NULL;
  const int order = request->order ? request->order : degree > info.order ? degree : info.order;
  const hx_status status = hx_mesh_map(mesh, request->map, order, &mapped);
  if (status == HX_ERROR_ARGUMENT) refuse("--map: %s", cause_of(context));
  require(context, status);
  hx_release(mesh);
  relay_warnings(context);
  return mapped;
}
