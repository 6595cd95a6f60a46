// Picks the cells out of a file's elements, checks them, and finds their neighbours.
#include "mesh/gmsh/reader.h"

#include "mesh/shape.h"
#include "point/shape.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define CURE_BOUNDARY "mesh it with gmsh -%d, and put the %s in a physical group or set Mesh.SaveAll = 1"

static const hx_gmsh_element *cell_at(const hx_gmsh_reader *r, int64_t e) {
  return &r->file.elements.at[r->cells.at[e]];
}

static const int64_t *nodes_of(const hx_gmsh_reader *r, const hx_gmsh_element *element) {
  return r->file.element_nodes.at + element->first;
}

static bool resolve_node_tags(hx_gmsh_file *file) {
  for (int64_t e = 0; e < file->elements.count; e++) {
    const hx_gmsh_element *element = &file->elements.at[e];
    for (int64_t i = element->first; i < element->first + element->type.nodes; i++) {
      const int64_t tag = file->element_nodes.at[i];
      file->element_nodes.at[i] = hx_gmsh_find_node(file, tag);
      if (file->element_nodes.at[i] < 0)
        return hx_scan_fail(&file->scanner, element->place,
                            "element %" PRId64 " uses node %" PRId64 ", which $Nodes does not list",
                            element->tag, tag);
    }
  }
  return true;
}

// The cells are the elements of the highest dimension.
static bool pick_cells(hx_gmsh_reader *r, hx_mesh_info *info) {
  const hx_gmsh_file *file = &r->file;
  const hx_scanner *s = &file->scanner;
  for (int64_t e = 0; e < file->elements.count; e++)
    if (file->elements.at[e].type.dimension > info->dimension)
      info->dimension = file->elements.at[e].type.dimension;
  if (!info->dimension)
    return hx_scan_fail(
        s, HX_NOWHERE,
        "the file has no cells: it is truncated, or was saved before meshing, or its physical "
        "groups leave the cells out");
  if (info->dimension < file->model_dimension)
    return hx_scan_fail(s, HX_NOWHERE, "only the boundary of a %dD model was saved; " CURE_BOUNDARY,
                        file->model_dimension, file->model_dimension,
                        file->model_dimension == 3 ? "volume" : "surface");

  for (int64_t e = 0; e < file->elements.count && hx_ok(r->report); e++) {
    const hx_gmsh_element *element = &file->elements.at[e];
    if (element->type.dimension != info->dimension) continue;
    if (!info->order) info->order = element->type.order;
    if (element->type.order != info->order)
      return hx_scan_fail(s, element->place,
                          "element %" PRId64 " has order %d, and element %" PRId64
                          " has order %d; give all cells "
                          "one order with gmsh -order",
                          element->tag, element->type.order, cell_at(r, 0)->tag, info->order);
    HX_APPEND(r->report, r->cells, e);
  }
  if (r->cells.count << info->dimension > INT32_MAX)
    hx_scan_fail(s, HX_NOWHERE, "%" PRId64 " cells pass the limit of 2^31 corners", r->cells.count);
  return hx_ok(r->report);
}

// A 2D mesh lies in a plane z = constant, and a 1D mesh on a line along x.
static bool measure_box(const hx_gmsh_reader *r, hx_mesh_info *info) {
  const hx_scanner *s = &r->file.scanner;
  double lower[3], upper[3];
  for (int a = 0; a < 3; a++) upper[a] = -(lower[a] = HUGE_VAL);
  for (int64_t e = 0; e < r->cells.count; e++)
    for (int i = 0; i < cell_at(r, e)->type.nodes; i++) {
      const hx_gmsh_node *node = &r->file.nodes.at[nodes_of(r, cell_at(r, e))[i]];
      for (int a = 0; a < 3; a++) {
        if (!isfinite(node->x[a]))
          return hx_scan_fail(s, node->place, "a coordinate of node %" PRId64 " is not finite", node->tag);
        if (node->x[a] < lower[a]) lower[a] = node->x[a];
        if (node->x[a] > upper[a]) upper[a] = node->x[a];
      }
    }
  double extent = 0;
  for (int a = 0; a < 3; a++) {
    const double width = upper[a] - lower[a];
    if (a < info->dimension) {
      extent = fmax(extent, width);
      info->lower[a] = lower[a];
      info->upper[a] = upper[a];
    } else if (width > 1e-8 * extent + 1e-14 * fabs(upper[a])) {
      const bool surface = info->dimension == 2;
      return hx_scan_fail(
          s, HX_NOWHERE,
          "the cells form a %s: %c runs from %g to %g, and must be constant in a %dD mesh. If only "
          "the boundary was saved, " CURE_BOUNDARY,
          surface ? "surface that is curved or tilted in 3D" : "curve that is not along x", 'x' + a, lower[a],
          upper[a], info->dimension, info->dimension + 1, surface ? "volume" : "surface");
    }
  }
  return true;
}

