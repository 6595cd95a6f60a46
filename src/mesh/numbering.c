// Numbers the nodes of a continuous space in three passes, each linear in the mesh:
//
//  1. The first element to hold a vertex, an edge or a face numbers the nodes inside it, and later ones copy.
//  2. Seams merge nodes, and the numbers close up. Edges and faces were told apart before this, by unmerged
//     vertices, so a periodic mesh may be a single element across.
//  3. Element interiors follow.
#include "mesh/mesh.h"

#include "point/shape.h"

typedef struct {
  const hx_mesh *mesh;
  hx_report *report;
  int dimension, degree;
  int32_t *offsets; // [element][node]
  int32_t next;     // the first number not yet given
} numbering;

// A vertex, edge or face of element 0.
typedef struct {
  hx_patch patch;
  int corner_set; // the element's corners that it has, as bits
  hx_walk inside;
} surface_part;

// Lists those that have nodes inside them, x fastest.
static int list_parts(int dimension, int degree, surface_part parts[26]) {
  int count = 0;
  for (int code = 0; code < hx_power(3, dimension); code++) {
    int origin = 0, axes = 0;
    for (int a = 0, rest = code; a < dimension; a++, rest /= 3) {
      if (rest % 3 == 1) axes |= 1 << a;
      if (rest % 3 == 2) origin |= 1 << a;
    }
    if (axes == (1 << dimension) - 1 || (axes && degree == 1)) continue;
    const hx_patch patch = hx_patch_spanning(0, origin, axes);
    surface_part *part = &parts[count++];
    *part = (surface_part){.patch = patch, .inside = hx_patch_walk(patch, dimension, degree, false)};
    for (int c = 0; c < 4; c++) part->corner_set |= 1 << hx_patch_corner(patch, c);
  }
  return count;
}

static void give_numbers(numbering *n, const hx_walk *walk, int32_t *local /* [node] of one element */) {
  int32_t next = n->next;
  for (int k = 0; k < walk->count[2]; k++)
    for (int j = 0; j < walk->count[1]; j++)
      for (int i = 0; i < walk->count[0]; i++) local[hx_walk_at(walk, i, j, k)] = next++;
  n->next = next;
}

static void copy_numbers(const numbering *n, hx_patch source, const hx_walk *to, int32_t *local) {
  const hx_walk from = hx_patch_walk(source, n->dimension, n->degree, false);
  const int columns = to->count[0], rows = to->count[1];
  for (int j = 0; j < rows; j++)
    for (int i = 0; i < columns; i++) local[hx_walk_at(to, i, j, 0)] = n->offsets[hx_walk_at(&from, i, j, 0)];
}

static void number_parts(numbering *n, const int32_t *vertices, const hx_incidence *incidence,
                         int32_t *numbered /* [vertex]: one more than its node, or 0 */) {
  surface_part parts[26];
  const int part_count = list_parts(n->dimension, n->degree, parts);
  const int corners = 1 << n->dimension, nodes = hx_power(n->degree + 1, n->dimension);
  int32_t *local = n->offsets;
  for (int64_t e = 0; e < n->mesh->info.elements; e++, vertices += corners, local += nodes) {
    int fresh = 0; // the corners that no earlier element has: nor has it any part that touches them
    for (int c = 0; c < corners; c++) fresh |= !numbered[vertices[c]] << c;

    for (const surface_part *part = parts; part < parts + part_count; part++) {
      if (!hx_patch_axes(part->patch)) {
        int32_t *number = &numbered[vertices[part->patch.origin]];
        if (!*number) *number = ++n->next;
        local[part->inside.first] = *number - 1;
        continue;
      }
      hx_patch own = part->patch, first;
      own.element = (int32_t)e;
      if (!(fresh & part->corner_set) && hx_patch_find_same(incidence, &n->mesh->geometry, own, 0, &first) &&
          first.element < e)
        copy_numbers(n, first, &part->inside, local);
      else give_numbers(n, &part->inside, local);
    }
  }
}

static bool number_surfaces(numbering *n) {
  const hx_mesh *mesh = n->mesh;
  const int64_t elements = mesh->info.elements;
  int32_t *vertices = hx_allocate(n->report, elements << n->dimension, sizeof *vertices);
  int32_t *numbered = hx_allocate(n->report, mesh->vertex_count, sizeof *numbered);
  hx_incidence incidence = {0};
  if (vertices && numbered) {
    mesh->write_vertices(mesh, vertices);
    if (n->degree == 1 ||
        hx_incidence_build(n->report, n->dimension, elements, vertices, mesh->vertex_count, &incidence))
      number_parts(n, vertices, &incidence, numbered);
  }
  hx_incidence_clear(&incidence);
  hx_free(numbered);
  hx_free(vertices);
  return hx_ok(n->report);
}

// The lowest of the nodes merged with this one, in a forest whose parents are below their children.
static int32_t lowest(int32_t *parent, int32_t node) {
  while (parent[node] != node) node = parent[node] = parent[parent[node]];
  return node;
}

static void merge_seam(const numbering *n, const hx_seam *seam, int32_t *parent) {
  const hx_walk one = hx_patch_walk(seam->side[0], n->dimension, n->degree, true);
  const hx_walk other = hx_patch_walk(seam->side[1], n->dimension, n->degree, true);
  for (int j = 0; j < one.count[1]; j++)
    for (int i = 0; i < one.count[0]; i++) {
      const int32_t a = lowest(parent, n->offsets[hx_walk_at(&one, i, j, 0)]);
      const int32_t b = lowest(parent, n->offsets[hx_walk_at(&other, i, j, 0)]);
      if (a < b) parent[b] = a;
      else parent[a] = b;
    }
}

static bool close_seams(numbering *n) {
  const int32_t nodes = n->next;
  int32_t *map = hx_allocate(n->report, nodes, sizeof *map);
  if (!map) return false;
  for (int32_t node = 0; node < nodes; node++) map[node] = node;
  for (int64_t s = 0; s < n->mesh->seam_count; s++) merge_seam(n, &n->mesh->seams[s], map);

  // Going up, each parent has already become its new number.
  n->next = 0;
  for (int32_t node = 0; node < nodes; node++) map[node] = map[node] == node ? n->next++ : map[map[node]];
  const int64_t entries = n->mesh->info.elements * hx_power(n->degree + 1, n->dimension);
  for (int64_t i = 0; i < entries; i++) n->offsets[i] = map[n->offsets[i]];
  hx_free(map);
  return true;
}

static void number_interiors(numbering *n) {
  const hx_patch whole = hx_patch_spanning(0, 0, (1 << n->dimension) - 1);
  const hx_walk inside = hx_patch_walk(whole, n->dimension, n->degree, false);
  const int nodes = hx_power(n->degree + 1, n->dimension);
  for (int64_t e = 0; e < n->mesh->info.elements; e++) give_numbers(n, &inside, n->offsets + e * nodes);
}

int32_t *hx_mesh_number(const hx_mesh *mesh, int degree) {
  numbering n = {mesh, &mesh->object.context->report, mesh->info.dimension, degree, NULL, 0};
  n.offsets = hx_allocate(n.report, mesh->info.elements * hx_power(degree + 1, n.dimension), sizeof(int32_t));
  if (!n.offsets || !number_surfaces(&n) || (mesh->seam_count && !close_seams(&n))) {
    hx_free(n.offsets);
    return NULL;
  }
  number_interiors(&n);
  return n.offsets;
}
