// A form's results: integrals, extremes, and values at the points and the nodes.
#include "core/form/form.h"
#include "core/vector/extremes.h"

static void integrate(hx_scratch s, hx_formula *formula, double *values) {
  hx_binned *sums = hx_take_bytes(&s, formula->results * (int64_t)sizeof *sums);
  if (!sums) return;
  hx_formula_total(s, formula, HX_TOTAL_SUM, sums);
  for (int c = 0; c < formula->results; c++) {
    const hx_consensus all = hx_sum_together(formula->object.context->call, 1, &sums[c]);
    values[c] = hx_sum_value(all.sums);
  }
}

static void find_extremes(hx_scratch s, hx_formula *formula, hx_extreme which, double *values) {
  hx_small_array own = {{0}};
  void *extremes = hx_take(&s, formula->results);
  hx_formula_total(s, formula, which == HX_LEAST ? HX_TOTAL_LEAST : HX_TOTAL_GREATEST, extremes);
  hx_device_copy(s.device, HX_TO_HOST, &own, extremes, formula->results * hx_real_size(s.precision));
  for (int c = 0; c < formula->results; c++) values[c] = hx_host_get(&own, s.precision, c);
  hx_extremes_together(formula->object.context->call, which, formula->results, values);
}

static void reduce(hx_scratch s, hx_formula *formula, hx_statement_kind kind, hx_vector *result) {
  double values[HX_MAX_ENTRIES] = {0};
  hx_small_array rounded;
  if (kind == HX_STATEMENT_INTEGRAL) integrate(s, formula, values);
  else find_extremes(s, formula, kind == HX_STATEMENT_MAXIMUM ? HX_GREATEST : HX_LEAST, values);
  for (int c = 0; c < formula->results; c++) hx_host_set(&rounded, s.precision, c, values[c]);
  hx_vector_put(result, &rounded);
}

static void evaluate(hx_form *form, int number, const hx_vector *u, hx_vector *result) {
  const hx_statement *statement = &form->script->statements[number];
  const hx_rule *rule = &form->rules[number];
  const hx_scratch s = hx_form_scratch(form);
  hx_form_load(form, hx_input(u));
  if (statement->kind == HX_STATEMENT_NODES) hx_rule_run_at_nodes(s, rule, hx_output(result));
  else if (statement->kind == HX_STATEMENT_POINTS) hx_formula_fill(s, rule->formula, hx_output(result));
  else reduce(s, rule->formula, statement->kind, result);
}

hx_status hx_form_evaluate(hx_form *form, const char *name, const hx_vector *u, hx_vector *result) {
  hx_call call;
  const int item = hx_begin_together(&call, hx_either(form, result), __func__) && HX_GIVEN(call.report, form)
                       ? hx_form_find_result(form, name)
                       : -1;
  const int statement = item >= 0 ? form->script->items[item].statement : -1;
  if (item >= 0 && hx_form_check_state(form, u) &&
      hx_form_check_bound(form, form->rules[statement].formula) &&
      hx_form_check_output(form, result, "result", form->items[item].length) &&
      (!u || hx_check_apart(result, "result", u, "u")) && hx_agree(&call))
    evaluate(form, statement, u, result);
  return hx_end(&call);
}
