// Reads a .re2 file, as Nek5000's core/reader_re2.f does:
//
//     80 characters   "#v00N", then the elements, the dimension, the fluid's elements and, if N is 4, the
//     fields a float         6.54321, which tells the byte order each element    a number that is not used,
//     then x of its corners, y, and z a count, and that many curved sides: element, side, five values, code
//     for each field, a count, and that many boundary conditions, laid out alike
//
// In version 1 these words are integers and floats of 4 bytes. Later all are doubles. A code is text.
#include "mesh/nek/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER = 80, RECORD_WORDS = 8, LONGEST_WORD = 8 };

typedef struct {
  FILE *stream;
  hx_nek_file *file;
  int64_t at; // the next byte
  int word;   // bytes
  bool is_swapped;
} reading;

static bool take(reading *r, void *bytes, int count, const char *part) {
  const size_t taken = fread(bytes, 1, (size_t)count, r->stream);
  r->at += (int64_t)taken;
  if (ferror(r->stream)) hx_fail_to_read(&r->file->source);
  return taken == (size_t)count ||
         hx_refuse_mesh(&r->file->source, r->at,
                        "the file ends inside its %s, so it is truncated; save or copy it again", part);
}

// Word i of some bytes.
static double number_at(const reading *r, const char *bytes, int i, bool is_integer) {
  union {
    char bytes[LONGEST_WORD];
    int32_t integer;
    float narrow;
    double wide;
  } word = {0};
  for (int b = 0; b < r->word; b++)
    word.bytes[b] = bytes[i * r->word + (r->is_swapped ? r->word - 1 - b : b)];
  return r->word == 8 ? word.wide : is_integer ? (double)word.integer : (double)word.narrow;
}

// ---- The header

// The integer that comes next within `width` characters, or INT64_MIN.
static int64_t next_integer(const char **text, size_t width) {
  char field[HEADER + 1] = "", *end = NULL;
  memcpy(field, *text, strnlen(*text, width));
  const int64_t value = strtoll(field, &end, 10);
  *text += end - field;
  return end > field ? value : INT64_MIN;
}

static bool find_byte_order(reading *r) {
  char mark[4];
  if (!take(r, mark, sizeof mark, "header")) return false;
  r->word = sizeof mark;
  for (int attempt = 0; attempt < 2; attempt++, r->is_swapped = true)
    if (fabs(number_at(r, mark, 0, false) - 6.54321) < 1e-4) return true;
  return hx_refuse_mesh(
      &r->file->source, HEADER,
      "the header is not followed by 6.54321 in either byte order; if the file was copied as "
      "text, copy it again as binary");
}

// Returns the least number of fields, or -1.
static int64_t read_header(reading *r) {
  hx_nek_file *file = r->file;
  const hx_source *source = &file->source;
  char header[HEADER + 1] = "";
  r->at = (int64_t)fread(header, 1, 2, r->stream);
  if (strcmp(header, "#v") != 0)
    hx_refuse_mesh(
        source, HX_NOWHERE,
        "this is not a Gmsh mesh, which starts with $MeshFormat, nor a .re2 file, which starts with #v00");
  if (!hx_ok(source->report) || !take(r, header + 2, HEADER - 2, "header")) return -1;
  const int version = strncmp(header, "#v00", 4) == 0 ? header[4] - '0' : 0;
  if (version < 1 || version > 4) {
    hx_refuse_mesh(source, HX_NOWHERE, "only versions 1 to 4 of .re2 are supported, #v001 to #v004");
    return -1;
  }

  const char *text = header + 5; // before version 4, numbers have columns, and may touch
  file->elements = next_integer(&text, version < 4 ? 9 : HEADER);
  const int64_t dimension = next_integer(&text, version < 4 ? 3 : HEADER);
  file->fluid_elements = next_integer(&text, version < 4 ? 9 : HEADER);
  const int64_t fields = version < 4 ? 1 : next_integer(&text, HEADER);
  if (dimension < 2 || dimension > 3 || file->elements < 1 || file->fluid_elements < 0 ||
      file->fluid_elements > file->elements || fields == INT64_MIN)
    hx_refuse_mesh(
        source, 5,
        "the header must give a positive count of elements, a dimension of 2 or 3, and how many of "
        "the elements are fluid%s; this may be another of Nek's files, such as a .ma2 or a .co2",
        version < 4 ? "" : ", and then the count of fields");
  else if (file->elements > INT32_MAX >> dimension)
    hx_refuse_mesh(source, 5, "%" PRId64 " cells pass the limit of 2^31 corners", file->elements);
  if (!hx_ok(source->report) || !find_byte_order(r)) return -1;
  file->dimension = (int)dimension;
  r->word = version == 1 ? 4 : 8;
  return fields < 0 ? -fields : fields;
}

