// The coefficients of the function 1. They are all 1 in a nodal basis, but not in a hierarchical one.
#include "solve/pieces.h"

#include <math.h>

enum { MOST_ROWS = 2 * HX_MAX_POINTS };

static double dot(int count, const double *a, const double *b) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum = fma(a[i], b[i], sum);
  return sum;
}

// Whether G 1 = 0, to the digits that a table may have been written with.
static bool is_nodal(const hx_basis_tables *t) {
  double sums = 0, sizes = 0;
  for (int q = 0; q < t->points; q++) {
    double sum = 0;
    for (int i = 0; i < t->nodes; i++) {
      sum += t->derivative[q * t->nodes + i];
      sizes += fabs(t->derivative[q * t->nodes + i]);
    }
    sums += fabs(sum);
  }
  return sums <= 1e-4 * sizes;
}

// Solves B c = 1 and G c = 0 together, by modified Gram-Schmidt. False if no c does.
static bool fit_constant(const hx_basis_tables *t, double *c) {
  const int P = t->nodes, Q = t->points;
  double columns[HX_MAX_NODES + 1][MOST_ROWS] = {0}, upper[HX_MAX_NODES][HX_MAX_NODES + 1] = {0};
  for (int q = 0; q < Q; q++) {
    for (int i = 0; i < P; i++) {
      columns[i][q] = t->interpolation[q * P + i];
      columns[i][Q + q] = t->derivative[q * P + i];
    }
    columns[P][q] = 1;
  }
  for (int i = 0; i < P; i++) {
    const double square = dot(2 * Q, columns[i], columns[i]);
    for (int j = i + 1; square > 1e-24 && j <= P; j++) {
      upper[i][j] = dot(2 * Q, columns[i], columns[j]) / square;
      for (int q = 0; q < 2 * Q; q++) columns[j][q] = fma(-upper[i][j], columns[i][q], columns[j][q]);
    }
  }
  for (int i = P - 1; i >= 0; i--) c[i] = upper[i][P] - dot(P - 1 - i, &upper[i][i + 1], &c[i + 1]);
  return dot(2 * Q, columns[P], columns[P]) < 1e-12 * Q;
}

// Along one axis. Coefficients that differ by rounding are made equal, since elements must agree on them.
static bool constant_of(const hx_basis_tables *t, double *c) {
  const double rounding = 1e-5;
  for (int i = 0; i < t->nodes; i++) c[i] = 1;
  if (!t->derivative || is_nodal(t)) return true;
  if (!fit_constant(t, c)) return false;
  for (int i = 0; i < t->nodes; i++) {
    if (fabs(c[i] - round(c[i])) < rounding) c[i] = round(c[i]);
    for (int j = 0; j < i; j++)
      if (fabs(c[i] - c[j]) < rounding * fabs(c[j])) c[i] = c[j];
  }
  return true;
}

// The product over the axes, in an order that does not depend on how the element is turned.
static double coefficient_at(const hx_basis *basis, const double *c, int node) {
  double f[3] = {1, 1, 1};
  for (int d = 0; d < basis->dimension; d++, node /= basis->nodes) f[d] = c[node % basis->nodes];
  const double low = fmin(f[0], f[1]), high = fmax(f[0], f[1]);
  return fmin(low, f[2]) * fmin(high, fmax(low, f[2])) * fmax(high, f[2]);
}

// False if the space has no constant, or not the one that is there already.
static bool place(hx_call *call, const hx_space *space, hx_precision precision, bool *is_set, void *ones) {
  const hx_restriction *r = space->restriction;
  const int64_t entries = hx_restriction_entries(r);
  double c[HX_MAX_NODES] = {0}, *local = hx_call_allocate(call, r->element_nodes, sizeof *local);
  bool *signs = r->orientation.signs ? hx_call_allocate(call, entries, sizeof *signs) : NULL;
  if (signs)
    hx_device_copy(call->context->device, HX_TO_HOST, signs, r->orientation.signs, entries * sizeof *signs);
  if (!hx_ok(call->report) || r->orientation.tridiagonal || !constant_of(&space->basis->tables, c))
    return false;
  for (int l = 0; l < r->element_nodes; l++)
    local[l] = hx_round(precision, coefficient_at(space->basis, c, l));
  for (int64_t e = 0, i = 0; e < r->elements; e++)
    for (int l = 0; l < r->element_nodes; l++, i++) {
      const int32_t node = r->offsets[i];
      const double value = (signs && signs[i] ? -local[l] : local[l]) + 0.0; // never -0
      if (is_set[node] && hx_host_get(ones, precision, node) != value) return false;
      hx_host_set(ones, precision, node, value);
      is_set[node] = true;
    }
  return true;
}

// Collective. Whether the other ranks' copies of this rank's nodes have its values.
static bool copies_agree(hx_call *call, const hx_sharing *sharing, hx_precision precision, const void *ones) {
  typedef struct {
    hx_home home;
    double value;
  } copy;
  const hx_mail sent = hx_mail_make(call, sharing ? sharing->nodes - sharing->owned : 0, sizeof(copy));
  for (int64_t i = 0; sharing && i < sent.count; i++)
    ((copy *)sent.items)[i] = (copy){sharing->homes[i], hx_host_get(ones, precision, sharing->owned + i)};
  const hx_mail arrived = hx_route(call, sent);
  const copy *copies = arrived.items;
  for (int64_t i = 0; i < arrived.count; i++)
    if (copies[i].value != hx_host_get(ones, precision, copies[i].home.node)) return false;
  return true;
}

bool hx_find_ones(const hx_pieces *pieces, hx_call *call, const hx_operator *op, void *ones) {
  bool *is_set = hx_call_allocate(call, pieces->nodes, sizeof *is_set), found = hx_ok(call->report);
  for (int n = 0; found && n < op->count; n++) {
    const hx_space *space = hx_summary_of(op, n).space;
    found = !space || place(call, space, op->precision, is_set, ones);
  }
  found &= copies_agree(call, pieces->sharing, op->precision, ones);
  return !hx_count_together(call, !found) && hx_ok(call->report);
}
