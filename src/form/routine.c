#include "form/routine.h"

#include <xxhash.h>

hx_routine hx_routine_make(hx_device *device, const hx_program *program, const hx_plane_place *inputs,
                           int output_count, const hx_plane_place *outputs) {
  if (!hx_ok(device->report)) return (hx_routine){0};
  const int zeros = output_count - program->output_count;
  hx_routine routine = {.precision = program->precision, .code = program->code};
  hx_instruction *host = hx_allocate(device->report, routine.code.length + zeros + 1, sizeof *host);
  if (!host) return (hx_routine){0};
  for (int n = 0; n < routine.code.length; n++) host[n] = program->code.host[n];
  if (zeros) host[routine.code.length++] = (hx_instruction){.operation = HX_OP_CONSTANT};
  if (zeros && !routine.code.registers) routine.code.registers = 1;
  for (int n = program->output_count; n < output_count; n++)
    host[routine.code.length++] =
        (hx_instruction){.operation = HX_OP_STORE, .array = HX_PROGRAM_OUTPUTS, .plane = n};
  for (hx_instruction *now = host; now < host + routine.code.length; now++) {
    if (now->operation != HX_OP_LOAD && now->operation != HX_OP_STORE) continue;
    const hx_plane_place place = (now->array == HX_PROGRAM_INPUTS ? inputs : outputs)[now->plane];
    now->array = (short)place.array;
    now->plane = place.plane;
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
