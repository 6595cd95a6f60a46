// Times the candidates of a fused kernel on the caller's own inputs.
#include "native/native.h"

#include <math.h>
#include <time.h>

typedef struct {
  hx_native *native;
  const hx_task *task;
  void *plain[HX_MAX_OUTPUTS], *trial[HX_MAX_OUTPUTS]; // stand-ins for the task's outputs
  int *differ;
} bench;

static bool is_sound(const bench *b) { return hx_ok(b->native->device.report); }

static void copy(const bench *b, hx_direction direction, void *to, const void *from, size_t bytes) {
  if (is_sound(b)) hx_driver_copy(b->native->driver, b->native->device.stream, direction, to, from, bytes);
}

// Starts from the caller's outputs, which an adding or strided call reads.
static void run_afresh(const bench *b, int candidate, void *const outputs[]) {
  const hx_task *task = b->task;
  for (int n = 0; n < task->output_count; n++)
    copy(b, HX_ON_DEVICE, outputs[n], task->outputs[n],
         (size_t)task->output_lengths[n] * hx_real_size(task->precision));
  task->run(b->native, task, &task->candidates[candidate], outputs);
}

static bool keeps_the_bits(const bench *b, int candidate) {
  int differ = 0;
  copy(b, HX_TO_DEVICE, b->differ, &differ, sizeof differ);
  run_afresh(b, candidate, b->trial);
  for (int n = 0; n < b->task->output_count; n++)
    hx_launch_plain(b->native, b->task->precision, "compare", 0, b->task->output_lengths[n],
                    &(hx_compare_arguments){b->task->output_lengths[n], b->plain[n], b->trial[n], b->differ});
  copy(b, HX_TO_HOST, &differ, b->differ, sizeof differ);
  return is_sound(b) && !differ;
}

static double finished_at(const bench *b) {
  struct timespec now;
  hx_driver_synchronize(b->native->driver, b->native->device.stream);
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// The best of a few batches.
static double seconds_of(const bench *b, int candidate) {
  double best = (double)INFINITY;
  for (int batch = 0; batch < 3; batch++) {
    const double start = finished_at(b);
    for (int run = 0; run < 4; run++)
      b->task->run(b->native, b->task, &b->task->candidates[candidate], b->trial);
    best = fmin(best, finished_at(b) - start);
  }
  return best;
}

int hx_tune(hx_native *native, const hx_task *task) {
  bench b = {native, task, .differ = hx_driver_allocate(native->driver, sizeof(int))};
  for (int n = 0; n < task->output_count && is_sound(&b); n++) {
    const size_t bytes = (size_t)task->output_lengths[n] * hx_real_size(task->precision);
    b.plain[n] = hx_driver_allocate(native->driver, bytes);
    b.trial[n] = hx_driver_allocate(native->driver, bytes);
  }
  run_afresh(&b, 0, b.plain);
  int winner = 0;
  double best = (double)INFINITY;
  for (int candidate = 0; candidate < task->candidate_count; candidate++) {
    const double seconds = keeps_the_bits(&b, candidate) ? seconds_of(&b, candidate) : (double)INFINITY;
    if (seconds < best) {
      best = seconds;
      winner = candidate;
    }
  }
  for (int n = 0; n < task->output_count; n++) {
    if (b.plain[n]) hx_driver_release(native->driver, b.plain[n]);
    if (b.trial[n]) hx_driver_release(native->driver, b.trial[n]);
  }
  if (b.differ) hx_driver_release(native->driver, b.differ);
  return winner;
}
