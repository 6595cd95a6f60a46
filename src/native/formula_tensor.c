// The host's side of kernels/formula_tensor.cu.
#include "native/formula.h"

#include <stdio.h>
#include <string.h>

// What all the fields of a job share.
typedef struct {
  int dimension, points, nodes; // along an axis, and the most nodes that any field has
  bool is_face;
  int components; // the most that any field has
  unsigned modes; // that any field has
} frame;

static int width_of(const frame *f) { return f->nodes > f->points ? f->nodes : f->points; }
static int layers_of(const frame *f) { return f->is_face ? 1 : f->points; }

// A field with no basis has its nodes at the points.
static hx_tensor tensor_of(const frame *f, const hx_nodal_planes *p) {
  return p->basis.tensor.dimension ? p->basis.tensor
                                   : (hx_tensor){f->dimension, f->points, f->points, .collocated = true};
}

// Points that belong to no tensor are taken as a cube, a square or a line. If none will do, the dimension is
// 0.
static frame frame_of_points(int points) {
  for (int d = 3; d > 0; d--)
    for (int side = 1; side <= HX_MAX_POINTS; side++)
      if (hx_power(side, d) == points) return (frame){.dimension = d, .points = side};
  return (frame){0};
}

static frame frame_of(const hx_formula_job *job) {
  frame f = job->jacobian.coefficients
                ? (frame){.dimension = job->jacobian.dimension, .points = job->jacobian.points}
                : frame_of_points(job->program.points);
  f.nodes = f.components = 1;
  for (int n = 0; n < hx_field_count(job); n++) {
    const hx_nodal_planes *p = hx_field_of(job, n);
    const hx_tensor *t = &p->basis.tensor;
    if (p->field.components > f.components) f.components = p->field.components;
    if (t->nodes > f.nodes) f.nodes = t->nodes;
    f.modes |= p->basis.modes;
    if (!t->dimension) continue;
    f.dimension = t->dimension;
    f.points = t->points;
    f.is_face = t->ends.host != NULL;
  }
  return f;
}

static bool covers(const frame *f, const hx_formula_job *job) {
  const hx_multilinear_planes *jacobian = &job->jacobian;
  if (f->dimension == 0) return false;
  if (jacobian->coefficients &&
      (f->is_face || jacobian->dimension != f->dimension || jacobian->points != f->points))
    return false;
  for (int n = 0; n < hx_field_count(job); n++) {
    const hx_nodal_planes *p = hx_field_of(job, n);
    const hx_tensor t = tensor_of(f, p);
    if (p->basis.table || hx_is_oriented(p->orientation) || t.dimension != f->dimension ||
        t.points != f->points || (t.ends.host != NULL) != f->is_face)
      return false;
  }
  return hx_field_count(job) || jacobian->coefficients || job->totals.kind; // or the plain kernel does it all
}

// ---- Tables

static int reals_of_tables(const hx_tensor *t) {
  return t->points * (t->nodes + (t->collocated ? t->points : t->nodes));
}

static bool have_same_tables(const hx_tensor *a, const hx_tensor *b) {
  return a->interpolation.host == b->interpolation.host && a->derivative.host == b->derivative.host &&
         a->nodes == b->nodes;
}

// Where the tables of a field start among the copies, which fields of one basis share. That of one past the
// last field is their length.
static int start_of_copies(const hx_formula_job *job, int field) {
  const hx_tensor *wanted = field < hx_field_count(job) ? &hx_field_of(job, field)->basis.tensor : NULL;
  int start = 0;
  for (int n = 0; n < field; n++) {
    const hx_tensor *t = &hx_field_of(job, n)->basis.tensor;
    if (wanted && have_same_tables(t, wanted)) break;
    int earlier = 0;
    while (!have_same_tables(t, &hx_field_of(job, earlier)->basis.tensor)) earlier++;
    if (earlier == n) start += reals_of_tables(t);
  }
  return start;
}

static size_t bytes_of_pointers(const hx_formula_job *job) {
  return (size_t)(hx_field_count(job) + 1) * sizeof(hx_field_tables);
}

// The reals of all the copies, or 0 if they do not fit.
static int reals_of_copies(const hx_formula *formula) {
  const int reals = start_of_copies(formula->job, hx_field_count(formula->job));
  return bytes_of_pointers(formula->job) + (size_t)(reals + 2) * hx_real_size(formula->precision) <=
                 formula->room
             ? reals
             : 0;
}

static void attach(const hx_formula *formula, void *own) {
  const hx_formula_job *job = formula->job;
  const size_t real = hx_real_size(formula->precision);
  const bool by_value = reals_of_copies(formula) > 0;
  for (int n = 0; n < hx_field_count(job); n++) {
    const hx_tensor *t = &hx_field_of(job, n)->basis.tensor;
    const hx_field_tables pointers = {t->interpolation.device, t->derivative.device, t->ends.device};
    memcpy((hx_field_tables *)own + n, &pointers, sizeof pointers);
    if (by_value)
      hx_copy_tables((char *)own + bytes_of_pointers(job) + (size_t)start_of_copies(job, n) * real, t,
                     formula->precision);
  }
}

