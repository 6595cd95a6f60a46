// Values at the nodes: each node's in its first element, or its mean over all of them.
#include "core/element/compose.h"
#include "core/form/form.h"

// The first holder of a joint may be on another rank, or later in this one's list.
static void mark_later(hx_call *call, const hx_restriction *r, bool *is_later) {
  bool *is_seen = hx_call_allocate(call, r->length, sizeof *is_seen);
  for (int64_t i = 0; is_seen && i < hx_restriction_entries(r); i++) {
    is_later[i] = is_seen[r->offsets[i]];
    is_seen[r->offsets[i]] = true;
  }
  const hx_sharing *s = r->sharing;
  int32_t *row_of = s ? hx_call_allocate(call, s->nodes, sizeof *row_of) : NULL;
  if (!row_of) return;
  for (int32_t row = 0; row < s->exchange.map.rows; row++) row_of[s->joints[row]] = row;
  for (const int32_t *i = s->exports; i < s->exports + s->exchange.own; i++) {
    const hx_key first = s->first_keys[row_of[r->offsets[*i]]];
    is_later[*i] =
        first.element != s->global_elements[*i / r->element_nodes] || first.node != *i % r->element_nodes;
  }
}

hx_node_points *hx_form_node_points(hx_form *form, hx_space *space) {
  hx_call *call = hx_form_call(form);
  for (int n = 0; n < form->node_points_count; n++)
    if (form->node_points[n].region->space == space) return &form->node_points[n];
  const int64_t entries = hx_restriction_entries(space->restriction);
  bool *is_later = hx_call_allocate(call, entries, sizeof *is_later);
  hx_region *region = is_later ? hx_region_at_nodes(space) : NULL;
  if (!region) return NULL;
  mark_later(call, space->restriction, is_later);
  hx_node_points *nodes = &form->node_points[form->node_points_count++];
  *nodes = (hx_node_points){
      .region = region, .is_later = hx_device_clone(form->arena.device, is_later, entries, sizeof *is_later)};
  return hx_ok(call->report) ? nodes : NULL;
}

static void sum_over_elements(hx_scratch s, const hx_restriction *r, int components, const void *local,
                              void *out) {
  hx_scatter_job sum = hx_restriction_scatter_job(r, components);
  sum.local = local;
  sum.out = out;
  hx_restriction_run_scatter(s, r, sum);
}

// To keep the first element's value, the later ones add -0. It uses up local[component][element][node].
static void take_first(hx_scratch s, const hx_node_points *nodes, int components, void *local, void *out) {
  const hx_restriction *r = nodes->region->space->restriction;
  const int64_t entries = hx_restriction_entries(r);
  for (int c = 0; c < components; c++) {
    void *values = hx_at(local, s.precision, c * entries);
    HX_RUN(s.device, s.precision, map,
           &(hx_map_job){HX_MAP_SELECT, entries, -0.0, nodes->is_later, .b = values, .out = values});
  }
  sum_over_elements(s, r, components, local, out);
}

// ---- What each node has once

static void find_positions(hx_scratch s, const hx_node_points *nodes, void *local, void *out) {
  hx_space *members = nodes->region->members;
  const hx_tensor *shape = hx_basis_tensor(members->shape, s.precision);
  if (shape) {
    hx_basis_job job = hx_packed_basis_job(shape, shape->dimension, members->restriction->elements);
    job.in = hx_space_positions(members, s.precision);
    job.out = local;
    hx_run_basis(s, &job);
  }
  take_first(s, nodes, members->basis->dimension, local, out);
}

static void count_elements(hx_scratch s, const hx_node_points *nodes, void *local, void *out) {
  const hx_restriction *r = nodes->region->space->restriction;
  HX_RUN(s.device, s.precision, map, &(hx_map_job){HX_MAP_COPY, hx_restriction_entries(r), 1, .out = local});
  sum_over_elements(s, r, 1, local, out);
}

