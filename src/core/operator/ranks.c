// What the ranks must agree on before their parts of an operator make one operator.
#include "core/operator/operator.h"

#include <inttypes.h>

const hx_form_side *hx_operator_layout(const hx_operator *op, int side) {
  for (int n = 0; n < op->count; n++)
    if (op->terms[n]->form.side[side].restriction->sharing) return &op->terms[n]->form.side[side];
  return &op->terms[0]->form.side[side];
}

static bool spans_ranks(const hx_restriction *restriction) {
  return restriction->sharing && hx_ranks(restriction->object.context) > 1;
}

// Collective. For each entry of marks[component][node], whether another rank marks its copy. A rank with no
// elements may not know the components.
static const bool *marked_elsewhere(hx_call *call, const hx_restriction *restriction, int components,
                                    const bool *marks) {
  const hx_sharing *s = restriction->sharing;
  const int common = hx_common_count(call, restriction->elements ? components : 0);
  double *exported = hx_call_allocate(call, s->exchange.own, sizeof *exported);
  double *own = hx_call_allocate(call, s->nodes, sizeof *own); // the sum of this rank's exports
  bool *elsewhere = hx_call_allocate(call, components * s->nodes, sizeof *elsewhere);
  if (!exported || !own || !elsewhere ||
      !HX_REQUIRE(call->report, components == common || !restriction->elements,
                  "components is %d here, but not on every rank", components))
    return NULL;
  for (int c = 0; c < common; c++) {
    for (int64_t i = 0; i < s->exchange.own; i++) {
      const int32_t node = restriction->offsets[s->exports[i]];
      own[node] += exported[i] = marks[c * s->nodes + node];
    }
    const double *sums = hx_joints_sum(call, s, exported);
    if (!sums) return NULL;
    for (int64_t row = 0; row < s->exchange.map.rows; row++) {
      elsewhere[c * s->nodes + s->joints[row]] = sums[row] > own[s->joints[row]];
      own[s->joints[row]] = 0;
    }
  }
  return elsewhere;
}

const bool *hx_agree_on_mask(hx_call *call, const hx_restriction *restriction, int components,
                             const bool *mask) {
  if (!spans_ranks(restriction) || !hx_count_together(call, mask != NULL)) return mask;
  const int64_t length = components * restriction->sharing->nodes;
  if (!mask) mask = hx_call_allocate(call, length, sizeof *mask);
  const bool *elsewhere = mask ? marked_elsewhere(call, restriction, components, mask) : NULL;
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
static bool have_one_layout(const hx_sharing *a, const hx_sharing *b) {
  const int64_t ghosts = a->nodes - a->owned;
  if (ghosts != b->nodes - b->owned || (ghosts && a->owned != b->owned)) return false;
  for (int64_t i = 0; i < ghosts; i++)
    if (a->homes[i].rank != b->homes[i].rank || a->homes[i].node != b->homes[i].node) return false;
  return true;
}

// Collective. A term on plain offsets sends no message, so it is right only at nodes that one rank holds.
static bool check_local_term(hx_call *call, const hx_form_side *layout, const hx_form_side *side, int term) {
  const int64_t length = hx_side_length(side);
  bool *reached = hx_call_allocate(call, length, sizeof *reached);
  for (int c = 0; reached && c < side->components; c++)
    for (int64_t i = 0; i < hx_restriction_entries(side->restriction); i++)
      reached[hx_side_entry(side, c, i)] = true;
  const bool *elsewhere =
      reached ? marked_elsewhere(call, layout->restriction, layout->components, reached) : NULL;
  for (int64_t i = 0; elsewhere && i < length; i++)
    if (!HX_REQUIRE(call->report, !elsewhere[i],
                    "term %d has plain offsets, so it is local to a rank, but it reaches nodes that several "
                    "ranks hold. Build it on the other terms' restriction, which has global numbers, with "
                    "factors of zero where it does not act",
                    term))
      break;
  return hx_ok(call->report);
}

bool hx_check_terms_together(hx_call *call, const hx_operator *sum) {
  for (int s = HX_IN; s <= HX_OUT; s++) {
    const hx_form_side *layout = hx_operator_layout(sum, s);
    for (int n = 0; spans_ranks(layout->restriction) && n < sum->count; n++) {
      const hx_form_side *side = &sum->terms[n]->form.side[s];
      const hx_sharing *sharing = side->restriction->sharing;
      if (sharing ? !HX_REQUIRE(call->report, have_one_layout(sharing, layout->restriction->sharing),
                                "term %d lays out this rank's nodes unlike the terms before it. Build them "
                                "on one restriction",
                                n)
                  : !check_local_term(call, layout, side, n))
        return false;
    }
  }
  return true;
}

bool hx_check_global_indices(const hx_operator *op) {
  for (int n = 0; spans_ranks(hx_operator_layout(op, HX_OUT)->restriction) && n < op->count; n++)
    if (!HX_REQUIRE(&op->object.context->report, op->terms[n]->form.side->restriction->sharing,
                    "term %d has plain offsets, so its entries have no global indices. Build it on the other "
                    "terms' restriction",
                    n))
      return false;
  return true;
}
