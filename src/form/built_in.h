// The operators, functions and known names of the language. docs/arithmetic.md has the order of each.
#ifndef HX_FORM_BUILT_IN_H
#define HX_FORM_BUILT_IN_H

#include "form/unroll.h"

// Checks the shapes of its operands, and unrolls itself. Its own entry is u->step->built_in.
typedef hx_tensor hx_rule(hx_unroller *u, const hx_tensor *a);

typedef struct hx_built_in {
  const char *name;
  hx_rule *apply;
  int count;              // of operands; a known name has none
  hx_operation operation; // for a rule that serves several
  unsigned uses;          // HX_USES_*
} hx_built_in;

// Each table ends with a NULL name. An index is the operator `[`.
extern const hx_built_in hx_operators[], hx_functions[], hx_matrix_functions[], hx_geometric_names[];

// ---- For the rules

static inline const char *hx_rule_name(const hx_unroller *u) { return u->step->built_in->name; }

// Refuses the operands, and shows their shapes: `dot` takes WANTED, not a scalar and a vector of 3.
hx_tensor hx_refuse_shapes(hx_unroller *u, const hx_tensor *a, const char *wanted);

// Whether a value of this many entries is allowed. If not, it is refused.
static inline bool hx_fits(hx_unroller *u, int64_t entries) {
  return HX_REQUIRE(u->report, entries <= HX_MAX_ENTRIES, "a value may have at most %d entries",
                    HX_MAX_ENTRIES);
}

// The entry's operation on scalars, and on the entries of values of one shape.
hx_rule hx_on_scalars, hx_on_entries;

// a_0 b_0, then one fma a term.
hx_wire hx_inner_product(hx_builder *builder, int count, const hx_wire *a, int a_stride, const hx_wire *b,
                         int b_stride);

// Of a matrix a[n][n]: returns the determinant, and fills cofactors[n][n].
hx_wire hx_cofactor_matrix(hx_builder *builder, int n, const hx_wire *a, hx_wire *cofactors);

#endif
