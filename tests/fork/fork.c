// Usage: test_fork BACKEND works|refuses
// A forked child gets ref's bits from the back end, or a refusal that names the fork. It never hangs.
#include <hexact.h>

#include <dirent.h>
#include <omp.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { PATIENCE = 60 /* seconds */, SKIPPED = 77 };

static const char *backend;
static uint64_t expected;

typedef struct {
  hx_context *context;
  hx_mesh *mesh;
  hx_space *space;
  hx_operator *op;
  hx_vector *in, *out;
} problem;

static problem inherited;

static bool open_problem(problem *p, const char *name) {
  *p = (problem){0};
  return !hx_context_create(name, &p->context) &&
         !hx_mesh_box(p->context, &(hx_box_options){.cells = {4, 3, 2}}, &p->mesh) &&
         !hx_space_create(p->mesh, &(hx_space_options){.degree = 3}, &p->space) &&
         !hx_operator_helmholtz(p->space, &(hx_helmholtz_options){.diffusion = 1}, &p->op) &&
         !hx_vector_create(p->context, HX_F64, hx_space_nodes(p->space), &p->in) &&
         !hx_vector_create(p->context, HX_F64, hx_space_nodes(p->space), &p->out) &&
         !hx_restriction_randomize(hx_space_restriction(p->space), 1, p->in);
}

static void close_problem(problem *p) {
  void *const objects[] = {p->out, p->in, p->op, p->space, p->mesh, p->context};
  for (size_t i = 0; i < sizeof objects / sizeof *objects; i++) hx_release(objects[i]);
}

// 0 after a failure.
static uint64_t digest_of(problem *p) {
  uint64_t digest = 0;
  if (!hx_vector_fill(p->out, 0) && !hx_operator_apply(p->op, p->in, p->out))
    hx_restriction_digest(hx_space_restriction(p->space), p->out, &digest);
  return digest;
}

static uint64_t fresh_digest(const char *name) {
  problem p;
  const uint64_t digest = open_problem(&p, name) ? digest_of(&p) : 0;
  close_problem(&p);
  return digest;
}

static bool holds_in_child(bool (*claim)(void)) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(PATIENCE);
    _exit(!claim());
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

// ---- Claims

static bool a_new_context_works(void) { return fresh_digest(backend) == expected; }

static bool both_contexts_work(void) { return digest_of(&inherited) == expected && a_new_context_works(); }

static bool both_work_here_and_in_a_child(void) {
  return both_contexts_work() && holds_in_child(both_contexts_work) && both_contexts_work();
}

static bool cpu_still_has_threads(void) {
  DIR *tasks = fresh_digest("cpu") == expected ? opendir("/proc/self/task") : NULL;
  if (!tasks) return false;
  int count = 0;
  for (const struct dirent *task; (task = readdir(tasks));) count += task->d_name[0] != '.';
  closedir(tasks);
  return count >= omp_get_max_threads();
}

static bool both_contexts_are_refused(void) {
  hx_context *context = NULL;
  const bool refused = hx_operator_apply(inherited.op, inherited.in, inherited.out) == HX_ERROR_DEVICE &&
                       strstr(hx_context_message(inherited.context), "fork") &&
                       hx_context_create(backend, &context) == HX_ERROR_BACKEND &&
                       strstr(hx_context_message(context), "fork");
  hx_release(context);
  close_problem(&inherited);
  return refused && fresh_digest("auto") == expected;
}

// ---- Tests. The first of each list needs a process in which the back end has not run.

static int use_backend(void **state) {
  (void)state;
  return !open_problem(&inherited, backend) || digest_of(&inherited) != expected;
}

static int use_backend_again(void **state) {
  (void)state;
  const bool works = digest_of(&inherited) == expected;
  close_problem(&inherited);
  return !works;
}

static void after_the_callers_own_threads(void **state) {
  (void)state;
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  threads++;
  assert_true(threads > 1);
  assert_true(holds_in_child(a_new_context_works));
  assert_true(holds_in_child(cpu_still_has_threads));
}

static void in_a_child_and_a_grandchild(void **state) {
  (void)state;
  assert_true(holds_in_child(both_work_here_and_in_a_child));
}

static void *run_and_fork(void *held) {
  *(bool *)held = both_work_here_and_in_a_child();
  return NULL;
}

static void from_another_thread(void **state) {
  (void)state;
  pthread_t thread;
  bool held = false;
  assert_int_equal(pthread_create(&thread, NULL, run_and_fork, &held), 0);
  assert_int_equal(pthread_join(thread, NULL), 0);
  assert_true(held);
}

static void after_the_driver_has_started(void **state) {
  (void)state;
  assert_true(holds_in_child(both_contexts_are_refused));
}

static bool is_present(void) {
  hx_context *context = NULL;
  const bool present = hx_context_create(backend, &context) == HX_SUCCESS;
  hx_release(context);
  return present;
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  backend = arguments[1];
  setenv("HEXACT_CPU_GRAIN", "64", 1);
  expected = fresh_digest("ref");
  if (!expected) return 1;
  const struct CMUnitTest working[] = {
      cmocka_unit_test(after_the_callers_own_threads),
      cmocka_unit_test_setup_teardown(in_a_child_and_a_grandchild, use_backend, use_backend_again),
      cmocka_unit_test_setup_teardown(from_another_thread, use_backend, use_backend_again)};
  const struct CMUnitTest refusing[] = {
      cmocka_unit_test(after_the_callers_own_threads),
      cmocka_unit_test_setup_teardown(after_the_driver_has_started, use_backend, use_backend_again)};
  if (strcmp(arguments[2], "works") == 0) return cmocka_run_group_tests(working, NULL, NULL);
  return holds_in_child(is_present) ? cmocka_run_group_tests(refusing, NULL, NULL) : SKIPPED;
}
