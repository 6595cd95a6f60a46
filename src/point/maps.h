// One output of each pointwise job. A back end supplies the loop.
#ifndef HX_POINT_MAPS_H
#define HX_POINT_MAPS_H

#include "point/convert.h"
#include "point/jobs.h"
#include "point/operations.h"
#include "point/physics.h"
#include "point/shape.h"

HX_INLINE real hx_load_or(const void *array, int64_t i, double constant) {
  return array ? hx_load(array, i) : (real)constant;
}

HX_INLINE void hx_map_at(const hx_map_job *job, int64_t i) {
  const real a = hx_load_or(job->a, i, job->constant), b = hx_load_or(job->b, i, job->constant);
  switch (job->kind) {
  case HX_MAP_COPY: hx_store(job->out, i, a); break;
  case HX_MAP_MULTIPLY: hx_store(job->out, i, a * b); break;
  case HX_MAP_SUBTRACT: hx_store(job->out, i, a - b); break;
  case HX_MAP_DIVIDE: hx_store(job->out, i, a / b); break;
  case HX_MAP_INVERT: hx_store(job->out, i, a == 0 ? b : 1 / a); break;
  case HX_MAP_ROOT: hx_store(job->out, i, real_sqrt(a)); break;
  case HX_MAP_MINIMUM: hx_store(job->out, i, hx_minimum(a, b)); break;
  case HX_MAP_MAXIMUM: hx_store(job->out, i, hx_maximum(a, b)); break;
  case HX_MAP_SELECT: hx_store(job->out, i, job->mask[i] ? a : b); break;
  }
}

HX_INLINE int64_t hx_geometry_length(const hx_geometry_job *job) {
  return job->elements * hx_power(job->points, job->dimension);
}

// d is job->dimension, passed apart so that a caller can make it a constant.
HX_INLINE void hx_geometry_at(const hx_geometry_job *job, int d, int64_t i) {
  const int size = hx_power(job->points, d);
  const int64_t element = i / size;
  real position[3] = {0, 0, 0}, weight = 1, jacobian[3][3] = {{0}};
  int point = (int)(i - element * size);
  HX_UNROLL
  for (int axis = 0; axis < d; axis++, point /= job->points) {
    position[axis] = hx_load(job->positions, point % job->points);
    weight *= hx_load_or(job->weights, point % job->points, 1);
  }
  if (job->multilinear) {
    const real *a = (const real *)job->multilinear + element * hx_multilinear_size(d);
    const hx_jacobian_line line = hx_multilinear_line(d, a, position[0], position[1]);
    hx_jacobian_on_line(d, &line, position[d - 1], jacobian);
  } else {
    HX_UNROLL
    for (int n = 0; n < d * d; n++)
      jacobian[n / d][n % d] = hx_load(job->jacobian, n * job->elements * size + i);
  }

  const hx_physics *physics = &job->physics;
  if (job->kind != HX_WANT_FACTORS) {
    real cofactor[3][3];
    const real determinant = hx_cofactors(d, jacobian, cofactor);
    if (job->kind == HX_WANT_INVERSE_DETERMINANT) hx_store(job->out, i, 1 / determinant);
    else
      for (int n = 0; n < d * d; n++)
        hx_store(job->out, n * job->out_stride + i,
                 job->kind == HX_WANT_JACOBIAN ? jacobian[n / d][n % d] : cofactor[n / d][n % d]);
    return;
  }
  real factor[HX_MAX_PLANES] = {0};
  if (physics->pattern & HX_CONVECTION) {
    real velocity[3] = {0, 0, 0};
    for (int axis = 0; axis < d; axis++) velocity[axis] = hx_load(physics->velocity_at[axis], i);
    hx_convection_factors(d, jacobian, weight, velocity, factor);
  } else {
    hx_helmholtz_factors(physics->pattern, d, jacobian, weight,
                         hx_load_or(physics->diffusion_at, i, physics->diffusion),
                         hx_load_or(physics->mass_at, i, physics->mass), factor);
  }
  for (int n = 0; n < hx_planes(physics->pattern, d); n++)
    hx_store(job->out, n * job->out_stride + i, factor[n]);
}

HX_INLINE void hx_load_velocity(const hx_flow_arrays *arrays, int64_t i, hx_flow *flow) {
  HX_UNROLL
  for (int axis = 0; axis < 3; axis++) flow->velocity[axis] = hx_load(arrays->velocity[axis], i);
}

HX_INLINE void hx_load_flow_geometry(const hx_flow_arrays *arrays, int64_t i, hx_flow *flow) {
  HX_UNROLL
  for (int n = 0; n < 9; n++) flow->cofactor[n / 3][n % 3] = hx_load(arrays->cofactor[n / 3][n % 3], i);
  flow->inverse_determinant = hx_load(arrays->inverse_determinant, i);
}

HX_INLINE void hx_convect_at(const hx_convect_job *job, int64_t i) {
  const real gradient[3] = {hx_load(job->gradient, i), hx_load(job->gradient, job->length + i),
                            hx_load(job->gradient, 2 * job->length + i)};
  hx_flow flow;
  hx_load_velocity(&job->flow, i, &flow);
  hx_load_flow_geometry(&job->flow, i, &flow);
  hx_store(job->out, i, hx_convect_point(&flow, gradient));
}

#endif
