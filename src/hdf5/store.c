// A checkpoint's file. HDF5 keeps checksums of all but the arrays' rows, which get one here. Nothing in a
// file tells when or where it was written, so equal states give equal bytes.
#include "core/runtime/store.h"
#include "core/runtime/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { FORMAT_VERSION = 1 };
static const char version_name[] = "hexact_checkpoint";

enum { MOST_TEMPORARIES = 16 };

typedef struct {
  hx_store functions;
  hx_report *report;
  const char *path;
  bool writes;
  hid_t file;
  int descriptor; // of the draft
  off_t reserved; // its bytes that the disk has promised

  // The array whose rows are on their way.
  const char *name;
  hx_array array;
  hid_t dataset;
  int64_t rows_done;
  XXH3_state_t *checksum;

  // Between `enter` and `leave`.
  hid_t temporaries[MOST_TEMPORARIES];
  int temporary_count;
  H5E_auto2_t callers_handler;
  void *callers_data;
} store;

// ---- Calling HDF5

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER; // most builds of HDF5 serve one thread at a time

// Also keeps HDF5 from printing. Returns whether all is well so far.
static bool enter(store *s) {
  pthread_mutex_lock(&turn);
  H5Eget_auto2(H5E_DEFAULT, &s->callers_handler, &s->callers_data);
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
  return hx_ok(s->report);
}

static void drop_temporaries(store *s) {
  while (s->temporary_count) H5Idec_ref(s->temporaries[--s->temporary_count]);
}

static void leave(store *s) {
  drop_temporaries(s);
  H5Eset_auto2(H5E_DEFAULT, s->callers_handler, s->callers_data);
  pthread_mutex_unlock(&turn);
}

__attribute__((format(printf, 2, 3))) static void fail(store *s, const char *format, ...) {
  char cause[sizeof s->report->message];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  hx_fail(s->report, HX_ERROR_FILE, "cannot %s %s: %s", s->writes ? "write" : "read", s->path, cause);
}

static herr_t report_innermost(unsigned depth, const H5E_error2_t *error, void *argument) {
  store *s = argument;
  if (depth == 0) fail(s, "%s (HDF5: %s)", s->writes ? "the write failed" : "it is damaged", error->desc);
  return 0;
}

// Whether a call of HDF5 and all before it have succeeded. A call refuses a failed call's identifier, so a
// sequence needs no test between its steps.
static bool check(store *s, int64_t result) {
  if (result < 0 && hx_ok(s->report)) {
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, report_innermost, s);
    fail(s, "HDF5 failed");
  }
  return hx_ok(s->report);
}

// An identifier that lasts until `leave`.
static hid_t temporary(store *s, hid_t id) {
  check(s, id);
  return id < 0 ? id : (s->temporaries[s->temporary_count++] = id);
}

// HDF5 1.10 cannot close a file once a write has failed, and then crashes as the process ends. So the disk
// promises the room first, with a margin for HDF5's own records.
static bool reserve(store *s, size_t bytes) {
  enum { MARGIN = 1 << 14 };
  const off_t more = (off_t)bytes + MARGIN;
  const int error = posix_fallocate(s->descriptor, s->reserved, more);
  if (error) fail(s, "%s", strerror(error));
  s->reserved += more;
  return !error;
}

// ---- Objects and attributes

static hid_t creation_list(store *s, hid_t class) {
  const hid_t list = temporary(s, H5Pcreate(class));
  check(s, H5Pset_obj_track_times(list, false));
  return list;
}

static hid_t link_list(store *s) {
  const hid_t list = temporary(s, H5Pcreate(H5P_LINK_CREATE));
  check(s, H5Pset_char_encoding(list, H5T_CSET_UTF8));
  return list;
}

