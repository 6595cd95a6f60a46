// A form is a short text that says what happens at one point: a weak residual, Dirichlet values, and results
// such as integrals. Entry i of the residual R(u) is the integral of the text's `residual` with basis
// function i as the test. R and its exact Jacobian dR/du have the same bits on every back end.
// docs/forms.md has the language. This solves -div(k grad u) = exp(u), and integrates u:
//
//     hx_form_create(space, "unknown u\n test v\n param k = 1\n"
//                           "residual: k * dot(grad(u), grad(v)) - exp(u) * v\n"
//                           "fix u on boundary: 0\n integral total: u", NULL, &form);
//     hx_vector_create(context, HX_F64, hx_form_length(form, NULL), &u);
//     hx_form_solve(form, NULL, u, NULL);
//     hx_vector_create(context, HX_F64, 1, &values);
//     hx_form_evaluate(form, "total", u, values);
//
// A vector u holds the unknowns end to end, in the order of their declarations, each as [component][node]. A
// residual holds the tests likewise. A matrix has its components by rows. A form with no unknown takes NULL
// for u.
#ifndef HEXACT_FORM_H
#define HEXACT_FORM_H

#include "common.h"

HX_BEGIN_DECLARATIONS

typedef struct {
  hx_precision precision;
  // Puts the unknown, test, nodal field or `nodes` result names[n] on spaces[n], which must have the elements
  // and points of the form's own space.
  int count;
  const char *const *names; // [count]
  hx_space *const *spaces;  // [count]
} hx_form_options;

HX_API hx_status hx_form_create_sized(hx_space *space, const char *text, const hx_form_options *options,
                                      size_t size, hx_form **form);
static inline hx_status hx_form_create(hx_space *space, const char *text, const hx_form_options *options,
                                       hx_form **form) {
  return hx_form_create_sized(space, text, options, sizeof *options, form);
}

typedef enum {
  HX_FORM_UNKNOWN = 0,
  HX_FORM_TEST,
  HX_FORM_PARAM,
  HX_FORM_NODAL_FIELD,   // [component][node]
  HX_FORM_POINT_FIELD,   // [component][element][point]
  HX_FORM_ELEMENT_FIELD, // [component][element]
  HX_FORM_GLOBAL_RESULT, // [component]: an integral, a maximum or a minimum
  HX_FORM_NODAL_RESULT,  // [component][node]
  HX_FORM_POINT_RESULT   // [component][element][point]
} hx_form_kind;

// Something that the text declares. Its pointers are valid while the form lives.
typedef struct {
  const char *name;
  hx_form_kind kind;
  int rank, extents[2];  // a scalar, a vector or a matrix; unused extents are 1
  int64_t start, length; // of its entries: in u or the residual, or from 0 in a vector of its own
  hx_space *space;
} hx_form_item;

// The items, in the order of the text.
HX_API int hx_form_items(const hx_form *form);
HX_API hx_status hx_form_get_item_sized(const hx_form *form, int index, hx_form_item *item, size_t size);
static inline hx_status hx_form_get_item(const hx_form *form, int index, hx_form_item *item) {
  return hx_form_get_item_sized(form, index, item, sizeof *item);
}

// The length of the result of that name, or else of any other item; -1 if there is none. NULL stands for u.
HX_API int64_t hx_form_length(const hx_form *form, const char *name);

// Changes a param, with no new compile.
HX_API hx_status hx_form_set(hx_form *form, const char *name, int count,
                             const double *values /* [count], host */);

// Reads a param, as the form's precision holds it.
HX_API hx_status hx_form_get(hx_form *form, const char *name, int count, double *values /* [count], host */);

// Gives a field its values. The vector is not copied: it is retained, and read at each call.
HX_API hx_status hx_form_bind(hx_form *form, const char *name, hx_vector *values);

// u = the `start` values, or 0. It leaves the `fix` values to hx_form_solve, which carries them into the
// interior: a jump at the boundary could turn a solid's elements inside out.
HX_API hx_status hx_form_start(hx_form *form, hx_vector *u);

// For a scheme with operators of its own: sets the fixed entries of u to their values, and leaves the rest.
HX_API hx_status hx_form_fix(hx_form *form, hx_vector *u);

// Marks those entries of u, on the host, while the form lives. NULL if the form has no `fix`.
HX_API const bool *hx_form_mask(const hx_form *form);

// A fixed row holds u - g.
HX_API hx_status hx_form_residual(hx_form *form, const hx_vector *u, hx_vector *residual);

HX_API hx_status hx_form_evaluate(hx_form *form, const char *name, const hx_vector *u, hx_vector *result);

// The calls above pass a NaN or Inf on, as any arithmetic does. This one looks for its source, in the result
// of that name, or for NULL in the residual and then the Jacobian. If there is one it returns HX_NOT_FINITE,
// and the message names the statement and the element.
HX_API hx_status hx_form_check_finite(hx_form *form, const char *name, const hx_vector *u);

// The Jacobian at u, with the params and fields as they are now. It is an ordinary operator, whose mask is
// the fixed entries.
HX_API hx_status hx_form_linearize(hx_form *form, const hx_vector *u, hx_operator **jacobian);

// Moves a Jacobian to a new u, and to its form's present params and fields. On device memory it allocates
// nothing, though cpu may compile once. The operator's sums and CSR matrices see the change too.
HX_API hx_status hx_operator_set_state(hx_operator *jacobian, const hx_vector *u);

HX_END_DECLARATIONS

#endif
