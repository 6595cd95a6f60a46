// A Jacobian stores no D. It has a snapshot of the data that its formulas read, and its apply keeps a few
// planes that are worked out from those.
#include "core/form/form.h"

typedef struct {
  hx_object object;
  hx_form *form;
  const void *data[HX_SLOTS];
  size_t bytes[HX_INSIDES_SLOT]; // of each copy. The marks of `inside` never change, so they need none
} snapshot;

static void destroy(void *object) {
  snapshot *state = object;
  for (int slot = 0; slot < HX_INSIDES_SLOT; slot++)
    hx_device_release(state->form->arena.device, state->data[slot]);
  hx_release(state->form);
}

static snapshot *snapshot_of(const hx_operator *jacobian) {
  return jacobian->terms[0]->formulas[HX_TO_APPLY]->keeper;
}

static void make_room_for(snapshot *state, const hx_formula *formula, int slot, int64_t length) {
  if (state->data[slot] || !hx_formula_reads(formula, slot)) return;
  state->bytes[slot] = (size_t)length * hx_real_size(state->form->precision);
  state->data[slot] = hx_device_allocate(state->form->arena.device, 1, state->bytes[slot]);
}

static void make_room(snapshot *state, const hx_formula *formula) {
  const hx_form *form = state->form;
  if (!hx_form_check_bound(form, formula)) return;
  make_room_for(state, formula, HX_PARAMS_SLOT, form->param_count);
  for (int n = 0; n < form->script->item_count; n++)
    if (form->script->items[n].kind == HX_FORM_UNKNOWN || hx_is_field(form->script->items[n].kind))
      make_room_for(state, formula, form->items[n].number, form->items[n].length);
}

void hx_jacobian_move(hx_operator *jacobian, const void *u) {
  snapshot *state = snapshot_of(jacobian);
  hx_form *form = state->form;
  hx_form_load(form, u);
  for (int slot = 0; slot < HX_INSIDES_SLOT; slot++)
    hx_device_copy(form->arena.device, HX_ON_DEVICE, (void *)state->data[slot], form->data[slot],
                   state->bytes[slot]);
  for (int n = 0; n < jacobian->count; n++) {
    hx_formula_keep(hx_scratch_of(&jacobian->arena, form->precision),
                    jacobian->terms[n]->formulas[HX_TO_APPLY]);
    jacobian->terms[n]->version++;
  }
}

hx_operator *hx_form_make_jacobian(hx_form *form, const void *u) {
  snapshot *state = hx_object_create(form->object.context, sizeof *state, destroy);
  hx_operator *op = NULL, *jacobian = NULL;
  if (state) {
    hx_retain(state->form = form);
    state->data[HX_INSIDES_SLOT] = form->insides;
    op = hx_form_operator(form, HX_FOR_JACOBIAN, (hx_wiring){.data = state->data, .keeper = state});
  }
  for (int n = 0; op && n < op->count; n++)
    for (int use = 0; use < HX_FORMULA_USES; use++) make_room(state, op->terms[n]->formulas[use]);
  hx_release(state);
  if (op) hx_jacobian_move(op, u);
  op = hx_object_finish_together(hx_form_call(form), op);
  if (!op) return NULL;
  op->is_jacobian = true;
  hx_operator_deliver(op, form->mask, &jacobian);
  return jacobian;
}

bool hx_jacobian_is_constant(const hx_operator *jacobian) {
  for (int slot = 0; slot < HX_FIELD_SLOTS; slot++)
    if (snapshot_of(jacobian)->data[slot]) return false;
  return true;
}

hx_status hx_form_linearize(hx_form *form, const hx_vector *u, hx_operator **jacobian) {
  hx_call call;
  if (hx_begin_together(&call, hx_either(form, u), __func__) && HX_GIVEN(call.report, form) &&
      HX_REQUIRE(call.report, form->side[HX_IN].count, "the form has no unknown") &&
      hx_form_check_state(form, u) && HX_GIVEN(call.report, jacobian)) {
    hx_operator *made = hx_form_make_jacobian(form, hx_input(u));
    if (made) *jacobian = made;
  }
  return hx_end(&call);
}

hx_status hx_operator_set_state(hx_operator *jacobian, const hx_vector *u) {
  hx_call call;
  if (hx_begin(&call, hx_either(jacobian, u), __func__) && HX_GIVEN(call.report, jacobian) &&
      HX_REQUIRE(call.report, jacobian->is_jacobian, "the operator was not made by hx_form_linearize") &&
      hx_form_check_state(snapshot_of(jacobian)->form, u))
    hx_jacobian_move(jacobian, hx_input(u));
  return hx_end(&call);
}
