// The transpose of a linear program: cotangents flow from the outputs back to the inputs.
//
// A cotangent travels with a guard, the condition under which the selects above it take its branch. Where the
// guard fails it may be anything, and it is set to 0 only where it meets another guard or reaches an input.
// Setting it to 0 at the select would be too early: the branch's own factors may be infinite there.
#include "form/builder.h"

static bool is_linear(const hx_builder *b, hx_wire wire) { return hx_gate_of(b, wire)->notes.is_linear; }

// Whether a linear sum may have this term.
static bool is_term(const hx_builder *b, hx_wire wire) {
  double value = 1;
  return is_linear(b, wire) || (hx_is_constant(b, wire, &value) && value == 0);
}

static hx_linearity linear_if(bool has_only_terms) { return has_only_terms ? HX_LINEAR : HX_AFFINE; }

// Of an operation that has a linear operand.
static hx_linearity linearity_of(const hx_builder *b, const hx_definition *is) {
  const hx_wire x = is->operands[0], y = is->operands[1], z = is->operands[2];
  switch (is->operation) {
  case HX_OP_ADD:
  case HX_OP_SUBTRACT:
  case HX_OP_NEGATE: return linear_if(is_term(b, x) && is_term(b, y));
  case HX_OP_MULTIPLY:
  case HX_OP_FMA:
    if (is_linear(b, x) && is_linear(b, y)) return HX_NONLINEAR;
    return linear_if((is_term(b, x) || is_term(b, y)) && is_term(b, z));
  case HX_OP_DIVIDE: return is_linear(b, y) ? HX_NONLINEAR : HX_LINEAR;
  case HX_OP_SELECT: return is_linear(b, x) ? HX_NONLINEAR : linear_if(is_term(b, y) && is_term(b, z));
  default: return HX_NONLINEAR;
  }
}

// Marks all that depends on the marked inputs.
static hx_linearity mark_linear(hx_builder *b, hx_order order) {
  hx_linearity worst = HX_LINEAR;
  HX_EACH_WIRE (wire, b, order) {
    hx_gate *gate = hx_gate_of(b, wire);
    const hx_wire *x = gate->is.operands;
    if (!is_linear(b, x[0]) && !is_linear(b, x[1]) && !is_linear(b, x[2])) continue;
    gate->notes.is_linear = true;
    const hx_linearity own = linearity_of(b, &gate->is);
    if (own > worst) worst = own;
  }
  return worst;
}

static hx_wire guarded(hx_builder *b, hx_wire guard, hx_wire value) {
  return hx_select(b, guard, value, HX_ZERO);
}

// Where the guard holds, the cotangent of `to` gains factor times cotangent.
static void send(hx_builder *b, hx_wire to, hx_wire guard, hx_wire factor, hx_wire cotangent) {
  hx_notes *sum = &hx_gate_of(b, to)->notes;
  if (!sum->is_linear || cotangent == HX_ZERO) return;
  if (sum->image == HX_ZERO || sum->guard == guard) {
    sum->image = hx_multiply_add(b, factor, cotangent, sum->image);
    sum->guard = guard;
  } else {
    const hx_wire earlier = guarded(b, sum->guard, sum->image);
    sum->image = hx_add(b, guarded(b, guard, hx_multiply(b, factor, cotangent)), earlier);
    sum->guard = hx_select(b, sum->guard, HX_ONE, guard);
  }
}

static void send_to_operands(hx_builder *b, const hx_gate *gate) {
  const hx_wire x = gate->is.operands[0], y = gate->is.operands[1], z = gate->is.operands[2];
  const hx_wire cotangent = gate->notes.image, guard = gate->notes.guard;
  switch (gate->is.operation) {
  case HX_OP_ADD:
  case HX_OP_SUBTRACT:
    send(b, x, guard, HX_ONE, cotangent);
    send(b, y, guard, HX_ONE, gate->is.operation == HX_OP_ADD ? cotangent : hx_negate(b, cotangent));
    break;
  case HX_OP_NEGATE: send(b, x, guard, HX_ONE, hx_negate(b, cotangent)); break;
  case HX_OP_MULTIPLY:
  case HX_OP_FMA:
    send(b, x, guard, y, cotangent);
    send(b, y, guard, x, cotangent);
    send(b, z, guard, HX_ONE, cotangent);
    break;
  case HX_OP_DIVIDE: send(b, x, guard, HX_ONE, hx_quotient(b, cotangent, y)); break;
  case HX_OP_SELECT:
    send(b, y, hx_select(b, x, guard, HX_ZERO), HX_ONE, cotangent);
    send(b, z, hx_select(b, x, HX_ZERO, guard), HX_ONE, cotangent);
    break;
  default: break; // an input
  }
}

hx_linearity hx_transpose_linear(hx_builder *builder, int output_count, const hx_wire *outputs,
                                 const hx_wire *cotangents, int input_count, const hx_wire *inputs,
                                 hx_wire *coefficients) {
  const hx_order order = hx_walk_from(builder, output_count, outputs);
  for (int i = 0; i < input_count; i++) hx_gate_of(builder, inputs[i])->notes = (hx_notes){.is_linear = true};
  hx_linearity linearity = mark_linear(builder, order);
  for (int i = 0; i < output_count && linearity == HX_LINEAR; i++)
    linearity = linear_if(is_term(builder, outputs[i]));

  if (linearity == HX_LINEAR && hx_ok(builder->report)) {
    for (int i = 0; i < output_count; i++) send(builder, outputs[i], HX_ONE, HX_ONE, cotangents[i]);
    for (hx_wire wire = order.last; wire != HX_ZERO; wire = hx_gate_of(builder, wire)->previous)
      if (hx_image_of(builder, wire) != HX_ZERO) send_to_operands(builder, hx_gate_of(builder, wire));
  }
  for (int i = 0; i < input_count; i++) {
    const hx_notes *sum = &hx_gate_of(builder, inputs[i])->notes;
    coefficients[i] = guarded(builder, sum->guard, sum->image);
  }
  return hx_ok(builder->report) ? linearity : HX_LINEAR;
}
