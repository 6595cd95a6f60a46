// How a program reaches a thread's tiles, whether it is compiled or interpreted.
//
// Each plane that it loads or stores is a port: the place of the plane's first entry among the tiles. The
// port's kind picks one of a point's offsets from there. Only the kinds are part of the code, so one compiled
// program serves every degree.
#ifndef HX_CPU_SIMD_PORTS_H
#define HX_CPU_SIMD_PORTS_H

#include "point/operations.h"

typedef enum {
  HX_IN_TILE,                       // a vector for each point of the element,
  HX_IN_LAYERS,                     // or of the layers in hand,
  HX_IN_RUN,                        // or of a run that is on its way from memory or to it
  HX_IN_JACOBIAN,                   // plus r: the table of dx/dr
  HX_IN_TABLE = HX_IN_JACOBIAN + 3, // a real for each point, which all elements share
  HX_BY_ELEMENT,                    // one vector
  HX_BY_JOB                         // one real
} hx_port_kind;

typedef struct {
  int32_t bytes[HX_BY_ELEMENT]; // by kind
} hx_point_offsets;

// Runs a program at `count` points. Ports are in bytes.
typedef void hx_compiled_points(char *tiles, const int32_t *ports, const hx_point_offsets *at, int count);

HX_INLINE void *hx_port_entry(char *tiles, int kind, int32_t port, const hx_point_offsets *at) {
  return tiles + (kind < HX_BY_ELEMENT ? at->bytes[kind] : 0) + port;
}

HX_INLINE hx_value hx_port_read(char *tiles, int kind, int32_t port, const hx_point_offsets *at) {
  const void *entry = hx_port_entry(tiles, kind, port, at);
  return kind == HX_IN_TABLE || kind == HX_BY_JOB ? hx_splat(*(const real *)entry) : *(const hx_value *)entry;
}

#endif
