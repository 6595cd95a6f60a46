// A context that spans the ranks of an MPI communicator. Include this beside hexact.h, and link hexact_mpi.
// Results have the bits of a serial run, on any number of ranks and with any partition. See docs/mpi.md.
//
//     hx_context_create_mpi(NULL, MPI_COMM_WORLD, &context);
//     hx_mesh_read(context, "pipe.msh", &mesh); // each rank gets a part of it
//
// Collective, so that a failure on one rank is returned on all, with its cause:
//     the constructors of meshes, spaces, restrictions, operators, CSR matrices, forms, solvers and probes;
//     hx_checkpoint_write, hx_checkpoint_read, hx_probes_evaluate,
//     hx_mesh_get_group, hx_space_mark, hx_space_add_group, hx_space_geometry, hx_space_write_vtu,
//     hx_space_write_fields, hx_restriction_digest, hx_restriction_dot, hx_step_dot, hx_step_residual,
//     hx_operator_prepare, hx_operator_diagonal, hx_csr_values, hx_form_start, hx_form_fix, hx_form_residual,
//     hx_form_evaluate, hx_form_linearize, hx_form_check_finite, hx_form_solve, hx_choose_preconditioner,
//     hx_cg_prepare_multigrid, hx_cg_solve, hx_solver_solve and hx_solver_precondition
// Between neighbours, whom a failure reaches as HX_ERROR_COMMUNICATION:
//     applying an operator, and a restriction's scatter and gather-scatter
// All else is local to a rank. So a constant coefficient or a param is not compared between ranks.
#ifndef HEXACT_MPI_H
#define HEXACT_MPI_H

#include "context.h"

// The C++ bindings of Open MPI 4 do not pass -Wextra.
#if defined(__cplusplus) && __GNUC__ >= 8
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wcast-function-type"
#include <mpi.h>
#pragma GCC diagnostic pop
#else
#include <mpi.h>
#endif

HX_BEGIN_DECLARATIONS

// As hx_context_create, on a duplicate of comm. Collective. Ranks may name different back ends, and those on
// one host take its GPUs in turn unless they name one. The library never initialises or finalises MPI.
HX_API hx_status hx_context_create_mpi(const char *backend, MPI_Comm comm, hx_context **context);

// The same for a Fortran communicator.
HX_API hx_status hx_context_create_mpi_fortran(const char *backend, MPI_Fint comm, hx_context **context);

HX_END_DECLARATIONS

#endif
