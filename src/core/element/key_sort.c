#include "core/element/key_sort.h"

#include <string.h>

enum { RUN_ENTRIES = 1024, BANDS = 64 };

typedef struct {
  int64_t entries, first; // of the part's rows, among all slots
  hx_rows_found rows;
} tally;

typedef struct {
  hx_keyed keyed;
  int64_t run_length, runs; // a run is so many consecutive elements
  int shift;                // from a key to its band
  uint64_t *bands;          // [run]: a bit for each band that it has a key in. NULL with one thread
  tally *tallies;           // [part]
  int32_t *ends;            // [key]: its row's length, then where its next slot goes, and so at last its end
  int32_t *slots;
} sort;

static int64_t run_start(const sort *s, int64_t run) {
  return run < s->runs ? run * s->run_length : s->keyed.elements;
}

static void find_bands(const void *job, hx_part part) {
  const sort *s = job;
  for (int64_t run = part.first; run < part.end; run++) {
    const int64_t end = run_start(s, run + 1) * s->keyed.places;
    uint64_t bands = 0;
    for (int64_t i = run_start(s, run) * s->keyed.places; i < end; i++)
      bands |= UINT64_C(1) << (s->keyed.keys[i] >> s->shift);
    s->bands[run] = bands;
  }
}

// Moves a key's `ends` on at each of its occurrences, and writes those down if there are slots.
static inline void visit(const sort *s, hx_part part, int32_t *slots) {
  const hx_keyed k = s->keyed;
  if (part.first == part.end) return;
  const uint64_t own =
      (UINT64_C(2) << ((part.end - 1) >> s->shift)) - (UINT64_C(1) << (part.first >> s->shift));
  int32_t *ends = s->ends;
  for (int64_t run = 0; run < s->runs; run++) {
    if (s->bands && !(s->bands[run] & own)) continue;
    for (int64_t e = run_start(s, run), end = run_start(s, run + 1); e < end; e++)
      for (int64_t l = 0; l < k.places; l++) {
        const int32_t key = k.keys[e * k.places + l];
        const int64_t slot = k.slot ? k.slot[l] : l;
        if (key < part.first || key >= part.end || slot < 0) continue;
        const int32_t next = ends[key]++;
        if (slots) slots[next] = (int32_t)(e * k.slots + slot);
      }
  }
}

static void count_rows(const void *job, hx_part part) {
  const sort *s = job;
  tally found = {0};
  memset(s->ends + part.first, 0, (size_t)(part.end - part.first) * sizeof *s->ends);
  visit(s, part, NULL);
  for (int64_t key = part.first; key < part.end; key++) {
    found.entries += s->ends[key];
    found.rows.count += s->ends[key] > 0;
  }
  s->tallies[part.index] = found;
}

static void fill_rows(const void *job, hx_part part) {
  const sort *s = job;
  const int32_t first = (int32_t)s->tallies[part.index].first, width = (int32_t)s->keyed.slots;
  int32_t start = first;
  for (int64_t key = part.first; key < part.end; key++) {
    const int32_t length = s->ends[key];
    s->ends[key] = start;
    start += length;
  }
  visit(s, part, s->slots);
  bool repeats = false;
  start = first;
  for (int64_t key = part.first; key < part.end; start = s->ends[key++])
    for (int32_t i = start + 1; i < s->ends[key]; i++) {
      const int32_t gap = s->slots[i] - s->slots[i - 1];
      repeats |= gap < width && gap <= s->slots[i] % width;
    }
  s->tallies[part.index].rows.repeats = repeats;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the tasks write to it
hx_rows_found hx_sort_by_key(hx_context *context, hx_keyed keyed, int32_t *starts, int32_t *slots) {
  if (!keyed.slot) keyed.slots = keyed.places;
  const hx_loop keys = {.items = keyed.span, .weight = 1 + keyed.elements * keyed.places / (keyed.span + 1)};
  const int parts = hx_loop_parts(context->threads, keys);
  sort s = {keyed, .run_length = 1 + RUN_ENTRIES / keyed.places, .ends = starts + 1, .slots = slots};
  s.runs = (keyed.elements + s.run_length - 1) / s.run_length;
  while (keyed.span > (int64_t)BANDS << s.shift) s.shift++;
  s.tallies = hx_allocate(&context->report, parts, sizeof *s.tallies);
  if (parts > 1) {
    s.bands = hx_allocate(&context->report, s.runs, sizeof *s.bands);
    hx_host_run(context, (hx_loop){.items = s.runs, .weight = RUN_ENTRIES}, find_bands, &s);
  }
  *starts = 0;
  hx_host_run(context, keys, count_rows, &s);
  for (int n = 1; s.tallies && n < parts; n++)
    s.tallies[n].first = s.tallies[n - 1].first + s.tallies[n - 1].entries;
  if (slots) hx_host_run(context, keys, fill_rows, &s);
  hx_rows_found all = {0};
  for (int n = 0; s.tallies && n < parts; n++) {
    all.count += s.tallies[n].rows.count;
    all.repeats |= s.tallies[n].rows.repeats;
  }
  hx_free(s.bands);
  hx_free(s.tallies);
  return all;
}
