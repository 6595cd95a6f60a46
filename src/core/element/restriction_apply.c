// Gathers and scatters through a restriction.
#include "core/element/restriction.h"
#include "core/vector/vector.h"

#include <inttypes.h>

hx_scatter_job hx_restriction_scatter_job(const hx_restriction *restriction, int components) {
  return (hx_scatter_job){.map = restriction->all,
                          .component_stride = restriction->component_stride,
                          .local_stride = hx_restriction_entries(restriction),
                          .components = components};
}

void hx_restriction_run_scatter(hx_scratch s, const hx_restriction *restriction, hx_scatter_job job) {
  const hx_sharing *sharing = restriction->sharing;
  hx_joints joints = hx_joints_open(&s, restriction->object.context->call, sharing, job);
  if (sharing)
    hx_export(s,
              (hx_exports){sharing->exchange.own, joints.transfer.stride, sharing->device_exports,
                           joints.transfer.values},
              job.components, job.local, job.local_stride);
  hx_joints_send(&joints);
  HX_RUN(s.device, s.precision, scatter, &job);
  hx_joints_finish(&joints);
  hx_restriction_fill_gaps(s, restriction, job);
}

void hx_restriction_fill_gaps(hx_scratch s, const hx_restriction *restriction, hx_scatter_job job) {
  if (restriction->gaps.rows == 0 || (job.add && !job.identity)) return;
  job.map = restriction->gaps;
  job.components /= restriction->components; // the gaps list those of all the restriction's components
  job.local = job.out;                       // a gap has no slots, so any array will do
  job.local_stride = 0;
  HX_RUN(s.device, s.precision, scatter, &job);
}

void hx_restriction_orient(hx_scratch s, const hx_restriction *restriction, hx_batch batch, int components,
                           bool transpose, const void *in, void *out) {
  hx_orient_job job =
      hx_orient_job_of(hx_orientation_from(restriction->orientation, batch.first), batch.count, 1, 1);
  job.transpose = transpose;
  for (int c = 0; c < components; c++) {
    job.in = hx_at(in, s.precision, c * batch.count * job.nodes);
    job.out = hx_at(out, s.precision, c * batch.count * job.nodes);
    HX_RUN(s.device, s.precision, orient, &job);
  }
}

void hx_restriction_run_gather(hx_scratch s, const hx_restriction *restriction, hx_batch batch,
                               hx_gather_job job) {
  void *oriented = hx_restriction_is_oriented(restriction) ? job.out : NULL;
  job.entries = batch.count * restriction->element_nodes;
  job.offsets = restriction->device_offsets + batch.first * restriction->element_nodes;
  if (!job.component_stride) job.component_stride = restriction->component_stride;
  if (oriented) job.out = hx_take(&s, job.components * job.entries);
  HX_RUN(s.device, s.precision, gather, &job);
  if (oriented) hx_restriction_orient(s, restriction, batch, job.components, false, job.out, oriented);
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
    hx_restriction_run_gather(
        hx_scratch_of(&call.context->arena, shared->precision), restriction, hx_all_elements(restriction),
        (hx_gather_job){.components = components, .in = hx_input(shared), .out = hx_output(local)});
  return hx_end(&call);
}

// After a refusal it still runs, with no components, so that the neighbours do not wait for ever.
static void run_transposed(hx_scratch s, const hx_restriction *restriction, int components, bool add,
                           const void *local, void *shared) {
  hx_scatter_job job = hx_restriction_scatter_job(restriction, components);
  job.add = add;
  job.local = local;
  if (hx_restriction_is_oriented(restriction)) {
    void *plain = hx_take(&s, components * job.local_stride);
    hx_restriction_orient(s, restriction, hx_all_elements(restriction), components, true, local, plain);
    job.local = plain;
  }
  job.out = shared;
  hx_restriction_run_scatter(s, restriction, job);
}

static hx_status scatter(hx_restriction *restriction, const hx_vector *local, hx_vector *shared, bool add,
                         const char *name) {
  hx_call call;
  if (hx_begin(&call, hx_either(restriction, local), name) && HX_GIVEN(call.report, restriction)) {
    const int components = check_pair(restriction, shared, local);
    const void *in = components ? hx_input(local) : NULL;
    void *out = !components ? NULL : add ? hx_update(shared) : hx_output(shared);
    run_transposed(hx_scratch_of(&call.context->arena, hx_vector_precision(shared)), restriction, components,
                   add, in, out);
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
    hx_scratch s = hx_scratch_of(&call.context->arena, hx_vector_precision(local));
    void *values = components ? hx_update(local) : NULL;
    void *shared = hx_take(&s, components / restriction->components * restriction->length);
    run_transposed(s, restriction, components, false, values, shared);
    hx_restriction_run_gather(s, restriction, hx_all_elements(restriction),
                              (hx_gather_job){.components = components, .in = shared, .out = values});
  }
  return hx_end(&call);
}
