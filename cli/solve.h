// The parts of hexact solve.
#ifndef HEXACT_CLI_SOLVE_H
#define HEXACT_CLI_SOLVE_H

#include "mesh.h"

// What an option gives: a number, or else an expression in x, y and z.
typedef struct {
  const char *option, *expression;
  double number;
} coefficient;

typedef struct {
  mesh_request mesh;
  const char *output, *form; // may be NULL
  int degree, components;
  hx_quadrature quadrature;
  hx_precision precision;
  coefficient diffusion, mass, source;
  text_list conditions, settings, probes; // of --dirichlet, --set and --probe, in the user's order
  bool manufactured, json;
  int preconditioner; // an hx_preconditioner, or -1 for the default
  double rtol;
  int64_t max_iterations;
} solve_request;

// solve_arguments.c
extern const char *const preconditioner_names[];
solve_request parse_solve_request(int argc, char **argv);
coefficient parse_coefficient(const char *option, const char *text, double least, hx_precision precision);
void require_range(const char *what, double value, hx_precision precision);

// domain.c: the space that a solve stands on.

typedef struct {
  const solve_request *request;
  hx_context *context;
  hx_mesh *mesh;
  hx_mesh_info info;
  hx_space *space;
  hx_share share;
  int64_t nodes;
  hx_vector *node_volumes; // [node]: M 1, the integral of each basis function
  double volume;
  hx_probes *probes; // may be NULL
} domain;

domain open_domain(const solve_request *request);
void close_domain(domain *d);

hx_operator *new_mass(const domain *d);
void replicate(const domain *d, hx_vector *vector); // copies the first component to the others
double integrate(const domain *d, hx_vector *u);    // summed over the components

// The keys that a report starts with.
void put_domain(record *out, const domain *d, hx_preconditioner preconditioner, int64_t components);

// solve_helmholtz.c and solve_form.c return whether they converged.
bool solve_helmholtz(const domain *d, double start_seconds);
bool solve_form(const domain *d, double start_seconds);

// solve.c

// What show_convergence, a monitor, needs.
typedef struct {
  const char *step; // what it counts
  double rtol, first_residual, shown_at;
} convergence;
hx_cg_monitor show_convergence;

// Whether a solve converged. One that stopped short says why, and any other failure ends the command.
bool has_converged(hx_context *context, hx_status status);

// Warns if rounding has held a converged solve's true residual far above the tolerance. CG's recurrence goes
// on falling past that floor, and Newton's method stops there.
void check_residual(const solve_request *request, double residual);

// expression.c: each refuses a value that is not finite.

// [element][point]. It also refuses a value below `least`.
hx_vector *expression_at_points(const domain *d, const coefficient *c, double least);

// [node], for the nodes that are marked. Free it.
double *expression_at_nodes(const domain *d, const coefficient *c, const bool *marks);

// b[node] = the integral of the expression times each basis function.
void integrate_expression(const domain *d, const coefficient *c, hx_vector *b);

// settings.c: the options --set.

typedef struct {
  tensor *params; // each holds all the values that it lists
  int count;
  int listing, solves; // the one that lists several, and how many; or -1 and 1
} settings;

settings parse_settings(const domain *d, hx_form *form);
void apply_settings(const domain *d, const settings *s, int solve, hx_form *form);
void put_settings(record *out, const settings *s, int solve);
void free_settings(settings *s);

// solve_output.c

// Refuses, before the solve, what could not be written after it.
void check_output(const char *path, int dimension);

// A picture shows the first field. Returns the name of the file to open. Free it.
char *write_output(const domain *d, const hx_named_fields *fields);

// solve_probes.c

hx_probes *find_probes(const domain *d); // NULL if there are none

// The unknown at each probe, under the text that names it. One outside the mesh has no values. Free it.
tensor *read_probes(const domain *d, hx_form_item unknown, hx_vector *u);

// manufactured.c: a known solution u on the mesh's bounding box.

// u and f = -k div grad u + m u, each [node].
void manufacture(hx_context *context, const solve_request *request, const hx_mesh_info *box, hx_space *space,
                 double *u, double *f);

// The L2 norm of x - u over all components, by Gauss quadrature whatever rule the solve used.
double manufactured_error(hx_context *context, const solve_request *request, hx_mesh *mesh,
                          const hx_vector *x);

#endif
