// cpu with the system's compiler, and with scripts that stand in for broken ones. Whatever they do, the bits
// are ref's.
#include "core/form_support.h"
#include "core/runtime/context.h"
#include "cpu/simd/cpu.h"
#include "emulator/scratch.h"

#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static hx_report report;
static scratch_path folder;

static int begin(void **state) {
  folder = scratch_create(&report);
  mkdir(scratch_file(&folder, "work").text, S_IRWXU);
  setenv("HEXACT_CACHE_DIR", scratch_file(&folder, "cache").text, 1);
  setenv("TMPDIR", scratch_file(&folder, "work").text, 1);
  setenv("CALLS", scratch_file(&folder, "calls").text, 1);
  return begin_test(state);
}

static size_t count_files(const char *pattern) {
  glob_t found = {0};
  glob(scratch_file(&folder, pattern).text, 0, NULL, &found);
  const size_t count = found.gl_pathc;
  globfree(&found);
  return count;
}

// Fails if a temporary file is left.
static int end(void **state) {
  const size_t left = count_files("work/*");
  unsetenv("TMPDIR");
  scratch_remove(&folder);
  return end_test(state) || left || !hx_ok(&report);
}

// ---- The compiler

#define CC "exec cc \"$@\""

// Its name would not survive a shell. The script has the paths $source and $output.
static void use_compiler(const char *script) {
  static const char name[] = "my cc; $x", start[] = "#!/bin/sh\nprintf . >>\"$CALLS\"\n"
                                                    "source=$TMPDIR/form.c output=$TMPDIR/form.so\n";
  const scratch_path path = scratch_file(&folder, name);
  remove(path.text);
  remove(scratch_file(&folder, "calls").text);
  scratch_append(&report, &folder, name, start, strlen(start));
  scratch_append(&report, &folder, name, script, strlen(script));
  chmod(path.text, S_IRWXU);
  setenv("HEXACT_CC", path.text, 1);
}

static int64_t calls(void) {
  struct stat status;
  return stat(scratch_file(&folder, "calls").text, &status) == 0 ? status.st_size : 0;
}

static const char entries[] = "cache/[0-9a-f]*";

// ---- The work

// It lasts until the test ends.
static hx_compiler *use_backend(const char *backend) {
  keep(context);
  ok(hx_context_create(backend, &context));
  return strcmp(backend, "cpu") == 0 ? &((hx_cpu *)context->device)->compiler : NULL;
}

static const char text[] = "unknown u\n test v\n param k = 1\n"
                           "residual: (u - k) * v\n residual on boundary: k * v\n"
                           "integral total: exp(u)\n";

static hx_form *form_at(int degree) {
  return form_of(
      box_space((hx_box_options){.cells = {5, 4}, .warp = 0.5}, (hx_space_options){.degree = degree}), text);
}

static hx_vector *state_of(hx_form *form) {
  hx_vector *u = vector_of(HX_F64, hx_form_length(form, NULL), NULL);
  for (int64_t i = 0; i < hx_vector_length(u); i++) set(u, i, 1 / (3 + (double)i));
  return u;
}

static hx_vector *residual_at(int degree, double k) {
  hx_form *form = form_at(degree);
  ok(hx_form_set(form, "k", 1, &k));
  return residual_of(form, state_of(form));
}

static void assert_warned(const char *words) {
  const char *warning = hx_context_next_warning(context);
  if (!words != !warning || (words && !strstr(warning, words)))
    fail_msg("the warning is \"%s\", not \"%s\"", warning ? warning : "", words ? words : "");
  assert_null(hx_context_next_warning(context));
}

// Two forms in a new context, with one warning between them, or with none for NULL.
static void assert_run_within(double seconds, const char *strategy, const char *warning) {
  use_backend("ref");
  const hx_vector *expected[] = {residual_at(2, 1), residual_at(3, 2)};
  use_backend("cpu")->time_limit = seconds;
  for (int n = 0; n < 2; n++) {
    assert_same(residual_at(2 + n, 1 + n), expected[n]);
    assert_string_equal(hx_context_strategy(context), strategy);
  }
  assert_warned(warning);
}

static void assert_run(const char *strategy, const char *warning) {
  assert_run_within(300, strategy, warning);
}

// ---- The tests

TEST(a_program_is_compiled_once_for_any_degree_and_param) {
  use_compiler(CC);
  for (int run = 0; run < 2; run++) {
    assert_run("compiled", NULL);
    assert_int_equal(calls(), 1);
  }
}

TEST(another_compiler_has_entries_of_its_own) {
  for (size_t n = 1; n <= 2; n++) {
    use_compiler(n == 1 ? CC : CC " -O2");
    assert_run("compiled", NULL);
    assert_int_equal(count_files(entries), n);
  }
}

