// The parts of hexact solve.
#ifndef HEXACT_CLI_SOLVE_H
#define HEXACT_CLI_SOLVE_H

#include "cli.h"

typedef struct {
  const char *group; // NULL is the whole boundary
  double value;
} boundary_condition;

typedef struct {
  const char *mesh, *output; // the latter may be NULL
  int degree, components;
  hx_quadrature quadrature;
  hx_precision precision;
  double diffusion, mass, source;
  boundary_condition *conditions; // at least one, in the user's order; free it
  int condition_count;
  bool manufactured, json;
  int preconditioner; // an hx_preconditioner, or -1 for the default
  double rtol;
  int64_t max_iterations;
} solve_request;

// solve_arguments.c
extern const char *const preconditioner_names[];
solve_request parse_solve_request(int argc, char **argv);
hx_mesh *open_mesh(hx_context *context, const char *name);

// solve_output.c

// Refuses, before the solve, what could not be written after it.
void check_output(const char *path, int dimension);

// Returns the name of the file to open. Free it.
char *write_output(hx_context *context, const solve_request *request, const hx_mesh_info *box,
                   hx_space *space, const hx_vector *u);

// manufactured.c: a known solution u on the mesh's bounding box.

// u and f = -k div grad u + m u, each [node].
void manufacture(hx_context *context, const solve_request *request, const hx_mesh_info *box, hx_space *space,
                 double *u, double *f);

// The L2 norm of x - u over all components, by Gauss quadrature whatever rule the solve used.
double manufactured_error(hx_context *context, const solve_request *request, hx_mesh *mesh,
                          const hx_vector *x);

#endif
