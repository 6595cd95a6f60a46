// Forms, for the tests of the form object.
#ifndef HEXACT_TESTS_CORE_FORM_SUPPORT_H
#define HEXACT_TESTS_CORE_FORM_SUPPORT_H

#include "support.h"

static inline hx_form *form_with(hx_space *space, const char *text, hx_form_options options) {
  hx_form *form = NULL;
  ok(hx_form_create(space, text, &options, &form));
  return keep(form);
}

static inline hx_form *form_of(hx_space *space, const char *text) {
  return form_with(space, text, (hx_form_options){0});
}

static inline hx_vector *undefined(hx_precision precision, int64_t length) {
  hx_vector *vector = vector_of(precision, length, NULL);
  ok(hx_vector_fill(vector, (double)NAN));
  return vector;
}

static inline hx_vector *residual_of(hx_form *form, const hx_vector *u) {
  hx_vector *residual = undefined(hx_vector_precision(u), hx_vector_length(u));
  ok(hx_form_residual(form, u, residual));
  return residual;
}

static inline hx_vector *result_of(hx_form *form, const char *name, const hx_vector *u) {
  hx_vector *result = undefined(hx_vector_precision(u), hx_form_length(form, name));
  ok(hx_form_evaluate(form, name, u, result));
  return result;
}

static inline hx_operator *jacobian_of(hx_form *form, const hx_vector *u) {
  hx_operator *jacobian = NULL;
  ok(hx_form_linearize(form, u, &jacobian));
  return keep(jacobian);
}

#endif
