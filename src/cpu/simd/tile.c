// Transposes between arrays and tiles, and sum factorisation on tiles.
#include "cpu/simd/tile.h"

enum { TRANSPOSE_WORK = 5 * HX_LANES };

HX_INLINE void read_block(hx_value *tile, const real *in, int64_t stride, int count, int lanes) {
  hx_value block[HX_LANES];
  HX_UNROLL
  for (int e = 0; e < HX_LANES; e++) block[e] = e < lanes ? hx_read(in, e * stride, count) : hx_splat(0);
  hx_transpose(block);
  HX_UNROLL
  for (int n = 0; n < HX_LANES; n++) tile[n] = block[n];
}

void HX_SIMD(hx_tile_read)(hx_value *tile, const real *in, hx_rows rows, hx_lookahead *ahead) {
  int n = 0;
  if (rows.lanes == HX_LANES)
    for (; n + HX_LANES <= rows.size; n += HX_LANES) {
      hx_look_step(ahead, TRANSPOSE_WORK);
      read_block(tile + n, in + n, rows.stride, HX_LANES, HX_LANES);
    }
  for (; n < rows.size; n += HX_LANES)
    read_block(tile + n, in + n, rows.stride, hx_at_most(rows.size - n, HX_LANES), rows.lanes);
}

HX_INLINE void write_block(const hx_value *tile, real *out, int64_t stride, int count, int lanes, bool add) {
  hx_value block[HX_LANES];
  HX_UNROLL
  for (int n = 0; n < HX_LANES; n++) block[n] = tile[n];
  hx_transpose(block);
  HX_UNROLL
  for (int e = 0; e < HX_LANES; e++)
    if (e < lanes)
      hx_write(out, e * stride, count, add ? hx_read(out, e * stride, count) + block[e] : block[e]);
}

void HX_SIMD(hx_tile_write)(const hx_value *tile, real *out, hx_rows rows, bool add, hx_lookahead *ahead) {
  int n = 0;
  if (rows.lanes == HX_LANES && !add)
    for (; n + HX_LANES <= rows.size; n += HX_LANES) {
      hx_look_step(ahead, TRANSPOSE_WORK);
      write_block(tile + n, out + n, rows.stride, HX_LANES, HX_LANES, false);
    }
  for (; n < rows.size; n += HX_LANES)
    write_block(tile + n, out + n, rows.stride, hx_at_most(rows.size - n, HX_LANES), rows.lanes, add);
}

// ---- The tensor basis

static void pack_both_ways(hx_matrix matrix[2], hx_lookahead *ahead, const real *table, int points,
                           int nodes) {
  HX_SIMD(hx_matrix_pack)(&matrix[0], ahead, table, points, nodes, nodes, 1);
  HX_SIMD(hx_matrix_pack)(&matrix[1], ahead, table, nodes, points, 1, nodes);
}

void HX_SIMD(hx_tile_basis_pack)(hx_tile_basis *basis, const hx_tensor *tensor, hx_lookahead *ahead) {
  const int d = basis->dimension = tensor->dimension, P = tensor->nodes, Q = tensor->points;
  basis->nodes = hx_power(P, d);
  basis->points = hx_power(Q, d);
  basis->room = hx_tensor_room(tensor);
  basis->collocated = tensor->collocated;
  basis->in_place = tensor->collocated && P == Q && (Q <= HX_MOST_ROWS || !tensor->interpolation.host);
  basis->ahead = ahead;
  pack_both_ways(basis->interpolation, ahead, tensor->interpolation.host, Q, P);
  pack_both_ways(basis->derivative, ahead, tensor->derivative.host, Q, tensor->collocated ? Q : P);
}

void HX_SIMD(hx_tile_sweep)(const hx_tile_basis *basis, int direction, bool transpose, bool add,
                            const hx_value *in, hx_value *out, hx_value *scratch) {
  const hx_matrix *B = &basis->interpolation[transpose], *G = &basis->derivative[transpose];
  const hx_matrix *x = direction == 0 ? G : B, *y = direction == 1 ? G : B, *z = direction == 2 ? G : B;
  if (basis->dimension == 1) {
    hx_times(x, 1, 1, add, in, out);
    return;
  }
  // x and y are taken together, a few layers at a time. Between them and z the tile is [P][Q][Q].
  const bool solid = basis->dimension == 3;
  const int P = basis->interpolation[0].columns, Q = basis->interpolation[0].rows;
  const int layers = solid ? P : 1, step = hx_layers_in_cache(Q, 4);
  const bool in_place = in == out;
  hx_value *between = in_place ? out : scratch + basis->room;
  if (transpose) {
    if (solid) hx_times(z, 1, Q * Q, false, in, between);
    for (int k = 0; k < layers; k += step) {
      const int count = hx_at_most(layers - k, step);
      if (in_place) scratch = out + k * Q * Q;
      hx_times(y, count, Q, false, (solid ? between : in) + k * Q * Q, scratch);
      hx_times(x, count * P, 1, add, scratch, out + k * P * P);
    }
  } else {
    for (int k = 0; k < layers; k += step) {
      const int count = hx_at_most(layers - k, step);
      if (in_place) scratch = out + k * Q * Q;
      hx_times(x, count * P, 1, false, in + k * P * P, scratch);
      hx_times(y, count, Q, add && !solid, scratch, (solid ? between : out) + k * Q * Q);
    }
    if (solid) hx_times(z, 1, Q * Q, add, between, out);
  }
}
