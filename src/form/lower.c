// From statements to a program. With the integrand f linear in the tests v, and the measure m:
//
//     residual     r = the coefficients of v in m f, by transposition; an energy's f is its tangent along v
//     Jacobian     the tangent of r along a direction of the unknowns
//     transpose    the coefficients of that direction in its product with one of the tests
//     entries      the tangents of r along each unit direction
//
// Each request has a fresh builder, which sees only the statements that it uses.
#include "form/keep.h"
#include "form/unroll.h"

#include <math.h>

typedef struct {
  int count;
  hx_wire *wires;
  hx_writing *writes;
} outputs;

// Empty. After a failure it has no room.
static outputs room_for(hx_unroller *u, int64_t count) {
  outputs out = {0};
  if (!HX_REQUIRE(u->report, count <= HX_MAX_UNROLLED, "the form unrolls to more than the limit of %d steps",
                  HX_MAX_UNROLLED))
    return out;
  out.wires = hx_unroller_take(u, count, sizeof *out.wires);
  out.writes = hx_unroller_take(u, count, sizeof *out.writes);
  return out;
}

static void put(outputs *out, hx_wire wire, hx_writing write) {
  if (!out->writes) return;
  out->wires[out->count] = wire;
  out->writes[out->count++] = write;
}

static outputs outputs_of(hx_unroller *u, hx_coefficients list) {
  outputs out = room_for(u, list.count);
  for (int n = 0; n < list.count; n++) {
    const hx_reading test = hx_reading_of(list.keys[n]);
    put(&out, list.wires[n], (hx_writing){.item = test.item, .component = test.component, .mode = test.mode});
  }
  return out;
}

// ---- Tangents along the unknowns

typedef enum {
  ALONG_PAIRED_TESTS,
  ALONG_DIRECTION,
  ALONG_VARIABLES,
  ALONG_ONES,
  ALONG_ONE_INPUT
} motion_kind;

typedef struct {
  hx_unroller *u;
  motion_kind kind;
  int64_t key; // of the one input
} motion;

static hx_wire seed(void *user, int64_t key) {
  const motion *m = user;
  const hx_declaration *items = m->u->script->items;
  hx_reading input = hx_reading_of(key);
  if (input.kind != HX_READ_NODAL || items[input.item].kind != HX_FORM_UNKNOWN) return HX_ZERO;
  if (m->kind == ALONG_ONES) return HX_ONE;
  if (m->kind == ALONG_ONE_INPUT) return key == m->key ? HX_ONE : HX_ZERO;
  if (m->kind == ALONG_PAIRED_TESTS) input.item = items[input.item].test;
  input.kind = m->kind == ALONG_DIRECTION ? HX_READ_DIRECTION : HX_READ_TEST;
  return hx_read_input(m->u, input);
}

// NULL after a failure.
static hx_wire *tangents_of(int count, const hx_wire *values, motion along) {
  hx_wire *tangents = hx_unroller_take(along.u, count, sizeof *tangents);
  if (tangents) hx_tangent(along.u->builder, count, values, seed, &along, tangents);
  return tangents;
}

// ---- Purposes

static outputs residual(hx_unroller *u, hx_request request) {
  hx_wire *integrands = hx_unroller_take(u, request.count, sizeof *integrands);
  hx_wire *measures = hx_unroller_take(u, request.count, sizeof *measures);
  if (!measures) return (outputs){0};
  for (int n = 0; n < request.count; n++) {
    const int s = request.statements[n];
    integrands[n] = *u->values[s].at;
    if (u->script->statements[s].kind == HX_STATEMENT_ENERGY)
      hx_tangent(u->builder, 1, &integrands[n], seed, &(motion){.u = u, .kind = ALONG_PAIRED_TESTS},
                 &integrands[n]);
    measures[n] = hx_measure(u, request.is_on_faces);
  }
  return outputs_of(u, hx_coefficients_of(u, request.count, integrands, measures));
}

static outputs jacobian(hx_unroller *u, outputs r) {
  const hx_wire *tangents = tangents_of(r.count, r.wires, (motion){.u = u, .kind = ALONG_DIRECTION});
  outputs out = room_for(u, r.count);
  for (int n = 0; tangents && n < r.count; n++)
    if (tangents[n] != HX_ZERO) put(&out, tangents[n], r.writes[n]);
  return out;
}

