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

#define PLAIN(name, length, output_at)                                                                       \
  static void HX_TYPED(hx_omp_##name)(hx_device * device, const hx_##name##_job *job) {                      \
    LAUNCH(length, EACH_OUTPUT(i, length) output_at(job, i));                                                \
  }

HX_INLINE void geometry_at(const hx_geometry_job *job, int64_t i) {
  if (job->dimension == 1) hx_geometry_at(job, 1, i);
  else if (job->dimension == 2) hx_geometry_at(job, 2, i);
  else hx_geometry_at(job, 3, i);
}

PLAIN(gather, job->entries, hx_gather_at)
PLAIN(scatter, job->map.rows, hx_scatter_at)
PLAIN(orient, hx_orient_length(job), hx_orient_at)
PLAIN(reorder, hx_reorder_length(job), hx_reorder_at)
PLAIN(contract, hx_contract_length(job), hx_contract_at)
PLAIN(map, job->length, hx_map_at)
PLAIN(convert, job->length, hx_convert_at)
PLAIN(sparse, job->rows, hx_sparse_at)
PLAIN(geometry, hx_geometry_length(job), geometry_at)
PLAIN(couple, hx_couple_length(job), hx_couple_at)
PLAIN(convect, job->length, hx_convect_at)
PLAIN(diagonal, hx_diagonal_length(job), hx_diagonal_at)
PLAIN(product, job->length, hx_product_at)

typedef struct {
  hx_program_job job;
  real *registers; // [team][register][thread]
  int threads;     // that a team has room for
} program_arguments;

HX_INLINE void program(hx_team team, const program_arguments *arguments) {
  const hx_program_job *job = &arguments->job;
  const int threads = arguments->threads;
  const int64_t length = job->elements * job->points;
  real *registers = arguments->registers + (int64_t)team.rank * job->code.registers * threads + team.thread;
  HX_EACH_PART(first, length, HX_OMP_THREADS)
  HX_EACH(t, hx_least(length - first, HX_OMP_THREADS))
  hx_program_at(job, job->code.device, registers, threads, first + t);
}

// A program's registers are in device memory, and there are no more teams than have room there.
static void HX_TYPED(hx_omp_program)(hx_device *device, const hx_program_job *job) {
  enum { MOST_REALS = 1 << 23 };
  const int64_t teams = hx_least(hx_parts(job->elements * job->points, HX_OMP_THREADS),
                                 hx_parts(MOST_REALS, (int64_t)job->code.registers * HX_OMP_THREADS));
  const hx_omp_grid grid = hx_omp_plan(device, teams, HX_OMP_THREADS);
  const size_t bytes = sizeof(real) * grid.teams * job->code.registers * grid.threads;
  const program_arguments *arguments = &(program_arguments){
      .job = *job, .registers = hx_omp_registers(device, bytes), .threads = grid.threads};
  if (arguments->registers) HX_LAUNCH(grid, arguments, char, 1, program(team, arguments));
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

static void HX_TYPED(hx_omp_direction)(hx_device *device, const hx_direction_job *job) {
  LAUNCH(job->length, direction(team, job));
}

HX_INLINE void solution(hx_team team, const hx_solution_job *job) {
  const int count = job->directions;
  real alpha[HX_MAX_DIRECTIONS], p[HX_MAX_DIRECTIONS];
  HX_UNROLL
  for (int j = 0; j < HX_MAX_DIRECTIONS; j++) alpha[j] = j < count ? hx_omp_scalar(&job->alpha[j]) : 0;
  EACH_OUTPUT(i, job->length) {
    real x = job->is_fresh ? (real)-0.0 : hx_load(job->x, i);
    HX_UNROLL
    for (int j = 0; j < HX_MAX_DIRECTIONS; j++) p[j] = j < count ? hx_load(job->p[j], i) : 0;
    HX_UNROLL
    for (int j = 0; j < HX_MAX_DIRECTIONS; j++) x = j < count ? real_fma(alpha[j], p[j], x) : x;
    hx_store(job->x, i, x);
  }
}

static void HX_TYPED(hx_omp_solution)(hx_device *device, const hx_solution_job *job) {
  LAUNCH(job->length, solution(team, job));
}

#define ENTRY(name) .name = HX_TYPED(hx_omp_##name),
const hx_kernels HX_TYPED(hx_omp_kernels) = {.fused_basis = HX_TYPED(hx_omp_basis),
                                             .fused_convection = HX_TYPED(hx_omp_convection),
                                             .plan_apply = HX_TYPED(hx_omp_plan_apply),
                                             HX_PLAIN_KERNELS(ENTRY)};
