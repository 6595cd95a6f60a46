// The back end gathers the nodes of the elements that hold a probe. The host evaluates them there, in double,
// and the ranks then share what they have found.
#include "hexact/probes.h"
#include "core/element/locate.h"
#include "core/ranks/collectives.h"
#include "core/vector/vector.h"

#define HX_REAL_BITS 64
#include "point/geometry.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

enum { MOST_POINTS = 1 << 27 };

struct hx_probes {
  hx_object object;
  hx_space *space; // a reference
  int64_t count;
  int64_t *elements; // [count]

  // Of this rank.
  int64_t held, gathered; // its points, and the elements that they are in
  hx_location *locations; // [held], whose elements count among the gathered
  int32_t *offsets;       // [gathered][node], on the device

  // The ranks' points, end to end.
  hx_division division;
  int64_t inside;
  int32_t *order; // [inside]: their places among the caller's
};

static void destroy(void *object) {
  hx_probes *probes = object;
  hx_device_release(probes->object.context->device, probes->offsets);
  void *const arrays[] = {probes->elements, probes->locations, probes->division.counts, probes->order};
  for (size_t n = 0; n < sizeof arrays / sizeof *arrays; n++) hx_free(arrays[n]);
  hx_release(probes->space);
}

// ---- Finding them

static bool check_options(hx_call *call, const hx_space *space, const hx_probe_options *o) {
  hx_report *report = call->report;
  const int d = space->basis->dimension;
  if (!HX_REQUIRE(report, o->count >= 1 && o->count <= MOST_POINTS, "count is %" PRId64 ", not 1 to 2^27",
                  o->count) ||
      !HX_REQUIRE(report, o->points, "points is NULL") ||
      !HX_REQUIRE(report, o->tolerance >= 0 && o->tolerance <= 0.25, "tolerance is %g, not 0 to 0.25",
                  o->tolerance) ||
      !HX_REQUIRE(report, !hx_restriction_is_oriented(space->restriction), "the restriction is oriented") ||
      !hx_basis_check_positions(space->basis) || !hx_check_global_numbers(space->restriction))
    return false;
  for (int64_t i = 0; i < o->count * d; i++)
    if (!HX_REQUIRE(report, isfinite(o->points[i]), "point %" PRId64 " is not finite", i / d)) return false;
  const uint64_t hash = XXH3_64bits_withSeed(o->points, (size_t)(o->count * d) * sizeof *o->points,
                                             XXH3_64bits(&o->tolerance, sizeof o->tolerance));
  return hx_check_common(call, hash, "a point or the tolerance");
}

typedef struct {
  int32_t rank, point;
  int64_t element; // global
  double overstep;
} claim;

// Rank 0 weighs the ranks' claims, and tells all.
static bool settle_elements(hx_call *call, hx_probes *probes, const hx_location *found) {
  hx_mail own = hx_mail_make(call, probes->count, sizeof(claim));
  double *oversteps = hx_call_allocate(call, probes->count, sizeof *oversteps);
  if (!own.items || !oversteps) return false;
  own.count = 0;
  for (int32_t p = 0; p < probes->count; p++) {
    probes->elements[p] = -1;
    oversteps[p] = HUGE_VAL;
    if (found[p].element >= 0)
      ((claim *)own.items)[own.count++] =
          (claim){0, p, hx_global_element(probes->space->restriction, found[p].element), found[p].overstep};
  }
  const hx_mail all = hx_route(call, own);
  for (int64_t i = 0; i < all.count; i++) {
    const claim *c = (const claim *)all.items + i;
    if (!hx_has_better_claim(c->overstep, c->element, oversteps[c->point], probes->elements[c->point]))
      continue;
    oversteps[c->point] = c->overstep;
    probes->elements[c->point] = c->element;
  }
  return hx_broadcast(call, probes->elements, (size_t)probes->count * sizeof *probes->elements);
}

