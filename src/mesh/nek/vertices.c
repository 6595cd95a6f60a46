// A .re2 file has no connectivity, so corners are joined by position.
//
// A corner's reach is a hundredth of its distance from the nearest other corner of its cell. In the order of
// the file, it joins a vertex if each is within the other's reach, and otherwise becomes one. Each vertex is
// kept in a hashed grid whose spacing follows its reach, so a search looks at a few vertices in each grid,
// however the mesh is graded.
#include "mesh/nek/reader.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#define REACH 0.01
#define SPACING 32.0 // of a grid, in the longest reach that it holds

enum {
  LEVELS = 550,        // factors of 4 in the range of doubles whose squares are normal, and some to spare
  STEPS_A_CORNER = 512 // grids and vertices that the search may look at, on average
};

typedef struct {
  hx_xyz x;
  double reach;
  int32_t next; // in its bucket, from 1
} vertex;

typedef struct {
  int dimension;
  HX_LIST(vertex) vertices;
  int32_t *buckets; // the latest vertex in each, from 1
  uint64_t bucket_mask;
  int levels[LEVELS], level_count; // the grids in use, the most recently used first
  int64_t steps;
} finder;

// Grid l holds the reaches from 2^(l - 2) up to 2^l, for even l.
static int level_of(double reach) { return (ilogb(reach) + 2) & ~1; }

// The lines of a grid avoid round numbers, which meshes prefer. The sum also turns -0 into +0.
static double line_below(double x, double density) { return floor(x * density + 0.381966) + 0.0; }

static int32_t *bucket_of(const finder *f, int level, const double lines[3]) {
  const double key[4] = {level, lines[0], lines[1], lines[2]};
  return &f->buckets[XXH3_64bits(key, sizeof key) & f->bucket_mask];
}

// The vertex of one grid that a corner joins, from 1, or 0.
static int32_t search_grid(finder *f, int level, hx_xyz x, double reach) {
  const double longest = ldexp(1, level), density = 1 / (SPACING * longest);
  const double radius = reach < longest ? reach : longest;
  double ends[2][3] = {{0}};
  int straddled = 0;
  for (int a = 0; a < f->dimension; a++) {
    ends[0][a] = line_below(x.at[a] - radius, density);
    ends[1][a] = line_below(x.at[a] + radius, density);
    straddled |= (ends[0][a] != ends[1][a]) << a;
  }
  f->steps++;
  for (int c = 0; c <= straddled; c++) {
    if (c & ~straddled) continue;
    const double lines[3] = {ends[c & 1][0], ends[c >> 1 & 1][1], ends[c >> 2][2]};
    for (int32_t v = *bucket_of(f, level, lines); v; v = f->vertices.at[v - 1].next, f->steps++) {
      const double distance = hx_xyz_distance(x, f->vertices.at[v - 1].x);
      if (distance <= reach && distance <= f->vertices.at[v - 1].reach) return v;
    }
  }
  return 0;
}

// Puts a grid first, where the next search begins.
static void prefer_grid(finder *f, int level) {
  int i = 0;
  while (i < f->level_count && f->levels[i] != level) i++;
  f->level_count += i == f->level_count;
  memmove(f->levels + 1, f->levels, (size_t)i * sizeof *f->levels);
  f->levels[0] = level;
}

// From 1, or 0 after a failure.
static int32_t vertex_at(hx_report *report, finder *f, hx_xyz x, double reach) {
  const int level = level_of(reach);
  prefer_grid(f, level);
  for (int i = 0; i < f->level_count; i++) {
    const int32_t found = search_grid(f, f->levels[i], x, reach);
    if (found) return found;
  }
  double lines[3] = {0};
  for (int a = 0; a < f->dimension; a++) lines[a] = line_below(x.at[a], 1 / (SPACING * ldexp(1, level)));
  int32_t *bucket = bucket_of(f, level, lines);
  HX_APPEND(report, f->vertices, (vertex){x, reach, *bucket});
  return hx_ok(report) ? *bucket = (int32_t)f->vertices.count : 0;
}

// False if a distance between the corners is 0, or its square is outside the range of doubles.
static bool measure_reaches(int corners, const hx_xyz *x, double reaches[8]) {
  for (int c = 0; c < corners; c++) reaches[c] = HUGE_VAL;
  for (int c = 0; c < corners; c++)
    for (int other = 0; other < c; other++) {
      const hx_xyz span = hx_xyz_minus(x[c], x[other]);
      const double square = hx_xyz_dot(span, span);
      if (!isnormal(square)) return false;
      if (square < reaches[c]) reaches[c] = square;
      if (square < reaches[other]) reaches[other] = square;
    }
  for (int c = 0; c < corners; c++) reaches[c] = REACH * sqrt(reaches[c]);
  return true;
}

static bool join_element(hx_nek_file *file, finder *f, int64_t e, int32_t *vertices) {
  const int corners = 1 << file->dimension;
  hx_xyz *x = file->corners.at + e * corners;
  double reaches[8];
  if (!measure_reaches(corners, x, reaches))
    return hx_refuse_mesh(&file->source, file->places.at[e],
                          "element %" PRId64
                          " is collapsed: two of its corners are at one position, or its size is "
                          "not between 1e-150 and 1e150; remesh it",
                          e + 1);
  for (int c = 0; c < corners; c++) {
    vertices[c] = vertex_at(file->source.report, f, x[c], reaches[c]) - 1;
    if (vertices[c] < 0) return false;
    x[c] = f->vertices.at[vertices[c]].x;
  }
  return f->steps <= STEPS_A_CORNER * file->corners.count ||
         hx_refuse_mesh(&file->source, file->places.at[e],
                        "joining corners passes the limit of %d steps for each: near element %" PRId64
                        ", very many cells lie over each other; remesh there",
                        STEPS_A_CORNER, e + 1);
}

int64_t hx_nek_join_corners(hx_nek_file *file, int32_t *vertices) {
  int64_t buckets = 2;
  while (2 * buckets < file->corners.count) buckets *= 2;
  finder f = {.dimension = file->dimension,
              .buckets = hx_allocate(file->source.report, buckets, sizeof *f.buckets),
              .bucket_mask = (uint64_t)buckets - 1};
  bool good = f.buckets;
  for (int64_t e = 0; good && e < file->elements; e++)
    good = join_element(file, &f, e, vertices + (e << file->dimension));
  hx_free(f.buckets);
  hx_free(f.vertices.at);
  return good ? f.vertices.count : 0;
}
