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
  int dimension, width, components, ranks; // width is the points a direction
  int64_t cells, points;
  hx_precision precision;
  const double *coordinates; // [dimension][point]
  const void *values;        // [component][point]
  const char *stem;          // of the pieces' names, with no folder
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

static const char *value_type(const grid *g) { return g->precision == HX_F64 ? "Float64" : "Float32"; }

static void write_index(FILE *file, const grid *g) {
  open_document(file, "PUnstructuredGrid");
  fputs("<PPointData>\n", file);
  declare(file, value_type(g), g->name, g->components, -1);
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
  enum { VALUES, POINTS, CONNECTIVITY, OFFSETS, TYPES, ARRAYS };
  const int64_t size = (int64_t)hx_real_size(g->precision), each = hx_power(g->width, g->dimension);
  const int64_t bytes[ARRAYS] = {g->points * g->components * size, g->points * 3 * 8, g->points * 8,
                                 g->cells * 8, g->cells};
  int64_t at[ARRAYS] = {0}; // each array follows its length
  for (int n = 1; n < ARRAYS; n++) at[n] = at[n - 1] + 8 + bytes[n - 1];
  open_document(file, "UnstructuredGrid");
  fprintf(file, "<Piece NumberOfPoints=\"%" PRId64 "\" NumberOfCells=\"%" PRId64 "\">\n<PointData>\n",
          g->points, g->cells);
  declare(file, value_type(g), g->name, g->components, at[VALUES]);
  fputs("</PointData>\n<Points>\n", file);
  declare(file, "Float64", "Points", 3, at[POINTS]);
  fputs("</Points>\n<Cells>\n", file);
  declare(file, "Int64", "connectivity", 1, at[CONNECTIVITY]);
  declare(file, "Int64", "offsets", 1, at[OFFSETS]);
  declare(file, "UInt8", "types", 1, at[TYPES]);
  fputs("</Cells>\n</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_", file);

  fwrite(&bytes[VALUES], 8, 1, file);
  for (int64_t i = 0; i < g->points; i++)
    for (int c = 0; c < g->components; c++)
      fwrite(hx_at(g->values, g->precision, c * g->points + i), size, 1, file);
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

static bool check_names(hx_report *report, int ranks, const char *path, const char *name) {
  const char *ending = path ? strrchr(path, '.') : NULL;
  return HX_GIVEN(report, path) &&
         HX_REQUIRE(report, ending && strcmp(ending, ".vtu") == 0,
                    "path is \"%s\", which does not end in .vtu", path) &&
         HX_REQUIRE(report, strlen(path) < PATH_MAX, "path is too long") &&
         HX_REQUIRE(report, ranks == 1 || is_text(file_name(path)),
                    "the file's name is not UTF-8, or holds a control character") &&
         HX_REQUIRE(report, name && *name && is_text(name),
                    "name is missing, is not UTF-8, or holds a control character");
}

hx_status hx_space_write_vtu(hx_space *space, const char *path, const char *name, const hx_vector *u) {
  hx_call call;
  if (!(hx_begin_together(&call, hx_either(space, u), __func__) && HX_GIVEN(call.report, space)))
    return hx_end(&call);
  const int own = check_names(call.report, hx_ranks(call.context), path, name)
                      ? hx_restriction_components(space->restriction, u, "u")
                      : 0;
  const bool holds = space->restriction->length > 0;
  const int common = hx_common_count(&call, holds ? own : 0);
  if (!own || !hx_ok(call.report)) return hx_end(&call);
  grid g = {name,
            space->basis->dimension,
            space->basis->nodes > space->shape->nodes ? space->basis->nodes : space->shape->nodes,
            holds || !common ? own : common,
            hx_ranks(call.context),
            space->restriction->elements,
            .precision = u->precision};
  g.points = g.cells * hx_power(g.width, g.dimension);
  hx_vector *coordinates = hx_vector_make(call.context, HX_F64, g.dimension * g.points);
  hx_vector *values = hx_vector_make(call.context, u->precision, g.components * g.points);
  if (coordinates && values) {
    hx_space_run_sample(space, g.width, own, u, coordinates, values);
    g.coordinates = hx_vector_fetch(coordinates);
    g.values = hx_vector_fetch(values);
    write_files(&call, g, path);
  }
  hx_free((void *)g.values);
  hx_free((void *)g.coordinates);
  hx_release(values);
  hx_release(coordinates);
  return hx_end(&call);
}