// ---- The records

static bool read_element(reading *r) {
  hx_nek_file *file = r->file;
  const int d = file->dimension;
  const int64_t place = r->at;
  char bytes[(1 + 3 * 8) * LONGEST_WORD];
  if (!take(r, bytes, (1 + (d << d)) * r->word, "elements")) return false;
  HX_APPEND(file->source.report, file->places, place);
  for (int c = 0; c < 1 << d; c++) {
    hx_xyz x = {0};
    for (int a = 0; a < d; a++) {
      x.at[a] = number_at(r, bytes, 1 + (a << d) + hx_nek_corner(c), false);
      if (!isfinite(x.at[a]))
        return hx_refuse_mesh(&file->source, place, "a coordinate of element %" PRId64 " is not finite",
                              file->places.count);
    }
    HX_APPEND(file->source.report, file->corners, x);
  }
  return hx_ok(file->source.report);
}

// Fortran pads a code with blanks, and C with NULs.
static void copy_code(const char *bytes, int length, char code[4]) {
  for (int i = 0; i < length && bytes[i]; i++)
    code[i] = (char)(bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '?');
  for (size_t end = strlen(code); end > 0 && code[end - 1] == ' ';) code[--end] = '\0';
}

// Field -1 is the curved sides.
static bool read_record(reading *r, int64_t field, const char *part) {
  hx_nek_file *file = r->file;
  const int d = file->dimension, sides = field < 0 ? d << (d - 1) : 2 * d;
  hx_nek_record record = {.place = r->at, .field = field};
  char bytes[RECORD_WORDS * LONGEST_WORD];
  if (!take(r, bytes, RECORD_WORDS * r->word, part)) return false;
  const double element = number_at(r, bytes, 0, true), side = number_at(r, bytes, 1, true);
  if (!hx_nek_counts_to(element, file->elements) || !hx_nek_counts_to(side, sides))
    return hx_refuse_mesh(&file->source, record.place,
                          "one of the %s is for side %.10g of element %.10g, but there are %" PRId64
                          " elements of %d sides",
                          part, side, element, file->elements, sides);
  record.element = (int32_t)element - 1;
  record.side = (int32_t)side - 1;
  copy_code(bytes + (RECORD_WORDS - 1) * r->word, field < 0 ? 1 : 3, record.code);

  // In version 1, a mesh this large names the element across a periodic face by an integer.
  const bool has_integer = file->elements >= 1000000 && strcmp(record.code, "P") == 0;
  for (int i = 0; i < 5; i++) record.values[i] = number_at(r, bytes, 2 + i, i == 0 && has_integer);
  if (field < 0) HX_APPEND(file->source.report, file->curves, record);
  else if (strcmp(record.code, "E") != 0) HX_APPEND(file->source.report, file->conditions, record);
  return hx_ok(file->source.report);
}

static bool read_records(reading *r, int64_t field) {
  const char *part = field < 0 ? "curved sides" : "boundary conditions";
  char bytes[LONGEST_WORD];
  if (!take(r, bytes, r->word, part)) return false;
  const double count = number_at(r, bytes, 0, true);
  if (count != 0 && !hx_nek_counts_to(count, INT64_C(1) << 53))
    return hx_refuse_mesh(&r->file->source, r->at - r->word, "the count of %s is %g", part, count);
  for (int64_t i = 0; i < (int64_t)count; i++)
    if (!read_record(r, field, part)) return false;
  return true;
}

bool hx_nek_parse(FILE *stream, hx_nek_file *file) {
  reading r = {.stream = stream, .file = file};
  const int64_t fields = read_header(&r);
  if (fields < 0) return false;
  for (int64_t e = 0; e < file->elements; e++)
    if (!read_element(&r)) return false;
  for (int64_t field = -1; field < fields || ungetc(getc(stream), stream) != EOF; field++)
    if (!read_records(&r, field)) return false;
  if (ferror(stream)) hx_fail_to_read(&file->source);
  return hx_ok(file->source.report);
}
