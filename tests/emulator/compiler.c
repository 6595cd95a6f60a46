// Compiles a program with the host's C++ compiler, into a shared library.
#include "emulator.h"
#include "scratch.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static const char *edit(void) {
  const char *text = getenv("HEXACT_EMULATOR_EDIT");
  return text ? text : "";
}

void describe_toolchain(hx_target *target) {
  snprintf(target->toolchain, sizeof target->toolchain, "emulator %.8s-%08" PRIx32, EMULATOR_HASH,
           (uint32_t)XXH3_64bits(edit(), strlen(edit())));
}

void log_event(const char *format, ...) {
  const char *path = getenv("HEXACT_EMULATOR_LOG");
  FILE *log = path ? fopen(path, "a") : NULL;
  if (!log) return;
  va_list arguments;
  va_start(arguments, format);
  vfprintf(log, format, arguments);
  va_end(arguments);
  fclose(log);
}

// False if the edit is not for this source, or does not fit it.
static bool write_edited(hx_report *report, const scratch_path *folder, hx_source source) {
  char file[64], old[256];
  int used = 0;
  if (sscanf(edit(), "%63[^|]|%255[^|]|%n", file, old, &used) != 2 || strcmp(file, source.name) != 0)
    return false;
  const char *at = strstr(source.text, old);
  if (!at) return false;
  scratch_append(report, folder, file, source.text, (size_t)(at - source.text));
  scratch_append(report, folder, file, edit() + used, strlen(edit() + used));
  scratch_append(report, folder, file, at + strlen(old), strlen(at + strlen(old)));
  return true;
}

static void write_sources(hx_report *report, const scratch_path *folder) {
  bool edited = false;
  for (const hx_source *source = hx_sources; source < hx_sources + hx_source_count; source++) {
    if (write_edited(report, folder, *source)) edited = true;
    else scratch_append(report, folder, source->name, source->text, strlen(source->text));
  }
  if (*edit() && !edited) hx_fail(report, HX_ERROR_DEVICE, "no source has the text of the edit %s", edit());
}

hx_blob hx_driver_compile(hx_report *report, const hx_target *target, const char *program) {
  // Optimising would take longer than it saves, and would blur the sites of barriers.
  static const char *const command[] = {EMULATOR_COMPILER,
                                        EMULATOR_FLAGS,
                                        "-O0",
                                        "-w",
                                        "-pipe",
                                        "-fPIC",
                                        "-shared",
                                        "-nostdlib",
                                        "-fno-exceptions",
                                        "-ffp-contract=off",
                                        "-fno-asynchronous-unwind-tables",
                                        "-fno-math-errno",
                                        "-I.",
                                        "-okernel.so",
                                        "program.cpp",
                                        NULL};
  (void)target;
  char name[64] = "", entry[96];
  sscanf(strstr(program, "HX_KERNEL("), "HX_KERNEL(%63[^)]", name);
  snprintf(entry, sizeof entry, "EMULATED_KERNEL(%s)\n", name);
  log_event("compile hx_%s_kernel\n", name);

  const scratch_path folder = scratch_create(report);
  if (!hx_ok(report)) return (hx_blob){0};
  write_sources(report, &folder);
  scratch_append(report, &folder, "program.cpp", program, strlen(program));
  scratch_append(report, &folder, "program.cpp", entry, strlen(entry));
  scratch_run(report, &folder, command);
  const hx_blob library = scratch_read(report, &folder, "kernel.so");
  scratch_remove(&folder);
  return library;
}
