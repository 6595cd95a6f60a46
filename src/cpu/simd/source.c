// The source of a program on tiles, and the trial of what a compiler makes of it.
#include "cpu/simd/program.h"

#include "form/emit.h"
#include "form/trial.h"

extern const unsigned char hx_cpu_prelude[];

// Past this, a compiler takes longer than most runs would gain.
enum { MOST_INSTRUCTIONS = 16384 };

// The ports are hidden at each point, or the compiler would copy them all to its stack first.
static void write_source(char *text, const hx_code *code) {
  text += sprintf(text,
                  "#define HX_REAL_BITS %d\n#define HX_VECTOR_BYTES %d\n%s\n"
                  "void " HX_ENTRY_NAME
                  "(char *tiles, const int32_t *ports, const hx_point_offsets *at, int count) {\n"
                  "for (const hx_point_offsets *end = at + count; at < end; at++) {\n"
                  "__asm__ volatile(\"\" : \"+r\"(ports));\n",
                  HX_REAL_BITS, HX_VECTOR_BYTES, (const char *)hx_cpu_prelude);
  stpcpy(hx_emit(text, HX_REAL_BITS == 64 ? HX_F64 : HX_F32, code), "}\n}\n");
}

// ---- The trial

enum { POINTS = 8 };

// The tiles are [port][POINTS], and the interpreter's have its registers after those.
typedef struct {
  hx_tile_program interpreted;
  hx_value *expected, *got;
} trial;

// Each kind of port takes the points in an order of its own.
static bool passes(const void *argument, hx_library library) {
  const trial *t = argument;
  const int64_t length = (int64_t)t->interpreted.port_count * POINTS * HX_LANES;
  real *expected = (real *)t->expected, *got = (real *)t->got;
  hx_lookahead idle = {.interval = hx_idle};
  hx_point_offsets at[POINTS];
  for (int point = 0; point < POINTS; point++)
    for (int kind = 0; kind < HX_BY_ELEMENT; kind++)
      at[point].bytes[kind] = (point + kind) % POINTS * (int)sizeof(hx_value);
  for (int sample = 0; sample < HX_TRIAL_POINTS; sample += HX_TRIAL_POINTS / 32 - 1) {
    for (int64_t i = 0; i < length; i++) got[i] = expected[i] = hx_trial_input(i, sample);
    HX_SIMD(hx_run_points)(&t->interpreted, t->expected, at, POINTS, &idle);
    ((hx_compiled_points *)library.entry)((char *)got, t->interpreted.ports, at, POINTS);
    for (int64_t i = 0; i < length; i++)
      if (!hx_trial_agrees(got[i], expected[i])) return false;
  }
  return true;
}

void HX_SIMD(hx_compile_points)(hx_device *device, hx_tile_program *program) {
  hx_compiler *compiler = &((hx_cpu *)device)->compiler;
  const hx_code *code = &program->code;
  if (!hx_ok(device->report) || !hx_has_compiler(compiler) || code->length > MOST_INSTRUCTIONS) return;
  const int count = program->port_count, tiles = count * POINTS;
  const size_t text_bytes = strlen((const char *)hx_cpu_prelude) + (code->length + 4UL) * HX_EMITTED_BYTES;
  hx_value *memory =
      hx_cpu_allocate(device, (2 * tiles + code->registers * HX_REGISTER_VECTORS) * sizeof(hx_value));
  int32_t *ports = hx_allocate(device->report, count, sizeof *ports);
  char *source = hx_allocate(device->report, 1, text_bytes);
  if (memory && ports && source) {
    for (int n = 0; n < count; n++) ports[n] = n * POINTS * (int)sizeof(hx_value);
    const trial t = {{*code, count, ports, .registers = tiles}, .expected = memory + tiles, .got = memory};
    write_source(source, code);
    program->library = hx_compile(compiler, &(hx_compile_job){source, code->length, passes, &t});
  }
  hx_free(source);
  hx_free(ports);
  hx_cpu_release(device, memory);
}
