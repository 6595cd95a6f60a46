// How an operator's job is run: whole or, on a shared restriction, as its rim and then the rest. The rim's
// contributions travel while the rest is computed.
#ifndef HX_CORE_OPERATOR_SCHEDULE_H
#define HX_CORE_OPERATOR_SCHEDULE_H

#include "core/element/compose.h"
#include "core/element/restriction.h"

// What a job holds for a run of elements.
typedef struct {
  hx_batch elements;
  hx_node_map all, surface;
  bool private_interiors;
  void *plan;
  hx_exports exports;
} hx_stage;

typedef struct {
  const hx_restriction *restriction;
  hx_stage stages[2];
} hx_schedule;

// A back end's plan may depend on the job's mask, so a run may drop that mask, but not take another.
void hx_schedule_make(hx_schedule *schedule, hx_restriction *restriction, hx_precision precision,
                      const hx_apply_job *job);
void hx_schedule_release(hx_schedule *schedule);

void hx_schedule_run(hx_workspace *workspace, const hx_schedule *schedule, hx_precision precision,
                     const hx_apply_job *job);

#endif
