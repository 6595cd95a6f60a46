#ifndef HX_CORE_RUNTIME_LEADER_H
#define HX_CORE_RUNTIME_LEADER_H

#include "core/runtime/report.h"

// A function that opens an OpenMP parallel region.
typedef void hx_parallel_region(const void *argument);

// Runs it to its end on a thread that can lead a team: this one, except after a fork. False after a failure.
bool hx_lead(hx_report *report, hx_parallel_region *region, const void *argument);

#endif
