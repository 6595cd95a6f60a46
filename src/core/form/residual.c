#include "core/form/form.h"

bool hx_form_check_residual(const hx_form *form) {
  if (!HX_REQUIRE(hx_form_report(form), form->residual,
                  "the form has no unknown and no test, so no residual"))
    return false;
  for (int n = 0; n < form->residual->count; n++)
    if (!hx_form_check_bound(form, form->residual->terms[n]->formulas[HX_TO_APPLY])) return false;
  return hx_form_check_rules(form, HX_STATEMENT_FIX);
}

bool hx_form_check_solvable(hx_form *form, const hx_vector *u) {
  return HX_REQUIRE(hx_form_report(form), form->side[HX_IN].count, "the form has no unknown") &&
         hx_form_check_pairs(form) && hx_form_check_output(form, u, "u", form->side[HX_IN].length) &&
         hx_form_check_residual(form);
}

void hx_form_run_residual(hx_form *form, const void *u, void *residual) {
  hx_form_load(form, u);
  hx_form_refresh_fixed(form);
  for (int n = 0; n < form->residual->count; n++) { // only geometry is kept, so once will do
    hx_formula *formula = form->residual->terms[n]->formulas[HX_TO_APPLY];
    if (!formula->kept) hx_formula_keep(hx_form_scratch(form), formula);
  }
  hx_operator_run(form->residual, HX_APPLY, false, NULL, residual);
  if (!form->mask) return;
  hx_scratch s = hx_form_scratch(form);
  const int64_t length = form->side[HX_IN].length;
  void *misfit = hx_take(&s, length);
  HX_RUN(s.device, s.precision, map,
         &(hx_map_job){HX_MAP_SUBTRACT, length, .a = u, .b = form->fixed, .out = misfit});
  HX_RUN(s.device, s.precision, map,
         &(hx_map_job){HX_MAP_SELECT, length, .mask = form->device_mask, .a = misfit, .b = residual,
                       .out = residual});
}

hx_status hx_form_residual(hx_form *form, const hx_vector *u, hx_vector *residual) {
  hx_call call;
  if (hx_begin_together(&call, hx_either(form, residual), __func__) && HX_GIVEN(call.report, form) &&
      hx_form_check_residual(form) && hx_form_check_state(form, u) &&
      hx_form_check_output(form, residual, "residual", form->side[HX_OUT].length) &&
      (!u || hx_check_apart(residual, "residual", u, "u")) && hx_agree(&call))
    hx_form_run_residual(form, hx_input(u), hx_output(residual));
  return hx_end(&call);
}
