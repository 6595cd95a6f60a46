// A driver that runs the native kernels on the host, to find in them what a GPU would show only by chance.
//
// Tests steer it through the environment:
//
//     HEXACT_EMULATOR_EDIT=FILE|OLD|NEW   the compiler sees NEW for the first OLD in that kernel source
//     HEXACT_EMULATOR_LOG=PATH            gets a line for each event: "compile HX_KERNEL(NAME)",
//                                         "launch SYMBOL THREADS BLOCKS", or "load SYMBOL" and the program's
//                                         text; and "queue STREAM" or "wait STREAM" for any but the default
#ifndef EMULATOR_EMULATOR_H
#define EMULATOR_EMULATOR_H

#include "machine.h"
#include "native/driver.h"

// Fresh memory holds this byte: a NaN in either precision, and -1 as an index. So do the guard zones on both
// sides of it.
enum { POISON = 0xff, GUARD_BYTES = 1024, MAX_THREADS = 1024, MAX_SHARED_BYTES = 227 << 10 };

// ---- compiler.c

// Names the compiler, the prelude and the edit, so that the cache keeps their kernels apart.
void describe_toolchain(hx_target *target);

__attribute__((format(printf, 1, 2))) void log_event(const char *format, ...);

// ---- grid.c

typedef struct {
  const char *symbol;
  thread_function *function;
  int threads, shared_bytes, warp;
} grid_kernel;

// Runs all blocks, in orders drawn from the seed. It reports threads that fail to meet or that write outside
// their shared memory.
void grid_run(hx_report *report, const grid_kernel *kernel, int64_t blocks, const void *argument,
              unsigned *seed);

// ---- warp.c

// A thread's arguments to machine.meet.
typedef struct {
  meeting_kind kind;
  int source;
  const void *site;
  long word;
  matrix_operands *matrix;
} meeting;

// Executes the instruction that all lanes of a warp wait at.
void execute_together(meeting lanes[], int count);

// ---- memory.c

typedef struct allocation allocation;

void *memory_allocate(hx_report *report, allocation **list, size_t bytes);
void memory_release(allocation **list, void *memory);

// Reports and repairs the guard zones that `culprit` wrote to.
void memory_check(hx_report *report, allocation *list, const char *culprit);

// Whether the guard zones around some bytes are whole.
bool is_guarded(const char *bytes, size_t size);

// For a fault that no call could return.
_Noreturn void emulator_abort(const char *fault);

#endif
