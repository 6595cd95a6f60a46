// One level of the hierarchy: an operator A, a smoother s S s with a diagonal s, and the interpolation P from
// the next level. All arrays are floats in the back end's memory.
//
// s and the weights are zero at masked entries, so no correction reaches those, and A and S need no mask.
#ifndef HX_SOLVE_MULTIGRID_LEVEL_H
#define HX_SOLVE_MULTIGRID_LEVEL_H

#include "core/assembly/matrices.h"
#include "core/element/compose.h"
#include "core/vector/columns.h"

enum { HX_LEVEL_RING = 4 };

// How every rank gets all elements' values at their corners. Without global numbers, only `elements` is set.
typedef struct {
  int64_t elements;
  hx_restriction *whole; // from the vertices to all elements, by ascending global number
  hx_division division;  // of the elements among the ranks
  int32_t *arrivals;     // [element of whole]: its place when the ranks' elements are end to end
} hx_gathering;

typedef struct hx_level {
  struct hx_level *next;
  hx_context *context;
  hx_arena arena;
  hx_list_shape shape;

  // A level of elements, where P = weights E' (interpolation) E_coarse.
  hx_operator *op, *schwarz;
  hx_basis *interpolation;
  hx_restriction *coarse;
  hx_gathering gathering;         // above the first matrix, on restrictions with global numbers
  void *weights, *scaled_weights; // 1 / multiplicity, and that over s

  // A matrix, which every rank holds whole, and whose S is the identity. `up` is P, and `down` is P' / s. An
  // exact level has no matrix, and A^-1 = up down.
  hx_sparse_job matrix, up, down;

  void *scale;        // s
  double bottom, top; // of the eigenvalues of s S s A that the polynomial damps; top estimates the largest
  int order;          // of the smoothing polynomial; 0 for an exact level

  void *residual, *solution, *spare, *directions[HX_LEVEL_RING];
} hx_level;

// ---- level.c

// Appends a level with its work arrays and scale, none of them set. NULL after a failure.
hx_level *hx_level_append(hx_context *context, hx_level **list, int64_t length);
void hx_levels_release(hx_level *first);

void *hx_level_array(const hx_level *level);
static inline hx_scratch hx_level_scratch(hx_level *level) { return hx_scratch_of(&level->arena, HX_F32); }
void hx_level_map(const hx_level *level, hx_map_kind kind, const void *a, const void *b, void *out);
void hx_level_multiply(const hx_level *level, hx_sparse_job matrix, const void *in, void *out);

// A number in [-1, 1) that depends on the key alone.
float hx_level_noise(int64_t key);

// out = the sum of the elements' local[element][node], in each component.
void hx_level_assemble(hx_scratch s, const hx_level *level, const void *local, void *out);

// next->residual = P' (residual / s), and out = P next->solution.
void hx_level_restrict(hx_level *level);
void hx_level_prolong(hx_level *level, void *out);

// Collective. all[element of whole] = the ranks' own[element], of `size` bytes each, on the host.
void hx_gather_elements(hx_call *call, const hx_gathering *gathering, const void *own, size_t size,
                        void *all);
void hx_gathering_release(hx_gathering gathering);

// ---- cycle.c

// Sets the polynomial's order and interval, from noise in the residual. Collective for a level of elements.
void hx_level_lanczos(hx_level *level);

// The solution becomes about A^-1 times the residual, which is used up.
void hx_level_cycle(hx_level *level);

#endif
