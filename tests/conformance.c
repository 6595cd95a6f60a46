// The conformance suite on one back end. It needs no test library, so it runs wherever hexact does.
#include "conformance/suite.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FAILED = 1, BAD_USAGE = 2, SKIPPED = 77 };

static _Noreturn void usage(void) {
  fputs("Usage: conformance BACKEND [OPTIONS]\n"
        "  --level quick|ci|full  how many shapes (ci)\n"
        "  --seed N               other random shapes and data than those of seed 0\n"
        "  --candidates           every launch shape of each strategy\n"
        "  --only OPERATION       one row of the summary; may be repeated\n"
        "  --shard I/N            the shapes numbered I modulo N; I/1000 is shape I alone\n"
        "  --verbose              name each shape before it runs\n"
        "  --digests              print cli/conformance/digests.inc anew, in place of the summary\n",
        stderr);
  exit(BAD_USAGE);
}

static void show_shape(const char *backend, const char *operation, int shape, int shapes) {
  fprintf(stderr, "%s: %s, shape %d of %d\n", backend, operation, shape, shapes);
}

static void show_failure(const char *backend, const char *text) {
  fprintf(stderr, "FAILED %s: %s\n", backend, text);
}

static const char *level_name(int index) { return (const char *[]){"quick", "ci", "full", NULL}[index]; }

static int find(const char *name_at(int), const char *name) {
  for (int i = 0; name_at(i); i++)
    if (strcmp(name_at(i), name) == 0) return i;
  usage();
}

typedef struct {
  const char *backend;
  suite_plan plan;
  uint64_t only; // a bit for each operation, or 0 for all
  bool digests;
} request;

static void read_shard(const char *text, suite_plan *plan) {
  char *end = NULL;
  plan->shard = (int)strtol(text, &end, 10);
  if (*end == '/') plan->shards = (int)strtol(end + 1, &end, 10);
  if (*end || plan->shard < 0 || plan->shards < 1 || plan->shard > plan->shards) usage();
}

static request read_request(int argc, char **argv) {
  static const struct option options[] = {
      {"level", required_argument, NULL, 'l'}, {"seed", required_argument, NULL, 'S'},
      {"candidates", no_argument, NULL, 'c'},  {"only", required_argument, NULL, 'o'},
      {"shard", required_argument, NULL, 's'}, {"verbose", no_argument, NULL, 'v'},
      {"digests", no_argument, NULL, 'd'},     {0}};
  request r = {.plan = {LEVEL_CI, .failure = show_failure}};
  for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) switch (option) {
    case 'l': r.plan.level = (suite_level)find(level_name, optarg); break;
    case 'S': r.plan.seed = strtoull(optarg, NULL, 10); break;
    case 'c': r.plan.candidates = true; break;
    case 'o': r.only |= UINT64_C(1) << find(suite_operation, optarg); break;
    case 's': read_shard(optarg, &r.plan); break;
    case 'v': r.plan.progress = show_shape; break;
    case 'd': r.digests = true; break;
    default: usage();
    }
  if (optind != argc - 1) usage();
  if (r.digests) r.plan = (suite_plan){LEVEL_QUICK, .failure = show_failure};
  r.backend = argv[optind];
  return r;
}

static void print_row(const char *name, const suite_tally *tally) {
  char strategies[128];
  suite_list_strategies(tally, strategies, sizeof strategies);
  printf("%-14s%6" PRId64 " cases%11" PRId64 " values%5" PRId64 " failures  %s\n", name, tally->cases,
         tally->values, tally->failures, strategies);
  fflush(stdout);
}

static int run(const request *r, hx_context *ref, hx_context *tested) {
  if (r->digests) puts("// Written by `conformance ref --digests`: operation, arithmetic version, digest.");
  else printf("%s: %s\n", r->backend, hx_context_description(tested));
  suite_tally total = {0};
  for (int operation = 0; suite_operation(operation); operation++) {
    if (r->only && !(r->only >> operation & 1)) continue;
    const suite_tally tally = suite_run(&r->plan, operation, ref, tested);
    suite_add(&total, &tally);
    if (r->digests)
      printf("{\"%s\", %d, 0x%016" PRIx64 "},\n", suite_operation(operation), hx_arithmetic_version(),
             tally.digest);
    else print_row(suite_operation(operation), &tally);
  }
  if (!r->digests) print_row("total", &total);
  return total.failures ? FAILED : 0;
}

int main(int argc, char **argv) {
  const request r = read_request(argc, argv);
  hx_context *ref = NULL, *tested = NULL;
  hx_status status = hx_context_create(r.backend, &tested);
  if (status == HX_SUCCESS) status = hx_context_create("ref", &ref);
  if (status != HX_SUCCESS) fprintf(stderr, "%s\n", hx_context_message(ref ? ref : tested));
  const bool is_missing = status == HX_ERROR_BACKEND && !suite_failed_probe(tested);
  const int outcome = status == HX_SUCCESS ? run(&r, ref, tested) : is_missing ? SKIPPED : FAILED;
  hx_release(ref);
  hx_release(tested);
  return outcome;
}
