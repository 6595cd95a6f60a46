// The host layer of the native back ends, the same for every vendor.
#ifndef HX_NATIVE_NATIVE_H
#define HX_NATIVE_NATIVE_H

#include "native/driver.h"
#include "native/kernels/arguments.h"
#include "point/shape.h"

// What a context has learnt, by a 64-bit hash of the question.
typedef struct {
  uint64_t key;
  hx_driver_kernel *kernel; // a loaded kernel, or else
  int choice;               // the candidate that the tuner chose, or -1
} hx_known;

typedef struct {
  hx_device device;
  hx_driver *driver;
  hx_target target;
  hx_cache cache;
  bool tune;
  hx_sum_meeting *meeting; // on the device, with room for two sums of hx_sum_blocks
  hx_known *known;
  int64_t known_count;
} hx_native;

// The cache of what depends on a target and on the kernel sources.
hx_cache hx_cache_for(const hx_target *target);

hx_known *hx_recall(hx_native *native, uint64_t key); // NULL if it is not known
bool hx_remember(hx_native *native, hx_known known);

// The most blocks that share a global sum: enough to even out the tail, few enough to merge at once.
static inline int hx_sum_blocks(const hx_native *native) { return 16 * native->target.processors; }

static inline int64_t hx_divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

// ---- Recipes

enum { HX_MAX_DEFINES = 20 };

// A kernel in its exact shape. All members are 8 bytes wide, so that its bytes are its identity.
typedef struct {
  const char *file, *name; // kernels/FILE.cu, and the function in it
  int64_t precision, threads, shared_bytes;
  int64_t resident_threads; // that a processor should hold, which caps the registers; 0 leaves that open
  struct {
    const char *name;
    int64_t value;
  } defines[HX_MAX_DEFINES];
} hx_recipe;

void hx_define(hx_recipe *recipe, const char *name, int64_t value);

// What a kernel holds of a program. Its recipe must tell it from any other.
typedef struct {
  const char *declarations; // macros that are more than a number
  const hx_code *code;      // which becomes hx_emitted
  const hx_code *original;  // if that is renumbered, the job's own
} hx_inlined;

// The text that the compiler is given. It holds only our own names and numbers. What is inlined, if anything,
// needs room beyond HX_RECIPE_BYTES.
enum { HX_RECIPE_BYTES = 1536 };
void hx_write_source(const hx_recipe *recipe, const hx_inlined *inlined, char *text);

// The loaded kernel: from memory, the disk cache or the compiler. NULL after a failure.
hx_driver_kernel *hx_kernel_for(hx_native *native, const hx_recipe *recipe);

// The same with a program. It is compiled only once that program, in a kernel of its own, has passed
// hx_try_program.
hx_driver_kernel *hx_kernel_with(hx_native *native, const hx_recipe *recipe, const hx_inlined *inlined);

void hx_launch_kernel(hx_native *native, hx_driver_kernel *kernel, int64_t blocks, const void *argument);
void hx_launch(hx_native *native, const hx_recipe *recipe, int64_t blocks, const void *argument);

// Kernels that stride over their outputs get no more blocks than this.
enum { HX_MAX_BLOCKS = 1 << 22 };

// Launches one of kernels/plain.cu. dimension is 0 for a job that has none.
void hx_launch_plain(hx_native *native, hx_precision precision, const char *name, int dimension,
                     int64_t outputs, const void *job);

void hx_launch_scatter(hx_native *native, hx_precision precision, const hx_scatter_job *job);

// Compiles the job's code on its first use, and keeps it only if it passes hx_try_program.
enum { HX_PROGRAM_THREADS = 128 };
void hx_launch_program(hx_native *native, hx_precision precision, const hx_program_job *job);

// Fails unless the kernel gives the interpreter's bits on special values.
void hx_try_program_f64(hx_native *native, hx_driver_kernel *kernel, const hx_code *code);
void hx_try_program_f32(hx_native *native, hx_driver_kernel *kernel, const hx_code *code);

// Arguments that start with hx_table_pointers, and room for the copies that follow them.
typedef union {
  hx_table_pointers tables;
  hx_basis_arguments basis;
  hx_apply_arguments apply;
  char bytes[HX_MAX_ARGUMENT_BYTES];
} hx_tensor_arguments;

// Whether a kernel may fetch only the first half of each table: see kernels/contraction.h.
bool hx_is_mirrored(const hx_tensor *tensor, hx_precision precision);

