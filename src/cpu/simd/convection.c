// Convection streams many arrays and does little with each entry. So it keeps their layout, and a vector is
// consecutive points of one element. For layer k of a field, as a matrix U_k[j][i],
//
//     ur_k = U_k Dx'        us_k = Dy U_k        ut = Dz U, with U[k][(j, i)]
#include "cpu/simd/kernels.h"
#include "cpu/simd/lookahead.h"
#include "cpu/simd/points.h"

HX_INLINE void read_velocity(const hx_flow_arrays *arrays, int64_t at, int count, hx_flow *flow) {
  HX_UNROLL
  for (int i = 0; i < 3; i++) flow->velocity[i] = hx_read(arrays->velocity[i], at, count);
}

HX_INLINE void read_geometry(const hx_flow_arrays *arrays, int64_t at, int count, hx_flow *flow) {
  HX_UNROLL
  for (int n = 0; n < 9; n++)
    flow->cofactor[n / 3][n % 3] = hx_read(arrays->cofactor[n / 3][n % 3], at, count);
  flow->inverse_determinant = hx_read(arrays->inverse_determinant, at, count);
}

// ---- From a gradient

static void convect_part(const void *argument, hx_part part) {
  const hx_convect_job *job = argument;
  HX_EACH_VECTOR (i, count, part.first, part.end) {
    hx_value gradient[3];
    for (int r = 0; r < 3; r++) gradient[r] = hx_read(job->gradient, r * job->length + i, count);
    hx_flow flow;
    read_velocity(&job->flow, i, count, &flow);
    read_geometry(&job->flow, i, count, &flow);
    hx_write(job->out, i, count, hx_convect_point(&flow, gradient));
  }
}

void HX_SIMD(hx_cpu_convect)(hx_device *device, const hx_convect_job *job) {
  hx_cpu_run(device, hx_entry_loop(job->length, 16), convect_part, job);
}

// ---- Derivatives

// c = a b, with a[n][n] and b[n][width], all row-major. c has room for a vector more.
typedef void small_product(const real *a, const real *b, int width, real *c, hx_lookahead *ahead);

HX_INLINE void multiply_columns(int n, const real *a, const real *b, int64_t width, int count,
                                real *restrict c) {
  hx_value sum[HX_MAX_NODES];
  HX_UNROLL
  for (int q = 0; q < n; q++) sum[q] = hx_splat(0);
  for (int l = 0; l < n; l++) {
    const hx_value row = hx_read(b, l * width, count);
    HX_UNROLL
    for (int q = 0; q < n; q++) sum[q] = hx_fma(hx_splat(a[q * n + l]), row, sum[q]);
  }
  HX_UNROLL
  for (int q = 0; q < n; q++, c += width) hx_write(c, 0, HX_LANES, sum[q]); // the next row mends an overrun
}

// The last vector of a row overlaps the one before it, and so is whole.
HX_INLINE void multiply(int n, const real *a, const real *b, int width, real *c, hx_lookahead *ahead) {
  const int count = n >= HX_LANES ? HX_LANES : hx_at_most(width, HX_LANES);
  for (int next = 0; next < width; next += HX_LANES) {
    const int i = hx_at_most(next, width - count);
    hx_look_step(ahead, n * n);
    multiply_columns(n, a, b + i, width, count, c + i);
  }
}

#define SIZES(X) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16)
#define DEFINE_SIZE(N)                                                                                       \
  static void multiply_##N(const real *a, const real *b, int width, real *c, hx_lookahead *ahead) {          \
    multiply(N, a, b, width, c, ahead);                                                                      \
  }
#define LIST_SIZE(N) [N] = multiply_##N,
SIZES(DEFINE_SIZE)
static small_product *const products[HX_MAX_NODES + 1] = {SIZES(LIST_SIZE)};

// ---- Fused

enum { COORDINATES = HX_MAX_COLUMNS, SOURCES = COORDINATES + 3 }; // the fields, then the coordinates

typedef struct {
  const hx_convection_job *job;
  int size, room; // of an element, and for each array in the scratch
  real x_transposed[HX_MAX_NODES * HX_MAX_NODES], y[HX_MAX_NODES * HX_MAX_NODES],
      z[HX_MAX_NODES * HX_MAX_NODES];
  const real *sources[SOURCES]; // NULL where there is none
} convection;

// A layer of an element, or as many as fill a vector.
typedef struct {
  int64_t element;
  int first, points;
  real *gradients; // [source][3][room]
  const real *positions;
  hx_lookahead *ahead;
} slab;

static void differentiate(const convection *c, slab s, int source) {
  const int n = c->job->n;
  const real *u = c->sources[source] + s.element * c->size;
  real *ur = s.gradients + 3 * source * c->room, *us = ur + c->room, *ut = us + c->room;
  if (s.first == 0) products[n](c->z, u, n * n, ut, s.ahead);
  for (int at = 0; at < s.points; at += n * n) {
    products[n](u + s.first + at, c->x_transposed, n, ur + at, s.ahead);
    products[n](c->y, u + s.first + at, n, us + at, s.ahead);
  }
}

HX_INLINE void read_gradient(const convection *c, slab s, int source, int64_t point, hx_value gradient[3]) {
  HX_UNROLL
  for (int r = 0; r < 3; r++)
    gradient[r] = hx_read(s.gradients, (3 * source + r) * c->room + point + (r == 2 ? s.first : 0), HX_LANES);
}

