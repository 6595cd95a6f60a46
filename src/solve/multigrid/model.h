// What multigrid knows of an operator: its terms, the space under them, and the size of its elements'
// matrices.
#ifndef HX_SOLVE_MULTIGRID_MODEL_H
#define HX_SOLVE_MULTIGRID_MODEL_H

#include "core/operator/coarser.h"
#include "core/operator/operator.h"

typedef struct {
  hx_operator *op; // which holds the hierarchy, and so outlives it
  int first;       // the term whose restriction has every element
  hx_space *space; // of those elements; NULL if no term knows their geometry
  int dimension, components;
  bool has_formulas, is_built_in; // some term, and every term
  bool is_symmetric;              // for certain, by its patterns
} hx_model;

hx_model hx_model_of(hx_operator *op);

// The terms in the order of every level: `first`, and then round from there.
static inline hx_term *hx_model_term(const hx_model *model, int n) {
  return model->op->terms[(model->first + n) % model->op->count];
}

static inline const hx_field *hx_term_field(const hx_term *term) { return term->side[HX_OUT].field; }
static inline const hx_field *hx_model_field(const hx_model *model) {
  return hx_term_field(hx_model_term(model, 0));
}

// One with no basis has the nodes of the first, if it passes the check.
static inline const hx_basis *hx_model_basis(const hx_model *model, const hx_term *term) {
  return hx_term_field(term)->basis ? hx_term_field(term)->basis : hx_model_field(model)->basis;
}

// Whether every component has a second derivative along every axis, in some term.
bool hx_model_diffuses(const hx_model *model);

// means[element][pair]: of those entries of D over the weights, the components and the terms on cells. `on`
// is the operator or a coarser self on the same elements. They last until the call ends, and are NULL after a
// failure.
double *hx_model_means(const hx_model *model, const hx_operator *on, int count, const hx_mode_pair pairs[]);

// Rectangular elements that are like the true ones, in units in which a typical one's matrix is of size 1.
// Floats then serve whatever the caller's units.
typedef struct {
  int exponent;   // the operator is 2^this in those units
  float *factors; // [element][dimension + 1]: the means of K[r][r] and of M, until the call ends
} hx_boxes;

hx_boxes hx_model_boxes(const hx_model *model, const hx_operator *on); // collective

// ---- survey.c

// The geometry, by the edges at each element's first corner. With no space, the elements are cubes of size 1.
typedef struct {
  double elements,
      cubes;      // of all ranks: how many there are, and how many cubes of its shortest edge would fill each
  double stretch; // the mean ratio of an element's longest edge to its shortest
  double shear;   // the mean ratio of the product of its edges to its volume
  double size;    // the mean exponent of its longest
} hx_survey;

hx_survey hx_model_survey(const hx_model *model); // collective

// ---- scope.c

// Whether a hierarchy can be built, as far as this rank can tell. If not, the report says why.
bool hx_model_check(hx_report *report, const hx_model *model);

#endif
