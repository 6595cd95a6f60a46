// The host's side of kernels/basis.cu.
#include "native/native.h"

static void run(hx_native *native, const hx_task *task, const hx_candidate *candidate,
                void *const outputs[]) {
  const hx_basis_job *job = task->job;
  const hx_strides in = job->transpose ? job->point_strides : job->node_strides;
  const hx_strides out = job->transpose ? job->node_strides : job->point_strides;
  hx_tensor_arguments arguments;
  arguments.basis = (hx_basis_arguments){.elements = job->elements,
                                         .in_element = in.element,
                                         .in_component = in.component,
                                         .out_element = out.element,
                                         .out_component = out.component,
                                         .direction = job->point_strides.direction,
                                         .components = job->components,
                                         .in = job->in,
                                         .out = outputs[0]};
  hx_attach_tables(&arguments, sizeof arguments.basis, &job->tensor, task->precision);
  const hx_recipe recipe = hx_recipe_of(task, candidate);
  hx_launch(native, &recipe, job->components * hx_divide_up(job->elements, candidate->elements), &arguments);
}

static int64_t output_extent(const hx_basis_job *job) {
  const hx_tensor *t = &job->tensor;
  const hx_strides out = job->transpose ? job->node_strides : job->point_strides;
  const int directions = job->gradient && !job->transpose ? t->dimension : 1;
  return hx_power(job->transpose ? t->nodes : t->points, t->dimension) + (job->elements - 1) * out.element +
         (job->components - 1) * out.component + (directions - 1) * out.direction;
}

bool hx_native_basis(hx_native *native, hx_precision precision, const hx_basis_job *job) {
  static const char *const kinds[2][2][2] = {
      {{"2D interpolation", "2D interpolation'"}, {"2D gradient", "2D gradient'"}},
      {{"3D interpolation", "3D interpolation'"}, {"3D gradient", "3D gradient'"}}};
  const hx_tensor *t = &job->tensor;
  const int d = t->dimension, width = t->nodes > t->points ? t->nodes : t->points;
  hx_task task = {.precision = precision,
                  .kind = kinds[d == 3][job->gradient][job->transpose],
                  .width = width,
                  .shape = {"basis", "basis", .precision = precision},
                  .points = job->components * job->elements * hx_power(width, d),
                  .job = job,
                  .output_count = 1,
                  .output_lengths = {output_extent(job)},
                  .outputs = {job->out},
                  .run = run};
  hx_define_tensor(&task.shape, t, sizeof(hx_basis_arguments));
  hx_define(&task.shape, "HX_GRADIENT", job->gradient);
  hx_define(&task.shape, "HX_TRANSPOSE", job->transpose);
  hx_define(&task.shape, "HX_ADD", job->add);
  hx_define(&task.shape, "HX_PACKED",
            job->node_strides.element == hx_power(t->nodes, d) &&
                job->point_strides.element == hx_power(t->points, d));

  // A block takes as many elements as give its threads so many lines each.
  static const struct {
    int threads, lines;
  } blocks[] = {{128, 1}, {128, 2}, {64, 1}, {64, 2}};
  const int tile_sets = !job->gradient ? 1 : job->transpose ? d : 2;
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
    const int lines = hx_power(width, d - 1), fit = blocks[i].threads * blocks[i].lines / lines,
              elements = fit ? fit : 1;
    const int threads = fit ? blocks[i].threads : (int)hx_divide_up(lines, 64) * 64;
    hx_offer(native, &task,
             (hx_candidate){HX_SLAB, threads, elements,
                            .shared_bytes = tile_sets * elements * HX_TILE_SIZE(d, width) *
                                            (int)hx_real_size(precision)});
  }
  return hx_perform(native, &task);
}
