// What the tests of programs share.
#ifndef TESTS_PROGRAMS_SUPPORT_H
#define TESTS_PROGRAMS_SUPPORT_H

#include "form/routine.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include <cmocka.h>

// The next of a seeded series, in [0, 1).
static inline double uniform(uint64_t *state) {
  ++*state;
  return (double)(XXH3_64bits(state, sizeof *state) >> 11) * 0x1p-53;
}

static inline double between(uint64_t *state, double low, double high) {
  return low + (high - low) * uniform(state);
}

static inline bool same_bits(double a, double b) {
  return memcmp(&a, &b, sizeof a) == 0 || (isnan(a) && isnan(b));
}

enum { SPECIALS = 26 };

static inline double special(hx_precision precision, int n) {
  const bool wide = precision == HX_F64;
  const double tiny = wide ? DBL_TRUE_MIN : (double)FLT_TRUE_MIN, huge = wide ? DBL_MAX : (double)FLT_MAX;
  const double odd = wide ? 0x1p53 - 1 : 0x1p24 - 1, normal = wide ? DBL_MIN : (double)FLT_MIN;
  const double sizes[SPECIALS / 2] = {0, tiny, normal,  0.5,  1,        2,          2.5,
                                      3, odd,  odd + 1, huge, HUGE_VAL, (double)NAN};
  return n % 2 ? -sizes[n / 2] : sizes[n / 2];
}

// One output of a builder whose variables have the keys 0, 1, ..., at the point x.
static inline double value_of(hx_builder *b, hx_wire wire, const double *x) {
  hx_report report = {0};
  hx_program *program = hx_finish(b, 1, &wire);
  assert_non_null(program);
  double inputs[16], value = 0;
  for (int i = 0; i < program->input_count; i++) inputs[i] = x[program->keys[i]];
  hx_program_evaluate(&report, program, inputs, &value);
  hx_free(program);
  return value;
}

#endif
