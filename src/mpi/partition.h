// The transport's entry `partition`.
#ifndef HX_MPI_PARTITION_H
#define HX_MPI_PARTITION_H

#include "core/runtime/transport.h"

void hx_partition_by_metis(hx_transport *transport, int dimension, int32_t elements, int32_t vertex_count,
                           const int32_t *vertices, int32_t *ranks);

#endif
