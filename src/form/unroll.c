// A stack machine for the postfix steps, whose values are tensors of wires.
#include "form/built_in.h"

#include <stdio.h>
#include <string.h>

// ---- Memory

typedef struct hx_block {
  struct hx_block *earlier;
  int64_t used, room;
  int64_t words[];
} block;

void *hx_unroller_take(hx_unroller *u, int64_t count, size_t size) {
  if (!hx_ok(u->report)) return NULL;
  const int64_t words = (count * (int64_t)size + 7) / 8;
  if (!u->blocks || u->blocks->used + words > u->blocks->room) {
    const int64_t room = words > 4096 ? words : 4096;
    block *fresh = hx_allocate(u->report, 1, sizeof(block) + (size_t)room * sizeof(int64_t));
    if (!fresh) return NULL;
    fresh->earlier = u->blocks;
    fresh->room = room;
    u->blocks = fresh;
  }
  u->blocks->used += words;
  return u->blocks->words + u->blocks->used - words;
}

static bool may_grow(hx_unroller *u, int steps) {
  u->size += steps;
  return HX_REQUIRE(u->report, u->size <= HX_MAX_UNROLLED,
                    "the form unrolls to more than the limit of %d steps", HX_MAX_UNROLLED);
}

hx_wire *hx_new_entries(hx_unroller *u, int count) {
  hx_wire *entries = may_grow(u, count) ? hx_unroller_take(u, count, sizeof *entries) : NULL;
  return entries ? entries : u->spare;
}

bool hx_unroller_start(hx_unroller *u, hx_report *report, const hx_script *script) {
  *u = (hx_unroller){.report = report, .script = script, .dimension = script->options.dimension};
  u->values = hx_unroller_take(u, script->statement_count, sizeof *u->values);
  u->stack = hx_unroller_take(u, script->syntax->step_count, sizeof *u->stack);
  if (hx_ok(report)) u->builder = hx_builder_create(report, script->options.precision);
  return hx_ok(report);
}

void hx_unroller_clear(hx_unroller *u) {
  hx_builder_release(u->builder);
  for (block *b = u->blocks, *earlier = NULL; b; b = earlier) {
    earlier = b->earlier;
    hx_free(b);
  }
}

// ---- Values

hx_tensor hx_scalar(hx_unroller *u, hx_wire wire) {
  hx_wire *at = hx_new_entries(u, 1);
  *at = wire;
  return (hx_tensor){.shape = {0, {1, 1}}, .at = at};
}

int hx_whole_number(hx_unroller *u, hx_tensor value, const char *what, int least, int most) {
  double number = least;
  const bool is_whole =
      HX_REQUIRE(u->report, !value.shape.rank, "%s must be a scalar, not %s", what,
                 hx_shape_phrase(value.shape).text) &&
      HX_REQUIRE(u->report, hx_is_constant(u->builder, *value.at, &number),
                 "%s must be a constant, made of numbers, `dim` and `degree`", what) &&
      HX_REQUIRE(u->report, number >= least && number <= most && number == (int)number,
                 "%s must be a whole number from %d to %d, not %.9g", what, least, most, number);
  return is_whole ? (int)number : least;
}

static hx_tensor literal(hx_unroller *u, double number) {
  hx_tensor value = hx_scalar(u, number == 0   ? HX_ZERO
                                 : number == 1 ? HX_ONE
                                               : hx_constant(u->builder, number));
  value.is_literal = true;
  return value;
}

static hx_tensor named(hx_unroller *u, int statement) {
  hx_tensor *value = &u->values[statement];
  if (!value->at) *value = hx_declared_value(u, u->script->statements[statement].item);
  return (hx_tensor){.shape = value->shape, .at = value->at};
}

static hx_tensor list(hx_unroller *u, const hx_tensor *parts, int count) {
  const hx_extents part = parts[0].shape;
  const int length = part.extents[0];
  for (int n = 1; n < count; n++)
    if (!hx_same_shape(parts[n].shape, part))
      return HX_REFUSAL(u, "the entries of a list must have one shape, but these are %s and %s",
                        hx_shape_phrase(part).text, hx_shape_phrase(parts[n].shape).text);
  if (part.rank == 2)
    return HX_REFUSAL(u, "a list may hold scalars or vectors, but not %s", hx_shape_phrase(part).text);
  if (!hx_fits(u, (int64_t)count * length)) return parts[0];
  hx_wire *at = hx_new_entries(u, count * length);
  for (int n = 0; n < count * length; n++) at[n] = parts[n / length].at[n % length];
  return (hx_tensor){.shape = {part.rank + 1, {count, length}}, .at = at};
}

// ---- Steps

// Runs a statement's steps on the stack from `top`. No def is in progress twice, so the stack is never deeper
// than the text has steps.
// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static void run(hx_unroller *u, int statement, const hx_tensor *arguments, hx_tensor *top, int depth) {
  const hx_syntax *syntax = u->script->syntax;
  const hx_wording *wording = &syntax->wordings[statement];
  for (int s = wording->first_step; s < wording->end_step && hx_ok(u->report); s++) {
    const hx_postfix *step = u->step = &syntax->steps[s];
    hx_tensor *operands = top - step->count;
    if (!may_grow(u, 1)) return;
    switch (step->kind) {
    case HX_STEP_NUMBER: *operands = literal(u, step->token->number); break;
    case HX_STEP_NAME: *operands = named(u, step->which); break;
    case HX_STEP_ARGUMENT: *operands = arguments[step->which]; break;
    case HX_STEP_BUILT_IN: *operands = step->built_in->apply(u, operands); break;
    case HX_STEP_LIST: *operands = list(u, operands, step->count); break;
    case HX_STEP_INSIDE:
      *operands = hx_scalar(u, hx_read_input(u, (hx_reading){.kind = HX_READ_INSIDE, .item = step->which}));
      break;
    case HX_STEP_CALL:
      if (HX_REQUIRE(u->report, depth < HX_MAX_NESTING, "defs call each other more than %d deep",
                     HX_MAX_NESTING))
        run(u, step->which, operands, top, depth + 1);
      *operands = *top;
      if (!depth && !hx_ok(u->report) && u->step != step) {
        const size_t used = strlen(u->report->message);
        snprintf(u->report->message + used, sizeof u->report->message - used,
                 ", in the call of %s on line %d", hx_token_phrase(step->token).text,
                 hx_line_at(syntax, step->token->offset));
      }
      break;
    }
    top = operands + 1;
  }
}

const hx_tensor *hx_unroll(hx_unroller *u, int statement) {
  if (!hx_ok(u->report)) return NULL;
  const hx_wording *wording = &u->script->syntax->wordings[statement];
  run(u, statement, u->stack, u->stack, 0);
  if (!hx_ok(u->report)) {
    hx_blame_at(u->report, u->script->syntax, u->step->token->offset);
    return NULL;
  }
  if (u->script->statements[statement].kind != HX_STATEMENT_DECLARATION)
    u->values[statement] = u->stack[wording->subscripts];
  return u->stack;
}
