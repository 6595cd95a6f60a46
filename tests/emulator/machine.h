// What a kernel that was compiled for the host sees of the emulator. It is C and C++, and includes nothing.
#ifndef EMULATOR_MACHINE_H
#define EMULATOR_MACHINE_H

// All but the first are met by one warp.
typedef enum {
  MEET_BARRIER,
  MEET_WARP_BARRIER,
  MEET_SHUFFLE,
  MEET_MMA_F64,  // NVIDIA's m8n8k4
  MEET_MFMA_F64, // AMD's 16x16x4
  MEET_MFMA_F32
} meeting_kind;

// A thread's part in an instruction that threads execute together.
typedef struct {
  meeting_kind kind;
  const void *site; // where the kernel asks for it
  int source;       // a shuffle replaces word by that of this lane
  long word;
  double a, b, c[4]; // a matrix instruction replaces c
} meeting;

typedef struct machine machine;
struct machine {
  unsigned thread, block, blocks; // of the thread that is running
  char *shared;
  const void *argument;
  void (*meet)(machine *self, meeting *part); // returns when the instruction is done
};

// A compiled program exports this as emulated_thread.
typedef void thread_function(machine *self);

#endif
