// The public steps of conjugate gradients.
#include "hexact/steps.h"
#include "core/runtime/agreement.h"
#include "core/vector/lists.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static bool check_scalars(hx_context *context, hx_scalars scalars, const char *name) {
  return hx_check_memory(context, scalars.memory, name) &&
         HX_REQUIRE(&context->report, scalars.values, "%s.values is NULL", name);
}

static hx_extent extent_of(hx_scalars scalars, int count) {
  return (hx_extent){scalars.memory, scalars.values, count * sizeof(double)};
}

// A kernel may write a total while it still reads the lists and the scalar.
static bool check_total(hx_context *context, hx_total total, const char *name,
                        const hx_list_argument lists[2], const hx_vector *weights, hx_scalars alpha) {
  hx_report *report = &context->report;
  const hx_extent parts[] = {{total.memory, total.value, sizeof(double)},
                             {total.memory, total.accumulator, sizeof(hx_sum)}};
  bool good = hx_check_memory(context, total.memory, name) &&
              hx_check_extents(report, parts[0], "value", parts[1], "accumulator");
  for (int n = 0; n < 2; n++)
    good =
        good && hx_check_clear_of(&lists[0], parts[n], name) &&
        hx_check_clear_of(&lists[1], parts[n], name) &&
        (!weights || hx_check_extents(report, hx_extent_of(weights), "weights", parts[n], name)) &&
        (alpha.memory == HX_HOST || hx_check_extents(report, parts[n], name, extent_of(alpha, 1), "alpha"));
  return good;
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
  hx_scratch s = hx_scratch_of(&context->arena, HX_F64);
  tallied *scratch = hx_take_bytes(&s, sizeof *scratch);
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

hx_status hx_step_product(int count, hx_vector *const a[], hx_vector *const b[], hx_vector *t) {
  hx_call call;
  hx_list_shape shape;
  hx_list_argument lists[] = {{.name = "a", a, HX_READ}, {.name = "b", b, HX_READ}};
  if (hx_begin(&call, hx_either(hx_first(count, a), t), __func__) && hx_check_given(call.context, t, "t") &&
      hx_check_lists(call.context, count, COUNT(lists), lists, t, "t", &shape) &&
      hx_check_clear_of(&lists[0], hx_extent_of(t), "t") &&
      hx_check_clear_of(&lists[1], hx_extent_of(t), "t") && hx_reach_lists(call.context, COUNT(lists), lists))
    hx_run_product(&shape, lists[0].arrays, lists[1].arrays, hx_output(t));
  return hx_end(&call);
}

hx_status hx_step_dot(int count, hx_vector *const a[], hx_vector *const b[], const hx_vector *weights,
                      hx_total dot) {
  hx_call call;
  hx_list_shape shape;
  hx_list_argument lists[] = {{.name = "a", a, HX_READ}, {.name = "b", b, HX_READ}};
  if (hx_begin_together(&call, hx_either(hx_first(count, a), hx_first(count, b)), __func__) &&
      hx_check_lists(call.context, count, COUNT(lists), lists, weights, "weights", &shape) &&
      check_total(call.context, dot, "dot", lists, weights, (hx_scalars){0}) &&
      hx_reach_lists(call.context, COUNT(lists), lists)) {
    const hx_tally tally = open_tally(call.context, dot);
    hx_run_dot(&shape, lists[0].arrays, lists[1].arrays, hx_input(weights), tally);
    close_tally(call.context, tally, dot);
  }
  return hx_end(&call);
}

hx_status hx_step_direction(int count, hx_scalars beta, hx_vector *const p_old[], hx_vector *const z[],
                            hx_vector *const p_new[]) {
  hx_call call;
  hx_list_shape shape;
  hx_list_argument lists[] = {{.name = "p_old", p_old, HX_READ},
                              {.name = "z", z, HX_READ},
                              {.name = "p_new", p_new, HX_WRITE, .in_place = true}};
  if (hx_begin(&call, hx_either(hx_first(count, p_old), hx_first(count, p_new)), __func__) &&
      check_scalars(call.context, beta, "beta") &&
      hx_check_lists(call.context, count, COUNT(lists), lists, NULL, NULL, &shape) &&
      hx_check_clear_of(&lists[2], extent_of(beta, 1), "beta") &&
      hx_reach_lists(call.context, COUNT(lists), lists))
    hx_run_direction(&shape, scalar_at(beta, 0), lists[0].arrays, lists[1].arrays, NULL, lists[2].arrays);
  return hx_end(&call);
}

hx_status hx_step_residual(int count, hx_scalars alpha, hx_vector *const ap[], hx_vector *const r[],
                           const hx_vector *weights, hx_total rr) {
  hx_call call;
  hx_list_shape shape;
  hx_list_argument lists[] = {{.name = "ap", ap, HX_READ}, {.name = "r", r, HX_READ_WRITE}};
  if (hx_begin_together(&call, hx_either(hx_first(count, ap), hx_first(count, r)), __func__) &&
      check_scalars(call.context, alpha, "alpha") &&
      hx_check_lists(call.context, count, COUNT(lists), lists, weights, "weights", &shape) &&
      check_total(call.context, rr, "rr", lists, weights, alpha) &&
      hx_check_clear_of(&lists[1], extent_of(alpha, 1), "alpha") &&
      hx_reach_lists(call.context, COUNT(lists), lists)) {
    const hx_tally tally = open_tally(call.context, rr);
    hx_run_residual(&shape, scalar_at(alpha, 0), lists[0].arrays, lists[1].arrays, NULL, hx_input(weights),
                    tally, (hx_tally){0});
    close_tally(call.context, tally, rr);
  }
  return hx_end(&call);
}

hx_status hx_step_solution(int count, int directions, hx_scalars alphas, hx_vector *const p[],
                           hx_vector *const x[]) {
  hx_call call;
  hx_list_shape shape;
  hx_list_argument lists[] = {{.name = "x", x, HX_READ_WRITE},
                              {.name = "p", p, HX_READ, .count = (int64_t)directions * count}};
  if (hx_begin(&call, hx_either(hx_first(count, x), directions > 0 ? hx_first(count, p) : NULL), __func__) &&
      HX_REQUIRE(call.report, directions >= 0, "directions is %d", directions) && directions > 0 &&
      check_scalars(call.context, alphas, "alphas") &&
      hx_check_lists(call.context, count, COUNT(lists), lists, NULL, NULL, &shape) &&
      hx_check_clear_of(&lists[0], extent_of(alphas, directions), "alphas") &&
      hx_reach_lists(call.context, COUNT(lists), lists)) {
    hx_scalar *alpha = hx_call_allocate(&call, directions, sizeof *alpha);
    for (int j = 0; alpha && j < directions; j++) alpha[j] = scalar_at(alphas, j);
    if (alpha) hx_run_solution(&shape, directions, alpha, lists[1].arrays, lists[0].arrays);
  }
  return hx_end(&call);
}
