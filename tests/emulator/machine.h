// What a kernel that was compiled for the host sees of the emulator. It is C and C++, and includes nothing.
#ifndef EMULATOR_MACHINE_H
#define EMULATOR_MACHINE_H

// Those after the block's barrier are met by one warp.
typedef enum {
  MEET_END,
  MEET_BARRIER,
  MEET_WARP_BARRIER,
  MEET_SHUFFLE,
  MEET_MMA_F64,  // NVIDIA's m8n8k4
  MEET_MFMA_F64, // AMD's 16x16x4
  MEET_MFMA_F32
} meeting_kind;

typedef struct {
  double a, b, c[4]; // the instruction replaces c
} matrix_operands;

typedef struct machine machine;
struct machine {
  unsigned thread, block, blocks; // of the thread that is running
  char *shared;
  const void *argument;

  // An instruction that threads execute together, at some site in the kernel. It returns when it is done, and
  // a shuffle returns the word of the lane `source`.
  long (*meet)(machine *self, meeting_kind kind, const void *site, int source, long word,
               matrix_operands *matrix);
};

// A compiled program exports this as emulated_thread.
typedef void thread_function(machine *self);

#endif
