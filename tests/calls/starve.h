// Fails the library's allocations. A program that links starve.c wraps them at link time.
#ifndef HEXACT_TESTS_STARVE_H
#define HEXACT_TESTS_STARVE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  int64_t live;     // blocks
  int64_t granted;  // how many more succeed before one fails; negative for all
  bool stays_empty; // whether all the later ones fail too
  bool has_failed;
  bool asked_again;   // after a failure
  const bool *paused; // while it is set, none fails or counts; may be NULL
} allocator;

extern allocator heap;

// Counts one allocation, and says whether it is to fail.
bool is_refused(void);

#endif
