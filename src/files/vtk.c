#include "files/vtk.h"
#include "core/runtime/device.h"
#include "files/text.h"

#include <inttypes.h>
#include <string.h>

// A cell's vertices, edges, faces and interior in VTK's order. Along each axis a part is at the low end (0),
// at the high end (1), or between them (*).
//
// This is the order of the file version 1.0, the last that meshio reads. VTK 9 has a hexahedron's last two
// edges the other way round, and swaps them as it reads any version before 2.1.
static const char line_parts[] = "000 100 *00";
static const char quadrilateral_parts[] = "000 100 110 010 *00 1*0 *10 0*0 **0";
static const char hexahedron_parts[] = "000 100 110 010 001 101 111 011 "
                                       "*00 1*0 *10 0*0 *01 1*1 *11 0*1 00* 10* 01* 11* "
                                       "0** 1** *0* *1* **0 **1 ***";
static const char *const parts[] = {line_parts, quadrilateral_parts, hexahedron_parts};
static const uint8_t lagrange_types[] = {68, 70, 72};

static void write_connectivity(FILE *file, const hx_vtk_grid *g, int64_t first) {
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

static void open_document(FILE *file, const hx_vtk_grid *g, const char *type) {
  fprintf(file,
          "<?xml version=\"1.0\"?>\n<VTKFile type=\"%s\" version=\"1.0\" byte_order=\"%sEndian\" "
          "header_type=\"UInt64\">\n<%s>\n",
          type, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "Little" : "Big", type);
  if (g->time)
    fprintf(file,
            "<FieldData>\n<DataArray type=\"Float64\" Name=\"TimeValue\" NumberOfTuples=\"1\" "
            "format=\"ascii\">%.17g</DataArray>\n</FieldData>\n",
            *g->time);
}

// A negative offset declares an array of the pieces.
static void declare(FILE *file, const char *type, const char *name, int components, int64_t offset) {
  fprintf(file, "<%sDataArray type=\"%s\" Name=\"", offset < 0 ? "P" : "", type);
  hx_write_escaped(file, name, strlen(name));
  fprintf(file, "\" NumberOfComponents=\"%d\"", components);
  if (offset >= 0) fprintf(file, " format=\"appended\" offset=\"%" PRId64 "\"", offset);
  fputs("/>\n", file);
}

// To VTK, a vector has three components.
static int components_of(const hx_vtk_grid *g, const hx_vtk_array *a) {
  return g->dimension == 2 && a->components == 2 ? 3 : a->components;
}

static void declare_values(FILE *file, const hx_vtk_grid *g, const hx_vtk_array *a, int64_t offset) {
  declare(file, a->precision == HX_F64 ? "Float64" : "Float32", a->name, components_of(g, a), offset);
}

static int64_t bytes_of(const hx_vtk_grid *g, const hx_vtk_array *a) {
  return g->points * components_of(g, a) * (int64_t)hx_real_size(a->precision);
}

static void write_values(FILE *file, const hx_vtk_grid *g, const hx_vtk_array *a) {
  static const char zero[sizeof(double)];
  fwrite(&(int64_t){bytes_of(g, a)}, 8, 1, file);
  for (int64_t i = 0; i < g->points; i++)
    for (int c = 0; c < components_of(g, a); c++)
      fwrite(c < a->components ? hx_at(a->values, a->precision, c * g->points + i) : zero,
             hx_real_size(a->precision), 1, file);
}

static void write_points(FILE *file, const hx_vtk_grid *g) {
  for (int64_t i = 0; i < g->points; i++) {
    double x[3] = {0};
    for (int axis = 0; axis < g->dimension; axis++) x[axis] = g->coordinates[axis * g->points + i];
    fwrite(x, sizeof x, 1, file);
  }
}

void hx_vtk_write_index(FILE *file, const hx_vtk_grid *g, const char *stem, int pieces) {
  open_document(file, g, "PUnstructuredGrid");
  fputs("<PPointData>\n", file);
  for (int n = 0; n < g->count; n++) declare_values(file, g, &g->arrays[n], -1);
  fputs("</PPointData>\n<PPoints>\n", file);
  declare(file, "Float64", "Points", 3, -1);
  fputs("</PPoints>\n", file);
  for (int piece = 0; piece < pieces; piece++) {
    fputs("<Piece Source=\"", file);
    hx_write_escaped(file, stem, strlen(stem));
    fprintf(file, "_%d.vtu\"/>\n", piece);
  }
  fputs("</PUnstructuredGrid>\n</VTKFile>\n", file);
}

// Each array follows its length. They lie in the reverse order of their declarations: meshio rewrites the
// offsets as it goes, and would otherwise take a new offset for a later array's.
void hx_vtk_write_piece(FILE *file, const hx_vtk_grid *g) {
  enum { TYPES, OFFSETS, CONNECTIVITY, POINTS, VALUES };
  const int64_t each = hx_power(g->width, g->dimension);
  const int64_t bytes[VALUES] = {g->cells, g->cells * 8, g->points * 8, g->points * 3 * 8};
  int64_t at[VALUES + 1] = {0};
  for (int n = 0; n < VALUES; n++) at[n + 1] = at[n] + 8 + bytes[n];
  for (int n = 0; n < g->count; n++) at[VALUES] += 8 + bytes_of(g, &g->arrays[n]);
  open_document(file, g, "UnstructuredGrid");
  fprintf(file, "<Piece NumberOfPoints=\"%" PRId64 "\" NumberOfCells=\"%" PRId64 "\">\n<PointData>\n",
          g->points, g->cells);
  for (int n = 0; n < g->count; n++)
    declare_values(file, g, &g->arrays[n], at[VALUES] -= 8 + bytes_of(g, &g->arrays[n]));
  fputs("</PointData>\n<Points>\n", file);
  declare(file, "Float64", "Points", 3, at[POINTS]);
  fputs("</Points>\n<Cells>\n", file);
  declare(file, "Int64", "connectivity", 1, at[CONNECTIVITY]);
  declare(file, "Int64", "offsets", 1, at[OFFSETS]);
  declare(file, "UInt8", "types", 1, at[TYPES]);
  fputs("</Cells>\n</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_", file);

  fwrite(&bytes[TYPES], 8, 1, file);
  for (int64_t cell = 0; cell < g->cells; cell++) fputc(lagrange_types[g->dimension - 1], file);
  fwrite(&bytes[OFFSETS], 8, 1, file);
  for (int64_t cell = 1; cell <= g->cells; cell++) fwrite(&(int64_t){cell * each}, 8, 1, file);
  fwrite(&bytes[CONNECTIVITY], 8, 1, file);
  for (int64_t cell = 0; cell < g->cells; cell++) write_connectivity(file, g, cell * each);
  fwrite(&bytes[POINTS], 8, 1, file);
  write_points(file, g);
  for (int n = g->count - 1; n >= 0; n--) write_values(file, g, &g->arrays[n]);
  fputs("\n</AppendedData>\n</VTKFile>\n", file);
}
