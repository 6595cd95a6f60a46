// Values at the nodes. Each element gives its own, and the ordered sum makes one of them for each node.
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

const hx_node_points *hx_form_node_points(hx_form *form, hx_space *space) {
  hx_call *call = hx_form_call(form);
  for (int n = 0; n < form->node_points_count; n++)
    if (form->node_points[n].region->space == space) return &form->node_points[n];
  const int64_t entries = hx_restriction_entries(space->restriction);
  bool *is_later = hx_call_allocate(call, entries, sizeof *is_later);
  hx_region *region = is_later ? hx_region_at_nodes(space) : NULL;
  if (!region) return NULL;
  mark_later(call, space->restriction, is_later);
  hx_node_points *nodes = &form->node_points[form->node_points_count++];
  *nodes = (hx_node_points){region, hx_device_clone(form->arena.device, is_later, entries, sizeof *is_later)};
  return hx_ok(call->report) ? nodes : NULL;
}

static void sum_over_elements(hx_scratch s, const hx_restriction *r, int components, const void *local,
                              void *out) {
  hx_scatter_job sum = hx_restriction_scatter_job(r, components);
  sum.local = local;
  sum.out = out;
  hx_restriction_run_scatter(s, r, sum);
}

// A node that no element holds stays 0. It uses up `local`.
static void divide_by_count(hx_scratch s, const hx_restriction *r, int components, void *local, void *out) {
  void *counts = hx_take(&s, r->length);
  HX_RUN(s.device, s.precision, map, &(hx_map_job){HX_MAP_COPY, hx_restriction_entries(r), 1, .out = local});
  sum_over_elements(s, r, 1, local, counts);
  for (int c = 0; c < components; c++) {
    void *sums = hx_at(out, s.precision, c * r->length);
    HX_RUN(s.device, s.precision, map,
           &(hx_map_job){HX_MAP_DIVIDE, r->length, .a = sums, .b = counts, .out = sums});
  }
  hx_restriction_fill_gaps(
      s, r, (hx_scatter_job){.component_stride = r->length, .components = components, .out = out});
}

// To keep the first element's value, the later ones add -0.
void hx_rule_run_at_nodes(hx_scratch s, const hx_rule *rule, bool is_mean, void *out) {
  const hx_restriction *r = rule->nodes->region->space->restriction;
  const int64_t entries = hx_restriction_entries(r);
  const int components = rule->formula->results;
  void *local = hx_take(&s, components * entries);
  hx_formula_fill(s, rule->formula, local);
  for (int c = 0; c < components && !is_mean; c++) {
    void *values = hx_at(local, s.precision, c * entries);
    HX_RUN(s.device, s.precision, map,
           &(hx_map_job){HX_MAP_SELECT, entries, -0.0, rule->nodes->is_later, .b = values, .out = values});
  }
  sum_over_elements(s, r, components, local, out);
  if (is_mean) divide_by_count(s, r, components, local, out);
}
