// How much memory this process may use. Past it, a system that overcommits grants more and then kills.
#ifndef HX_HOST_MEMORY_H
#define HX_HOST_MEMORY_H

// The physical memory or the cgroup's limit, whichever is less. Swap does not count.
double hx_host_bytes(void);

// The least limit on a process's cgroups and their ancestors, of version 1 or 2; infinite if there is none.
// The paths are those of /proc/self/cgroup and /sys/fs/cgroup, or of their likes.
double hx_cgroup_bytes(const char *memberships, const char *mounts);

#endif
