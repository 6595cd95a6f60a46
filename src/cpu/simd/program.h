// A program on a thread's tiles: compiled if that is possible and pays, and else interpreted.
#ifndef HX_CPU_SIMD_PROGRAM_H
#define HX_CPU_SIMD_PROGRAM_H

#include "cpu/simd/lookahead.h"

#include "cpu/simd/ports.h"

// The interpreter takes each instruction over so many vectors, which are one of its registers.
enum { HX_REGISTER_VECTORS = HX_LANES > 8 ? 4 : 8 };

typedef struct {
  hx_code code; // whose loads and stores have a kind for their array, and a port for their plane
  int port_count;
  int32_t *ports;
  int32_t registers;  // the place of the interpreter's, among the tiles
  hx_library library; // all zeros unless it is compiled
} hx_tile_program;

void HX_SIMD(hx_run_points)(const hx_tile_program *program, hx_value *tiles, const hx_point_offsets *at,
                            int count, hx_lookahead *ahead);

// Gives it a library, if the device's compiler makes one that has the interpreter's bits.
void HX_SIMD(hx_compile_points)(hx_device *device, hx_tile_program *program);

#endif
