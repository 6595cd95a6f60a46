// A tile holds one array of a batch of elements, an element in each lane: entry n of the tile is entry n of
// every element. So a formula for one element, on hx_value, is the formula for the batch.
#ifndef HX_CPU_SIMD_TILE_H
#define HX_CPU_SIMD_TILE_H

#include "cpu/simd/lookahead.h"

// The room for a tile. Transposes work on whole blocks of HX_LANES entries.
HX_INLINE int hx_tile_room(int size) { return (size + HX_LANES - 1) / HX_LANES * HX_LANES; }

// The room for a tile at any stage of a basis.
HX_INLINE int hx_tensor_room(const hx_tensor *t) {
  return hx_tile_room(hx_power(t->nodes > t->points ? t->nodes : t->points, t->dimension));
}

// How many layers of Q x Q entries a step takes at once, so that so many arrays stay in the first cache.
HX_INLINE int hx_layers_in_cache(int Q, int arrays) {
  enum { ENTRIES = 32768 / sizeof(hx_value) };
  return arrays * Q * Q < ENTRIES ? ENTRIES / (arrays * Q * Q) : 1;
}

// One array of each of `lanes` elements, `stride` apart.
typedef struct {
  int64_t stride;
  int size, lanes;
} hx_rows;

// tile[n][e] = in[e][n], and +0 in the other lanes.
void HX_SIMD(hx_tile_read)(hx_value *tile, const real *in, hx_rows rows, hx_lookahead *ahead);

// out[e][n] (+)= tile[n][e].
void HX_SIMD(hx_tile_write)(const hx_value *tile, real *out, hx_rows rows, bool add, hx_lookahead *ahead);

// ---- Contractions

typedef struct hx_matrix hx_matrix;

enum { HX_MOST_ROWS = 12 }; // at once: with a line's entry and the matrix's, they fit in 16 registers

// out[o][q][i] (+)= sum_l matrix(q, l) in[o][l][i], with o < outer and i < inner. out is apart from in, or
// the same if the matrix is square and has all its rows at once.
typedef void hx_product(const hx_matrix *matrix, int outer, int inner, bool add, const hx_value *in,
                        hx_value *out);

struct hx_matrix {
  hx_product *times;   // the kernel for its shape; NULL for the identity
  hx_lookahead *ahead; // which a product advances, so a matrix belongs to one thread
  int rows, columns;
  real entries[HX_MAX_POINTS * HX_MAX_POINTS]; // [column][row]
};

// Entry (q, l) is table[q row_stride + l column_stride]. A table that is NULL is the identity.
void HX_SIMD(hx_matrix_pack)(hx_matrix *matrix, hx_lookahead *ahead, const real *table, int rows, int columns,
                             int row_stride, int column_stride);

HX_INLINE void hx_times(const hx_matrix *matrix, int outer, int inner, bool add, const hx_value *in,
                        hx_value *out) {
  matrix->times(matrix, outer, inner, add, in, out);
}

// out += in.
HX_INLINE void hx_tile_add(int size, const hx_value *in, hx_value *out) {
  for (int n = 0; n < size; n++) out[n] += in[n];
}

// ---- The tensor basis, as one thread holds it

typedef struct {
  int dimension, nodes, points; // the last two are per element
  int room;                     // hx_tensor_room
  bool collocated;
  bool in_place; // whether one tile can hold the values at the nodes, and then those at the points
  hx_matrix interpolation[2], derivative[2]; // forward and transposed
  hx_lookahead *ahead;
} hx_tile_basis;

void HX_SIMD(hx_tile_basis_pack)(hx_tile_basis *basis, const hx_tensor *tensor, hx_lookahead *ahead);

enum { HX_NO_DIRECTION = -1 };

// out (+)= B B B in, or its transpose, with the direct derivative in place of B along `direction`. B is not
// the identity. The scratch is two tiles, unless out is in.
void HX_SIMD(hx_tile_sweep)(const hx_tile_basis *basis, int direction, bool transpose, bool add,
                            const hx_value *in, hx_value *out, hx_value *scratch);

#endif