TEST(none_interprets_and_makes_no_cache) {
  setenv("HEXACT_CC", "none", 1);
  assert_run("interpreted", NULL);
  assert_int_equal(count_files("cache"), 0);
}

TEST(a_missing_compiler_is_named) {
  setenv("HEXACT_CC", "abacus-cc", 1);
  assert_run("interpreted", "\"abacus-cc\" was not found");
}

// The work's own numbers give no zero, so only the trial can find the last of these.
TEST(a_broken_compiler_is_run_once_and_caches_nothing) {
  static const struct {
    const char *script, *warning;
  } cases[] = {{"echo 'form.c:1: error: no licence' >&2; exit 1", "failed (error: no licence)"},
               {"head -c 1000000 /dev/zero; exit 1", "failed (with no message)"},
               {"kill -KILL $$", "failed"},
               {"exit 0", "failed"},
               {"echo nonsense >\"$output\"", "failed"},
               {"cc \"$@\" && truncate -s 4096 \"$output\"", "failed"},
               {CC " -Dhx_points=other", "cannot be loaded"},
               {"sed -i 's/= (a - b);/= -(b - a);/' \"$source\"; " CC, "miscompiles"}};
  for (int n = 0; n < COUNT(cases); n++) {
    use_compiler(cases[n].script);
    assert_run("interpreted", cases[n].warning);
    assert_int_equal(calls(), 1);
    assert_int_equal(count_files(entries), 0);
  }
}

// All that it starts holds the pipe open, so the read ends only once they are gone.
TEST(a_compiler_that_hangs_is_killed_with_its_children) {
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  use_compiler("sleep 3600 & wait");
  assert_run_within(0.2, "interpreted", "did not finish in time");
  close(ends[1]);
  assert_int_equal(read(ends[0], &(char){0}, 1), 0);
  close(ends[0]);
}

TEST(the_caller_may_ignore_its_children) {
  signal(SIGCHLD, SIG_IGN);
  use_compiler(CC);
  assert_run("compiled", NULL);
  use_compiler("exit 1");
  assert_run("interpreted", "failed");
  signal(SIGCHLD, SIG_DFL);
}

TEST(processes_that_start_together_compile_once) {
  enum { PROCESSES = 4 };
  use_compiler("sleep 0.2; " CC);
  for (int n = 0; n < PROCESSES; n++)
    if (fork() == 0) {
      setenv("CMOCKA_TEST_ABORT", "1", 1);
      assert_run("compiled", NULL);
      _exit(0);
    }
  for (int n = 0, status = -1; n < PROCESSES; n++) assert_true(wait(&status) > 0 && status == 0);
  assert_int_equal(calls(), 1);
}

TEST(a_damaged_entry_is_replaced) {
  use_compiler(CC);
  assert_run("compiled", NULL);
  glob_t found;
  assert_int_equal(glob(scratch_file(&folder, entries).text, 0, NULL, &found), 0);
  assert_int_equal(truncate(found.gl_pathv[0], 4096), 0);
  globfree(&found);
  assert_run("compiled", "damaged");
  assert_run("compiled", NULL);
  assert_int_equal(calls(), 2);
}

TEST(with_no_cache_a_context_compiles_once) {
  use_compiler(CC);
  setenv("HEXACT_CACHE_DIR", "/dev/null/cache", 1);
  setenv("TMPDIR", "/dev/null/work", 1);
  assert_run("compiled", "cannot be written");
  assert_int_equal(calls(), 1);
}

TEST(a_result_is_compiled_once_it_has_cost_as_much) {
  hx_form *form = form_at(2);
  const hx_vector *expected = result_of(form, "total", state_of(form));
  use_compiler(CC);
  use_backend("cpu")->worthwhile = 200000;
  form = form_at(2);
  const hx_vector *u = state_of(form);
  int runs = 0;
  for (; !calls() && runs < 100; runs++) {
    assert_same(result_of(form, "total", u), expected);
    assert_string_equal(hx_context_strategy(context), calls() ? "compiled" : "interpreted");
  }
  assert_in_range(runs, 2, 99);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void) {
  const struct CMUnitTest tests[] = {CASE(processes_that_start_together_compile_once),
                                     CASE(a_program_is_compiled_once_for_any_degree_and_param),
                                     CASE(another_compiler_has_entries_of_its_own),
                                     CASE(none_interprets_and_makes_no_cache),
                                     CASE(a_missing_compiler_is_named),
                                     CASE(a_broken_compiler_is_run_once_and_caches_nothing),
                                     CASE(a_compiler_that_hangs_is_killed_with_its_children),
                                     CASE(the_caller_may_ignore_its_children),
                                     CASE(a_damaged_entry_is_replaced),
                                     CASE(with_no_cache_a_context_compiles_once),
                                     CASE(a_result_is_compiled_once_it_has_cost_as_much)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
