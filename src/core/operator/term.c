#include "core/operator/term.h"

static void destroy(void *object) {
  hx_term *term = object;
  hx_device *device = term->object.context->device;
  for (hx_field_list *side = term->side; side <= term->side + HX_OUT; side++) {
    hx_device_release(device, side->order);
    for (hx_field *field = side->field; field < side->field + side->count; field++) {
      hx_field_release_tables(device, field);
      hx_release(field->basis);
      hx_release(field->restriction);
    }
  }
  for (int out = 0; out < HX_MAX_FIELDS; out++)
    for (int in = 0; in < HX_MAX_FIELDS; in++) {
      hx_free(term->pair_tables[out][in].direct);
      hx_device_release(device, term->pair_tables[out][in].pairs);
    }
  const void *const arrays[] = {term->device_planes, term->loan.vector ? NULL : term->factors,
                                term->physics.diffusion_at, term->physics.mass_at};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) hx_device_release(device, arrays[i]);
  for (int use = 0; use < HX_FORMULA_USES; use++) hx_release(term->formulas[use]);
  for (int n = 0; n < 2; n++) hx_routine_release(device, &term->couplings[n]);
  hx_free(term->planes);
  hx_release(term->loan.vector);
  hx_release(term->space);
}

static void lay_out(const hx_term *term, hx_field_list *side) {
  for (hx_field *field = side->field; field < side->field + side->count; field++) {
    hx_retain(field->restriction);
    hx_retain(field->basis);
    hx_field_add_modes(field, field->modes);
    field->start = side->length;
    field->row = side->rows;
    side->components += field->components;
    side->rows += hx_distinct_components(term, field) * hx_field_modes(field);
    side->length += hx_field_length(field);
    side->nodes += (int64_t)field->components * hx_field_nodes(field);
  }
}

static int64_t entries_of(const hx_term *term) {
  return (int64_t)term->side[HX_OUT].rows * term->side[HX_IN].rows;
}

hx_term *hx_term_make(const hx_term *description) {
  const hx_field *first = description->side[HX_OUT].field;
  hx_context *context = first->restriction->object.context;
  hx_term *term = hx_object_create(context, sizeof *term, destroy);
  if (!term) return NULL;
  term->precision = description->precision;
  term->elements = first->restriction->elements;
  term->points = hx_field_points(first);
  term->shared = description->shared;
  for (int side = HX_IN; side <= HX_OUT; side++) {
    term->side[side] = description->side[side];
    lay_out(term, &term->side[side]);
  }
  term->planes = hx_allocate(&context->report, entries_of(term), sizeof *term->planes);
  for (int64_t i = 0; term->planes && i < entries_of(term); i++) term->planes[i] = -1;
  return hx_object_finish(term);
}

void hx_term_declare_pattern(hx_term *term, int pattern) {
  const hx_block block = hx_block_of(term, 0, 0);
  const hx_field *in = block.of[HX_IN].field, *out = block.of[HX_OUT].field;
  term->physics.pattern = pattern;
  for (int m = 0; m < HX_MAX_MODES; m++)
    for (int n = 0; n < HX_MAX_MODES; n++) {
      const int plane = hx_plane(pattern, in->basis->dimension, m, n);
      if (plane >= 0)
        term->planes[hx_block_entry(block, hx_mode_number(out, m), hx_mode_number(in, n))] = plane;
    }
}

static const int32_t *order_of_chains(const hx_term *term, const hx_field_list *side) {
  hx_call *call = term->object.context->call;
  int32_t *order = hx_call_allocate(call, side->rows, sizeof *order), *next = order;
  for (const hx_field *field = side->field; order && field < side->field + side->count; field++)
    for (int mode = 0; mode < hx_field_modes(field); mode++)
      for (int c = 0; c < hx_distinct_components(term, field); c++)
        *next++ = field->row + c * hx_field_modes(field) + mode;
  return hx_device_clone(call->context->device, order, side->rows, sizeof *order);
}