// Keeps the locations that have won, and lists their points in `held`.
static void keep_own(hx_call *call, hx_probes *probes, hx_location *found, int32_t *held) {
  const hx_restriction *r = probes->space->restriction;
  int32_t *places = hx_call_allocate(call, r->elements, sizeof *places); // among the gathered, from 1
  if (!places) return;
  for (int32_t p = 0; p < probes->count; p++) {
    const int32_t e = found[p].element;
    if (e < 0 || hx_global_element(r, e) != probes->elements[p]) continue;
    if (!places[e]) places[e] = (int32_t)++probes->gathered;
    found[p].element = places[e] - 1;
    found[probes->held] = found[p];
    held[probes->held++] = p;
  }
  probes->locations = hx_allocate(call->report, probes->held, sizeof *found);
  int32_t *offsets = hx_call_allocate(call, probes->gathered * r->element_nodes, sizeof *offsets);
  if (!probes->locations || !offsets) return;
  memcpy(probes->locations, found, (size_t)probes->held * sizeof *found);
  for (int64_t e = 0; e < r->elements; e++)
    if (places[e])
      memcpy(offsets + (places[e] - 1) * r->element_nodes, r->offsets + e * r->element_nodes,
             (size_t)r->element_nodes * sizeof *offsets);
  probes->offsets =
      hx_device_clone(call->context->device, offsets, probes->gathered * r->element_nodes, sizeof *offsets);
}

static void warn_of_strays(const hx_probes *probes, const double *points) {
  if (probes->inside == probes->count) return;
  const int d = probes->space->basis->dimension;
  int64_t first = 0;
  while (probes->elements[first] >= 0) first++;
  char place[96] = "", others[64] = "";
  for (int i = 0; i < d; i++)
    snprintf(place + strlen(place), sizeof place - strlen(place), "%s%.15g", i ? ", " : "",
             points[first * d + i]);
  if (probes->count - probes->inside > 1)
    snprintf(others, sizeof others, ", as do %" PRId64 " more", probes->count - probes->inside - 1);
  hx_warn(probes->object.context, "the probe at (%s) lies outside the mesh%s", place, others);
}

static void find(hx_call *call, hx_probes *probes, const hx_probe_options *o) {
  probes->count = o->count;
  probes->elements = hx_allocate(call->report, o->count, sizeof *probes->elements);
  probes->order = hx_allocate(call->report, o->count, sizeof *probes->order);
  int32_t *held = hx_call_allocate(call, o->count, sizeof *held);
  hx_location *found =
      hx_locate(call, probes->space, o->count, o->points, o->tolerance > 0 ? o->tolerance : 1e-6);
  if (!probes->elements || !held || !found || !settle_elements(call, probes, found)) return;
  keep_own(call, probes, found, held);
  if (hx_divide(call, probes->held, &probes->division, &probes->inside) &&
      hx_collect(call, held, sizeof *held, probes->division, probes->order))
    warn_of_strays(probes, o->points);
}

hx_status hx_probes_create_sized(hx_space *space, const hx_probe_options *options, size_t size,
                                 hx_probes **probes) {
  hx_call call;
  hx_probe_options o;
  if (hx_begin_together(&call, space, __func__) && HX_GIVEN(call.report, probes) &&
      hx_read_options(call.report, &o, sizeof o, options, size) && check_options(&call, space, &o)) {
    hx_probes *made = hx_object_create(call.context, sizeof *made, destroy);
    if (made) {
      hx_retain(made->space = space);
      find(&call, made, &o);
    }
    if (hx_object_finish_together(&call, made)) *probes = made;
  }
  return hx_end(&call);
}

const int64_t *hx_probes_elements(const hx_probes *probes) { return probes ? probes->elements : NULL; }

// ---- Reading them

// [component][gathered][node], on the host.
static const void *gather(hx_call *call, const hx_probes *probes, const hx_vector *u, int components) {
  const hx_restriction *r = probes->space->restriction;
  const int64_t entries = probes->gathered * r->element_nodes;
  hx_scratch s = hx_scratch_of(&call->context->arena, u->precision);
  void *host = hx_call_allocate(call, components * entries, hx_real_size(u->precision));
  const hx_gather_job job = {entries,         r->component_stride, components,
                             probes->offsets, .in = hx_input(u),   .out = hx_take(&s, components * entries)};
  if (entries) HX_RUN(s.device, s.precision, gather, &job);
  hx_device_copy(s.device, HX_TO_HOST, host, job.out,
                 (size_t)(components * entries) * hx_real_size(s.precision));
  return host;
}

