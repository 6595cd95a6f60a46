// The inputs of a form's programs: their keys, and what a value makes of them.
#include "form/unroll.h"

#include <stdlib.h>

int64_t hx_key_of(hx_reading reading) {
  return (int64_t)reading.kind << 48 | (int64_t)reading.item << 32 | (int64_t)reading.mode << 16 |
         reading.component;
}

hx_reading hx_reading_of(int64_t key) {
  return (hx_reading){.kind = (hx_reading_kind)(key >> 48),
                      .item = (int)(key >> 32 & 0xFFFF),
                      .mode = (int)(key >> 16 & 0xFFFF),
                      .component = (int)(key & 0xFFFF)};
}

static const struct {
  hx_reading_kind read;
  unsigned uses;
} declared[] = {
    [HX_FORM_UNKNOWN] = {HX_READ_NODAL, HX_USES_UNKNOWN},
    [HX_FORM_TEST] = {HX_READ_TEST, HX_USES_TEST},
    [HX_FORM_PARAM] = {HX_READ_PARAM, HX_USES_PARAM},
    [HX_FORM_NODAL_FIELD] = {HX_READ_NODAL, HX_USES_NODAL_FIELD},
    [HX_FORM_POINT_FIELD] = {HX_READ_POINT_FIELD, HX_USES_POINT_FIELD},
    [HX_FORM_ELEMENT_FIELD] = {HX_READ_ELEMENT_FIELD, HX_USES_ELEMENT_FIELD},
};

hx_tensor hx_declared_value(hx_unroller *u, int item) {
  const hx_declaration *d = &u->script->items[item];
  hx_wire *at = hx_new_entries(u, hx_entries(d->shape));
  for (int c = 0; c < hx_entries(d->shape); c++)
    at[c] = hx_read_input(u, (hx_reading){.kind = declared[d->kind].read, .item = item, .component = c});
  return (hx_tensor){.shape = d->shape, .at = at};
}

// ---- Uses

unsigned hx_uses_of_item(hx_form_kind kind) { return declared[kind].uses; }

typedef struct {
  const hx_declaration *items;
  unsigned uses;
} use_search;

static bool note_use(void *user, int64_t key) {
  use_search *search = user;
  const hx_reading reading = hx_reading_of(key);
  switch (reading.kind) {
  case HX_READ_JACOBIAN: break; // it comes with a gradient or the normal
  case HX_READ_POSITION: search->uses |= HX_USES_POSITION; break;
  case HX_READ_ELEMENT_JACOBIAN: search->uses |= HX_USES_JACOBIAN; break;
  case HX_READ_REFERENCE_NORMAL: search->uses |= HX_USES_NORMAL; break;
  case HX_READ_INSIDE: search->uses |= HX_USES_INSIDE; break;
  default:
    search->uses |= hx_uses_of_item(search->items[reading.item].kind) | (reading.mode ? HX_USES_GRADIENT : 0);
  }
  return false;
}

unsigned hx_uses_of(hx_unroller *u, hx_tensor value) {
  use_search search = {.items = u->script->items};
  hx_depends(u->builder, hx_entries(value.shape), value.at, note_use, &search);
  return search.uses;
}

// ---- Coefficients

static bool note_test(void *user, int64_t key) {
  hx_coefficients *list = user;
  if (hx_reading_of(key).kind != HX_READ_TEST) return false;
  if (list->keys) list->keys[list->count] = key;
  list->count++;
  return false;
}

static int compare_keys(const void *left, const void *right) {
  const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
  return (a > b) - (a < b);
}

hx_coefficients hx_coefficients_of(hx_unroller *u, int count, const hx_wire *outputs,
                                   const hx_wire *cotangents) {
  hx_coefficients list = {0};
  hx_depends(u->builder, count, outputs, note_test, &list); // counts them
  const int tests = list.count;
  list = (hx_coefficients){.keys = hx_unroller_take(u, tests, sizeof *list.keys)};
  list.wires = hx_unroller_take(u, tests, sizeof *list.wires);
  hx_wire *inputs = hx_unroller_take(u, tests, sizeof *inputs);
  if (!inputs) return list;
  hx_depends(u->builder, count, outputs, note_test, &list);
  qsort(list.keys, (size_t)tests, sizeof *list.keys, compare_keys);
  for (int n = 0; n < tests; n++) inputs[n] = hx_variable(u->builder, list.keys[n]);
  list.linearity = hx_transpose_linear(u->builder, count, outputs, cotangents, tests, inputs, list.wires);

  list.count = 0;
  for (int n = 0; n < tests; n++) {
    if (list.wires[n] == HX_ZERO) continue;
    list.keys[list.count] = list.keys[n];
    list.wires[list.count++] = list.wires[n];
  }
  return list;
}
