// A program, with a thread for each point. The host's text goes on to define hx_emitted.
#include "point/operations.h"

#define HX_LOAD(array, plane) *hx_plane_entry(&job.arrays[array], plane, element, point)
#define HX_STORE(array, plane, value) HX_LOAD(array, plane) = (value)

HX_INLINE void hx_emitted(const hx_program_job &job, int64_t element, int64_t point);

typedef hx_program_job program_arguments;
HX_INLINE void program(const program_arguments &job) {
  const int64_t i = hx_grid_thread(), element = i / job.points;
  if (element < job.elements) hx_emitted(job, element, i - element * job.points);
}
