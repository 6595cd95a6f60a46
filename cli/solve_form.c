// hexact solve --form: the user's residual = 0, by Newton's method, with every unknown in the one space.
#include "solve.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const domain *d;
  hx_form *form;
  hx_form_item *items;
  int item_count;
  int64_t components; // of all the unknowns
  hx_vector *u;       // NULL if there is none
  bool converged;     // of the last solve
} problem;

static const char *read_text(const char *path) {
  enum { LONGEST = 1 << 22 }; // past the library's own limit, which then has the last word
  FILE *file = fopen(path, "rb");
  if (!file) refuse("cannot read %s: %s", path, strerror(errno));
  static char text[LONGEST + 1];
  const size_t length = fread(text, 1, LONGEST, file);
  if (ferror(file)) refuse("cannot read %s: %s", path, strerror(errno));
  fclose(file);
  if (strlen(text) < length) refuse("%s holds a NUL byte, as UTF-16 does: save the form as UTF-8 text", path);
  share_first_text(text, LONGEST + 1); // only the first rank has standard input
  return text;
}

static int count_items(const problem *p, hx_form_kind kind) {
  int count = 0;
  for (int i = 0; i < p->item_count; i++) count += p->items[i].kind == kind;
  return count;
}

static problem set_up(const domain *d) {
  const solve_request *request = d->request;
  problem p = {.d = d};
  const char *text = read_text(request->form);
  const hx_status status =
      hx_form_create(d->space, text, &(hx_form_options){.precision = request->precision}, &p.form);
  if (status == HX_ERROR_ARGUMENT) refuse("%s: %s", request->form, cause_of(d->context));
  require(d->context, status);

  p.item_count = hx_form_items(p.form);
  if (p.item_count == 0) refuse("%s declares no unknown and no result", request->form);
  p.items = allocate(p.item_count, sizeof *p.items);
  for (int i = 0; i < p.item_count; i++) {
    hx_form_item *item = &p.items[i];
    require(d->context, hx_form_get_item(p.form, i, item));
    if (item->kind == HX_FORM_UNKNOWN) p.components += (int64_t)item->extents[0] * item->extents[1];
    if (item->kind == HX_FORM_NODAL_FIELD || item->kind == HX_FORM_POINT_FIELD ||
        item->kind == HX_FORM_ELEMENT_FIELD)
      refuse("%s: the field '%s' is unbound, and only a program can bind it; for the command, make it a "
             "param or an expression",
             request->form, item->name);
  }
  if (request->output && p.components == 0 && count_items(&p, HX_FORM_NODAL_RESULT) == 0)
    refuse("%s has no unknown and no `nodes` result for --output to write", request->form);
  if (request->probes.count && p.components == 0)
    refuse("%s has no unknown for --probe to read", request->form);
  const int64_t least_vectors = 8;
  require_memory(d->context, (double)(least_vectors * p.components * d->share.all_nodes) *
                                 (double)entry_size(request->precision));
  if (p.components > 0) p.u = new_vector(d->context, request->precision, hx_form_length(p.form, NULL));
  return p;
}

static hx_status run_newton(const problem *p, hx_newton_result *result) {
  const solve_request *request = p->d->request;
  const int named = request->preconditioner;
  const hx_newton_options options = {.preconditioner = (hx_preconditioner)(named < 0 ? 0 : named),
                                     .unpreconditioned = named == HX_PRECONDITIONER_NONE,
                                     .rtol = fmax(request->rtol, DBL_MIN), // 0 would ask for the default
                                     .max_iterations = request->max_iterations,
                                     .monitor = progress_is_shown() ? show_convergence : NULL,
                                     .user = &(convergence){"Newton step", .rtol = request->rtol}};
  return hx_form_solve(p->form, &options, p->u, result);
}

// If the result is not finite, a warning says what made it so; but a failed solve has given its own cause.
static hx_vector *evaluate(const problem *p, const hx_form_item *item) {
  hx_context *context = p->d->context;
  hx_vector *result = new_vector(context, p->d->request->precision, item->length);
  require(context, hx_form_evaluate(p->form, item->name, p->u, result));
  const hx_status status = p->converged ? hx_form_check_finite(p->form, item->name, p->u) : HX_SUCCESS;
  if (status == HX_NOT_FINITE) warn("in the result %s: %s", item->name, cause_of(context));
  else require(context, status);
  return result;
}

// The global results, in the order of the text. Returns their number.
static int evaluate_outputs(const problem *p, tensor *outputs) {
  int count = 0;
  for (const hx_form_item *item = p->items; item < p->items + p->item_count; item++) {
    if (item->kind != HX_FORM_GLOBAL_RESULT) continue;
    hx_vector *result = evaluate(p, item);
    outputs[count++] = (tensor){*item, read_doubles(p->d->context, result)};
    hx_release(result);
  }
  return count;
}