static outputs transposed_jacobian(hx_unroller *u, outputs r) {
  const hx_wire *tangents = tangents_of(r.count, r.wires, (motion){.u = u, .kind = ALONG_VARIABLES});
  hx_wire *direction = hx_unroller_take(u, r.count, sizeof *direction);
  if (!direction) return (outputs){0};
  for (int n = 0; n < r.count; n++) {
    const hx_writing test = r.writes[n];
    direction[n] = hx_read_input(
        u, (hx_reading){
               .kind = HX_READ_DIRECTION, .item = test.item, .component = test.component, .mode = test.mode});
  }
  return outputs_of(u, hx_coefficients_of(u, r.count, tangents, direction));
}

static outputs entries(hx_unroller *u, outputs r) {
  const outputs columns = transposed_jacobian(u, r); // only to list the modes of the unknowns that matter
  outputs out = room_for(u, (int64_t)r.count * columns.count);
  const hx_wire **tangents = hx_unroller_take(u, columns.count, sizeof *tangents);
  for (int j = 0; tangents && j < columns.count; j++) {
    const hx_writing in = columns.writes[j];
    const int64_t key = hx_key_of(
        (hx_reading){.kind = HX_READ_NODAL, .item = in.item, .component = in.component, .mode = in.mode});
    tangents[j] = tangents_of(r.count, r.wires, (motion){.u = u, .kind = ALONG_ONE_INPUT, .key = key});
  }
  if (!tangents || !hx_ok(u->report)) return out;
  for (int i = 0; i < r.count; i++)
    for (int j = 0; j < columns.count; j++) {
      hx_writing write = r.writes[i];
      write.in_item = columns.writes[j].item;
      write.in_component = columns.writes[j].component;
      write.in_mode = columns.writes[j].mode;
      if (tangents[j][i] != HX_ZERO) put(&out, tangents[j][i], write);
    }
  return out;
}

static int components_of(const hx_unroller *u, int statement) {
  const int count = u->script->statements[statement].count; // of a fix or a start
  return count ? count : hx_entries(u->values[statement].shape);
}

static outputs values(hx_unroller *u, hx_request request) {
  int64_t count = 0;
  for (int n = 0; n < request.count; n++) count += components_of(u, request.statements[n]);
  outputs out = room_for(u, count);
  for (int n = 0; n < request.count; n++) {
    const int s = request.statements[n];
    const hx_statement *statement = &u->script->statements[s];
    const hx_tensor value = u->values[s];
    const hx_wire scale =
        statement->kind == HX_STATEMENT_INTEGRAL ? hx_measure(u, request.is_on_faces) : HX_ONE;
    for (int c = 0; c < components_of(u, s); c++)
      put(&out, hx_multiply(u->builder, scale, value.at[value.shape.rank ? c : 0]),
          (hx_writing){.item = statement->item, .component = statement->first + c});
  }
  return out;
}

static outputs outputs_for(hx_unroller *u, hx_request request) {
  switch (request.purpose) {
  case HX_FOR_RESIDUAL: return residual(u, request);
  case HX_FOR_JACOBIAN: return jacobian(u, residual(u, request));
  case HX_FOR_TRANSPOSE: return transposed_jacobian(u, residual(u, request));
  case HX_FOR_ENTRIES: return entries(u, residual(u, request));
  default: return values(u, request);
  }
}

// ---- The trace. A statement that is not finite passes on the blame of the first name in it that has one,
// and otherwise takes the blame itself. So a NaN that a `where` drops accuses nobody.

static hx_wire first_nonzero(hx_builder *b, hx_wire first, hx_wire second) {
  return hx_select(b, first, first, second);
}

static hx_wire are_finite(hx_builder *b, int count, const hx_wire *wires) {
  hx_wire all = HX_ONE;
  for (int n = 0; wires && n < count; n++)
    all = hx_select(b, hx_binary(b, HX_OP_LESS, hx_unary(b, HX_OP_ABS, wires[n]), hx_constant(b, HUGE_VAL)),
                    all, HX_ZERO);
  return all;
}

