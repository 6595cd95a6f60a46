// Restrictions and spaces from the caller's own arrays, and the cases that test them.
#include "cases.h"

static void draw_orientation(trial *t, orientation kind, hx_restriction_options *options) {
  const int64_t entries = options->elements * options->element_nodes;
  bool *signs = kind & SIGNED ? scratch(t, entries, sizeof *signs) : NULL;
  int8_t *band = kind & TRIDIAGONAL ? scratch(t, 3 * entries, sizeof *band) : NULL;
  for (int64_t i = 0; signs && i < entries; i++) signs[i] = of_entry(t, "sign", i, 0, 1);
  for (int64_t i = 0; band && i < 3 * entries; i++)
    band[i] = (int8_t)(i % 50 ? of_entry(t, "band", i, -2, 2) : of_entry(t, "band", i, INT8_MIN, INT8_MAX));
  describe(t, "%s%s", signs ? ", signs" : "", band ? ", T" : "");
  options->signs = signs;
  options->tridiagonal = band;
}

// Lays `nodes` nodes out as the variant says: end to end, in padded blocks or interlaced; with or without
// entries that no element holds; and based at 0 or 1. It rewrites the offsets.
static laid_out lay_out(trial *t, int64_t elements, int element_nodes, int32_t *offsets, int32_t nodes,
                        int components, orientation kind) {
  enum { END_TO_END, BLOCKS, INTERLACED };
  const int layout = of_case(t, "layout", END_TO_END, INTERLACED), base = of_case(t, "base", 0, 1);
  const bool gaps = of_case(t, "gaps", 0, 2) == 0;
  const int64_t span = gaps ? nodes + nodes / 5 + 2 : nodes;
  for (int64_t i = 0; i < elements * element_nodes; i++)
    offsets[i] = (offsets[i] + (gaps ? offsets[i] / 5 : 0)) * (layout == INTERLACED ? components : 1) + base;
  describe(t, ", %d components %s%s, base %d", components,
           (const char *[]){"end to end", "in blocks", "interlaced"}[layout], gaps ? " with gaps" : "", base);
  hx_restriction_options options = {elements, element_nodes, offsets, span, .base = base};
  if (layout != END_TO_END) {
    options.components = components;
    options.length = span * components;
    options.component_stride = layout == INTERLACED ? 1 : span;
  }
  draw_orientation(t, kind, &options);
  hx_restriction *restriction = NULL;
  must(t, hx_restriction_create(t->context, &options, &restriction));
  return (laid_out){own(t, restriction), span * components, components * elements * element_nodes};
}

// Offsets at random, with a fifth of them on one node.
laid_out draw_offsets(trial *t, int64_t elements, int element_nodes, int components, orientation kind) {
  describe(t, "%d nodes an element", element_nodes);
  const int64_t entries = elements * element_nodes;
  const int32_t nodes = (int32_t)(entries / of_case(t, "sharing", 1, 8) + 1);
  int32_t *offsets = scratch(t, entries, sizeof *offsets);
  for (int64_t i = 0; i < entries; i++)
    offsets[i] =
        i < 4000 && of_entry(t, "hub", i, 0, 4) == 0 ? nodes / 2 : of_entry(t, "to", i, 0, nodes - 1);
  return lay_out(t, elements, element_nodes, offsets, nodes, components, kind);
}

laid_out draw_mesh_offsets(trial *t, int64_t elements, int element_nodes, int components, orientation kind,
                           bool twins) {
  describe(t, "%d nodes an element%s", element_nodes, twins ? ", some twins" : "");
  const int32_t nodes = (int32_t)((elements / 3 + 1) * element_nodes);
  int32_t *offsets = scratch(t, elements * element_nodes, sizeof *offsets), *next = offsets;
  for (int64_t e = 0; e < elements; e++, next += element_nodes) {
    for (int l = 0; l < element_nodes; l++) next[l] = (of_entry(t, "first", e, 0, nodes - 1) + l) % nodes;
    for (int n = 0; twins && e % 3 == 0 && n < 3; n++)
      next[of_entry(t, "twin", 3 * e + n, 0, element_nodes - 1)] = next[n / 2];
  }
  return lay_out(t, elements, element_nodes, offsets, nodes, components, kind);
}

