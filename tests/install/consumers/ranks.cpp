// With MPI's header first, as most programs have it.
#include <mpi.h>

#include <hexact.h>
#include <hexact/mpi.h>

#include <cstdio>

int main() {
  MPI_Init(nullptr, nullptr);
  hx_context *context = nullptr;
  const hx_status status = hx_context_create_mpi("cpu", MPI_COMM_WORLD, &context);
  std::puts(hx_context_backend(context));
  hx_release(context);
  MPI_Finalize();
  return status;
}
