// B and B' of one component, with a collocated or a direct gradient, in the order of cpu/ref/basis.h.
#include "cpu/simd/batch.h"

// Between the node tile and a mode's.
static void sweep(const hx_tile_batch *b, const hx_tile_basis *basis, int direction, bool transpose, bool add,
                  int32_t mode) {
  hx_value *points = b->tiles + mode, *nodes = basis->in_place ? points : hx_common_tile(b, HX_TILE_NODES);
  HX_SIMD(hx_tile_sweep)(basis, direction, transpose, add, transpose ? points : nodes,
                         transpose ? nodes : points, hx_common_tile(b, HX_TILE_SPARE));
}

void HX_SIMD(hx_open_modes)(const hx_tile_batch *b, const hx_tile_basis *basis, const hx_mode_tiles *m) {
  const hx_matrix *D = &basis->derivative[0];
  if (basis->interpolation[0].times && (m->has_value || basis->collocated))
    sweep(b, basis, HX_NO_DIRECTION, false, false, m->mode[0]);
  if (!m->has_gradient) return;
  if (!basis->collocated)
    for (int r = 0; r < basis->dimension; r++) sweep(b, basis, r, false, false, m->mode[1 + r]);
  else if (basis->dimension == 3)
    hx_times(D, 1, D->rows * D->rows, false, b->tiles + m->mode[0], b->tiles + m->mode[3]);
}

void HX_SIMD(hx_enter_layers)(const hx_tile_batch *b, const hx_tile_basis *basis, const hx_mode_tiles *m,
                              hx_layers layers) {
  if (!m->has_gradient || !basis->collocated) return;
  const hx_matrix *D = &basis->derivative[0];
  const int Q = D->rows, rows = basis->dimension > 1 ? Q : 1;
  const hx_value *value = b->tiles + m->mode[0] + layers.first * Q * Q;
  hx_times(D, layers.count * rows, 1, false, value, b->tiles + m->mode[1]);
  if (basis->dimension > 1) hx_times(D, layers.count, Q, false, value, b->tiles + m->mode[2]);
}

void HX_SIMD(hx_leave_layers)(const hx_tile_batch *b, const hx_tile_basis *basis, const hx_mode_tiles *m,
                              hx_layers layers) {
  if (!m->has_gradient || !basis->collocated) return;
  const hx_matrix *D = &basis->derivative[1];
  const int Q = D->rows, rows = basis->dimension > 1 ? Q : 1;
  hx_value *sum = b->tiles + m->sum + layers.first * Q * Q;
  hx_times(D, layers.count * rows, 1, false, b->tiles + m->mode[1], sum);
  if (basis->dimension > 1) hx_times(D, layers.count, Q, true, b->tiles + m->mode[2], sum);
}

void HX_SIMD(hx_close_modes)(const hx_tile_batch *b, const hx_tile_basis *basis, const hx_mode_tiles *m) {
  const hx_matrix *D = &basis->derivative[1];
  const bool is_direct = m->has_gradient && !basis->collocated;
  if (is_direct) {
    for (int r = 0; r < basis->dimension; r++) sweep(b, basis, r, true, r > 0, m->mode[1 + r]);
  } else if (m->has_gradient) {
    if (basis->dimension == 3)
      hx_times(D, 1, D->rows * D->rows, true, b->tiles + m->mode[3], b->tiles + m->sum);
    if (m->has_value) hx_tile_add(basis->points, b->tiles + m->sum, b->tiles + m->mode[0]);
  }
  if (basis->interpolation[0].times && (m->has_value || basis->collocated))
    sweep(b, basis, HX_NO_DIRECTION, true, is_direct, m->mode[0]);
}
