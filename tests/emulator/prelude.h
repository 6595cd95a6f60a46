// The vendors' built-ins for a host compiler, so that it can take a program and its vendor.h unchanged.
// Each loaded kernel is a library of its own, so the globals are not shared between contexts.
#ifndef EMULATOR_PRELUDE_H
#define EMULATOR_PRELUDE_H

#include "machine.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the names are the vendors'

#define __device__
#define __global__
#define __shared__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(threads, resident)
#define __align__(bytes)

static machine *emulated;

// This turns vendor.h's declaration of an array into that of a pointer to one.
extern char (*emulated_shared)[];
#define hx_shared_memory (*emulated_shared)

// Nothing is inlined, so this is the place in the kernel that called vendor.h.
#define EMULATED_SITE __builtin_return_address(0)

#define EMULATED_BARRIER(kind) emulated->meet(emulated, kind, EMULATED_SITE, 0, 0, nullptr)
#define EMULATED_SHUFFLE(source, word)                                                                       \
  emulated->meet(emulated, MEET_SHUFFLE, EMULATED_SITE, source, word, nullptr)

#ifdef __CUDA_ARCH__

struct emulated_index {
  unsigned x;
};
#define threadIdx (emulated_index{emulated->thread})
#define blockIdx (emulated_index{emulated->block})
#define gridDim (emulated_index{emulated->blocks})
#define __syncthreads() EMULATED_BARRIER(MEET_BARRIER)
#define __syncwarp() EMULATED_BARRIER(MEET_WARP_BARRIER)
#define __shfl_xor_sync(lanes, value, mask) EMULATED_SHUFFLE((int)(emulated->thread % 32) ^ (mask), value)

static inline void emulated_mma(const void *site, double a, double b, double *c) {
  matrix_operands done = {a, b, {c[0], c[1]}};
  emulated->meet(emulated, MEET_MMA_F64, site, 0, 0, &done);
  c[0] = done.c[0];
  c[1] = done.c[1];
}

// The one assembler statement is that of hx_matrix_fma(a, b, c).
#define asm
#define volatile(...) emulated_mma(EMULATED_SITE, a, b, c)

#else

#define __builtin_amdgcn_workitem_id_x() emulated->thread
#define __builtin_amdgcn_workgroup_id_x() emulated->block
#define __builtin_amdgcn_grid_size_x() (emulated->blocks * HX_THREADS)
#define __builtin_amdgcn_fence(order, scope)
#define __builtin_amdgcn_s_barrier() EMULATED_BARRIER(MEET_BARRIER)
#define __builtin_amdgcn_wave_barrier() EMULATED_BARRIER(MEET_WARP_BARRIER)
#define __builtin_amdgcn_ds_bpermute(address, value) ((int)EMULATED_SHUFFLE((address) / 4 % HX_WARP, value))

// A macro, since a function that takes a vector would depend on the host's vector registers.
#define EMULATED_MFMA(kind, Entry, a, b, old)                                                                \
  ({                                                                                                         \
    matrix_operands done = {a, b, {(old)[0], (old)[1], (old)[2], (old)[3]}};                                 \
    emulated->meet(emulated, kind, EMULATED_SITE, 0, 0, &done);                                              \
    decltype(old){(Entry)done.c[0], (Entry)done.c[1], (Entry)done.c[2], (Entry)done.c[3]};                   \
  })
#define __builtin_amdgcn_mfma_f64_16x16x4f64(a, b, old, ...) EMULATED_MFMA(MEET_MFMA_F64, double, a, b, old)
#define __builtin_amdgcn_mfma_f32_16x16x4f32(a, b, old, ...) EMULATED_MFMA(MEET_MFMA_F32, float, a, b, old)

#endif

// NOLINTEND(bugprone-reserved-identifier)

// Follows the program's HX_KERNEL(name).
#define EMULATED_KERNEL(name)                                                                                \
  char(*emulated_shared)[];                                                                                  \
  extern "C" void emulated_thread(machine *self) {                                                           \
    static_assert(sizeof(name##_arguments) <= 4096, "the arguments pass the vendors' limit");                \
    emulated = self;                                                                                         \
    emulated_shared = (char(*)[])self->shared;                                                               \
    hx_##name##_kernel(*(const name##_arguments *)self->argument);                                           \
  }

#endif
