// The built-in operators, on one component at a time. Here B is the whole interpolation, and Grad the whole
// reference gradient.
#include "cpu/ref/basis.h"
#include "cpu/ref/operands.h"

// (v, A u) = (m v, u) + (k grad v, grad u). With the factors M = m w det and K = (k w / det) C C', that is
//
//     A = E' (B' M B + Grad' K Grad) E
static void helmholtz(hx_device *device, const hx_apply_job *job) {
  const hx_tensor *t = &job->tensor;
  const bool has_mass = job->physics.pattern & HX_MASS, has_diffusion = job->physics.pattern & HX_DIFFUSION;
  for (int c = 0; c < job->field.components; c++) {
    int64_t exported = 0;
    start_sums(job, c);
    EACH_BATCH (b, device, job->field.elements, hx_tensor_size(t)) {
      tensor D[HX_MAX_MODES][HX_MAX_MODES], du[3], flux[3], mass = {0};
      find_factors(&b, job, D);
      const tensor u = gather(&b, job, c);
      if (has_mass) mass = chain(&b, 1, &D[HX_VALUE][HX_VALUE], (tensor[]){interpolate(&b, t, u)}); // M B u
      if (has_diffusion) {
        gradient(&b, t, u, du);
        for (int r = 0; r < t->dimension; r++) {
          const tensor *K_r = &D[HX_D_DR + r][HX_D_DR];
          flux[r] = chain(&b, t->dimension, K_r, du); // (K Grad u)_r
        }
      }
      const tensor v = has_diffusion ? gradient_transposed(&b, t, flux, has_mass ? &mass : NULL)
                                     : interpolate_transposed(&b, t, mass);
      scatter(&b, job, c, v, &exported);
    }
  }
  hx_note_fused(device);
}

// (v, A u) = (v, c . grad u). With the factors F = w C c, that is
//
//     A = E' B' F Grad E        and        A' = E' Grad' F' B E
static void weak_convection(hx_device *device, const hx_apply_job *job) {
  const hx_tensor *t = &job->tensor;
  for (int c = 0; c < job->field.components; c++) {
    int64_t exported = 0;
    start_sums(job, c);
    EACH_BATCH (b, device, job->field.elements, hx_tensor_size(t)) {
      tensor D[HX_MAX_MODES][HX_MAX_MODES], du[3], flux[3], v;
      find_factors(&b, job, D);
      const tensor u = gather(&b, job, c);
      if (job->physics.pattern == HX_CONVECTION) {
        gradient(&b, t, u, du);
        v = interpolate_transposed(&b, t,
                                   chain(&b, t->dimension, &D[HX_VALUE][HX_D_DR], du)); // of F . Grad u
      } else {
        const tensor value = interpolate(&b, t, u);
        for (int r = 0; r < t->dimension; r++)
          flux[r] = chain(&b, 1, &D[HX_D_DR + r][HX_VALUE], &value); // F_r B u
        v = gradient_transposed(&b, t, flux, NULL);
      }
      scatter(&b, job, c, v, &exported);
    }
  }
  hx_note_fused(device);
}

hx_plan *HX_TYPED(hx_ref_plan_apply)(hx_device *device, const hx_apply_job *job) {
  const bool is_helmholtz = job->physics.pattern & (HX_MASS | HX_DIFFUSION);
  return hx_plan_make(device, sizeof(hx_plan), (hx_plan){.run = is_helmholtz ? helmholtz : weak_convection});
}
