// An entry is a file named by the hash of its key. It holds the bytes, then a hash of them and the name.
#define _GNU_SOURCE // F_OFD_SETLK
#include "core/runtime/cache.h"
#include "core/runtime/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

static bool name_folder(char path[PATH_MAX]) {
  const char *own = variable("HEXACT_CACHE_DIR"), *xdg = variable("XDG_CACHE_HOME"), *home = variable("HOME");
  const char *base = own ? own : xdg ? xdg : home;
  return base && snprintf(path, PATH_MAX, "%s%s", base,
                          own   ? ""
                          : xdg ? "/hexact"
                                : "/.cache/hexact") < PATH_MAX;
}

// Entries are code, so they must come from this user or from root.
static bool is_private(int descriptor, struct stat *status) {
  return fstat(descriptor, status) == 0 && (status->st_uid == geteuid() || status->st_uid == 0) &&
         !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static int open_folder(void) {
  char path[PATH_MAX];
  if (!name_folder(path)) return -1;
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(path, S_IRWXU);
  }
  mkdir(path, S_IRWXU);
  const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  struct stat status;
  if (folder < 0 || is_private(folder, &status)) return folder;
  close(folder);
  return -1;
}

static uint64_t hash_text(const char *text, uint64_t seed) {
  return XXH3_64bits_withSeed(text, strlen(text), seed);
}

hx_cache hx_cache_open(void) {
  return (hx_cache){open_folder(), hash_text(HX_INTERFACE, HX_ARITHMETIC_VERSION)};
}

void hx_cache_mix(hx_cache *cache, const char *text) { cache->seed = hash_text(text, cache->seed); }

void hx_cache_close(hx_cache *cache) {
  if (cache->folder >= 0) close(cache->folder);
  cache->folder = -1;
}

typedef struct {
  char text[33];
} entry_name;

static entry_name name_of(const hx_cache *cache, const char *key) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(key, strlen(key), cache->seed);
  entry_name name;
  snprintf(name.text, sizeof name.text, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
  return name;
}

static uint64_t checksum(const entry_name *name, const void *bytes, size_t size) {
  return XXH3_64bits_withSeed(bytes, size, hash_text(name->text, 0));
}

hx_blob hx_cache_load(const hx_cache *cache, const char *key) {
  const entry_name name = name_of(cache, key);
  const int file =
      cache->folder < 0 ? -1 : openat(cache->folder, name.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return (hx_blob){0};
  hx_blob entry = {0};
  hx_report unheard = {0};
  struct stat status;
  uint64_t recorded = 0;
  if (is_private(file, &status) && status.st_size > (off_t)sizeof recorded) {
    entry.size = (size_t)status.st_size - sizeof recorded;
    entry.bytes = hx_allocate(&unheard, 1, entry.size);
  }
  const bool sound = entry.bytes && read(file, entry.bytes, entry.size) == (ssize_t)entry.size &&
                     read(file, &recorded, sizeof recorded) == sizeof recorded &&
                     recorded == checksum(&name, entry.bytes, entry.size);
  close(file);
  if (sound) return entry;
  hx_free(entry.bytes);
  return (hx_blob){0};
}

bool hx_cache_has(const hx_cache *cache, const char *key) {
  const entry_name name = name_of(cache, key);
  return cache->folder >= 0 && faccessat(cache->folder, name.text, F_OK, 0) == 0;
}

bool hx_cache_read(const hx_cache *cache, const char *key, void *bytes, size_t size) {
  const hx_blob entry = hx_cache_load(cache, key);
  const bool found = entry.bytes && entry.size == size;
  if (found) memcpy(bytes, entry.bytes, size);
  hx_free(entry.bytes);
  return found;
}

// Written under a name of its own and then renamed, so that a reader sees a whole entry or none.
bool hx_cache_store(const hx_cache *cache, const char *key, const void *bytes, size_t size) {
  const entry_name name = name_of(cache, key);
  char draft[96];
  snprintf(draft, sizeof draft, "%s.%ld.%p", name.text, (long)getpid(), (const void *)cache);
  const int file = cache->folder < 0 ? -1
                                     : openat(cache->folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                              S_IRUSR | S_IWUSR);
  if (file < 0) return false;
  const uint64_t sum = checksum(&name, bytes, size);
  const bool written =
      write(file, bytes, size) == (ssize_t)size && write(file, &sum, sizeof sum) == sizeof sum;
  const bool stored =
      close(file) == 0 && written && renameat(cache->folder, draft, cache->folder, name.text) == 0;
  if (!stored) unlinkat(cache->folder, draft, 0);
  return stored;
}

// A key's lock is one byte of an empty file. It belongs to the descriptor, so it parts threads too, and it
// ends with a process that is killed.
int hx_cache_lock(const hx_cache *cache, const char *key, double seconds) {
  const struct timespec pause = {.tv_nsec = 10000000};
  const int lock = cache->folder < 0 ? -1
                                     : openat(cache->folder, "locks",
                                              O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
  struct flock byte = {.l_type = F_WRLCK, .l_start = (off_t)(hash_text(key, cache->seed) >> 34), .l_len = 1};
  for (int tries = 0; lock >= 0 && tries < 100 * seconds; tries++) {
    if (fcntl(lock, F_OFD_SETLK, &byte) == 0 || (errno != EAGAIN && errno != EACCES)) break;
    nanosleep(&pause, NULL);
  }
  return lock;
}

// To close it would not be enough, since a fork may have copied the descriptor.
void hx_cache_unlock(int lock) {
  if (lock < 0) return;
  fcntl(lock, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
  close(lock);
}