// The name may be misspelt, so the message lists the items that the file has, as far as it has room.
static void fail_to_find(store *s, const char *wanted) {
  enum { MOST_LISTED = 16 };
  char list[sizeof s->report->message] = "", name[256];
  for (hsize_t n = 0; n <= MOST_LISTED; n++) {
    if (H5Lget_name_by_idx(s->file, ".", H5_INDEX_NAME, H5_ITER_INC, n, name, sizeof name, H5P_DEFAULT) < 0)
      break;
    const size_t used = strlen(list), room = sizeof list - used;
    if (n == MOST_LISTED) snprintf(list + used, room, " and more");
    else if (*name != '.') snprintf(list + used, room, "%s\"%.64s\"", used ? ", " : ", but has ", name);
  }
  fail(s, "it has no item \"%s\"%s", wanted, list);
}

// Opens the object of that name, which must be what `kind` says: a group has the rank -1.
static hid_t open_object(store *s, const char *name, int rank, const char *kind, hsize_t *extents) {
  const htri_t exists = H5Lexists(s->file, name, H5P_DEFAULT);
  if (check(s, exists) && !exists) fail_to_find(s, name);
  const hid_t object = temporary(s, H5Oopen(s->file, name, H5P_DEFAULT));
  const hid_t shape = H5Iget_type(object) == H5I_DATASET ? temporary(s, H5Dget_space(object)) : -1;
  if ((shape < 0 ? -1 : H5Sget_simple_extent_ndims(shape)) != rank)
    fail(s, "its \"%s\" is no %s", name, kind);
  else if (rank > 0) check(s, H5Sget_simple_extent_dims(shape, extents, NULL));
  return object;
}

// A count of 1 makes a scalar.
static void put_attribute(store *s, hid_t object, const char *name, hid_t type, int count,
                          const void *values) {
  const hid_t shape = temporary(s, H5Screate_simple(count > 1, &(hsize_t){count}, NULL));
  check(s, H5Awrite(temporary(s, H5Acreate2(object, name, type, shape, H5P_DEFAULT, H5P_DEFAULT)), type,
                    values));
}

// Returns its count, or 0 if there is no such attribute.
static int get_attribute(store *s, hid_t object, const char *name, hid_t type, int most, void *values) {
  const htri_t exists = H5Aexists(object, name);
  if (!check(s, exists) || !exists) return 0;
  const hid_t attribute = temporary(s, H5Aopen(object, name, H5P_DEFAULT));
  const hssize_t count = H5Sget_simple_extent_npoints(temporary(s, H5Aget_space(attribute)));
  if (count > most) fail(s, "it is damaged: an attribute \"%s\" has %lld values", name, (long long)count);
  return hx_ok(s->report) && check(s, H5Aread(attribute, type, values)) ? (int)count : 0;
}

// ---- Items

// The value lies in the dataset's header, and so under HDF5's checksum.
static void move_scalar(hx_store *self, const char *name, double *value) {
  store *s = (store *)self;
  if (enter(s) && !s->writes) {
    const hid_t dataset = open_object(s, name, 0, "scalar", NULL);
    if (hx_ok(s->report)) check(s, H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, value));
  } else if (hx_ok(s->report) && reserve(s, 0)) {
    const hid_t list = creation_list(s, H5P_DATASET_CREATE), shape = temporary(s, H5Screate(H5S_SCALAR));
    check(s, H5Pset_layout(list, H5D_COMPACT));
    const hid_t dataset =
        temporary(s, H5Dcreate2(s->file, name, H5T_NATIVE_DOUBLE, shape, link_list(s), list, H5P_DEFAULT));
    check(s, H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, value));
  }
  leave(s);
}

static void move_solver(hx_store *self, const char *name, int64_t *solutions) {
  store *s = (store *)self;
  if (enter(s) && !s->writes) {
    const hid_t group = open_object(s, name, -1, "solver", NULL);
    if (!get_attribute(s, group, "solutions", H5T_NATIVE_INT64, 1, solutions) || *solutions < 0)
      fail(s, "its \"%s\" is no solver", name);
  } else if (hx_ok(s->report) && reserve(s, 0)) {
    const hid_t group = temporary(
        s, H5Gcreate2(s->file, name, link_list(s), creation_list(s, H5P_GROUP_CREATE), H5P_DEFAULT));
    put_attribute(s, group, "solutions", H5T_NATIVE_INT64, 1, solutions);
  }
  leave(s);
}

