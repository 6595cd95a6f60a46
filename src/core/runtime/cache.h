// The disk cache of compiled kernels, probe results and tuned choices. It is disposable: an entry that is
// missing, damaged or cannot be written costs time and nothing else.
#ifndef HX_CORE_RUNTIME_CACHE_H
#define HX_CORE_RUNTIME_CACHE_H

#include "core/runtime/report.h"

typedef struct {
  void *bytes; // for hx_free
  size_t size;
} hx_blob;

typedef struct {
  int folder;    // a descriptor, or -1 if there is no cache
  uint64_t seed; // of the keys: a hash of the library's version, and of all that was mixed in
} hx_cache;

// In HEXACT_CACHE_DIR, else the XDG cache. A folder that another user could write to is not used.
hx_cache hx_cache_open(void);
void hx_cache_mix(hx_cache *cache,
                  const char *text); // on which every entry depends, such as a compiler's name
void hx_cache_close(hx_cache *cache);

// The entry under a key, for hx_free; its bytes are NULL if there is none.
hx_blob hx_cache_load(const hx_cache *cache, const char *key);
bool hx_cache_has(const hx_cache *cache, const char *key); // sound or not

// False if it could not be written.
bool hx_cache_store(const hx_cache *cache, const char *key, const void *bytes, size_t size);

// Waits, at most so long, until no other process or thread holds this key. It is only advice: without a
// cache, or on a file system without locks, it returns at once. The result is for hx_cache_unlock.
int hx_cache_lock(const hx_cache *cache, const char *key, double seconds);
void hx_cache_unlock(int lock);

// For an entry of known size. False if there is none.
bool hx_cache_read(const hx_cache *cache, const char *key, void *bytes, size_t size);

#endif
