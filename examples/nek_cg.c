// Our own CG loop from the five public steps, as a Nek-style code runs it on three velocity components.
//
// Fields are element-local, so a shared node is stored once for each element that has it. The operator acts
// on each element by itself and a gather-scatter sums the copies. Dots weigh a copy by 1 / multiplicity.
#include "example.h"

enum { ELEMENTS = 12, N = 5, LENGTH = ELEMENTS * N * N * N, COMPONENTS = 3, RING = 4 };

static hx_restriction *numbering; // from the shared nodes to our storage
static hx_operator *helmholtz;    // on each element by itself
static hx_vector *shared, *weights;

static void gather_scatter(hx_vector *local) {
  check(hx_restriction_scatter(numbering, local, shared));
  check(hx_restriction_gather(numbering, shared, local));
}

static void apply(hx_vector *const in[], hx_vector *const out[]) {
  for (int c = 0; c < COMPONENTS; c++) {
    check(hx_operator_apply(helmholtz, in[c], out[c]));
    gather_scatter(out[c]);
  }
}

// What such a code has already: the numbering, the element operator and the weights.
static void set_up(void) {
  static double coordinates[3 * LENGTH], shares[LENGTH];
  static int32_t identity[LENGTH];
  hx_mesh *mesh = NULL;
  hx_space *space = NULL, *broken_space = NULL;
  check(hx_mesh_box(context, &(hx_box_options){.cells = {3, 2, 2}, .order = 2, .warp = 0.5}, &mesh));
  check(hx_space_create(mesh, &(hx_space_options){.degree = N - 1, .quadrature = HX_LOBATTO}, &space));
  numbering = hx_space_restriction(space);
  hx_retain(numbering);
  shared = new_vector(hx_space_nodes(space));

  hx_vector *xyz = borrow(coordinates, 3 * LENGTH);
  check(hx_space_geometry(space, HX_POINT_COORDINATES, xyz));
  for (int i = 0; i < LENGTH; i++) identity[i] = i;
  const hx_restriction_options unshared = {
      .elements = ELEMENTS, .element_nodes = N * N * N, .offsets = identity};
  const hx_geometry_options geometry = {.order = N - 1, .coordinates = coordinates};
  hx_restriction *local = NULL;
  check(hx_restriction_create(context, &unshared, &local));
  check(hx_space_from_arrays(local, hx_space_basis(space), &geometry, &broken_space));
  check(
      hx_operator_helmholtz(broken_space, &(hx_helmholtz_options){.diffusion = 0.01, .mass = 1}, &helmholtz));

  weights = new_vector(LENGTH);
  check(hx_vector_fill(weights, 1));
  gather_scatter(weights);
  check(hx_vector_read(weights, shares));
  for (int i = 0; i < LENGTH; i++) shares[i] = 1 / shares[i];
  check(hx_vector_write(weights, shares));
  release_all((void *[]){xyz, local, broken_space, space, mesh, NULL});
}

// Solves A x = r from x = 0, and returns the iterations. All components share one alpha and one beta.
static int solve(hx_vector *const r[], hx_vector *const x[]) {
  hx_vector *p[RING * COMPONENTS], *ap[COMPONENTS], *product = new_vector(LENGTH);
  for (int i = 0; i < RING * COMPONENTS; i++) p[i] = new_vector(LENGTH);
  for (int c = 0; c < COMPONENTS; c++) ap[c] = new_vector(LENGTH);

  double alphas[RING], beta = 0, rr = 0, pap = 0;
  check(hx_step_dot(COMPONENTS, r, r, weights, (hx_total){.value = &rr}));
  const double goal = 1e-24 * rr;
  int k = 0;
  for (; rr > goal && k < 1000; k++) {
    const int slot = k % RING;
    hx_vector **p_old = &p[(slot + RING - 1) % RING * COMPONENTS], **p_new = &p[slot * COMPONENTS];
    check(hx_step_direction(COMPONENTS, (hx_scalars){.values = &beta}, p_old, r, p_new));
    apply(p_new, ap);
    check(hx_step_product(COMPONENTS, p_new, ap, product)); // hx_step_dot alone would also do
    check(hx_step_dot(1, &product, &weights, NULL, (hx_total){.value = &pap}));

    const double rr_old = rr;
    alphas[slot] = rr / pap;
    check(hx_step_residual(COMPONENTS, (hx_scalars){.values = &alphas[slot]}, ap, r, weights,
                           (hx_total){.value = &rr}));
    beta = rr / rr_old;
    // x is read and written once for each turn of the ring.
    if (slot == RING - 1) check(hx_step_solution(COMPONENTS, RING, (hx_scalars){.values = alphas}, p, x));
  }
  check(hx_step_solution(COMPONENTS, k % RING, (hx_scalars){.values = alphas}, p, x));

  for (int i = 0; i < RING * COMPONENTS; i++) hx_release(p[i]);
  release_all((void *[]){ap[0], ap[1], ap[2], product, NULL});
  return k;
}

int main(void) {
  check(hx_context_create(NULL, &context));
  set_up();

  // Take any continuous field, and recover it from its image.
  static double expected[COMPONENTS][LENGTH], found[LENGTH];
  hx_vector *exact[COMPONENTS], *r[COMPONENTS], *x[COMPONENTS];
  for (int c = 0; c < COMPONENTS; c++) {
    exact[c] = borrow(expected[c], LENGTH);
    r[c] = new_vector(LENGTH);
    x[c] = new_vector(LENGTH);
    check(hx_restriction_randomize(numbering, c, shared));
    check(hx_restriction_gather(numbering, shared, exact[c]));
  }
  apply(exact, r);
  printf("%s: %d iterations\n", hx_context_backend(context), solve(r, x));

  for (int c = 0; c < COMPONENTS; c++) {
    check(hx_vector_read(x[c], found));
    for (int i = 0; i < LENGTH; i++) expect_near(found[i], expected[c][i], 1e-8);
    release_all((void *[]){exact[c], r[c], x[c], NULL});
  }
  release_all((void *[]){weights, shared, helmholtz, numbering, context, NULL});
  return 0;
}
