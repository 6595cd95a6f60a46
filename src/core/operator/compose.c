// Applies a form. At the points, a batch is [component][element][mode][point].
#include "core/operator/term.h"
#include "core/vector/vector.h"

// The gradient follows the value, and they join as in hx_compose_elements.
static void evaluate_tensor(hx_workspace *workspace, hx_precision precision, const hx_form_side *side,
                            bool transpose, int64_t elements, void *nodes, void *modes) {
  const hx_tensor *t = hx_basis_tensor(side->basis, precision);
  if (!t) return;
  const bool has_value = side->evaluated & 1, has_gradient = side->evaluated > 1;
  const int64_t points = hx_side_points(side), stride = hx_side_modes(side) * points;
  hx_basis_job value = hx_packed_basis_job(t, 1, elements);
  value.transpose = transpose;
  value.point_strides = (hx_strides){stride, elements * stride, points};
  value.in = transpose ? modes : nodes;
  value.out = transpose ? nodes : modes;
  hx_basis_job gradient = value;
  gradient.gradient = true;
  if (transpose) gradient.in = hx_at(modes, precision, has_value * points);
  else gradient.out = hx_at(modes, precision, has_value * points);

  if (transpose && has_value && has_gradient && t->collocated) {
    gradient.tensor = (hx_tensor){t->dimension, t->points, t->points, true, .derivative = t->derivative};
    gradient.node_strides = value.point_strides;
    gradient.add = true;
    gradient.out = modes;
  } else {
    value.add = transpose && has_gradient;
  }
  if (has_gradient) hx_run_basis(workspace, precision, &gradient);
  if (has_value) hx_run_basis(workspace, precision, &value);
}

// modes = B nodes, or nodes = B' modes, for one component of a batch.
static void evaluate(hx_workspace *workspace, hx_form *form, int s, bool transpose, int64_t elements,
                     void *nodes, void *modes) {
  const hx_form_side *side = &form->side[s];
  if (hx_side_is_tensor(side)) {
    evaluate_tensor(workspace, form->precision, side, transpose, elements, nodes, modes);
    return;
  }
  const void *in = transpose ? modes : nodes;
  void *out = transpose ? nodes : modes;
  const int size[2] = {hx_side_nodes(side), hx_side_modes(side) * hx_side_points(side)};
  if (side->basis)
    hx_compose_dense(workspace->device, form->precision, hx_form_tables(form, s, !transpose),
                     size[!transpose], size[transpose], elements, in, out);
  else
    HX_RUN(workspace->device, form->precision, map,
           &(hx_map_job){HX_MAP_COPY, elements * hx_side_nodes(side), .a = in, .out = out});
}

static void *local_scratch(hx_workspace *workspace, const hx_form *form, hx_scratch_slot slot, int s,
                           hx_batch batch) {
  return hx_scratch(workspace, slot, batch.count * hx_side_nodes(&form->side[s]),
                    hx_real_size(form->precision));
}

// modes = B E in, for one component.
static void to_points(hx_workspace *workspace, hx_form *form, int s, hx_batch batch, const bool *mask,
                      const void *in, void *modes) {
  const hx_restriction *r = form->side[s].restriction;
  const hx_gather_job gather = {.entries = batch.count * r->element_nodes,
                                .components = 1,
                                .offsets = r->device_offsets + batch.first * r->element_nodes,
                                .mask = mask,
                                .in = in,
                                .out = local_scratch(workspace, form, HX_SCRATCH_NODES, s, batch)};
  HX_RUN(workspace->device, form->precision, gather, &gather);
  void *nodes = gather.out;
  if (hx_restriction_is_oriented(r)) {
    nodes = local_scratch(workspace, form, HX_SCRATCH_ORIENTED, s, batch);
    hx_restriction_orient(r, form->precision, batch.first,
                          (hx_orient_job){batch.count, .in = gather.out, .out = nodes});
  }
  evaluate(workspace, form, s, false, batch.count, nodes, modes);
}

