#include "core/operator/field.h"
#include "core/element/compose.h"
#include "core/element/face.h"

const void *hx_field_tables(hx_field *field, hx_precision precision, bool by_node) {
  if (!field->tables[by_node])
    field->tables[by_node] = hx_mode_tables(field->restriction->object.context->device, precision,
                                            field->basis, field->modes, hx_field_nodes(field), by_node);
  return field->tables[by_node];
}

void hx_field_release_tables(hx_device *device, hx_field *field) {
  for (int by_node = 0; by_node < 2; by_node++) hx_device_release(device, field->tables[by_node]);
}

hx_modes hx_modes_of(hx_field *field, hx_precision precision, bool transpose) {
  hx_modes modes = {.nodes = hx_field_nodes(field), .points = hx_field_points(field), .modes = field->modes};
  if (!field->basis || !field->modes) return modes;
  if (field->basis->dense) modes.table = hx_field_tables(field, precision, !transpose);
  else if (hx_basis_tensor(field->basis, precision)) modes.tensor = field->basis->tensor[precision];
  return modes;
}

hx_stage_field hx_stage_field_of(const hx_field *field, hx_batch batch) {
  const int32_t *offsets = field->restriction->device_offsets;
  const bool has_echoes = field->restriction->echoes && hx_field_is_tensor(field) &&
                          field->restriction->echo_width == field->basis->nodes;
  return (hx_stage_field){.components = field->components,
                          .nodes = hx_field_nodes(field),
                          .elements = batch.count,
                          .component_stride = field->restriction->component_stride,
                          .length = hx_field_length(field),
                          .offsets = offsets ? offsets + batch.first * hx_field_nodes(field) : NULL,
                          .echoes = has_echoes ? field->restriction->echoes + batch.first : NULL};
}

// A collocated gradient is taken among the points, so it shares the value's interpolation each way:
//
//     collocated    B' (v + ((Dx' vx + Dy' vy) + Dz' vz))        direct    (G' gradient) + B' v
static void evaluate_tensor(hx_scratch s, unsigned wanted, hx_basis_job value) {
  const hx_tensor *t = &value.tensor;
  const bool has_value = wanted & 1, has_gradient = wanted > 1;
  void *modes = value.transpose ? (void *)value.in : value.out;
  void *derivatives = hx_at(modes, s.precision, has_value * value.point_strides.direction);
  hx_basis_job gradient = value;
  gradient.gradient = true;
  if (has_value && t->collocated) {
    gradient.tensor = (hx_tensor){t->dimension, t->points, t->points, true, .derivative = t->derivative};
    gradient.node_strides = value.point_strides;
    gradient.add = value.transpose;
    gradient.in = gradient.out = modes;
  }
  if (value.transpose) gradient.in = derivatives;
  else gradient.out = derivatives;
  value.add = value.transpose && has_gradient && !t->collocated;

  if (has_value && !value.transpose) hx_run_basis(s, &value);
  if (has_gradient) hx_run_basis(s, &gradient);
  if (has_value && value.transpose) hx_run_basis(s, &value);
}

void hx_run_modes(hx_scratch s, const hx_modes *basis, hx_basis_job job) {
  if (!hx_ok(s.device->report)) return;
  job.tensor = basis->tensor;
  if (!basis->modes) {
    for (int c = 0; job.transpose && c < job.components; c++)
      HX_RUN(s.device, s.precision, map,
             &(hx_map_job){HX_MAP_COPY, job.elements * basis->nodes,
                           .out = hx_at(job.out, s.precision, c * job.node_strides.component)});
  } else if (!job.tensor.dimension) {
    hx_apply_dense_table(s, basis->table, basis->nodes, hx_mode_count(basis) * basis->points, &job);
  } else if (job.tensor.ends.host) {
    hx_run_face_basis(s, basis->modes, &job);
  } else {
    evaluate_tensor(s, basis->modes, job);
  }
}

void hx_field_evaluate(hx_scratch s, hx_field *field, hx_field_batch b) {
  const int64_t size = hx_field_nodes(field), points = hx_field_points(field);
  const hx_basis_job job = {.transpose = b.transpose,
                            .components = b.components,
                            .elements = b.elements,
                            .node_strides = {.element = size, .component = b.elements * size},
                            .point_strides = {b.rows * points, hx_field_modes(field) * points, points},
                            .in = b.transpose ? b.modes : b.nodes,
                            .out = b.transpose ? b.nodes : b.modes};
  const hx_modes basis = hx_modes_of(field, s.precision, b.transpose);
  hx_run_modes(s, &basis, job);
}
