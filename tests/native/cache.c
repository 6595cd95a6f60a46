// The disk cache saves time, and whatever happens to it costs nothing but time.
#define _GNU_SOURCE // syscall
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const work interpolate = {INTERPOLATE, 3, 4, .elements = 2};

static int compilations(void) {
  run_exactly("emulated_cuda", interpolate);
  return events("compile");
}

static const char *cache(void) {
  const char *path = getenv("HEXACT_CACHE_DIR");
  return path ? path : "";
}

// Returns how many entries there are.
static int for_each_entry(void (*change)(int file, off_t size)) {
  char pattern[1024];
  snprintf(pattern, sizeof pattern, "%s/*", cache());
  glob_t entries;
  assert_int_equal(glob(pattern, 0, NULL, &entries), 0);
  const int count = (int)entries.gl_pathc;
  for (int n = 0; change && n < count; n++) {
    const int file = open(entries.gl_pathv[n], O_RDWR);
    assert_true(file >= 0);
    if (file < 0) continue;
    change(file, lseek(file, 0, SEEK_END));
    close(file);
  }
  globfree(&entries);
  return count;
}

static void flip_a_bit(int file, off_t size) {
  char byte = 0;
  assert_int_equal(pread(file, &byte, 1, size / 2), 1);
  byte ^= 1;
  assert_int_equal(pwrite(file, &byte, 1, size / 2), 1);
}

static void cut_short(int file, off_t size) { assert_int_equal(ftruncate(file, size - 1), 0); }
static void empty(int file, off_t size) { (void)size, cut_short(file, 1); }
static void open_to_all(int file, off_t size) { (void)size, fchmod(file, 0666); }

// As under a name that another version or device gave to other bytes: each entry gets the whole of the one
// before.
static void pass_on(int file, off_t size) {
  static char last[1 << 20] = "from long ago", own[sizeof last];
  static off_t last_size = 13;
  assert_int_equal(pread(file, own, sizeof own, 0), size);
  assert_int_equal(pwrite(file, last, (size_t)last_size, 0), last_size);
  assert_int_equal(ftruncate(file, last_size), 0);
  memcpy(last, own, (size_t)(last_size = size));
}

static void a_warm_cache_compiles_and_probes_nothing(void **state) {
  (void)state;
  assert_true(compilations() > 0);
  assert_true(events("launch hx_probe") > 0);
  assert_int_equal(compilations(), 0);
  assert_int_equal(events("launch hx_probe"), 0);
  assert_true(events("launch hx_basis") > 0);
}

static void devices_keep_their_entries_apart(void **state) {
  (void)state;
  run_exactly("emulated_hip:0", interpolate);
  run_exactly("emulated_hip:1", interpolate);
  assert_int_equal(events("compile"), events("load"));
}

static void toolchains_keep_their_entries_apart(void **state) {
  (void)state;
  const int cold = compilations();
  setenv("HEXACT_EMULATOR_EDIT", "point/real.h|// The precision|// Another version's precision", 1);
  assert_int_equal(compilations(), cold);
  unsetenv("HEXACT_EMULATOR_EDIT");
  assert_int_equal(compilations(), 0);
}

// The module's write is this one: while the disk is full, a file in the cache takes only its first bytes.
static bool disk_is_full;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
__attribute__((visibility("default"))) ssize_t write(int file, const void *bytes, size_t size) {
  char link[32], path[1024] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (disk_is_full && readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/not/yet/made/")) {
    errno = ENOSPC;
    if (lseek(file, 0, SEEK_CUR) > 0) return -1;
    if (size > 100) size = 100;
  }
  return syscall(SYS_write, file, bytes, size);
}

static void a_full_disk_costs_time_and_leaves_no_draft(void **state) {
  (void)state;
  disk_is_full = true;
  const int cold = compilations();
  assert_int_equal(compilations(), cold);
  disk_is_full = false;
  assert_int_equal(rmdir(cache()), 0); // so it is empty
  assert_int_equal(compilations(), cold);
  assert_int_equal(compilations(), 0);
}

