#include "calls.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

_Thread_local world here;

// Two squares with a named side and a periodic link that lists no nodes.
static const char mesh_text[] =
    "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$PhysicalNames\n1\n1 1 \"wall\"\n$EndPhysicalNames\n"
    "$Nodes\n6\n1 0 0 0\n2 1 0 0\n3 2 0 0\n4 0 1 0\n5 1 1 0\n6 2 1 0\n$EndNodes\n"
    "$Elements\n4\n1 1 2 1 1 1 4\n2 1 2 0 2 3 6\n3 3 0 1 2 5 4\n4 3 0 2 3 6 5\n$EndElements\n"
    "$Periodic\n1\n1 2 1\n0\n$EndPeriodic\n";

void expect(bool condition, const char *format, ...) {
  if (condition) return;
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fprintf(stderr, "\nThe last message was: %s\n", hx_context_message(here.context));
  abort();
}

void open_world(const char *backend) {
  memset(&here, 0, sizeof here);
  here.is_preparing = true;
  const hx_status status = hx_context_create(backend, &here.context);
  if (status == HX_ERROR_BACKEND) {
    puts(hx_context_message(here.context));
    hx_release(here.context);
    exit(SKIPPED);
  }
  keep(status, (void **)&here.context);

  snprintf(here.mesh_path, sizeof here.mesh_path, "call-XXXXXX");
  const int file = mkstemp(here.mesh_path);
  expect(file >= 0 && write(file, mesh_text, strlen(mesh_text)) > 0 && close(file) == 0,
         "cannot write a mesh");
  snprintf(here.output_path, sizeof here.output_path, "%.32s.vtu", here.mesh_path);
  snprintf(here.checkpoint_path, sizeof here.checkpoint_path, "%.32s.h5", here.mesh_path);
  reset_memory();
}

void close_world(unsigned seed) {
  reset_memory();
  remove(here.mesh_path);
  remove(here.checkpoint_path);
  while (here.object_count) {
    void **chosen = &here.objects[rand_r(&seed) % here.object_count];
    hx_release(*chosen);
    *chosen = here.objects[--here.object_count];
  }
  here.context = NULL;
}

// Values in [1, 2), but for a subnormal in every seven. No arithmetic makes them, so no mode changes them.
void reset_memory(void) {
  hx_release(here.memory.made);
  memset(&here.memory, 0, sizeof here.memory);
  for (int i = 0; i < MEMORY_VALUES; i++) {
    const uint64_t bits = XXH3_64bits(&i, sizeof i) >> 12 | (i % 7 == 6 ? 0 : UINT64_C(1023) << 52);
    memcpy(&here.memory.inputs[i], &bits, sizeof bits);
    memcpy(&here.memory.outputs[MEMORY_VALUES - 1 - i], &bits, sizeof bits);
  }
  here.inputs_used = here.outputs_used = 0;
  remove(here.output_path);
}

uint64_t digest_of_memory(void) {
  return XXH3_64bits(&here.memory, offsetof(caller_memory, tables)) + (here.memory.made != NULL) +
         2 * (access(here.output_path, F_OK) == 0);
}
