// How something that was worked out from an operator knows that it is out of date:
//
//     if (hx_has_changed(&seen, call, hx_version_of(op))) {
//       work_it_out(op);
//       hx_note_done(&seen, call);
//     }
#ifndef HX_SOLVE_SIGHTING_H
#define HX_SOLVE_SIGHTING_H

#include "core/operator/operator.h"
#include "core/runtime/agreement.h"

// All zeros at first.
typedef struct {
  uint64_t version;
  bool is_done;
} hx_sighting;

static inline uint64_t hx_version_of(const hx_operator *op) {
  uint64_t version = 0;
  for (int n = 0; n < op->count; n++) version += (uint64_t)op->terms[n]->version;
  return version;
}

// Both are collective. A change on any rank counts on all, and work that has failed is not done.

static inline bool hx_has_changed(hx_sighting *seen, hx_call *call, uint64_t version) {
  if (!hx_count_together(call, !seen->is_done || version != seen->version)) return false;
  *seen = (hx_sighting){version, false};
  return true;
}

static inline void hx_note_done(hx_sighting *seen, hx_call *call) { seen->is_done = hx_agree(call); }

#endif
