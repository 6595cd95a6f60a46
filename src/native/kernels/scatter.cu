// The ordered sum, with HX_ROWS rows to a thread. A row waits on three loads in turn, so its speed is the
// number of rows in flight. Registers limit that, and a loop over components would take several.
#include "native/kernels/arguments.h"

typedef hx_scatter_job scatter_arguments;

HX_INLINE void scatter(const scatter_arguments &job) {
  const int64_t first = (int64_t)hx_block() * (HX_ROWS * HX_THREADS) + hx_thread(), last = job.map.rows - 1;
  hx_row rows[HX_ROWS];
  HX_UNROLL
  for (int r = 0; r < HX_ROWS; r++)
    rows[r] = hx_row_open(&job.map, first + r * HX_THREADS < last ? first + r * HX_THREADS : last);
  HX_ROLLED
  for (int c = 0; c < (HX_ONE_COMPONENT ? 1 : job.components); c++) {
    HX_UNROLL
    for (int r = 0; r < HX_ROWS; r++) hx_row_fetch(&job, c, &rows[r]);
    HX_UNROLL
    for (int r = 0; r < HX_ROWS; r++)
      if (first + r * HX_THREADS <= last) hx_row_finish(&job, c, &rows[r]);
  }
}