// Whether a definition's value is finite, or what a statement gives. For a Jacobian, its derivative must be
// too.
static hx_wire is_finite(hx_unroller *u, hx_request request, int statement) {
  const bool differentiates = request.purpose != HX_FOR_RESIDUAL && request.purpose != HX_FOR_VALUES;
  int count = hx_entries(u->values[statement].shape);
  const hx_wire *wires = u->values[statement].at;
  if (u->script->statements[statement].kind != HX_STATEMENT_DEFINITION) {
    const hx_request alone = {.count = 1, .statements = &statement, .is_on_faces = request.is_on_faces};
    const outputs out = request.purpose == HX_FOR_VALUES ? values(u, alone) : residual(u, alone);
    count = out.count;
    wires = out.wires;
  }
  const hx_wire itself = are_finite(u->builder, count, wires);
  if (!differentiates) return itself;
  const hx_wire *tangents = tangents_of(count, wires, (motion){.u = u, .kind = ALONG_ONES});
  return hx_select(u->builder, itself, are_finite(u->builder, count, tangents), HX_ZERO);
}

static outputs trace(hx_unroller *u, hx_request request, const bool *is_used) {
  hx_builder *b = u->builder;
  const hx_script *script = u->script;
  // A def has no value to test, and neither has a name that holds a test, or data that may not exist here.
  unsigned absent = ~(unsigned)(HX_USES_POSITION | HX_USES_PARAM);
  for (int n = 0; n < request.count; n++) absent &= ~script->syntax->wordings[request.statements[n]].uses;
  absent |= HX_USES_TEST;

  hx_wire *blames = hx_unroller_take(u, script->statement_count, sizeof *blames), first = HX_ZERO;
  for (int s = 0; blames && s < script->statement_count && hx_ok(u->report); s++) {
    const hx_statement_kind kind = script->statements[s].kind;
    const hx_wording *wording = &script->syntax->wordings[s];
    if (!is_used[s] || kind == HX_STATEMENT_DECLARATION) continue;
    for (const hx_postfix *step = script->syntax->steps + wording->first_step;
         step < script->syntax->steps + wording->end_step; step++)
      if (step->kind == HX_STEP_NAME || step->kind == HX_STEP_CALL)
        blames[s] = first_nonzero(b, blames[s], blames[step->which]);
    if (kind == HX_STATEMENT_FUNCTION || (kind == HX_STATEMENT_DEFINITION && wording->mentions & absent))
      continue;
    blames[s] =
        hx_select(b, is_finite(u, request, s), HX_ZERO, first_nonzero(b, blames[s], hx_constant(b, 1 + s)));
    if (kind != HX_STATEMENT_DEFINITION) first = first_nonzero(b, first, blames[s]);
  }
  outputs out = room_for(u, 1);
  put(&out, first, (hx_writing){0});
  return out;
}

// ---- What is kept between runs

enum { FREE_BUNDLE, POSITION_BUNDLE, JACOBIAN_BUNDLE, FIRST_ITEM_BUNDLE };

typedef struct {
  const hx_unroller *u;
  const hx_request *request;
} buyer;

// An item has two bundles, of its values and of its derivatives.
static hx_supply supply_of(void *user, int64_t key) {
  const buyer *to = user;
  const hx_prices *prices = &to->request->prices;
  const hx_reading read = hx_reading_of(key);
  const bool has_state = to->request->purpose == HX_FOR_JACOBIAN;
  const hx_variation data = has_state ? HX_STEADY : HX_CHANGING;
  const int d = to->u->dimension;
  switch (read.kind) {
  case HX_READ_DIRECTION: return (hx_supply){.variation = HX_CHANGING};
  case HX_READ_PARAM: return (hx_supply){.variation = has_state ? HX_UNIFORM : HX_CHANGING};
  case HX_READ_ELEMENT_FIELD: return (hx_supply){.variation = data};
  case HX_READ_POSITION: return (hx_supply){HX_STEADY, POSITION_BUNDLE, d * prices->position};
  case HX_READ_JACOBIAN:
  case HX_READ_ELEMENT_JACOBIAN: return (hx_supply){HX_STEADY, JACOBIAN_BUNDLE, d * prices->jacobian};
  case HX_READ_NODAL:
  case HX_READ_POINT_FIELD: {
    const int each = read.kind == HX_READ_POINT_FIELD ? prices->load
                     : read.mode                      ? prices->gradient
                                                      : prices->value;
    return (hx_supply){data, FIRST_ITEM_BUNDLE + 2 * read.item + (read.mode > 0),
                       hx_entries(to->u->script->items[read.item].shape) * each};
  }
  default: return (hx_supply){.variation = HX_STEADY};
  }
}

