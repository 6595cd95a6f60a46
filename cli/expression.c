// Expressions in the options of the built-in equation. Each is evaluated as a form of one statement.
#include "solve.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A form's error is "line 1, column N: CAUSE", above the statement. The user wrote only what follows its
// first `start` characters, so the statement is left out, and the column counted from there.
static _Noreturn void refuse_expression(const coefficient *c, const char *error, long start) {
  static const char place[] = "line 1, column ";
  char *cause = (char *)error, at[48] = "";
  if (strncmp(error, place, strlen(place)) == 0) {
    const long column = strtol(error + strlen(place), &cause, 10) - start;
    if (column > 0) snprintf(at, sizeof at, "at column %ld, ", column);
    cause += strspn(cause, ": ");
  }
  refuse("%s must be a number or an expression in x, y and z, not '%s': %s%.*s", c->option, c->expression, at,
         (int)strcspn(cause, "\n"), cause);
}

// `where` is "points" or "nodes". The user's text comes last and keeps to one line, so it can add no
// statement.
static hx_vector *evaluate(const domain *d, const coefficient *c, const char *where) {
  if (strpbrk(c->expression, "\r\n")) refuse("%s must be on one line", c->option);
  const size_t size = strlen(c->expression) + 32;
  char *text = allocate(1, size);
  const long start = snprintf(text, size, "%s f: %s", where, c->expression) - (long)strlen(c->expression);
  hx_form *form = NULL;
  const hx_status status =
      hx_form_create(d->space, text, &(hx_form_options){.precision = d->request->precision}, &form);
  free(text);
  if (status == HX_ERROR_ARGUMENT) refuse_expression(c, cause_of(d->context), start);
  require(d->context, status);

  hx_form_item result;
  require(d->context, hx_form_get_item(form, 0, &result));
  if (result.rank > 0) refuse("%s must be a scalar, not '%s'", c->option, c->expression);
  hx_vector *values = new_vector(d->context, d->request->precision, result.length);
  require(d->context, hx_form_evaluate(form, "f", NULL, values));
  hx_release(form);
  return values;
}

// Refuses, on all ranks, a value that is not finite or is below `least`. With marks, the others do not count.
static void check_values(const domain *d, const coefficient *c, const double *values, double least,
                         const bool *marks) {
  const int64_t count = marks ? d->nodes : hx_space_points(d->space);
  int64_t bad = 0;
  while (bad < count && ((marks && !marks[bad]) || (isfinite(values[bad]) && values[bad] >= least))) bad++;
  char found[160] = "";
  if (bad < count) snprintf(found, sizeof found, "%g", isnan(values[bad]) ? (double)NAN : values[bad]);
  const bool is_here = *found;
  share_first_text(found, sizeof found);
  if (!*found) return;

  hx_vector *coordinates = new_vector(d->context, HX_F64, d->info.dimension * count);
  require(d->context,
          hx_space_geometry(d->space, marks ? HX_NODE_COORDINATES : HX_POINT_COORDINATES, coordinates));
  double *x = read_doubles(d->context, coordinates), at[3] = {0};
  for (int i = 0; is_here && i < d->info.dimension; i++) at[i] = x[i * count + bad];
  free(x);
  hx_release(coordinates);
  char place[96] = "";
  if (is_here) snprintf(place, sizeof place, "(%g, %g, %g)", at[0], at[1], at[2]);
  share_first_text(place, sizeof place);
  refuse("%s must be finite%s, but '%s' is %s at %s", c->option, least == 0 ? " and at least 0" : "",
         c->expression, found, place);
}

hx_vector *expression_at_points(const domain *d, const coefficient *c, double least) {
  hx_vector *vector = evaluate(d, c, "points");
  double *values = read_doubles(d->context, vector);
  check_values(d, c, values, least, NULL);
  free(values);
  return vector;
}

double *expression_at_nodes(const domain *d, const coefficient *c, const bool *marks) {
  hx_vector *vector = evaluate(d, c, "nodes");
  double *values = read_doubles(d->context, vector);
  hx_release(vector);
  check_values(d, c, values, -DBL_MAX, marks);
  return values;
}

void integrate_expression(const domain *d, const coefficient *c, hx_vector *b) {
  hx_vector *f = expression_at_points(d, c, -DBL_MAX);
  hx_form *load = NULL;
  require(d->context, hx_form_create(d->space, "test v\n field f at points\n residual: f * v",
                                     &(hx_form_options){.precision = d->request->precision}, &load));
  require(d->context, hx_form_bind(load, "f", f));
  require(d->context, hx_form_residual(load, NULL, b));
  hx_release(load);
  hx_release(f);
}