// Collective. Makes *planes, unless every rank has them.
static const void *made_once(hx_scratch s, const hx_node_points *nodes, void **planes, int components,
                             void (*make)(hx_scratch, const hx_node_points *, void *local, void *out)) {
  const hx_restriction *r = nodes->region->space->restriction;
  if (!hx_count_together(r->object.context->call, !*planes)) return *planes;
  const size_t size = hx_real_size(s.precision);
  void *local = hx_device_allocate(s.device, components * hx_restriction_entries(r), size);
  hx_device_release(s.device, *planes);
  *planes = hx_device_allocate(s.device, components * r->length, size);
  make(s, nodes, local, *planes);
  hx_device_release(s.device, local);
  if (hx_ok(s.device->report)) return *planes;
  hx_device_release(s.device, *planes);
  return *planes = NULL;
}

// ---- A rule

hx_operator *hx_sum_at_nodes(hx_formula *formula) {
  const hx_space *members = formula->region->members;
  const hx_field field = {members->restriction, members->basis, formula->results, .modes = 1};
  hx_term *term = hx_term_make(
      &(hx_term){.precision = formula->routine.precision, .side[HX_OUT] = {1, .field = {field}}});
  if (!term) return NULL;
  hx_retain(term->formulas[HX_TO_APPLY] = formula);
  hx_term_finish(term, -1);
  return hx_operator_adopt(hx_object_finish(term));
}

static void take_mean(hx_scratch s, const hx_rule *rule, void *out) {
  const int64_t length = rule->nodes->region->space->restriction->length;
  const void *counts = made_once(s, rule->nodes, &rule->nodes->counts, 1, count_elements);
  hx_operator_run(rule->sum, HX_APPLY, false, NULL, out);
  for (int c = 0; c < rule->formula->results; c++) {
    void *sums = hx_at(out, s.precision, c * length);
    HX_RUN(s.device, s.precision, map,
           &(hx_map_job){HX_MAP_DIVIDE, length, .a = sums, .b = counts, .out = sums});
  }
}

// Whether its nodal fields have their values at these very nodes.
static bool needs_no_elements(const hx_formula *formula) {
  const hx_space *members = formula->region->members;
  for (const hx_source *source = formula->sources; source < formula->sources + formula->count; source++)
    if (source->kind == HX_SOURCE_NODES && source->field.basis != members->basis) return false;
  return true;
}

// The vectors serve as planes of one element. Its only geometry is the position.
static void run_on_vectors(hx_scratch s, const hx_rule *rule, void *out) {
  const hx_formula *formula = rule->formula;
  const hx_space *members = formula->region->members;
  const int64_t length = members->restriction->length;
  hx_program_job job = {.code = formula->routine.code,
                        .elements = 1,
                        .points = (int)length,
                        .arrays[HX_RESULT_ARRAY] = {out, .plane_stride = length, .point_stride = 1}};
  for (int n = 0; n < formula->count; n++) {
    const hx_source *source = &formula->sources[n];
    const bool varies = source->kind != HX_SOURCE_CONSTANTS;
    job.arrays[HX_FIRST_SOURCE + n] = (hx_plane_array){
        .data = source->kind == HX_SOURCE_GEOMETRY ? made_once(s, rule->nodes, &rule->nodes->positions,
                                                               members->basis->dimension, find_positions)
                                                   : formula->data[source->slot],
        .plane_stride = varies ? length : 1,
        .point_stride = varies};
  }
  if (length) HX_RUN(s.device, s.precision, program, &job);
}

void hx_rule_run_at_nodes(hx_scratch s, const hx_rule *rule, void *out) {
  const hx_restriction *r = rule->nodes->region->space->restriction;
  const int components = rule->formula->results;
  if (rule->sum) {
    take_mean(s, rule, out);
  } else if (needs_no_elements(rule->formula)) {
    run_on_vectors(s, rule, out);
  } else {
    void *local = hx_take(&s, components * hx_restriction_entries(r));
    hx_formula_fill(s, rule->formula, local);
    take_first(s, rule->nodes, components, local, out);
  }
  hx_restriction_fill_gaps( // a node that no element holds is 0
      s, r, (hx_scatter_job){.component_stride = r->length, .components = components, .out = out});
}