static laid_out draw_restriction(trial *t, orientation kind) {
  const int element_nodes = of_shape(t, "nodes", 1, 40), components = of_shape(t, "components", 1, 5);
  return draw_offsets(t, draw_elements(t, (int64_t)element_nodes * components), element_nodes, components,
                      kind);
}

void gather_case(trial *t) {
  const laid_out r = draw_restriction(t, UNORIENTED);
  must(t, hx_restriction_gather(r.restriction, input(t, "shared", r.shared), output(t, "local", r.local)));
}

static void scatter_by(trial *t, hx_status scatter(hx_restriction *, const hx_vector *, hx_vector *)) {
  const laid_out r = draw_restriction(t, UNORIENTED);
  must(t, scatter(r.restriction, input(t, "local", r.local), output(t, "shared", r.shared)));
}

void scatter_case(trial *t) { scatter_by(t, hx_restriction_scatter); }
void scatter_add_case(trial *t) { scatter_by(t, hx_restriction_scatter_add); }

void orient_case(trial *t) {
  const laid_out r = draw_restriction(t, (orientation)(3 - t->shape % 3));
  must(t, hx_restriction_gather(r.restriction, input(t, "shared", r.shared), output(t, "gathered", r.local)));
  must(t,
       hx_restriction_scatter_add(r.restriction, input(t, "local", r.local), output(t, "summed", r.shared)));
}

// ---- Spaces

// The first `elements` cells of a grid that is 3 cells wide, with nodes numbered x fastest. Returns a bound
// on their numbers.
static int32_t number_grid(const space_shape *shape, int64_t elements, int32_t *offsets) {
  const int d = shape->basis.dimension, P = shape->basis.nodes;
  const bool periodic = shape->topology == PERIODIC;
  const int across = periodic && d > 1 ? d - 2 : d - 1; // the direction that takes the other cells
  int64_t cells[3] = {1, 1, 1}, extent[3] = {1, 1, 1};
  for (int a = 0; a < across; a++) cells[a] = 3;
  cells[across] = elements / (cells[0] * cells[1]) + (elements % (cells[0] * cells[1]) != 0);
  for (int a = 0; a < d; a++) extent[a] = cells[a] * (P - 1) + !periodic;
  for (int64_t e = 0; e < elements; e++)
    for (int l = 0; l < power(P, d); l++) {
      int64_t node = 0, stride = 1, cell = e;
      for (int a = 0, index = l; a < d; stride *= extent[a], cell /= cells[a], index /= P, a++)
        node += (cell % cells[a] * (P - 1) + index % P) % extent[a] * stride;
      *offsets++ = (int32_t)node;
    }
  return (int32_t)(extent[0] * extent[1] * extent[2]);
}

static bool is_interior(int local, int dimension, int P) {
  for (int a = 0; a < dimension; a++, local /= P)
    if (local % P == 0 || local % P == P - 1) return false;
  return true;
}

// Numbers the nodes as they are first met; or as a mesh does, surfaces first. Returns how many there are.
static int32_t renumber(trial *t, const hx_lagrange_options *basis, int64_t entries, int32_t *offsets,
                        int32_t bound) {
  const bool surfaces_first = of_case(t, "surfaces first", 0, 2) > 0;
  const int size = power(basis->nodes, basis->dimension);
  int32_t *rank = scratch(t, bound, sizeof *rank), nodes = 0; // from 1
  for (int pass = !surfaces_first; pass < 2; pass++)
    for (int64_t i = 0; i < entries; i++)
      if (!rank[offsets[i]] && (pass == 1 || !is_interior((int)(i % size), basis->dimension, basis->nodes)))
        rank[offsets[i]] = ++nodes;
  for (int64_t i = 0; i < entries; i++) offsets[i] = rank[offsets[i]] - 1;
  return nodes;
}

static hx_basis *lagrange(trial *t, const hx_lagrange_options *options) {
  hx_basis *basis = NULL;
  must(t, hx_basis_lagrange(t->context, options, &basis));
  return own(t, basis);
}

