// Digests and test data that depend on neither node numbering nor back end.
//
// An entry's key is (element, local node, component). A digest is the sum mod 2^64, over all keys, of the
// XXH3 hash of the key and the value's bits, with all NaNs made one. Test data are multiples of 2^-53 in
// [-1/2, 1/2), rounded to the vector's precision; a shared node takes the value of its lowest key.
//
//     uint64_t digest;
//     hx_restriction_randomize(hx_space_restriction(space), 1, u);
//     hx_operator_apply(op, u, v);
//     hx_restriction_digest(hx_space_restriction(space), v, &digest); // equal on every machine and partition
#ifndef HEXACT_DIGEST_H
#define HEXACT_DIGEST_H

#include "common.h"

HX_BEGIN_DECLARATIONS

// For a vector of shared nodes, as hx_restriction_gather takes it.
HX_API hx_status hx_restriction_digest(const hx_restriction *restriction, const hx_vector *shared,
                                       uint64_t *digest);
HX_API hx_status hx_restriction_randomize(const hx_restriction *restriction, uint64_t seed,
                                          hx_vector *shared);

// For a vector laid out as [component][element][node].
HX_API hx_status hx_vector_digest(const hx_vector *local, int64_t elements, int64_t element_nodes,
                                  uint64_t *digest);
HX_API hx_status hx_vector_randomize(hx_vector *local, int64_t elements, int64_t element_nodes,
                                     uint64_t seed);

HX_END_DECLARATIONS

#endif
