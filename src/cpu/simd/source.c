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

enum { POINTS = 8, PORT_REALS = POINTS * HX_LANES };

typedef struct {
  const hx_tile_program *program;
  real *expected, *got; // [port][POINTS][HX_LANES]
  hx_value *registers;
  int32_t *ports;
} trial;

static bool has_same_bits(const trial *t, int64_t length) {
  for (int64_t i = 0; i < length; i++)
    if (!hx_trial_agrees(t->got[i], t->expected[i])) return false;
  return true;
}

// Each kind of port takes the points in an order of its own.
static bool passes(const void *argument, hx_library library) {
  const trial *t = argument;
  const int64_t length = (int64_t)t->program->port_count * PORT_REALS;
  hx_point_offsets at[POINTS];
  for (int point = 0; point < POINTS; point++)
    for (int kind = 0; kind < HX_BY_ELEMENT; kind++)
      at[point].bytes[kind] = (point + kind) % POINTS * (int)sizeof(hx_value);
  for (int n = 0; n < t->program->port_count; n++) t->ports[n] = n * PORT_REALS * (int)sizeof(real);
  for (int sample = 0; sample < HX_TRIAL_POINTS; sample += HX_TRIAL_POINTS / 32 - 1) {
    for (int64_t i = 0; i < length; i++) t->got[i] = t->expected[i] = hx_trial_input(i, sample);
    HX_SIMD(hx_interpret_points)(&t->program->code, t->registers, (char *)t->expected, t->ports, at, POINTS);
    ((hx_compiled_points *)library.entry)((char *)t->got, t->ports, at, POINTS);
    if (!has_same_bits(t, length)) return false;
  }
  return true;
}

void HX_SIMD(hx_compile_points)(hx_device *device, hx_tile_program *program) {
  hx_compiler *compiler = &((hx_cpu *)device)->compiler;
  const hx_code *code = &program->code;
  if (!hx_ok(device->report) || !hx_has_compiler(compiler) || code->length > MOST_INSTRUCTIONS) return;
  const size_t ports = (size_t)program->port_count, registers = (size_t)code->registers * HX_REGISTER_VECTORS;
  const size_t text_bytes = strlen((const char *)hx_cpu_prelude) + (code->length + 4UL) * HX_EMITTED_BYTES;
  hx_value *memory = hx_cpu_allocate(device, (registers + ports * 2 * POINTS) * sizeof(hx_value) +
                                                 ports * sizeof(int32_t) + text_bytes);
  if (!memory) return;
  trial t = {program, .expected = (real *)(memory + registers), .registers = memory};
  t.got = t.expected + ports * PORT_REALS;
  t.ports = (int32_t *)(t.got + ports * PORT_REALS);
  char *source = (char *)(t.ports + ports);
  write_source(source, code);
  program->library = hx_compile(compiler, &(hx_compile_job){source, code->length, passes, &t});
  hx_cpu_release(device, memory);
}
