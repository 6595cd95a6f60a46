// Fused convection. It reads up to 13 arrays at each point, so a thread takes a point and the team walks
// them in the order of memory.
#include "omp_target/kernels.h"

// A team's memory is the tables [3][l][i], then four tiles [element][n][n][n]: one for each field, or one
// field and the coordinates.
#define ELEMENTS(n) ((n) < 8 ? 512 / ((n) * (n) * (n)) : 1)
#define TILE(n) (ELEMENTS(n) * (n) * (n) * (n))
#define MEMORY(n) (3 * (n) * (n) + HX_MAX_COLUMNS * TILE(n))

// The reference gradient at entry t of a tile.
HX_INLINE void differentiate(int n, const real *tables, const real *tile, unsigned t, real gradient[3]) {
  HX_UNROLL
  for (int r = 0; r < 3; r++) {
    const int stride = hx_power(n, r), i = (int)(t / stride % n);
    const real *row = tables + r * n * n + i, *line = tile + t - i * stride;
    gradient[r] = 0;
    HX_UNROLL
    for (int l = 0; l < n; l++) gradient[r] = real_fma(row[l * n], line[l * stride], gradient[r]);
  }
}

HX_INLINE void find_geometry(int n, const hx_convection_job *job, const real *tables, const real *coordinates,
                             int64_t first, unsigned t, hx_flow *flow) {
  real jacobian[3][3];
  if (job->multilinear) {
    const real *a = (const real *)job->multilinear + (first + t / (n * n * n)) * hx_multilinear_size(3);
    const real *positions = job->positions;
    const hx_jacobian_line line = hx_multilinear_line(3, a, positions[t % n], positions[t / n % n]);
    hx_jacobian_on_line(3, &line, positions[t / (n * n) % n], jacobian);
  } else {
    HX_UNROLL
    for (int i = 0; i < 3; i++) {
      real column[3];
      differentiate(n, tables, coordinates + i * TILE(n), t, column);
      jacobian[0][i] = column[0], jacobian[1][i] = column[1], jacobian[2][i] = column[2];
    }
  }
  hx_flow_geometry(jacobian, flow);
}

HX_INLINE void load_tile(hx_team team, const real *from, int count, real *tile) {
  enum { AHEAD = 4 }; // loads in flight
  HX_EACH(t, HX_OMP_THREADS) {
    HX_ROLLED
    for (int i = t; i < count; i += AHEAD * HX_OMP_THREADS) {
      real entry[AHEAD];
      HX_UNROLL
      for (int a = 0; a < AHEAD; a++) entry[a] = from[hx_least(i + a * HX_OMP_THREADS, count - 1)];
      HX_UNROLL
      for (int a = 0; a < AHEAD; a++)
        if (i + a * HX_OMP_THREADS < count) tile[i + a * HX_OMP_THREADS] = entry[a];
    }
  }
}

// `stored` says whether the job's flow holds the geometry. It is a constant, since that form needs far fewer
// registers.
HX_INLINE void convect(hx_team team, int n, bool stored, const hx_convection_job *job, real *tables) {
  const int size = n * n * n;
  const bool curved = !stored && !job->multilinear;
  const int group = curved ? 1 : job->count;
  real *tiles = tables + 3 * n * n;
  HX_EACH(t, 3 * n * n) {
    const int i = t % n, l = t / n % n;
    tables[t] = hx_load(job->derivative[t / (n * n)], job->column_major ? l * n + i : i * n + l);
  }
  HX_EACH_PART(first, job->elements, ELEMENTS(n)) {
    const int points = (int)hx_least(ELEMENTS(n), job->elements - first) * size;
    HX_ROLLED
    for (int i = 0; i < (curved ? 3 : 0); i++)
      load_tile(team, (const real *)job->coordinates + (i * job->elements + first) * size, points,
                tiles + (1 + i) * TILE(n));
    HX_ROLLED
    for (int field = 0; field < job->count; field += group) {
      HX_ROLLED
      for (int c = 0; c < group; c++)
        load_tile(team, (const real *)job->u[field + c] + first * size, points, tiles + c * TILE(n));
      HX_BARRIER
      HX_EACH(t, points) {
        hx_flow flow;
        hx_load_velocity(&job->flow, first * size + t, &flow);
        if (stored) hx_load_flow_geometry(&job->flow, first * size + t, &flow);
        else find_geometry(n, job, tables, tiles + TILE(n), first, t, &flow);
        HX_ROLLED
        for (int c = 0; c < group; c++) {
          real gradient[3];
          differentiate(n, tables, tiles + c * TILE(n), t, gradient);
          hx_store(job->du[field + c], first * size + t, hx_convect_point(&flow, gradient));
        }
      }
      HX_BARRIER
    }
  }
}

#define LAUNCH(n, stored)                                                                                    \
  HX_LAUNCH(hx_omp_plan(device, hx_parts(job->elements, ELEMENTS(n)), HX_OMP_THREADS), job, real, MEMORY(n), \
            convect(team, n, stored, job, shared))
#define TRY(N)                                                                                               \
  if (job->n == (N)) {                                                                                       \
    if (job->multilinear || job->coordinates) LAUNCH(N, false);                                              \
    else LAUNCH(N, true);                                                                                    \
    return hx_note_fused(device);                                                                            \
  }
#define SKIP(P, Q)

bool HX_TYPED(hx_omp_convection)(hx_device *device, const hx_convection_job *job) {
  HX_OMP_SHAPES(TRY, SKIP)
  return false;
}
