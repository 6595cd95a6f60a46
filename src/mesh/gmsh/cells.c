// Picks the cells out of a file's elements, checks them, and finds their neighbours.
#include "mesh/gmsh/reader.h"

#include "mesh/gmsh/shape.h"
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

static bool number_vertices(hx_gmsh_reader *r, hx_stored_mesh *stored) {
  const int corners = 1 << stored->mesh.info.dimension;
  r->vertex_of = hx_allocate(r->report, r->file.nodes.count, sizeof(int32_t));
  stored->vertices = hx_allocate(r->report, r->cells.count * corners, sizeof(int32_t));
  if (!r->vertex_of || !stored->vertices) return false;
  for (int64_t node = 0; node < r->file.nodes.count; node++) r->vertex_of[node] = -1;

  for (int64_t e = 0; e < r->cells.count; e++) {
    const hx_gmsh_element *cell = cell_at(r, e);
    if (cell->type.triangle)
      return hx_scan_fail(&r->file.scanner, cell->place,
                          "the mesh holds triangles, such as element %" PRId64 ", and a 2D mesh must be all "
                          "quadrilaterals; use Recombine Surface, or set Mesh.SubdivisionAlgorithm = 1",
                          cell->tag);
    int32_t *vertices = stored->vertices + e * corners;
    for (int c = 0; c < corners; c++) {
      const int64_t node = nodes_of(r, cell)[hx_gmsh_corner(c)];
      if (r->vertex_of[node] < 0) r->vertex_of[node] = (int32_t)stored->mesh.vertex_count++;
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

static bool build_incidence(hx_gmsh_reader *r, const hx_stored_mesh *stored) {
  hx_incidence_clear(&r->incidence);
  return hx_incidence_build(r->report, stored->mesh.info.dimension, r->cells.count, stored->vertices,
                            stored->mesh.vertex_count, &r->incidence);
}

static bool check_hubs(const hx_gmsh_reader *r) {
  const int d = r->incidence.dimension;
  for (int64_t e = 0; e < r->cells.count; e++) {
    int hubs = 0;
    for (int c = 0; c < 1 << d; c++)
      hubs += hx_elements_around(&r->incidence, r->incidence.vertices[(e << d) + c]) > HX_HUB_ELEMENTS;
    if (hubs > 1)
      return hx_scan_fail(&r->file.scanner, cell_at(r, e)->place,
                          "element %" PRId64 " passes a limit: %d of its corners are each in more than %d "
                          "cells, and only one may be; remesh there",
                          cell_at(r, e)->tag, hubs, HX_HUB_ELEMENTS);
  }
  return true;
}

hx_xyz hx_gmsh_middle(const hx_gmsh_reader *r, const hx_gmsh_element *element) {
  const hx_gmsh_node *nodes = r->file.nodes.at;
  const int64_t *own = nodes_of(r, element);
  hx_xyz middle = {0};
  for (int a = 0; a < 3 && a < r->incidence.dimension; a++)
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
static bool drop_repeats(hx_gmsh_reader *r, hx_stored_mesh *stored) {
  const int d = stored->mesh.info.dimension;
  if (!build_incidence(r, stored) || !check_hubs(r)) return false;
  for (int64_t e = r->cells.count - 1; e >= 0; e--)
    for (hx_patch other = {.element = -1};
         r->cells.at[e] >= 0 &&
         hx_patch_find(&r->incidence, d, stored->vertices + (e << d), other.element + 1, &other) &&
         other.element < e;)
      if (is_repeat(r, cell_at(r, e), cell_at(r, other.element))) r->cells.at[e] = -1;
  int64_t kept = 0;
  for (int64_t e = 0; e < r->cells.count; e++) {
    if (r->cells.at[e] < 0) continue;
    memmove(stored->vertices + (kept << d), stored->vertices + (e << d), sizeof(int32_t) << d);
    r->cells.at[kept++] = r->cells.at[e];
  }
  stored->mesh.info.elements = r->cells.count = kept;
  return true;
}

static bool shape_cell(const hx_gmsh_reader *r, hx_stored_mesh *stored, int64_t e, const int *positions,
                       const hx_shape_sampler *sampler) {
  const int d = stored->mesh.info.dimension, order = stored->mesh.info.order, nodes = hx_power(order + 1, d);
  const int64_t stride = r->cells.count * nodes;
  const hx_gmsh_element *cell = cell_at(r, e);
  stored->mesh.tags[e] = cell->tag;
  double *x = stored->coordinates + e * nodes;
  for (int a = 0; a < d; a++) {
    for (int i = 0; i < cell->type.nodes; i++)
      x[a * stride + positions[i]] = r->file.nodes.at[nodes_of(r, cell)[i]].x[a];
    if (cell->type.nodes < nodes) hx_shape_complete(d, order, x + a * stride);
  }
  const int sign = hx_shape_sign(sampler, x, stride);
  if (!sign)
    return hx_scan_fail(&r->file.scanner, cell->place,
                        "element %" PRId64
                        " is tangled: its Jacobian changes sign or vanishes; refine or smooth the "
                        "mesh there%s",
                        cell->tag, order > 1 ? ", or use gmsh -optimize_ho" : "");
  if (sign > 0) return true;
  for (int a = 0; a < d; a++) hx_shape_mirror(d, order, x + a * stride);
  for (int c = 0; c < 1 << d; c++)
    stored->vertices[(e << d) + c] = r->vertex_of[nodes_of(r, cell)[hx_gmsh_corner(c ^ 1)]];
  return true;
}

static bool shape_cells(const hx_gmsh_reader *r, hx_stored_mesh *stored) {
  const int d = stored->mesh.info.dimension, order = stored->mesh.info.order;
  int positions[HX_GMSH_MAX_NODES];
  hx_gmsh_node_positions(d, order, positions);
  stored->coordinates = hx_allocate(r->report, r->cells.count * d * hx_power(order + 1, d), sizeof(double));
  stored->mesh.geometry = (hx_geometry){d, order, r->cells.count, stored->coordinates};
  stored->mesh.tags = hx_allocate(r->report, r->cells.count, sizeof(int64_t));
  hx_shape_sampler sampler;
  bool good =
      hx_shape_sampler_init(r->report, d, order, &sampler) && stored->coordinates && stored->mesh.tags;
  for (int64_t e = 0; good && e < r->cells.count; e++) good = shape_cell(r, stored, e, positions, &sampler);
  hx_free(sampler.scratch);
  return good;
}

// A cell that is folded right over has a sound Jacobian once turned round, but lies on its neighbour.
static bool find_neighbours(hx_gmsh_reader *r, int dimension) {
  const int facets = 2 * dimension;
  r->open = hx_allocate(r->report, r->cells.count * facets, sizeof(bool));
  if (!r->open) return false;
  memset(r->open, true, (size_t)r->cells.count * facets);
  for (int64_t f = 0; f < r->cells.count * facets; f++) {
    const hx_patch facet = hx_patch_facet(dimension, f / facets, (int)(f % facets));
    for (hx_patch other = facet;
         hx_patch_find_same(&r->incidence, &r->stored->mesh.geometry, facet, other.element + 1, &other);) {
      const hx_gmsh_element *cell = cell_at(r, facet.element);
      if (hx_facet_is_mirrored(dimension, other) == hx_facet_is_mirrored(dimension, facet))
        return hx_scan_fail(&r->file.scanner, cell->place,
                            "elements %" PRId64 " and %" PRId64
                            " are tangled: they lie on the same side of the "
                            "face that they share; refine or smooth the mesh there",
                            cell->tag, cell_at(r, other.element)->tag);
      r->open[f] = r->open[hx_facet_index(dimension, other)] = false;
    }
  }
  return true;
}

bool hx_gmsh_find_patch(const hx_gmsh_reader *r, int dimension, const int32_t *vertices, hx_xyz middle,
                        int64_t place, hx_patch *found) {
  const hx_geometry *geometry = &r->stored->mesh.geometry;
  if (!hx_patch_find(&r->incidence, dimension, vertices, 0, found)) return false;
  if (geometry->order == 1 || dimension == 0) return true;
  double least = hx_xyz_distance(hx_patch_middle(geometry, *found), middle), second = HUGE_VAL;
  for (hx_patch other = *found;
       hx_patch_find(&r->incidence, dimension, vertices, other.element + 1, &other);) {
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

bool hx_gmsh_make_cells(hx_gmsh_reader *r) {
  hx_stored_mesh *stored = r->stored;
  hx_mesh_info *info = &stored->mesh.info;
  return pick_cells(r, info) && resolve_node_tags(&r->file) && measure_box(r, info) &&
         number_vertices(r, stored) && drop_repeats(r, stored) && shape_cells(r, stored) &&
         build_incidence(r, stored) && find_neighbours(r, info->dimension);
}
