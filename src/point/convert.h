// One entry of a conversion between precisions.
#ifndef HX_POINT_CONVERT_H
#define HX_POINT_CONVERT_H

#include "point/jobs.h"
#include "point/real.h"

HX_INLINE void hx_convert_at(const hx_convert_job *job, int64_t i) {
  const double value =
      job->scale * (job->in_is_double ? ((const double *)job->in)[i] : (double)((const real *)job->in)[i]);
  if (job->out_is_double) ((double *)job->out)[i] = value;
  else ((real *)job->out)[i] = (real)value;
}

#endif
