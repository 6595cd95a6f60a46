// The command on the ranks of an MPI launcher. Without a launcher, MPI is never started.
#include "cli.h"

#include <hexact/mpi.h>
#include <stdio.h>
#include <stdlib.h>

static bool joined;
static int rank, ranks = 1;

static void leave_ranks(void) { MPI_Finalize(); }

void join_ranks(void) {
  if (!was_launched()) return;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  joined = true;
  atexit(leave_ranks);
  if (rank > 0 && !freopen("/dev/null", "w", stdout)) refuse("cannot close the standard output");
}

bool is_first_rank(void) { return rank == 0; }

int count_ranks(void) { return ranks; }

void keep_largest(double *values, int count) {
  if (joined)
    MPI_Reduce(rank ? values : MPI_IN_PLACE, rank ? NULL : values, count, MPI_DOUBLE, MPI_MAX, 0,
               MPI_COMM_WORLD);
}

int share_first_text(char *text, int size) {
  if (!joined) return 0;
  int first = *text ? rank : ranks - 1;
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  MPI_Bcast(text, size, MPI_CHAR, first, MPI_COMM_WORLD);
  return first;
}

hx_status create_context(hx_context **context) {
  return joined ? hx_context_create_mpi(NULL, MPI_COMM_WORLD, context) : hx_context_create(NULL, context);
}

// Bad arguments and the library's collective calls fail on all ranks at once. Any other error is one rank's,
// and the rest may be waiting for it.
static bool all_have_failed(void) {
  const double patience_seconds = 5;
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
  int done = 0;
  for (const double start = wall_seconds(); !done && wall_seconds() - start < patience_seconds;)
    MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
  return done;
}

void end_with_error(int status, const char *message) {
  if (joined && !all_have_failed()) {
    fprintf(stderr, "hexact: on rank %d: %s\n", rank, message);
    MPI_Abort(MPI_COMM_WORLD, status);
  }
  remark("%s", message);
  exit(status);
}
