// The limits of cgroups, read from mock trees.
#include "host/memory.h"
#include "mesh/support.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

// Makes the folders on the way too.
static void put(const char *path, const char *text) {
  for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
    char folder[256];
    snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
    mkdir(folder, S_IRWXU);
  }
  save_text(path, text);
}

static void expect_limit(const char *mounts, const char *memberships, double bytes) {
  save_text("cgroup", memberships);
  const double found = hx_cgroup_bytes("cgroup", mounts);
  if (found != bytes) fail_msg("%g, not %g, for %s", found, bytes, memberships);
}

static void version_2_takes_the_least_of_the_ancestors(void **state) {
  (void)state;
  put("v2/jobs/memory.max", "9000000000\n");
  put("v2/jobs/job 7:a/memory.max", "5000000000\n");
  put("v2/jobs/job 7:a/step/memory.max", "max\n");
  put("v2/jobs/job 7:a/step/task/memory.max", "7000000000\n");
  put("v2/jobs/other/memory.max", "1000\n");
  put("v2/free/memory.max", "max\n");
  expect_limit("v2", "0::/jobs/job 7:a/step/task\n", 5e9);
  expect_limit("v2", "0::/jobs\n", 9e9);
  expect_limit("v2", "0::/free\n", HUGE_VAL);
  expect_limit("v2", "0::/\n", HUGE_VAL);
}

static void version_1_has_a_tree_for_memory(void **state) {
  (void)state;
  put("v1/memory/memory.limit_in_bytes", "9223372036854771712\n");
  put("v1/memory/slurm/job/memory.limit_in_bytes", "2000000000\n");
  put("v1/memory/slurm/job/step/memory.limit_in_bytes", "3000000000\n");
  put("v1/memory/small/memory.limit_in_bytes", "1000\n");
  expect_limit("v1", "5:cpu,cpuacct:/small\n4:memory:/slurm/job/step\n1:name=systemd:/small\n0::/small\n",
               2e9);
  expect_limit("v1", "4:cpu,memory:/slurm/job", 2e9);
}

static void a_container_sees_only_its_own_part(void **state) {
  (void)state;
  put("inner2/memory.max", "4000000000\n");
  expect_limit("inner2", "0::/\n", 4e9);
  expect_limit("inner2", "0::/../elsewhere\n", HUGE_VAL);
  put("inner1/memory/memory.limit_in_bytes", "4000000000\n");
  put("inner1/memory/nested/memory.limit_in_bytes", "3000000000\n");
  expect_limit("inner1", "4:memory:/docker/1f2e\n", 4e9);
  expect_limit("inner1", "4:memory:/docker/1f2e/nested\n", 3e9);
}

static void without_cgroups_there_is_no_limit(void **state) {
  (void)state;
  assert_true(hx_cgroup_bytes("missing", "missing") == HUGE_VAL);
  expect_limit("missing", "0::/jobs\n4:memory:/jobs\n", HUGE_VAL);
  expect_limit(".", "\nnonsense\n1:\n0::\n", HUGE_VAL);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(version_2_takes_the_least_of_the_ancestors),
                                     cmocka_unit_test(version_1_has_a_tree_for_memory),
                                     cmocka_unit_test(a_container_sees_only_its_own_part),
                                     cmocka_unit_test(without_cgroups_there_is_no_limit)};
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