// Each element is a shifted cube with its nodes jittered too little to tangle it. Neighbours need not meet.
static hx_geometry_options draw_geometry(trial *t, int dimension, int order, int64_t elements) {
  const hx_spacing spacing = order <= 4 ? (hx_spacing)of_shape(t, "spacing", 0, 1) : HX_SPACING_LOBATTO;
  hx_basis_tables lobatto;
  must(t, hx_basis_get_tables(lagrange(t, &(hx_lagrange_options){1, .nodes = order + 1}), &lobatto));
  const int size = power(order + 1, dimension);
  double *x = draw_values(t, "coordinates", dimension * elements * size, DATA_PLAIN), *next = x;
  for (int i = 0, stride = 1; i < dimension; i++, stride *= order + 1)
    for (int64_t e = 0; e < elements; e++)
      for (int l = 0; l < size; l++, next++) {
        const int index = l / stride % (order + 1);
        const double r =
            spacing == HX_SPACING_UNIFORM ? 2.0 * index / order - 1 : lobatto.node_positions[index];
        *next = (double)(e % 7) + 0.3 * (r + 0.15 * *next / (order * order));
      }
  return (hx_geometry_options){order, spacing, x};
}

hx_space *draw_space(trial *t, const space_shape *shape, int cost) {
  const int d = shape->basis.dimension, P = shape->basis.nodes, Q = shape->basis.points;
  describe_basis(t, &shape->basis);
  describe(t, ", geometry of order %d, %s", shape->order,
           (const char *[]){"grid", "periodic", "shared interiors", "hub"}[shape->topology]);
  const int64_t elements =
      draw_elements(t, (int64_t)cost * power(P > Q ? P : Q, d)) + (shape->topology == HUB ? 200 : 0);
  const int64_t entries = elements * power(P, d);
  int32_t *offsets = scratch(t, entries, sizeof *offsets);
  const int32_t bound = number_grid(shape, elements, offsets);
  for (int64_t i = 0; shape->topology == TANGLED && i < entries; i++)
    if (of_entry(t, "tangled", i, 0, power(P, d) / 6 + 1) == 0 || i == power(P, d) / 2 + P / 2)
      offsets[i] = offsets[of_entry(t, "with", i, 0, (int)entries - 1)];
  for (int64_t e = 0; shape->topology == HUB && e < elements; e++)
    offsets[e * power(P, d) + of_entry(t, "corner", e, 0, 1) * (power(P, d) - 1)] = 0;
  const int32_t nodes = renumber(t, &shape->basis, entries, offsets, bound);
  hx_restriction *restriction =
      lay_out(t, elements, power(P, d), offsets, nodes, shape->components, UNORIENTED).restriction;
  const hx_geometry_options geometry = draw_geometry(t, d, shape->order, elements);
  hx_space *space = NULL;
  must(t, hx_space_from_arrays(restriction, lagrange(t, &shape->basis), &geometry, &space));
  return own(t, space);
}

// Even shapes are straight, and the coordinates, which cost two more kernels, come with every third.
void geometry_case(trial *t) {
  const int d = 3 - t->shape / 2 % 3, P = of_shape(t, "P", 2, 6);
  const space_shape shape = {
      {d, P, of_shape(t, "Q", 2, 8), .quadrature = (hx_quadrature)of_shape(t, "quadrature", 0, 1)},
      .order = t->shape % 2 ? of_shape(t, "order", 2, 6) : 1,
      .components = 1};
  hx_space *space = draw_space(t, &shape, d * d);
  const int64_t points = hx_space_points(space);
  must(t, hx_space_geometry(space, HX_MEASURE, output(t, "measure", points)));
  must(t, hx_space_geometry(space, HX_COFACTORS, output(t, "cofactors", points * d * d)));
  must(t, hx_space_geometry(space, HX_INVERSE_DETERMINANT, output(t, "inverse_determinant", points)));
  if (t->shape % 3) return;
  must(t, hx_space_geometry(space, HX_POINT_COORDINATES, output(t, "point_coordinates", d * points)));
  must(t, hx_space_geometry(space, HX_NODE_COORDINATES,
                            output(t, "node_coordinates", d * hx_space_nodes(space))));
}
