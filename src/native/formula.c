#include "native/formula.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

// In the order in which they are asked.
static const hx_formula_kernel *const kernels[] = {&hx_tensor_formula_kernel, &hx_dense_formula_kernel};

enum { MOST_TOTALS = 16 }; // each takes a thread 8 registers

typedef struct {
  hx_plan plan;
  hx_precision precision;
  const hx_formula_kernel *kind;
  hx_choice choice; // adding and masks are left to the run, so one kernel serves every job
  int array_count;
  struct {
    int number, planes; // in the job, and how many of them the program reaches
    bool is_written;
  } arrays[HX_MAX_ARRAYS]; // those in memory
  hx_code code;            // renumbered
  hx_instruction instructions[];
} formula_plan;

// ---- The program, on the arrays of kernels/arguments.h

static int planes_of(int count, const hx_nodal_planes *fields) {
  int planes = 0;
  for (int f = 0; f < count; f++) planes += fields[f].field.components * hx_mode_count(&fields[f].basis);
  return planes;
}

// Whether the instruction names a mode of these fields. It then names it in `array`.
static bool renumber_mode(hx_instruction *now, int count, const hx_nodal_planes *fields, short array) {
  int plane = 0;
  for (const hx_nodal_planes *p = fields; p < fields + count; p++)
    for (int c = 0; c < p->field.components; c++)
      for (int n = 0; n < hx_mode_count(&p->basis); n++, plane++)
        if (now->array == p->array && now->plane == p->plane + c * p->component_step + n * p->mode_step) {
          now->array = array;
          now->plane = plane;
          return true;
        }
  return false;
}

static void renumber_in_memory(formula_plan *plan, hx_instruction *now) {
  int n = 0;
  while (n < plan->array_count && plan->arrays[n].number != now->array) n++;
  if (n == plan->array_count) plan->arrays[plan->array_count++].number = now->array;
  if (plan->arrays[n].planes <= now->plane) plan->arrays[n].planes = now->plane + 1;
  plan->arrays[n].is_written = now->operation == HX_OP_STORE;
  now->array = (short)(HX_FIRST_IN_MEMORY + n);
}

static void renumber(formula_plan *plan, const hx_formula_job *job) {
  plan->code = job->program.code;
  plan->code.host = plan->instructions;
  for (int n = 0; n < plan->code.length; n++) {
    hx_instruction *now = &plan->instructions[n];
    *now = job->program.code.host[n];
    if (now->operation != HX_OP_LOAD && now->operation != HX_OP_STORE) continue;
    if (job->jacobian.coefficients && now->array == job->jacobian.array) now->array = HX_JACOBIAN;
    else if (job->totals.kind && now->array == job->totals.array) now->array = HX_TERMS;
    else if (!renumber_mode(now, job->input_count, job->inputs, HX_MODES_IN) &&
             !renumber_mode(now, job->output_count, job->outputs, HX_MODES_OUT))
      renumber_in_memory(plan, now);
  }
  plan->code.hash = XXH3_64bits(plan->instructions, (size_t)plan->code.length * sizeof(hx_instruction));
}

// ---- Launching

static size_t common_bytes(const formula_plan *plan, const hx_formula_job *job) {
  return sizeof(hx_formula_head) + (size_t)(hx_field_count(job) + 1) * sizeof(hx_field_arguments) +
         (size_t)(plan->array_count + 1) * sizeof(hx_plane_array);
}

static hx_formula formula_of(const hx_native *native, const formula_plan *plan, const hx_formula_job *job) {
  return (hx_formula){native, plan->precision, job, HX_MAX_ARGUMENT_BYTES - common_bytes(plan, job)};
}

