// How the operator's kernel reads and writes the columns of its elements' nodes.
//
// Results that need the ordered sum go to `local`. With HX_PRIVATE_INTERIORS the others go straight out, or
// are added there if HX_ADD.
#ifndef HX_KERNELS_ELEMENT_IO_H
#define HX_KERNELS_ELEMENT_IO_H

#include "native/kernels/columns.h"

constexpr int Z = D - 1; // the direction of the columns

// A thread's place, the same in every batch of elements.
struct place {
  int component, element, i, j;
};

HX_INLINE place own_place(const hx_apply_arguments &job) {
  const unsigned thread = hx_thread();
  return {(int)((unsigned)hx_block() % job.components), (int)(thread / COLUMNS),
          (int)(D > 1 ? thread % Q : 0), (int)(thread % COLUMNS / Q)};
}

HX_INLINE bool has_nodes(place at) { return at.i < P && at.j < P; }

// Past the end, the last element stands in.
HX_INLINE int element_in(const hx_apply_arguments &job, place at, int first) {
  return at.element < job.elements - first ? first + at.element : job.elements - 1;
}

struct column_offsets {
  int32_t of[P];
};

HX_INLINE column_offsets load_offsets(const hx_apply_arguments &job, place at, int first) {
  const int32_t *offsets =
      job.offsets + (element_in(job, at, first) * power<P, D> + (has_nodes(at) ? at.j * P + at.i : 0));
  column_offsets column;
  HX_UNROLL
  for (int k = 0; k < P; k++) column.of[k] = offsets[k * power<P, Z>];
  return column;
}

// Nothing here depends on a loaded value, so that the loads can stay in flight.
struct node_column {
  column_offsets offsets;
  real value[P];
  unsigned masked[P];
};

HX_INLINE node_column gather(const hx_apply_arguments &job, place at, const column_offsets &offsets) {
  const int64_t shift = at.component * job.component_stride;
  node_column column = {offsets};
  HX_UNROLL
  for (int k = 0; k < P; k++) {
    column.value[k] = ((const real *)job.in + shift)[offsets.of[k]];
    if (HX_MASKED) column.masked[k] = ((const unsigned char *)job.mask + shift)[offsets.of[k]];
  }
  return column;
}

// Sets u, and returns the mask with bit k for node k.
HX_INLINE unsigned apply_mask(const node_column &column, real *u) {
  unsigned masked = 0;
  HX_UNROLL
  for (int k = 0; k < P; k++) {
    masked |= column.masked[k] << k;
    u[k] = column.masked[k] ? 0 : column.value[k];
  }
  return masked;
}

HX_INLINE int surface_slot(place at, int k) {
  int index[3] = {at.i, at.j, 0};
  index[Z] = k;
  return hx_surface_slot(D, P, index);
}

HX_INLINE void deliver(const hx_apply_arguments &job, place at, int first, const column_offsets &offsets,
                       unsigned masked, const real *v) {
  if (!has_nodes(at) || at.element >= job.elements - first) return;
  const int slots = HX_PRIVATE_INTERIORS ? hx_surface_nodes(D, P) : power<P, D>;
  real *local =
      (real *)job.local + (int64_t)at.component * job.elements * slots + (first + at.element) * slots;
  if (!HX_PRIVATE_INTERIORS) return store_line<P>(v, strided<power<P, Z>>{local + at.j * P + at.i});

  // Between its ends a column is all inside, or all on the surface with evenly spaced slots.
  local[surface_slot(at, 0)] = v[0];
  local[surface_slot(at, P - 1)] = v[P - 1];
  const int second = surface_slot(at, 1), step = P > 3 ? surface_slot(at, 2) - second : 0;
  const bool inside = second < 0;
  const int64_t shift = at.component * job.component_stride;
  real *to = inside ? (real *)job.out + shift : local;
  HX_UNROLL
  for (int k = 1; k < P - 1; k++) {
    real value = v[k];
    if (HX_MASKED && inside && masked >> k & 1) value = hx_load(job.in, shift + offsets.of[k]);
    if (HX_ADD && inside) value = to[offsets.of[k]] + value;
    to[inside ? offsets.of[k] : second + (k - 1) * step] = value;
  }
}

#endif
