#include "solve/symmetry.h"
#include "core/vector/digest.h"
#include "solve/pieces.h"

#include <math.h>

// A term that leaves gaps, for others of a sum to fill, has no keys for them: its entries go by their places.
static hx_keys keys_of(const hx_field *field) {
  const hx_restriction *r = field->restriction;
  if (r->gaps.rows && !r->sharing)
    return (hx_keys){.elements = 1, .nodes = hx_field_length(field), .components = 1};
  return (hx_keys){r->elements,         r->element_nodes, field->components,
                   r->component_stride, r->offsets,       r->sharing};
}

hx_vector *hx_seeded_vector(const hx_operator *op, uint64_t seed) {
  const hx_field_list *fields = hx_operator_fields(op, HX_IN);
  hx_vector *vector = hx_vector_make(op->object.context, op->precision, op->columns);
  for (int f = 0; vector && f < fields->count; f++) {
    const hx_keys keys = keys_of(&fields->field[f]);
    hx_vector part = *vector;
    part.data = hx_at(vector->data, op->precision, fields->field[f].start);
    part.length = hx_field_length(&fields->field[f]);
    hx_randomize_entries(&part, &keys, seed * HX_MAX_FIELDS + (uint64_t)f);
  }
  return hx_object_finish(vector);
}

bool hx_is_symmetric_by_kind(const hx_operator *op) {
  for (int n = 0; n < op->count; n++)
    if (!hx_summary_of(op, n).space) return false;
  return true;
}

// Such a dot is typically |A x| times an entry of y, though by chance it may be far less.
bool hx_is_symmetric(hx_system *system, hx_operator *op, hx_vector *seeded[2], hx_work scratch) {
  if (hx_is_symmetric_by_kind(op)) return true;
  const double tolerance = system->shape.precision == HX_F64 ? 0x1p-35 : 0x1p-15; // about epsilon^(2/3)
  double dots[2], norm = 0;
  for (int n = 0; n < 2; n++) hx_system_interior(system, &seeded[n]->data, &seeded[n]->data);
  for (int n = 0; n < 2; n++) {
    hx_operator_run(op, HX_APPLY, true, seeded[n]->data, *scratch.arrays);
    dots[n] = hx_system_dot(system, &seeded[1 - n]->data, scratch.arrays);
    norm += hx_system_norm(system, scratch.arrays, scratch.arrays);
  }
  return !(fabs(dots[0] - dots[1]) > tolerance * norm / 8);
}
