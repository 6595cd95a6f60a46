#define _GNU_SOURCE // nftw, posix_spawn_file_actions_addchdir_np, environ
#include "scratch.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

scratch_path scratch_create(hx_report *report) {
  const char *base = getenv("TMPDIR");
  scratch_path folder;
  snprintf(folder.text, sizeof folder.text, "%s/hexact-XXXXXX", base && *base ? base : "/tmp");
  if (!mkdtemp(folder.text)) hx_fail(report, HX_ERROR_DEVICE, "cannot make %s", folder.text);
  return folder;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

void scratch_remove(const scratch_path *folder) { nftw(folder->text, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

scratch_path scratch_file(const scratch_path *folder, const char *name) {
  scratch_path path;
  snprintf(path.text, sizeof path.text, "%.900s/%.120s", folder->text, name);
  return path;
}

void scratch_append(hx_report *report, const scratch_path *folder, const char *name, const void *bytes,
                    size_t size) {
  scratch_path path = scratch_file(folder, name);
  for (char *slash = path.text + strlen(folder->text); (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(path.text, S_IRWXU);
  }
  const int file = open(path.text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0 || write(file, bytes, size) != (ssize_t)size)
    hx_fail(report, HX_ERROR_DEVICE, "cannot write %s", path.text);
  if (file >= 0) close(file);
}

hx_blob scratch_read(hx_report *report, const scratch_path *folder, const char *name) {
  const scratch_path path = scratch_file(folder, name);
  const int file = open(path.text, O_RDONLY | O_CLOEXEC);
  hx_blob blob = {0};
  struct stat status;
  if (file >= 0 && fstat(file, &status) == 0)
    blob = (hx_blob){hx_allocate(report, status.st_size + 1, 1), (size_t)status.st_size};
  if (!blob.bytes || read(file, blob.bytes, blob.size) != (ssize_t)blob.size)
    hx_fail(report, HX_ERROR_DEVICE, "cannot read %s", path.text);
  if (file >= 0) close(file);
  return blob;
}

void scratch_run(hx_report *report, const scratch_path *folder, const char *const command[]) {
  if (!hx_ok(report)) return;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder->text);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "output", O_WRONLY | O_CREAT | O_TRUNC, S_IRWXU);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, command[0], &actions, NULL, (char *const *)command, environ) == 0)
    waitpid(child, &status, 0);
  posix_spawn_file_actions_destroy(&actions);
  if (status == 0) return;
  const hx_blob output = scratch_read(report, folder, "output");
  hx_fail(report, HX_ERROR_DEVICE, "%s failed: %s", command[0], output.bytes ? (char *)output.bytes : "");
  hx_free(output.bytes);
}
