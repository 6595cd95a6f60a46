// A field: a restriction E, a basis B, some components, and the modes that are taken of them at the points.
#ifndef HX_CORE_OPERATOR_FIELD_H
#define HX_CORE_OPERATOR_FIELD_H

#include "core/element/space.h"

typedef struct {
  hx_restriction *restriction;
  hx_basis *basis; // NULL is the identity
  int components;
  unsigned modes;  // bit m stands for the basis's mode m. There may be none
  void *tables[2]; // those of hx_mode_tables, by by_node; each is made on first use

  // Set by hx_term_make.
  int64_t start; // in the vector
  int row;       // its first row or column of D
} hx_field;

static inline int hx_field_modes(const hx_field *field) { return __builtin_popcount(field->modes); }
static inline int hx_field_nodes(const hx_field *field) { return (int)field->restriction->element_nodes; }
static inline bool hx_field_is_tensor(const hx_field *field) { return field->basis && !field->basis->dense; }

static inline int hx_field_points(const hx_field *field) {
  return field->basis ? hx_basis_element_points(field->basis) : hx_field_nodes(field);
}

static inline int64_t hx_field_length(const hx_field *field) {
  return field->restriction->length * (field->components / field->restriction->components);
}

// The number that the basis's mode has among the field's, or -1.
static inline int hx_mode_number(const hx_field *field, int mode) {
  return field->modes >> mode & 1 ? __builtin_popcount(field->modes & ((1U << mode) - 1)) : -1;
}

const void *hx_field_tables(hx_field *field, hx_precision precision, bool by_node);
void hx_field_release_tables(hx_device *device, hx_field *field);

// A tensor basis gives all of its derivatives or none.
static inline void hx_field_add_modes(hx_field *field, unsigned modes) {
  field->modes |= modes;
  if (hx_field_is_tensor(field) && field->modes > 1)
    field->modes |= hx_derivative_modes(field->basis->dimension);
}

// Among the field's own rows, which are [component][mode].
static inline int hx_field_row(const hx_field *field, int component, int mode) {
  return component * hx_field_modes(field) + hx_mode_number(field, mode);
}

// Its B, or B' if transposed, as a job describes them.
hx_modes hx_modes_of(hx_field *field, hx_precision precision, bool transpose);

// Its E on a batch, with no vectors.
hx_stage_field hx_stage_field_of(const hx_field *field, hx_batch batch);

// The job, but for its tensor, for all the modes. They lie point_strides.direction apart.
void hx_run_modes(hx_scratch s, const hx_modes *basis, hx_basis_job job);

// Some elements of a field, on both sides of B.
typedef struct {
  bool transpose;
  int64_t elements;
  int components;
  int rows;    // of an element at the points, which may hold other fields too
  void *nodes; // [component][element][node]
  void *modes; // [element][row][point], from the field's first row
} hx_field_batch;

// modes = B nodes, or nodes = B' modes.
void hx_field_evaluate(hx_scratch s, hx_field *field, hx_field_batch batch);

#endif
