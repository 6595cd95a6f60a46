// The instructions that a warp executes together. The lanes are those of the PTX manual and of AMD's matrix
// instruction calculator. They are written from entry to lane, the other way round from vendor.h, so that
// the two check each other.
#include "emulator.h"

#include <math.h>

// The lane of A[index][k], which is also that of B[k][index].
static int operand_lane(meeting_kind kind, int index, int k) {
  return kind == MEET_MMA_F64 ? 4 * index + k : 16 * k + index;
}

static double *result(meeting lanes[], int i, int j) {
  switch (lanes[0].kind) {
  case MEET_MMA_F64: return &lanes[4 * i + j / 2].matrix->c[j % 2];
  case MEET_MFMA_F64: return &lanes[16 * (i % 4) + j].matrix->c[i / 4];
  default: return &lanes[16 * (i / 4) + j].matrix->c[i % 4];
  }
}

static void multiply(meeting lanes[]) {
  const meeting_kind kind = lanes[0].kind;
  const int side = kind == MEET_MMA_F64 ? 8 : 16;
  for (int i = 0; i < side; i++)
    for (int j = 0; j < side; j++) {
      double *c = result(lanes, i, j);
      for (int k = 0; k < 4; k++) {
        const double a = lanes[operand_lane(kind, i, k)].matrix->a,
                     b = lanes[operand_lane(kind, j, k)].matrix->b;
        *c = kind == MEET_MFMA_F32 ? (double)fmaf((float)a, (float)b, (float)*c) : fma(a, b, *c);
      }
    }
}

static void shuffle(meeting lanes[], int count) {
  long words[64];
  for (int lane = 0; lane < count; lane++) words[lane] = lanes[lanes[lane].source & (count - 1)].word;
  for (int lane = 0; lane < count; lane++) lanes[lane].word = words[lane];
}

void execute_together(meeting lanes[], int count) {
  if (lanes[0].kind == MEET_SHUFFLE) shuffle(lanes, count);
  else if (lanes[0].kind != MEET_WARP_BARRIER) multiply(lanes);
}