// The interpolation, and then the derivative. One that is missing keeps its room.
void hx_copy_tables(void *to, const hx_tensor *tensor, hx_precision precision);

// The defines of kernels/tables.h, for arguments of `size` bytes; and their tables.
void hx_define_tensor(hx_recipe *recipe, const hx_tensor *tensor, size_t size);
void hx_attach_tables(hx_tensor_arguments *arguments, size_t size, const hx_tensor *tensor,
                      hx_precision precision);

// ---- Fused kernels, and the choice among their candidates

typedef enum { HX_POINT, HX_SLAB, HX_MATRIX, HX_STRATEGIES } hx_strategy;

typedef struct {
  hx_strategy strategy;
  int threads, elements; // a block
  int shared_bytes, resident_threads;
  int depth;   // of its prefetching
  int variant; // in a sense of the kernel's own
  int number;  // among those of its strategy; set by hx_offer
} hx_candidate;

enum { HX_MAX_CANDIDATES = 32, HX_MAX_OUTPUTS = 16 };

// One call of a fused kernel, with every way to run it. The first candidate is the plain one.
typedef struct hx_task hx_task;
struct hx_task {
  hx_precision precision;
  const char *kind; // with width, names the row of defaults.c
  int width;
  hx_recipe shape; // what all candidates share
  int64_t points;  // the size of the work
  int candidate_count;
  hx_candidate candidates[HX_MAX_CANDIDATES];

  const void *job;
  int output_count;
  int64_t output_lengths[HX_MAX_OUTPUTS];
  void *outputs[HX_MAX_OUTPUTS];
  void (*run)(hx_native *native, const hx_task *task, const hx_candidate *candidate, void *const outputs[]);
};

static inline void hx_add_output(hx_task *task, void *output, int64_t length) {
  task->outputs[task->output_count] = output;
  task->output_lengths[task->output_count++] = length;
}

// Adds a candidate, unless it repeats one or passes the target's limits.
void hx_offer(const hx_native *native, hx_task *task, hx_candidate candidate);

// For a candidate: the threads of as many blocks as `most_threads` and a processor's shared memory allow, or
// of one.
int hx_resident_threads(const hx_target *target, int threads, int shared_bytes, int most_threads);

// The task's shape with a candidate's block.
hx_recipe hx_recipe_of(const hx_task *task, const hx_candidate *candidate);

// The pinned candidate, else the tuned one, else the default. The task must have one.
hx_candidate hx_choose(hx_native *native, const hx_task *task);
void hx_note_candidate(hx_native *native, const hx_candidate *candidate); // as what the work in hand ran as

// A plan's kernel, which is chosen on its first run, and again only under another pin. It starts as zeros.
typedef struct {
  hx_driver_kernel *kernel;
  hx_candidate candidate;
  char pinned[sizeof((hx_device *)0)->pinned];
} hx_choice;

bool hx_is_current(const hx_native *native, const hx_choice *choice);
void hx_keep_choice(const hx_native *native, hx_choice *choice, hx_candidate candidate,
                    hx_driver_kernel *kernel);

// Chooses and runs. False if there is no candidate.
bool hx_perform(hx_native *native, const hx_task *task);

// The built-in choice for a task, as a strategy name with a number; "" if there is none.
const char *hx_default_strategy(const hx_target *target, const hx_task *task);

// Times the candidates on copies of the outputs, and returns the fastest whose bits are the plain one's.
int hx_tune(hx_native *native, const hx_task *task);

// ---- The entries

extern const hx_kernels hx_native_kernels_f64, hx_native_kernels_f32;

bool hx_native_basis(hx_native *native, hx_precision precision, const hx_basis_job *job);
hx_plan *hx_native_plan_apply(hx_native *native, hx_precision precision, const hx_apply_job *job);
hx_plan *hx_native_plan_formula(hx_native *native, hx_precision precision, const hx_formula_job *job);
bool hx_native_convection(hx_native *native, hx_precision precision, const hx_convection_job *job);
bool hx_native_matrices(hx_native *native, hx_precision precision, const hx_matrices_job *job);
bool hx_native_dense_diagonal(hx_native *native, hx_precision precision, const hx_diagonal_job *job);

// Checks the device's arithmetic against the host's. It clears target.matrix where that instruction
// differs, and reports any other difference, or a kernel that does not run, as a device that "fails the
// probe".
void hx_probe(hx_native *native);

#endif
