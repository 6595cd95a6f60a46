// Convection of element-local fields, whose nodes are the points.
#include "cpu/ref/tensor.h"

// (Dx u, Dy u, Dz u) for the batch's part of a field.
static void differentiate(batch *b, const hx_convection_job *job, const void *field, tensor du[3]) {
  for (int r = 0; r < 3; r++) {
    const matrix D = by_rows(job->derivative[r], job->n, job->n);
    du[r] = along(b, r, job->column_major ? transpose(D) : D, view(b, cube(3, job->n), field));
  }
}

// The cofactors and 1 / det at point p of the batch: the caller's, or from the Jacobian. That is the
// multilinear map's, or else dx[i][r], the derivatives of the coordinates.
static hx_flow geometry_at(const batch *b, const hx_convection_job *job, tensor dx[3][3], int64_t p) {
  const int n = job->n, size = n * n * n;
  const real *position = job->positions;
  hx_flow flow;
  real jacobian[3][3];
  if (job->multilinear) {
    const real *a = (const real *)job->multilinear + (b->first + p / size) * hx_multilinear_size(3);
    const hx_jacobian_line line = hx_multilinear_line(3, a, position[p % n], position[p / n % n]);
    hx_jacobian_on_line(3, &line, position[p / n / n % n], jacobian);
  } else if (job->coordinates) {
    for (int r = 0; r < 3; r++)
      for (int i = 0; i < 3; i++) jacobian[r][i] = dx[i][r].at[p];
  }
  if (job->multilinear || job->coordinates) hx_flow_geometry(jacobian, &flow);
  else hx_load_flow_geometry(&job->flow, b->first * size + p, &flow);
  return flow;
}

// du = v . grad u = jacinv sum_i v_i g_i, with g_i = sum_r C[r][i] u_r and (u_r) = (Dx u, Dy u, Dz u)
bool HX_TYPED(hx_ref_convection)(hx_device *device, const hx_convection_job *job) {
  const int size = hx_power(job->n, 3);
  for (int field = 0; field < job->count; field++)
    EACH_BATCH (b, device, job->elements, size) {
      tensor dx[3][3] = {0}, du[3];
      for (int i = 0; job->coordinates && i < 3; i++)
        differentiate(&b, job, (const real *)job->coordinates + i * job->elements * size, dx[i]);
      differentiate(&b, job, job->u[field], du);
      for (int64_t p = 0; p < b.count * size; p++) {
        const int64_t point = b.first * size + p;
        const hx_flow geometry = geometry_at(&b, job, dx, p);
        const real u_r[3] = {du[0].at[p], du[1].at[p], du[2].at[p]};
        real v[3], g[3];
        for (int i = 0; i < 3; i++) {
          const real column[3] = {geometry.cofactor[0][i], geometry.cofactor[1][i], geometry.cofactor[2][i]};
          g[i] = hx_inner(3, column, u_r);
          v[i] = hx_load(job->flow.velocity[i], point);
        }
        hx_store(job->du[field], point, geometry.inverse_determinant * hx_inner(3, v, g));
      }
    }
  return hx_note_fused(device);
}