// Changes the outputs to read what it returns.
static outputs keep(hx_unroller *u, const hx_request *request, outputs out) {
  if (!request->prices.load || request->is_trace || request->purpose > HX_FOR_JACOBIAN) return (outputs){0};
  const hx_market market = {.load = request->prices.load,
                            .bundles = FIRST_ITEM_BUNDLE + 2 * u->script->item_count,
                            .supply = supply_of,
                            .user = &(buyer){u, request},
                            .first_key = hx_key_of((hx_reading){.kind = HX_READ_KEPT})};
  outputs kept = room_for(u, HX_MAX_KEPT);
  if (kept.writes) kept.count = hx_keep(u->builder, &market, out.count, out.wires, kept.wires);
  return kept;
}

// ---- A request

// Returns which statements the request uses, directly or not, and unrolls them. NULL after a failure.
static const bool *unroll_request(hx_unroller *u, hx_request request) {
  const hx_script *script = u->script;
  bool *is_used = hx_unroller_take(u, script->statement_count, sizeof *is_used);
  if (!is_used) return NULL;
  for (int n = 0; n < request.count; n++) {
    is_used[request.statements[n]] = true;
    hx_check_place(u->report, script, request.statements[n], request.is_on_faces);
  }
  for (int s = script->statement_count - 1; s >= 0; s--) {
    const hx_wording *wording = &script->syntax->wordings[s];
    for (int k = wording->first_step; is_used[s] && k < wording->end_step; k++) {
      const hx_postfix *step = &script->syntax->steps[k];
      if (step->kind == HX_STEP_NAME || step->kind == HX_STEP_CALL) is_used[step->which] = true;
    }
  }
  for (int s = 0; s < script->statement_count; s++) {
    const hx_statement_kind kind = script->statements[s].kind;
    if (is_used[s] && kind != HX_STATEMENT_DECLARATION && kind != HX_STATEMENT_FUNCTION) hx_unroll(u, s);
  }
  return hx_ok(u->report) ? is_used : NULL;
}

static hx_lowered finish(hx_unroller *u, outputs out) {
  hx_lowered lowered = {.program = hx_finish(u->builder, out.count, out.wires), .write_count = out.count};
  if (!lowered.program) return lowered;
  lowered.read_count = lowered.program->input_count;
  lowered.reads = hx_allocate(u->report, lowered.read_count, sizeof *lowered.reads);
  lowered.writes = hx_allocate(u->report, lowered.write_count, sizeof *lowered.writes);
  for (int n = 0; lowered.reads && n < lowered.read_count; n++)
    lowered.reads[n] = hx_reading_of(lowered.program->keys[n]);
  for (int n = 0; lowered.writes && n < lowered.write_count; n++) lowered.writes[n] = out.writes[n];
  return lowered;
}

hx_lowered hx_script_lower(hx_report *report, const hx_script *script, hx_request request) {
  hx_lowered lowered = {0};
  hx_unroller u;
  const bool *is_used = hx_unroller_start(&u, report, script) ? unroll_request(&u, request) : NULL;
  if (is_used) {
    const outputs out = request.is_trace ? trace(&u, request, is_used) : outputs_for(&u, request);
    const outputs kept = keep(&u, &request, out);
    lowered = finish(&u, out);
    if (kept.count) lowered.kept = hx_allocate(report, 1, sizeof *lowered.kept);
    if (lowered.kept) *lowered.kept = finish(&u, kept);
    if (request.count)
      hx_blame_at(report, script->syntax, script->syntax->wordings[request.statements[0]].start->offset);
  }
  hx_unroller_clear(&u);
  if (!hx_ok(report)) hx_lowered_clear(&lowered);
  return lowered;
}

static void free_arrays(const hx_lowered *lowered) {
  hx_free(lowered->program);
  hx_free(lowered->reads);
  hx_free(lowered->writes);
}

void hx_lowered_clear(hx_lowered *lowered) {
  if (lowered->kept) free_arrays(lowered->kept);
  hx_free(lowered->kept);
  free_arrays(lowered);
  *lowered = (hx_lowered){0};
}
