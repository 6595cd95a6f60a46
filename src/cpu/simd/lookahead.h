// Fetches the next batch's memory while this batch computes.
//
// A batch reads in bursts, with long stretches of arithmetic between them, so the processor's own prefetching
// would leave memory idle most of the time. Instead the arithmetic reports its work as it goes, in vector
// operations, and earns a burst of cache lines for every so many. The work of one batch sets the pace for the
// next.
#ifndef HX_CPU_SIMD_LOOKAHEAD_H
#define HX_CPU_SIMD_LOOKAHEAD_H

#include "cpu/simd/lanes.h"

enum { HX_MOST_RANGES = 256, HX_BURST = 4 * HX_CACHE_LINE };

typedef struct {
  const char *at, *end;
} hx_range;

typedef struct {
  int64_t due;      // the work left until the next burst
  int64_t interval; // the work between bursts
  int64_t earned;   // the sum of this batch's intervals, so that it has done earned - due
  int64_t bursts;   // that the ranges need
  hx_range now;
  int next, count; // of the ranges
  hx_range ranges[HX_MOST_RANGES];
} hx_lookahead;

// The interval when there is nothing to fetch.
static const int64_t hx_idle = INT64_C(1) << 40;

// A batch forgets the old ranges, adds its own, and starts. A new lookahead is all zeros.
HX_INLINE void hx_look_anew(hx_lookahead *ahead) { ahead->bursts = ahead->next = ahead->count = 0; }

// Adds entries first .. first + count - 1 of an array, if there is room.
HX_INLINE void hx_look_at(hx_lookahead *ahead, const void *array, size_t size, int64_t first, int64_t count) {
  if (ahead->count == HX_MOST_RANGES || count <= 0) return;
  const char *at = (const char *)array + first * size;
  ahead->ranges[ahead->count++] = (hx_range){at, at + count * size};
  ahead->bursts += (count * (int64_t)size - 1) / HX_BURST + 1;
}

HX_INLINE void hx_look_start(hx_lookahead *ahead) {
  ahead->interval = (ahead->earned - ahead->due) / (ahead->bursts + 1);
  if (ahead->interval == 0) ahead->interval = 1;
  ahead->earned = ahead->due = 0;
}

HX_INLINE void hx_look_step(hx_lookahead *ahead, int64_t work) {
  for (ahead->due -= work; ahead->due < 0; ahead->due += ahead->interval, ahead->earned += ahead->interval) {
    if (ahead->now.at >= ahead->now.end) {
      if (ahead->next == ahead->count) {
        ahead->interval = hx_idle;
        continue;
      }
      ahead->now = ahead->ranges[ahead->next++];
    }
    HX_UNROLL
    for (int n = 0; n < HX_BURST; n += HX_CACHE_LINE)
      __builtin_prefetch(ahead->now.at + n, 0, 2); // to level 2
    ahead->now.at += HX_BURST;
  }
}

#endif