static bool number_vertices(hx_gmsh_reader *r, int dimension, int32_t *all) {
  const int corners = 1 << dimension;
  r->vertex_of = hx_allocate(r->report, r->file.nodes.count, sizeof(int32_t));
  if (!r->vertex_of) return false;
  for (int64_t node = 0; node < r->file.nodes.count; node++) r->vertex_of[node] = -1;

  for (int64_t e = 0; e < r->cells.count; e++) {
    const hx_gmsh_element *cell = cell_at(r, e);
    if (cell->type.triangle)
      return hx_scan_fail(&r->file.scanner, cell->place,
                          "the mesh holds triangles, such as element %" PRId64 ", and a 2D mesh must be all "
                          "quadrilaterals; use Recombine Surface, or set Mesh.SubdivisionAlgorithm = 1",
                          cell->tag);
    int32_t *vertices = all + e * corners;
    for (int c = 0; c < corners; c++) {
      const int64_t node = nodes_of(r, cell)[hx_gmsh_corner(c)];
      if (r->vertex_of[node] < 0) {
        r->vertex_of[node] = (int32_t)r->vertex_tags.count;
        HX_APPEND(r->report, r->vertex_tags, r->file.nodes.at[node].tag);
        if (!hx_ok(r->report)) return false;
      }
      vertices[c] = r->vertex_of[node];
      for (int before = 0; before < c; before++)
        if (vertices[before] == vertices[c])
          return hx_scan_fail(&r->file.scanner, cell->place,
                              "element %" PRId64 " is collapsed: node %" PRId64
                              " is two of its corners; remesh it",
                              cell->tag, r->file.nodes.at[node].tag);
    }
  }
  return true;
}

hx_xyz hx_gmsh_middle(const hx_gmsh_reader *r, const hx_gmsh_element *element) {
  const hx_gmsh_node *nodes = r->file.nodes.at;
  const int64_t *own = nodes_of(r, element);
  hx_xyz middle = {0};
  for (int a = 0; a < 3 && a < r->builder.incidence.dimension; a++)
    for (int i = 1; i < element->type.nodes; i++)
      middle.at[a] += (nodes[own[i]].x[a] - nodes[own[0]].x[a]) / element->type.nodes;
  return middle;
}

// Of two cells with the same corners. The two halves of a ring are such a pair, but lie in different places.
static bool is_repeat(const hx_gmsh_reader *r, const hx_gmsh_element *one, const hx_gmsh_element *other) {
  if (one->type.order == 1) return true;
  const hx_xyz start = hx_xyz_of(r->file.nodes.at[nodes_of(r, one)[0]].x),
               offset = hx_xyz_minus(hx_xyz_of(r->file.nodes.at[nodes_of(r, other)[0]].x), start),
               middle = hx_gmsh_middle(r, one);
  return hx_xyz_distance(middle, hx_xyz_step(hx_gmsh_middle(r, other), 1, offset)) <=
         HX_NEGLIGIBLE * hx_xyz_length(middle) + hx_xyz_rounding(start);
}

