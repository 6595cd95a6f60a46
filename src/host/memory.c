#include "host/memory.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Infinite if the file is missing, or says "max".
static double read_limit(const char *path) {
  char text[32] = "", *end = text;
  FILE *file = fopen(path, "re");
  const double bytes = file && fgets(text, sizeof text, file) ? (double)strtoull(text, &end, 10) : 0;
  if (file) fclose(file);
  return end > text ? bytes : HUGE_VAL;
}

static double least_limit(const char *mounts, const char *hierarchy, const char *group, const char *file) {
  // A container may mount only its own part of the tree, so that the start of the group's path is missing.
  char path[2 * PATH_MAX];
  for (;; group += 1 + strcspn(group + 1, "/")) {
    snprintf(path, sizeof path, "%s%s%s", mounts, hierarchy, group);
    if (!*group || access(path, F_OK) == 0) break;
  }
  double least = HUGE_VAL;
  for (int length = (int)strlen(group); length >= 0; length--) {
    if (group[length] != '/' && group[length] != '\0') continue;
    snprintf(path, sizeof path, "%s%s%.*s/%s", mounts, hierarchy, length, group, file);
    least = fmin(least, read_limit(path));
  }
  return least;
}

// A line is ID:CONTROLLERS:GROUP. Version 2 lists no controllers.
double hx_cgroup_bytes(const char *memberships, const char *mounts) {
  double least = HUGE_VAL;
  FILE *file = fopen(memberships, "re");
  if (!file) return least;
  for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
    line[strcspn(line, "\n")] = '\0';
    const char *controllers = strchr(line, ':');
    char *group = controllers ? strchr(controllers + 1, ':') : NULL;
    if (!group || strncmp(group, ":/..", 4) == 0) continue; // the latter is outside what can be seen
    *group++ = '\0';
    if (controllers[1] == '\0') least = fmin(least, least_limit(mounts, "", group, "memory.max"));
    else if (strstr(controllers, "memory"))
      least = fmin(least, least_limit(mounts, "/memory", group, "memory.limit_in_bytes"));
  }
  fclose(file);
  return least;
}

double hx_host_bytes(void) {
  return fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE),
              hx_cgroup_bytes("/proc/self/cgroup", "/sys/fs/cgroup"));
}
