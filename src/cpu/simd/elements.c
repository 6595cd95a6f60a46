// B' D B with a collocated or a direct gradient, in the order of cpu/ref/basis.h.
#include "cpu/simd/elements.h"

static void sweep(const hx_batch_state *s, int direction, bool transpose, bool add, const hx_value *in,
                  hx_value *out) {
  HX_SIMD(hx_tile_sweep)(s->basis, direction, transpose, add, in, out, s->sweep);
}

// ---- Collocated

// The derivatives along x and y live only for a few layers, so that they never leave the first cache. That
// along z needs the whole tile. Transposed, the three meet in `sum`, which is the value's own tile unless D
// writes a value too.
static void apply_among_points(const hx_batch_state *s) {
  const hx_tile_basis *basis = s->basis;
  const hx_matrix *D = &basis->derivative[0], *transposed = &basis->derivative[1];
  const int pattern = s->job->physics.pattern, d = basis->dimension, Q = s->job->tensor.points;
  const bool reads = hx_reads_gradient(pattern), writes = hx_writes_gradient(pattern);
  const int layers = d == 3 ? Q : 1, rows = d > 1 ? Q : 1, step = hx_layers_in_cache(Q);
  const int64_t next = hx_tile_of(s, 1, 0) - s->tiles, end = s->count * next;
  hx_value *value = hx_tile_of(s, 0, HX_TILE_VALUE), *x = hx_tile_of(s, 0, HX_TILE_GRADIENT);
  hx_value *y = x + basis->room, *z = y + basis->room;
  hx_value *sum = hx_writes_value(pattern) ? hx_tile_of(s, 0, HX_TILE_SUM) : value;

  for (int64_t c = 0; reads && d == 3 && c < end; c += next) hx_times(D, 1, Q * Q, false, value + c, z + c);
  for (int k = 0; k < layers; k += step) {
    const int count = hx_at_most(layers - k, step), at = k * Q * Q;
    for (int64_t c = 0; reads && c < end; c += next) {
      hx_times(D, count * rows, 1, false, value + c + at, x + c);
      if (d > 1) hx_times(D, count, Q, false, value + c + at, y + c);
    }
    HX_SIMD(hx_couple_layers)(s, k, count, (hx_value *[]){value + at, x, y, z + at});
    for (int64_t c = 0; writes && c < end; c += next) {
      hx_times(transposed, count * rows, 1, false, x + c, sum + c + at);
      if (d > 1) hx_times(transposed, count, Q, true, y + c, sum + c + at);
    }
  }
  for (int64_t c = 0; writes && c < end; c += next) {
    if (d == 3) hx_times(transposed, 1, Q * Q, true, z + c, sum + c);
    if (sum != value) hx_tile_add(basis->points, sum + c, value + c);
  }
}

static void apply_collocated(const hx_batch_state *s) {
  const bool interpolates = s->basis->interpolation[0].times;
  for (int c = 0; interpolates && c < s->count; c++)
    sweep(s, HX_NO_DIRECTION, false, false, hx_node_tile(s, c), hx_tile_of(s, c, HX_TILE_VALUE));
  apply_among_points(s);
  for (int c = 0; interpolates && c < s->count; c++)
    sweep(s, HX_NO_DIRECTION, true, false, hx_tile_of(s, c, HX_TILE_VALUE), hx_node_tile(s, c));
}

// ---- Direct

static void apply_direct(const hx_batch_state *s) {
  const int pattern = s->job->physics.pattern, d = s->basis->dimension;
  for (int c = 0; c < s->count; c++) {
    const hx_value *nodes = hx_node_tile(s, c);
    if (hx_reads_value(pattern))
      sweep(s, HX_NO_DIRECTION, false, false, nodes, hx_tile_of(s, c, HX_TILE_VALUE));
    for (int r = 0; hx_reads_gradient(pattern) && r < d; r++)
      sweep(s, r, false, false, nodes, hx_tile_of(s, c, HX_TILE_GRADIENT + r));
  }
  hx_value *modes[HX_MAX_MODES];
  for (int m = 0; m < HX_MAX_MODES; m++) modes[m] = hx_tile_of(s, 0, HX_TILE_VALUE + m);
  HX_SIMD(hx_couple_layers)(s, 0, d == 3 ? s->job->tensor.points : 1, modes);
  for (int c = 0; c < s->count; c++) {
    hx_value *nodes = hx_node_tile(s, c);
    for (int r = 0; hx_writes_gradient(pattern) && r < d; r++)
      sweep(s, r, true, r > 0, hx_tile_of(s, c, HX_TILE_GRADIENT + r), nodes);
    if (hx_writes_value(pattern))
      sweep(s, HX_NO_DIRECTION, true, hx_writes_gradient(pattern), hx_tile_of(s, c, HX_TILE_VALUE), nodes);
  }
}

void HX_SIMD(hx_apply_elements)(const hx_batch_state *s) {
  if (s->basis->collocated) apply_collocated(s);
  else apply_direct(s);
}
