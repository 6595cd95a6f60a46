// The terms of a residual and of a Jacobian: one for each part of the form.
#include "core/form/form.h"

static void add_mode(const hx_form *form, hx_field_list *side, int item, int mode) {
  if (hx_form_check_mode(form, item, mode))
    hx_field_add_modes(&side->field[form->items[item].number], 1U << mode);
}

// Gives the fields the modes that a program takes of them, and those that it gives them.
static void add_modes(const hx_form *form, hx_term *term, hx_formula_use use, const hx_lowered *lowered) {
  const bool transpose = use == HX_TO_TRANSPOSE;
  hx_field_list *from = &term->side[hx_source_side(transpose)], *to = &term->side[hx_target_side(transpose)];
  for (int n = 0; n < lowered->read_count; n++)
    if (lowered->reads[n].kind == HX_READ_DIRECTION)
      add_mode(form, from, lowered->reads[n].item, lowered->reads[n].mode);
  for (int n = 0; n < lowered->write_count; n++) {
    add_mode(form, to, lowered->writes[n].item, lowered->writes[n].mode);
    if (use == HX_TO_ASSEMBLE) add_mode(form, from, lowered->writes[n].in_item, lowered->writes[n].in_mode);
  }
}

// A residual has no input, so its formula is all there is to it. A Jacobian has a formula for each use.
static hx_term *make_fields(hx_form *form, hx_region *region, int uses, const hx_lowered lowered[]) {
  hx_term description = {.precision = form->precision};
  for (int side = uses > 1 ? HX_IN : HX_OUT; side <= HX_OUT; side++) {
    hx_field_list *fields = &description.side[side];
    for (; fields->count < form->side[side].count; fields->count++)
      fields->field[fields->count] = hx_form_field(form, region, form->side[side].items[fields->count]);
  }
  for (int use = 0; use < uses; use++) add_modes(form, &description, use, &lowered[use]);
  return hx_ok(hx_form_report(form)) ? hx_term_make(&description) : NULL;
}

// Entry n of the program is plane n.
static void declare_entries(const hx_form *form, hx_term *term, const hx_lowered *entries) {
  for (int n = 0; n < entries->write_count; n++) {
    const hx_writing w = entries->writes[n];
    const int64_t row = hx_form_row(form, &term->side[HX_OUT], w.item, w.component, w.mode);
    const int column = hx_form_row(form, &term->side[HX_IN], w.in_item, w.in_component, w.in_mode);
    term->planes[row * term->side[HX_IN].rows + column] = n;
  }
}

static hx_term *make_term(hx_form *form, hx_region *region, int uses, const hx_lowered lowered[],
                          hx_wiring wiring) {
  hx_term *term = make_fields(form, region, uses, lowered);
  if (!term) return NULL;
  for (int use = 0; use < uses; use++) {
    wiring.from = &term->side[hx_source_side(use == HX_TO_TRANSPOSE)];
    wiring.to = use == HX_TO_ASSEMBLE ? NULL : &term->side[hx_target_side(use == HX_TO_TRANSPOSE)];
    term->formulas[use] = hx_form_wire(form, region, &lowered[use], wiring);
  }
  declare_entries(form, term, &lowered[HX_TO_ASSEMBLE]);
  hx_term_finish(term, -1);
  return hx_object_finish(term);
}

// NULL also for a part that adds nothing, unless it is the first, which writes every row.
static hx_term *term_of(hx_form *form, const hx_form_part *part, hx_purpose purpose, hx_wiring wiring) {
  const hx_purpose purposes[HX_FORMULA_USES] = {
      [HX_TO_APPLY] = purpose, [HX_TO_TRANSPOSE] = HX_FOR_TRANSPOSE, [HX_TO_ASSEMBLE] = HX_FOR_ENTRIES};
  const int uses = purpose == HX_FOR_JACOBIAN ? HX_FORMULA_USES : 1;
  hx_lowered lowered[HX_FORMULA_USES] = {{0}};
  for (int use = 0; use < uses; use++)
    lowered[use] = hx_form_lower(form, part->region, hx_part_request(part, purposes[use]));
  hx_term *term = part == form->parts || lowered[HX_TO_APPLY].write_count
                      ? make_term(form, part->region, uses, lowered, wiring)
                      : NULL;
  for (int use = 0; use < uses; use++) hx_lowered_clear(&lowered[use]);
  return term;
}

hx_operator *hx_form_operator(hx_form *form, hx_purpose purpose, hx_wiring wiring) {
  hx_call *call = hx_form_call(form);
  hx_term **terms = hx_call_allocate(call, form->part_count, sizeof(hx_term *));
  if (!terms) return NULL;
  int count = 0;
  for (int n = 0; n < form->part_count && hx_ok(call->report); n++) {
    terms[count] = term_of(form, &form->parts[n], purpose, wiring);
    count += terms[count] != NULL;
  }
  hx_operator *op = count ? hx_operator_of(count, terms) : NULL;
  while (count) hx_release(terms[--count]);
  return op;
}
