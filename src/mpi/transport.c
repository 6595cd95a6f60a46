// The core's transport, on standard MPI calls.
#include "core/runtime/transport.h"
#include "hexact/mpi.h"
#include "mpi/partition.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  hx_transport transport;
  MPI_Comm comm;
  MPI_Datatype consensus_type;
  MPI_Op merge;

  // While messages are in flight.
  const hx_neighbours *neighbours;
  MPI_Datatype item_type;
  MPI_Request *requests; // [2 size]: the receive from each neighbour, then the send to it
} mpi_transport;

static MPI_Comm comm_of(hx_transport *transport) { return ((mpi_transport *)transport)->comm; }

static void check(hx_transport *transport, int code) {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING];
  MPI_Error_string(code, text, &(int){0});
  hx_fail(transport->report, HX_ERROR_COMMUNICATION, "MPI failed: %s", text);
}

static MPI_Datatype type_of_size(size_t size) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous((int)size, MPI_BYTE, &type);
  MPI_Type_commit(&type);
  return type;
}

// ---- Collectives

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
static void merge(void *in, void *in_out, int *count, MPI_Datatype *type) {
  (void)type;
  const hx_consensus *from = in;
  for (hx_consensus *to = in_out; to < (hx_consensus *)in_out + *count; to++, from++) {
    for (int n = 0; n < 2; n++) hx_sum_merge(&to->sums[n], &from->sums[n]);
    to->count += from->count;
    to->failures += from->failures;
    if (from->culprit < to->culprit) to->culprit = from->culprit;
  }
}

static void reduce(hx_transport *transport, hx_consensus *consensus) {
  const mpi_transport *mpi = (mpi_transport *)transport;
  check(transport, MPI_Allreduce(MPI_IN_PLACE, consensus, 1, mpi->consensus_type, mpi->merge, mpi->comm));
}

static void broadcast(hx_transport *transport, int root, void *items, int count, size_t size) {
  MPI_Datatype type = type_of_size(size);
  check(transport, MPI_Bcast(items, count, type, root, comm_of(transport)));
  MPI_Type_free(&type);
}

static void trade_counts(hx_transport *transport, const int *sent, int *received) {
  check(transport, MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, comm_of(transport)));
}

static void trade(hx_transport *transport, size_t size, const void *sent, hx_division to, void *received,
                  hx_division from) {
  MPI_Datatype type = type_of_size(size);
  check(transport, MPI_Alltoallv(sent, to.counts, to.starts, type, received, from.counts, from.starts, type,
                                 comm_of(transport)));
  MPI_Type_free(&type);
}

static void collect(hx_transport *transport, size_t size, const void *sent, void *received,
                    hx_division from) {
  MPI_Datatype type = type_of_size(size);
  check(transport, MPI_Allgatherv(sent, from.counts[transport->rank], type, received, from.counts,
                                  from.starts, type, comm_of(transport)));
  MPI_Type_free(&type);
}

// ---- Neighbours

static int32_t items_of(const int32_t *starts, int n) { return starts[n + 1] - starts[n]; }

// A rank that has failed has no room for what arrives, so it posts no receive.
static void start(hx_transport *transport, const hx_neighbours *neighbours, size_t size, const void *sent,
                  void *received) {
  mpi_transport *mpi = (mpi_transport *)transport;
  const int32_t *in = neighbours->receive_starts, *out = neighbours->send_starts;
  MPI_Request *receives = mpi->requests, *sends = receives + neighbours->count;
  mpi->neighbours = neighbours;
  mpi->item_type = type_of_size(size ? size : 1);
  for (int n = 0; n < neighbours->count; n++) {
    receives[n] = sends[n] = MPI_REQUEST_NULL;
    if (size && items_of(in, n))
      check(transport, MPI_Irecv((char *)received + in[n] * size, items_of(in, n), mpi->item_type,
                                 neighbours->ranks[n], 0, mpi->comm, &receives[n]));
  }
  for (int n = 0; n < neighbours->count; n++)
    if (items_of(out, n))
      check(transport,
            MPI_Isend(size ? (const char *)sent + out[n] * size : NULL, size ? items_of(out, n) : 0,
                      mpi->item_type, neighbours->ranks[n], 0, mpi->comm, &sends[n]));
}

