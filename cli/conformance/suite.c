// The table of operations, and the runner.
#include "suite.h"
#include "cases.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  const char *name;
  case_function *run;
  int shapes[LEVELS];
  suite_level large_from; // the least level at which some shapes also run on a million values
} operation;

// A case that calls note_strategy is run under each strategy.
static const operation operations[] = {
    {"fill", fill_case, {2, 4, 8}, LEVEL_CI},
    {"copy", copy_case, {2, 4, 8}, LEVEL_CI},
    {"multiply", multiply_case, {2, 4, 8}, LEVEL_CI},
    {"gather", gather_case, {4, 8, 24}, LEVEL_FULL},
    {"scatter", scatter_case, {4, 8, 24}, LEVEL_FULL},
    {"scatter-add", scatter_add_case, {4, 8, 24}, LEVEL_FULL},
    {"orient", orient_case, {2, 6, 18}, LEVEL_FULL},
    {"interpolate", interpolate_case, {2, 10, 40}, LEVEL_FULL},
    {"gradient", gradient_case, {2, 12, 60}, LEVEL_FULL},
    {"dense", dense_case, {2, 8, 24}, LEVELS},
    {"weights", weights_case, {4, 8, 20}, LEVELS},
    {"geometry", geometry_case, {2, 6, 18}, LEVEL_FULL},
    {"operator", operator_case, {5, 22, 269}, LEVEL_FULL},
    {"diagonal", diagonal_case, {3, 10, 60}, LEVELS},
    {"hub", hub_case, {1, 2, 6}, LEVELS},
    {"own-operator", own_operator_case, {2, 8, 40}, LEVELS},
    {"dense-operator", dense_operator_case, {2, 7, 14}, LEVEL_FULL},
    {"dense-diagonal", dense_diagonal_case, {3, 7, 14}, LEVELS},
    {"coo", coo_case, {4, 10, 80}, LEVEL_FULL},
    {"csr", csr_case, {2, 6, 24}, LEVELS},
    {"convect", convect_case, {2, 6, 30}, LEVEL_FULL},
    {"space-convect", space_convect_case, {2, 7, 30}, LEVEL_FULL},
    {"product", product_case, {4, 14, 28}, LEVEL_CI},
    {"dot", dot_case, {6, 28, 70}, LEVEL_QUICK},
    {"direction", direction_case, {4, 14, 28}, LEVEL_CI},
    {"residual", residual_case, {6, 14, 42}, LEVEL_QUICK},
    {"solution", solution_case, {4, 11, 22}, LEVEL_CI},
    {"solve", solve_case, {2, 4, 12}, LEVELS},
    {"multigrid", multigrid_case, {1, 2, 6}, LEVELS},
    {"random-form", random_form_case, {2, 3, 30}, LEVELS},
    {"gallery", gallery_case, {7, 7, 28}, LEVELS},
    {"program", program_case, {2, 13, 26}, LEVEL_FULL},
    {"elementary", elementary_case, {2, 2, 8}, LEVEL_FULL},
};

// To record them anew: build/tests/conformance ref --digests > cli/conformance/digests.inc
static const struct {
  const char *operation;
  int arithmetic_version;
  uint64_t digest;
} recorded[] = {
#include "digests.inc"
};

// The first finds the strategies that a shape has. The last is for every LARGE_PERIOD-th shape.
static const variant variants[] = {{7, DATA_PLAIN, .packed = true},
                                   {130, DATA_POISONED, .skewed = true},
                                   {33, DATA_TINY, .packed = false},
                                   {3, DATA_PLAIN, .staged = true},
                                   {2, DATA_TINY, .skewed = true, .packed = true},
                                   {1, DATA_PLAIN, .skewed = true},
                                   {0, DATA_PLAIN, .packed = false},
                                   {LARGE, DATA_PLAIN, .packed = true}};
enum { LARGE_PERIOD = 17, PINNABLE = 3, MAX_PINS = 256 };

const char *const strategy_names[STRATEGIES] = {"point",    "slab",        "matrix",  "fused",
                                                "compiled", "interpreted", "composed"};

bool suite_failed_probe(const hx_context *context) {
  return strstr(hx_context_message(context), "fails the probe") != NULL;
}

const char *suite_operation(int index) { return index < COUNT(operations) ? operations[index].name : NULL; }

// The runs of one shape.
typedef struct {
  const suite_plan *plan;
  const operation *operation;
  hx_context *ref, *tested;
  suite_tally tally;
  int shape, variant;
  trial expected, got;
  struct {
    char pin[32], ran_as[32];
    bool failed;
  } pins[MAX_PINS]; // each gave a kernel that the others did not
  int pin_count;
} runner;

static bool start(const runner *r, trial *t, hx_context *context, const char *pin) {
  *t = (trial){.context = context,
               .pin = pin,
               .shape = r->shape,
               .shape_seed = (r->plan->seed << 32) + r->shape,
               .case_seed = (r->plan->seed << 32) + r->shape * COUNT(variants) + r->variant,
               .variant = variants[r->variant],
               .budget = (int[LEVELS]){12000, 6000, 40000}[r->plan->level], // ci is for slow devices
               .precision = r->shape % 2 ? HX_F32 : HX_F64};
  if (t->variant.elements == LARGE) t->variant.skewed = r->shape % 2;
  return trial_run(t, r->operation->run);
}

