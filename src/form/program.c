// From wires to instructions on registers.
#include "form/builder.h"

#include "core/runtime/device.h"

#include <stdlib.h>
#include <xxhash.h>

// The same values with no elementary function and no structural constant.
static void expand_all(hx_builder *b, int count, const hx_wire *values, hx_wire *expanded) {
  const hx_order order = hx_walk_from(b, count, values);
  for (hx_wire wire = HX_ZERO; wire <= HX_ONE; wire++) hx_gate_of(b, wire)->notes.image = hx_plain(b, wire);
  HX_EACH_WIRE (wire, b, order) {
    hx_gate *gate = hx_gate_of(b, wire);
    const hx_operation operation = gate->is.operation;
    hx_wire x[3] = {HX_ZERO, HX_ZERO, HX_ZERO};
    for (int n = 0; n < hx_operand_count(operation); n++) x[n] = hx_image_of(b, gate->is.operands[n]);
    gate->notes.image = operation >= HX_OP_EXP   ? hx_expand(b, operation, x[0], x[1])
                        : operation >= HX_OP_ADD ? hx_ternary(b, operation, x[0], x[1], x[2])
                                                 : wire;
  }
  for (int i = 0; i < count; i++) expanded[i] = hx_image_of(b, values[i]);
}

static int compare_keys(const void *left, const void *right) {
  const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
  return (a > b) - (a < b);
}

// A program with room for its instructions, and with its keys. It counts the uses of each wire.
static hx_program *start_program(hx_builder *b, hx_order order, int count, const hx_wire *outputs) {
  int64_t length = count;
  int inputs = 0;
  HX_EACH_WIRE (wire, b, order) {
    const hx_definition *is = &hx_gate_of(b, wire)->is;
    for (int n = 0; n < hx_operand_count(is->operation); n++) hx_gate_of(b, is->operands[n])->notes.uses++;
    inputs += is->operation == HX_OP_LOAD;
    length++;
  }
  for (int i = 0; i < count; i++) hx_gate_of(b, outputs[i])->notes.uses++;
  if (!hx_ok(b->report) ||
      !HX_REQUIRE(b->report, length <= HX_MAX_INSTRUCTIONS,
                  "the form is too large: it needs %lld operations at a point, and the limit is %d",
                  (long long)length, HX_MAX_INSTRUCTIONS))
    return NULL;

  hx_program *program =
      hx_allocate(b->report, 1, sizeof *program + inputs * sizeof(int64_t) + length * sizeof(hx_instruction));
  if (!program) return NULL;
  int64_t *keys = (int64_t *)(program + 1);
  *program = (hx_program){.precision = b->precision,
                          .output_count = count,
                          .keys = keys,
                          .code.host = (const hx_instruction *)(keys + inputs)};
  HX_EACH_WIRE (wire, b, order)
    if (hx_gate_of(b, wire)->is.operation == HX_OP_LOAD)
      keys[program->input_count++] = hx_gate_of(b, wire)->is.key;
  qsort(keys, (size_t)inputs, sizeof *keys, compare_keys);
  return program;
}

typedef struct {
  hx_builder *builder;
  hx_program *program;
  int *spare, spare_count; // a stack of the registers whose values have had their last use
} writer;

static int use_register(writer *w, hx_wire wire) {
  hx_notes *notes = &hx_gate_of(w->builder, wire)->notes;
  if (--notes->uses == 0) w->spare[w->spare_count++] = notes->place;
  return notes->place;
}

static void write_instruction(writer *w, hx_instruction instruction) {
  hx_code *code = &w->program->code;
  ((hx_instruction *)code->host)[code->length++] = instruction;
}

static void write_gate(writer *w, hx_gate *gate) {
  hx_program *program = w->program;
  hx_instruction instruction = {.operation = (short)gate->is.operation};
  for (int n = 0; n < hx_operand_count(gate->is.operation); n++)
    instruction.from[n] = use_register(w, gate->is.operands[n]);
  instruction.to = gate->notes.place =
      w->spare_count ? w->spare[--w->spare_count] : program->code.registers++;
  if (gate->is.operation == HX_OP_CONSTANT) instruction.constant = gate->is.constant;
  if (gate->is.operation == HX_OP_LOAD) {
    const int64_t *key =
        bsearch(&gate->is.key, program->keys, (size_t)program->input_count, sizeof *key, compare_keys);
    instruction.array = HX_PROGRAM_INPUTS;
    instruction.plane = (int32_t)(key - program->keys);
  }
  gate->notes.is_written = true;
  write_instruction(w, instruction);
}

// Each output is stored as soon as it and those before it are known.
static void write_code(writer *w, hx_order order, const hx_wire *outputs) {
  hx_wire next = order.first;
  for (int i = 0; i < w->program->output_count; i++) {
    for (; !hx_gate_of(w->builder, outputs[i])->notes.is_written; next = hx_gate_of(w->builder, next)->next)
      write_gate(w, hx_gate_of(w->builder, next));
    write_instruction(w, (hx_instruction){.operation = HX_OP_STORE,
                                          .array = HX_PROGRAM_OUTPUTS,
                                          .plane = i,
                                          .from = {use_register(w, outputs[i])}});
  }
  hx_code *code = &w->program->code;
  code->hash = XXH3_64bits(code->host, code->length * sizeof *code->host);
}

hx_program *hx_finish(hx_builder *builder, int count, const hx_wire *outputs) {
  hx_report *report = builder->report;
  hx_wire *expanded = hx_ok(report) ? hx_allocate(report, count, sizeof *expanded) : NULL;
  if (!expanded) return NULL;
  expand_all(builder, count, outputs, expanded);
  const hx_order order = hx_walk_from(builder, count, expanded);
  writer w = {.builder = builder, .program = start_program(builder, order, count, expanded)};
  w.spare = w.program ? hx_allocate(report, builder->count, sizeof *w.spare) : NULL;
  if (w.spare) write_code(&w, order, expanded);
  hx_free(w.spare);
  hx_free(expanded);
  if (hx_ok(report)) return w.program;
  hx_free(w.program);
  return NULL;
}

void hx_program_evaluate(hx_report *report, const hx_program *program, const double *inputs,
                         double *outputs) {
  const hx_code *code = &program->code;
  double *r = hx_allocate(report, code->registers, sizeof *r);
  for (const hx_instruction *now = code->host; r && now < code->host + code->length; now++) {
    const double operands[3] = {r[now->from[0]], r[now->from[1]], r[now->from[2]]};
    if (now->operation == HX_OP_CONSTANT) r[now->to] = now->constant;
    else if (now->operation == HX_OP_LOAD) r[now->to] = hx_round(program->precision, inputs[now->plane]);
    else if (now->operation == HX_OP_STORE) outputs[now->plane] = operands[0];
    else r[now->to] = hx_fold(program->precision, now->operation, operands);
  }
  hx_free(r);
}
