// VTK's XML format for unstructured grids, with raw appended data. Cells share no points, so periodic meshes
// and fields that jump need no special care.
#include "core/element/space.h"
#include "core/vector/vector.h"
#include "hexact/output.h"
#include "host/draft.h"

#include <iconv.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  const char *name;
  int components;
  hx_precision precision;
  void *values; // [component][point]
} array;

typedef struct {
  int dimension, width, ranks; // width is the points a direction
  int64_t cells, points;
  double *coordinates; // [dimension][point]
  int count;
  array *arrays;    // [count]
  const char *stem; // of the pieces' names, with no folder
  int stem_length;
} grid;

// A cell's vertices, edges, faces and interior in VTK's order. Along each axis a part is at the low end (0),
// at the high end (1), or between them (*).
static const char line_parts[] = "000 100 *00";
static const char quadrilateral_parts[] = "000 100 110 010 *00 1*0 *10 0*0 **0";
static const char hexahedron_parts[] = "000 100 110 010 001 101 111 011 "
                                       "*00 1*0 *10 0*0 *01 1*1 *11 0*1 00* 10* 11* 01* "
                                       "0** 1** *0* *1* **0 **1 ***";
static const char *const parts[] = {line_parts, quadrilateral_parts, hexahedron_parts};
static const uint8_t lagrange_types[] = {68, 70, 72};

static void write_connectivity(FILE *file, const grid *g, int64_t first) {
  const char *list = parts[g->dimension - 1];
  for (const char *part = list, *end = list + strlen(list); part < end; part += 4) {
    int from[3], to[3];
    for (int axis = 0; axis < 3; axis++) {
      from[axis] = part[axis] == '0' ? 0 : part[axis] == '1' ? g->width - 1 : 1;
      to[axis] = part[axis] == '*' ? g->width - 2 : from[axis];
    }
    for (int k = from[2]; k <= to[2]; k++)
      for (int j = from[1]; j <= to[1]; j++)
        for (int i = from[0]; i <= to[0]; i++)
          fwrite(&(int64_t){first + (k * g->width + j) * g->width + i}, sizeof(int64_t), 1, file);
  }
}

// ---- XML

static void write_escaped(FILE *file, const char *text, size_t length) {
  for (size_t i = 0; i < length; i++)
    if (strchr("<>&\"", text[i])) fprintf(file, "&#%d;", text[i]);
    else fputc(text[i], file);
}

// Whether XML can hold it: UTF-8 with no control character.
static bool is_text(const char *text) {
  iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
  if ((intptr_t)decoder == -1) return false;
  bool good = true;
  for (size_t left = strlen(text); good && left;) {
    wchar_t letter = 0;
    iconv(decoder, (char **)&text, &left, &(char *){(char *)&letter}, &(size_t){sizeof letter});
    good = letter >= ' ' && letter != 0xfffe && letter != 0xffff && letter <= 0x10ffff;
  }
  iconv_close(decoder);
  return good;
}

static const char *file_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

static void open_document(FILE *file, const char *type) {
  fprintf(file,
          "<?xml version=\"1.0\"?>\n<VTKFile type=\"%s\" version=\"2.2\" byte_order=\"%sEndian\" "
          "header_type=\"UInt64\">\n<%s>\n",
          type, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "Little" : "Big", type);
}

// A negative offset declares an array of the pieces.
static void declare(FILE *file, const char *type, const char *name, int components, int64_t offset) {
  fprintf(file, "<%sDataArray type=\"%s\" Name=\"", offset < 0 ? "P" : "", type);
  write_escaped(file, name, strlen(name));
  fprintf(file, "\" NumberOfComponents=\"%d\"", components);
  if (offset >= 0) fprintf(file, " format=\"appended\" offset=\"%" PRId64 "\"", offset);
  fputs("/>\n", file);
}

static void declare_values(FILE *file, const array *a, int64_t offset) {
  declare(file, a->precision == HX_F64 ? "Float64" : "Float32", a->name, a->components, offset);
}

static int64_t bytes_of(const grid *g, const array *a) {
  return g->points * a->components * (int64_t)hx_real_size(a->precision);
}

static void write_values(FILE *file, const grid *g, const array *a) {
  fwrite(&(int64_t){bytes_of(g, a)}, 8, 1, file);
  for (int64_t i = 0; i < g->points; i++)
    for (int c = 0; c < a->components; c++)
      fwrite(hx_at(a->values, a->precision, c * g->points + i), hx_real_size(a->precision), 1, file);
}

static void write_index(FILE *file, const grid *g) {
  open_document(file, "PUnstructuredGrid");
  fputs("<PPointData>\n", file);
  for (int n = 0; n < g->count; n++) declare_values(file, &g->arrays[n], -1);
  fputs("</PPointData>\n<PPoints>\n", file);
  declare(file, "Float64", "Points", 3, -1);
  fputs("</PPoints>\n", file);
  for (int rank = 0; rank < g->ranks; rank++) {
    fputs("<Piece Source=\"", file);
    write_escaped(file, g->stem, (size_t)g->stem_length);
    fprintf(file, "_%d.vtu\"/>\n", rank);
  }
  fputs("</PUnstructuredGrid>\n</VTKFile>\n", file);
}

