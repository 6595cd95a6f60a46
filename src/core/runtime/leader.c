// Threads in a forked child.
//
// GCC's OpenMP keeps a team of idle threads for each thread that has led a parallel region. A child has only
// the thread that forked, and its next region waits for ever for that team, whether hexact or the caller
// started it. So there a new thread, which has no team yet, leads in its place. Nothing changes in the
// parent.
#define _GNU_SOURCE // syscall
#include "core/runtime/leader.h"

#include <errno.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_child;

// It serves one thread, so it needs no lock. It lasts as long as the process, as OpenMP's threads do.
static struct {
  bool started;
  sem_t wanted, finished;
  hx_parallel_region *region;
  const void *argument;
} leader;

// ---- Noticing a fork

// Linux's own record, PF_FORKNOEXEC among the flags that are the seventh field after the command's name.
static bool forked_before_loading(void) {
  enum { FORKED_WITH_NO_EXEC = 0x40 };
  char line[256] = "", flags[16] = "";
  FILE *file = fopen("/proc/self/stat", "re");
  if (!file) return false;
  const char *fields = fread(line, 1, sizeof line - 1, file) ? strrchr(line, ')') : NULL;
  fclose(file);
  if (fields) sscanf(fields, ") %*s %*s %*s %*s %*s %*s %15s", flags);
  return strtoul(flags, NULL, 10) & FORKED_WITH_NO_EXEC;
}

static void note_fork(void) {
  is_child = true;
  leader.started = false;
}

__attribute__((constructor)) static void watch_for_forks(void) {
  is_child = forked_before_loading();
  pthread_atfork(NULL, NULL, note_fork);
}

// The thread that forked is the child's first. A nested region never takes the idle team.
static bool may_have_lost_team(void) {
  return is_child && syscall(SYS_gettid) == getpid() && !omp_in_parallel();
}

// ---- The leader

static void await(sem_t *semaphore) {
  while (sem_wait(semaphore) != 0 && errno == EINTR) continue;
}

static _Noreturn void *lead(void *unused) {
  (void)unused;
  for (;;) {
    await(&leader.wanted);
    leader.region(leader.argument);
    sem_post(&leader.finished);
  }
}

static bool start_leader(hx_report *report) {
  sem_init(&leader.wanted, 0, 0);
  sem_init(&leader.finished, 0, 0);
  pthread_t thread;
  const int error = pthread_create(&thread, NULL, lead, NULL);
  if (error) hx_fail(report, HX_ERROR_MEMORY, "cannot start a thread: %s", strerror(error));
  return leader.started = !error;
}

bool hx_lead(hx_report *report, hx_parallel_region *region, const void *argument) {
  if (!may_have_lost_team()) {
    region(argument);
    return true;
  }
  if (!leader.started && !start_leader(report)) return false;
  leader.region = region;
  leader.argument = argument;
  sem_post(&leader.wanted);
  await(&leader.finished);
  return true;
}
