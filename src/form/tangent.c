// The forward derivative. Each rule is linear in the operands' tangents, so that it can be transposed.
#include "form/builder.h"

static hx_wire reciprocal(hx_builder *b, hx_wire x) { return hx_quotient(b, HX_ONE, x); }

// value where x is not 0, and else 0.
static hx_wire unless_zero(hx_builder *b, hx_wire x, hx_wire value) {
  return hx_select(b, x, value, HX_ZERO);
}

// f'(x), where f = f(x).
static hx_wire slope(hx_builder *b, hx_operation function, hx_wire x, hx_wire f) {
  switch (function) {
  case HX_OP_SQRT: return hx_quotient(b, hx_constant(b, 0.5), f);
  case HX_OP_EXP: return f;
  case HX_OP_EXPM1: return hx_unary(b, HX_OP_EXP, x);
  case HX_OP_LOG: return reciprocal(b, x);
  case HX_OP_LOG1P: return reciprocal(b, hx_add(b, HX_ONE, x));
  case HX_OP_SIN: return hx_unary(b, HX_OP_COS, x);
  case HX_OP_COS: return hx_negate(b, hx_unary(b, HX_OP_SIN, x));
  case HX_OP_TAN: return hx_multiply_add(b, f, f, HX_ONE);
  case HX_OP_TANH: return hx_multiply_add(b, hx_negate(b, f), f, HX_ONE);
  default: return HX_ZERO; // a comparison
  }
}

// y x^(y - 1) dx + x^y log(x) dy. At x = 0, a term whose first factor is 0 is 0.
static hx_wire power_tangent(hx_builder *b, const hx_wire x[3], const hx_wire dx[3], hx_wire f) {
  const hx_wire lower = hx_binary(b, HX_OP_POW, x[0], hx_subtract(b, x[1], HX_ONE));
  const hx_wire by_base = unless_zero(b, x[1], hx_multiply(b, x[1], lower));
  const hx_wire by_exponent = unless_zero(b, f, hx_multiply(b, f, hx_unary(b, HX_OP_LOG, x[0])));
  return hx_multiply_add(b, by_exponent, dx[1], hx_multiply(b, by_base, dx[0]));
}

// (x dy - y dx) / (x^2 + y^2), for atan2(y, x).
static hx_wire angle_tangent(hx_builder *b, hx_wire y, hx_wire x, hx_wire dy, hx_wire dx) {
  const hx_wire turn = hx_multiply_add(b, hx_negate(b, y), dx, hx_multiply(b, x, dy));
  return hx_multiply(b, reciprocal(b, hx_multiply_add(b, y, y, hx_multiply(b, x, x))), turn);
}

static hx_wire less(hx_builder *b, hx_wire x, hx_wire y) { return hx_binary(b, HX_OP_LESS, x, y); }

static hx_wire tangent_of(hx_builder *b, hx_wire f) {
  const hx_definition *is = &hx_gate_of(b, f)->is;
  const hx_wire *x = is->operands, dx[3] = {hx_image_of(b, x[0]), hx_image_of(b, x[1]), hx_image_of(b, x[2])};
  if (dx[0] == HX_ZERO && dx[1] == HX_ZERO && dx[2] == HX_ZERO) return HX_ZERO;
  switch (is->operation) {
  case HX_OP_ADD:
  case HX_OP_SUBTRACT:
  case HX_OP_NEGATE: return hx_binary(b, is->operation, dx[0], dx[1]);
  case HX_OP_MULTIPLY:
  case HX_OP_FMA: return hx_multiply_add(b, x[0], dx[1], hx_multiply_add(b, dx[0], x[1], dx[2]));
  case HX_OP_DIVIDE:
    return hx_multiply(b, reciprocal(b, x[1]), hx_multiply_add(b, hx_negate(b, f), dx[1], dx[0]));
  case HX_OP_ABS:
    return hx_select(b, less(b, x[0], HX_ZERO), hx_negate(b, dx[0]), unless_zero(b, x[0], dx[0]));
  case HX_OP_MIN: return hx_select(b, less(b, x[1], x[0]), dx[1], dx[0]);
  case HX_OP_MAX: return hx_select(b, less(b, x[0], x[1]), dx[1], dx[0]);
  case HX_OP_SELECT: return hx_select(b, x[0], dx[1], dx[2]);
  case HX_OP_POW: return power_tangent(b, x, dx, f);
  case HX_OP_ATAN2: return angle_tangent(b, x[0], x[1], dx[0], dx[1]);
  default: return hx_multiply(b, slope(b, is->operation, x[0], f), dx[0]);
  }
}

void hx_tangent(hx_builder *builder, int count, const hx_wire *values,
                hx_wire (*seed)(void *user, int64_t key), void *user, hx_wire *tangents) {
  const hx_order order = hx_walk_from(builder, count, values);
  HX_EACH_WIRE (wire, builder, order) {
    hx_gate *gate = hx_gate_of(builder, wire);
    gate->notes.image =
        gate->is.operation == HX_OP_LOAD ? seed(user, gate->is.key) : tangent_of(builder, wire);
  }
  for (int i = 0; i < count; i++) tangents[i] = hx_image_of(builder, values[i]);
}
