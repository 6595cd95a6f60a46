// Incompressible flow of unit density:
//
//     du/dt + u.grad u = -grad p + viscosity div grad u + body_force,      div u = 0.
//
// A case is a mesh and a form. The form declares `unknown u[dim]`, `unknown p` and `param viscosity`, and
// gives their `start` and `fix` values. It may also have the time as `param t`, and `nodes body_force`.
// docs/flow.md is a tutorial, and derives the scheme.
#ifndef HEXACT_EXAMPLE_FLOW_H
#define HEXACT_EXAMPLE_FLOW_H

#include <hexact.h>

enum { LEVELS = 3 }; // the earlier times that a step reads

// A x = b, where b is the residual of a form.
typedef struct {
  hx_operator *op;
  hx_solver *solver;
  hx_form *source;
  hx_vector *b;
  int64_t iterations; // in the last step
} equation;

typedef struct {
  // The caller gives these, and keeps them.
  hx_mesh *mesh;
  hx_space *space;  // of both u and p. Its points are its nodes, so the mass matrix M is diagonal
  hx_form *problem; // the case
  int dimension, degree;
  double dt, tolerance;

  double time;
  int64_t steps;             // taken with this dt
  hx_vector *state, *u, *p;  // the case's unknowns end to end, and a view of each
  hx_vector *past_u[LEVELS]; // newest first
  hx_vector *past_a[LEVELS]; // the explicit acceleration, body_force - u.grad u

  equation pressure, velocity;
  hx_operator *convection;       // M u.grad u
  hx_vector *minus_inverse_mass; // -1 / M, like u
  double rate;                   // at the new time, du/dt - a = rate u - known
  hx_vector *known;              // from the earlier levels
  hx_vector *extrapolated;       // u at the new time, likewise
} flow;

// Makes all that the caller does not give, at time 0.
void flow_prepare(flow *f);

void flow_set_time(flow *f, double time);

void flow_step(flow *f);

void flow_release(flow *f);

#endif