// What the job writes: its fields, its arrays in memory, and its totals.
static void list_outputs(const formula_plan *plan, const hx_formula_job *job, hx_task *task) {
  const hx_program_job *program = &job->program;
  for (int f = 0; f < job->output_count; f++)
    hx_add_output(task, job->outputs[f].field.out, job->outputs[f].field.length);
  for (int n = 0; n < plan->array_count; n++) {
    const hx_plane_array *array = &program->arrays[plan->arrays[n].number];
    if (plan->arrays[n].is_written)
      hx_add_output(task, (void *)array->data,
                    1 + (plan->arrays[n].planes - 1) * array->plane_stride +
                        (program->elements - 1) * array->element_stride +
                        (program->points - 1) * array->point_stride);
  }
  const size_t reals =
      job->totals.kind == HX_TOTAL_SUM ? sizeof(hx_binned) / hx_real_size(plan->precision) : 1;
  if (job->totals.kind) hx_add_output(task, job->totals.values, job->totals.planes * (int64_t)reals);
}

// With `outputs` in place of those that list_outputs gives.
static void launch(hx_native *native, const hx_formula_job *job, const hx_candidate *candidate,
                   hx_driver_kernel *kernel, void *const outputs[]) {
  const formula_plan *plan = (const formula_plan *)job->plan;
  const int elements = (int)job->program.elements;
  union {
    hx_formula_head head;
    char bytes[HX_MAX_ARGUMENT_BYTES];
  } arguments = {.head = {elements, job->jacobian.coefficients, job->jacobian.positions.device,
                          .meeting = native->meeting}};
  char *end = arguments.bytes + sizeof arguments.head;
  void *const *output = outputs;
  for (int n = 0; n < hx_field_count(job); n++, end += sizeof(hx_field_arguments)) {
    const hx_stage_field *f = &hx_field_of(job, n)->field;
    const hx_field_arguments field = {f->component_stride,
                                      elements,
                                      f->add,
                                      f->offsets,
                                      f->echoes,
                                      f->mask,
                                      f->in,
                                      f->local,
                                      .out = n < job->input_count ? NULL : *output++};
    memcpy(end, &field, sizeof field);
  }
  end += sizeof(hx_field_arguments);
  for (int n = 0; n < plan->array_count; n++, end += sizeof(hx_plane_array)) {
    hx_plane_array array = job->program.arrays[plan->arrays[n].number];
    if (plan->arrays[n].is_written) array.data = *output++;
    memcpy(end, &array, sizeof array);
  }
  const hx_formula formula = formula_of(native, plan, job);
  plan->kind->attach(&formula, arguments.bytes + common_bytes(plan, job));

  int64_t blocks = hx_divide_up(elements, candidate->elements);
  if (job->totals.kind) {
    const int most = hx_sum_blocks(native) * 2 / (job->totals.planes < 2 ? 2 : job->totals.planes);
    if (blocks > most) blocks = most;
    arguments.head.totals = *output;
  }
  hx_launch_kernel(native, kernel, blocks, &arguments);
  for (int f = 0; f < job->output_count; f++) {
    hx_scatter_job sum = hx_local_sum_of(&job->outputs[f].field);
    sum.out = outputs[f];
    hx_launch_scatter(native, plan->precision, &sum);
  }
}

// ---- Choosing

typedef struct {
  hx_task task;
  char declarations[HX_FORMULA_DECLARATIONS + 48 * HX_MAX_ARRAYS];
} formula_task;

static hx_driver_kernel *kernel_of(hx_native *native, const formula_task *t, const hx_candidate *candidate) {
  const hx_formula_job *job = t->task.job;
  const formula_plan *plan = (const formula_plan *)job->plan;
  hx_recipe recipe = hx_recipe_of(&t->task, candidate);
  recipe.file = recipe.name = plan->kind->names[candidate->strategy];
  const int for_totals = job->totals.kind ? (candidate->threads + 1) * (int)sizeof(hx_binned) : 0;
  if (recipe.shared_bytes < for_totals) recipe.shared_bytes = for_totals;
  return hx_kernel_with(native, &recipe, &(hx_inlined){t->declarations, &plan->code, &job->program.code});
}

static void run(hx_native *native, const hx_task *task, const hx_candidate *candidate,
                void *const outputs[]) {
  launch(native, task->job, candidate, kernel_of(native, (const formula_task *)task, candidate), outputs);
}

