// The plain kernels whose outputs are independent: loops over the formulas in point/.
#include "omp_target/kernels.h"

#include "point/outputs.h"

enum { PART = 4 * HX_OMP_THREADS };

// All the threads share i = 0 .. length - 1.
#define EACH_OUTPUT(i, length)                                                                               \
  HX_EACH_PART(first, length, PART)                                                                          \
  HX_ROLLED                                                                                                  \
  for (int64_t i = first + team.thread, end = hx_least(first + PART, length); (i) < end; (i) += team.threads)

#define LAUNCH(length, ...)                                                                                  \
  HX_LAUNCH(hx_omp_plan(device, hx_parts(length, PART), HX_OMP_THREADS), job, char, 1, __VA_ARGS__)

#define FOR_EACH_OUTPUT(length, ...) LAUNCH(length, EACH_OUTPUT(i, length) __VA_ARGS__)

static void HX_TYPED(gather)(hx_device *device, const hx_gather_job *job) {
  FOR_EACH_OUTPUT(job->entries, hx_gather_at(job, i));
}

static void HX_TYPED(scatter)(hx_device *device, const hx_scatter_job *job) {
  FOR_EACH_OUTPUT(job->map.rows, hx_scatter_at(job, i));
}

static void HX_TYPED(orient)(hx_device *device, const hx_orient_job *job) {
  FOR_EACH_OUTPUT(hx_orient_length(job), hx_orient_at(job, i));
}

static void HX_TYPED(reorder)(hx_device *device, const hx_reorder_job *job) {
  FOR_EACH_OUTPUT(hx_reorder_length(job), hx_reorder_at(job, i));
}

static void HX_TYPED(contract)(hx_device *device, const hx_contract_job *job) {
  FOR_EACH_OUTPUT(hx_contract_length(job), hx_contract_at(job, i));
}

static void HX_TYPED(map)(hx_device *device, const hx_map_job *job) {
  FOR_EACH_OUTPUT(job->length, hx_map_at(job, i));
}

static void HX_TYPED(convert)(hx_device *device, const hx_convert_job *job) {
  FOR_EACH_OUTPUT(job->length, hx_convert_at(job, i));
}

static void HX_TYPED(sparse)(hx_device *device, const hx_sparse_job *job) {
  FOR_EACH_OUTPUT(job->rows, hx_sparse_at(job, i));
}

HX_INLINE void geometry_at(const hx_geometry_job *job, int64_t i) {
  if (job->dimension == 1) hx_geometry_at(job, 1, i);
  else if (job->dimension == 2) hx_geometry_at(job, 2, i);
  else hx_geometry_at(job, 3, i);
}

static void HX_TYPED(geometry)(hx_device *device, const hx_geometry_job *job) {
  FOR_EACH_OUTPUT(hx_geometry_length(job), geometry_at(job, i));
}

HX_INLINE void couple_at(const hx_couple_job *job, int d, int64_t i) {
  switch (job->pattern) {
  case HX_MASS: hx_couple_at(job, HX_MASS, d, i); break;
  case HX_DIFFUSION: hx_couple_at(job, HX_DIFFUSION, d, i); break;
  case HX_MASS | HX_DIFFUSION: hx_couple_at(job, HX_MASS | HX_DIFFUSION, d, i); break;
  case HX_CONVECTION: hx_couple_at(job, HX_CONVECTION, d, i); break;
  default: hx_couple_at(job, HX_CONVECTION_TRANSPOSED, d, i); break;
  }
}

static void HX_TYPED(couple)(hx_device *device, const hx_couple_job *job) {
  FOR_EACH_OUTPUT(job->length, job->dimension == 1   ? couple_at(job, 1, i)
                               : job->dimension == 2 ? couple_at(job, 2, i)
                                                     : couple_at(job, 3, i));
}

static void HX_TYPED(mix)(hx_device *device, const hx_mix_job *job) {
  FOR_EACH_OUTPUT(hx_mix_length(job), hx_mix_at(job, i));
}

static void HX_TYPED(convect)(hx_device *device, const hx_convect_job *job) {
  FOR_EACH_OUTPUT(job->length, hx_convect_at(job, i));
}

static void HX_TYPED(product)(hx_device *device, const hx_product_job *job) {
  FOR_EACH_OUTPUT(job->length, hx_product_at(job, i));
}

HX_INLINE void direction(hx_team team, const hx_direction_job *job) {
  const real beta = hx_omp_scalar(&job->beta);
  const int64_t length = job->length;
  HX_ROLLED
  for (int c = 0; c < job->count; c++) {
    const real *p_old = job->p_old[c], *z = job->z[c], *scale = job->scale[c];
    real *p_new = job->p_new[c];
    EACH_OUTPUT(i, length) p_new[i] = real_fma(beta, p_old[i], scale ? scale[i] * z[i] : z[i]);
  }
}

static void HX_TYPED(direction)(hx_device *device, const hx_direction_job *job) {
  LAUNCH(job->length, direction(team, job));
}

HX_INLINE void solution(hx_team team, const hx_solution_job *job) {
  const int count = job->directions;
  real alpha[HX_MAX_DIRECTIONS], p[HX_MAX_DIRECTIONS];
  HX_UNROLL
  for (int j = 0; j < HX_MAX_DIRECTIONS; j++) alpha[j] = j < count ? hx_omp_scalar(&job->alpha[j]) : 0;
  EACH_OUTPUT(i, job->length) {
    real x = hx_load(job->x, i);
    HX_UNROLL
    for (int j = 0; j < HX_MAX_DIRECTIONS; j++) p[j] = j < count ? hx_load(job->p[j], i) : 0;
    HX_UNROLL
    for (int j = 0; j < HX_MAX_DIRECTIONS; j++) x = j < count ? real_fma(alpha[j], p[j], x) : x;
    hx_store(job->x, i, x);
  }
}

static void HX_TYPED(solution)(hx_device *device, const hx_solution_job *job) {
  LAUNCH(job->length, solution(team, job));
}

const hx_kernels HX_TYPED(hx_omp_kernels) = {.gather = HX_TYPED(gather),
                                             .scatter = HX_TYPED(scatter),
                                             .orient = HX_TYPED(orient),
                                             .reorder = HX_TYPED(reorder),
                                             .contract = HX_TYPED(contract),
                                             .map = HX_TYPED(map),
                                             .geometry = HX_TYPED(geometry),
                                             .couple = HX_TYPED(couple),
                                             .mix = HX_TYPED(mix),
                                             .convert = HX_TYPED(convert),
                                             .sparse = HX_TYPED(sparse),
                                             .convect = HX_TYPED(convect),
                                             .product = HX_TYPED(product),
                                             .dot = HX_TYPED(hx_omp_dot),
                                             .direction = HX_TYPED(direction),
                                             .residual = HX_TYPED(hx_omp_residual),
                                             .solution = HX_TYPED(solution),
                                             .fused_basis = HX_TYPED(hx_omp_basis),
                                             .fused_apply = HX_TYPED(hx_omp_apply),
                                             .fused_convection = HX_TYPED(hx_omp_convection)};
