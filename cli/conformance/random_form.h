// Seeded random forms, which between them use every operator and function of the language. A seed gives the
// same text on every machine, and the text suits any dimension and any mesh.
//
// Each declares the unknowns u[dim] and p, the tests v[dim] and q, and the params k and b[dim]. It has a
// residual and an energy on the cells, a residual on the boundary, `fix p on boundary`, `start u`, and the
// results total, flux, most, least, sample (at points) and field (at nodes). For data of moderate size, all
// values and derivatives are finite.
#ifndef HX_CLI_CONFORMANCE_RANDOM_FORM_H
#define HX_CLI_CONFORMANCE_RANDOM_FORM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  char text[4096];
} random_form;

// With fields, it also reads the scalars c (at nodes), h (at points) and e (per element).
random_form make_random_form(uint64_t seed, bool has_fields);

#endif
