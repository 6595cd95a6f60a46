// The inside of a builder, for its passes.
#ifndef HX_FORM_BUILDER_H
#define HX_FORM_BUILDER_H

#include "form/program.h"

// What a wire is. It has no padding, so that its bytes are its identity.
typedef struct {
  int32_t operation;   // HX_OP_LOAD for an input
  hx_wire operands[3]; // HX_ZERO past those that it takes
  union {
    double constant;
    int64_t key;
  };
} hx_definition;

// What a pass knows of a wire. A walk clears it.
typedef struct {
  hx_wire image;   // its tangent, its cotangent or its expansion
  hx_wire guard;   // the condition under which its cotangent counts
  bool is_linear;  // whether it depends on the inputs of a transpose
  bool is_written; // whether it has its instruction
  int uses, place; // by instructions still to be written, and its register
} hx_notes;

typedef struct {
  hx_definition is;
  int walk;                       // the last that met it
  hx_wire parent, next, previous; // in that walk
  hx_notes notes;
} hx_gate;

enum { HX_BLOCK_GATES = 1024 };

struct hx_builder {
  hx_report *report;
  hx_precision precision;
  int count, steps, walks;
  hx_wire *table; // [table_size]: a hash table of the wires, in which HX_ZERO is a gap
  int table_size;
  hx_gate *blocks[HX_MAX_WIRES / HX_BLOCK_GATES]; // so that a gate never moves
};

static inline hx_gate *hx_gate_of(const hx_builder *builder, hx_wire wire) {
  return &builder->blocks[wire / HX_BLOCK_GATES][wire % HX_BLOCK_GATES];
}

static inline hx_wire hx_image_of(const hx_builder *builder, hx_wire wire) {
  return hx_ok(builder->report) ? hx_gate_of(builder, wire)->notes.image : HX_ZERO;
}

int hx_operand_count(hx_operation operation);

// An ordinary constant in place of a structural one; any other wire as it is.
hx_wire hx_plain(hx_builder *builder, hx_wire wire);

// The wires that some values depend on, depth first and each after its operands. So the order follows from
// the values alone, whatever else the builder holds. The structural constants are left out.
typedef struct {
  hx_wire first, last; // of a list that HX_ZERO ends, and that is empty after a failure
} hx_order;

hx_order hx_walk_from(hx_builder *builder, int count, const hx_wire *values);

#define HX_EACH_WIRE(wire, builder, order)                                                                   \
  for (hx_wire wire = (order).first; (wire) != HX_ZERO; (wire) = hx_gate_of(builder, wire)->next)

// An elementary function of x, or of x and y, in the operations of a finished program. Neither is structural.
hx_wire hx_expand(hx_builder *builder, hx_operation function, hx_wire x, hx_wire y);

static inline double hx_fold(hx_precision precision, hx_operation operation, const double operands[3]) {
  return (precision == HX_F64 ? hx_fold_f64 : hx_fold_f32)(operation, operands);
}

#endif