void hx_term_finish(hx_term *term, int planes) {
  hx_device *device = term->object.context->device;
  for (int side = HX_IN; side <= HX_OUT; side++)
    term->side[side].order = order_of_chains(term, &term->side[side]);
  term->device_planes = hx_device_clone(device, term->planes, entries_of(term), sizeof *term->planes);
  if (planes >= 0)
    term->factors =
        hx_device_allocate(device, planes * term->elements * term->points, hx_real_size(term->precision));
}

hx_component hx_component_of(hx_term *term, int side, int number) {
  hx_field *field = term->side[side].field;
  for (; number >= field->components; field++) number -= field->components;
  return (hx_component){.field = field,
                        .index = number,
                        .row = field->row + (term->shared ? 0 : number * hx_field_modes(field)),
                        .start = field->start + number * field->restriction->component_stride};
}

int hx_block_plane(hx_block block, int out, int in) {
  const int m = hx_mode_number(block.of[HX_OUT].field, out), n = hx_mode_number(block.of[HX_IN].field, in);
  return m < 0 || n < 0 ? -1 : block.term->planes[hx_block_entry(block, m, n)];
}

bool hx_block_is_declared(hx_block block) {
  if (block.term->shared && block.of[HX_OUT].index != block.of[HX_IN].index) return false;
  for (int m = 0; m < hx_field_modes(block.of[HX_OUT].field); m++)
    for (int n = 0; n < hx_field_modes(block.of[HX_IN].field); n++)
      if (block.term->planes[hx_block_entry(block, m, n)] >= 0) return true;
  return false;
}

hx_plane_array hx_stored_factors(const hx_term *term, int64_t first) {
  const int64_t own[] = {1, term->points, term->elements * term->points};
  const int64_t *stride = term->loan.vector ? term->loan.stride : own;
  return (hx_plane_array){.data = hx_at(term->factors, term->precision, first * stride[1]),
                          .plane_stride = stride[2],
                          .element_stride = stride[1],
                          .point_stride = stride[0]};
}

static bool has_packed_planes(const hx_term *term) {
  return !term->loan.vector || (term->loan.stride[0] == 1 && term->loan.stride[1] == term->points);
}

static hx_factors pack_stored_factors(hx_scratch *s, const hx_term *term, hx_batch batch) {
  const hx_plane_array stored = hx_stored_factors(term, batch.first);
  if (has_packed_planes(term)) return (hx_factors){stored.data, stored.plane_stride};
  const int64_t length = batch.count * term->points;
  void *packed = hx_take(s, term->loan.planes * length);
  HX_RUN(s->device, s->precision, reorder,
         &(hx_reorder_job){.rank = 3,
                           .axis = {{term->points, stored.point_stride, 1},
                                    {batch.count, stored.element_stride, term->points},
                                    {term->loan.planes, stored.plane_stride, length}},
                           .in = stored.data,
                           .out = packed});
  return (hx_factors){packed, length};
}

int64_t hx_factors_size(const hx_term *term) {
  if (term->formulas[HX_TO_ASSEMBLE]) return hx_formula_size(term->formulas[HX_TO_ASSEMBLE]);
  if (!has_packed_planes(term)) return (int64_t)term->loan.planes * term->points;
  return term->multilinear ? term->points : 0;
}

hx_factors hx_term_factors(hx_scratch *s, const hx_term *term, hx_batch batch) {
  if (term->formulas[HX_TO_ASSEMBLE])
    return (hx_factors){hx_formula_results(s, term->formulas[HX_TO_ASSEMBLE], batch),
                        batch.count * term->points};
  if (!term->multilinear) return pack_stored_factors(s, term, batch);
  const hx_tensor *t = &term->side->field->basis->tensor[s->precision];
  const int64_t length = batch.count * term->points;
  const hx_geometry_job job = {
      .kind = HX_WANT_FACTORS,
      .dimension = t->dimension,
      .points = t->points,
      .elements = batch.count,
      .out_stride = length,
      .physics = term->physics,
      .positions = t->positions.device,
      .weights = t->weights.device,
      .multilinear = hx_at(term->multilinear, s->precision, batch.first * hx_multilinear_size(t->dimension)),
      .out = hx_take(s, hx_planes(term->physics.pattern, t->dimension) * length)};
  HX_RUN(s->device, s->precision, geometry, &job);
  return (hx_factors){job.out, length};
}
