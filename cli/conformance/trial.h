// A trial is one run of one case on one context. A case is a function that draws its parameters and data
// from the trial, calls the library, and leaves its results in the trial's outputs.
//
// Each draw is a hash of a name and the case's number, so it depends on neither the context nor the order
// in which a compiler evaluates arguments. What may select a kernel belongs to the *shape*. Each shape runs
// in several *variants*, which differ in all the rest: element count, layout, memory and data.
#ifndef HEXACT_CONFORMANCE_TRIAL_H
#define HEXACT_CONFORMANCE_TRIAL_H

#include <hexact.h>
#include <setjmp.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

typedef enum {
  DATA_PLAIN,    // in [-1, 1)
  DATA_TINY,     // with runs of signed zeros and of subnormals
  DATA_POISONED, // tiny, and one or two of Inf, -Inf and NaN in each array
  DATA_WIDE      // over many binades, near 1, underflow or overflow
} data_kind;

enum { LARGE = 1000003 }; // values, enough to fill a GPU

typedef struct {
  int elements; // wished for; or LARGE
  data_kind data;
  bool staged; // arrays are borrowed host memory
  bool skewed; // arrays start off their alignment
  bool packed; // strides are the defaults
} variant;

// Every array lies between guards. Only the writable entries of an output may change.
typedef struct {
  char name[32];
  hx_vector *whole, *part; // with and without the guards
  int64_t first, length;   // of the part
  bool is_output;
  const bool *writable;   // [length]; NULL if all are
  double *before, *after; // the whole
} guarded;

enum { MAX_ARRAYS = 128, MAX_OWNED = 1024 };

typedef struct {
  hx_context *context;
  const char *pin; // the strategy for the call under test
  int shape;
  uint64_t shape_seed, case_seed;
  variant variant;
  int64_t budget;         // of values an array, unless the variant is large
  hx_precision precision; // a case may set it before its first array

  char label[256], strategy[32], failure[512];
  guarded arrays[MAX_ARRAYS];
  void *objects[MAX_OWNED], *blocks[MAX_OWNED];
  int array_count, object_count, block_count;
  jmp_buf abandon;
} trial;

typedef void case_function(trial *t);

// ---- For the runner

// Runs the case, reads its arrays back and checks their guards. On failure, t->failure says why.
bool trial_run(trial *t, case_function *run);

// Compares the outputs of two runs of one case, and adds their number to *values.
bool trial_agrees(trial *t, const trial *ref, int64_t *values);

uint64_t trial_digest(const trial *t);
void trial_release(trial *t);

// ---- For cases

// Abandons the trial unless the status is HX_SUCCESS.
void must(trial *t, hx_status status);

// Zeroed memory, and a handle, that last as long as the trial.
void *scratch(trial *t, int64_t count, size_t size);
void *own(trial *t, void *object);

// Adds to the label that a failure is reported under.
__attribute__((format(printf, 2, 3))) void describe(trial *t, const char *format, ...);

// Integers from least to most.
int of_shape(const trial *t, const char *name, int least, int most);
int of_case(const trial *t, const char *name, int least, int most);
int of_entry(const trial *t, const char *name, int64_t index, int least, int most);

// The variant's number of elements, cut down to the budget when each has `size` values.
int64_t draw_elements(trial *t, int64_t size);
double *draw_values(trial *t, const char *name, int64_t length, data_kind kind);

typedef struct {
  hx_precision precision;
  bool staged, is_output;
  const bool *writable;
} placement;

hx_vector *place(trial *t, const char *name, int64_t length, const double *values, placement how);

// Vectors of the trial's precision and the variant's data; an output starts with such data too.
hx_vector *input(trial *t, const char *name, int64_t length);
hx_vector *finite_input(trial *t, const char *name, int64_t length, double centre); // centre + [-1, 1)
hx_vector *output(trial *t, const char *name, int64_t length);
hx_vector *sparse_output(trial *t, const char *name, int64_t length, const bool *writable);
hx_vector **list_of(trial *t, hx_vector *make(trial *, const char *, int64_t), const char *name, int count,
                    int64_t length);

// Brackets the call under test. What a case sets up before it runs with the default strategy.
void pin_strategy(trial *t);
void note_strategy(trial *t);

static inline int power(int base, int exponent) {
  return base * (exponent > 1 ? base : 1) * (exponent > 2 ? base : 1);
}

static inline const char *action_name(hx_action action) {
  return (const char *[]){"apply", "add", "transpose", "transpose-add"}[action];
}

#endif
