// The system's C compiler, and the cache of what it makes. Whatever goes wrong with either leaves a warning,
// and the caller then interprets.
#ifndef HX_CPU_SIMD_COMPILER_H
#define HX_CPU_SIMD_COMPILER_H

#include "core/runtime/backend.h"
#include "core/runtime/cache.h"

#include <limits.h>

#define HX_ENTRY_NAME "hx_points" // the one function of a source

typedef struct {
  void *handle;
  void (*entry)(void);
} hx_library;

void hx_library_close(hx_library library); // ignores one that is all zeros

enum { HX_TARGET_FLAGS = 2, HX_KEPT_BINARIES = 16 };

typedef struct {
  hx_device *device;
  char name[PATH_MAX];                 // "" for none
  const char *target[HX_TARGET_FLAGS]; // the flags of the instruction set, up to a NULL
  double time_limit;                   // in seconds, for a short program
  int64_t worthwhile;                  // the operations at points that cost about as much as compiling
  bool has_failed;                     // so it is not run again
  bool has_missed_cache;

  // The last few that the cache would not take.
  struct {
    uint64_t hash; // of the source
    hx_blob binary;
  } kept[HX_KEPT_BINARIES];
  unsigned kept_count;
} hx_compiler;

// It reads HEXACT_CC, and touches no file until there is a program.
void hx_compiler_open(hx_compiler *compiler, hx_device *device, const char *const target[HX_TARGET_FLAGS]);
void hx_compiler_close(hx_compiler *compiler);

static inline bool hx_has_compiler(const hx_compiler *compiler) { return *compiler->name; }

typedef struct {
  const char *source;
  int instructions;
  bool (*passes)(const void *trial, hx_library library); // is asked of new code, before it is cached
  const void *trial;
} hx_compile_job;

// All zeros if there is no code to be had. Only a lack of memory fails the call.
hx_library hx_compile(hx_compiler *compiler, const hx_compile_job *job);

#endif
