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

// A fixed row is u - g. The work is in proportion to their number.
static void write_fixed_rows(hx_scratch s, const hx_form *form, const void *u, void *residual) {
  const hx_node_map rows = form->fixed_rows;
  void *misfit = hx_take(&s, rows.rows), *wanted = hx_take(&s, rows.rows);
  for (int n = 0; n < 2; n++)
    HX_RUN(s.device, s.precision, gather,
           &(hx_gather_job){.entries = rows.rows,
                            .components = 1,
                            .offsets = rows.nodes,
                            .in = n ? form->fixed : u,
                            .out = n ? wanted : misfit});
  HX_RUN(s.device, s.precision, map,
         &(hx_map_job){HX_MAP_SUBTRACT, rows.rows, .a = misfit, .b = wanted, .out = misfit});
  HX_RUN(s.device, s.precision, scatter,
         &(hx_scatter_job){.map = rows, .components = 1, .local = misfit, .out = residual});
}

void hx_form_run_residual(hx_form *form, const void *u, void *residual) {
  hx_form_load(form, u);
  hx_form_refresh_fixed(form);
  for (int n = 0; n < form->residual->count; n++) { // only geometry is kept, so once will do
    hx_formula *formula = form->residual->terms[n]->formulas[HX_TO_APPLY];
    if (!formula->kept) hx_formula_keep(hx_form_scratch(form), formula);
  }
  hx_operator_run(form->residual, HX_APPLY, false, NULL, residual);
  if (form->fixed_rows.rows) write_fixed_rows(hx_form_scratch(form), form, u, residual);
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
