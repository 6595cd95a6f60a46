// Gathers and scatters through a restriction.
#include "core/element/compose.h"
#include "core/element/restriction.h"
#include "core/vector/vector.h"

#include <inttypes.h>

hx_scatter_job hx_restriction_scatter_job(const hx_restriction *restriction, int components) {
  return (hx_scatter_job){.map = restriction->all,
                          .component_stride = restriction->component_stride,
                          .local_stride = hx_restriction_entries(restriction),
                          .components = components};
}

void hx_restriction_run_scatter(const hx_restriction *restriction, hx_workspace *workspace,
                                hx_precision precision, const hx_scatter_job *job) {
  const hx_sharing *sharing = restriction->sharing;
  if (!sharing) {
    HX_RUN(workspace->device, precision, scatter, job);
    return;
  }
  const hx_transfer transfer =
      hx_joints_open(restriction->object.context->call, workspace, sharing, precision, job);
  const hx_exports exports = {sharing->exchange.own, transfer.stride, .values = transfer.values};
  hx_compose_exports(workspace->device, precision, &exports, sharing->device_exports, job->components,
                     job->local, job->local_stride);
  hx_transfer_send(&transfer);
  HX_RUN(workspace->device, precision, scatter, job);
  hx_joints_finish(&transfer, sharing, job);
}

void hx_restriction_fill_gaps(const hx_restriction *restriction, hx_precision precision, hx_scatter_job job) {
  if (restriction->gaps.rows == 0) return;
  job.map = restriction->gaps;
  job.components /= restriction->components; // the gaps list those of all the restriction's components
  HX_RUN(restriction->object.context->device, precision, scatter, &job);
}

void hx_restriction_orient(const hx_restriction *restriction, hx_precision precision, int64_t first,
                           hx_orient_job job) {
  job.nodes = (int)restriction->element_nodes;
  if (job.outer == 0) job.outer = 1;
  if (job.inner == 0) job.inner = 1;
  if (job.in_stride == 0) job.in_stride = job.outer * job.nodes * job.inner;
  if (job.out_stride == 0) job.out_stride = job.outer * job.nodes * job.inner;
  if (restriction->signs) job.signs = restriction->signs + first * job.nodes;
  if (restriction->tridiagonal) job.tridiagonal = restriction->tridiagonal + 3 * first * job.nodes;
  HX_RUN(restriction->object.context->device, precision, orient, &job);
}

// Where local values stand between the offsets and the orientation.
static void *unoriented(const hx_restriction *restriction, hx_precision precision, int components) {
  return hx_scratch(&restriction->object.context->workspace, HX_SCRATCH_LOCAL,
                    components * hx_restriction_entries(restriction), hx_real_size(precision));
}

static void orient_components(const hx_restriction *restriction, hx_precision precision, int components,
                              bool transpose, const void *in, void *out) {
  const int64_t entries = hx_restriction_entries(restriction);
  for (int c = 0; c < components; c++)
    hx_restriction_orient(restriction, precision, 0,
                          (hx_orient_job){restriction->elements, .transpose = transpose,
                                          .in = hx_at(in, precision, c * entries),
                                          .out = hx_at(out, precision, c * entries)});
}

void hx_restriction_run_gather(const hx_restriction *restriction, hx_precision precision, int components,
                               int64_t stride, const void *shared, void *local) {
  const bool oriented = hx_restriction_is_oriented(restriction);
  const hx_gather_job job = {.entries = hx_restriction_entries(restriction),
                             .component_stride = stride,
                             .components = components,
                             .offsets = restriction->device_offsets,
                             .in = shared,
                             .out = oriented ? unoriented(restriction, precision, components) : local};
  HX_RUN(restriction->object.context->device, precision, gather, &job);
  if (oriented) orient_components(restriction, precision, components, false, job.out, local);
}

