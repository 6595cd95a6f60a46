// What a caller can read from a vector of shared nodes, with each node counted alike on any partition.
#include "core/element/restriction.h"
#include "core/vector/columns.h"
#include "core/vector/digest.h"

static bool shared_keys(const hx_restriction *restriction, const hx_vector *shared, hx_keys *keys) {
  *keys = (hx_keys){restriction->elements,
                    restriction->element_nodes,
                    hx_restriction_components(restriction, shared, "shared"),
                    restriction->component_stride,
                    restriction->offsets,
                    restriction->sharing};
  return keys->components > 0;
}

hx_status hx_restriction_digest(const hx_restriction *restriction, const hx_vector *shared,
                                uint64_t *digest) {
  hx_call call;
  hx_keys keys;
  if (hx_begin_together(&call, hx_either(restriction, shared), __func__) &&
      HX_GIVEN(call.report, restriction) && shared_keys(restriction, shared, &keys))
    hx_digest_entries(shared, &keys, digest);
  return hx_end(&call);
}

hx_status hx_restriction_randomize(const hx_restriction *restriction, uint64_t seed, hx_vector *shared) {
  hx_call call;
  hx_keys keys;
  if (hx_begin(&call, hx_either(restriction, shared), __func__) && HX_GIVEN(call.report, restriction) &&
      shared_keys(restriction, shared, &keys))
    hx_randomize_entries(shared, &keys, seed);
  return hx_end(&call);
}

hx_status hx_restriction_dot(const hx_restriction *restriction, const hx_vector *a, const hx_vector *b,
                             double *dot) {
  hx_call call;
  if (hx_begin_together(&call, hx_either(restriction, a), __func__) && HX_GIVEN(call.report, restriction) &&
      hx_restriction_components(restriction, a, "a") &&
      hx_check_vector(call.context, b, "b", a->precision, a->length) && HX_GIVEN(call.report, dot)) {
    const hx_list_shape shape = {.device = call.context->device,
                                 .precision = a->precision,
                                 .count = 1,
                                 .length = a->length,
                                 .column = restriction->sharing ? restriction->sharing->nodes : a->length,
                                 .ghosts = hx_restriction_ghosts(restriction)};
    void *arrays[] = {(void *)hx_input(a), (void *)hx_input(b)};
    hx_scratch s = hx_scratch_of(&call.context->arena, a->precision);
    hx_binned *sum = hx_take_bytes(&s, sizeof *sum);
    hx_run_dot(&shape, &arrays[0], &arrays[1], NULL, (hx_tally){.sum = sum});
    const hx_consensus all = hx_sum_together(&call, 1, sum);
    call.ends_together = false; // that was the agreement
    if (hx_ok(call.report)) *dot = hx_sum_value(all.sums);
  }
  return hx_end(&call);
}
