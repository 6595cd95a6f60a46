// What C on the host and C++ on a device both need before they can include the rest of this folder.
#ifndef HX_POINT_TYPES_H
#define HX_POINT_TYPES_H

// A run-time compiler has no C library: native/kernels/target.h defines these for it.
#ifndef HX_INLINE
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#define HX_INLINE static inline
#define HX_UNROLL
#endif
#ifndef HX_ROLLED
#define HX_ROLLED
#endif

#endif
