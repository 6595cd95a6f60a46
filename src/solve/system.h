// The linear system that a solver works on: its vectors, its operator and its preconditioner, whether they
// are the library's or the caller's.
#ifndef HX_SOLVE_SYSTEM_H
#define HX_SOLVE_SYSTEM_H

#include "core/ranks/collectives.h"
#include "core/vector/lists.h"
#include "solve/inverse.h"
#include "solve/pool.h"

#include <float.h>

typedef struct hx_null_space hx_null_space;

// Which constants are taken from the residual and the solution: see null_space.h.
typedef enum { HX_PROJECT_NOTHING, HX_PROJECT_COMPONENTS, HX_PROJECT_PIECES } hx_projection;

// One work vector for each of the system's arrays: as objects for callbacks, and as arrays for kernels.
typedef struct {
  hx_vector **vectors;
  void **arrays;
} hx_work;

enum { HX_MOST_DOTS = 32 }; // that are taken at once

typedef struct {
  // Given to hx_system_open.
  hx_call *call;
  hx_cg_options options; // whose `preconditioner` is not read, since that is
  hx_inverse *inverse;   // which may be NULL
  hx_pool *pool;
  hx_list_shape shape;
  hx_list b, x;
  // Before each call of `precondition`, since a solver's pool holds what earlier solves left. hx_cg_solve's
  // is new each time, and the bits of its callers may rest on finding the last z.
  bool clears_z;

  double unknowns; // of all ranks
  const void *weights;
  const bool *mask; // of each array; may be NULL
  hx_list jacobi;   // the inverse diagonal, or NULL
  hx_binned *sums;  // [HX_MOST_DOTS], on the device

  hx_null_space *null_space; // NULL unless the system is singular
  hx_projection projection;

  // See units.h.
  hx_list given_x; // the caller's, once b and x are copies; else NULL
  int exponent;    // b and x are 2^exponent times the caller's
  int gain;        // and z is 2^gain times M^-1 r

  // Why the solve ended, if not by converging. It becomes the call's status once x has been delivered.
  hx_report outcome;
  hx_report failure; // this rank's, kept while a callback's own calls use the context's report
} hx_system;

bool hx_check_cg_options(hx_context *context, const hx_cg_options *options);

// That of one of the operator's vectors.
static inline hx_list_shape hx_shape_of(const hx_operator *op) {
  return (hx_list_shape){op->arena.device, op->precision, 1, op->rows, .column = op->rows};
}

// Collective. Sets up the rest of the system, and its preconditioner. Either way, hx_system_close ends it.
bool hx_system_open(hx_system *system);
void hx_system_close(hx_system *system);

// Whether M^-1 is more than a diagonal, so that z needs a vector.
static inline bool hx_system_stores_z(const hx_system *system) {
  return (system->inverse && system->inverse->kind > HX_PRECONDITIONER_JACOBI) ||
         system->options.precondition || system->gain;
}

static inline bool hx_system_is_distributed(const hx_system *system) {
  return system->call->context->transport;
}

static inline double hx_system_epsilon(const hx_system *system) {
  return system->shape.precision == HX_F64 ? DBL_EPSILON : (double)FLT_EPSILON;
}

// A residual above this fraction of the data is never put down to rounding.
static inline double hx_system_rounding_limit(const hx_system *system) {
  return system->shape.precision == HX_F64 ? 0x1p-20 : 0x1p-5;
}

// A rank that has failed goes on through the motions until all know of it, so that none waits for ever.
static inline bool hx_system_running(const hx_system *system) {
  const hx_call *call = system->call;
  return hx_system_is_distributed(system) ? !call->all_failed && !call->all_stopped
                                          : hx_ok(call->report) && hx_ok(&system->outcome);
}

// Collective. Sets aside an outcome of the iteration's own, so that work can go on. False for any other.
bool hx_system_resume(hx_system *system);

// `sets` work vectors for each array, as [set][array], until the system is closed. Only new ones are +0.
hx_work hx_system_work(hx_system *system, int sets);

static inline hx_work hx_work_set(const hx_system *system, hx_work work, int64_t set) {
  return (hx_work){work.vectors + set * system->shape.count, work.arrays + set * system->shape.count};
}

// A pointwise map on each array; a and b may be NULL, which is +0. HX_MAP_SELECT uses the Dirichlet mask.
void hx_system_map(const hx_system *system, hx_map_kind kind, hx_list a, hx_list b, hx_list out);

void hx_system_scale(const hx_system *system, int exponent, hx_list in, hx_list out); // out = 2^exponent in
double hx_system_dot(const hx_system *system, hx_list a, hx_list b);                  // collective; it waits

// Collective. dots[n] = a[n].b for a[count][array], with one wait for all.
void hx_system_dots(const hx_system *system, int count, hx_list a, hx_list b, double *dots);

// Collective. |u|, even where its square is out of range; `scratch` is then overwritten.
double hx_system_norm(const hx_system *system, hx_list u, hx_list scratch);

void hx_system_add(const hx_system *system, double factor, hx_list x, hx_list y); // y = fma(factor, x, y)

// out = the boundary values of x, and +0 elsewhere; or the other entries of a vector. Both work in place.
void hx_system_boundary(const hx_system *system, hx_list x, hx_list out);
void hx_system_interior(const hx_system *system, hx_list in, hx_list out);

void hx_system_apply(hx_system *system, bool masked, hx_work in, hx_work out); // out = A in

// r = b - A y, and +0 where masked. y is x, or only its boundary values.
void hx_system_residual(hx_system *system, bool boundary_only, hx_work scratch, hx_work r);

// out = M^-1 in. `norm` is about that of the input.
void hx_system_precondition(hx_system *system, double norm, hx_work in, hx_work out);

void hx_system_monitor(hx_system *system, int64_t iteration, double residual);

#endif
