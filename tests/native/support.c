#include "support.h"
#include "emulator/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static scratch_path folder, log_path; // "" unless a test was set up

// The objects of a run. After a failure the later calls are refused, and the first message is kept.
typedef struct {
  hx_context *context;
  hx_precision precision;
  outcome outcome;
  hx_vector *vectors[5];
  int count;
} trial;

static void note(trial *t, hx_status status) {
  if (t->outcome.status != HX_SUCCESS || status == HX_SUCCESS) return;
  t->outcome.status = status;
  snprintf(t->outcome.message, sizeof t->outcome.message, "%s", hx_context_message(t->context));
}

static hx_vector *random_vector(trial *t, int64_t length) {
  void *values = test_calloc((size_t)length + 1, sizeof(double));
  for (int64_t i = 0; i < length; i++) {
    const double value = (double)(XXH3_64bits_withSeed(&i, sizeof i, (uint64_t)t->count) >> 11) * 0x1p-52 - 1;
    if (t->precision == HX_F64) ((double *)values)[i] = value;
    else ((float *)values)[i] = (float)value;
  }
  hx_vector **vector = &t->vectors[t->count++];
  note(t, hx_vector_create(t->context, t->precision, length, vector));
  note(t, hx_vector_write(*vector, values));
  test_free(values);
  return *vector;
}

// The input is the first vector, and the output the second.
static void perform(trial *t, work w, hx_space *space) {
  const int64_t points = hx_space_points(space), nodes = (int64_t)w.elements * w.nodes * w.nodes * w.nodes;
  if (w.kind == CONVECT) {
    const int64_t length = points * (w.fields ? w.fields : 1);
    hx_vector *u = random_vector(t, length), *du = random_vector(t, length), *velocity[3];
    for (int r = 0; r < 3; r++) velocity[r] = random_vector(t, points);
    note(t, hx_space_convect(space, velocity, 1, &u, &du));
  } else if (w.kind == HELMHOLTZ || w.kind == SOLVE) {
    hx_operator *op = NULL;
    const hx_helmholtz_options options = {.diffusion = 1, .mass = 2, .precision = w.precision};
    note(t, hx_operator_helmholtz(space, &options, &op));
    hx_vector *in = random_vector(t, hx_space_nodes(space)), *out = random_vector(t, hx_space_nodes(space));
    const hx_cg_options cg = {op, .preconditioner = w.preconditioner, .max_iterations = 6};
    const hx_status status =
        w.kind == SOLVE ? hx_cg_solve(&cg, 1, &in, &out, NULL) : hx_operator_act(op, w.action, in, out);
    note(t, status == HX_NOT_CONVERGED ? HX_SUCCESS : status);
    hx_release(op);
  } else if (w.kind == FORM) {
    hx_form *form = NULL;
    note(t, hx_form_create(space, w.form, &(hx_form_options){.precision = w.precision}, &form));
    const int64_t unknowns = form ? hx_form_length(form, NULL) : 0,
                  results = form ? hx_form_length(form, "f") : 0;
    hx_vector *u = random_vector(t, unknowns), *f = random_vector(t, results < 0 ? unknowns : results);
    for (int k = 2; k <= 3 && t->outcome.status == HX_SUCCESS; k++) {
      note(t, hx_form_set(form, "k", 1, &(double){k}));
      note(t, results < 0 ? hx_form_residual(form, u, f) : hx_form_evaluate(form, "f", u, f));
    }
    hx_release(form);
  } else {
    const int64_t lengths[] = {nodes, w.kind == GRADIENT ? 3 * points : points};
    const bool transposed = w.action >= HX_TRANSPOSE;
    const hx_vector *in = random_vector(t, lengths[transposed]);
    note(t, (w.kind == GRADIENT ? hx_basis_gradient : hx_basis_interpolate)(
                hx_space_basis(space), &(hx_basis_apply_options){w.elements, .action = w.action}, in,
                random_vector(t, lengths[!transposed])));
  }
  snprintf(t->outcome.strategy, sizeof t->outcome.strategy, "%s", hx_context_strategy(t->context));
}

static void read_back(trial *t) {
  for (int n = 0; n < 2; n++) {
    const size_t length = (size_t)hx_vector_length(t->vectors[n]);
    double *values = test_calloc(length, sizeof *values);
    note(t, hx_vector_read(t->vectors[n], values));
    if (n == 0) t->outcome.first_input = values[0];
    else t->outcome.bits = XXH3_64bits(values, length * sizeof *values);
    test_free(values);
  }
}

outcome run(const char *backend, work w) {
  if (*log_path.text) remove(log_path.text);
  trial t = {.precision = w.precision};
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  note(&t, hx_context_create(backend, &t.context));
  snprintf(t.outcome.description, sizeof t.outcome.description, "%s", hx_context_description(t.context));
  const hx_box_options box = {{w.elements, 1, 1}, w.curved ? w.nodes - 1 : 1, .warp = 0.1};
  const hx_space_options options = {
      .degree = w.nodes - 1, .points = w.points, .quadrature = w.kind == CONVECT ? HX_LOBATTO : HX_GAUSS};
  note(&t, hx_mesh_box(t.context, &box, &mesh));
  note(&t, hx_space_create(mesh, &options, &space));
  if (space) perform(&t, w, space);
  if (t.outcome.status == HX_SUCCESS) read_back(&t);
  while (t.count) hx_release(t.vectors[--t.count]);
  hx_release(space);
  hx_release(mesh);
  hx_release(t.context);
  return t.outcome;
}

outcome run_exactly(const char *backend, work w) {
  const outcome expected = run("ref", w), got = run(backend, w);
  assert_string_equal(expected.message, "");
  assert_string_equal(got.message, "");
  assert_int_equal(got.bits, expected.bits);
  return got;
}

int events(const char *start) {
  FILE *log = fopen(log_path.text, "r");
  if (!log) return -1;
  int count = 0;
  for (char line[256]; fgets(line, sizeof line, log);) count += strncmp(line, start, strlen(start)) == 0;
  fclose(log);
  return count;
}

int64_t blocks_launched(void) {
  FILE *log = fopen(log_path.text, "r");
  int64_t blocks = 0;
  for (char line[256]; log && fgets(line, sizeof line, log);)
    if (strncmp(line, "launch ", strlen("launch ")) == 0) blocks += strtol(strrchr(line, ' '), NULL, 10);
  if (log) fclose(log);
  return blocks;
}

void assert_holds(const char *text, const char *part) {
  if (!strstr(text, part)) fail_msg("\"%s\" does not hold \"%s\"", text, part);
}

int set_up(void **state) {
  (void)state;
  hx_report report = {0};
  folder = scratch_create(&report);
  log_path = scratch_file(&folder, "log");
  setenv("HEXACT_EMULATOR_LOG", log_path.text, 1);
  setenv("HEXACT_CACHE_DIR", scratch_file(&folder, "not/yet/made").text, 1);
  unsetenv("HEXACT_EMULATOR_EDIT");
  unsetenv("HEXACT_STRATEGY");
  unsetenv("HEXACT_TUNE");
  return !hx_ok(&report);
}

int tear_down(void **state) {
  (void)state;
  scratch_remove(&folder);
  return 0;
}
