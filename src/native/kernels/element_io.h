// How the kernels of operators read and write the columns of their elements' nodes, with P nodes to a column.
// A Job is an hx_field_arguments, or has members of those names.
#ifndef HX_KERNELS_ELEMENT_IO_H
#define HX_KERNELS_ELEMENT_IO_H

#include "native/kernels/columns.h"

constexpr int Z = D - 1; // the direction of the columns

// A thread's place, the same in every batch of elements.
struct place {
  int component, element, i, j;
};

// `column` counts through the batch.
HX_INLINE place own_place(int component, unsigned column) {
  return {component, (int)(column / COLUMNS), (int)(D > 1 ? column % WIDTH : 0),
          (int)(column % COLUMNS / WIDTH)};
}

template <int P> HX_INLINE bool has_nodes(place at) { return at.i < P && at.j < P; }

// Past an element's extent, its first column stands in.
template <int P> HX_INLINE int first_node(place at) { return has_nodes<P>(at) ? at.j * P + at.i : 0; }

// Past the end, the last element stands in.
template <typename Job> HX_INLINE int element_in(const Job &job, place at, int first) {
  return at.element < job.elements - first ? first + at.element : job.elements - 1;
}

// ---- Reading

template <int P> struct column_offsets {
  int32_t of[P];
};

// Whether a column's nodes between its ends are inside the element.
template <int P> HX_INLINE bool goes_inside(place at) {
  return (D < 2 || (at.i > 0 && at.i < P - 1)) && (D < 3 || (at.j > 0 && at.j < P - 1));
}

template <int P, bool HAS_ECHOES, typename Job>
HX_INLINE column_offsets<P> load_offsets(const Job &job, place at, int first) {
  const int element = element_in(job, at, first);
  hx_echo echo = {};
  if (HAS_ECHOES) echo = job.echoes[element];
  const int32_t *offsets = job.offsets + ((element - echo.back) * power<P, D> + first_node<P>(at));
  const int32_t at_ends = echo.shift[0], between = goes_inside<P>(at) ? echo.shift[1] : at_ends;
  column_offsets<P> column;
  HX_UNROLL
  for (int k = 0; k < P; k++)
    column.of[k] = offsets[k * power<P, Z>] + (k == 0 || k == P - 1 ? at_ends : between);
  return column;
}

// Nothing here depends on a loaded value, so that the loads can stay in flight.
template <int P> struct node_column {
  column_offsets<P> offsets;
  real value[P];
  unsigned masked[P];
};

template <int P, typename Job>
HX_INLINE node_column<P> gather(const Job &job, place at, const column_offsets<P> &offsets, bool has_mask) {
  const int64_t shift = at.component * job.component_stride;
  node_column<P> column = {offsets};
  HX_UNROLL
  for (int k = 0; k < P; k++) {
    column.value[k] = ((const real *)job.in + shift)[offsets.of[k]];
    if (has_mask) column.masked[k] = ((const unsigned char *)job.mask + shift)[offsets.of[k]];
  }
  return column;
}

// Sets u, and returns the mask with bit k for node k.
template <int P> HX_INLINE unsigned apply_mask(const node_column<P> &column, real *u) {
  unsigned masked = 0;
  HX_UNROLL
  for (int k = 0; k < P; k++) {
    masked |= column.masked[k] << k;
    u[k] = column.masked[k] ? 0 : column.value[k];
  }
  return masked;
}

// A thread's share of a batch's multilinear maps, on its way to shared memory.
constexpr int MAP_SIZE = ((1 << D) - 1) * D,
              ROUNDS_OF_MAPS = (HX_ELEMENTS * MAP_SIZE + HX_THREADS - 1) / HX_THREADS;

template <int ROUNDS> struct map_share {
  real of[ROUNDS + 1];
};

template <int ROUNDS>
HX_INLINE map_share<ROUNDS> load_maps(const void *coefficients, int elements, int first) {
  const real *maps = (const real *)coefficients + (int64_t)first * MAP_SIZE;
  const int last = (elements - first < HX_ELEMENTS ? elements - first : HX_ELEMENTS) * MAP_SIZE - 1;
  map_share<ROUNDS> share;
  HX_UNROLL
  for (int round = 0; round < ROUNDS; round++) {
    const int i = round * HX_THREADS + hx_thread();
    share.of[round] = maps[i < last ? i : last];
  }
  return share;
}

// ---- Writing

template <int P> HX_INLINE int surface_slot(place at, int k) {
  int index[3] = {at.i, at.j, 0};
  index[Z] = k;
  return hx_surface_slot(D, P, index);
}

// Results that need the ordered sum go to `local`. With PRIVATE_INTERIORS the others go straight out, or are
// added there, and only they need the offsets and the mask. -0 changes no sum.
template <bool PRIVATE_INTERIORS, int P, typename Job>
HX_INLINE void deliver(const Job &job, place at, int first, const column_offsets<P> &offsets, unsigned masked,
                       bool add, const real *v) {
  if (!has_nodes<P>(at) || at.element >= job.elements - first) return;
  const int slots = PRIVATE_INTERIORS ? hx_surface_nodes(D, P) : power<P, D>;
  real *local =
      (real *)job.local + (int64_t)at.component * job.elements * slots + (first + at.element) * slots;
  if (!PRIVATE_INTERIORS) return store_line<P>(v, strided<power<P, Z>>{local + at.j * P + at.i});

  // Between its ends a column is all inside, or all on the surface with evenly spaced slots.
  local[surface_slot<P>(at, 0)] = v[0];
  local[surface_slot<P>(at, P - 1)] = v[P - 1];
  const int second = surface_slot<P>(at, 1), step = P > 3 ? surface_slot<P>(at, 2) - second : 0;
  const bool inside = second < 0;
  const int64_t shift = at.component * job.component_stride;
  real *to = inside ? (real *)job.out + shift : local;
  HX_UNROLL
  for (int k = 1; k < P - 1; k++) {
    real value = v[k];
    if (inside && masked >> k & 1) value = hx_load_or(job.in, shift + offsets.of[k], -0.0);
    if (add && inside) value = to[offsets.of[k]] + value;
    to[inside ? offsets.of[k] : second + (k - 1) * step] = value;
  }
}

#endif
