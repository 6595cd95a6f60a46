// The one composition of a term, from the plain kernels. It defines the bits of every operator.
#ifndef HX_CORE_OPERATOR_COMPOSE_H
#define HX_CORE_OPERATOR_COMPOSE_H

#include "core/operator/term.h"

// One use of a term: out (+)= A in, or A' in.
typedef struct {
  bool transpose, add;
  const bool *mask; // may be NULL
  bool is_later;    // of a sum: a masked row has taken its input already
  const void *in;
  void *out;
  const hx_new_direction *direction; // only if hx_schedule_makes_direction
} hx_operands;

static inline int hx_source_side(bool transpose) { return transpose ? HX_OUT : HX_IN; }
static inline int hx_target_side(bool transpose) { return transpose ? HX_IN : HX_OUT; }

// What an element counts as, when a term's elements are cut into batches.
int64_t hx_composed_size(const hx_term *term);

// local = T' B' D B E in: all but the ordered sum. local[field] is [component][element][node] of the batch.
void hx_compose_batch(hx_scratch s, hx_term *term, hx_batch batch, hx_operands operands, void *const local[]);

// out = B' D B in, likewise. It is for stored factors, of which a shared D takes one component.
void hx_compose_elements(hx_scratch s, hx_term *term, bool transpose, hx_batch batch, hx_factors factors,
                         void *const in[], void *const out[]);

// ---- A term as a formula's job

enum { HX_FACTOR_ARRAY = HX_FIRST_SOURCE };

// The program of stored factors, which reads them as that array. It is made on first use, unless D is too
// large.
const hx_routine *hx_term_coupling(hx_term *term, bool transpose);

// The job of a batch, with nothing yet of E'. False if the term has no program.
bool hx_term_describe(hx_scratch *s, hx_term *term, hx_batch batch, hx_operands operands,
                      hx_formula_work *work);

#endif
