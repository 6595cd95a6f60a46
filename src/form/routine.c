#include "form/routine.h"

#include <xxhash.h>

hx_routine hx_routine_make(hx_device *device, const hx_program *program, const hx_plane_place *inputs,
                           const hx_plane_place *outputs) {
  hx_instruction *host =
      hx_ok(device->report) ? hx_allocate(device->report, program->code.length, sizeof *host) : NULL;
  if (!host) return (hx_routine){0};
  hx_routine routine = {.precision = program->precision, .code = program->code};
  for (int n = 0; n < routine.code.length; n++) {
    host[n] = program->code.host[n];
    if (host[n].operation != HX_OP_LOAD && host[n].operation != HX_OP_STORE) continue;
    const hx_plane_place place = (host[n].array == HX_PROGRAM_INPUTS ? inputs : outputs)[host[n].plane];
    host[n].array = (short)place.array;
    host[n].plane = place.plane;
  }
  routine.code.hash = XXH3_64bits(host, routine.code.length * sizeof *host);
  routine.code.host = host;
  routine.code.device = hx_device_clone(device, host, routine.code.length, sizeof *host);
  if (!routine.code.device) hx_routine_release(device, &routine);
  return routine;
}

void hx_routine_release(hx_device *device, hx_routine *routine) {
  hx_device_release(device, routine->code.device);
  hx_free((void *)routine->code.host);
  *routine = (hx_routine){0};
}

void hx_routine_run(hx_device *device, const hx_routine *routine, hx_program_job *job) {
  job->code = routine->code;
  if (job->code.length && job->elements && job->points) HX_RUN(device, routine->precision, program, job);
}