// ---- Candidates

// How the threads share out an element.
typedef struct {
  int sides;         // threads to a column
  bool in_registers; // a column's own modes, and then the program is unrolled along it
} manner;

static int turns_of(int count, const hx_nodal_planes *fields, int sides) {
  int turns = 0;
  for (int f = 0; f < count; f++) turns += (int)hx_divide_up(fields[f].field.components, sides);
  return turns;
}

static int most_turns(const hx_formula_job *job, int sides) {
  const int in = turns_of(job->input_count, job->inputs, sides),
            out = turns_of(job->output_count, job->outputs, sides);
  return in > out ? in : out;
}

// Of the value and the derivative along the column, which need no trade.
static int kept_modes(const frame *f) { return (int)(f->modes & 1) + (f->modes > 1); }

// That of formula_layout.
static int64_t shared_bytes(const hx_formula *formula, const frame *f, manner m, int elements, int threads) {
  const int d = f->dimension, real = (int)hx_real_size(formula->precision);
  const int64_t maps =
      formula->job->jacobian.coefficients ? hx_divide_up(elements * hx_multilinear_size(d), threads) : 0;
  const int64_t each_turn = (d == 3 ? 2 : 1) * HX_BUFFER_SIZE(d, width_of(f), threads, real) +
                            (m.in_registers ? 0 : kept_modes(f) * layers_of(f) * threads);
  return (maps * threads + most_turns(formula->job, m.sides) * each_turn + 3) * real;
}

// A block of at most `most_threads`, or else of one element, with as few idle lanes as can be; and as many of
// them to a processor as `resident_threads` and the shared memory allow.
static void offer(const hx_formula *formula, const frame *f, hx_task *task, manner m, int most_threads,
                  int resident_threads) {
  const hx_target *target = &formula->native->target;
  const int each = m.sides * hx_power(width_of(f), f->dimension - 1);
  int elements = 1;
  int64_t warps = hx_divide_up(each, target->warp);
  for (int more = 2; more * each <= most_threads; more++) {
    const int64_t more_warps = hx_divide_up(more * each, target->warp);
    if (shared_bytes(formula, f, m, more, more * each) > target->shared_bytes / 2) break;
    if (more * warps < elements * more_warps) continue;
    elements = more;
    warps = more_warps;
  }
  const int threads = elements * each;
  const int64_t bytes = shared_bytes(formula, f, m, elements, threads);
  if (bytes > target->shared_bytes || (formula->job->totals.kind && threads > 512)) return;
  hx_offer(formula->native, task,
           (hx_candidate){m.sides > 1 ? HX_POINT : HX_SLAB, threads, elements, (int)bytes,
                          hx_resident_threads(target, threads, (int)bytes, resident_threads),
                          .variant = m.in_registers});
}

// A thread's 32-bit registers. This follows NVRTC's counts for solids at degrees 2 to 6, less the tenth that
// it can spill at little cost.
static int registers_of(const hx_formula *formula, const frame *f, manner m) {
  enum { FOR_ADDRESSES = 40, FOR_A_TOTAL = sizeof(hx_partial) / 4 };
  const hx_formula_job *job = formula->job;
  const int turns = most_turns(job, m.sides), in_sweeps = 2 * turns * width_of(f);
  const int at_points =
      job->program.code.registers + (m.in_registers ? turns * kept_modes(f) * layers_of(f) : 0);
  const int words =
      (at_points > in_sweeps ? at_points : in_sweeps) * (int)hx_real_size(formula->precision) / 4;
  return (words + job->totals.planes * FOR_A_TOTAL + FOR_ADDRESSES) * 9 / 10;
}

// Blocks round the most threads that a processor has such registers for, which come first. There are none if
// a thread's columns alone would fill its registers.
static void offer_manner(const hx_formula *formula, const frame *f, hx_task *task, manner m) {
  enum { STEPS = 5, REGISTER_FILE = 1 << 16, MOST_COLUMN_ENTRIES = 128 };
  static const int resident_threads[STEPS] = {256, 384, 512, 768, 1024};
  static const struct {
    int threads, steps_up;
  } blocks[] = {{128, 0}, {128, 1}, {128, -1}, {256, 0}, {256, 1}, {192, 0}, {64, 0}};
  if (most_turns(formula->job, m.sides) * width_of(f) > MOST_COLUMN_ENTRIES) return;
  int fit = STEPS - 1;
  while (fit > 0 && registers_of(formula, f, m) > REGISTER_FILE / resident_threads[fit]) fit--;
  for (size_t b = 0; b < sizeof blocks / sizeof *blocks; b++) {
    const int step = fit + blocks[b].steps_up;
    if (step >= 0 && step < STEPS) offer(formula, f, task, m, blocks[b].threads, resident_threads[step]);
  }
}

