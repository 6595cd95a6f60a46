#define _GNU_SOURCE // pipe2, environ
#include "cpu/simd/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static bool can_run(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool hx_find_program(const char *name, char path[PATH_MAX]) {
  if (strchr(name, '/')) return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && can_run(path);
  const char *folders = getenv("PATH");
  for (const char *at = folders ? folders : "/usr/bin:/bin"; *at; at += *at == ':') {
    const int length = (int)strcspn(at, ":");
    if (length && snprintf(path, PATH_MAX, "%.*s/%s", length, at, name) < PATH_MAX && can_run(path))
      return true;
    at += length;
  }
  return false;
}

double hx_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// ---- Starting it

static bool sets(const char *setting, const char *name) {
  return strncmp(setting, name, strlen(name)) == 0 && setting[strlen(name)] == '=';
}

// The caller's, but for what it preloads, such as a sanitizer or a profiler. For hx_free.
static const char **make_environment(hx_report *report, const char *temporaries) {
  int count = 0;
  while (environ && environ[count]) count++;
  const char **settings = (const char **)hx_allocate(report, count + 3, sizeof *settings), **next = settings;
  if (!settings) return NULL;
  *next++ = temporaries;
  *next++ = "LC_ALL=C";
  for (int n = 0; n < count; n++)
    if (!sets(environ[n], "TMPDIR") && !sets(environ[n], "LC_ALL") && !sets(environ[n], "LD_PRELOAD"))
      *next++ = environ[n];
  return settings;
}

// It leads a process group of its own, and inherits no ignored or blocked signal. Returns an errno.
static int spawn(pid_t *child, const char *const arguments[], const char *const environment[], int output) {
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_t streams;
  sigset_t all, none;
  sigfillset(&all);
  sigemptyset(&none);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawn_file_actions_init(&streams);
  int error = posix_spawn_file_actions_adddup2(&streams, output, STDOUT_FILENO);
  if (!error) error = posix_spawn_file_actions_adddup2(&streams, output, STDERR_FILENO);
  if (!error) error = posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!error)
    error = posix_spawn(child, arguments[0], &streams, &attributes, (char *const *)arguments,
                        (char *const *)environment);
  posix_spawn_file_actions_destroy(&streams);
  posix_spawnattr_destroy(&attributes);
  return error;
}

// ---- Waiting for it

// Waits a moment for output, and drops what there is no room for. Past its end it only waits.
static void take_output(struct pollfd *pipe, hx_child *result, int milliseconds) {
  char text[sizeof result->output];
  if (poll(pipe, 1, milliseconds) <= 0) return;
  const ssize_t count = read(pipe->fd, text, sizeof text);
  const size_t used = strlen(result->output);
  if (count > 0) snprintf(result->output + used, sizeof result->output - used, "%.*s", (int)count, text);
  else if (count == 0) pipe->fd = -1;
}

// The pipe's end is no sign that the child has ended, since a fork in another thread may hold it open.
static void await(pid_t child, int output, double deadline, hx_child *result) {
  struct pollfd pipe = {.fd = output, .events = POLLIN};
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (hx_clock() > deadline) {
      kill(-child, SIGKILL);
      kill(child, SIGKILL); // if it has left its group
      while (waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
      result->fate = HX_CHILD_KILLED;
      return;
    }
    take_output(&pipe, result, 2);
  }
  take_output(&pipe, result, 0);
  result->fate = status ? HX_CHILD_FAILED : HX_CHILD_ENDED;
}

hx_child hx_run_child(hx_report *report, const char *const arguments[], const char *folder, double deadline) {
  hx_child result = {.fate = HX_CHILD_FAILED};
  char temporaries[PATH_MAX + 8];
  snprintf(temporaries, sizeof temporaries, "TMPDIR=%s", folder);
  const char **environment = make_environment(report, temporaries);
  if (!environment) return result;
  int ends[2], error = pipe2(ends, O_CLOEXEC) == 0 ? 0 : errno;
  if (!error) {
    pid_t child = 0;
    error = spawn(&child, arguments, environment, ends[1]);
    close(ends[1]);
    if (!error) await(child, ends[0], deadline, &result);
    close(ends[0]);
  }
  if (error) snprintf(result.output, sizeof result.output, "%s", strerror(error));
  hx_free((void *)environment);
  return result;
}
