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

// On the host, until the call ends; or NULL.
static const bool *join_masks(hx_call *call, int count, hx_operator *const operands[]) {
  const int64_t rows = operands[0]->rows;
  bool *joined = NULL;
  for (int n = 0; n < count; n++) {
    const bool *mask = hx_operator_host_mask(operands[n]);
    if (mask && !joined) joined = hx_call_allocate(call, rows, sizeof *joined);
    for (int64_t i = 0; mask && joined && i < rows; i++) joined[i] = joined[i] || mask[i];
  }
  return joined;
}

static void create(hx_call *call, int count, hx_operator *const operands[], int total, hx_operator **result) {
  hx_term **terms = hx_call_allocate(call, total, sizeof(hx_term *)), **next = terms;
  if (!terms) return;
  for (int n = 0; n < count; n++)
    for (int k = 0; k < operands[n]->count; k++) *next++ = operands[n]->terms[k];
  hx_operator *sum = hx_operator_of(total, terms);
  if (sum) hx_operator_deliver(sum, join_masks(call, count, operands), result);
}

hx_status hx_operator_sum(hx_context *context, int count, hx_operator *const terms[], hx_operator **op) {
  hx_call call;
  int64_t total = 0;
  if (hx_begin_together(&call, context, __func__) && HX_GIVEN(call.report, op) &&
      HX_REQUIRE(call.report, count >= 1, "count is %d", count) && HX_GIVEN(call.report, terms) &&
      check_terms(context, count, terms, &total))
    create(&call, count, terms, (int)total, op);
  return hx_end(&call);
}
