// A first guess from earlier solutions (Fischer's projection). With X the last few, and B = A X:
//
//     x += X c,  for the c of least |r - B c|        from the normal equations, B'B c = B'r
//
// That needs no symmetry, and never raises |r|. The solutions, in their order, are all the state there is:
// the rest is a function of them and of the present operator, to the bit. So they are all that a
// checkpoint holds.
#ifndef HX_SOLVE_HISTORY_H
#define HX_SOLVE_HISTORY_H

#include "solve/system.h"

enum { HX_MOST_SOLUTIONS = HX_MOST_DOTS };

typedef struct {
  int room, count;
  hx_vector *solutions[HX_MOST_SOLUTIONS]; // [room], the newest first, and +0 where masked

  int stale; // the first so many lack what follows
  hx_vector *images[HX_MOST_SOLUTIONS];
  double gram[HX_MOST_SOLUTIONS][HX_MOST_SOLUTIONS]; // B'B, at and above the diagonal
} hx_history;

// Fills a zeroed struct.
void hx_history_make(hx_history *history, const hx_operator *op, int room);
void hx_history_release(hx_history *history);

static inline void hx_history_note_new_operator(hx_history *history) { history->stale = history->count; }

// Takes the place of the oldest, once there is no more room.
void hx_history_add(hx_history *history, const hx_system *system, hx_list x);

// Replaces all its solutions by `count` arrays on the host, the newest first.
void hx_history_restore(hx_history *history, const hx_operator *op, int count, void *const *solutions);

// Collective. Improves the system's x, whose residual is r. Returns whether it has changed it.
bool hx_history_project(hx_history *history, hx_system *system, hx_list r);

#endif
