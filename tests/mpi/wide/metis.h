// What hexact uses of a METIS with 64-bit indices. ../wide_metis.c stands for its library.
#ifndef TESTS_WIDE_METIS_H
#define TESTS_WIDE_METIS_H

#include <stdint.h>

typedef int64_t idx_t;
enum { METIS_OK = 1 };

int METIS_PartMeshDual(idx_t *elements, idx_t *vertices, idx_t *starts, idx_t *corners, idx_t *weights,
                       idx_t *sizes, idx_t *common, idx_t *parts, double *targets, idx_t *options, idx_t *cut,
                       idx_t *element_parts, idx_t *vertex_parts);

#endif
