// Element matrices of tensor bases, a row at a time. With the output's index along an axis fixed, a pair
// table is a small matrix from the points to the input's nodes, so a row is a transposed sweep. Rows that
// share their index along z, or along z and y, share those stages.
#include "cpu/simd/kernels.h"
#include "cpu/simd/tile.h"

enum { MODE_PAIRS = HX_MAX_MODES * HX_MAX_MODES };

typedef struct {
  const hx_matrices_job *job;
  int count;                 // of the declared pairs of modes
  int plane[MODE_PAIRS];     // each one's factors
  int table[MODE_PAIRS][3];  // and its pair table along each axis
  bool along_x[HX_PAIRS];    // whether some pair has that table along x
  int layers, points, nodes; // the input's nodes along z; an element's points, and its input nodes
  int room;                  // for a tile at any stage
} assembly;

// One thread's tiles, and the batch in hand.
typedef struct {
  hx_value *factors, *after_z; // [pair][room]
  hx_value *after_y;           // [table along x][room]
  hx_value *row;
  hx_matrix *matrices; // [output's index][table]
  hx_lookahead *ahead;
  real *out; // the next row of the first element
  int lanes;
  int64_t first, end; // the batch's first element, and the end of the thread's
} worker;

static void write_rows_along_x(const assembly *a, worker *w) {
  const hx_matrices_job *job = a->job;
  for (int i = 0; i < job->rows; i++, w->out += a->nodes) {
    bool add = false;
    for (int table = 0; table < HX_PAIRS; table++) {
      if (!a->along_x[table]) continue;
      hx_times(&w->matrices[i * HX_PAIRS + table], a->layers * job->columns, 1, add,
               w->after_y + table * a->room, w->row);
      add = true;
    }
    HX_SIMD(hx_tile_write)(w->row, w->out, (hx_rows){job->out_stride, a->nodes, w->lanes}, false, w->ahead);
  }
}

static void write_rows_along_y(const assembly *a, worker *w, const hx_value *planes) {
  for (int i = 0; i < a->job->rows; i++) {
    bool started[HX_PAIRS] = {false};
    for (int pair = 0; pair < a->count; pair++) {
      const int *table = a->table[pair];
      hx_times(&w->matrices[i * HX_PAIRS + table[1]], a->layers, a->job->points, started[table[0]],
               planes + pair * a->room, w->after_y + table[0] * a->room);
      started[table[0]] = true;
    }
    write_rows_along_x(a, w);
  }
}

// The processor does not fetch ahead of the writes to so many rows. This asks for those of the index i along
// z, or past the last for the next batch's factors and first rows.
static void look_ahead(const assembly *a, const worker *w, int i) {
  const hx_matrices_job *job = a->job;
  const bool is_next = i == job->rows;
  const int64_t first = w->first + is_next * HX_LANES, lanes = hx_at_most(w->end - first, HX_LANES);
  const int64_t length = (int64_t)job->rows * job->rows * a->nodes;
  hx_look_anew(w->ahead);
  for (int pair = 0; is_next && pair < a->count; pair++)
    hx_look_at(w->ahead, job->factors, sizeof(real), a->plane[pair] * job->factor_stride + first * a->points,
               lanes * a->points);
  for (int64_t e = first; e < first + lanes; e++)
    hx_look_at(w->ahead, job->out, sizeof(real), e * job->out_stride + i % job->rows * length, length);
  hx_look_start(w->ahead);
}

static void write_rows_along_z(const assembly *a, worker *w) {
  for (int i = 0; i < a->job->rows; i++) {
    look_ahead(a, w, i + 1);
    for (int pair = 0; pair < a->count; pair++)
      hx_times(&w->matrices[i * HX_PAIRS + a->table[pair][2]], 1, hx_power(a->job->points, 2), false,
               w->factors + pair * a->room, w->after_z + pair * a->room);
    write_rows_along_y(a, w, w->after_z);
  }
}

static int tiles_of(const assembly *a) { return 2 * a->count + HX_PAIRS + 1; }

static void assemble_part(const void *argument, hx_part part) {
  const assembly *a = argument;
  const hx_matrices_job *job = a->job;
  hx_lookahead ahead = {0};
  hx_value *tiles = part.scratch;
  worker w = {.factors = tiles,
              .after_z = tiles + a->count * a->room,
              .after_y = tiles + 2 * a->count * a->room,
              .row = tiles + (tiles_of(a) - 1) * a->room,
              .matrices = (hx_matrix *)(tiles + tiles_of(a) * a->room),
              .ahead = &ahead,
              .end = part.end};
  const int width = job->rows * job->columns;
  for (int n = 0; n < job->rows * HX_PAIRS; n++) {
    const real *table =
        (const real *)job->pairs + n % HX_PAIRS * job->points * width + n / HX_PAIRS * job->columns;
    HX_SIMD(hx_matrix_pack)(&w.matrices[n], &ahead, table, job->columns, job->points, 1, width);
  }
  HX_EACH_VECTOR (e, lanes, part.first, part.end) {
    w.out = (real *)job->out + e * job->out_stride;
    w.lanes = lanes;
    w.first = e;
    for (int pair = 0; pair < a->count; pair++) {
      const real *plane = (const real *)job->factors + a->plane[pair] * job->factor_stride + e * a->points;
      HX_SIMD(hx_tile_read)(w.factors + pair * a->room, plane, (hx_rows){a->points, a->points, lanes},
                            &ahead);
    }
    if (job->dimension == 3) write_rows_along_z(a, &w);
    else write_rows_along_y(a, &w, w.factors);
  }
}

bool HX_SIMD(hx_fused_matrices)(hx_device *device, const hx_matrices_job *job) {
  const int d = job->dimension;
  if (d < 2 || hx_matrices_are_oriented(job)) return false;
  assembly a = {job, .layers = d == 3 ? job->columns : 1, .points = hx_power(job->points, d),
                .nodes = hx_power(job->columns, d)};
  a.room = hx_tile_room(a.points > a.nodes ? a.points : a.nodes);
  for (int m = 0; m <= d; m++)
    for (int n = 0; n <= d; n++) {
      if (job->planes[m][n] < 0) continue;
      for (int axis = 0; axis < d; axis++) a.table[a.count][axis] = hx_pair_along(axis, m, n);
      a.along_x[a.table[a.count][0]] = true;
      a.plane[a.count++] = job->planes[m][n];
    }
  const size_t bytes = sizeof(hx_value) * tiles_of(&a) * a.room + sizeof(hx_matrix) * job->rows * HX_PAIRS;
  hx_cpu_run(device, (hx_loop){job->elements, (int64_t)a.nodes * hx_power(job->rows, d), HX_LANES, bytes},
             assemble_part, &a);
  return hx_note_fused(device);
}