static hid_t type_of(hx_precision precision) {
  return precision == HX_F64 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT;
}

static hid_t create_array(store *s, const char *name, const hx_array *a) {
  const hsize_t extents[] = {a->elements, a->components, a->width};
  const hid_t list = creation_list(s, H5P_DATASET_CREATE),
              shape = temporary(s, H5Screate_simple(3, extents, NULL));
  const hid_t dataset =
      temporary(s, H5Dcreate2(s->file, name, type_of(a->precision), shape, link_list(s), list, H5P_DEFAULT));
  if (a->is_nodal) put_attribute(s, dataset, "connectivity", H5T_NATIVE_UINT64, 1, &a->connectivity);
  if (a->position_count)
    put_attribute(s, dataset, "positions", H5T_NATIVE_DOUBLE, a->position_count, a->positions);
  return dataset;
}

static hid_t open_array(store *s, const char *name, hx_array *a) {
  hsize_t extents[3] = {0};
  const hid_t dataset = open_object(s, name, 3, "field", extents);
  const size_t size = H5Tget_size(temporary(s, H5Dget_type(dataset)));
  *a = (hx_array){.precision = size == sizeof(float) ? HX_F32 : HX_F64,
                  .elements = (int64_t)extents[0],
                  .components = (int64_t)extents[1],
                  .width = (int64_t)extents[2]};
  a->is_nodal = get_attribute(s, dataset, "connectivity", H5T_NATIVE_UINT64, 1, &a->connectivity);
  a->position_count = get_attribute(s, dataset, "positions", H5T_NATIVE_DOUBLE, HX_MAX_POINTS, a->positions);
  return dataset;
}

static void drop_array(store *s) {
  if (s->dataset >= 0) check(s, H5Dclose(s->dataset));
  s->dataset = H5I_INVALID_HID;
}

static void move_array(hx_store *self, const char *name, hx_array *array) {
  store *s = (store *)self;
  if (enter(s) && (!s->writes || reserve(s, (size_t)array->elements * hx_row_bytes(array)))) {
    drop_array(s);
    const hid_t dataset = s->writes ? create_array(s, name, array) : open_array(s, name, array);
    if (check(s, H5Iinc_ref(dataset))) s->dataset = dataset;
    else H5Idec_ref(dataset);
    s->name = name;
    s->array = *array;
    s->rows_done = 0;
    XXH3_64bits_reset(s->checksum);
  }
  leave(s);
}

static void move_checksum(store *s) {
  const uint64_t found = XXH3_64bits_digest(s->checksum);
  uint64_t stored = 0;
  if (s->writes) put_attribute(s, s->dataset, "checksum", H5T_NATIVE_UINT64, 1, &found);
  else if (!get_attribute(s, s->dataset, "checksum", H5T_NATIVE_UINT64, 1, &stored) || stored != found)
    fail(s, "it is damaged: the values of \"%s\" do not match their checksum", s->name);
}

static void move_rows(hx_store *self, int64_t count, void *rows) {
  store *s = (store *)self;
  if (enter(s)) {
    const hsize_t start[3] = {s->rows_done}, extents[] = {count, s->array.components, s->array.width};
    const hid_t in_file = temporary(s, H5Dget_space(s->dataset)),
                in_memory = temporary(s, H5Screate_simple(3, extents, NULL)),
                type = type_of(s->array.precision);
    if (check(s, H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, extents, NULL)))
      check(s, s->writes ? H5Dwrite(s->dataset, type, in_memory, in_file, H5P_DEFAULT, rows)
                         : H5Dread(s->dataset, type, in_memory, in_file, H5P_DEFAULT, rows));
    XXH3_64bits_update(s->checksum, rows, (size_t)count * hx_row_bytes(&s->array));
    s->rows_done += count;
    if (hx_ok(s->report) && s->rows_done == s->array.elements) move_checksum(s);
  }
  leave(s);
}

