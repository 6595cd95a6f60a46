#define _GNU_SOURCE // memfd_create, nftw
#include "cpu/simd/compiler.h"
#include "core/runtime/context.h"
#include "cpu/simd/child.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <link.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <xxhash.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

// Straight-line code is as fast at -O1 as at -O2, which takes up to twice as long. The vectoriser joins the
// lanes of a square root. With no start files, no constructor can change the caller's floating-point mode.
static const char *const flags[] = {"-std=c11",
                                    "-O1",
                                    "-ftree-slp-vectorize",
                                    "-fno-fast-math",
                                    "-ffp-contract=off",
                                    "-fno-math-errno",
                                    "-fno-stack-protector",
                                    "-ffreestanding",
                                    "-fPIC",
                                    "-shared",
                                    "-nostdlib",
                                    "-pipe",
                                    "-w"};
enum { FLAGS = sizeof flags / sizeof *flags };

void hx_compiler_open(hx_compiler *compiler, hx_device *device, const char *const target[HX_TARGET_FLAGS]) {
  const char *name = getenv("HEXACT_CC");
  *compiler = (hx_compiler){.device = device, .time_limit = 10, .worthwhile = 1 << 28};
  if (!name || !*name) name = "cc";
  if (strcmp(name, "none") != 0) snprintf(compiler->name, sizeof compiler->name, "%s", name);
  memcpy((void *)compiler->target, (const void *)target, sizeof compiler->target);
}

void hx_compiler_close(hx_compiler *compiler) {
  for (int n = 0; n < HX_KEPT_BINARIES; n++) hx_free(compiler->kept[n].binary.bytes);
}

