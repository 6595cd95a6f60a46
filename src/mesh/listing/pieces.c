#include "mesh/listing/pieces.h"

#include "point/shape.h"

// A point of a cell, by its barycentric coordinates in each simplex. They are fractions, so that a point on a
// face gives the nodes off it a weight of exactly zero.
typedef struct {
  int count;
  int64_t part[6], whole;
} barycentric;

static barycentric to_barycentric(const hx_cell_outline *outline, const int64_t x[3], int64_t whole) {
  barycentric point = {.whole = whole};
  int64_t rest = whole;
  for (int a = 0; a < 3 && a < outline->dimension; a++) {
    rest -= point.part[point.count++] = x[a];
    if (a + 1 < outline->simplex) continue;
    point.part[point.count++] = rest;
    rest = whole;
  }
  return point;
}

static barycentric lattice_point(hx_cell_type type, int position) {
  const int n = type.order + 1;
  return to_barycentric(hx_outline_of(type), (int64_t[]){position % n, position / n % n, position / (n * n)},
                        type.order);
}

// Vertex c of the first piece is the mean of the corners that the axes in c span.
static barycentric piece_point(hx_cell_type type, int node) {
  enum { MEANS = 24 }; // a multiple of each count of corners
  const hx_cell_outline *outline = hx_outline_of(type);
  const int p = type.order, n = p + 1, index[3] = {node % n, node / n % n, node / (n * n)};
  int64_t x[3] = {0};
  for (int c = 0; c < 1 << type.dimension; c++) {
    int64_t weight = MEANS, sum[3] = {0}, spanned = 1;
    for (int a = 0; a < 3 && a < type.dimension; a++) weight *= c >> a & 1 ? index[a] : p - index[a];
    for (int v = 1; v < outline->corner_count; v++) {
      if (outline->corners[v] & ~c) continue;
      spanned++;
      for (int a = 0; a < 3; a++) sum[a] += outline->corners[v] >> a & 1;
    }
    for (int a = 0; a < 3; a++) x[a] += weight / spanned * sum[a];
  }
  return to_barycentric(outline, x, (int64_t)MEANS * hx_power(p, type.dimension));
}

// The Lagrange polynomial of a node of a complete cell of order p: the product over the barycentric
// coordinates of (p lambda - k) / (k + 1), for k below the node's own p lambda.
static double lagrange(const barycentric *node, const barycentric *point) {
  double product = 1;
  for (int m = 0; m < node->count; m++)
    for (int64_t k = 0; k < node->part[m]; k++)
      product *= (double)(node->whole * point->part[m] - k * point->whole) / (double)((k + 1) * point->whole);
  return product;
}

// An incomplete cell is the multilinear one plus a term for each edge: its offset from the chord, carried
// inwards. For the edge between the coordinates i and j, that is lambda_i lambda_j times a polynomial in
// s = (1 + lambda_j - lambda_i) / 2, times the coordinates that are 1 all along the edge. So a face depends
// on its own edges alone, and on a square or cube this is the serendipity map.
static double edge_weight(const barycentric *node, const barycentric *point) {
  const int64_t p = node->whole;
  int ends[2] = {0}, found = 0;
  double product = 1;
  for (int m = 0; m < node->count; m++) {
    if (node->part[m]) product *= (double)(p * point->part[m]) / (double)(node->part[m] * point->whole);
    if (node->part[m] % p && found < 2) ends[found++] = m;
  }
  const int64_t own = node->part[ends[1]],
                twice_s = point->whole + point->part[ends[1]] - point->part[ends[0]];
  for (int64_t k = 1; k < p; k++)
    if (k != own)
      product *= (double)(p * twice_s - 2 * k * point->whole) / (double)(2 * (own - k) * point->whole);
  return product;
}

static double multilinear(const barycentric *corner, const barycentric *point) {
  double product = 1;
  for (int m = 0; m < corner->count; m++)
    if (corner->part[m]) product *= (double)point->part[m] / (double)point->whole;
  return product;
}

static void weigh_nodes(hx_cell_type type, const barycentric *nodes, const barycentric *point,
                        double *weights) {
  const int corners = hx_outline_of(type)->corner_count;
  for (int i = 0; i < type.nodes; i++) {
    if (type.is_complete) weights[i] = lagrange(&nodes[i], point);
    else if (i < corners) weights[i] = multilinear(&nodes[i], point);
    else {
      weights[i] = edge_weight(&nodes[i], point);
      for (int v = 0; v < corners; v++) weights[v] -= weights[i] * multilinear(&nodes[v], &nodes[i]);
    }
  }
}

static void view_from_corners(hx_cell_type type, const int *positions, hx_pieces *pieces) {
  const hx_cell_outline *outline = hx_outline_of(type);
  const int p = type.order, n = p + 1;
  int16_t node_at[(HX_CELL_MAX_ORDER + 1) * (HX_CELL_MAX_ORDER + 1) * (HX_CELL_MAX_ORDER + 1)] = {0};
  for (int16_t i = 0; i < type.nodes; i++) node_at[positions[i]] = i;
  for (int v = 0; v < outline->corner_count; v++)
    for (int i = 0; i < type.nodes; i++) {
      int position = positions[v];
      for (int a = 0, rest = positions[i]; a < type.dimension; a++, rest /= n)
        position += rest % n * (positions[outline->neighbours[v][a]] - positions[v]) / p;
      pieces->nodes[v][i] = node_at[position];
    }
}

hx_pieces *hx_pieces_make(hx_report *report, hx_cell_type type) {
  const int piece_nodes = hx_power(type.order + 1, type.dimension);
  hx_pieces *pieces = hx_allocate(report, 1, sizeof *pieces + sizeof(double) * piece_nodes * type.nodes);
  barycentric *nodes = hx_allocate(report, type.nodes, sizeof *nodes);
  if (pieces && nodes) {
    int positions[HX_CELL_MAX_NODES];
    hx_cell_positions(type, positions);
    view_from_corners(type, positions, pieces);
    pieces->piece_nodes = piece_nodes;
    for (int i = 0; i < type.nodes; i++) nodes[i] = lattice_point(type, positions[i]);
    for (int l = 0; l < piece_nodes; l++) {
      const barycentric point = piece_point(type, l);
      weigh_nodes(type, nodes, &point, pieces->weights + l * type.nodes);
    }
  }
  hx_free(nodes);
  if (hx_ok(report)) return pieces;
  hx_free(pieces);
  return NULL;
}
