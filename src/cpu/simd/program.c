// The interpreter of programs. It takes each instruction over a block of consecutive points, which may span
// elements, so that decoding costs little and the registers stay in the cache.
#include "cpu/simd/kernels.h"
#include "point/operations.h"

enum { VECTORS = 64 / HX_LANES > 8 ? 8 : 64 / HX_LANES, BLOCK = VECTORS * HX_LANES };

typedef union {
  hx_value vectors[VECTORS];
  real points[BLOCK];
} block;

// Moves a plane's entries at `count` points, from the point `first` of an element on, to a register or back.
HX_INLINE void move(const hx_program_job *job, const hx_instruction *now, bool stores, real *points,
                    int64_t element, int first, int count) {
  const hx_plane_array *array = &job->arrays[now->array];
  const int64_t stride = array->point_stride;
  for (int run; count > 0; count -= run, points += run, element++, first = 0) {
    real *entries = hx_plane_entry(array, now->plane, element, first);
    run = hx_at_most(job->points - first, count);
    if (stride == 1 || (stride == 0 && !stores)) {
      HX_EACH_VECTOR (i, lanes, 0, run)
        if (stores) hx_write(entries, i, lanes, hx_read(points, i, lanes));
        else hx_write(points, i, lanes, stride ? hx_read(entries, i, lanes) : hx_splat(*entries));
    } else {
      for (int i = 0; i < run; i++)
        if (stores) entries[i * stride] = points[i];
        else points[i] = entries[i * stride];
    }
  }
}

HX_INLINE void operate(int operation, const hx_instruction *now, block *r) {
  const block *a = &r[now->from[0]], *b = &r[now->from[1]], *c = &r[now->from[2]];
  block *to = &r[now->to];
  HX_UNROLL
  for (int v = 0; v < VECTORS; v++)
    to->vectors[v] = hx_operate(operation, a->vectors[v], b->vectors[v], c->vectors[v]);
}

static void run_block(const hx_program_job *job, block *r, int64_t element, int first, int count) {
#define CASE(name, operands, value)                                                                          \
  case HX_OP_##name: operate(HX_OP_##name, now, r); break;
  for (const hx_instruction *now = job->code.host; now < job->code.host + job->code.length; now++)
    switch (now->operation) {
      HX_OPERATIONS(CASE)
    case HX_OP_LOAD: move(job, now, false, r[now->to].points, element, first, count); break;
    case HX_OP_STORE: move(job, now, true, r[now->from[0]].points, element, first, count); break;
    default:
      for (int v = 0; v < VECTORS; v++) r[now->to].vectors[v] = hx_splat((real)now->constant);
    }
}

static void program_part(const void *argument, hx_part part) {
  const hx_program_job *job = argument;
  memset(part.scratch, 0, job->code.registers * sizeof(block)); // for the idle lanes of a short block
  for (int64_t i = part.first; i < part.end; i += BLOCK)
    run_block(job, part.scratch, i / job->points, (int)(i % job->points), hx_at_most(part.end - i, BLOCK));
}

void HX_SIMD(hx_cpu_program)(hx_device *device, const hx_program_job *job) {
  const hx_loop loop = {.items = job->elements * job->points,
                        .weight = 1 + job->code.length / 4,
                        .unit = BLOCK,
                        .scratch_bytes = job->code.registers * sizeof(block)};
  hx_cpu_run(device, loop, program_part, job);
}