// The format goes on from the compiler's name.
__attribute__((format(printf, 2, 3))) static void give_up(hx_compiler *compiler, const char *format, ...) {
  if (compiler->has_failed || !hx_ok(compiler->device->report)) return;
  char cause[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  hx_warn(
      compiler->device->context,
      "cpu interprets forms, which is slower but gives the same bits, since the C compiler \"%.256s\" %s; "
      "set HEXACT_CC to GCC or Clang, or to none",
      compiler->name, cause);
  compiler->has_failed = true;
}

// ---- Loading

// The loader would map a file that is cut short, and the process would die of reading it.
static bool is_whole(hx_blob binary) {
  const ElfW(Ehdr) *header = binary.bytes;
  return binary.size >= sizeof *header && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
         header->e_shoff + (size_t)header->e_shnum * header->e_shentsize <= binary.size;
}

// The loader takes two files of one name for the same, and a descriptor's number is soon used again. So the
// name also spells the contents' hash, in steps that lead nowhere.
static bool name_descriptor(char path[PATH_MAX], int descriptor, uint64_t hash) {
  if (!realpath("/proc/self/fd", path)) return false;
  char *end = path + strlen(path);
  for (int bit = 0; bit < 64; bit++) end = stpcpy(end, hash >> bit & 1 ? "/." : "//.");
  sprintf(end, "/%d", descriptor);
  return true;
}

// From memory: so the code is the very bytes that were checked, and no folder need allow execution.
static hx_library load(hx_compiler *compiler, hx_blob binary) {
  hx_library library = {0};
  char path[PATH_MAX];
  const int file = memfd_create("hexact", MFD_CLOEXEC);
  if (file < 0 || write(file, binary.bytes, binary.size) != (ssize_t)binary.size ||
      !name_descriptor(path, file, XXH3_64bits(binary.bytes, binary.size))) {
    give_up(compiler, "makes code that cannot be loaded (%s)", strerror(errno));
  } else {
    library.handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    fesetenv(FE_DFL_ENV); // a wrapper round the compiler may have linked a constructor after all
    void *entry = library.handle ? dlsym(library.handle, HX_ENTRY_NAME) : NULL;
    memcpy((void *)&library.entry, (const void *)&entry, sizeof entry);
    const char *cause = entry ? NULL : dlerror();
    if (cause && strncmp(cause, path, strlen(path)) == 0) cause += strlen(path) + strlen(": ");
    if (!entry) give_up(compiler, "makes code that cannot be loaded (%s)", cause ? cause : "it is empty");
  }
  if (file >= 0) close(file);
  if (library.entry) return library;
  hx_library_close(library);
  return (hx_library){0};
}

void hx_library_close(hx_library library) {
  if (library.handle) dlclose(library.handle);
}

// ---- Running the compiler

enum { FOLDER_BYTES = PATH_MAX - 16 }; // which leaves room for a file's name

static bool make_folder(char folder[FOLDER_BYTES], const char *parent) {
  return parent && *parent == '/' &&
         snprintf(folder, FOLDER_BYTES, "%s/hexact-XXXXXX", parent) < FOLDER_BYTES && mkdtemp(folder);
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  remove(path);
  return 0;
}

static bool write_text(const char *path, const char *text) {
  FILE *file = fopen(path, "we");
  if (!file) return false;
  const bool written = fputs(text, file) >= 0;
  return fclose(file) == 0 && written;
}

static hx_blob read_binary(hx_report *report, const char *path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status;
  hx_blob binary = {0};
  if (file >= 0 && fstat(file, &status) == 0)
    binary = (hx_blob){hx_allocate(report, status.st_size, 1), (size_t)status.st_size};
  const bool is_good =
      binary.bytes && read(file, binary.bytes, binary.size) == (ssize_t)binary.size && is_whole(binary);
  if (file >= 0) close(file);
  if (is_good) return binary;
  hx_free(binary.bytes);
  return (hx_blob){0};
}

// Its first error, or else its first line, as plain text.
static const char *complaint_in(char *output) {
  char *line = strstr(output, "error");
  if (!line) line = output;
  line[strcspn(line, "\n")] = '\0';
  for (char *c = line; *c; c++)
    if (*c < ' ' || *c > '~') *c = '?';
  return *line ? line : "with no message";
}

// The output is for hx_free.
static hx_blob run_in(hx_compiler *compiler, const char *program, const char *folder, const char *source,
                      double deadline) {
  char input[PATH_MAX], output[PATH_MAX];
  snprintf(input, sizeof input, "%s/form.c", folder);
  snprintf(output, sizeof output, "%s/form.so", folder);
  if (!write_text(input, source)) {
    give_up(compiler, "cannot be given its source in %.256s (%s)", folder, strerror(errno));
    return (hx_blob){0};
  }
  const char *arguments[FLAGS + HX_TARGET_FLAGS + 5] = {program};
  memcpy((void *)(arguments + 1), (const void *)flags, sizeof flags);
  memcpy((void *)(arguments + 1 + FLAGS), (const void *)(const char *[]){"-o", output, input},
         3 * sizeof(char *));
  memcpy((void *)(arguments + 4 + FLAGS), (const void *)compiler->target, sizeof compiler->target);
  hx_child child = hx_run_child(compiler->device->report, arguments, folder, deadline);
  const hx_blob binary =
      child.fate == HX_CHILD_ENDED ? read_binary(compiler->device->report, output) : (hx_blob){0};
  if (child.fate == HX_CHILD_KILLED) give_up(compiler, "did not finish in time");
  else if (!binary.bytes) give_up(compiler, "failed (%.256s)", complaint_in(child.output));
  return binary;
}

static hx_blob run(hx_compiler *compiler, const char *program, const char *source, double deadline) {
  char folder[FOLDER_BYTES];
  if (!make_folder(folder, getenv("TMPDIR")) && !make_folder(folder, "/tmp")) {
    give_up(compiler, "has no folder to work in, under TMPDIR or /tmp (%s)", strerror(errno));
    return (hx_blob){0};
  }
  const hx_blob binary = run_in(compiler, program, folder, source, deadline);
  nftw(folder, remove_file, 4, FTW_DEPTH | FTW_PHYS);
  return binary;
}

// ---- The cache

static unsigned processor_model(void) {
  unsigned words[4] = {0};
#ifdef __x86_64__
  __get_cpuid(1, &words[0], &words[1], &words[2], &words[3]);
#endif
  return words[0];
}

// The compiler is known by its file, since to ask for its version would take longer than all the rest.
static hx_cache open_cache(const hx_compiler *compiler, const char *program) {
  hx_cache cache = hx_cache_open();
  char text[PATH_MAX] = "";
  struct stat file = {0};
  struct utsname system = {0};
  hx_cache_mix(&cache, realpath(program, text) ? text : program);
  stat(program, &file);
  uname(&system);
  snprintf(text, sizeof text, "%lld %lld.%ld %s %x %lx", (long long)file.st_size,
           (long long)file.st_mtim.tv_sec, file.st_mtim.tv_nsec, system.machine, processor_model(),
           getauxval(AT_HWCAP));
  hx_cache_mix(&cache, text);
  for (int n = 0; n < FLAGS; n++) hx_cache_mix(&cache, flags[n]);
  for (int n = 0; n < HX_TARGET_FLAGS && compiler->target[n]; n++) hx_cache_mix(&cache, compiler->target[n]);
  return cache;
}

// Takes the binary over.
static void keep(hx_compiler *compiler, const hx_cache *cache, const char *source, hx_blob binary) {
  if (hx_cache_store(cache, source, binary.bytes, binary.size)) {
    hx_free(binary.bytes);
    return;
  }
  if (!compiler->has_missed_cache)
    hx_warn(
        compiler->device->context,
        "cpu will compile forms anew in each run, since its cache cannot be written, or other users could "
        "write to it; set HEXACT_CACHE_DIR to a folder of your own");
  compiler->has_missed_cache = true;
  const unsigned n = compiler->kept_count++ % HX_KEPT_BINARIES;
  hx_free(compiler->kept[n].binary.bytes);
  compiler->kept[n].hash = XXH3_64bits(source, strlen(source));
  compiler->kept[n].binary = binary;
}

// False if the cache has no entry.
static bool load_cached(hx_compiler *compiler, const hx_cache *cache, const char *source,
                        hx_library *library) {
  const uint64_t hash = XXH3_64bits(source, strlen(source));
  for (int n = 0; n < HX_KEPT_BINARIES; n++)
    if (compiler->kept[n].binary.bytes && compiler->kept[n].hash == hash) {
      *library = load(compiler, compiler->kept[n].binary);
      return true;
    }
  const hx_blob binary = hx_cache_load(cache, source);
  if (binary.bytes) *library = load(compiler, binary);
  hx_free(binary.bytes);
  return binary.size;
}

static hx_library make(hx_compiler *compiler, const char *program, const hx_cache *cache,
                       const hx_compile_job *job, double deadline) {
  if (hx_cache_has(cache, job->source))
    hx_warn(compiler->device->context, "cpu compiles a form again, since its entry in the cache is damaged, "
                                       "or other users could write to it");
  const hx_blob binary = run(compiler, program, job->source, deadline);
  const hx_library library = binary.bytes ? load(compiler, binary) : (hx_library){0};
  if (library.entry && job->passes(job->trial, library)) {
    keep(compiler, cache, job->source, binary);
    return library;
  }
  if (library.entry) give_up(compiler, "miscompiles a form: on trial, its code gave other bits");
  hx_library_close(library);
  hx_free(binary.bytes);
  return (hx_library){0};
}

// Whoever holds the entry's lock makes it, and the rest find it when their turn comes. One deadline covers
// waiting and compiling, so a compiler that hangs costs many ranks no more than one.
hx_library hx_compile(hx_compiler *compiler, const hx_compile_job *job) {
  char program[PATH_MAX];
  hx_library library = {0};
  if (!hx_find_program(compiler->name, program)) {
    give_up(compiler, "was not found");
    return library;
  }
  hx_cache cache = open_cache(compiler, program);
  if (!load_cached(compiler, &cache, job->source, &library) && !compiler->has_failed) {
    const double seconds = compiler->time_limit * (1 + job->instructions / 4096.0),
                 deadline = hx_clock() + seconds;
    const int lock = hx_cache_lock(&cache, job->source, seconds);
    if (!load_cached(compiler, &cache, job->source, &library))
      library = make(compiler, program, &cache, job, deadline);
    hx_cache_unlock(lock);
  }
  hx_cache_close(&cache);
  return library;
}
