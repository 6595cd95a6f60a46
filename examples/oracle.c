// Tests a kernel of our own against ref. The first version rounds differently, and the comparison says where.
#include "example.h"

#include <inttypes.h>

enum { ELEMENTS = 50, P = 4, Q = 6 };

static double u[ELEMENTS][P], ours[ELEMENTS][Q];

// Interpolation on lines. docs/arithmetic.md wants one chain of fma, by ascending node.
static void interpolate(const double *table, bool ascending) {
  for (int e = 0; e < ELEMENTS; e++)
    for (int q = 0; q < Q; q++) {
      ours[e][q] = 0;
      for (int n = 0; n < P; n++) {
        const int l = ascending ? n : P - 1 - n;
        ours[e][q] = fma(table[q * P + l], u[e][l], ours[e][q]);
      }
    }
}

static int64_t report(const hx_vector *got, const hx_vector *expected) {
  hx_difference d;
  check(hx_vector_compare(got, expected, &d));
  if (d.count == 0) puts("the same bits");
  else
    printf("%" PRId64 " entries differ; the first is %" PRId64 ", %a for %a; the worst is %" PRId64
           ", by %" PRId64 " ulps\n",
           d.count, d.first, d.first_got, d.first_expected, d.worst, d.worst_ulps);
  return d.count;
}

int main(void) {
  check(hx_context_create("ref", &context));
  hx_basis *basis = NULL;
  hx_basis_tables tables;
  check(hx_basis_lagrange(context, &(hx_lagrange_options){.dimension = 1, .nodes = P, .points = Q}, &basis));
  check(hx_basis_get_tables(basis, &tables));
  hx_vector *in = borrow((double *)u, ELEMENTS * P), *got = borrow((double *)ours, ELEMENTS * Q);
  hx_vector *expected = new_vector(ELEMENTS * Q);
  check(hx_vector_randomize(in, ELEMENTS, P, 1));
  check(hx_basis_interpolate(basis, &(hx_basis_apply_options){.elements = ELEMENTS}, in, expected));

  interpolate(tables.interpolation, false);
  const int64_t before = report(got, expected);
  interpolate(tables.interpolation, true);
  const int64_t after = report(got, expected);

  release_all((void *[]){in, got, expected, basis, context, NULL});
  return before > 0 && after == 0 ? 0 : EXIT_FAILURE;
}
