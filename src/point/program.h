// A program as the back ends see it: straight-line scalar instructions on numbered registers, which run at
// every point. form/program.h makes programs, and point/operations.h has their arithmetic.
#ifndef HX_POINT_PROGRAM_H
#define HX_POINT_PROGRAM_H

#include "point/types.h"

// X(NAME, operands, its value on the operands a, b and c). A comparison gives 1 or 0, and a condition holds
// unless it is 0. The last four are exact operations on bits, for the elementary functions.
#define HX_OPERATIONS(X)                                                                                     \
  X(ADD, 2, (a + b))                                                                                         \
  X(SUBTRACT, 2, (a - b))                                                                                    \
  X(MULTIPLY, 2, (a * b))                                                                                    \
  X(DIVIDE, 2, (a / b))                                                                                      \
  X(FMA, 3, hx_fma(a, b, c))                                                                                 \
  X(SQRT, 1, hx_square_root(a))                                                                              \
  X(NEGATE, 1, hx_flip_sign(a))                                                                              \
  X(ABS, 1, hx_clear_sign(a))                                                                                \
  X(MIN, 2, hx_minimum(a, b))                                                                                \
  X(MAX, 2, hx_maximum(a, b))                                                                                \
  X(LESS, 2, HX_TRUTH(a < b))                                                                                \
  X(LESS_EQUAL, 2, HX_TRUTH(a <= b))                                                                         \
  X(EQUAL, 2, HX_TRUTH(a == b))                                                                              \
  X(NOT_EQUAL, 2, HX_TRUTH(a != b))                                                                          \
  X(SELECT, 3, HX_CHOOSE(a != hx_splat(0), b, c))                                                            \
  X(COPY_SIGN, 2, hx_copy_sign(a, b))                                                                        \
  X(TWO_TO, 1, hx_power_of_two(a))                                                                           \
  X(EXPONENT, 1, hx_exponent_field(a))                                                                       \
  X(SIGNIFICAND, 1, hx_significand_field(a))

#define HX_NAME_OPERATION(name, operands, value) HX_OP_##name,
typedef enum {
  HX_OP_CONSTANT,
  HX_OP_LOAD,
  HX_OP_STORE,
  HX_OPERATIONS(HX_NAME_OPERATION)

  // Only a builder has these. A finished program spells them out in the operations above.
  HX_OP_EXP,
  HX_OP_EXPM1,
  HX_OP_LOG,
  HX_OP_LOG1P,
  HX_OP_SIN,
  HX_OP_COS,
  HX_OP_TAN,
  HX_OP_TANH,
  HX_OP_POW,
  HX_OP_ATAN2
} hx_operation;

// Register `to` = the operation on the registers `from`, of which those that it does not need are 0.
typedef struct {
  short operation;
  short array; // with the plane, what a load reads, or where a store puts from[0]
  int32_t plane;
  int32_t to, from[3];
  double constant;
} hx_instruction;

typedef struct {
  int length, registers;
  uint64_t hash;                       // of the instructions
  const hx_instruction *host, *device; // [length]: the same instructions, in each memory
} hx_code;

// Planes of reals: entry (plane, element, point) is at the sum of each index times its stride. Strides are
// not negative, and one of 0 repeats a value, as for a constant, data per element or a table of the points.
typedef struct {
  const void *data;
  int64_t plane_stride, element_stride, point_stride;
} hx_plane_array;

enum { HX_MAX_ARRAYS = 112 }; // so that a job fits the arguments of a GPU's kernel

// Runs the code at each point of each element. An array is only read or only written. One that is written
// has a place of its own for each entry, and no other array lies between its first entry and its last.
typedef struct {
  hx_code code;
  int64_t elements;
  int points;
  hx_plane_array arrays[HX_MAX_ARRAYS];
} hx_program_job;

// How many planes of each array the code reaches, and whether it writes them.
HX_INLINE void hx_survey_arrays(const hx_code *code, int planes[HX_MAX_ARRAYS],
                                bool is_written[HX_MAX_ARRAYS]) {
  for (int a = 0; a < HX_MAX_ARRAYS; a++) planes[a] = is_written[a] = false;
  for (const hx_instruction *now = code->host; now < code->host + code->length; now++) {
    if (now->operation != HX_OP_LOAD && now->operation != HX_OP_STORE) continue;
    if (planes[now->array] <= now->plane) planes[now->array] = now->plane + 1;
    is_written[now->array] = now->operation == HX_OP_STORE;
  }
}

#endif
