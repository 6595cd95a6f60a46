// The little that the examples share.
#ifndef HEXACT_EXAMPLE_H
#define HEXACT_EXAMPLE_H

#include <hexact.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static hx_context *context;

// Every call returns a status, and the context keeps the cause of a failure.
static inline void check(hx_status status) {
  if (status == HX_SUCCESS) return;
  fprintf(stderr, "%s: %s\n", hx_status_name(status), context ? hx_context_message(context) : "no context");
  exit(EXIT_FAILURE);
}

// Zeros in the context's memory, which on a GPU back end is the device's.
static inline hx_vector *new_vector(int64_t length) {
  hx_vector *vector = NULL;
  check(hx_vector_create(context, HX_F64, length, &vector));
  return vector;
}

// A view of our own array. It works on every back end.
static inline hx_vector *borrow(double *array, int64_t length) {
  hx_vector *vector = NULL;
  check(hx_vector_borrow(context, HX_F64, length, HX_HOST, array, &vector));
  return vector;
}

// The text of the file that the command line names. It lasts until the next call.
static inline const char *read_form(int argc, char **argv) {
  static char text[1 << 14];
  FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
  if (!file) {
    fprintf(stderr, "Usage: %s FILE.form\n", argv[0]);
    exit(EXIT_FAILURE);
  }
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  return text;
}

// A form's global result that is a scalar.
static inline double scalar_result(hx_form *form, const char *name, const hx_vector *u) {
  double value = 0;
  hx_vector *result = borrow(&value, 1);
  check(hx_form_evaluate(form, name, u, result));
  hx_release(result);
  return value;
}

// Releases a list of handles that ends with NULL. Their order does not matter.
static inline void release_all(void *const handles[]) {
  for (int i = 0; handles[i]; i++) hx_release(handles[i]);
}

static inline void expect_near(double value, double expected, double tolerance) {
  if (fabs(value - expected) <= tolerance) return;
  fprintf(stderr, "got %.17g, expected %.17g\n", value, expected);
  exit(EXIT_FAILURE);
}

#endif