static void write_piece(FILE *file, const grid *g) {
  enum { POINTS, CONNECTIVITY, OFFSETS, TYPES, ARRAYS }; // which follow the values
  const int64_t each = hx_power(g->width, g->dimension);
  const int64_t bytes[ARRAYS] = {g->points * 3 * 8, g->points * 8, g->cells * 8, g->cells};
  int64_t at[ARRAYS] = {0}; // each array follows its length
  open_document(file, "UnstructuredGrid");
  fprintf(file, "<Piece NumberOfPoints=\"%" PRId64 "\" NumberOfCells=\"%" PRId64 "\">\n<PointData>\n",
          g->points, g->cells);
  for (int n = 0; n < g->count; at[POINTS] += 8 + bytes_of(g, &g->arrays[n++]))
    declare_values(file, &g->arrays[n], at[POINTS]);
  for (int n = 1; n < ARRAYS; n++) at[n] = at[n - 1] + 8 + bytes[n - 1];
  fputs("</PointData>\n<Points>\n", file);
  declare(file, "Float64", "Points", 3, at[POINTS]);
  fputs("</Points>\n<Cells>\n", file);
  declare(file, "Int64", "connectivity", 1, at[CONNECTIVITY]);
  declare(file, "Int64", "offsets", 1, at[OFFSETS]);
  declare(file, "UInt8", "types", 1, at[TYPES]);
  fputs("</Cells>\n</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_", file);

  for (int n = 0; n < g->count; n++) write_values(file, g, &g->arrays[n]);
  fwrite(&bytes[POINTS], 8, 1, file);
  for (int64_t i = 0; i < g->points; i++) {
    double x[3] = {0};
    for (int axis = 0; axis < g->dimension; axis++) x[axis] = g->coordinates[axis * g->points + i];
    fwrite(x, sizeof x, 1, file);
  }
  fwrite(&bytes[CONNECTIVITY], 8, 1, file);
  for (int64_t cell = 0; cell < g->cells; cell++) write_connectivity(file, g, cell * each);
  fwrite(&bytes[OFFSETS], 8, 1, file);
  for (int64_t cell = 1; cell <= g->cells; cell++) fwrite(&(int64_t){cell * each}, 8, 1, file);
  fwrite(&bytes[TYPES], 8, 1, file);
  for (int64_t cell = 0; cell < g->cells; cell++) fputc(lagrange_types[g->dimension - 1], file);
  fputs("\n</AppendedData>\n</VTKFile>\n", file);
}

// ---- Files

typedef struct {
  char path[PATH_MAX + 32];
  hx_draft draft;
} target;

static bool check_file(hx_report *report, const target *t, const char *cause) {
  if (cause) hx_fail(report, HX_ERROR_FILE, "cannot write %s: %s", t->path, cause);
  return !cause;
}

static void draft(hx_report *report, target *t, void (*write_to)(FILE *, const grid *), const grid *g) {
  if (!hx_ok(report) || !check_file(report, t, hx_draft_open(&t->draft, t->path))) return;
  write_to(t->draft.file, g);
  check_file(report, t, hx_draft_close(&t->draft));
}

static void publish(hx_report *report, target *t) {
  if (hx_ok(report) && *t->draft.path) check_file(report, t, hx_draft_publish(&t->draft));
  hx_draft_discard(&t->draft);
}

// No old file is replaced until every rank has its new one.
static void write_files(hx_call *call, grid g, const char *path) {
  const int rank = hx_rank(call->context), length = (int)(strlen(path) - strlen(".vtu"));
  g.stem = file_name(path);
  g.stem_length = length - (int)(g.stem - path);
  target piece = {0}, index = {0};
  snprintf(index.path, sizeof index.path, "%.*s.pvtu", length, path);
  if (g.ranks > 1) snprintf(piece.path, sizeof piece.path, "%.*s_%d.vtu", length, path, rank);
  else snprintf(piece.path, sizeof piece.path, "%s", path);
  draft(call->report, &piece, write_piece, &g);
  if (g.ranks > 1 && rank == 0) draft(call->report, &index, write_index, &g);
  hx_agree(call);
  publish(call->report, &piece);
  publish(call->report, &index);
}

// ---- The fields

enum { MOST_FIELDS = 4096 };

static hx_space *space_of(hx_space *space, const hx_named_fields *fields, int n) {
  return fields->spaces && fields->spaces[n] ? fields->spaces[n] : space;
}

static bool check_path(hx_report *report, int ranks, const char *path) {
  const char *ending = path ? strrchr(path, '.') : NULL;
  return HX_GIVEN(report, path) &&
         HX_REQUIRE(report, ending && strcmp(ending, ".vtu") == 0,
                    "path is \"%s\", which does not end in .vtu", path) &&
         HX_REQUIRE(report, strlen(path) < PATH_MAX, "path is too long") &&
         HX_REQUIRE(report, ranks == 1 || is_text(file_name(path)),
                    "the file's name is not UTF-8, or holds a control character");
}