// Format 2.2 lists a cell once for each of its groups. The first listing stays.
static bool drop_repeats(hx_gmsh_reader *r, int d, int32_t *vertices) {
  hx_incidence *incidence = &r->builder.incidence;
  if (!hx_incidence_build(r->report, d, r->cells.count, vertices, r->vertex_tags.count, incidence))
    return false;
  for (int64_t e = 0; e < r->cells.count; e++) {
    int hubs = 0;
    for (int c = 0; c < 1 << d; c++)
      hubs += hx_elements_around(incidence, vertices[(e << d) + c]) > HX_HUB_ELEMENTS;
    if (hubs > 1) return hx_refuse_hubs(r->builder.source, cell_at(r, e)->place, cell_at(r, e)->tag, hubs);
  }
  for (int64_t e = r->cells.count - 1; e >= 0; e--)
    for (hx_patch other = {.element = -1};
         r->cells.at[e] >= 0 && hx_patch_find(incidence, d, vertices + (e << d), other.element + 1, &other) &&
         other.element < e;)
      if (is_repeat(r, cell_at(r, e), cell_at(r, other.element))) r->cells.at[e] = -1;
  hx_incidence_clear(incidence);
  int64_t kept = 0;
  for (int64_t e = 0; e < r->cells.count; e++)
    if (r->cells.at[e] >= 0) r->cells.at[kept++] = r->cells.at[e];
  r->cells.count = kept;
  return true;
}

static bool fill_cells(hx_gmsh_reader *r) {
  hx_mesh_builder *b = &r->builder;
  const int d = b->mesh->info.dimension, order = b->mesh->info.order, nodes = hx_power(order + 1, d);
  int positions[HX_GMSH_MAX_NODES];
  hx_gmsh_node_positions(d, order, positions);
  b->mesh->vertex_count = r->vertex_tags.count;
  b->vertex_tags = r->vertex_tags.at;
  b->places = r->places = hx_allocate(r->report, r->cells.count, sizeof *r->places);
  for (int64_t e = 0; r->places && e < r->cells.count; e++) {
    const hx_gmsh_element *cell = cell_at(r, e);
    b->mesh->tags[e] = cell->tag;
    r->places[e] = cell->place;
    for (int c = 0; c < 1 << d; c++)
      b->vertices[(e << d) + c] = r->vertex_of[nodes_of(r, cell)[hx_gmsh_corner(c)]];
    for (int a = 0; a < d; a++) {
      double *x = b->coordinates + (a * r->cells.count + e) * nodes;
      for (int i = 0; i < cell->type.nodes; i++)
        x[positions[i]] = r->file.nodes.at[nodes_of(r, cell)[i]].x[a];
      if (cell->type.nodes < nodes) hx_shape_complete(d, order, x);
    }
  }
  return r->places;
}

bool hx_gmsh_find_patch(const hx_gmsh_reader *r, int dimension, const int32_t *vertices, hx_xyz middle,
                        int64_t place, hx_patch *found) {
  const hx_geometry *geometry = &r->builder.mesh->geometry;
  if (!hx_patch_find(&r->builder.incidence, dimension, vertices, 0, found)) return false;
  if (geometry->order == 1 || dimension == 0) return true;
  double least = hx_xyz_distance(hx_patch_middle(geometry, *found), middle), second = HUGE_VAL;
  for (hx_patch other = *found;
       hx_patch_find(&r->builder.incidence, dimension, vertices, other.element + 1, &other);) {
    if (hx_patch_is_same(geometry, *found, other)) continue;
    const double distance = hx_xyz_distance(hx_patch_middle(geometry, other), middle);
    second = fmin(second, fmax(least, distance));
    if (distance < least) {
      least = distance;
      *found = other;
    }
  }
  return second > 2 * least ||
         hx_scan_fail(&r->file.scanner, place,
                      "element %" PRId64
                      " and another have curved edges or faces with the same corners, and it is "
                      "not clear which is meant here; refine the mesh there",
                      cell_at(r, found->element)->tag);
}

bool hx_gmsh_make_cells(hx_gmsh_reader *r, hx_context *context) {
  hx_mesh_info info = {0};
  if (!pick_cells(r, &info) || !resolve_node_tags(&r->file) || !measure_box(r, &info)) return false;
  int32_t *vertices = hx_allocate(r->report, r->cells.count << info.dimension, sizeof *vertices);
  const bool good =
      vertices && number_vertices(r, info.dimension, vertices) && drop_repeats(r, info.dimension, vertices);
  hx_free(vertices);
  info.elements = r->cells.count;
  if (!good || !hx_build_begin(&r->builder, context, info, HX_SPACING_UNIFORM) || !fill_cells(r) ||
      !hx_build_join(&r->builder))
    return false;
  r->builder.mesh->info = info; // the box of the file's own nodes
  return true;
}
