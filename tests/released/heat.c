// Heat conduction: the Helmholtz operators on the library's own meshes.
#include "released.h"

static void straight_box(void) {
  hx_space *space = box_space((hx_box_options){.cells = {3, 2, 2}},
                              (hx_space_options){.degree = 3, .quadrature = HX_LOBATTO});
  bool *fixed = allocate(hx_space_nodes(space), sizeof *fixed);
  check(hx_space_mark(space, NULL, fixed));
  hx_operator *op = helmholtz(space, (hx_helmholtz_options){.diffusion = 0.7, .mask = fixed});
  free(fixed);
  check(hx_operator_prepare(op));
  print_operator(op);
  print_solve(op);
}

static void curved_box(void) {
  hx_space *space = box_space((hx_box_options){.cells = {2, 2, 2}, .order = 2, .warp = 0.5},
                              (hx_space_options){.degree = 2});
  const int64_t points = hx_space_points(space);
  hx_operator *op = helmholtz(space, (hx_helmholtz_options){.diffusion_at_points = positive_noise(points, 5),
                                                            .mass_at_points = positive_noise(points, 6)});
  print_operator(op);
  print_solve(op);
}

// The third component has no fixed node, so it alone is singular.
static void three_components(void) {
  hx_space *space = box_space((hx_box_options){.cells = {4, 3}, .order = 3, .warp = 0.4},
                              (hx_space_options){.degree = 4, .gradient = HX_GRADIENT_DIRECT});
  const int64_t nodes = hx_space_nodes(space);
  bool *fixed = allocate(3 * nodes, sizeof *fixed);
  check(hx_space_mark(space, "xmin", fixed));
  check(hx_space_mark(space, NULL, fixed + nodes));
  hx_operator *op = helmholtz(
      space, (hx_helmholtz_options){.diffusion_at_points = positive_noise(hx_space_points(space), 5),
                                    .components = 3,
                                    .mask = fixed});
  free(fixed);
  print_operator(op);
  print_solve(op);
}

static void sheared_cube(void) {
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  check(hx_mesh_kershaw(context, 6, 0.3, &mesh));
  check(hx_space_create(keep(mesh), &(hx_space_options){.degree = 1}, &space));
  hx_operator *op =
      helmholtz(keep(space), (hx_helmholtz_options){.diffusion = 1, .mass = 30, .components = 2});
  print_operator(op);
  print_solve(op);
}

static void rod(void) {
  hx_space *space = box_space((hx_box_options){.cells = {5}, .warp = 0.5}, (hx_space_options){.degree = 7});
  hx_operator *op = helmholtz(space, (hx_helmholtz_options){.mass = 3});
  print_operator(op);
  print_solve(op);
}

// With one element across a periodic direction, nodes occur twice in it.
static void periodic_slab(void) {
  hx_space *space = box_space((hx_box_options){.cells = {3, 1, 2}, .periodic = {true, true}, .warp = 0.3},
                              (hx_space_options){.degree = 3, .points = 4});
  hx_operator *op = helmholtz(space, (hx_helmholtz_options){.diffusion = 1});
  print_operator(op);
  print_solve(op);
}

// Each term has its own quadrature, and one of them the mask.
static void implicit_step(void) {
  const hx_box_options box = {.cells = {4, 4}, .warp = 0.5};
  hx_space *gauss = box_space(box, (hx_space_options){.degree = 3});
  hx_space *lobatto = box_space(box, (hx_space_options){.degree = 3, .quadrature = HX_LOBATTO});
  bool *fixed = allocate(hx_space_nodes(gauss), sizeof *fixed);
  check(hx_space_mark(gauss, "ymax", fixed));
  hx_operator *mass = helmholtz(lobatto, (hx_helmholtz_options){.mass = 100});
  hx_operator *diffusion = helmholtz(gauss, (hx_helmholtz_options){.diffusion = 1, .mask = fixed});
  free(fixed);
  hx_operator *op = sum_of(2, (hx_operator *[]){mass, diffusion});
  print_operator(op);
  print_solve(op);
}

int main(void) {
  run("A straight box with a fixed boundary", straight_box);
  run("A curved box with coefficients at the points", curved_box);
  run("Three components with masks of their own", three_components);
  run("Two components on a sheared cube", sheared_cube);
  run("The mass of a rod", rod);
  run("A singular problem on a periodic slab", periodic_slab);
  run("A sum of mass and diffusion", implicit_step);
  return 0;
}
