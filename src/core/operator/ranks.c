// What the ranks must agree on before their parts of an operator make one operator.
#include "core/operator/operator.h"

#include <inttypes.h>
#include <string.h>

const hx_field_list *hx_operator_fields(const hx_operator *op, int side) {
  for (int n = 0; n < op->count; n++)
    if (op->terms[n]->side[side].field->restriction->sharing) return &op->terms[n]->side[side];
  return &op->terms[0]->side[side];
}

static bool spans_ranks(const hx_field_list *fields) {
  const hx_restriction *first = fields->field->restriction;
  return first->sharing && hx_ranks(first->object.context) > 1;
}

// A rank with no elements may not know the components.
static bool hear_marks(hx_call *call, const hx_field *field, const bool *marks, bool *elsewhere) {
  const hx_restriction *r = field->restriction;
  const hx_sharing *s = r->sharing;
  const int components = hx_common_count(call, r->elements ? field->components : 0);
  double *exported = hx_call_allocate(call, s->exchange.own, sizeof *exported);
  double *own = hx_call_allocate(call, s->nodes, sizeof *own); // the sum of this rank's exports
  if (!exported || !own ||
      !HX_REQUIRE(call->report, components == field->components || !r->elements,
                  "components is %d here, but not on every rank", field->components))
    return false;
  for (int c = 0; c < components; c++) {
    for (int64_t i = 0; i < s->exchange.own; i++) {
      const int32_t node = r->offsets[s->exports[i]];
      own[node] += exported[i] = marks[c * s->nodes + node];
    }
    const double *sums = hx_joints_sum(call, s, exported);
    if (!sums) return false;
    for (int64_t row = 0; row < s->exchange.map.rows; row++) {
      elsewhere[c * s->nodes + s->joints[row]] = sums[row] > own[s->joints[row]];
      own[s->joints[row]] = 0;
    }
  }
  return true;
}

// Collective. For each entry of a vector of marks, whether another rank marks its copy. NULL stays NULL.
static const bool *marked_elsewhere(hx_call *call, const hx_field_list *fields, const bool *marks) {
  bool *elsewhere = marks ? hx_call_allocate(call, fields->length, sizeof *elsewhere) : NULL;
  for (const hx_field *field = fields->field; elsewhere && field < fields->field + fields->count; field++)
    if (!hear_marks(call, field, marks + field->start, elsewhere + field->start)) return NULL;
  return elsewhere;
}

// Collective. Returns the mask, or else an empty one if only other ranks have one.
static const bool *agree_on_mask(hx_call *call, const hx_field_list *fields, const bool *mask) {
  if (!spans_ranks(fields) || !hx_count_together(call, mask != NULL)) return mask;
  const int64_t length = fields->length;
  if (!mask) mask = hx_call_allocate(call, length, sizeof *mask);
  const bool *elsewhere = marked_elsewhere(call, fields, mask);
  for (int64_t i = 0; elsewhere && i < length; i++)
    if (!HX_REQUIRE(
            call->report, mask[i] || !elsewhere[i],
            "mask[%" PRId64 "] is false, but another rank masks its copy of that node. Mark a node on "
            "every rank that holds it: hx_space_mark does, and a scatter of the marks tells the others",
            i))
      break;
  return mask;
}

// ---- Sums

// Restrictions that put the same node in each entry also agree on its owner.
static bool have_one_owner(const hx_sharing *a, const hx_sharing *b) {
  const int64_t ghosts = a->nodes - a->owned;
  return ghosts == b->nodes - b->owned &&
         (!ghosts || (a->owned == b->owned && memcmp(a->homes, b->homes, ghosts * sizeof *a->homes) == 0));
}

static bool check_layout(hx_call *call, const hx_field_list *a, const hx_field_list *b, int n) {
  bool same = a->count == b->count;
  for (int f = 0; same && f < a->count; f++)
    same = have_one_owner(a->field[f].restriction->sharing, b->field[f].restriction->sharing);
  return HX_REQUIRE(
      call->report, same,
      "term %d lays out this rank's nodes unlike the terms before it. Build them on one restriction", n);
}

// Collective. A term on plain offsets sends no message, so it is right only at nodes that one rank holds.
static bool check_local_term(hx_call *call, const hx_operator *sum, int side, int term) {
  const int64_t length = sum->terms[term]->side[side].length;
  bool *reached = hx_call_allocate(call, length, sizeof *reached);
  for (int c = 0; reached && c < sum->terms[term]->side[side].components; c++) {
    const hx_component component = hx_component_of(sum->terms[term], side, c);
    for (int64_t i = 0; i < hx_restriction_entries(component.field->restriction); i++)
      reached[hx_entry_of(component, i)] = true;
  }
  const bool *elsewhere = marked_elsewhere(call, hx_operator_fields(sum, side), reached);
  for (int64_t i = 0; elsewhere && i < length; i++)
    if (!HX_REQUIRE(call->report, !elsewhere[i],
                    "term %d has plain offsets, so it is local to a rank, but it reaches nodes that several "
                    "ranks hold. Build it on the other terms' restriction, which has global numbers, with "
                    "factors of zero where it does not act",
                    term))
      break;
  return hx_ok(call->report);
}

static bool check_terms(hx_call *call, const hx_operator *op, int side) {
  const hx_field_list *fields = hx_operator_fields(op, side);
  for (int n = 0; spans_ranks(fields) && n < op->count; n++) {
    const hx_field_list *own = &op->terms[n]->side[side];
    if (spans_ranks(own) ? !check_layout(call, own, fields, n) : !check_local_term(call, op, side, n))
      return false;
  }
  return true;
}

void hx_operator_deliver(hx_operator *op, const bool *mask, hx_operator **result) {
  hx_call *call = op->object.context->call;
  if (check_terms(call, op, HX_IN) && check_terms(call, op, HX_OUT))
    mask = agree_on_mask(call, hx_operator_fields(op, HX_OUT), mask);
  if (mask) op->mask = hx_device_clone(op->arena.device, mask, op->rows, sizeof *mask);
  if (hx_object_finish_together(call, op)) *result = op;
}

bool hx_check_global_indices(const hx_operator *op) {
  for (int n = 0; spans_ranks(hx_operator_fields(op, HX_OUT)) && n < op->count; n++)
    if (!HX_REQUIRE(&op->object.context->report, spans_ranks(op->terms[n]->side),
                    "term %d has plain offsets, so its entries have no global indices. Build it on the other "
                    "terms' restriction",
                    n))
      return false;
  return true;
}
