// The notation of the reference's algorithms: tensors that hold a batch of elements, and matrices that act
// along one of their axes. A tensor lasts until its batch ends, and only `plus` changes one:
//
//     EACH_BATCH (b, device, elements, size) {
//       tensor u = load(&b, cube(2, P), in, stride);
//       store(&b, along(&b, Y, B, along(&b, X, B, u)), out, out_stride, false); // By Bx u
//     }
#ifndef HX_CPU_REF_TENSOR_H
#define HX_CPU_REF_TENSOR_H

#include "cpu/ref/ref.h"
#include "point/maps.h"

// If memory runs out it becomes empty, and so do all its tensors.
typedef struct {
  int64_t first, count; // of its elements
  hx_scratch scratch;
} batch;

// An algorithm holds a few dozen tensors of `size` entries an element, so it takes a quarter of the usual
// batch.
static inline batch batch_at(hx_device *device, int64_t elements, int64_t size, int64_t first) {
  return (batch){first, hx_batch_at(device, elements, 4 * size, first).count,
                 hx_scratch_of(&((hx_ref *)device)->arena, HX_REAL_BITS == 64 ? HX_F64 : HX_F32)};
}

#define EACH_BATCH(b, device, elements, size)                                                                \
  for (batch b = batch_at(device, elements, size, 0); (b).count;                                             \
       (b) = batch_at(device, elements, size, (b).first + (b).count))

enum { X, Y, Z };

typedef struct {
  int extent[3]; // x, y, z
  real *at;      // [element][z][y][x]; NULL in a shape, and in a sum that has no term yet
} tensor;

static inline tensor cube(int dimension, int width) {
  return (tensor){.extent = {width, dimension > 1 ? width : 1, dimension > 2 ? width : 1}};
}

static inline int size_of(tensor u) { return u.extent[0] * u.extent[1] * u.extent[2]; }
static inline int64_t length_of(const batch *b, tensor u) { return b->count * size_of(u); }

static inline tensor make(batch *b, tensor shape) {
  shape.at = hx_take(&b->scratch, length_of(b, shape));
  if (!shape.at) b->count = 0;
  return shape;
}

// The batch's part of a packed array, which is only to be read.
static inline tensor view(const batch *b, tensor shape, const void *array) {
  shape.at = (real *)array + b->first * size_of(shape);
  return shape;
}

// These two copy from and to an array whose elements are `stride` apart.
static inline tensor load(batch *b, tensor shape, const real *array, int64_t stride) {
  const tensor u = make(b, shape);
  for (int64_t e = 0; e < b->count; e++)
    for (int i = 0; i < size_of(u); i++) u.at[e * size_of(u) + i] = array[(b->first + e) * stride + i];
  return u;
}

static inline void store(const batch *b, tensor u, real *array, int64_t stride, bool add) {
  for (int64_t e = 0; e < b->count; e++) {
    real *out = array + (b->first + e) * stride;
    const real *in = u.at + e * size_of(u);
    for (int i = 0; i < size_of(u); i++) out[i] = add ? out[i] + in[i] : in[i];
  }
}

// sum + u, in the place of sum.
static inline tensor plus(const batch *b, tensor sum, tensor u) {
  if (!sum.at) return u;
  for (int64_t i = 0; i < length_of(b, u); i++) sum.at[i] += u.at[i];
  return sum;
}

// a_0 u_0 + a_1 u_1 + ... entry by entry, as one chain of fma from +0.
static inline tensor chain(batch *b, int terms, const tensor a[], const tensor u[]) {
  const tensor sum = make(b, a[0]);
  for (int64_t i = 0; i < length_of(b, sum); i++) sum.at[i] = 0;
  for (int n = 0; n < terms; n++)
    for (int64_t i = 0; i < length_of(b, sum); i++) sum.at[i] = real_fma(a[n].at[i], u[n].at[i], sum.at[i]);
  return sum;
}

typedef struct {
  const real *at; // NULL is the identity
  int rows, columns, row_stride, column_stride;
} matrix;

static inline matrix by_rows(const void *array, int rows, int columns) {
  return (matrix){array, rows, columns, .row_stride = columns, .column_stride = 1};
}

static inline matrix transpose(matrix A) {
  return (matrix){A.at, A.columns, A.rows, .row_stride = A.column_stride, .column_stride = A.row_stride};
}

// v[.][q][.] = sum_l A[q][l] u[.][l][.], with l along the axis: one gemm of BLIS. A longer sum than
// HX_MAX_CHAIN is cut there, which works only along the slowest axis of u.
static inline tensor along(batch *b, int axis, matrix A, tensor u) {
  if (!A.at) return u;
  tensor v = u;
  v.extent[axis] = A.rows;
  v = make(b, v);
  const int inner = (axis > X ? u.extent[X] : 1) * (axis > Y ? u.extent[Y] : 1);
  for (int l = 0; b->count && l < A.columns; l += HX_MAX_CHAIN)
    HX_TYPED(hx_ref_contract)(
        b->scratch.device,
        &(hx_contract_job){.elements = b->count,
                           .in_stride = size_of(u),
                           .out_stride = size_of(v),
                           .outer = (axis < Y ? u.extent[Y] : 1) * (axis < Z ? u.extent[Z] : 1),
                           .rows = A.rows,
                           .columns = A.columns - l < HX_MAX_CHAIN ? A.columns - l : HX_MAX_CHAIN,
                           .inner = inner,
                           .row_stride = A.row_stride,
                           .column_stride = A.column_stride,
                           .add = l > 0,
                           .table = A.at + l * A.column_stride,
                           .in = u.at + l * inner,
                           .out = v.at});
  return v;
}

#endif
