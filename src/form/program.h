// Programs: straight-line scalar arithmetic, with its calculus. For the derivative of x exp(x):
//
//     hx_builder *b = hx_builder_create(report, HX_F64);
//     hx_wire x = hx_variable(b, key), y = hx_multiply(b, x, hx_unary(b, HX_OP_EXP, x)), dy;
//     hx_tangent(b, 1, &y, seed_of_one, NULL, &dy);
//     hx_program *program = hx_finish(b, 1, &dy);
//
// Failures go to the report, and are sticky: after one, every wire made is HX_ZERO and nothing is finished.
#ifndef HX_FORM_PROGRAM_H
#define HX_FORM_PROGRAM_H

#include "core/runtime/report.h"
#include "point/program.h"

// Past these, a builder fails with HX_ERROR_ARGUMENT.
enum {
  HX_MAX_WIRES = 1 << 20,         // distinct values in a builder
  HX_MAX_BUILDER_STEPS = 1 << 25, // values that it is asked for, or that its passes visit
  HX_MAX_INSTRUCTIONS = 1 << 17   // in a finished program
};

// ---- Building

typedef struct hx_builder hx_builder;

// A scalar value in a builder. The same operation on the same wires is the same wire, and an operation on
// constants is a constant, worked out in the builder's precision.
typedef int32_t hx_wire;

// The structural zero and one. They drop out of arithmetic, whatever the other operand x may hold:
//
//     0 + x = x + 0 = x - 0 = x      0 - x = -x      -0 = 0      0 x = x 0 = 0 / x = 0      1 x = x 1 = x / 1
//     = x
//
// and fma(a, b, c) is a b + c by those rules if a or b is one of them, or c is zero. No constant is either.
enum { HX_ZERO, HX_ONE };

hx_builder *hx_builder_create(hx_report *report, hx_precision precision); // NULL after a failure
void hx_builder_release(hx_builder *builder);                             // ignores NULL

hx_wire hx_variable(hx_builder *builder, int64_t key); // an input; its key means something only to the caller
hx_wire hx_constant(hx_builder *builder, double value); // rounded to the precision

// Whether a wire is a constant, HX_ZERO or HX_ONE. If so, and value is not NULL, it gets the number.
bool hx_is_constant(const hx_builder *builder, hx_wire wire, double *value);

// Any operation of point/program.h from HX_OP_ADD on. Operands that it does not take are HX_ZERO.
hx_wire hx_ternary(hx_builder *builder, hx_operation operation, hx_wire a, hx_wire b, hx_wire c);

static inline hx_wire hx_binary(hx_builder *builder, hx_operation operation, hx_wire a, hx_wire b) {
  return hx_ternary(builder, operation, a, b, HX_ZERO);
}
static inline hx_wire hx_unary(hx_builder *builder, hx_operation operation, hx_wire a) {
  return hx_binary(builder, operation, a, HX_ZERO);
}

static inline hx_wire hx_add(hx_builder *b, hx_wire x, hx_wire y) { return hx_binary(b, HX_OP_ADD, x, y); }
static inline hx_wire hx_subtract(hx_builder *b, hx_wire x, hx_wire y) {
  return hx_binary(b, HX_OP_SUBTRACT, x, y);
}
static inline hx_wire hx_multiply(hx_builder *b, hx_wire x, hx_wire y) {
  return hx_binary(b, HX_OP_MULTIPLY, x, y);
}
static inline hx_wire hx_quotient(hx_builder *b, hx_wire x, hx_wire y) {
  return hx_binary(b, HX_OP_DIVIDE, x, y);
}
static inline hx_wire hx_negate(hx_builder *b, hx_wire x) { return hx_unary(b, HX_OP_NEGATE, x); }
static inline hx_wire hx_multiply_add(hx_builder *b, hx_wire x, hx_wire y, hx_wire z) {
  return hx_ternary(b, HX_OP_FMA, x, y, z);
}
static inline hx_wire hx_select(hx_builder *b, hx_wire condition, hx_wire yes, hx_wire no) {
  return hx_ternary(b, HX_OP_SELECT, condition, yes, no);
}

// ---- Passes. Each takes time in proportion to what its values depend on. A callback may make wires, but
// not start another pass.

// Whether the values depend on an input whose key passes the test.
bool hx_depends(hx_builder *builder, int count, const hx_wire *values, bool (*test)(void *user, int64_t key),
                void *user);

// The derivatives of the values, in the direction in which each input moves by seed(user, its key). That is
// asked once for each input that the values depend on, and is HX_ZERO for one that stays. A comparison has
// the derivative HX_ZERO, and abs has 0 at 0. A tie in min or max takes the first operand's. tangents may be
// values.
void hx_tangent(hx_builder *builder, int count, const hx_wire *values,
                hx_wire (*seed)(void *user, int64_t key), void *user, hx_wire *tangents);

typedef enum {
  HX_LINEAR,
  HX_AFFINE,   // a term has none of the inputs
  HX_NONLINEAR // they are multiplied together, divided by, compared, or given to a function
} hx_linearity;

// For outputs that are linear in some inputs, the coefficient of each input in sum_i cotangents_i outputs_i.
// The cotangents must not depend on those inputs. What comes through a select counts only where its branch is
// taken, even if it is NaN elsewhere. Unless the result is HX_LINEAR, which it is after a failure, every
// coefficient is HX_ZERO; nothing is reported.
hx_linearity hx_transpose_linear(hx_builder *builder, int output_count, const hx_wire *outputs,
                                 const hx_wire *cotangents, int input_count, const hx_wire *inputs,
                                 hx_wire *coefficients);

// ---- Finished programs

enum { HX_PROGRAM_INPUTS, HX_PROGRAM_OUTPUTS }; // the two arrays of its code

// Input i is plane i of the first array, and output i of the second. It is one block, for hx_free.
typedef struct hx_program {
  hx_precision precision;
  int input_count, output_count;
  const int64_t *keys; // [input_count]: of the inputs that it really reads, ascending
  hx_code code;        // on the host alone
} hx_program;

// The program that computes the outputs, and nothing else. It does not need the builder, which can go on.
// NULL after a failure.
hx_program *hx_finish(hx_builder *builder, int count, const hx_wire *outputs);

// One of HX_OPERATIONS on numbers, in each precision.
double hx_fold_f64(hx_operation operation, const double operands[3]);
double hx_fold_f32(hx_operation operation, const double operands[3]);

// Runs a program at one point, on the host. The inputs are rounded to its precision.
void hx_program_evaluate(hx_report *report, const hx_program *program, const double *inputs, double *outputs);

#endif
