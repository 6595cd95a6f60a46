#include "trial.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD = 64 }; // entries, which keep an allocation's alignment

// ---- Resources

static _Noreturn void abandon(trial *t, const char *cause) {
  snprintf(t->failure, sizeof t->failure, "%s", cause);
  longjmp(t->abandon, 1);
}

void must(trial *t, hx_status status) {
  if (status != HX_SUCCESS) abandon(t, hx_context_message(t->context));
}

void *scratch(trial *t, int64_t count, size_t size) {
  void *block = t->block_count < MAX_OWNED ? calloc((size_t)count + 1, size) : NULL;
  if (!block) abandon(t, "the case ran out of memory");
  return t->blocks[t->block_count++] = block;
}

void *own(trial *t, void *object) {
  if (t->object_count == MAX_OWNED) abandon(t, "the case has too many objects");
  return t->objects[t->object_count++] = object;
}

void trial_release(trial *t) {
  while (t->object_count) hx_release(t->objects[--t->object_count]);
  while (t->block_count) free(t->blocks[--t->block_count]);
}

void describe(trial *t, const char *format, ...) {
  const size_t used = strlen(t->label);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(t->label + used, sizeof t->label - used, format, arguments);
  va_end(arguments);
}

void pin_strategy(trial *t) { must(t, hx_context_set_strategy(t->context, t->pin)); }

void note_strategy(trial *t) {
  snprintf(t->strategy, sizeof t->strategy, "%s", hx_context_strategy(t->context));
}

// ---- Draws

