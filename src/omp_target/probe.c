// Asks a device what it is and how it computes. Only these regions have a version for the host to fall back
// on, so that a fallback is seen here and can happen nowhere else.
#include "omp_target/device.h"

#include <omp.h>
#include <string.h>

hx_omp_kind hx_omp_identify(int number) {
  hx_omp_kind kind = HX_OMP_NOT_OFFLOADED;
#pragma omp target device(number) map(from : kind)
  {
#if defined(__NVPTX__)
    kind = HX_OMP_NVIDIA;
#elif defined(__AMDGCN__)
    kind = HX_OMP_AMD;
#else
    kind = omp_is_initial_device() ? HX_OMP_NOT_OFFLOADED : HX_OMP_HOST;
#endif
  }
  return kind;
}

enum { FMA, UNFUSED, DIVISION, ROOT, SUBNORMAL, OPERATIONS };
enum { SAMPLES = 64 };

typedef struct {
  double a[SAMPLES], b[SAMPLES], c[SAMPLES]; // c is -(a b) rounded, so an fma leaves the rounding error
  double f64[OPERATIONS][SAMPLES];
  float f32[OPERATIONS][SAMPLES];
} samples;

// A float's root is taken in double, which rounds the same: Clang's sqrtf is approximate on NVIDIA.
static void compute(samples *s) {
  for (int i = 0; i < SAMPLES; i++) {
    const double a = s->a[i], b = s->b[i], c = s->c[i];
    const float x = (float)a, y = (float)b, z = (float)c;
    s->f64[FMA][i] = __builtin_fma(a, b, c);
    s->f32[FMA][i] = __builtin_fmaf(x, y, z);
    s->f64[UNFUSED][i] = a * b + c;
    s->f32[UNFUSED][i] = x * y + z;
    s->f64[DIVISION][i] = a / b;
    s->f32[DIVISION][i] = x / y;
    s->f64[ROOT][i] = __builtin_sqrt(a);
    s->f32[ROOT][i] = (float)__builtin_sqrt(b);
    s->f64[SUBNORMAL][i] = a * 0x1p-1040 * b;
    s->f32[SUBNORMAL][i] = x * 0x1p-135F * y;
  }
}

const char *hx_omp_probe(int number) {
  static const char *const names[OPERATIONS] = {"fma", "a b + c without fma", "division", "sqrt",
                                                "subnormals"};
  samples host = {0};
  for (int i = 0; i < SAMPLES; i++) {
    host.a[i] = 1 + (i + 1) / 67.0;
    host.b[i] = 3 - (i + 1) / 71.0;
    host.c[i] = -(host.a[i] * host.b[i]);
  }
  samples device = host;
  compute(&host);
#pragma omp target device(number) map(tofrom : device)
  compute(&device);
  for (int n = 0; n < OPERATIONS; n++)
    if (memcmp(host.f64[n], device.f64[n], sizeof host.f64[n]) != 0 ||
        memcmp(host.f32[n], device.f32[n], sizeof host.f32[n]) != 0)
      return names[n];
  return NULL;
}
