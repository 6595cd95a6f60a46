// The table, and the plain kernel of geometry. point/jobs.h describes each job.
#include "cpu/simd/kernels.h"
#include "cpu/simd/points.h"

// A vector is consecutive points of one element.

HX_INLINE void write_geometry(const hx_geometry_job *job, int d, hx_value jacobian[3][3], hx_value weight,
                              int64_t at, int count) {
  const hx_physics *physics = &job->physics;
  hx_value planes[9] = {hx_splat(0)}, cofactor[3][3];
  int plane_count = hx_planes(physics->pattern, d);
  if (job->kind != HX_WANT_FACTORS) {
    const hx_value determinant = hx_cofactors(d, jacobian, cofactor);
    HX_UNROLL
    for (int n = 0; n < d * d; n++)
      planes[n] = job->kind == HX_WANT_JACOBIAN ? jacobian[n / d][n % d] : cofactor[n / d][n % d];
    if (job->kind == HX_WANT_INVERSE_DETERMINANT) planes[0] = 1 / determinant;
    plane_count = job->kind == HX_WANT_INVERSE_DETERMINANT ? 1 : d * d;
  } else if (physics->pattern & HX_CONVECTION) {
    hx_value velocity[3];
    HX_UNROLL
    for (int i = 0; i < d; i++) velocity[i] = hx_read(physics->velocity_at[i], at, count);
    hx_convection_factors(d, jacobian, weight, velocity, planes);
  } else {
    hx_helmholtz_factors(physics->pattern & (HX_MASS | HX_DIFFUSION), d, jacobian, weight,
                         hx_read_or(physics->diffusion_at, at, count, physics->diffusion),
                         hx_read_or(physics->mass_at, at, count, physics->mass), planes);
  }
  for (int n = 0; n < plane_count; n++) hx_write(job->out, n * job->out_stride + at, count, planes[n]);
}

// tables is [4][point]: the weights, then the positions.
HX_INLINE void evaluate_element(const hx_geometry_job *job, int d, const real *tables, int64_t element) {
  const int size = hx_power(job->points, d);
  const real *multilinear = job->multilinear;
  hx_value a[21] = {hx_splat(0)}, jacobian[3][3];
  if (multilinear) hx_splat_multilinear(d, multilinear, element, a);
  HX_EACH_VECTOR (point, count, 0, size) {
    const int64_t at = element * size + point;
    if (multilinear) {
      hx_jacobian_at_points(d, a, tables + size, size, point, count, jacobian);
    } else {
      HX_UNROLL
      for (int n = 0; n < d * d; n++)
        jacobian[n / d][n % d] = hx_read(job->jacobian, n * job->elements * size + at, count);
    }
    write_geometry(job, d, jacobian, hx_read_or(job->weights ? tables : NULL, point, count, 1), at, count);
  }
}

static void geometry_part(const void *argument, hx_part part) {
  const hx_geometry_job *job = argument;
  const int d = job->dimension;
  real *tables = part.scratch;
  if (job->weights) hx_point_weights(d, job->points, job->weights, tables);
  if (job->multilinear) hx_point_positions(d, job->points, job->positions, tables + hx_power(job->points, d));
  for (int64_t e = part.first; e < part.end; e++)
    if (job->dimension == 3) evaluate_element(job, 3, tables, e);
    else if (job->dimension == 2) evaluate_element(job, 2, tables, e);
    else evaluate_element(job, 1, tables, e);
}

void HX_SIMD(hx_cpu_geometry)(hx_device *device, const hx_geometry_job *job) {
  const int64_t size = hx_power(job->points, job->dimension);
  hx_cpu_run(device, (hx_loop){job->elements, 4 * size, 1, sizeof(real) * 4 * size}, geometry_part, job);
}

#define ENTRY(name) .name = HX_SIMD(hx_cpu_##name),
const hx_kernels HX_SIMD(hx_kernels) = {.fused_basis = HX_SIMD(hx_fused_basis),
                                        .fused_convection = HX_SIMD(hx_fused_convection),
                                        .fused_matrices = HX_SIMD(hx_fused_matrices),
                                        .plan_apply = HX_SIMD(hx_plan_apply),
                                        .plan_formula = HX_SIMD(hx_plan_formula),
                                        HX_PLAIN_KERNELS(ENTRY)};
