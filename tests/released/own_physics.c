// Operators from the caller's own numbering, tables and D. Most tables and factors are noise, which tells
// every entry from every other.
#include "released.h"

static hx_operator *create(hx_operator_options options) {
  hx_operator *op = NULL;
  check(hx_operator_create(context, &options, &op));
  return keep(op);
}

static hx_restriction *restriction_of(hx_restriction_options options) {
  hx_restriction *restriction = NULL;
  check(hx_restriction_create(context, &options, &restriction));
  return keep(restriction);
}

static hx_side side_of(const hx_space *space) {
  return (hx_side){.restriction = hx_space_restriction(space), .basis = hx_space_basis(space)};
}

static hx_basis *dense_basis(int modes, int points, int nodes) {
  const int count = modes * points * nodes;
  double *tables = allocate(count, sizeof *tables);
  for (int i = 0; i < count; i++) tables[i] = (i * i % 101 - 50) / 37.0;
  hx_basis *basis = NULL;
  check(hx_basis_dense(context,
                       &(hx_dense_tables){.modes = modes, .points = points, .nodes = nodes, .tables = tables},
                       &basis));
  free(tables);
  return keep(basis);
}

// ---- Tensor bases

static const int gradient[] = {HX_D_DR, HX_D_DS, HX_D_DT};

// As in elasticity, D couples every derivative of every component. New factors then replace the first.
static void coupled_components(void) {
  hx_space *space = box_space((hx_box_options){.cells = {2, 2, 1}}, (hx_space_options){.degree = 2});
  const int64_t nodes = hx_space_nodes(space), count = 9 * 9 * hx_space_points(space);
  bool *clamped = allocate(3 * nodes, sizeof *clamped);
  for (int c = 0; c < 3; c++) check(hx_space_mark(space, "xmin", clamped + c * nodes));
  hx_side side = side_of(space);
  side.components = side.modes = 3;
  side.mode_list = gradient;
  hx_operator *op = create((hx_operator_options){.in = side, .factors = noise(count, 5), .mask = clamped});
  free(clamped);
  print_operator(op);
  check(hx_operator_set_factors(op, noise(count, 6)));
  print_actions(op);
}

// One symmetric block serves two components. It is stored plane by plane, and then point by point.
static void anisotropic_diffusion(void) {
  hx_space *space = box_space((hx_box_options){.cells = {2, 1, 2}, .periodic = {false, true}},
                              (hx_space_options){.degree = 3, .quadrature = HX_LOBATTO});
  hx_side side = side_of(space);
  side.components = 2;
  side.modes = 3;
  side.mode_list = gradient;
  hx_vector *factors = noise(6 * hx_space_points(space), 5);
  print_operator(
      create((hx_operator_options){.in = side, .factors = factors, .shared = true, .symmetric = true}));
  print_operator(create((hx_operator_options){.in = side,
                                              .factors = factors,
                                              .plane_stride = 1,
                                              .point_stride = 6,
                                              .element_stride = 6 * 64,
                                              .shared = true,
                                              .symmetric = true}));
}

// From a velocity of degree 3 to a pressure of degree 2, at the same points.
static void divergence(void) {
  const hx_box_options box = {.cells = {3, 2}};
  hx_space *velocity = box_space(box, (hx_space_options){.degree = 3, .points = 5});
  hx_side in = side_of(velocity), out = side_of(box_space(box, (hx_space_options){.degree = 2, .points = 5}));
  in.components = in.modes = 2;
  in.mode_list = gradient;
  out.modes = 1;
  hx_operator *op =
      create((hx_operator_options){.in = in, .out = out, .factors = noise(4 * hx_space_points(velocity), 5)});
  print_actions(op);
  print_coo(op);
  print_csr(op);
}