static void damaged_entries_are_replaced(void **state) {
  (void)state;
  void (*const damages[])(int, off_t) = {flip_a_bit, cut_short, empty, open_to_all, pass_on};
  const int cold = compilations();
  for (int n = 0; n < COUNT(damages); n++) {
    for_each_entry(damages[n]);
    assert_int_equal(compilations(), cold);
    assert_int_equal(compilations(), 0);
  }
}

static void a_folder_that_cannot_be_made_costs_time(void **state) {
  (void)state;
  setenv("HEXACT_CACHE_DIR", "/dev/null/cache", 1);
  const int cold = compilations();
  assert_true(cold > 0);
  assert_int_equal(compilations(), cold);
}

// Permissions bind root only while it sets its capabilities aside.
static void heed_permissions(bool heed) {
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct sets[2];
  assert_int_equal(syscall(SYS_capget, &header, sets), 0);
  sets[0].effective = sets[0].permitted & ~(heed ? CAP_TO_MASK(CAP_DAC_OVERRIDE) : 0);
  assert_int_equal(syscall(SYS_capset, &header, sets), 0);
}

static void a_read_only_folder_is_still_read(void **state) {
  (void)state;
  compilations();
  const int entries = for_each_entry(NULL);
  chmod(cache(), 0500);
  heed_permissions(true);
  assert_int_equal(compilations(), 0);
  run_exactly("emulated_cuda", (work){GRADIENT, 3, 4, .elements = 2});
  heed_permissions(false);
  chmod(cache(), 0700);
  assert_true(events("compile") > 0);
  assert_int_equal(for_each_entry(NULL), entries);
}

static void a_folder_that_others_can_write_is_not_used(void **state) {
  (void)state;
  const int cold = compilations(), entries = for_each_entry(NULL);
  chmod(cache(), 0770);
  assert_int_equal(compilations(), cold);
  chmod(cache(), 0707);
  assert_int_equal(compilations(), cold);
  run_exactly("emulated_cuda", (work){GRADIENT, 3, 4, .elements = 2});
  assert_int_equal(for_each_entry(NULL), entries);
}

static void give_away(int file, off_t size) { (void)size, assert_int_equal(fchown(file, 12345, 12345), 0); }

static void what_another_user_owns_is_not_used(void **state) {
  (void)state;
  const int cold = compilations();
  if (chown(cache(), 12345, 12345) != 0) skip(); // only root can
  assert_int_equal(compilations(), cold);
  assert_int_equal(chown(cache(), geteuid(), getegid()), 0);
  assert_int_equal(compilations(), 0);
  for_each_entry(give_away);
  assert_int_equal(compilations(), cold);
}

// It runs first, since only a process that has not opened the device can fork ones that do.
static void processes_may_fill_it_at_once(void **state) {
  (void)state;
  enum { PROCESSES = 16 };
  const uint64_t expected = run("ref", interpolate).bits;
  for (int n = 0; n < PROCESSES; n++)
    if (fork() == 0) _exit(run("emulated_cuda", interpolate).bits != expected);
  for (int n = 0, status = -1; n < PROCESSES; n++) {
    assert_true(wait(&status) > 0);
    assert_int_equal(status, 0);
  }
  assert_int_equal(compilations(), 0);
  const int entries = for_each_entry(flip_a_bit);
  assert_int_equal(entries, compilations() + 1); // the kernels and the probe's verdict, and no draft
}

int main(void) {
  const struct CMUnitTest tests[] = {COLD_TEST(processes_may_fill_it_at_once),
                                     COLD_TEST(a_warm_cache_compiles_and_probes_nothing),
                                     COLD_TEST(devices_keep_their_entries_apart),
                                     COLD_TEST(toolchains_keep_their_entries_apart),
                                     COLD_TEST(a_full_disk_costs_time_and_leaves_no_draft),
                                     COLD_TEST(damaged_entries_are_replaced),
                                     COLD_TEST(a_folder_that_cannot_be_made_costs_time),
                                     COLD_TEST(a_read_only_folder_is_still_read),
                                     COLD_TEST(a_folder_that_others_can_write_is_not_used),
                                     COLD_TEST(what_another_user_owns_is_not_used)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