// [held][component][1 + dimension]: the value, and then the gradient.
static double *evaluate_own(hx_call *call, const hx_probes *probes, const hx_vector *u, int components) {
  const hx_basis *basis = probes->space->basis;
  const int d = basis->dimension, nodes = hx_basis_element_nodes(basis);
  const void *local = gather(call, probes, u, components);
  double *nodal = hx_call_allocate(call, nodes, sizeof *nodal);
  double *results = hx_call_allocate(call, probes->held * components * (1 + d), sizeof *results);
  if (!hx_ok(call->report)) return NULL;
  double *out = results;
  for (const hx_location *l = probes->locations; l < probes->locations + probes->held; l++) {
    const hx_point_basis b = hx_point_basis_at(basis, l->r);
    for (int c = 0; c < components; c++) {
      for (int n = 0; n < nodes; n++)
        nodal[n] = hx_host_get(local, u->precision, (c * probes->gathered + l->element) * nodes + n);
      double modes[4];
      hx_point_basis_apply(&b, nodal, modes);
      *out++ = modes[0];
      for (int i = 0; i < d; i++) {
        const double column[3] = {l->cofactor[0][i], l->cofactor[1][i], l->cofactor[2][i]};
        *out++ = hx_inner(d, column, modes + 1) / l->determinant;
      }
    }
  }
  return results;
}

// [component][mode][point] for an output, from `modes` of the results of all ranks, the first at `all`.
static void *arrange(hx_call *call, const hx_probes *probes, const double *all, int modes,
                     const hx_vector *out) {
  void *host = out ? hx_call_allocate(call, out->length, hx_real_size(out->precision)) : NULL;
  if (!host) return NULL;
  const int64_t stride = 1 + probes->space->basis->dimension,
                components = out->length / probes->count / modes;
  for (int64_t i = 0; i < out->length; i++) hx_host_set(host, out->precision, i, (double)NAN);
  for (int64_t p = 0; p < probes->inside; p++)
    for (int64_t c = 0; c < components; c++)
      for (int m = 0; m < modes; m++)
        hx_host_set(host, out->precision, (c * modes + m) * probes->count + probes->order[p],
                    all[(p * components + c) * stride + m]);
  return host;
}

static bool check_output(const hx_vector *out, const char *name, const hx_vector *u, int64_t length) {
  return !out || (hx_check_vector(u->object.context, out, name, u->precision, length) &&
                  hx_check_apart(out, name, u, "u"));
}

static void evaluate(hx_call *call, const hx_probes *probes, const hx_vector *u, hx_vector *values,
                     hx_vector *gradients) {
  const hx_restriction *r = probes->space->restriction;
  const int d = probes->space->basis->dimension;
  const int components =
      hx_components_together(call, hx_restriction_components(r, u, "u"), r->length > 0, "u");
  const int64_t length = components * probes->count;
  if (!components || !check_output(values, "values", u, length) ||
      !check_output(gradients, "gradients", u, length * d) ||
      (values && gradients && !hx_check_apart(values, "values", gradients, "gradients")))
    return;
  const size_t size = (size_t)components * (1 + d) * sizeof(double);
  const double *own = evaluate_own(call, probes, u, components);
  double *all = hx_call_allocate(call, probes->inside + 1, size);
  if (!hx_collect(call, own, size, probes->division, all)) return;
  const void *found_values = arrange(call, probes, all, 1, values),
             *found_gradients = arrange(call, probes, all + 1, d, gradients);
  if (values) hx_vector_put(values, found_values);
  if (gradients) hx_vector_put(gradients, found_gradients);
}

hx_status hx_probes_evaluate(hx_probes *probes, const hx_vector *u, hx_vector *values, hx_vector *gradients) {
  hx_call call;
  if (hx_begin_together(&call, hx_either(probes, u), __func__) && HX_GIVEN(call.report, probes))
    evaluate(&call, probes, u, values, gradients);
  return hx_end(&call);
}
