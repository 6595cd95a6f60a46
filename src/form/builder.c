// Makes wires, each once, and walks over them.
#include "form/builder.h"

#include "core/runtime/device.h"

#include <string.h>
#include <xxhash.h>

int hx_operand_count(hx_operation operation) {
#define COUNT(name, operands, value) [HX_OP_##name] = (operands),
  static const int counts[] = { [HX_OP_STORE] = 1, HX_OPERATIONS(COUNT) };
  return operation >= HX_OP_POW ? 2 : operation >= HX_OP_EXP ? 1 : counts[operation];
}

static bool take_step(hx_builder *b) {
  return hx_ok(b->report) &&
         HX_REQUIRE(b->report, ++b->steps <= HX_MAX_BUILDER_STEPS,
                    "the form is too large: unrolling it takes more than %d steps", HX_MAX_BUILDER_STEPS);
}

// ---- The table of wires

// Where the wire of that definition is, or else belongs.
static hx_wire *slot_of(const hx_builder *b, const hx_definition *is) {
  for (uint64_t hash = XXH3_64bits(is, sizeof *is);; hash++) {
    hx_wire *slot = &b->table[hash & (uint64_t)(b->table_size - 1)];
    if (*slot == HX_ZERO || memcmp(&hx_gate_of(b, *slot)->is, is, sizeof *is) == 0) return slot;
  }
}

// For one more wire, with the table at most half full.
static bool make_room(hx_builder *b) {
  if (!HX_REQUIRE(b->report, b->count < HX_MAX_WIRES,
                  "the form is too large: it unrolls to more than %d values", HX_MAX_WIRES))
    return false;
  hx_gate **block = &b->blocks[b->count / HX_BLOCK_GATES];
  if (!*block) *block = hx_allocate(b->report, HX_BLOCK_GATES, sizeof **block);
  if (!*block || 2 * b->count < b->table_size) return *block != NULL;
  const int size = b->table_size ? 2 * b->table_size : 2 * HX_BLOCK_GATES;
  hx_wire *table = hx_allocate(b->report, size, sizeof *table);
  if (!table) return false;
  hx_free(b->table);
  b->table = table;
  b->table_size = size;
  for (hx_wire wire = HX_ONE + 1; wire < b->count; wire++) *slot_of(b, &hx_gate_of(b, wire)->is) = wire;
  return true;
}

static hx_wire wire_of(hx_builder *b, hx_definition is) {
  if (!take_step(b) || !make_room(b)) return HX_ZERO;
  hx_wire *slot = slot_of(b, &is);
  if (*slot == HX_ZERO) {
    *slot = b->count++;
    hx_gate_of(b, *slot)->is = is;
  }
  return *slot;
}

hx_builder *hx_builder_create(hx_report *report, hx_precision precision) {
  hx_builder *b = hx_ok(report) ? hx_allocate(report, 1, sizeof *b) : NULL;
  if (!b) return NULL;
  b->report = report;
  b->precision = precision;
  if (!make_room(b)) {
    hx_builder_release(b);
    return NULL;
  }
  for (; b->count <= HX_ONE; b->count++)
    hx_gate_of(b, b->count)->is = (hx_definition){.operation = HX_OP_CONSTANT, .constant = b->count};
  return b;
}

void hx_builder_release(hx_builder *builder) {
  if (!builder) return;
  for (int n = 0; n < HX_MAX_WIRES / HX_BLOCK_GATES; n++) hx_free(builder->blocks[n]);
  hx_free(builder->table);
  hx_free(builder);
}

// ---- Making wires

hx_wire hx_variable(hx_builder *builder, int64_t key) {
  return wire_of(builder, (hx_definition){.operation = HX_OP_LOAD, .key = key});
}

hx_wire hx_constant(hx_builder *builder, double value) {
  return wire_of(
      builder, (hx_definition){.operation = HX_OP_CONSTANT, .constant = hx_round(builder->precision, value)});
}

bool hx_is_constant(const hx_builder *builder, hx_wire wire, double *value) {
  const hx_definition *is = &hx_gate_of(builder, wire)->is;
  if (value && is->operation == HX_OP_CONSTANT) *value = is->constant;
  return is->operation == HX_OP_CONSTANT;
}

hx_wire hx_plain(hx_builder *builder, hx_wire wire) {
  return wire <= HX_ONE ? hx_constant(builder, wire) : wire;
}

// A structural operand that has not dropped out becomes a constant, since a program needs it in a register.
static hx_wire operation_wire(hx_builder *b, hx_definition is) {
  for (int n = 0; n < hx_operand_count(is.operation); n++) is.operands[n] = hx_plain(b, is.operands[n]);
  return wire_of(b, is);
}