// Word `index` of the SplitMix64 sequence that starts at `seed`.
static uint64_t word(uint64_t seed, uint64_t index) {
  uint64_t z = seed + (index + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

static uint64_t named(uint64_t seed, const char *name) {
  for (; *name; name++) seed = word(seed, (unsigned char)*name);
  return seed;
}

static int within(uint64_t bits, int least, int most) { return least + (int)(bits % (most - least + 1)); }

int of_shape(const trial *t, const char *name, int least, int most) {
  return within(named(t->shape_seed, name), least, most);
}

int of_entry(const trial *t, const char *name, int64_t index, int least, int most) {
  return within(word(named(t->case_seed, name), index), least, most);
}

int of_case(const trial *t, const char *name, int least, int most) {
  return of_entry(t, name, 0, least, most);
}

int64_t draw_elements(trial *t, int64_t size) {
  const int64_t wish = t->variant.elements, fit = (wish == LARGE ? LARGE : t->budget) / size | 1;
  const int64_t most = fit < 3 ? 3 : fit, elements = wish < most ? wish : most;
  describe(t, ", %" PRId64 " elements", elements);
  return elements;
}

// Runs are long enough to cover whole elements, where the sign of a zero sum shows.
static void make_tiny(const trial *t, uint64_t seed, int64_t length, double *values) {
  const double least_normal = t->precision == HX_F64 ? DBL_MIN : (double)FLT_MIN;
  for (int64_t i = 0; i < length; i++) {
    const uint64_t run = word(seed, i / (length / 5 + 1));
    switch (run % 2 ? word(run, i) % 12 : run / 2 % 4) {
    case 0: values[i] = -0.0; break;
    case 1: values[i] = copysign(0, values[i]); break;
    case 2: values[i] *= least_normal; break;
    default: break;
    }
  }
}

// A few terms stand far above the rest, so that the parts of a sum reach different bins.
static void make_wide(const trial *t, uint64_t seed, int64_t length, double *values) {
  static const int centres[][4] = {[HX_F64] = {0, 0, -545, 445}, [HX_F32] = {0, 0, -110, 55}};
  const int centre = centres[t->precision][of_case(t, "binade", 0, 3)];
  for (int64_t i = 0; i < length; i++) {
    const uint64_t bits = word(seed, i);
    values[i] = ldexp(values[i], centre + within(bits >> 8, -20, 20) + (bits % 256 ? 0 : 45));
  }
}

double *draw_values(trial *t, const char *name, int64_t length, data_kind kind) {
  const uint64_t seed = named(t->case_seed, name), twist = named(seed, "twist");
  double *values = scratch(t, length, sizeof *values);
  for (int64_t i = 0; i < length; i++) values[i] = (double)(word(seed, i) >> 11) * 0x1p-52 - 1;
  if (kind == DATA_WIDE) make_wide(t, twist, length, values);
  if (kind == DATA_TINY || kind == DATA_POISONED) make_tiny(t, twist, length, values);
  if (kind == DATA_POISONED && length > 0) {
    const double poisons[] = {(double)INFINITY, -(double)INFINITY, (double)NAN};
    const int64_t at = (int64_t)(named(seed, "place") % (uint64_t)length);
    values[at] = poisons[named(seed, "first") % 3];
    if (at > 0 && named(seed, "two") % 2) values[at - 1] = poisons[named(seed, "second") % 3];
  }
  return values;
}

// ---- Arrays

hx_vector *place(trial *t, const char *name, int64_t length, const double *values, placement how) {
  if (t->array_count == MAX_ARRAYS) abandon(t, "the case has too many arrays");
  guarded *a = &t->arrays[t->array_count++];
  *a = (guarded){.first = GUARD + (t->variant.skewed ? of_case(t, name, 1, 3) : 0),
                 .length = length,
                 .is_output = how.is_output,
                 .writable = how.writable};
  snprintf(a->name, sizeof a->name, "%s", name);

  // A read past an input meets NaN, and a write past an output meets a number that it will change.
  const int64_t total = a->first + length + GUARD;
  const size_t size = how.precision == HX_F64 ? sizeof(double) : sizeof(float);
  void *host = scratch(t, total, size);
  a->before = scratch(t, total, sizeof *a->before);
  for (int64_t i = 0; i < total; i++) {
    const bool inside = i >= a->first && i < a->first + length;
    const double value = inside ? values[i - a->first] : how.is_output ? 0x1.234568p-9 : (double)NAN;
    if (how.precision == HX_F64) a->before[i] = ((double *)host)[i] = value;
    else a->before[i] = (double)(((float *)host)[i] = (float)value);
  }
  must(t, how.staged ? hx_vector_borrow(t->context, how.precision, total, HX_HOST, host, &a->whole)
                     : hx_vector_create(t->context, how.precision, total, &a->whole));
  own(t, a->whole);
  if (!how.staged) must(t, hx_vector_write(a->whole, host));
  must(t, hx_vector_borrow(t->context, how.precision, length, hx_vector_memory(a->whole),
                           (char *)hx_vector_data(a->whole) + (size_t)a->first * size, &a->part));
  return own(t, a->part);
}

hx_vector *input(trial *t, const char *name, int64_t length) {
  return place(t, name, length, draw_values(t, name, length, t->variant.data),
               (placement){t->precision, .staged = t->variant.staged});
}

hx_vector *finite_input(trial *t, const char *name, int64_t length, double centre) {
  double *values = draw_values(t, name, length, DATA_PLAIN);
  for (int64_t i = 0; i < length; i++) values[i] += centre;
  return place(t, name, length, values, (placement){t->precision, .staged = t->variant.staged});
}

hx_vector *sparse_output(trial *t, const char *name, int64_t length, const bool *writable) {
  return place(t, name, length, draw_values(t, name, length, t->variant.data),
               (placement){t->precision, t->variant.staged, true, writable});
}

hx_vector *output(trial *t, const char *name, int64_t length) { return sparse_output(t, name, length, NULL); }

hx_vector **list_of(trial *t, hx_vector *make(trial *, const char *, int64_t), const char *name, int count,
                    int64_t length) {
  hx_vector **list = (hx_vector **)scratch(t, count, sizeof(hx_vector *));
  for (int i = 0; i < count; i++) {
    char member[32];
    snprintf(member, sizeof member, "%s[%d]", name, i);
    list[i] = make(t, member, length);
  }
  return list;
}

// ---- Judgement

static bool same_bits(double a, double b) {
  return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static void read_back(trial *t, guarded *a) {
  const int64_t total = hx_vector_length(a->whole);
  const bool narrow = hx_vector_precision(a->whole) == HX_F32;
  a->after = scratch(t, total, sizeof *a->after);
  float *floats = narrow ? scratch(t, total, sizeof *floats) : NULL;
  must(t, hx_vector_read(a->whole, narrow ? (void *)floats : a->after));
  for (int64_t i = 0; narrow && i < total; i++) a->after[i] = (double)floats[i];
}

static bool guards_hold(trial *t, const guarded *a) {
  const int64_t total = hx_vector_length(a->whole);
  for (int64_t i = 0; i < total; i++) {
    const int64_t index = i - a->first;
    if (a->is_output && index >= 0 && index < a->length && (!a->writable || a->writable[index])) continue;
    if (same_bits(a->before[i], a->after[i])) continue;
    snprintf(t->failure, sizeof t->failure,
             "%s[%" PRId64 "] of %" PRId64 " must not be written, but went from %a to %a", a->name, index,
             a->length, a->before[i], a->after[i]);
    return false;
  }
  return true;
}

bool trial_run(trial *t, case_function *run) {
  if (setjmp(t->abandon)) return false;
  must(t, hx_context_set_strategy(t->context, NULL));
  run(t);
  for (int n = 0; n < t->array_count; n++) {
    read_back(t, &t->arrays[n]);
    if (!guards_hold(t, &t->arrays[n])) return false;
  }
  return true;
}

bool trial_agrees(trial *t, const trial *ref, int64_t *values) {
  for (int n = 0; n < t->array_count; n++) {
    const guarded *a = &t->arrays[n];
    if (!a->is_output) continue;
    const double *got = a->after + a->first, *expected = ref->arrays[n].after + a->first;
    int64_t first = 0, differing = 0;
    for (int64_t i = 0; i < a->length; i++)
      if (!same_bits(got[i], expected[i]) && differing++ == 0) first = i;
    *values += a->length;
    if (differing == 0) continue;
    snprintf(t->failure, sizeof t->failure,
             "%s[%" PRId64 "] is %a (%.17g), but ref has %a (%.17g); %" PRId64 " of %" PRId64 " differ",
             a->name, first, got[first], got[first], expected[first], expected[first], differing, a->length);
    return false;
  }
  return true;
}

uint64_t trial_digest(const trial *t) {
  uint64_t sum = 0;
  for (const guarded *a = t->arrays; a < t->arrays + t->array_count; a++) {
    uint64_t digest = 0;
    if (a->is_output && hx_vector_digest(a->part, 1, a->length, &digest) == HX_SUCCESS)
      sum += named(t->case_seed + digest, a->name);
  }
  return sum;
}
