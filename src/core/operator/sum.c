// Sums of operators.
#include "core/operator/operator.h"

#include <inttypes.h>

// Counts the terms, those of a sum one by one.
static bool check_terms(hx_context *context, int count, hx_operator *const terms[], int64_t *total) {
  hx_report *report = &context->report;
  const hx_operator *first = terms[0];
  for (int n = 0; n < count; n++) {
    const hx_operator *term = terms[n];
    if (!HX_REQUIRE(report, term, "terms[%d] is NULL", n) ||
        !HX_REQUIRE(report, term->object.context == context, "terms[%d] belongs to another context", n) ||
        !HX_REQUIRE(report, term->precision == first->precision, "terms[%d] and terms[0] differ in precision",
                    n) ||
        !HX_REQUIRE(report, term->rows == first->rows && term->columns == first->columns,
                    "terms[%d] is %" PRId64 " x %" PRId64 ", but terms[0] is %" PRId64 " x %" PRId64, n,
                    term->rows, term->columns, first->rows, first->columns))
      return false;
    *total += term->count;
  }
  return HX_REQUIRE(report, *total <= INT32_MAX, "the sum has %" PRId64 " terms", *total);
}

static void join_masks(hx_operator *sum, int count, hx_operator *const terms[]) {
  bool *joined = NULL;
  for (int n = 0; n < count; n++) {
    const bool *mask = hx_operator_host_mask(terms[n]);
    if (mask && !joined) joined = hx_call_allocate(sum->object.context->call, sum->rows, sizeof *joined);
    for (int64_t i = 0; mask && joined && i < sum->rows; i++) joined[i] = joined[i] || mask[i];
  }
  const hx_form_side *layout = hx_operator_layout(sum, HX_OUT);
  const bool *mask =
      hx_agree_on_mask(sum->object.context->call, layout->restriction, layout->components, joined);
  if (mask) sum->mask = hx_device_clone(sum->workspace.device, mask, sum->rows, sizeof *mask);
}

static void create(int count, hx_operator *const terms[], int total, hx_operator **result) {
  hx_operator *sum = hx_operator_allocate(terms[0]->object.context, terms[0]->precision, terms[0]->rows,
                                          terms[0]->columns, total);
  if (!sum) return;
  for (int n = 0; n < count; n++)
    for (int k = 0; k < terms[n]->count; k++) hx_retain(sum->terms[sum->count++] = terms[n]->terms[k]);
  if (hx_check_terms_together(sum->object.context->call, sum)) join_masks(sum, count, terms);
  hx_operator_schedule_sum(sum);
  if (hx_object_finish_together(sum->object.context->call, sum)) *result = sum;
}

hx_status hx_operator_sum(hx_context *context, int count, hx_operator *const terms[], hx_operator **op) {
  hx_call call;
  int64_t total = 0;
  if (hx_begin_together(&call, context, __func__) && HX_GIVEN(call.report, op) &&
      HX_REQUIRE(call.report, count >= 1, "count is %d", count) && HX_GIVEN(call.report, terms) &&
      check_terms(context, count, terms, &total))
    create(count, terms, (int)total, op);
  return hx_end(&call);
}
