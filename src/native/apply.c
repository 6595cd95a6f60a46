// The host's side of kernels/apply_*.cu, and the ordered sum that follows it.
#include "native/native.h"

// As many as leave each processor a few rounds of blocks, but two at least, so that small problems run, and
// test, the same code.
static int batches_a_block(const hx_native *native, int64_t batches) {
  const int64_t share = batches / (64 * (int64_t)native->target.processors);
  return share < 2 ? 2 : share > 16 ? 16 : (int)share;
}

static hx_driver_kernel *kernel_of(hx_native *native, const hx_task *task, const hx_candidate *candidate) {
  hx_recipe recipe = hx_recipe_of(task, candidate);
  recipe.file = recipe.name = candidate->strategy == HX_POINT ? "apply_point" : "apply_slab";
  return hx_kernel_for(native, &recipe);
}

static void launch(hx_native *native, hx_precision precision, const hx_apply_job *job,
                   const hx_candidate *candidate, hx_driver_kernel *kernel, void *out) {
  const hx_tensor *t = &job->tensor;
  const int64_t all_batches = hx_divide_up(job->field.elements, candidate->elements);
  const int batches = candidate->depth > 1 ? batches_a_block(native, job->field.components * all_batches) : 1;
  hx_tensor_arguments arguments;
  arguments.apply = (hx_apply_arguments){.elements = (int)job->field.elements,
                                         .batches = batches,
                                         .component_stride = job->field.component_stride,
                                         .factor_stride = job->factor_stride,
                                         .components = job->field.components,
                                         .diffusion = job->physics.diffusion,
                                         .mass = job->physics.mass,
                                         .offsets = job->field.offsets,
                                         .echoes = job->field.echoes,
                                         .mask = job->field.mask,
                                         .positions = t->positions.device,
                                         .weights = t->weights.device,
                                         .geometry = job->factors ? job->factors : job->multilinear,
                                         .in = job->field.in,
                                         .local = job->field.local,
                                         .out = out};
  if (job->direction) arguments.apply.direction = *job->direction;
  hx_attach_tables(&arguments, sizeof arguments.apply, t, precision);
  hx_launch_kernel(native, kernel, job->field.components * hx_divide_up(all_batches, batches), &arguments);
  hx_scatter_job sum = hx_local_sum_of(&job->field);
  sum.out = out;
  hx_launch_scatter(native, precision, &sum);
}

static void run(hx_native *native, const hx_task *task, const hx_candidate *candidate,
                void *const outputs[]) {
  launch(native, task->precision, task->job, candidate, kernel_of(native, task, candidate), outputs[0]);
}

static const char *kind_of(const hx_apply_job *job) {
  static const char *const kinds[2][3] = {{"mass", "diffusion", "collocated diffusion"},
                                          {"stored mass", "stored diffusion", "stored collocated diffusion"}};
  if (job->tensor.dimension < 3) return "";
  return kinds[job->factors != NULL][job->physics.pattern == HX_MASS    ? 0
                                     : job->tensor.interpolation.device ? 1
                                                                        : 2];
}

static void offer_slabs(const hx_native *native, hx_task *task, const hx_apply_job *job) {
  static const struct {
    int threads, resident_threads;
  } blocks[] = {{128, 512}, {128, 768}, {128, 1024}, {64, 512}, {256, 512}, {256, 768}, {128, 384}};
  const int d = job->tensor.dimension, points = job->tensor.points, columns = hx_power(points, d - 1);
  const int real = (int)hx_real_size(task->precision), column_bytes = points * real;
  const int map_rounds = job->factors ? 0 : (int)hx_divide_up(hx_multilinear_size(d), columns);
  for (int depth = 1; depth <= 2; depth++)
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
      // The more threads a processor holds, the fewer registers each has for its column.
      const int resident = blocks[i].resident_threads;
      if (column_bytes > (resident > 768 ? 40 : resident > 512 ? 72 : INT32_MAX)) continue;
      if (column_bytes < 56 && resident < 512) continue;
      const int elements = blocks[i].threads > columns ? blocks[i].threads / columns : 1;
      const int threads = elements * columns;
      const int reals =
          2 * points + map_rounds * threads + 1 + (d == 3 ? 2 : 1) * HX_BUFFER_SIZE(d, points, threads, real);
      hx_offer(native, task,
               (hx_candidate){HX_SLAB, threads, elements, reals * real, resident, .depth = depth});
    }
}

