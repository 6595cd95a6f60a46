// Chooses among the candidates of a fused kernel.
#include "native/native.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static const char *const strategy_names[HX_STRATEGIES] = {"point", "slab", "matrix"};

void hx_offer(const hx_native *native, hx_task *task, hx_candidate candidate) {
  if (candidate.threads > 1024 || candidate.shared_bytes > native->target.shared_bytes) return;
  for (const hx_candidate *other = task->candidates; other < task->candidates + task->candidate_count;
       other++) {
    if (other->strategy != candidate.strategy) continue;
    if (other->threads == candidate.threads && other->elements == candidate.elements &&
        other->depth == candidate.depth && other->variant == candidate.variant &&
        other->resident_threads / other->threads == candidate.resident_threads / candidate.threads)
      return;
    candidate.number++;
  }
  task->candidates[task->candidate_count++] = candidate;
}

int hx_resident_threads(const hx_target *target, int threads, int shared_bytes, int most_threads) {
  enum { RESERVED_BYTES = 1024 }; // for each block
  const int by_threads = most_threads / (target->warp * (int)hx_divide_up(threads, target->warp));
  const int by_memory = (target->shared_bytes + RESERVED_BYTES) / (shared_bytes + RESERVED_BYTES);
  const int blocks = by_threads < by_memory ? by_threads : by_memory;
  return (blocks ? blocks : 1) * threads;
}

hx_recipe hx_recipe_of(const hx_task *task, const hx_candidate *candidate) {
  hx_recipe recipe = task->shape;
  recipe.threads = candidate->threads;
  recipe.shared_bytes = candidate->shared_bytes;
  recipe.resident_threads = candidate->resident_threads;
  hx_define(&recipe, "HX_ELEMENTS", candidate->elements);
  hx_define(&recipe, "HX_DEPTH", candidate->depth);
  hx_define(&recipe, "HX_VARIANT", candidate->variant);
  return recipe;
}

// The candidate that "NAME:N" names, or -1. "NAME" alone is `preferred` if that is one of NAME's, else the
// first.
static int find(const hx_task *task, const char *text, int preferred) {
  const size_t letters = strcspn(text, ":");
  const int number = text[letters] ? (int)strtol(text + letters + 1, NULL, 10) : -1;
  int found = -1;
  for (int i = 0; letters && i < task->candidate_count; i++) {
    const hx_candidate *candidate = &task->candidates[i];
    if (strncmp(text, strategy_names[candidate->strategy], letters) != 0) continue;
    if (number < 0 ? found < 0 || i == preferred : candidate->number == number) found = i;
  }
  return found;
}

// The tuner's winner, or -1. One found on a small problem says little of a large one, so sizes are kept
// apart in steps of 16.
static int tuned(hx_native *native, const hx_task *task) {
  int64_t size_class = 0;
  for (int64_t points = task->points; points >= 1 << 16 && size_class < 3; points /= 16) size_class++;
  const uint64_t key = XXH3_64bits_withSeed(&task->shape, sizeof task->shape, (uint64_t)size_class + 1);
  const hx_known *known = hx_recall(native, key);
  if (known) return known->choice;

  // The entry is good only for this very list of candidates.
  hx_recipe recipe = hx_recipe_of(task, task->candidates);
  hx_define(&recipe, "HX_TUNED_AMONG",
            (int64_t)XXH3_64bits_withSeed(task->candidates,
                                          (size_t)task->candidate_count * sizeof(hx_candidate),
                                          (uint64_t)size_class));
  char question[HX_RECIPE_BYTES];
  hx_write_source(&recipe, NULL, question);
  int choice = -1;
  if (!hx_cache_read(&native->cache, question, &choice, sizeof choice) && native->tune) {
    choice = hx_tune(native, task);
    if (!hx_ok(native->device.report)) return -1;
    hx_cache_store(&native->cache, question, &choice, sizeof choice);
  }
  hx_remember(native, (hx_known){key, NULL, choice});
  return choice;
}

hx_candidate hx_choose(hx_native *native, const hx_task *task) {
  const int built_in = find(task, hx_default_strategy(&native->target, task), -1);
  int choice = find(task, native->device.pinned, built_in);
  if (choice < 0) choice = tuned(native, task);
  if (choice < 0) choice = built_in < 0 ? 0 : built_in;
  return task->candidates[choice];
}

void hx_note_candidate(hx_native *native, const hx_candidate *candidate) {
  snprintf(native->device.strategy, sizeof native->device.strategy, "%s:%d",
           strategy_names[candidate->strategy], candidate->number);
}

bool hx_is_current(const hx_native *native, const hx_choice *choice) {
  return choice->kernel && strcmp(choice->pinned, native->device.pinned) == 0;
}

void hx_keep_choice(const hx_native *native, hx_choice *choice, hx_candidate candidate,
                    hx_driver_kernel *kernel) {
  choice->kernel = kernel;
  choice->candidate = candidate;
  memcpy(choice->pinned, native->device.pinned, sizeof choice->pinned);
}

bool hx_perform(hx_native *native, const hx_task *task) {
  if (task->candidate_count == 0) return false;
  const hx_candidate candidate = hx_choose(native, task);
  task->run(native, task, &candidate, task->outputs);
  hx_note_candidate(native, &candidate);
  return true;
}