// The components of a pair of vectors, or 0 if they are refused.
static int check_pair(const hx_restriction *restriction, const hx_vector *shared, const hx_vector *local) {
  const int components = hx_restriction_components(restriction, shared, "shared");
  return components &&
                 hx_check_vector(restriction->object.context, local, "local", shared->precision,
                                 components * hx_restriction_entries(restriction)) &&
                 hx_check_apart(local, "local", shared, "shared")
             ? components
             : 0;
}

hx_status hx_restriction_gather(hx_restriction *restriction, const hx_vector *shared, hx_vector *local) {
  hx_call call;
  const int components =
      hx_begin(&call, hx_either(restriction, local), __func__) && HX_GIVEN(call.report, restriction)
          ? check_pair(restriction, shared, local)
          : 0;
  if (components)
    hx_restriction_run_gather(restriction, shared->precision, components, restriction->component_stride,
                              hx_input(shared), hx_output(local));
  return hx_end(&call);
}

// After a refusal it still runs, with no components, so that the neighbours do not wait for ever.
static void run_transposed(const hx_restriction *restriction, hx_precision precision, int components,
                           bool add, const void *local, void *shared) {
  hx_scatter_job job = hx_restriction_scatter_job(restriction, components);
  job.add = add;
  job.local = local;
  if (hx_restriction_is_oriented(restriction)) {
    void *plain = unoriented(restriction, precision, components);
    orient_components(restriction, precision, components, true, local, plain);
    job.local = plain;
  }
  job.out = shared;
  hx_restriction_run_scatter(restriction, &restriction->object.context->workspace, precision, &job);
  hx_restriction_fill_gaps(restriction, precision, job);
}

static hx_status scatter(hx_restriction *restriction, const hx_vector *local, hx_vector *shared, bool add,
                         const char *name) {
  hx_call call;
  if (hx_begin(&call, hx_either(restriction, local), name) && HX_GIVEN(call.report, restriction)) {
    const int components = check_pair(restriction, shared, local);
    const void *in = components ? hx_input(local) : NULL;
    void *out = !components ? NULL : add ? hx_update(shared) : hx_output(shared);
    run_transposed(restriction, hx_vector_precision(shared), components, add, in, out);
  }
  return hx_end(&call);
}

hx_status hx_restriction_scatter(hx_restriction *restriction, const hx_vector *local, hx_vector *shared) {
  return scatter(restriction, local, shared, false, __func__);
}

hx_status hx_restriction_scatter_add(hx_restriction *restriction, const hx_vector *local, hx_vector *shared) {
  return scatter(restriction, local, shared, true, __func__);
}

// The components of a local vector, or 0 if it is refused.
static int check_local(const hx_restriction *restriction, const hx_vector *local) {
  hx_context *context = restriction->object.context;
  if (!hx_check_given(context, local, "local")) return 0;
  const int64_t entries = hx_restriction_entries(restriction);
  const int64_t components =
      restriction->components == 1 && entries ? local->length / entries : restriction->components;
  return HX_REQUIRE(&context->report,
                    components >= 1 && components <= INT32_MAX && components * entries == local->length,
                    "local has length %" PRId64 ", but a component has %" PRId64, local->length, entries)
             ? (int)components
             : 0;
}

hx_status hx_restriction_gather_scatter(hx_restriction *restriction, hx_vector *local) {
  hx_call call;
  if (hx_begin(&call, hx_either(restriction, local), __func__) && HX_GIVEN(call.report, restriction)) {
    const int components = check_local(restriction, local);
    const hx_precision precision = hx_vector_precision(local);
    void *values = components ? hx_update(local) : NULL;
    void *shared =
        hx_scratch(&call.context->workspace, HX_SCRATCH_SHARED,
                   components / restriction->components * restriction->length, hx_real_size(precision));
    run_transposed(restriction, precision, components, false, values, shared);
    hx_restriction_run_gather(restriction, precision, components, restriction->component_stride, shared,
                              values);
  }
  return hx_end(&call);
}
