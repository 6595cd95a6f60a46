// A program made ready on a device. Its inputs and outputs are planes of a few arrays. Which plane of which
// array is fixed here, while each run gives the arrays' addresses and strides:
//
//     hx_routine routine = hx_routine_make(device, program, inputs, count, outputs);
//     hx_program_job job = {.code = routine.code, .elements = elements, .points = points};
//     job.arrays[0] = (hx_plane_array){u, points, rows * points, 1}; // [element][row][point]
//     job.arrays[1] = (hx_plane_array){params, 1, 0, 0};             // [param]
//     ...
//     HX_RUN(device, routine.precision, program, &job);
//
// The first run may compile it. Later ones allocate nothing and do not wait for the device.
#ifndef HX_FORM_ROUTINE_H
#define HX_FORM_ROUTINE_H

#include "core/runtime/device.h"
#include "form/program.h"

typedef struct {
  int array, plane; // array < HX_MAX_ARRAYS
} hx_plane_place;

typedef struct {
  hx_precision precision;
  hx_code code;
} hx_routine;

// With a place for each of the program's inputs and outputs; any further outputs are +0. It keeps none of its
// arguments. After a failure, when program may be NULL, the routine is all zeros.
hx_routine hx_routine_make(hx_device *device, const hx_program *program, const hx_plane_place *inputs,
                           int output_count, const hx_plane_place *outputs);
void hx_routine_release(hx_device *device, hx_routine *routine); // leaves it all zeros, and ignores such

#endif