// A Robin condition on the side y = 0 of a mesh of the caller's, with nodes numbered from 1.
//
//     11 - 12 - 13 - 14 - 15
//      6    7    8    9   10
//      1 -  2 -  3 -  4 -  5
static void robin_condition(void) {
  static const int32_t cells[] = {1, 2, 3, 6, 7, 8, 11, 12, 13, 3, 4, 5, 8, 9, 10, 13, 14, 15};
  static const int32_t faces[] = {1, 2, 3, 3, 4, 5};
  static const double vertices[] = {0, 2, 0, 1, 2, 4, 1, 3, 0, 0, 2, 2, 0, 0, 2, 2};
  hx_basis *square = NULL, *line = NULL;
  hx_space *space = NULL;
  check(hx_basis_lagrange(context, &(hx_lagrange_options){.dimension = 2, .nodes = 3}, &square));
  check(hx_basis_lagrange(context, &(hx_lagrange_options){.dimension = 1, .nodes = 3}, &line));
  check(hx_space_from_arrays(restriction_of((hx_restriction_options){
                                 .elements = 2, .element_nodes = 9, .offsets = cells, .base = 1}),
                             keep(square), &(hx_geometry_options){.coordinates = vertices}, &space));
  const hx_side side = {.restriction = restriction_of((hx_restriction_options){
                            .elements = 2, .element_nodes = 3, .offsets = faces, .length = 15, .base = 1}),
                        .basis = keep(line),
                        .modes = 1};
  hx_operator *terms[] = {helmholtz(keep(space), (hx_helmholtz_options){.diffusion = 1}),
                          create((hx_operator_options){.in = side, .factors = positive_noise(2 * 4, 5)})};
  hx_operator *op = sum_of(2, terms);
  print_operator(op);
  print_solve(op);
}

// ---- Dense bases, on a ring of elements that share some nodes with the next

enum { ELEMENTS = 7, NODES = 20, OWN = 14, POINTS = 24, ENTRIES = ELEMENTS * NODES };

// Components interleave if there are several.
static hx_restriction *ring(int components, bool with_signs, bool with_tridiagonal) {
  int32_t offsets[ENTRIES];
  bool signs[ENTRIES];
  int8_t tridiagonal[3 * ENTRIES];
  for (int i = 0; i < ENTRIES; i++) {
    offsets[i] = (i / NODES * OWN + i % NODES) % (ELEMENTS * OWN) * components;
    signs[i] = i % 3 == 0;
  }
  for (int i = 0; i < 3 * ENTRIES; i++) tridiagonal[i] = (int8_t)(i % 3 == 1 ? 1 : i % 7 / 3 - 1);
  return restriction_of((hx_restriction_options){.elements = ELEMENTS,
                                                 .element_nodes = NODES,
                                                 .offsets = offsets,
                                                 .components = components,
                                                 .component_stride = components > 1,
                                                 .signs = with_signs ? signs : NULL,
                                                 .tridiagonal = with_tridiagonal ? tridiagonal : NULL});
}

static void simplices(void) {
  const hx_side side = {.restriction = ring(2, false, false), .basis = dense_basis(4, POINTS, NODES)};
  const bool mask[2 * ELEMENTS * OWN] = {[0] = true, [31] = true, [100] = true};
  hx_vector *factors = noise(8 * 8 * ELEMENTS * POINTS, 5);
  print_operator(create((hx_operator_options){.in = side, .factors = factors, .mask = mask}));
}

// As in H(div), with a diagonal D of two planes.
static void signed_fluxes(void) {
  static const int planes[] = {0, -1, -1, -1, 0, -1, -1, -1, 1};
  const hx_side side = {.restriction = ring(1, true, false), .basis = dense_basis(3, POINTS, NODES)};
  hx_operator *op = create((hx_operator_options){
      .in = side, .factors = positive_noise(2 * ELEMENTS * POINTS, 5), .planes = planes});
  print_operator(op);
  print_solve(op);
}

// As in H(curl). Six modes make chains longer than 128.
static void oriented_edges(void) {
  const hx_side side = {.restriction = ring(1, true, true), .basis = dense_basis(6, POINTS, NODES)};
  hx_vector *factors = noise(21 * ELEMENTS * POINTS, 5);
  print_operator(create((hx_operator_options){.in = side, .factors = factors, .symmetric = true}));
}

static void no_basis(void) {
  const hx_side side = {.restriction = ring(1, false, true), .components = 2};
  print_operator(create((hx_operator_options){.in = side, .factors = noise(2 * 2 * ENTRIES, 5)}));
}

int main(void) {
  run("Three coupled components", coupled_components);
  run("Anisotropic diffusion in two layouts", anisotropic_diffusion);
  run("A rectangular operator", divergence);
  run("A Robin condition", robin_condition);
  run("A dense basis with interleaved components", simplices);
  run("A restriction with signs", signed_fluxes);
  run("A restriction with signs and a tridiagonal", oriented_edges);
  run("No basis", no_basis);
  return 0;
}