static tensor *probe_first_unknown(const problem *p) {
  for (const hx_form_item *item = p->items; item < p->items + p->item_count; item++)
    if (item->kind == HX_FORM_UNKNOWN) return read_probes(p->d, *item, p->u);
  return NULL;
}

// A file has one list of names, so a result that is called like an unknown becomes "NAME (result)" there.
static char *name_in_file(const problem *p, const hx_form_item *field) {
  bool is_taken = false;
  for (const hx_form_item *item = p->items; item < p->items + p->item_count; item++)
    is_taken |= item != field && item->kind == HX_FORM_UNKNOWN && strcmp(item->name, field->name) == 0;
  const size_t size = strlen(field->name) + sizeof " (result)";
  char *name = allocate(1, size);
  snprintf(name, size, "%s%s", field->name, is_taken ? " (result)" : "");
  return name;
}

// The unknowns, and then the `nodes` results.
static char *write_fields(const problem *p) {
  char **names = (char **)allocate(p->item_count, sizeof *names);
  hx_vector **values = (hx_vector **)allocate(p->item_count, sizeof(hx_vector *));
  int count = 0;
  for (int results = 0; results < 2; results++)
    for (const hx_form_item *item = p->items; item < p->items + p->item_count; item++) {
      if (item->kind != (results ? HX_FORM_NODAL_RESULT : HX_FORM_UNKNOWN)) continue;
      names[count] = name_in_file(p, item);
      values[count++] =
          results ? evaluate(p, item) : new_view(p->d->context, p->u, item->start, item->length);
    }
  char *file =
      write_output(p->d, &(hx_named_fields){.count = count, .names = (const char **)names, .values = values});
  while (count-- > 0) {
    free(names[count]);
    hx_release(values[count]);
  }
  free((void *)names);
  free((void *)values);
  return file;
}

// One solve, from the last one's u, and its report.
static void solve_and_report(problem *p, const settings *s, int solve, double start_seconds) {
  const domain *d = p->d;
  apply_settings(d, s, solve, p->form);
  if (p->u && solve == 0) require(d->context, hx_form_start(p->form, p->u));
  const double ready = wall_seconds();
  hx_newton_result result = {0};
  const bool converged = p->converged = !p->u || has_converged(d->context, run_newton(p, &result));
  const double done = wall_seconds();

  tensor *outputs = allocate(p->item_count, sizeof *outputs);
  const int output_count = evaluate_outputs(p, outputs);
  tensor *probes = probe_first_unknown(p);
  const double integral = p->u ? integrate(d, p->u) : 0;
  uint64_t digest = 0;
  if (p->u) require(d->context, hx_restriction_digest(hx_space_restriction(d->space), p->u, &digest));

  // A failure replaces neither a good file nor the solution for an earlier value of a list.
  const char *path = d->request->output;
  const bool is_worth_writing = converged || (solve == 0 && result.last_residual < result.first_residual);
  char *file = path && is_worth_writing ? write_fields(p) : NULL;
  if (path && !file) remark("%s was left as it is, since this solve failed", path);
  relay_warnings(d->context);
  const double residual = converged && result.last_residual == 0 ? 0 : result.last_residual / result.rhs_norm;
  if (converged) check_residual(d->request, residual);

  record out = {.json = d->request->json, .indent = 4};
  put_domain(&out, d, result.preconditioner, p->components);
  put_text(&out, "form", d->request->form);
  put_settings(&out, s, solve);
  put_integer(&out, "newton_iterations", result.steps);
  put_integer(&out, "iterations", result.iterations);
  put_truth(&out, "converged", converged);
  put_real(&out, "residual", residual);
  put_real(&out, "integral", integral);
  put_tensors(&out, "outputs", outputs, output_count);
  put_tensor_list(&out, "probes", probes, d->request->probes.count);
  put_digest(&out, "digest", digest);
  put_measurement(&out, "setup_seconds", ready - start_seconds);
  put_measurement(&out, "solve_seconds", done - ready);
  if (file) put_text(&out, "output", file);
  put_warnings(&out);
  end_record(&out);
  for (int n = 0; n < output_count; n++) free(outputs[n].values);
  free(outputs);
  free(probes);
  free(file);
}

bool solve_form(const domain *d, double start_seconds) {
  problem p = set_up(d);
  settings s = parse_settings(d, p.form);
  for (int solve = 0; solve == 0 || (p.converged && solve < s.solves); solve++) {
    if (solve > 0 && !d->request->json) putchar('\n');
    solve_and_report(&p, &s, solve, solve == 0 ? start_seconds : wall_seconds());
  }
  free_settings(&s);
  free(p.items);
  hx_release(p.u);
  hx_release(p.form);
  return p.converged;
}
