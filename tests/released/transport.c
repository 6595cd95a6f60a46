// Transport: convection as an operator, in sums, and on element-local fields.
#include "released.h"

static hx_operator *convection(hx_space *space, hx_convection_options options) {
  hx_operator *op = NULL;
  check(hx_operator_convection(space, &options, &op));
  return keep(op);
}

static void dealiased(void) {
  hx_space *space = box_space((hx_box_options){.cells = {2, 2, 2}, .order = 2, .warp = 0.5},
                              (hx_space_options){.degree = 3, .points = 6});
  print_operator(convection(space, (hx_convection_options){.velocity = noise(3 * hx_space_nodes(space), 5)}));
}

static void two_species(void) {
  hx_space *space = box_space((hx_box_options){.cells = {4, 1}, .periodic = {false, true}, .warp = 0.3},
                              (hx_space_options){.degree = 4, .quadrature = HX_LOBATTO});
  bool *inflow = allocate(2 * hx_space_nodes(space), sizeof *inflow);
  check(hx_space_mark(space, "xmin", inflow));
  hx_vector *velocity = noise(2 * hx_space_points(space), 5);
  print_operator(convection(
      space, (hx_convection_options){.velocity_at_points = velocity, .components = 2, .mask = inflow}));
  free(inflow);
}

// The last term is itself a sum.
static void convection_and_diffusion(void) {
  hx_space *space = box_space((hx_box_options){.cells = {3, 3}, .warp = 0.5},
                              (hx_space_options){.degree = 3, .gradient = HX_GRADIENT_DIRECT});
  const int64_t nodes = hx_space_nodes(space);
  bool *inflow = allocate(2 * nodes, sizeof *inflow), *wall = inflow + nodes;
  check(hx_space_mark(space, "xmin", inflow));
  check(hx_space_mark(space, "ymin", wall));
  hx_operator *flow =
      convection(space, (hx_convection_options){.velocity = noise(2 * nodes, 5), .mask = inflow});
  hx_operator *diffusion = helmholtz(space, (hx_helmholtz_options){.diffusion = 0.01, .mask = wall});
  hx_operator *decay = helmholtz(space, (hx_helmholtz_options){.mass = 2});
  free(inflow);
  print_operator(sum_of(2, (hx_operator *[]){flow, sum_of(2, (hx_operator *[]){diffusion, decay})}));
}

static void local_fields(void) {
  for (int order = 1; order <= 3; order += 2) {
    hx_space *space = box_space((hx_box_options){.cells = {3, 2, 2}, .order = order, .warp = 0.5},
                                (hx_space_options){.degree = 3, .quadrature = HX_LOBATTO});
    const int64_t points = hx_space_points(space);
    hx_vector *velocity[] = {noise(points, 5), noise(points, 6), noise(points, 7)};
    hx_vector *u = noise(2 * points, 8), *du = zeros(2 * points);
    check(hx_space_convect(space, velocity, 1, &u, &du));
    print_digest(order == 1 ? "straight" : "curved", du);
    check(hx_restriction_gather_scatter(hx_space_restriction(space), du));
    print_digest("summed", du);
  }
}

int main(void) {
  run("Dealiased convection on a curved box", dealiased);
  run("Two species in a periodic channel", two_species);
  run("Convection, diffusion and decay", convection_and_diffusion);
  run("Element-local fields", local_fields);
  return 0;
}