// Whether shared memory leaves a processor too few warps to hide their waits, as AMD's 64 KB do for a solid.
static bool starves(const hx_formula *formula, const frame *f, manner m) {
  enum { THREADS = 128, ENOUGH_WARPS = 8 };
  const hx_target *target = &formula->native->target;
  const int64_t bytes =
      shared_bytes(formula, f, m, THREADS / hx_power(width_of(f), f->dimension - 1), THREADS);
  return ENOUGH_WARPS * target->warp / THREADS * bytes > target->shared_bytes;
}

// The first is the default. Registers spare shared memory and its traffic, so they come first while 384
// threads can have them. But a program with no outputs runs too seldom to repay the compiler for unrolling
// it.
static void offer_all(const hx_formula *formula, const frame *f, hx_task *task) {
  enum { EASY_REGISTERS = 170, MOST_REGISTERS = 255, MOST_UNROLLED = 4096, MOST_SIDES = 4 };
  const manner unrolled = {1, true}, rolled = {1, false},
               abreast = {f->components < MOST_SIDES ? f->components : MOST_SIDES, false};
  const int registers = registers_of(formula, f, unrolled);
  const bool may_unroll =
      registers <= MOST_REGISTERS && formula->job->program.code.length * layers_of(f) <= MOST_UNROLLED;
  if (abreast.sides > 1 &&
      (starves(formula, f, unrolled) || registers_of(formula, f, rolled) > MOST_REGISTERS))
    offer_manner(formula, f, task, abreast);
  if (may_unroll && registers <= EASY_REGISTERS && formula->job->output_count)
    offer_manner(formula, f, task, unrolled);
  offer_manner(formula, f, task, rolled);
  offer_manner(formula, f, task, abreast);
  if (may_unroll) offer_manner(formula, f, task, unrolled);
}

static int loads_of(const hx_code *code) {
  int loads = 0;
  for (int n = 0; n < code->length; n++) loads += code->host[n].operation == HX_OP_LOAD;
  return loads;
}

// For defaults.c. A program that does little but load, such as a full D, needs threads more than registers.
static const char *kind_of(const hx_formula_job *job, const frame *f) {
  static const char *const kinds[2][2] = {{"stored scalar formula", "stored vector formula"},
                                          {"scalar formula", "vector formula"}};
  if (f->dimension < 3 || f->is_face || job->output_count == 0) return "";
  if (f->components > 1 && 3 * loads_of(&job->program.code) > job->program.code.length)
    return "streaming formula";
  return kinds[job->jacobian.coefficients != NULL][f->components > 1];
}

// ---- The shape

// A list of kernels/fields.h.
static char *declare_fields(char *text, const char *name, const hx_formula *formula, const frame *f,
                            int first, int count) {
  text += sprintf(text, "#define %s", name);
  for (int n = first; n < first + count; n++) {
    const hx_nodal_planes *p = hx_field_of(formula->job, n);
    const hx_tensor t = tensor_of(f, p);
    text += sprintf(text, "%s field<%d, %d, %d, %u, %d, %d, %d, %d, %d, %d, %d>", n > first ? "," : "", n,
                    p->field.components, t.nodes, p->basis.modes, !t.interpolation.device, t.collocated,
                    hx_is_mirrored(&t, formula->precision),
                    reals_of_copies(formula) ? start_of_copies(formula->job, n) : 0, !p->field.offsets,
                    p->field.surface_nodes != 0, p->field.echoes && !formula->job->jacobian.coefficients);
  }
  return stpcpy(text, "\n");
}

static void describe(const hx_formula *formula, hx_task *task, char declarations[HX_FORMULA_DECLARATIONS]) {
  const hx_formula_job *job = formula->job;
  const frame f = frame_of(job);
  if (!covers(&f, job) || bytes_of_pointers(job) + sizeof(double) > formula->room) return;
  task->kind = kind_of(job, &f);
  task->width = width_of(&f);
  hx_define(&task->shape, "HX_DIMENSION", f.dimension);
  hx_define(&task->shape, "HX_NODES", f.nodes);
  hx_define(&task->shape, "HX_POINTS", f.points);
  hx_define(&task->shape, "HX_FACE", f.is_face);
  hx_define(&task->shape, "HX_ENDS_APART", HX_MAX_NODES);
  hx_define(&task->shape, "HX_MULTILINEAR", job->jacobian.coefficients != NULL);
  hx_define(&task->shape, "HX_COPIES", reals_of_copies(formula));
  char *end = declare_fields(declarations, "HX_INPUTS", formula, &f, 0, job->input_count);
  declare_fields(end, "HX_OUTPUTS", formula, &f, job->input_count, job->output_count);
  offer_all(formula, &f, task);
}

const hx_formula_kernel hx_tensor_formula_kernel = {
    {[HX_POINT] = "formula_tensor", [HX_SLAB] = "formula_tensor"}, describe, attach};
