// Numbers the nodes of a continuous space in three passes, each linear in the mesh:
//
//  1. The first element to hold a vertex, an edge or a face numbers the nodes inside it, and later ones copy.
//  2. Seams merge nodes, and the numbers close up. Edges and faces were told apart before this, by unmerged
//     vertices, so a periodic mesh may be a single element across.
//  3. Element interiors follow.
//
// Threads share the elements. In the first pass each numbers from 0, and where it would copy it leaves a
// link: the complement of the place in `offsets` to copy from. Then the numbers are moved up, and the links
// followed.
#include "mesh/mesh.h"

#include "core/element/key_sort.h"
#include "point/shape.h"

// A vertex, edge or face of element 0.
typedef struct {
  hx_patch patch;
  int corner_set; // the element's corners that it has, as bits
  hx_walk inside;
} surface_part;

typedef struct {
  const hx_mesh *mesh;
  hx_context *context;
  int dimension, degree, nodes; // of an element
  int32_t *offsets;             // [element][node]
  int32_t next;                 // the first number not yet given

  int part_count;
  surface_part parts[26];
  hx_incidence incidence;
  int32_t *firsts; // [thread + 1]: the first number of each
  int32_t *merged; // [node]: its number once the seams are closed
} numbering;

static hx_loop each_element(const numbering *n) {
  return (hx_loop){.items = n->mesh->info.elements, .weight = n->nodes};
}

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

// Returns the next number.
static inline int32_t give_numbers(const hx_walk *walk, int32_t next,
                                   int32_t *local /* [node] of one element */) {
  for (int k = 0; k < walk->count[2]; k++)
    for (int j = 0; j < walk->count[1]; j++)
      for (int i = 0; i < walk->count[0]; i++) local[hx_walk_at(walk, i, j, k)] = next++;
  return next;
}

static void give_links(const numbering *n, hx_patch source, const hx_walk *to, int32_t *local) {
  const hx_walk from = hx_patch_walk(source, n->dimension, n->degree, false);
  const int columns = to->count[0], rows = to->count[1];
  for (int j = 0; j < rows; j++)
    for (int i = 0; i < columns; i++) local[hx_walk_at(to, i, j, 0)] = ~(int32_t)hx_walk_at(&from, i, j, 0);
}

static int32_t number_element(const numbering *n, int32_t e, int32_t next) {
  const hx_incidence *incidence = &n->incidence;
  const int d = n->dimension, all = (1 << d) - 1;
  int32_t *local = n->offsets + (int64_t)e * n->nodes, earliest[8] = {0}; // each corner's vertex's first slot
  int fresh = 0; // the corners that no earlier element has: nor has it any part that touches them
  for (int c = 0; c <= all; c++) {
    earliest[c] = incidence->slots[incidence->starts[incidence->vertices[e << d | c]]];
    fresh |= (earliest[c] >> d == e) << c;
  }
  for (const surface_part *part = n->parts; part < n->parts + n->part_count; part++) {
    hx_patch own = part->patch, first;
    own.element = e;
    if (!own.axis[0]) {
      const int32_t slot = earliest[own.origin];
      local[part->inside.first] =
          slot == (e << d | own.origin)
              ? next++
              : ~((slot >> d) * n->nodes + n->degree * hx_axes_stride(slot & all, n->degree + 1));
    } else if (!(fresh & part->corner_set) &&
               hx_patch_find_same(incidence, &n->mesh->geometry, own, 0, &first) && first.element < e) {
      give_links(n, first, &part->inside, local);
    } else {
      next = give_numbers(&part->inside, next, local);
    }
  }
  return next;
}

static void number_from_zero(const void *job, hx_part part) {
  const numbering *n = job;
  int32_t next = 0;
  for (int64_t e = part.first; e < part.end; e++) next = number_element(n, (int32_t)e, next);
  n->firsts[part.index + 1] = next;
}

static void move_up(const void *job, hx_part part) {
  const numbering *n = job;
  const int32_t first = n->firsts[part.index];
  int32_t *offsets = n->offsets;
  for (int64_t i = part.first * n->nodes, end = part.end * n->nodes; first && i < end; i++)
    offsets[i] += offsets[i] < 0 ? 0 : first;
}

