// Runs a form's programs at one made-up point of a skewed element, whose data are hashes of what they stand
// for.
#ifndef HX_TESTS_LANGUAGE_SUPPORT_H
#define HX_TESTS_LANGUAGE_SUPPORT_H

#include "form/lower.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum { DEGREE = 4, MOST_OUTPUTS = 256 };

extern const double element_jacobian[3][3]; // [r][i]
extern const double point_weight;

// All zeros is the plain point. Faces have the reference normal -e_0.
typedef struct point {
  double step;      // the unknowns move by this times the direction
  double offset[3]; // the point moves by this in the reference element, on which nodal values are linear
  bool is_at_rest;  // the unknowns are 0 instead
  const struct point *kept_at; // where the kept values were made, if not here
} point;

double nodal_value(int item, int component, int mode);
double direction(int item, int component, int mode);

typedef struct {
  int count, kept; // outputs, and the planes that were kept for them
  double at[MOST_OUTPUTS];
  hx_writing writes[MOST_OUTPUTS];
} results;

// These fail the test on an error.
hx_script *parse_as(const char *text, int dimension, hx_precision precision);
static inline hx_script *parse(const char *text, int dimension) { return parse_as(text, dimension, HX_F64); }
results run_request(const hx_script *script, hx_request request, point where);

// A place counts as faces if it says so, or starts with `boundary`.
bool is_on_faces(const hx_script *script, int statement);

// The last statement of a text, alone. The request needs only its purpose.
results run_last(const char *text, int dimension, hx_request request, point where);

// An expression, after the declarations of `prelude`.
extern const char prelude[];
results value_of(const char *expression, int dimension, point where);

// 0 if it was left out.
double coefficient(const results *r, int item, int component, int mode);

void expect_close(double value, double expected, double tolerance, const char *what);

#endif
