// The public steps of conjugate gradients.
#include "hexact/steps.h"
#include "core/lists.h"
#include "core/ranks/collectives.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static bool check_scalars(hx_context *context, hx_scalars scalars, const char *name) {
  return hx_check_memory(context, scalars.memory, name) &&
         HX_REQUIRE(&context->report, scalars.values, "%s.values is NULL", name);
}

static hx_scalar scalar_at(hx_scalars scalars, int j) {
  return scalars.memory == HX_HOST ? (hx_scalar){.constant = scalars.values[j]}
                                   : (hx_scalar){.numerator = scalars.values + j};
}

// A sum is formed in scratch memory, then copied to where the caller wants it.
typedef struct {
  hx_binned sum;
  double value;
} tallied;

static hx_tally open_tally(hx_context *context, hx_total total) {
  tallied *scratch = hx_scratch(&context->workspace, HX_SCRATCH_TALLY, 1, sizeof *scratch);
  if (!scratch) return (hx_tally){0};
  return (hx_tally){&scratch->sum, total.memory == HX_DEVICE ? total.value : &scratch->value, false};
}

static void close_tally(hx_context *context, hx_tally tally, hx_total total) {
  if (context->transport) {
    const hx_sum sum = hx_sum_together(context->call, 1, tally.sum).sums[0];
    const double value = hx_sum_value(&sum);
    hx_device_copy(context->device, HX_TO_DEVICE, tally.sum, &sum, sizeof sum);
    context->call->ends_together = false; // that was the agreement
    if (tally.value) hx_device_copy(context->device, HX_TO_DEVICE, tally.value, &value, sizeof value);
  }
  const hx_direction direction = total.memory == HX_HOST ? HX_TO_HOST : HX_ON_DEVICE;
  if (total.accumulator)
    hx_device_copy(context->device, direction, total.accumulator, tally.sum, sizeof(hx_sum));
  if (total.value && total.memory == HX_HOST)
    hx_device_copy(context->device, direction, total.value, tally.value, sizeof(double));
}

static bool check_product_is_apart(int count, hx_vector *const a[], hx_vector *const b[],
                                   const hx_vector *t) {
  for (int c = 0; c < count; c++)
    if (!hx_check_apart(t, "t", a[c], "a") || !hx_check_apart(t, "t", b[c], "b")) return false;
  return true;
}

hx_status hx_step_product(int count, hx_vector *const a[], hx_vector *const b[], hx_vector *t) {
  hx_call call;
  hx_fields fields;
  hx_list_argument lists[] = {{.name = "a", a, HX_READ}, {.name = "b", b, HX_READ}};
  if (hx_begin(&call, hx_first(count, a), __func__) && hx_check_given(call.context, t, "t") &&
      hx_check_lists(call.context, count, COUNT(lists), lists, t, "t", &fields) &&
      check_product_is_apart(count, a, b, t) && hx_reach_lists(call.context, COUNT(lists), lists))
    hx_run_product(&fields, lists[0].arrays, lists[1].arrays, hx_output(t));
  return hx_end(&call);
}

hx_status hx_step_dot(int count, hx_vector *const a[], hx_vector *const b[], const hx_vector *weights,
                      hx_total dot) {
  hx_call call;
  hx_fields fields;
  hx_list_argument lists[] = {{.name = "a", a, HX_READ}, {.name = "b", b, HX_READ}};
  if (hx_begin_together(&call, hx_first(count, a), __func__) &&
      hx_check_memory(call.context, dot.memory, "dot") &&
      hx_check_lists(call.context, count, COUNT(lists), lists, weights, "weights", &fields) &&
      hx_reach_lists(call.context, COUNT(lists), lists)) {
    const hx_tally tally = open_tally(call.context, dot);
    hx_run_dot(&fields, lists[0].arrays, lists[1].arrays, hx_input(weights), tally);
    close_tally(call.context, tally, dot);
  }
  return hx_end(&call);
}

hx_status hx_step_direction(int count, hx_scalars beta, hx_vector *const p_old[], hx_vector *const z[],
                            hx_vector *const p_new[]) {
  hx_call call;
  hx_fields fields;
  hx_list_argument lists[] = {{.name = "p_old", p_old, HX_READ},
                              {.name = "z", z, HX_READ},
                              {.name = "p_new", p_new, HX_WRITE, .in_place = true}};
  if (hx_begin(&call, hx_first(count, p_old), __func__) && check_scalars(call.context, beta, "beta") &&
      hx_check_lists(call.context, count, COUNT(lists), lists, NULL, NULL, &fields) &&
      hx_reach_lists(call.context, COUNT(lists), lists))
    hx_run_direction(&fields, scalar_at(beta, 0), lists[0].arrays, lists[1].arrays, NULL, lists[2].arrays);
  return hx_end(&call);
}

hx_status hx_step_residual(int count, hx_scalars alpha, hx_vector *const ap[], hx_vector *const r[],
                           const hx_vector *weights, hx_total rr) {
  hx_call call;
  hx_fields fields;
  hx_list_argument lists[] = {{.name = "ap", ap, HX_READ}, {.name = "r", r, HX_READ_WRITE}};
  if (hx_begin_together(&call, hx_first(count, ap), __func__) &&
      check_scalars(call.context, alpha, "alpha") && hx_check_memory(call.context, rr.memory, "rr") &&
      HX_REQUIRE(call.report, alpha.memory == HX_HOST || alpha.values != rr.value,
                 "rr.value overlaps alpha") &&
      hx_check_lists(call.context, count, COUNT(lists), lists, weights, "weights", &fields) &&
      hx_reach_lists(call.context, COUNT(lists), lists)) {
    const hx_tally tally = open_tally(call.context, rr);
    hx_run_residual(&fields, scalar_at(alpha, 0), lists[0].arrays, lists[1].arrays, NULL, hx_input(weights),
                    tally, (hx_tally){0});
    close_tally(call.context, tally, rr);
  }
  return hx_end(&call);
}

hx_status hx_step_solution(int count, int directions, hx_scalars alphas, hx_vector *const p[],
                           hx_vector *const x[]) {
  hx_call call;
  hx_fields fields;
  hx_list_argument lists[] = {{.name = "x", x, HX_READ_WRITE},
                              {.name = "p", p, HX_READ, .count = (int64_t)directions * count}};
  if (hx_begin(&call, hx_first(count, x), __func__) &&
      HX_REQUIRE(call.report, directions >= 0, "directions is %d", directions) && directions > 0 &&
      check_scalars(call.context, alphas, "alphas") &&
      hx_check_lists(call.context, count, COUNT(lists), lists, NULL, NULL, &fields) &&
      hx_reach_lists(call.context, COUNT(lists), lists)) {
    hx_scalar *alpha = hx_call_allocate(&call, directions, sizeof *alpha);
    for (int j = 0; alpha && j < directions; j++) alpha[j] = scalar_at(alphas, j);
    if (alpha) hx_run_solution(&fields, directions, alpha, lists[1].arrays, lists[0].arrays);
  }
  return hx_end(&call);
}
