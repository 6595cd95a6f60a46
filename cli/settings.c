// The options --set NAME=VALUE[,VALUE]..., which change a form's params.
#include "solve.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static hx_form_item find_param(const domain *d, hx_form *form, const char *name) {
  char known[1024] = "";
  for (int i = 0; i < hx_form_items(form); i++) {
    hx_form_item item;
    require(d->context, hx_form_get_item(form, i, &item));
    if (item.kind != HX_FORM_PARAM) continue;
    if (strcmp(item.name, name) == 0) return item;
    const size_t used = strlen(known);
    snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", item.name);
  }
  refuse("--set: %s has no param '%s'; it has %s", d->request->form, name, *known ? known : "none");
}

// Passes the letter, if it is the next but for blanks.
static bool take(const char **text, char letter) {
  *text += strspn(*text, " \t");
  if (**text != letter) return false;
  ++*text;
  return true;
}

// These two read from one cursor into the other, and move both on.
static bool read_number(const char **text, double **values) {
  char *end = NULL;
  const double value = strtod(*text, &end);
  if (end == *text || !isfinite(value)) return false;
  *text = end;
  *(*values)++ = value;
  return true;
}

static bool read_vector(const char **text, int length, double **values) {
  for (int i = 0; i < length; i++)
    if (!take(text, i == 0 ? '[' : ',') || !read_number(text, values)) return false;
  return take(text, ']');
}

static bool read_value(const char **text, const hx_form_item *param, double **values) {
  if (param->rank == 0) return read_number(text, values);
  if (param->rank == 1) return read_vector(text, param->extents[0], values);
  for (int row = 0; row < param->extents[0]; row++)
    if (!take(text, row == 0 ? '[' : ',') || !read_vector(text, param->extents[1], values)) return false;
  return take(text, ']');
}

static _Noreturn void refuse_values(const hx_form_item *param, const char *text) {
  char shape[64] = "a finite number";
  if (param->rank == 1)
    snprintf(shape, sizeof shape, "a vector of %d numbers, as in [1,0]", param->extents[0]);
  if (param->rank == 2)
    snprintf(shape, sizeof shape, "a %d x %d matrix, as in [[1,0],[0,1]]", param->extents[0],
             param->extents[1]);
  refuse("--set: %s takes %s, or several with commas between, not '%s'", param->name, shape, text);
}

// Returns how many values the text lists.
static int read_values(const char *text, hx_precision precision, tensor *param) {
  double *next = param->values = allocate((int64_t)strlen(text), sizeof *next);
  const char *rest = text;
  int count = 0;
  do {
    if (!read_value(&rest, &param->item, &next)) refuse_values(&param->item, text);
    count++;
  } while (take(&rest, ','));
  if (!take(&rest, '\0')) refuse_values(&param->item, text);
  for (const double *value = param->values; value < next; value++) require_range("--set", *value, precision);
  return count;
}

settings parse_settings(const domain *d, hx_form *form) {
  const text_list texts = d->request->settings;
  settings s = {
      .params = allocate(texts.count, sizeof *s.params), .count = texts.count, .listing = -1, .solves = 1};
  for (int n = 0; n < s.count; n++) {
    char *name = texts.items[n], *equals = strchr(name, '=');
    if (!equals) refuse("--set must be NAME=VALUE, not '%s'", name);
    *equals = '\0';
    for (int earlier = 0; earlier < n; earlier++)
      if (strcmp(texts.items[earlier], name) == 0)
        refuse("--set gives %s twice; to solve for both values, list them with a comma", name);
    s.params[n].item = find_param(d, form, name);
    const int count = read_values(equals + 1, d->request->precision, &s.params[n]);
    if (count == 1) continue;
    if (s.listing >= 0)
      refuse("only one --set may list values, but %s and %s do", texts.items[s.listing], name);
    s.listing = n;
    s.solves = count;
  }
  return s;
}

static tensor in_solve(const settings *s, int n, int solve) {
  const tensor *all = &s->params[n];
  return (tensor){all->item, all->values + (n == s->listing ? solve * all->item.length : 0)};
}

void apply_settings(const domain *d, const settings *s, int solve, hx_form *form) {
  for (int n = 0; n < s->count; n++) {
    const tensor param = in_solve(s, n, solve);
    require(d->context, hx_form_set(form, param.item.name, (int)param.item.length, param.values));
  }
}

void put_settings(record *out, const settings *s, int solve) {
  tensor *params = allocate(s->count, sizeof *params);
  for (int n = 0; n < s->count; n++) params[n] = in_solve(s, n, solve);
  put_tensors(out, "set", params, s->count);
  free(params);
}

void free_settings(settings *s) {
  for (int n = 0; n < s->count; n++) free(s->params[n].values);
  free(s->params);
}
