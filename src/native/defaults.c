// The candidate that each fused kernel runs as when nothing is pinned or tuned.
#include "native/native.h"

const char *hx_default_strategy(const hx_target *target, const hx_task *task) {
  (void)target, (void)task;
  return "";
}
