// Checks a device's arithmetic against the host's, once for each device and toolchain.
#include "native/native.h"

#include <math.h>
#include <xxhash.h>

enum { SIZE = HX_PROBE_SIZE };

// What the cache keeps, by precision.
typedef struct {
  int wrong_operation[2]; // counted from 1; 0 if all agree
  int wrong_matrix[2];
} verdict;

typedef union {
  double f64[HX_PROBE_OPERATIONS * SIZE];
  float f32[HX_PROBE_OPERATIONS * SIZE];
} reals;

// Full significands and both signs. In the last quarter, the rows of a and c are subnormal.
static double operand(hx_precision precision, int which, int i) {
  const uint64_t random = XXH3_64bits_withSeed(&i, sizeof i, (uint64_t)which);
  const double value = (double)(int64_t)(random >> 11) * 0x1p-52 - 1;
  const double tiny = precision == HX_F64 ? 0x1p-1025 : 0x1p-129;
  const double scaled = which != 1 && i >= SIZE / 4 * 3 ? value * tiny : value;
  return precision == HX_F64 ? scaled : (double)(float)scaled;
}

static double entry(const reals *array, hx_precision precision, int i) {
  return precision == HX_F64 ? array->f64[i] : (double)array->f32[i];
}

static double host_fma(hx_precision precision, double a, double b, double c) {
  return precision == HX_F64 ? fma(a, b, c) : (double)fmaf((float)a, (float)b, (float)c);
}

static double host_operation(hx_precision precision, int operation, double a, double b, double c) {
  const bool wide = precision == HX_F64;
  switch (operation) {
  case 0: return host_fma(precision, a, b, c);
  case 1: return wide ? a * b + c : (double)((float)a * (float)b + (float)c);
  case 2: return wide ? a / b : (double)((float)a / (float)b);
  default: return wide ? sqrt(fabs(c)) : (double)sqrtf((float)fabs(c));
  }
}

static bool run(hx_native *native, hx_precision precision, const char *name, int threads, reals *out) {
  reals in = {{0}};
  for (int i = 0; i < 3 * SIZE; i++) {
    if (precision == HX_F64) in.f64[i] = operand(precision, i / SIZE, i % SIZE);
    else in.f32[i] = (float)operand(precision, i / SIZE, i % SIZE);
  }
  reals *memory = hx_driver_allocate(native->driver, 2 * sizeof *memory);
  if (!memory) return false;
  hx_driver_copy(native->driver, NULL, HX_TO_DEVICE, memory, &in, sizeof in);
  hx_launch(native, &(hx_recipe){"probe", name, precision, .threads = threads}, 1,
            &(hx_probe_arguments){memory, memory + 1});
  if (hx_ok(native->device.report))
    hx_driver_copy(native->driver, NULL, HX_TO_HOST, out, memory + 1, sizeof *out);
  hx_driver_release(native->driver, memory);
  return hx_ok(native->device.report);
}

static int find_wrong_operation(hx_native *native, hx_precision precision) {
  reals out;
  if (!run(native, precision, "probe", SIZE, &out)) return 0;
  for (int i = 0; i < HX_PROBE_OPERATIONS * SIZE; i++) {
    const double expected = host_operation(precision, i / SIZE, operand(precision, 0, i % SIZE),
                                           operand(precision, 1, i % SIZE), operand(precision, 2, i % SIZE));
    if (hx_bits_of(entry(&out, precision, i)) != hx_bits_of(expected)) return 1 + i / SIZE;
  }
  return 0;
}

static bool matrix_is_wrong(hx_native *native, hx_precision precision) {
  reals out;
  if (!run(native, precision, "probe_matrix", native->target.warp, &out)) return false;
  for (int i = 0; i < SIZE; i++) {
    double sum = operand(precision, 2, i);
    for (int k = 0; k < 16; k++)
      sum = host_fma(precision, operand(precision, 0, i / 16 * 16 + k),
                     operand(precision, 1, k * 16 + i % 16), sum);
    if (hx_bits_of(entry(&out, precision, i)) != hx_bits_of(sum)) return true;
  }
  return false;
}

void hx_probe(hx_native *native) {
  static const char *const operations[] = {"fma", "a b + c", "division", "sqrt"};
  hx_report *report = native->device.report;
  verdict found = {0};
  if (!hx_cache_read(&native->cache, "probe", &found, sizeof found)) {
    for (hx_precision precision = HX_F64; precision <= HX_F32; precision++) {
      found.wrong_operation[precision] = find_wrong_operation(native, precision);
      found.wrong_matrix[precision] = native->target.matrix[precision] && matrix_is_wrong(native, precision);
    }
    if (hx_ok(report)) hx_cache_store(&native->cache, "probe", &found, sizeof found);
  }
  for (hx_precision precision = HX_F64; precision <= HX_F32; precision++) {
    if (found.wrong_matrix[precision]) native->target.matrix[precision] = false;
    if (found.wrong_operation[precision])
      hx_fail(report, HX_ERROR_DEVICE, "%s in %s rounds differently from the host, or loses subnormals",
              operations[found.wrong_operation[precision] - 1], precision == HX_F64 ? "f64" : "f32");
  }
  if (report->status != HX_ERROR_DEVICE) return;
  const hx_report cause = *report;
  const hx_target *t = &native->target;
  report->status = HX_SUCCESS;
  hx_fail(report, HX_ERROR_DEVICE, "%s (%s; %s) fails the probe: %s", t->name, t->architecture, t->toolchain,
          cause.message);
}
