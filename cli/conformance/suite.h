// The conformance suite: every operation of the public API on one back end, bit for bit against ref.
#ifndef HEXACT_CONFORMANCE_SUITE_H
#define HEXACT_CONFORMANCE_SUITE_H

#include <hexact.h>

// Each level holds the shapes of the one before. README.md says what they are for.
typedef enum { LEVEL_QUICK, LEVEL_CI, LEVEL_FULL, LEVELS } suite_level;

typedef struct {
  suite_level level;
  uint64_t seed;     // any but 0 draws other shapes and data
  bool candidates;   // every launch shape of each strategy, not only its default
  int shard, shards; // only the shapes whose number is `shard` modulo `shards`; all if shards is 0
  void (*progress)(const char *backend, const char *operation, int shape, int shapes); // may be NULL
  void (*failure)(const char *backend, const char *text); // once for each shape and strategy that fails
} suite_plan;

enum { STRATEGIES = 7 };
extern const char *const strategy_names[STRATEGIES];

typedef struct {
  int64_t cases, values, failures;
  int64_t kernels[STRATEGIES]; // the distinct pairs of shape and candidate that really ran, by strategy
  uint64_t digest;             // of ref's outputs
} suite_tally;

// Whether a context did not open because its device computes wrongly, or not at all. That is a failure, where
// a back end that is only missing is none.
bool suite_failed_probe(const hx_context *context);

// NULL past the last.
const char *suite_operation(int index);

// Runs one operation's cases on both contexts. If `tested` is ref too, the whole quick level is also held
// to the digest recorded for this arithmetic version.
suite_tally suite_run(const suite_plan *plan, int index, hx_context *ref, hx_context *tested);

void suite_add(suite_tally *total, const suite_tally *part);

// Such as "point 5, slab 4".
void suite_list_strategies(const suite_tally *tally, char *text, size_t size);

#endif