// local = the oriented B' modes, for one component.
static void from_points(hx_workspace *workspace, hx_form *form, int s, hx_batch batch, void *modes,
                        void *local) {
  const hx_restriction *r = form->side[s].restriction;
  const bool oriented = hx_restriction_is_oriented(r);
  void *nodes = oriented ? local_scratch(workspace, form, HX_SCRATCH_ORIENTED, s, batch) : local;
  evaluate(workspace, form, s, true, batch.count, nodes, modes);
  if (oriented)
    hx_restriction_orient(r, form->precision, batch.first,
                          (hx_orient_job){batch.count, .transpose = true, .in = nodes, .out = local});
}

// The most entries that an element has on its way through a side.
static int64_t element_size(const hx_form *form, int s) {
  const hx_form_side *side = &form->side[s];
  return (int64_t)hx_form_blocks(form, s) * hx_side_modes(side) * hx_side_points(side) + hx_side_nodes(side);
}

// local[component][element][node] = B' D B E in, for the components that D couples, from `first` on.
static void apply_batch(hx_workspace *workspace, hx_form *form, bool transpose, hx_batch batch, int first,
                        const bool *mask, const void *in, void *local) {
  const hx_precision precision = form->precision;
  const int from = transpose ? HX_OUT : HX_IN, to = transpose ? HX_IN : HX_OUT;
  const hx_restriction *source = form->side[from].restriction, *target = form->side[to].restriction;
  const int points = hx_side_points(form->side);
  hx_mix_job mix = {.elements = batch.count,
                    .factor_stride = hx_form_elements(form) * points,
                    .points = points,
                    .inner = 1,
                    .out_components = hx_form_blocks(form, to),
                    .in_components = hx_form_blocks(form, from),
                    .out_modes = hx_side_modes(&form->side[to]),
                    .in_modes = hx_side_modes(&form->side[from]),
                    .planes = form->device_planes[transpose],
                    .factors = hx_at(form->factors, precision, batch.first * points)};
  const int64_t in_size = batch.count * mix.in_modes * points,
                out_size = batch.count * mix.out_modes * points;
  mix.in = hx_scratch(workspace, HX_SCRATCH_VALUE, mix.in_components * in_size, hx_real_size(precision));
  mix.out =
      hx_scratch(workspace, HX_SCRATCH_GRADIENT, mix.out_components * out_size, hx_real_size(precision));

  for (int c = 0; c < mix.in_components; c++) {
    const int64_t shift = (first + c) * source->component_stride;
    to_points(workspace, form, from, batch, mask ? mask + shift : NULL, hx_at(in, precision, shift),
              hx_at(mix.in, precision, c * in_size));
  }
  HX_RUN(workspace->device, precision, mix, &mix);
  for (int c = 0; c < mix.out_components; c++)
    from_points(
        workspace, form, to, batch, hx_at(mix.out, precision, c * out_size),
        hx_at(local, precision, ((first + c) * target->elements + batch.first) * target->element_nodes));
}

void hx_form_apply(hx_workspace *workspace, hx_form *form, hx_action action, const bool *mask, const void *in,
                   void *out) {
  const bool transpose = hx_transposes(action);
  const hx_form_side *target = &form->side[transpose ? HX_IN : HX_OUT];
  const hx_batch all = {0, hx_form_elements(form)};
  const int64_t size = element_size(form, HX_IN) + element_size(form, HX_OUT);
  void *local = hx_scratch(workspace, HX_SCRATCH_LOCAL,
                           target->components * hx_restriction_entries(target->restriction),
                           hx_real_size(form->precision));
  for (hx_batch b = {0}; (b = hx_form_batch(form, all, size, b.first + b.count)).count;)
    for (int first = 0; first < (form->shared ? target->components : 1); first++)
      apply_batch(workspace, form, transpose, b, first, mask, in, local);

  hx_scatter_job scatter = hx_restriction_scatter_job(target->restriction, target->components);
  scatter.add = hx_adds(action);
  scatter.mask = mask;
  scatter.identity = in;
  scatter.local = local;
  scatter.out = out;
  hx_restriction_run_scatter(target->restriction, workspace, form->precision, &scatter);
  hx_note_composed(workspace->device);
}
