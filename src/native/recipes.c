// From a recipe to a launch.
#include "core/runtime/device.h"
#include "form/emit.h"
#include "native/native.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

hx_cache hx_cache_for(const hx_target *target) {
  hx_cache cache = hx_cache_open();
  const char *const names[] = {target->name, target->architecture, target->toolchain};
  for (int i = 0; i < 3 + hx_source_count; i++)
    hx_cache_mix(&cache, i < 3 ? names[i] : hx_sources[i - 3].text);
  return cache;
}

hx_known *hx_recall(hx_native *native, uint64_t key) {
  for (int64_t i = native->known_count - 1; i >= 0; i--)
    if (native->known[i].key == key) return &native->known[i];
  return NULL;
}

bool hx_remember(hx_native *native, hx_known known) {
  hx_known *grown =
      hx_reallocate(native->device.report, native->known, native->known_count + 1, sizeof known);
  if (!grown) return false;
  native->known = grown;
  grown[native->known_count++] = known;
  return true;
}

void hx_define(hx_recipe *recipe, const char *name, int64_t value) {
  int i = 0;
  while (recipe->defines[i].name) i++;
  recipe->defines[i].name = name;
  recipe->defines[i].value = value;
}

void hx_write_source(const hx_recipe *recipe, const hx_inlined *inlined, char *text) {
  const int64_t resident_blocks = recipe->resident_threads / recipe->threads;
  char *end = text;
  end += sprintf(end,
                 "#define HX_REAL_BITS %d\n#define HX_THREADS %" PRId64
                 "\n#define HX_RESIDENT_BLOCKS %" PRId64 "\n#define HX_SHARED_BYTES %" PRId64 "\n",
                 recipe->precision == HX_F64 ? 64 : 32, recipe->threads,
                 resident_blocks ? resident_blocks : 1, recipe->shared_bytes);
  for (int i = 0; i < HX_MAX_DEFINES && recipe->defines[i].name; i++)
    end += sprintf(end, "#define %.32s %" PRId64 "\n", recipe->defines[i].name, recipe->defines[i].value);
  if (inlined) end = stpcpy(end, inlined->declarations);
  end +=
      sprintf(end, "#include \"native/kernels/target.h\"\n#include \"native/kernels/%s.cu\"\n", recipe->file);
  if (inlined) {
    end = stpcpy(end, "HX_INLINE void hx_emitted(hx_point &at) {\n");
    end = stpcpy(hx_emit(end, (hx_precision)recipe->precision, inlined->code), "}\n");
  }
  sprintf(end, "HX_KERNEL(%s)\n", recipe->name);
}

// NOLINTBEGIN(misc-no-recursion): a fused kernel needs the plain one of its program, which needs no other

static hx_driver_kernel *plain_program(hx_native *native, hx_precision precision, const hx_code *code) {
  const hx_recipe recipe = {"program", "program", precision, .threads = HX_PROGRAM_THREADS,
                            .defines = {{"HX_PROGRAM", (int64_t)(code->hash >> 1)}}};
  return hx_kernel_with(native, &recipe, &(hx_inlined){"", .code = code});
}

static hx_driver_kernel *build(hx_native *native, const hx_recipe *recipe, const hx_inlined *inlined) {
  hx_report *report = native->device.report;
  const hx_precision precision = (hx_precision)recipe->precision;
  const int64_t more =
      inlined ? (int64_t)strlen(inlined->declarations) + (int64_t)inlined->code->length * HX_EMITTED_BYTES
              : 0;
  char symbol[64], *source = hx_allocate(report, HX_RECIPE_BYTES + more, 1);
  if (!source) return NULL;
  hx_write_source(recipe, inlined, source);
  snprintf(symbol, sizeof symbol, "hx_%s_kernel", recipe->name);
  hx_blob binary = hx_cache_load(&native->cache, source);
  const bool is_new = !binary.bytes;
  if (is_new && inlined && inlined->original) plain_program(native, precision, inlined->original);
  if (is_new && hx_ok(report)) binary = hx_driver_compile(report, &native->target, source);
  hx_driver_kernel *kernel = hx_ok(report) ? hx_driver_load(native->driver, binary, symbol,
                                                            (int)recipe->threads, (int)recipe->shared_bytes)
                                           : NULL;
  if (kernel && is_new && inlined && !inlined->original)
    (precision == HX_F64 ? hx_try_program_f64 : hx_try_program_f32)(native, kernel, inlined->code);
  if (is_new && hx_ok(report)) hx_cache_store(&native->cache, source, binary.bytes, binary.size);
  hx_free(binary.bytes);
  hx_free(source);
  return kernel;
}

hx_driver_kernel *hx_kernel_with(hx_native *native, const hx_recipe *recipe, const hx_inlined *inlined) {
  if (!hx_ok(native->device.report)) return NULL;
  const uint64_t key = XXH3_64bits(recipe, sizeof *recipe);
  const hx_known *known = hx_recall(native, key);
  if (known) return known->kernel;
  hx_driver_kernel *kernel = build(native, recipe, inlined);
  if (!kernel || (hx_ok(native->device.report) && hx_remember(native, (hx_known){key, kernel, 0})))
    return kernel;
  hx_driver_unload(native->driver, kernel);
  return NULL;
}

// NOLINTEND(misc-no-recursion)