enum { POINT_WORK = 60 }; // of a vector of points, for the lookahead

typedef enum { FROM_ARRAYS, FROM_MULTILINEAR, FROM_COORDINATES } geometry_source;

HX_INLINE void convect_points(const convection *c, slab s, geometry_source from, const hx_value *multilinear,
                              int64_t point, int count) {
  const hx_convection_job *job = c->job;
  const int64_t at = s.element * c->size + s.first + point;
  hx_look_step(s.ahead, POINT_WORK);
  hx_value jacobian[3][3], gradient[3];
  if (from == FROM_MULTILINEAR)
    hx_jacobian_at_points(3, multilinear, s.positions, c->size, s.first + point, count, jacobian);
  if (from == FROM_COORDINATES) {
    HX_UNROLL
    for (int i = 0; i < 3; i++) {
      read_gradient(c, s, COORDINATES + i, point, gradient);
      HX_UNROLL
      for (int r = 0; r < 3; r++) jacobian[r][i] = gradient[r];
    }
  }
  hx_flow flow;
  if (from == FROM_ARRAYS) read_geometry(&job->flow, at, count, &flow);
  else hx_flow_geometry(jacobian, &flow);
  read_velocity(&job->flow, at, count, &flow);
  for (int field = 0; field < job->count; field++) {
    read_gradient(c, s, field, point, gradient);
    hx_write(job->du[field], at, count, hx_convect_point(&flow, gradient));
  }
}

HX_INLINE void convect_slab(const convection *c, slab s, geometry_source from) {
  hx_value multilinear[21];
  if (from == FROM_MULTILINEAR) hx_splat_multilinear(3, c->job->multilinear, s.element, multilinear);
  int point = 0;
  for (; point + HX_LANES <= s.points; point += HX_LANES)
    convect_points(c, s, from, multilinear, point, HX_LANES);
  if (point < s.points) convect_points(c, s, from, multilinear, point, s.points - point);
}

// Every array of `count` elements, if there are any.
static void look_ahead(const convection *c, hx_lookahead *ahead, int64_t element, int count) {
  const hx_convection_job *job = c->job;
  const void *arrays[SOURCES + HX_MAX_COLUMNS + 13] = {job->flow.inverse_determinant};
  int used = 1;
  for (int n = 0; n < SOURCES; n++) arrays[used++] = c->sources[n];
  for (int n = 0; n < job->count; n++) arrays[used++] = job->du[n];
  for (int n = 0; n < 3; n++) arrays[used++] = job->flow.velocity[n];
  for (int n = 0; n < 9; n++) arrays[used++] = job->flow.cofactor[n / 3][n % 3];
  hx_look_anew(ahead);
  for (int n = 0; n < used; n++)
    if (arrays[n]) hx_look_at(ahead, arrays[n], sizeof(real), element * c->size, (int64_t)count * c->size);
  hx_look_start(ahead);
}

static void fused_part(const void *argument, hx_part part) {
  enum { BATCH_BYTES = 8192 }; // of each array, fetched ahead
  const convection *c = argument;
  const hx_convection_job *job = c->job;
  const int layer = job->n * job->n, step = ((HX_LANES - 1) / layer + 1) * layer;
  real *positions = part.scratch;
  if (job->multilinear) hx_point_positions(3, job->n, job->positions, positions);
  const int batch = (int)(BATCH_BYTES / sizeof(real) / c->size) + 1;
  hx_lookahead ahead = {0};
  for (int64_t e = part.first, next = e; e < part.end; e++) {
    if (e == next) {
      next += batch;
      look_ahead(c, &ahead, next, hx_at_most(part.end - next, batch));
    }
    for (int first = 0; first < c->size; first += step) {
      const slab s = {e,         first, hx_at_most(c->size - first, step), positions + 3 * c->room,
                      positions, &ahead};
      for (int source = 0; source < SOURCES; source++)
        if (c->sources[source]) differentiate(c, s, source);
      if (job->multilinear) convect_slab(c, s, FROM_MULTILINEAR);
      else if (job->coordinates) convect_slab(c, s, FROM_COORDINATES);
      else convect_slab(c, s, FROM_ARRAYS);
    }
  }
}

bool HX_SIMD(hx_fused_convection)(hx_device *device, const hx_convection_job *job) {
  const int n = job->n, size = hx_power(n, 3);
  const real *x = job->derivative[0], *y = job->derivative[1], *z = job->derivative[2];
  convection c = {job, size, .room = (size / HX_LANES + 2) * HX_LANES};
  for (int q = 0; q < n; q++)
    for (int l = 0; l < n; l++) {
      const int entry = job->column_major ? l * n + q : q * n + l;
      c.x_transposed[l * n + q] = x[entry];
      c.y[q * n + l] = y[entry];
      c.z[q * n + l] = z[entry];
    }
  for (int field = 0; field < job->count; field++) c.sources[field] = job->u[field];
  for (int i = 0; job->coordinates && i < 3; i++)
    c.sources[COORDINATES + i] = (const real *)job->coordinates + i * job->elements * size;
  hx_cpu_run(device,
             (hx_loop){job->elements, 4 * (int64_t)size, 1, sizeof(real) * 3 * (SOURCES + 1) * c.room},
             fused_part, &c);
  return hx_note_fused(device);
}