static void report(runner *r, const trial *t) {
  static const char *const data_names[] = {"plain", "tiny", "Inf and NaN", "wide"};
  char text[1024], strategy[96] = "";
  if (*t->pin || *t->strategy)
    snprintf(strategy, sizeof strategy, ", pin \"%s\", ran as \"%s\"", t->pin, t->strategy);
  snprintf(text, sizeof text, "%s, shape %d (%s, %s; %s data%s%s%s): %s", r->operation->name, r->shape,
           t->precision == HX_F64 ? "f64" : "f32", t->label, data_names[t->variant.data],
           t->variant.staged ? ", staged" : "", t->variant.skewed ? ", unaligned" : "", strategy, t->failure);
  r->tally.failures++;
  r->plan->failure(hx_context_backend(t->context), text);
}

// Runs the current case on the tested back end. Until the next, r->got says what it ran as.
static bool passes(runner *r, const char *pin) {
  const bool passed =
      start(r, &r->got, r->tested, pin) && trial_agrees(&r->got, &r->expected, &r->tally.values);
  trial_release(&r->got);
  r->tally.cases++;
  return passed;
}

// Keeps the pin for the other variants if it gives a new kernel. Returns whether the back end followed it.
static bool try_pin(runner *r, const char *pin) {
  const bool passed = passes(r, pin);
  const char *ran_as = r->got.strategy;
  int n = 0;
  while (n < r->pin_count && strcmp(ran_as, r->pins[n].ran_as) != 0) n++;
  const bool known = n < r->pin_count || n == MAX_PINS, reported = n < r->pin_count && r->pins[n].failed;
  if (!passed && !reported) report(r, &r->got);
  if (!known) {
    snprintf(r->pins[n].pin, sizeof r->pins->pin, "%s", pin);
    snprintf(r->pins[n].ran_as, sizeof r->pins->ran_as, "%s", ran_as);
    r->pins[r->pin_count++].failed = !passed;
    for (int s = 0; s < STRATEGIES; s++)
      r->tally.kernels[s] += strncmp(ran_as, strategy_names[s], strlen(strategy_names[s])) == 0;
  }
  return strchr(pin, ':') ? strcmp(ran_as, pin) == 0 : strncmp(ran_as, pin, strlen(pin)) == 0;
}

static void find_pins(runner *r) {
  r->pin_count = 0;
  try_pin(r, "");
  for (int s = 0; s < PINNABLE && *r->expected.strategy; s++) {
    bool followed = try_pin(r, strategy_names[s]);
    for (int n = 0; r->plan->candidates && followed; n++) {
      char pin[32];
      snprintf(pin, sizeof pin, "%s:%d", strategy_names[s], n);
      followed = try_pin(r, pin);
    }
  }
}

// Below the full level, a pin on one launch shape takes every third variant, each in its own turn.
static void repeat_pins(runner *r) {
  for (int n = 0; n < r->pin_count; n++) {
    if (r->plan->level < LEVEL_FULL && strchr(r->pins[n].pin, ':') && (n + r->variant) % 3) continue;
    if (r->pins[n].failed || passes(r, r->pins[n].pin)) continue;
    r->pins[n].failed = true;
    report(r, &r->got);
  }
}

static void run_shape(runner *r) {
  const bool large = r->plan->level >= r->operation->large_from && r->shape % LARGE_PERIOD == 0;
  bool sound = true;
  for (r->variant = 0; sound && r->variant < COUNT(variants) - !large; r->variant++) {
    sound = start(r, &r->expected, r->ref, "");
    if (sound) {
      r->tally.digest += trial_digest(&r->expected);
      (r->variant == 0 ? find_pins : repeat_pins)(r);
    } else {
      report(r, &r->expected);
    }
    trial_release(&r->expected);
  }
}

static void check_digest(runner *r) {
  uint64_t digest = 0;
  for (int n = 0; n < COUNT(recorded); n++)
    if (recorded[n].arithmetic_version == hx_arithmetic_version() &&
        strcmp(recorded[n].operation, r->operation->name) == 0)
      digest = recorded[n].digest;
  if (digest == r->tally.digest) return;
  char text[160];
  snprintf(text, sizeof text,
           "%s has the digest %016" PRIx64 ", but arithmetic version %d recorded %016" PRIx64,
           r->operation->name, r->tally.digest, hx_arithmetic_version(), digest);
  r->tally.failures++;
  r->plan->failure("ref", text);
}

suite_tally suite_run(const suite_plan *plan, int index, hx_context *ref, hx_context *tested) {
  runner r = {.plan = plan, .operation = &operations[index], .ref = ref, .tested = tested};
  const int shapes = r.operation->shapes[plan->level];
  for (r.shape = 0; r.shape < shapes; r.shape++) {
    if (plan->shards && r.shape % plan->shards != plan->shard % plan->shards) continue;
    if (plan->progress) plan->progress(hx_context_backend(tested), r.operation->name, r.shape, shapes);
    run_shape(&r);
  }
  if (plan->level == LEVEL_QUICK && plan->shards <= 1 && !plan->seed &&
      strcmp(hx_context_backend(tested), "ref") == 0)
    check_digest(&r);
  return r.tally;
}

void suite_add(suite_tally *total, const suite_tally *part) {
  total->cases += part->cases;
  total->values += part->values;
  total->failures += part->failures;
  total->digest += part->digest;
  for (int s = 0; s < STRATEGIES; s++) total->kernels[s] += part->kernels[s];
}

void suite_list_strategies(const suite_tally *tally, char *text, size_t size) {
  *text = '\0';
  for (int s = 0; s < STRATEGIES; s++) {
    const size_t used = strlen(text);
    if (tally->kernels[s])
      snprintf(text + used, size - used, "%s%s %" PRId64, used ? ", " : "", strategy_names[s],
               tally->kernels[s]);
  }
}
