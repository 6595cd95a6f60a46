// -div grad u + u = f in PETSc, on any number of ranks: GAMG on the assembled matrix preconditions CG on the
// matrix-free operator. PETSc's options apply, such as -ksp_monitor.
//
// PETSc's vectors hold the nodes that a rank owns. Ours go on with copies of other ranks' nodes.
#include "example.h"

#include <hexact/mpi.h>
#include <petscksp.h>

typedef struct {
  hx_operator *op;
  hx_share share;
  Vec local[2];        // our input and output, on the host
  VecScatter to_local; // from PETSc's vector to those
} shell;

// Runs the action, or finds the diagonal if there is no x. y's old values are those that an adding action
// takes.
static PetscErrorCode run(Mat matrix, hx_action action, Vec x, Vec old, Vec y) {
  shell *s = NULL;
  PetscScalar *arrays[2], *result = NULL;
  hx_vector *vectors[2];
  const Vec given[2] = {x, old};
  PetscFunctionBeginUser;
  PetscCall(MatShellGetContext(matrix, &s));
  for (int n = 0; n < 2; n++) {
    if (given[n])
      PetscCall(VecScatterBegin(s->to_local, given[n], s->local[n], INSERT_VALUES, SCATTER_FORWARD));
    if (given[n])
      PetscCall(VecScatterEnd(s->to_local, given[n], s->local[n], INSERT_VALUES, SCATTER_FORWARD));
    PetscCall(VecGetArray(s->local[n], &arrays[n]));
    vectors[n] = borrow(arrays[n], s->share.nodes);
  }
  check(x ? hx_operator_act(s->op, action, vectors[0], vectors[1]) : hx_operator_diagonal(s->op, vectors[1]));
  PetscCall(VecGetArrayWrite(y, &result));
  PetscCall(PetscArraycpy(result, arrays[1], s->share.owned_nodes));
  PetscCall(VecRestoreArrayWrite(y, &result));
  for (int n = 0; n < 2; n++) {
    hx_release(vectors[n]);
    PetscCall(VecRestoreArray(s->local[n], &arrays[n]));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode multiply(Mat a, Vec x, Vec y) { return run(a, HX_APPLY, x, NULL, y); }
static PetscErrorCode multiply_add(Mat a, Vec x, Vec old, Vec y) { return run(a, HX_ADD, x, old, y); }
static PetscErrorCode transpose(Mat a, Vec x, Vec y) { return run(a, HX_TRANSPOSE, x, NULL, y); }
static PetscErrorCode diagonal(Mat a, Vec y) { return run(a, HX_APPLY, NULL, NULL, y); }

// The element matrices go to PETSc as they are. Their rows also tell the global index of each of our nodes.
static PetscErrorCode assemble(const shell *s, const hx_restriction *restriction, Mat *aij,
                               PetscInt *global) {
  const int64_t elements = hx_operator_elements(s->op), entries = hx_coo_entries(s->op, 0, elements);
  const int64_t size = hx_restriction_element_nodes(restriction);
  const PetscInt owned = (PetscInt)s->share.owned_nodes;
  PetscInt *rows = NULL, *columns = NULL;
  PetscScalar *values = NULL;
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc3(entries, &rows, entries, &columns, entries, &values));
  check(hx_coo_indices(s->op, 0, elements, sizeof(PetscInt) == 8 ? HX_INT64 : HX_INT32, HX_HOST, rows,
                       columns));
  for (int64_t i = 0; i < elements * size; i++)
    global[hx_restriction_offsets(restriction)[i]] = rows[i * size];
  hx_vector *borrowed = borrow(values, entries);
  check(hx_coo_values(s->op, 0, elements, borrowed));
  hx_release(borrowed);
  PetscCall(MatCreate(PETSC_COMM_WORLD, aij));
  PetscCall(MatSetSizes(*aij, owned, owned, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetType(*aij, MATAIJ));
  PetscCall(MatSetPreallocationCOO(*aij, entries, rows, columns));
  PetscCall(MatSetValuesCOO(*aij, values, INSERT_VALUES));
  PetscCall(PetscFree3(rows, columns, values));
  PetscFunctionReturn(0);
}

static PetscErrorCode wrap(shell *s, const PetscInt *global, Vec like, Mat *matrix) {
  const PetscInt nodes = (PetscInt)s->share.nodes, owned = (PetscInt)s->share.owned_nodes;
  IS indices = NULL;
  PetscFunctionBeginUser;
  for (int n = 0; n < 2; n++) PetscCall(VecCreateSeq(PETSC_COMM_SELF, nodes, &s->local[n]));
  PetscCall(ISCreateGeneral(PETSC_COMM_SELF, nodes, global, PETSC_COPY_VALUES, &indices));
  PetscCall(VecScatterCreate(like, indices, s->local[0], NULL, &s->to_local));
  PetscCall(ISDestroy(&indices));
  PetscCall(MatCreateShell(PETSC_COMM_WORLD, owned, owned, PETSC_DETERMINE, PETSC_DETERMINE, s, matrix));
  PetscCall(MatShellSetOperation(*matrix, MATOP_MULT, (void (*)(void))multiply));
  PetscCall(MatShellSetOperation(*matrix, MATOP_MULT_ADD, (void (*)(void))multiply_add));
  PetscCall(MatShellSetOperation(*matrix, MATOP_MULT_TRANSPOSE, (void (*)(void))transpose));
  PetscCall(MatShellSetOperation(*matrix, MATOP_GET_DIAGONAL, (void (*)(void))diagonal));
  PetscFunctionReturn(0);
}

static PetscErrorCode expect_close(Vec got, Vec expected, double tolerance) {
  PetscReal error = 0;
  PetscFunctionBeginUser;
  PetscCall(VecAXPY(got, -1, expected));
  PetscCall(VecNorm(got, NORM_INFINITY, &error));
  expect_near(error, 0, tolerance);
  PetscFunctionReturn(0);
}

// The two matrices agree to rounding, in each operation.
static PetscErrorCode compare(const Mat matrices[2], Vec u, const Vec y[2]) {
  PetscFunctionBeginUser;
  for (int operation = 0; operation < 4; operation++) {
    for (int n = 0; n < 2; n++)
      PetscCall(operation == 0   ? MatMult(matrices[n], u, y[n])
                : operation == 1 ? MatMultAdd(matrices[n], u, u, y[n])
                : operation == 2 ? MatMultTranspose(matrices[n], u, y[n])
                                 : MatGetDiagonal(matrices[n], y[n]));
    PetscCall(expect_close(y[0], y[1], 1e-12));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode solve(Mat matrix_free, Mat aij, Vec b, Vec x) {
  KSP ksp = NULL;
  PC pc = NULL;
  PetscInt iterations = 0;
  PetscFunctionBeginUser;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, matrix_free, aij));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCGAMG));
  PetscCall(KSPSetTolerances(ksp, 1e-11, PETSC_DEFAULT, PETSC_DEFAULT, 100));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(
      PetscPrintf(PETSC_COMM_WORLD, "%s: %d iterations\n", hx_context_backend(context), (int)iterations));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  check(hx_context_create_mpi(NULL, PETSC_COMM_WORLD, &context));
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  shell s = {0};
  check(hx_mesh_box(context, &(hx_box_options){.cells = {8, 6, 5}, .warp = 0.5}, &mesh));
  check(hx_space_create(mesh, &(hx_space_options){.degree = 2}, &space));
  check(hx_operator_helmholtz(space, &(hx_helmholtz_options){.diffusion = 1, .mass = 1}, &s.op));
  check(hx_restriction_get_share(hx_space_restriction(space), &s.share));

  Mat matrices[2]; // matrix-free, and assembled
  Vec u = NULL, y[2];
  PetscInt *global = NULL;
  PetscCall(PetscMalloc1(s.share.nodes, &global));
  PetscCall(assemble(&s, hx_space_restriction(space), &matrices[1], global));
  PetscCall(MatCreateVecs(matrices[1], &u, &y[0]));
  PetscCall(VecDuplicate(u, &y[1]));
  PetscCall(wrap(&s, global, u, &matrices[0]));
  PetscCall(PetscFree(global));

  // Take any u, and recover it from its image.
  PetscCall(VecSetRandom(u, NULL));
  PetscCall(compare(matrices, u, y));
  PetscCall(MatMult(matrices[0], u, y[0]));
  PetscCall(solve(matrices[0], matrices[1], y[0], y[1]));
  PetscCall(expect_close(y[1], u, 1e-7));

  for (int n = 0; n < 2; n++) {
    PetscCall(MatDestroy(&matrices[n]));
    PetscCall(VecDestroy(&y[n]));
    PetscCall(VecDestroy(&s.local[n]));
  }
  PetscCall(VecDestroy(&u));
  PetscCall(VecScatterDestroy(&s.to_local));
  release_all((void *[]){s.op, space, mesh, context, NULL});
  return PetscFinalize();
}
