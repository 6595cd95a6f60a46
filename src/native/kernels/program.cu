// A program, with a thread for each point. The host's text goes on to define hx_emitted.
#include "point/operations.h"

struct hx_point {
  const hx_plane_array *arrays;
  int64_t element, index;
};

#define HX_LOAD(array, plane) *hx_plane_entry(&at.arrays[array], plane, at.element, at.index)
#define HX_STORE(array, plane, value) HX_LOAD(array, plane) = (value)

HX_INLINE void hx_emitted(hx_point &at);

typedef hx_program_job program_arguments;
HX_INLINE void program(const program_arguments &job) {
  const int64_t i = hx_grid_thread(), element = i / job.points;
  hx_point at = {job.arrays, element, i - element * job.points};
  if (element < job.elements) hx_emitted(at);
}