static void declare(const formula_plan *plan, const hx_formula_job *job, char *text) {
  const hx_total_kind kind = job->totals.kind;
  text += sprintf(
      text,
      "#define HX_FIELDS %d\n#define HX_IN_PLANES %d\n#define HX_OUT_PLANES %d\n#define HX_TOTALS %d\n"
      "#define HX_EXTREME (%d)\n#define HX_ARRAYS %d\n#define HX_ARRAY_STRIDES",
      hx_field_count(job), planes_of(job->input_count, job->inputs),
      planes_of(job->output_count, job->outputs), kind ? job->totals.planes : 0,
      (kind == HX_TOTAL_GREATEST) - (kind == HX_TOTAL_LEAST), plan->array_count);
  for (int n = 0; n < plan->array_count; n++) {
    const hx_plane_array *array = &job->program.arrays[plan->arrays[n].number];
    text += sprintf(text, " {%d, %" PRId64 "},", array->element_stride != 0, array->point_stride);
  }
  stpcpy(text, "\n");
}

static void describe(const hx_native *native, const formula_plan *plan, const hx_formula_job *job,
                     formula_task *t) {
  t->task = (hx_task){.precision = plan->precision,
                      .shape = {"formula", "formula", .precision = plan->precision},
                      .points = job->program.elements * job->program.points,
                      .job = job,
                      .run = run};
  list_outputs(plan, job, &t->task);
  *t->declarations = '\0';
  const hx_formula formula = formula_of(native, plan, job);
  plan->kind->describe(&formula, &t->task, t->declarations);
  declare(plan, job, strchr(t->declarations, '\0'));
  const uint64_t hash = XXH3_64bits_withSeed(t->declarations, strlen(t->declarations), plan->code.hash);
  hx_define(&t->task.shape, "HX_FORMULA", (int64_t)(hash >> 1)); // so that the shape tells formulas apart
}

static void run_formula(hx_device *device, const hx_formula_job *job) {
  hx_native *native = (hx_native *)device;
  formula_plan *plan = (formula_plan *)job->plan;
  hx_choice *choice = &plan->choice;
  formula_task t;
  if (hx_is_current(native, choice)) {
    t.task.output_count = 0;
    list_outputs(plan, job, &t.task);
  } else {
    describe(native, plan, job, &t);
    const hx_candidate candidate = hx_choose(native, &t.task);
    hx_keep_choice(native, choice, candidate, kernel_of(native, &t, &candidate));
  }
  launch(native, job, &choice->candidate, choice->kernel, t.task.outputs);
  hx_note_candidate(native, &choice->candidate);
}

// ---- The plan

static bool fits(const formula_plan *plan, const hx_formula_job *job) {
  int outputs = job->output_count + (job->totals.kind != HX_TOTAL_NONE);
  for (int n = 0; n < plan->array_count; n++) outputs += plan->arrays[n].is_written;
  return outputs <= HX_MAX_OUTPUTS && common_bytes(plan, job) < HX_MAX_ARGUMENT_BYTES;
}

hx_plan *hx_native_plan_formula(hx_native *native, hx_precision precision, const hx_formula_job *job) {
  if (job->program.elements > INT32_MAX / 2) return NULL; // a kernel counts a little past the end, in an int
  if (job->totals.kind && job->totals.planes > MOST_TOTALS) return NULL;
  formula_plan *plan = (formula_plan *)hx_plan_make(
      &native->device, sizeof *plan + (size_t)job->program.code.length * sizeof(hx_instruction),
      (hx_plan){.run_formula = run_formula, .leaves_local = true});
  if (!plan) return NULL;
  plan->precision = precision;
  renumber(plan, job);
  for (size_t n = 0; n < sizeof kernels / sizeof(hx_formula_kernel *) && fits(plan, job); n++) {
    formula_task t;
    plan->kind = kernels[n];
    describe(native, plan, job, &t);
    if (t.task.candidate_count) return &plan->plan;
  }
  hx_plan_release(&plan->plan);
  return NULL;
}
