// hexact check: every back end present against ref, and ref against the recorded digests.
#include "cli.h"
#include "conformance/suite.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: hexact check [BACKEND...] [--json]\n\n"
    "Runs every operation and strategy on each back end, and compares every bit with ref. ref itself is\n"
    "compared with the digests recorded for this arithmetic version. With no BACKEND, such as cuda:1, it\n"
    "checks all that are present. Differences go to standard error, and make the exit status 1.\n\n"
    "  --json   print one JSON object for each back end, in place of the table\n";

static void show_shape(const char *backend, const char *operation, int shape, int shapes) {
  show_progress("%s: %s, shape %d of %d", backend, operation, shape + 1, shapes);
}

static void show_failure(const char *backend, const char *text) {
  clear_progress();
  fprintf(stderr, "hexact: %s: %s\n", backend, text);
}

typedef struct {
  const char *name;
  hx_context *context;
  bool available;
  suite_tally tally;
  double seconds;
} subject;

static hx_context *named_context(const char *name) {
  hx_context *context = NULL;
  const hx_status status = hx_context_create(name, &context);
  require(context, status);
  return context;
}

// Takes operations until none is left, on contexts of its own.
typedef struct {
  atomic_int *next;
  hx_context *tested, *ref;
  suite_tally tally;
  pthread_t thread;
} worker;

static void *work(void *argument) {
  worker *w = argument;
  const suite_plan plan = {LEVEL_QUICK, .progress = show_shape, .failure = show_failure};
  for (int operation; suite_operation(operation = atomic_fetch_add(w->next, 1));) {
    const suite_tally tally = suite_run(&plan, operation, w->ref, w->tested);
    suite_add(&w->tally, &tally);
  }
  return NULL;
}

// On a GPU, nearly all the time goes to compiling kernels, which several threads can share.
static void check(subject *s) {
  enum { MOST_WORKERS = 8 };
  const long cores = hx_context_memory(s->context) == HX_DEVICE ? sysconf(_SC_NPROCESSORS_ONLN) : 1;
  const int count = cores < MOST_WORKERS ? (int)cores : MOST_WORKERS;
  const double start = wall_seconds();
  atomic_int next = 0;
  worker workers[MOST_WORKERS];
  for (worker *w = workers; w < workers + count; w++)
    *w = (worker){&next, named_context(s->name), .ref = named_context("ref")};
  for (worker *w = workers; w < workers + count; w++)
    if (pthread_create(&w->thread, NULL, work, w) != 0) refuse("cannot start a thread");
  for (worker *w = workers; w < workers + count; w++) {
    pthread_join(w->thread, NULL);
    suite_add(&s->tally, &w->tally);
    if (strcmp(s->name, "auto") != 0) relay_warnings(w->tested); // auto's own are given already
    hx_release(w->tested);
    hx_release(w->ref);
  }
  s->seconds = wall_seconds() - start;
  clear_progress();
}

static void put_subject(const subject *s, bool json) {
  char strategies[128];
  suite_list_strategies(&s->tally, strategies, sizeof strategies);
  record out = {.json = json};
  if (json) {
    put_text(&out, "backend", s->name);
    put_truth(&out, "available", s->available);
    put_text(&out, "reason", s->available ? "" : hx_context_message(s->context));
    put_text(&out, "description", hx_context_description(s->context));
    put_integer(&out, "arithmetic_version", hx_arithmetic_version());
    put_integer(&out, "cases", s->tally.cases);
    put_integer(&out, "values", s->tally.values);
    put_integer(&out, "failures", s->tally.failures);
    put_text(&out, "strategies", strategies);
    put_measurement(&out, "seconds", s->seconds);
  } else if (s->available || s->tally.failures) {
    printf("%-12s%-9s%6" PRId64 "%11" PRId64 "%10" PRId64 "%9.1f  %s", s->name,
           s->tally.failures ? "FAILED" : "passed", s->tally.cases, s->tally.values, s->tally.failures,
           s->seconds, strategies);
  } else {
    printf("%-12smissing", s->name);
  }
  end_record(&out);
}

static void put_heading(const subject *subjects, int count) {
  printf("hexact %s, arithmetic version %d\n", hx_version(), hx_arithmetic_version());
  for (const subject *s = subjects; s < subjects + count; s++)
    printf("  %-10s%s\n", s->name, (s->available ? hx_context_description : hx_context_message)(s->context));
  printf("\n%-12s%-9s%6s%11s%10s%9s  %s\n", "back end", "result", "cases", "values", "failures", "seconds",
         "kernels by strategy");
}

int check_command(int argc, char **argv) {
  static const struct option options[] = {
      {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {0}};
  bool json = false;
  while (next_option(argc, argv, options, help) == 'j') json = true;
  const bool named = optind < argc;
  int count = argc - optind;
  while (!named && hx_backend_name(count)) count++;

  subject *subjects = allocate(count, sizeof *subjects);
  for (int i = 0; i < count; i++) {
    subject *s = &subjects[i];
    s->name = named ? argv[optind + i] : hx_backend_name(i);
    const hx_status status = hx_context_create(s->name, &s->context);
    if (suite_failed_probe(s->context)) {
      remark("%s", hx_context_message(s->context));
      s->tally.failures = 1;
    } else if (named || status != HX_ERROR_BACKEND) {
      require(s->context, status);
    }
    relay_warnings(s->context);
    s->available = status == HX_SUCCESS;
  }
  for (int i = 0; i < count; i++)
    if (subjects[i].available) check(&subjects[i]);

  bool failed = false;
  if (!json) put_heading(subjects, count);
  for (int i = 0; i < count; i++) {
    put_subject(&subjects[i], json);
    failed |= subjects[i].tally.failures > 0;
    hx_release(subjects[i].context);
  }
  free(subjects);
  return failed ? EXIT_CHECK_FAILED : 0;
}
