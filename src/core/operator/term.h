// A form is E_out' B_out' D B_in E_in for any restrictions, bases and D. Every operator but a sum has one.
#ifndef HX_CORE_OPERATOR_TERM_H
#define HX_CORE_OPERATOR_TERM_H

#include "core/element/basis.h"
#include "core/element/compose.h"
#include "core/element/restriction.h"

enum { HX_IN, HX_OUT };

// The modes that a side evaluates are numbered in ascending order. A tensor basis evaluates all of its
// derivatives or none.
typedef struct {
  hx_restriction *restriction;
  hx_basis *basis; // NULL is the identity
  int components;
  unsigned evaluated; // bit m stands for the basis's mode m

  // Each is made on first use.
  void *direct;    // B then G, [2][Q][P], on the host
  void *tables[2]; // those of hx_mode_tables, by by_node
} hx_form_side;

typedef struct {
  hx_precision precision;
  hx_form_side side[2];
  bool shared; // one block of D serves each component, and none couples two

  // [block out][block in][mode out][mode in]: the plane that holds that entry of D, or -1.
  int32_t *planes;
  const int32_t *device_planes[2]; // those of D and of D'

  const void *factors;     // [plane][element][point]; if NULL, the job recomputes them
  const hx_apply_job *job; // the same operator for the fused kernels; NULL if they do not cover it
  void *pairs;             // the pair tables on the device, made on first use
} hx_form;

// ---- Sizes

static inline int hx_side_modes(const hx_form_side *side) { return __builtin_popcount(side->evaluated); }
static inline int hx_side_nodes(const hx_form_side *side) { return (int)side->restriction->element_nodes; }
static inline bool hx_side_is_tensor(const hx_form_side *side) { return side->basis && !side->basis->dense; }

static inline int hx_side_points(const hx_form_side *side) {
  return side->basis ? hx_basis_element_points(side->basis) : hx_side_nodes(side);
}

static inline int64_t hx_side_length(const hx_form_side *side) {
  return side->restriction->length * (side->components / side->restriction->components);
}

// The number that the basis's mode has on this side, or -1.
static inline int hx_side_number(const hx_form_side *side, int mode) {
  return side->evaluated >> mode & 1 ? __builtin_popcount(side->evaluated & ((1U << mode) - 1)) : -1;
}

// The entry of the side's vector that a component of a local node, element * nodes + node, stands for.
static inline int64_t hx_side_entry(const hx_form_side *side, int component, int64_t local) {
  return side->restriction->offsets[local] + component * side->restriction->component_stride;
}

// The same in a global vector, for a restriction with global numbers.
static inline int64_t hx_side_global_entry(const hx_form_side *side, int component, int64_t local) {
  const hx_restriction *r = side->restriction;
  if (!r->sharing) return hx_side_entry(side, component, local);
  const hx_home home = hx_home_of(r->sharing, hx_rank(r->object.context), r->offsets[local]);
  return hx_global_entry(r->sharing, home, side->components, component);
}

static inline int64_t hx_side_global_length(const hx_form_side *side) {
  const hx_restriction *r = side->restriction;
  return r->sharing ? side->components * r->sharing->first_nodes[hx_ranks(r->object.context)]
                    : hx_side_length(side);
}

static inline int64_t hx_form_elements(const hx_form *form) { return form->side->restriction->elements; }

// The components that D tells apart.
static inline int hx_form_blocks(const hx_form *form, int side) {
  return form->shared ? 1 : form->side[side].components;
}

static inline int hx_form_block_size(const hx_form *form) {
  return hx_side_nodes(&form->side[HX_OUT]) * hx_side_nodes(&form->side[HX_IN]);
}

static inline hx_device *hx_form_device(const hx_form *form) {
  return form->side->restriction->object.context->device;
}

// ---- Construction

// The modes to evaluate, for a side that needs these.
unsigned hx_modes_to_evaluate(const hx_basis *basis, unsigned needed);

// Starts a form whose precision, sides and sharing are set: takes references, and leaves D undeclared.
void hx_form_open(hx_form *form);

// Where planes holds an entry, by the modes of the bases.
int32_t *hx_form_entry(const hx_form *form, int block_out, int block_in, int mode_out, int mode_in);
int64_t hx_form_entries(const hx_form *form);

// Declares the entries of built-in terms.
void hx_form_declare_terms(const hx_form *form, int terms);

// Ends it, once D is declared.
void hx_form_finish(hx_form *form);

void hx_form_release(hx_form *form); // all but the factors and the job

// ---- Use

// Where the planes of a pair of components start, or -1 if D does not couple them.
int64_t hx_form_block(const hx_form *form, int component_out, int component_in);

// Those planes, for bases that are not dense.
hx_mode_planes hx_form_mode_planes(const hx_form *form, int64_t block);

const void *hx_form_tables(hx_form *form, int side, bool by_node);

// The batch of a range that starts `done` elements into it, for elements of `size` entries.
hx_batch hx_form_batch(const hx_form *form, hx_batch range, int64_t size, int64_t done);

// out (+)= A in or A' in, at the entries that some element holds. Masked rows are the identity's.
void hx_form_apply(hx_workspace *workspace, hx_form *form, hx_action action, const bool *mask, const void *in,
                   void *out);

// One block of the oriented element matrices of a range: out[element][row][column], `stride` apart.
void hx_form_matrices(hx_workspace *workspace, hx_form *form, int64_t block, hx_batch range, void *out,
                      int64_t stride);

// out (+)= the diagonal.
void hx_form_diagonal(hx_form *form, bool add, void *out);

#endif
