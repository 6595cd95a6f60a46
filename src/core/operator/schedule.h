// How a term is run: as stages, each of consecutive elements, which add into the result in order.
//
// The back end is asked once whether it has a fused kernel for the term. If so, there is one stage, or on a
// shared restriction two: the rim and the rest. If not, each stage is a batch of the composition. Either way,
// the rim's contributions travel to the other ranks while the later stages are computed.
#ifndef HX_CORE_OPERATOR_SCHEDULE_H
#define HX_CORE_OPERATOR_SCHEDULE_H

#include "core/operator/compose.h"

typedef struct hx_stage hx_stage;

// All zeros until its first run.
typedef struct {
  hx_field_list *target;
  int64_t count, rim; // of the stages; the first `rim` hold all that other ranks need
  hx_stage *stages;
  bool runs_program; // whether its plans are from plan_formula
} hx_schedule;

// Makes the schedule, unless it is made. A plan may depend on the mask, so a run may drop it, but not take
// another.
void hx_schedule_make(hx_scratch s, hx_schedule *schedule, hx_term *term, bool transpose, const bool *mask);
void hx_schedule_release(hx_schedule *schedule);

// Whether it is one kernel, which can make CG's new direction as it gathers it.
bool hx_schedule_makes_direction(const hx_schedule *schedule);

// It also runs after a failure, so that no other rank waits for ever.
void hx_schedule_run(hx_scratch s, const hx_schedule *schedule, hx_term *term, hx_operands v);

#endif