static bool check_name(hx_report *report, const hx_named_fields *fields, int n) {
  const char *name = fields->names[n];
  if (!HX_REQUIRE(report, name && *name && is_text(name),
                  "a name is missing, is not UTF-8, or holds a control character"))
    return false;
  for (int k = 0; k < n; k++)
    if (!HX_REQUIRE(report, strcmp(fields->names[k], name) != 0, "two fields are named \"%s\"", name))
      return false;
  return true;
}

static bool has_same_elements(const hx_space *a, const hx_space *b) {
  const int64_t elements = a->restriction->elements;
  const int64_t count = a->basis->dimension * elements * hx_basis_element_nodes(a->shape);
  return a == b || (a->object.context == b->object.context && a->basis->dimension == b->basis->dimension &&
                    elements == b->restriction->elements && a->shape->nodes == b->shape->nodes &&
                    (!count || memcmp(a->coordinates, b->coordinates, (size_t)count * sizeof(double)) == 0));
}

// Collective. Sets the field's array, but for its values. A rank with no nodes cannot tell the components.
static bool describe(hx_call *call, hx_space *space, const hx_named_fields *fields, int n, grid *g) {
  const hx_space *own = space_of(space, fields, n);
  if (!check_name(call->report, fields, n) ||
      !HX_REQUIRE(call->report, has_same_elements(space, own), "the space of \"%s\" has other elements",
                  fields->names[n]))
    return false;
  const int components = hx_restriction_components(own->restriction, fields->values[n], fields->names[n]);
  const bool holds = own->restriction->length > 0;
  const int common = hx_common_count(call, holds ? components : 0);
  if (!components || !hx_ok(call->report)) return false;
  g->arrays[n] = (array){fields->names[n], holds || !common ? components : common,
                         .precision = fields->values[n]->precision};
  if (own->basis->nodes > g->width) g->width = own->basis->nodes;
  return true;
}

static void sample(hx_space *space, const hx_vector *u, grid *g, array *a) {
  hx_context *context = space->object.context;
  hx_vector *coordinates = hx_vector_make(context, HX_F64, g->dimension * g->points);
  hx_vector *values = hx_vector_make(context, a->precision, a->components * g->points);
  if (coordinates && values) {
    hx_space_run_sample(space, g->width, a->components, u, coordinates, values);
    if (!g->coordinates) g->coordinates = hx_vector_fetch(coordinates);
    a->values = hx_vector_fetch(values);
  }
  hx_release(values);
  hx_release(coordinates);
}

static void write_fields(hx_call *call, hx_space *space, const char *path, const hx_named_fields *fields) {
  grid g = {.dimension = space->basis->dimension,
            .width = space->shape->nodes,
            .ranks = hx_ranks(call->context),
            .cells = space->restriction->elements,
            .count = fields->count,
            .arrays = hx_call_allocate(call, fields->count, sizeof(array))};
  if (!g.arrays || !check_path(call->report, g.ranks, path) ||
      !HX_REQUIRE(call->report, hx_common_count(call, g.count) == g.count, "count differs among the ranks") ||
      !hx_agree(call))
    return;
  for (int n = 0; n < g.count; n++)
    if (!describe(call, space, fields, n, &g)) return;
  g.points = g.cells * hx_power(g.width, g.dimension);
  for (int n = 0; n < g.count; n++) sample(space_of(space, fields, n), fields->values[n], &g, &g.arrays[n]);
  write_files(call, g, path);
  for (int n = 0; n < g.count; n++) hx_free(g.arrays[n].values);
  hx_free(g.coordinates);
}

hx_status hx_space_write_vtu(hx_space *space, const char *path, const char *name, const hx_vector *u) {
  hx_call call;
  if (hx_begin_together(&call, hx_either(space, u), __func__) && HX_GIVEN(call.report, space) &&
      hx_check_given(call.context, u, "u"))
    write_fields(&call, space, path, &(hx_named_fields){1, &name, .values = (hx_vector *[]){(hx_vector *)u}});
  return hx_end(&call);
}

hx_status hx_space_write_fields_sized(hx_space *space, const char *path, const hx_named_fields *fields,
                                      size_t size) {
  hx_call call;
  hx_named_fields f;
  if (hx_begin_together(&call, space, __func__) && HX_GIVEN(call.report, fields) &&
      hx_read_options(call.report, &f, sizeof f, fields, size) &&
      HX_REQUIRE(call.report, f.count >= 1 && f.count <= MOST_FIELDS, "count is %d, not 1 to %d", f.count,
                 MOST_FIELDS) &&
      HX_REQUIRE(call.report, f.names && f.values, "%s is NULL", f.names ? "values" : "names"))
    write_fields(&call, space, path, &f);
  return hx_end(&call);
}
