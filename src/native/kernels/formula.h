// What the kernels of formulas share: their arguments, and the program at one point. The host's text goes on
// to define hx_emitted. At each point a kernel does
//
//     hx_point at = {arguments.arrays, element, index};   // and then fills at.in and at.jacobian
//     hx_emitted(at);                                     // which fills at.out and at.terms
//
// There are HX_FIELDS inputs and outputs, with HX_IN_PLANES and HX_OUT_PLANES modes in all, and HX_ARRAYS
// arrays in memory, whose fixed strides HX_ARRAY_STRIDES lists. The terms of HX_TOTALS totals go to totals.h.
#ifndef HX_KERNELS_FORMULA_H
#define HX_KERNELS_FORMULA_H

#include "native/kernels/totals.h"

template <typename Own> struct with_formula {
  hx_formula_head job;
  hx_field_arguments fields[HX_FIELDS + 1];
  hx_plane_array arrays[HX_ARRAYS + 1];
  Own own;
};

struct hx_point {
  const hx_plane_array *arrays;
  int element, index;
  real in[HX_IN_PLANES + 1], out[HX_OUT_PLANES + 1], jacobian[3][3], terms[HX_TOTALS + 1];
};

template <int ARRAY> HX_INLINE real &entry_at(hx_point &at, int plane) {
  if constexpr (ARRAY == HX_MODES_IN) return at.in[plane];
  else if constexpr (ARRAY == HX_MODES_OUT) return at.out[plane];
  else if constexpr (ARRAY == HX_JACOBIAN) return at.jacobian[plane / HX_DIMENSION][plane % HX_DIMENSION];
  else if constexpr (ARRAY == HX_TERMS) return at.terms[plane];
  else {
    constexpr struct {
      bool by_element;
      int64_t point;
    } strides[] = {HX_ARRAY_STRIDES{}};
    constexpr int N = ARRAY - HX_FIRST_IN_MEMORY;
    constexpr bool BY_ELEMENT = strides[N].by_element;
    constexpr int64_t POINT_STRIDE = strides[N].point;
    const hx_plane_array &array = at.arrays[N];
    real *first = (real *)array.data + (BY_ELEMENT ? at.element * array.element_stride : 0);
    return (first + at.index * POINT_STRIDE)[plane * array.plane_stride];
  }
}

#define HX_LOAD(array, plane) entry_at<array>(at, plane)
#define HX_STORE(array, plane, value) HX_LOAD(array, plane) = (value)

HX_INLINE void hx_emitted(hx_point &at);

#endif
