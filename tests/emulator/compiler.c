// Compiles a program with the host's C++ compiler, into a shared library.
#include "emulator.h"
#include "native/native.h"
#include "scratch.h"

#include <fcntl.h>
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

static hx_blob compile(hx_report *report, const hx_target *target, const char *program) {
  char architecture[96], name[64] = "";
#ifdef EMULATE_CUDA
  snprintf(architecture, sizeof architecture, "__CUDA_ARCH__ %s0", target->architecture + strlen("sm_"));
#else
  snprintf(architecture, sizeof architecture, "__%s__ 1\n#define HX_WARP %d", target->architecture,
           target->warp);
#endif
  sscanf(strstr(program, "HX_KERNEL("), "HX_KERNEL(%63[^)]", name);
  const size_t size = 2 * strlen(program) + 4096;
  char *unit = hx_allocate(report, 1, size);
  if (!unit) return (hx_blob){0};
  snprintf(unit, size,
           "#define %s\n#include \"" EMULATOR_PRELUDE "\"\n%sEMULATED_KERNEL(%s)\n"
           "extern \"C\" const char emulated_program[] = R\"text(%s)text\";\n",
           architecture, program, name, program);

  // Optimising would take longer than it saves, and would blur the sites of barriers.
  // clang-format off
  static const char *const command[] = {
      EMULATOR_COMPILER, "-std=c++17", "-O0", "-ffp-contract=off", "-fno-math-errno", "-fno-exceptions", "-w",
      "-pipe", "-fPIC", "-shared", "-nostdlib", "-fno-asynchronous-unwind-tables", "-I.", "-okernel.so",
      "unit.cpp", NULL};
  // clang-format on
  const scratch_path folder = scratch_create(report);
  const bool has_folder = hx_ok(report);
  if (has_folder) scratch_append(report, &folder, "unit.cpp", unit, strlen(unit));
  hx_free(unit);
  if (!has_folder) return (hx_blob){0};
  write_sources(report, &folder);
  scratch_run(report, &folder, command);
  const hx_blob library = scratch_read(report, &folder, "kernel.so");
  scratch_remove(&folder);
  return library;
}

// The compiler keeps its own results, so that a test with an empty kernel cache does not run it again.
hx_blob hx_driver_compile(hx_report *report, const hx_target *target, const char *program) {
  log_event("compile %s", strstr(program, "HX_KERNEL("));
  hx_cache store = hx_cache_for(target); // for the seed of its keys
  hx_cache_close(&store);
  store.folder = open(EMULATOR_STORE, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  hx_blob library = hx_cache_load(&store, program);
  if (!library.bytes) hx_free(hx_allocate(report, 1, 1)); // without memory, the compiler would run in vain
  if (!library.bytes && hx_ok(report)) {
    library = compile(report, target, program);
    if (hx_ok(report)) hx_cache_store(&store, program, library.bytes, library.size);
  }
  hx_cache_close(&store);
  return library;
}