enum { NO_RULE = -1 };

// NOLINTBEGIN(misc-no-recursion): a rule leads to a simpler operation, and an expansion holds no function

// What is left of an operation once its structural zeros and ones, or a constant condition, drop out.
static hx_wire simplified(hx_builder *b, hx_operation operation, hx_wire x, hx_wire y, hx_wire z) {
  double condition = 0;
  switch (operation) {
  case HX_OP_ADD: return x == HX_ZERO ? y : y == HX_ZERO ? x : NO_RULE;
  case HX_OP_SUBTRACT:
    return y == HX_ZERO ? x : x == HX_ZERO ? hx_ternary(b, HX_OP_NEGATE, y, HX_ZERO, HX_ZERO) : NO_RULE;
  case HX_OP_NEGATE: return x == HX_ZERO ? HX_ZERO : NO_RULE;
  case HX_OP_MULTIPLY: return x == HX_ZERO || y == HX_ONE ? x : y == HX_ZERO || x == HX_ONE ? y : NO_RULE;
  case HX_OP_DIVIDE: return x == HX_ZERO || y == HX_ONE ? x : NO_RULE;
  case HX_OP_FMA:
    if (x > HX_ONE && y > HX_ONE && z != HX_ZERO) return NO_RULE;
    return hx_ternary(b, HX_OP_ADD, hx_ternary(b, HX_OP_MULTIPLY, x, y, HX_ZERO), z, HX_ZERO);
  case HX_OP_SELECT: return hx_is_constant(b, x, &condition) ? condition != 0 ? y : z : y == z ? y : NO_RULE;
  default: return NO_RULE;
  }
}

hx_wire hx_ternary(hx_builder *builder, hx_operation operation, hx_wire a, hx_wire b, hx_wire c) {
  if (!take_step(builder)) return HX_ZERO;
  const hx_wire simpler = simplified(builder, operation, a, b, c);
  if (simpler != NO_RULE) return simpler;
  double numbers[3];
  if (!hx_is_constant(builder, a, &numbers[0]) || !hx_is_constant(builder, b, &numbers[1]) ||
      !hx_is_constant(builder, c, &numbers[2]))
    return operation_wire(builder, (hx_definition){.operation = operation, .operands = {a, b, c}});
  if (operation >= HX_OP_EXP)
    return hx_expand(builder, operation, hx_plain(builder, a), hx_plain(builder, b));
  return hx_constant(builder, hx_fold(builder->precision, operation, numbers));
}

// NOLINTEND(misc-no-recursion)

// ---- Walking

static bool is_new(const hx_builder *b, hx_wire wire) {
  return wire > HX_ONE && hx_gate_of(b, wire)->walk != b->walks;
}

static hx_wire enter(hx_builder *b, hx_wire wire, hx_wire parent) {
  hx_gate *gate = hx_gate_of(b, wire);
  *gate = (hx_gate){.is = gate->is, .walk = b->walks, .parent = parent};
  return wire;
}

static void append(hx_builder *b, hx_order *order, hx_wire wire) {
  hx_gate_of(b, wire)->previous = order->last;
  *(order->last == HX_ZERO ? &order->first : &hx_gate_of(b, order->last)->next) = wire;
  order->last = wire;
}

// The parents are the stack, since a long sum is far deeper than recursion could go.
hx_order hx_walk_from(hx_builder *builder, int count, const hx_wire *values) {
  hx_order order = {HX_ZERO, HX_ZERO};
  builder->walks++;
  hx_gate_of(builder, HX_ZERO)->notes = hx_gate_of(builder, HX_ONE)->notes = (hx_notes){0};
  for (int i = 0; i < count; i++) {
    hx_wire wire = is_new(builder, values[i]) ? enter(builder, values[i], HX_ZERO) : HX_ZERO;
    while (wire != HX_ZERO && take_step(builder)) {
      const hx_gate *gate = hx_gate_of(builder, wire);
      int n = 0;
      while (n < 3 && !is_new(builder, gate->is.operands[n])) n++;
      if (n == 3) append(builder, &order, wire);
      wire = n < 3 ? enter(builder, gate->is.operands[n], wire) : gate->parent;
    }
  }
  return hx_ok(builder->report) ? order : (hx_order){HX_ZERO, HX_ZERO};
}

bool hx_depends(hx_builder *builder, int count, const hx_wire *values, bool (*test)(void *user, int64_t key),
                void *user) {
  const hx_order order = hx_walk_from(builder, count, values);
  HX_EACH_WIRE (wire, builder, order) {
    const hx_definition *is = &hx_gate_of(builder, wire)->is;
    if (is->operation == HX_OP_LOAD && test(user, is->key)) return true;
  }
  return false;
}