// An element must fit in one thread's registers, three times over if the pattern takes its gradient.
static void offer_points(const hx_native *native, hx_task *task, const hx_apply_job *job) {
  static const struct {
    int threads, resident_threads;
  } blocks[] = {{64, 256}, {64, 384}, {64, 512}, {64, 768}, {128, 256}, {128, 512}};
  const hx_tensor *t = &job->tensor;
  if (t->dimension < 3 || job->factors || t->points > (job->physics.pattern == HX_MASS ? 4 : 3)) return;
  const int bytes =
      (HX_PITCH(hx_power(t->nodes, 3)) + hx_multilinear_size(3)) * (int)hx_real_size(task->precision);
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
    const int threads = blocks[i].threads;
    hx_offer(native, task,
             (hx_candidate){HX_POINT, threads, threads, threads * bytes,
                            .resident_threads = blocks[i].resident_threads});
  }
}

static hx_task task_of(const hx_native *native, hx_precision precision, const hx_apply_job *job) {
  const hx_tensor *t = &job->tensor;
  const int d = t->dimension, width = t->nodes > t->points ? t->nodes : t->points;
  hx_task task = {.precision = precision,
                  .kind = kind_of(job),
                  .width = width,
                  .shape = {"apply", "apply", .precision = precision},
                  .points = job->field.components * job->field.elements * hx_power(width, d),
                  .job = job,
                  .output_count = 1,
                  .output_lengths = {job->field.length},
                  .outputs = {job->field.out},
                  .run = run};
  hx_define_tensor(&task.shape, t, sizeof(hx_apply_arguments));
  hx_define(&task.shape, "HX_PATTERN", job->physics.pattern);
  hx_define(&task.shape, "HX_STORED", job->factors != NULL);
  hx_define(&task.shape, "HX_MASKED", job->field.mask != NULL);
  hx_define(&task.shape, "HX_PRIVATE_INTERIORS", job->field.surface_nodes != 0);
  hx_define(&task.shape, "HX_ADD", job->field.add && job->field.surface_nodes);
  hx_define(&task.shape, "HX_ECHOES", job->field.echoes && job->factors); // they spare memory, but add a wait
  hx_define(&task.shape, "HX_DIRECTION", job->direction != NULL);
  hx_define(&task.shape, "HX_SCALED", job->direction && job->direction->scale);

  offer_slabs(native, &task, job);
  offer_points(native, &task, job);
  return task;
}

// ---- The plan

// Each action has its own kernel.
typedef struct {
  hx_plan plan;
  hx_precision precision;
  hx_choice choices[2][2][2];   // [transposed pattern][add][masked]
  hx_choice on_direction[2][2]; // [scaled][masked]
} apply_plan;

static hx_choice *choice_for(apply_plan *plan, const hx_apply_job *job) {
  const bool masked = job->field.mask != NULL;
  if (job->direction) return &plan->on_direction[job->direction->scale != NULL][masked];
  return &plan->choices[job->physics.pattern == HX_CONVECTION_TRANSPOSED][job->field.add][masked];
}

static void apply(hx_device *device, const hx_apply_job *job) {
  hx_native *native = (hx_native *)device;
  apply_plan *plan = (apply_plan *)job->plan;
  hx_choice *c = choice_for(plan, job);
  if (!hx_is_current(native, c)) {
    const hx_task task = task_of(native, plan->precision, job);
    const hx_candidate candidate = hx_choose(native, &task);
    hx_keep_choice(native, c, candidate, kernel_of(native, &task, &candidate));
  }
  launch(native, plan->precision, job, &c->candidate, c->kernel, job->field.out);
  hx_note_candidate(native, &c->candidate);
}

hx_plan *hx_native_plan_apply(hx_native *native, hx_precision precision, const hx_apply_job *job) {
  const hx_tensor *t = &job->tensor;
  if (t->dimension > 1 && (!t->collocated || t->points < t->nodes)) return NULL;
  if (job->field.elements > INT32_MAX / 2) return NULL; // the kernel counts a little past the end, in an int
  const hx_task task = task_of(native, precision, job);
  if (task.candidate_count == 0) return NULL;
  // Only `slab` makes a direction, and smaller elements would make each entry too many times.
  const bool makes_direction = t->nodes > 3 && task.candidates[task.candidate_count - 1].strategy == HX_SLAB;
  const hx_plan start = {.run = apply, .leaves_local = true, .makes_direction = makes_direction};
  hx_plan *plan = hx_plan_make(&native->device, sizeof(apply_plan), start);
  if (plan) ((apply_plan *)plan)->precision = precision;
  return plan;
}
