#include "core/vector/extremes.h"

#include "core/ranks/collectives.h"
#include "form/program.h"

#include <math.h>

double hx_extreme_of_none(hx_extreme which) { return which == HX_LEAST ? HUGE_VAL : -HUGE_VAL; }

static double extreme_of_two(hx_extreme which, double a, double b) {
  return hx_fold_f64(which == HX_LEAST ? HX_OP_MIN : HX_OP_MAX, (const double[]){a, b, 0});
}

// It folds the array in half until one entry is left. Halves of an odd length share their middle entry.
void hx_fold_extreme(hx_scratch s, hx_extreme which, const void *array, int64_t length, void *so_far) {
  const hx_map_kind kind = which == HX_LEAST ? HX_MAP_MINIMUM : HX_MAP_MAXIMUM;
  void *const halves[2] = {hx_take(&s, length / 2 + 1), hx_take(&s, length / 4 + 1)};
  for (int turn = 0; length > 1; turn ^= 1) {
    const hx_map_job fold = {.kind = kind,
                             .length = length - length / 2,
                             .a = array,
                             .b = hx_at(array, s.precision, length / 2),
                             .out = halves[turn]};
    HX_RUN(s.device, s.precision, map, &fold);
    array = fold.out;
    length = fold.length;
  }
  HX_RUN(s.device, s.precision, map, &(hx_map_job){kind, length, .a = so_far, .b = array, .out = so_far});
}

void hx_extremes_together(hx_call *call, hx_extreme which, int count, double *values) {
  if (!call->context->transport) return;
  hx_division division = {0};
  int64_t total = 0;
  if (hx_divide(call, count, &division, &total)) {
    double *all = hx_allocate(call->report, total, sizeof *all); // [rank][count]
    if (hx_collect(call, values, sizeof *all, division, all))
      for (int64_t i = 0; all && i < total; i++)
        values[i % count] = extreme_of_two(which, values[i % count], all[i]);
    hx_free(all);
  }
  hx_free(division.counts);
}