// ---- The file

// The format of HDF5 1.8 is the first with checksums. No lock is needed, since a checkpoint never changes.
// HDF5 would share a file with the caller's own handle, such as h5py's, and then refuse our other settings.
// It shares none between drivers, so reads take one that few others use.
static hid_t access_list(store *s) {
  const hid_t list = temporary(s, H5Pcreate(H5P_FILE_ACCESS));
  check(s, H5Pset_file_locking(list, false, true));
  check(s, s->writes ? H5Pset_libver_bounds(list, H5F_LIBVER_V18, H5F_LIBVER_V18) : H5Pset_fapl_stdio(list));
  return list;
}

static void create_file(store *s, const char *draft) {
  s->descriptor = open(draft, O_RDWR | O_CLOEXEC);
  if (s->descriptor < 0) fail(s, "%s", strerror(errno));
  if (s->descriptor < 0 || !reserve(s, 0)) return;
  s->file = H5Fcreate(draft, H5F_ACC_TRUNC, creation_list(s, H5P_FILE_CREATE), access_list(s));
  s->reserved = 0; // that has emptied it
  if (check(s, s->file)) put_attribute(s, s->file, version_name, H5T_NATIVE_INT, 1, &(int){FORMAT_VERSION});
}

static void open_file(store *s) {
  struct stat status;
  if (stat(s->path, &status) != 0 || access(s->path, R_OK) != 0) fail(s, "%s", strerror(errno));
  else if (!S_ISREG(status.st_mode)) fail(s, "it is not a plain file");
  else if (H5Fis_hdf5(s->path) == 0) fail(s, "it is no HDF5 file, or its start is damaged");
  else s->file = H5Fopen(s->path, H5F_ACC_RDONLY, access_list(s));
  int version = 0;
  if (!check(s, s->file)) return;
  if (!get_attribute(s, s->file, version_name, H5T_NATIVE_INT, 1, &version))
    fail(s, "it is an HDF5 file, but no checkpoint of hexact");
  else if (version != FORMAT_VERSION)
    fail(s, "it has format version %d, and hexact " HX_VERSION " reads only version %d: use a later hexact",
         version, FORMAT_VERSION);
}

// Gives back what is left of the room.
static void trim(store *s) {
  haddr_t end = 0;
  if (check(s, H5Fflush(s->file, H5F_SCOPE_LOCAL)) && check(s, H5Fget_eoa(s->file, &end)) &&
      ftruncate(s->descriptor, (off_t)end) != 0)
    fail(s, "%s", strerror(errno));
}

static void close_store(hx_store *self) {
  store *s = (store *)self;
  enter(s);
  drop_array(s);
  if (s->writes && hx_ok(s->report)) trim(s);
  if (s->file >= 0) check(s, H5Fclose(s->file));
  leave(s);
  if (s->descriptor >= 0) close(s->descriptor);
  XXH3_freeState(s->checksum);
  hx_free(s);
}

static hx_store *open_store(hx_report *report, const char *path, const char *draft) {
  store *s = hx_allocate(report, 1, sizeof *s);
  if (!s) return NULL;
  *s = (store){{move_scalar, move_solver, move_array, move_rows, close_store},
               .report = report,
               .path = path,
               .writes = draft,
               .file = H5I_INVALID_HID,
               .descriptor = -1,
               .dataset = H5I_INVALID_HID,
               .checksum = XXH3_createState()};
  if (!s->checksum) hx_fail(report, HX_ERROR_MEMORY, "out of host memory");
  if (enter(s) && draft) create_file(s, draft);
  else if (hx_ok(report)) open_file(s);
  leave(s);
  if (hx_ok(report)) return &s->functions;
  close_store(&s->functions);
  return NULL;
}

const hx_store_module hx_module_store = {HX_INTERFACE, open_store};
