// The interpreter of programs. It takes each instruction over a block of points, so that decoding costs
// little and the registers stay in the cache.
#include "cpu/simd/program.h"
#include "cpu/simd/kernels.h"

enum { VECTORS = HX_REGISTER_VECTORS, BLOCK = VECTORS * HX_LANES };

typedef union {
  hx_value vectors[VECTORS];
  real points[BLOCK];
} block;

HX_INLINE void fill(block *to, hx_value value) {
  HX_UNROLL
  for (int v = 0; v < VECTORS; v++) to->vectors[v] = value;
}

// Whether it adds a product to a register that it does not otherwise read.
HX_INLINE bool adds_to(const hx_instruction *now, int to) {
  return now->operation == HX_OP_FMA && now->to == to && now->from[2] == to && now->from[0] != to &&
         now->from[1] != to;
}

// Stores set the pace, so a sum of products is stored only when it is whole. Returns its last instruction.
HX_INLINE const hx_instruction *operate(int operation, const hx_instruction *now, const hx_instruction *end,
                                        block *r) {
  const block *a = &r[now->from[0]], *b = &r[now->from[1]], *c = &r[now->from[2]];
  const int to = now->to;
  hx_value result[VECTORS];
  HX_UNROLL
  for (int v = 0; v < VECTORS; v++)
    result[v] = hx_operate(operation, a->vectors[v], b->vectors[v], c->vectors[v]);
  while ((operation == HX_OP_MULTIPLY || operation == HX_OP_FMA) && now + 1 < end && adds_to(now + 1, to)) {
    now++;
    HX_UNROLL
    for (int v = 0; v < VECTORS; v++)
      result[v] = hx_fma(r[now->from[0]].vectors[v], r[now->from[1]].vectors[v], result[v]);
  }
  HX_UNROLL
  for (int v = 0; v < VECTORS; v++) r[to].vectors[v] = result[v];
  return now;
}

// Returns the first load or store from `now` on, or the end.
HX_INLINE const hx_instruction *compute(const hx_instruction *now, const hx_instruction *end, block *r) {
#define CASE(name, operands, value)                                                                          \
  case HX_OP_##name: now = operate(HX_OP_##name, now, end, r); break;
  for (; now < end; now++) switch (now->operation) {
      HX_OPERATIONS(CASE)
    case HX_OP_CONSTANT: fill(&r[now->to], hx_splat((real)now->constant)); break;
    default: return now;
    }
  return end;
}

// ---- On tiles. A block is a few points of a batch

HX_INLINE void move_vectors(const hx_instruction *now, block *r, char *tiles, int32_t port,
                            const hx_point_offsets *at, int count) {
  const int kind = now->array;
  hx_value *to = r[now->to].vectors;
  const hx_value *from = r[now->from[0]].vectors;
  if (now->operation == HX_OP_STORE) {
    HX_UNROLL
    for (int v = 0; v < count; v++) *(hx_value *)hx_port_entry(tiles, kind, port, at + v) = from[v];
  } else if (kind < HX_IN_TABLE) {
    HX_UNROLL
    for (int v = 0; v < count; v++) to[v] = hx_port_read(tiles, kind, port, at + v);
  } else if (kind == HX_IN_TABLE) {
    for (int v = 0; v < count; v++) to[v] = hx_port_read(tiles, kind, port, at + v);
  } else {
    fill(&r[now->to], hx_port_read(tiles, kind, port, at));
  }
}

static void interpret(const hx_instruction *now, const hx_instruction *end, block *r, char *tiles,
                      const int32_t *ports, const hx_point_offsets *at, int count) {
  for (; (now = compute(now, end, r)) < end; now++)
    if (count >= VECTORS) move_vectors(now, r, tiles, ports[now->plane], at, VECTORS);
    else move_vectors(now, r, tiles, ports[now->plane], at, count);
}

void HX_SIMD(hx_run_points)(const hx_tile_program *program, hx_value *tiles, const hx_point_offsets *at,
                            int count, hx_lookahead *ahead) {
  enum { STRETCH = 256 }; // of operations, after which the lookahead has its turn
  const hx_instruction *code = program->code.host;
  const int length = program->code.length;
  const int step = program->library.entry ? 1 + STRETCH / length : VECTORS;
  for (; count > 0; count -= step, at += step) {
    const int points = hx_at_most(count, step);
    if (program->library.entry) {
      hx_look_step(ahead, points * length);
      ((hx_compiled_points *)program->library.entry)((char *)tiles, program->ports, at, points);
      continue;
    }
    for (int first = 0; first < length; first += STRETCH / VECTORS) {
      const int end = hx_at_most(first + STRETCH / VECTORS, length);
      hx_look_step(ahead, 3 * VECTORS * (end - first)); // each takes about as long as three
      interpret(code + first, code + end, (block *)(tiles + program->registers), (char *)tiles,
                program->ports, at, points);
    }
  }
}

// ---- The plain kernel. A block is consecutive points, which may span elements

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

static void run_block(const hx_program_job *job, block *r, int64_t element, int first, int count) {
  const hx_instruction *end = job->code.host + job->code.length;
  for (const hx_instruction *now = job->code.host; (now = compute(now, end, r)) < end; now++)
    if (now->operation == HX_OP_LOAD) move(job, now, false, r[now->to].points, element, first, count);
    else move(job, now, true, r[now->from[0]].points, element, first, count);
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
