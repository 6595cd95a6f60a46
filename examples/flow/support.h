// The one context, and errors that end the program.
#ifndef HEXACT_EXAMPLE_SUPPORT_H
#define HEXACT_EXAMPLE_SUPPORT_H

#include <hexact.h>

#include <err.h>
#include <stdlib.h>

extern hx_context *context;
extern int rank; // of this process under MPI, and otherwise 0

static inline void check(hx_status status) {
  if (status != HX_SUCCESS) errx(EXIT_FAILURE, "%s", hx_context_message(context));
}

static inline hx_vector *new_vector(int64_t length) {
  hx_vector *vector = NULL;
  check(hx_vector_create(context, HX_F64, length, &vector));
  return vector;
}

static inline hx_form *new_form(hx_space *space, const char *text) {
  hx_form *form = NULL;
  check(hx_form_create(space, text, NULL, &form));
  return form;
}

static inline hx_form_item item_of(const hx_form *form, int index) {
  hx_form_item item;
  check(hx_form_get_item(form, index, &item));
  return item;
}

static inline hx_vector *borrow(double *values, int64_t length) {
  hx_vector *vector = NULL;
  check(hx_vector_borrow(context, HX_F64, length, HX_HOST, values, &vector));
  return vector;
}

static inline void evaluate(hx_form *form, const char *name, const hx_vector *u, double *values) {
  hx_vector *result = borrow(values, hx_form_length(form, name));
  check(hx_form_evaluate(form, name, u, result));
  hx_release(result);
}

// The list ends with NULL.
static inline void release_all(void *const handles[]) {
  for (int n = 0; handles[n]; n++) hx_release(handles[n]);
}

#endif