hx_driver_kernel *hx_kernel_for(hx_native *native, const hx_recipe *recipe) {
  return hx_kernel_with(native, recipe, NULL);
}

void hx_launch_kernel(hx_native *native, hx_driver_kernel *kernel, int64_t blocks, const void *argument) {
  if (blocks > INT32_MAX)
    hx_fail(native->device.report, HX_ERROR_DEVICE, "%" PRId64 " blocks do not fit one launch", blocks);
  if (hx_ok(native->device.report))
    hx_driver_launch(native->driver, native->device.stream, kernel, blocks, argument);
}

void hx_launch(hx_native *native, const hx_recipe *recipe, int64_t blocks, const void *argument) {
  if (blocks) hx_launch_kernel(native, hx_kernel_for(native, recipe), blocks, argument);
}

void hx_launch_plain(hx_native *native, hx_precision precision, const char *name, int dimension,
                     int64_t outputs, const void *job) {
  // A sparse product has few, long rows, which small blocks spread over the processors.
  const hx_recipe recipe = {"plain", name, precision, strcmp(name, "sparse") ? 256 : 64,
                            .defines = {{"HX_DIMENSION", dimension ? dimension : 1}}};
  const int64_t blocks = hx_divide_up(outputs, recipe.threads);
  hx_launch(native, &recipe, blocks < HX_MAX_BLOCKS ? blocks : HX_MAX_BLOCKS, job);
}

void hx_launch_program(hx_native *native, hx_precision precision, const hx_program_job *job) {
  _Static_assert(sizeof *job <= HX_MAX_ARGUMENT_BYTES, "a program has too many arrays for one launch");
  hx_launch_kernel(native, plain_program(native, precision, &job->code),
                   hx_divide_up(job->elements * job->points, HX_PROGRAM_THREADS), job);
}

// The choices were measured on an H100.
void hx_launch_scatter(hx_native *native, hx_precision precision, const hx_scatter_job *job) {
  const bool one_component = job->components == 1;
  const int rows = precision == HX_F32 && one_component ? 2 : 1;
  const hx_recipe recipe = {"scatter",
                            "scatter",
                            precision,
                            256,
                            .resident_threads = 2048,
                            .defines = {{"HX_ROWS", rows}, {"HX_ONE_COMPONENT", one_component}}};
  hx_launch(native, &recipe, hx_divide_up(job->map.rows, rows * recipe.threads), job);
}

static size_t table_bytes(const hx_tensor *tensor, hx_precision precision, bool derivative) {
  const int columns = derivative && tensor->collocated ? tensor->points : tensor->nodes;
  return (size_t)(tensor->points * columns) * hx_real_size(precision);
}

static bool tables_fit(const hx_tensor *tensor, hx_precision precision, size_t size) {
  return size + table_bytes(tensor, precision, false) + table_bytes(tensor, precision, true) <=
         HX_MAX_ARGUMENT_BYTES;
}

// Whether a table's second half is the first one backwards, bit for bit; if `odd`, negated and apart from the
// diagonal.
static bool is_mirrored(const void *table, hx_precision precision, int rows, int columns, bool odd) {
  const uint64_t sign = odd ? UINT64_C(1) << 63 : 0;
  for (int i = 0, mirror = rows * columns - 1; table && i < mirror; i++, mirror--) {
    const uint64_t differ = (uint64_t)(hx_bits_of(hx_host_get(table, precision, i)) ^
                                       hx_bits_of(hx_host_get(table, precision, mirror)));
    if (differ != sign && !(odd && i % (columns + 1) == 0)) return false;
  }
  return true;
}

bool hx_is_mirrored(const hx_tensor *t, hx_precision precision) {
  return is_mirrored(t->interpolation.host, precision, t->points, t->nodes, false) &&
         (!t->collocated || is_mirrored(t->derivative.host, precision, t->points, t->points, true));
}

void hx_copy_tables(void *to, const hx_tensor *tensor, hx_precision precision) {
  const size_t first = table_bytes(tensor, precision, false);
  if (tensor->interpolation.host) memcpy(to, tensor->interpolation.host, first);
  if (tensor->derivative.host)
    memcpy((char *)to + first, tensor->derivative.host, table_bytes(tensor, precision, true));
}

void hx_define_tensor(hx_recipe *recipe, const hx_tensor *t, size_t size) {
  const hx_precision precision = (hx_precision)recipe->precision;
  hx_define(recipe, "HX_DIMENSION", t->dimension);
  hx_define(recipe, "HX_NODES", t->nodes);
  hx_define(recipe, "HX_POINTS", t->points);
  hx_define(recipe, "HX_IDENTITY", !t->interpolation.device);
  hx_define(recipe, "HX_COLLOCATED", t->collocated);
  hx_define(recipe, "HX_TABLES_BY_VALUE", tables_fit(t, precision, size));
  hx_define(recipe, "HX_MIRRORED", hx_is_mirrored(t, precision));
}

void hx_attach_tables(hx_tensor_arguments *arguments, size_t size, const hx_tensor *tensor,
                      hx_precision precision) {
  arguments->tables = (hx_table_pointers){tensor->interpolation.device, tensor->derivative.device};
  if (tables_fit(tensor, precision, size)) hx_copy_tables(arguments->bytes + size, tensor, precision);
}