// MPI forbids a receive that is shorter than its message. The room is MPI's, since ours may have run out.
static void discard_message(hx_transport *transport, int rank) {
  MPI_Datatype word = type_of_size(sizeof(float)); // divides every item
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Status status;
  void *room = NULL;
  int words = 0;
  check(transport, MPI_Mprobe(rank, 0, comm_of(transport), &message, &status));
  MPI_Get_count(&status, word, &words);
  MPI_Alloc_mem(((MPI_Aint)words + 1) * (MPI_Aint)sizeof(float), MPI_INFO_NULL, &room);
  check(transport, MPI_Mrecv(room, words, word, &message, MPI_STATUS_IGNORE));
  MPI_Free_mem(room);
  MPI_Type_free(&word);
}

static void receive_message(mpi_transport *mpi, int n) {
  const int rank = mpi->neighbours->ranks[n];
  MPI_Status status;
  int items = 0;
  check(&mpi->transport, MPI_Wait(&mpi->requests[n], &status));
  if (!hx_ok(mpi->transport.report)) return;
  MPI_Get_count(&status, mpi->item_type, &items);
  if (items != items_of(mpi->neighbours->receive_starts, n))
    hx_fail(mpi->transport.report, HX_ERROR_COMMUNICATION, "rank %d has failed, or made another call", rank);
}

static void wait_for_messages(hx_transport *transport) {
  mpi_transport *mpi = (mpi_transport *)transport;
  const hx_neighbours *neighbours = mpi->neighbours;
  for (int n = 0; n < neighbours->count; n++)
    if (mpi->requests[n] != MPI_REQUEST_NULL) receive_message(mpi, n);
    else if (items_of(neighbours->receive_starts, n)) discard_message(transport, neighbours->ranks[n]);
  for (int n = 0; n < neighbours->count; n++)
    check(transport, MPI_Wait(&mpi->requests[neighbours->count + n], MPI_STATUS_IGNORE));
  MPI_Type_free(&mpi->item_type);
}

// ---- The context

static bool is_running(void) {
  int initialized = 0, finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized && !finalized;
}

// A context may outlive MPI_Finalize, which has then freed these.
static void close_transport(hx_transport *transport) {
  mpi_transport *mpi = (mpi_transport *)transport;
  if (is_running()) {
    MPI_Op_free(&mpi->merge);
    MPI_Type_free(&mpi->consensus_type);
    MPI_Comm_free(&mpi->comm);
  }
  hx_free(mpi->requests);
  hx_free(mpi);
}

static void find_place(hx_transport *transport, MPI_Comm comm) {
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_rank(comm, &transport->rank);
  MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Comm_rank(host, &transport->host_rank);
  MPI_Comm_size(host, &transport->host_size);
  MPI_Comm_free(&host);
}

// Collective. NULL on every rank, after a failure on any.
static hx_transport *open_transport(hx_report *report, MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  const char *aware = getenv("HEXACT_GPU_AWARE_MPI");
  mpi_transport own = {{HX_VERSION, .size = size, .device_aware = aware && strcmp(aware, "1") == 0,
                        .close = close_transport, .reduce = reduce, .broadcast = broadcast,
                        .trade_counts = trade_counts, .trade = trade, .collect = collect, .start = start,
                        .wait = wait_for_messages, .partition = hx_partition_by_metis},
                       .requests = hx_allocate(report, 2 * (int64_t)size, sizeof(MPI_Request))};
  mpi_transport *mpi = hx_allocate(report, 1, sizeof *mpi);
  int sound = hx_ok(report);
  MPI_Allreduce(MPI_IN_PLACE, &sound, 1, MPI_INT, MPI_LAND, comm);
  if (!sound || !mpi) {
    hx_fail(report, HX_ERROR_MEMORY, "another rank is out of host memory");
    hx_free(own.requests);
    hx_free(mpi);
    return NULL;
  }
  *mpi = own;
  MPI_Comm_dup(comm, &mpi->comm);
  find_place(&mpi->transport, mpi->comm);
  MPI_Comm_set_errhandler(mpi->comm, MPI_ERRORS_RETURN);
  mpi->consensus_type = type_of_size(sizeof(hx_consensus));
  MPI_Op_create(merge, true, &mpi->merge);
  return &mpi->transport;
}

hx_status hx_context_create_mpi(const char *backend, MPI_Comm comm, hx_context **context) {
  hx_report report = {.call = __func__};
  const bool usable = HX_REQUIRE(&report, is_running(), "MPI is not running: call MPI_Init first") &&
                      HX_REQUIRE(&report, comm != MPI_COMM_NULL, "comm is MPI_COMM_NULL");
  return hx_context_create_on(backend, usable ? open_transport(&report, comm) : NULL, &report, context);
}

hx_status hx_context_create_mpi_fortran(const char *backend, MPI_Fint comm, hx_context **context) {
  return hx_context_create_mpi(backend, is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, context);
}