// A link may lead to another, which some thread is replacing. Either value there ends at the same number.
static void follow_links(const void *job, hx_part part) {
  const numbering *n = job;
  int32_t *offsets = n->offsets;
  for (int64_t i = part.first * n->nodes, end = part.end * n->nodes; i < end; i++) {
    int32_t value = __atomic_load_n(&offsets[i], __ATOMIC_RELAXED);
    if (value >= 0) continue;
    while (value < 0) value = __atomic_load_n(&offsets[~value], __ATOMIC_RELAXED);
    __atomic_store_n(&offsets[i], value, __ATOMIC_RELAXED);
  }
}

static bool number_surfaces(numbering *n) {
  const hx_mesh *mesh = n->mesh;
  hx_report *report = &n->context->report;
  const int parts = hx_loop_parts(n->context->threads, each_element(n));
  const int64_t elements = mesh->info.elements;
  int32_t *vertices = hx_allocate(report, elements << n->dimension, sizeof *vertices);
  n->incidence =
      (hx_incidence){n->dimension, vertices, hx_allocate(report, mesh->vertex_count + 1, sizeof(int32_t)),
                     hx_allocate(report, elements << n->dimension, sizeof(int32_t))};
  n->firsts = hx_allocate(report, parts + 1, sizeof *n->firsts);
  n->part_count = list_parts(n->dimension, n->degree, n->parts);
  if (vertices && n->firsts && hx_ok(report)) {
    mesh->write_vertices(mesh, vertices);
    hx_sort_by_key(n->context, (hx_keyed){vertices, elements, 1 << n->dimension, .span = mesh->vertex_count},
                   n->incidence.starts, n->incidence.slots);
    hx_host_run(n->context, each_element(n), number_from_zero, n);
    for (int part = 0; part < parts; part++) n->firsts[part + 1] += n->firsts[part];
    n->next = n->firsts[parts];
    hx_host_run(n->context, each_element(n), move_up, n);
    hx_host_run(n->context, each_element(n), follow_links, n);
  }
  hx_incidence_clear(&n->incidence);
  hx_free(n->firsts);
  hx_free(vertices);
  return hx_ok(report);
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

static void renumber(const void *job, hx_part part) {
  const numbering *n = job;
  for (int64_t i = part.first * n->nodes; i < part.end * n->nodes; i++)
    n->offsets[i] = n->merged[n->offsets[i]];
}

// The interiors, which have no numbers yet, hold anything up to `next`.
static void close_seams(numbering *n) {
  const int32_t nodes = n->next;
  int32_t *map = n->merged = hx_allocate(&n->context->report, (int64_t)nodes + 1, sizeof *map);
  if (!map) return;
  for (int32_t node = 0; node < nodes; node++) map[node] = node;
  for (int64_t s = 0; s < n->mesh->seam_count; s++) merge_seam(n, &n->mesh->seams[s], map);

  // Going up, each parent has already become its new number.
  n->next = 0;
  for (int32_t node = 0; node < nodes; node++) map[node] = map[node] == node ? n->next++ : map[map[node]];
  hx_host_run(n->context, each_element(n), renumber, n);
  hx_free(map);
}

static void number_interiors(const void *job, hx_part part) {
  const numbering *n = job;
  const hx_patch whole = hx_patch_spanning(0, 0, (1 << n->dimension) - 1);
  const hx_walk inside = hx_patch_walk(whole, n->dimension, n->degree, false);
  int32_t next = (int32_t)(n->next + part.first * hx_power(n->degree - 1, n->dimension));
  for (int64_t e = part.first; e < part.end; e++)
    next = give_numbers(&inside, next, n->offsets + e * n->nodes);
}

static int32_t *number(const hx_mesh *mesh, int degree, bool closes_seams) {
  const int dimension = mesh->info.dimension;
  numbering n = {mesh, mesh->object.context, dimension, degree, .nodes = hx_power(degree + 1, dimension)};
  n.offsets = hx_allocate(&n.context->report, mesh->info.elements * n.nodes, sizeof *n.offsets);
  if (n.offsets && number_surfaces(&n) && closes_seams) close_seams(&n);
  if (hx_host_run(n.context, each_element(&n), number_interiors, &n)) return n.offsets;
  hx_free(n.offsets);
  return NULL;
}

int32_t *hx_mesh_number(const hx_mesh *mesh, int degree) {
  return number(mesh, degree, mesh->seam_count > 0);
}

int32_t *hx_mesh_number_open(const hx_mesh *mesh, int degree) { return number(mesh, degree, false); }
