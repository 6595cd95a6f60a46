// Reads the sections of formats 1, 2.2, 4.0 and 4.1, as "File formats" in the Gmsh manual defines them.
#include "mesh/gmsh/reader.h"

#include "mesh/gmsh/scanner.h"
#include "mesh/gmsh/types.h"
#include "mesh/listing/listing.h"

#include <string.h>

typedef struct {
  hx_scanner scanner;
  enum { UNKNOWN, FORMAT_1, FORMAT_2, FORMAT_4_0, FORMAT_4_1 } format;
  hx_listing listing;
} gmsh_file;

#define CURE_FORMAT "save it from Gmsh with -format msh41 or -format msh22"

static void refuse_other_file(hx_scanner *s) {
  const char *start = s->bytes + s->at, *suffix = strrchr(s->source.name, '.');
  if (s->at == s->size) hx_scan_fail(s, HX_NOWHERE, "the file is empty");
  else if (start[0] == '(')
    hx_scan_fail(s, HX_NOWHERE,
                 "this is a Fluent mesh, not a Gmsh one; convert it to Gmsh format 4.1 or 2.2");
  else if ((suffix && !strcmp(suffix, ".geo")) || strstr(start, ";\n") || strstr(start, ";\r"))
    hx_scan_fail(s, HX_NOWHERE,
                 "this is not a Gmsh mesh; if it is a .geo script, mesh it first with gmsh -2 or gmsh -3");
  else
    hx_scan_fail(s, HX_NOWHERE,
                 "this is not a Gmsh mesh, which starts with $MeshFormat, nor a .re2 file; " CURE_FORMAT
                 ", or read it in Python with meshio and Mesh.from_meshio");
}

static void read_format(gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  const double version = hx_scan_real(s);
  file->format = version >= 2 && version < 3 ? FORMAT_2
                 : version == 4              ? FORMAT_4_0
                 : version == 4.1            ? FORMAT_4_1
                                             : UNKNOWN;
  if (!file->format) hx_scan_fail(s, s->last, "Gmsh format %.1f is not supported; " CURE_FORMAT, version);
  const bool binary = hx_scan_int(s);
  const int size = hx_scan_int(s); // of a count or a tag in 4.1, and before that of a double
  if (!binary) return;
  if (size != 8 && (size != 4 || file->format < FORMAT_4_1))
    hx_scan_fail(s, s->last, "the data size is %d, not 8", size);
  s->size_bytes = file->format <= FORMAT_2 ? 4 : size;
  s->tag_bytes = file->format < FORMAT_4_1 ? 4 : size;
  hx_scan_line(s);
  s->binary = s->raw = true;
  s->source.text = NULL;
  s->swapped = false;
  const int32_t one = hx_scan_int(s);
  s->swapped = one == 1 << 24;
  if (one != 1 && !s->swapped)
    hx_scan_fail(s, s->last, "the binary data are damaged: they do not start with the integer 1");
}

static int read_dimension(hx_scanner *s) {
  const int32_t dimension = hx_scan_int(s);
  if (dimension >= 0 && dimension <= 3) return dimension;
  hx_scan_fail(s, s->last, "a dimension in $%s is %d, and must be 0 to 3", s->section, dimension);
  return 0;
}

static int64_t read_key(hx_scanner *s) {
  const int dimension = read_dimension(s);
  return hx_listed_key(dimension, hx_scan_int(s));
}

static void skip_ints(hx_scanner *s, int64_t count) {
  for (int64_t i = 0; i < count && hx_scan_ok(s); i++) hx_scan_int(s);
}

static void skip_reals(hx_scanner *s, int64_t count) {
  for (int64_t i = 0; i < count && hx_scan_ok(s); i++) hx_scan_real(s);
}

static void read_names(gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  for (int64_t left = hx_scan_size(s); left > 0 && hx_scan_ok(s); left--) {
    const int64_t group = read_key(s), name = hx_scan_name(s);
    HX_APPEND(s->source.report, file->listing.names, (hx_pair){group, file->listing.words.count});
    HX_APPEND(s->source.report, file->listing.words, s->bytes + name);
  }
}

// ---- Entities

// Reads a counted list of numbers of one dimension, and enters them under an entity.
static void read_keys(hx_scanner *s, int64_t entity, int dimension, hx_pairs *dictionary) {
  for (int64_t left = hx_scan_size(s); left > 0 && hx_scan_ok(s); left--) {
    const int64_t key = hx_listed_key(dimension, hx_scan_int(s));
    HX_APPEND(s->source.report, *dictionary, (hx_pair){entity, key});
  }
}

static void read_entity(gmsh_file *file, int dimension, bool partitioned) {
  hx_scanner *s = &file->scanner;
  const int64_t entity = hx_listed_key(dimension, hx_scan_int(s));
  const int64_t parent = partitioned ? read_key(s) : entity;
  if (partitioned) {
    HX_APPEND(s->source.report, file->listing.parents, (hx_pair){entity, parent});
    skip_ints(s, hx_scan_tag(s)); // its partitions
  }
  skip_reals(s, dimension || file->format == FORMAT_4_0 ? 6 : 3); // its box

  // An interface between partitions carries the numbers of its parent's groups, which have another dimension.
  if (hx_key_dimension(parent) == dimension) read_keys(s, entity, dimension, &file->listing.groups);
  else skip_ints(s, hx_scan_size(s));
  if (dimension) read_keys(s, entity, dimension - 1, &file->listing.bounds);
  if (dimension > file->listing.model_dimension) file->listing.model_dimension = dimension;
}

static void read_entities(gmsh_file *file, bool partitioned) {
  hx_scanner *s = &file->scanner;
  s->raw = s->binary;
  if (partitioned) {
    hx_scan_tag(s); // the count of partitions; then the ghost entities
    for (int64_t left = hx_scan_tag(s); left > 0 && hx_scan_ok(s); left--) skip_ints(s, 2);
  }
  int64_t counts[4];
  for (int d = 0; d < 4; d++) counts[d] = hx_scan_size(s);
  for (int d = 0; d < 4; d++)
    for (int64_t i = 0; i < counts[d] && hx_scan_ok(s); i++) read_entity(file, d, partitioned);
}

// ---- Nodes and elements

// Reads the head of $Nodes or $Elements, and returns the count of items, or from format 4.0 on of blocks.
static int64_t read_head(gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  s->raw = s->binary && file->format >= FORMAT_4_0;
  const int64_t count = hx_scan_size(s);
  if (file->format <= FORMAT_2) hx_scan_line(s);
  else hx_scan_size(s);                                                      // the count of items
  for (int i = 0; i < 2 && file->format == FORMAT_4_1; i++) hx_scan_size(s); // their range of tags
  s->raw = s->binary;
  return count;
}

// The entity of a block. Format 4.0 gives its number first.
static int64_t read_block_entity(gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  if (file->format == FORMAT_4_1) return read_key(s);
  const int32_t number = hx_scan_int(s);
  return hx_listed_key(read_dimension(s), number);
}

static void read_position(hx_scanner *s, hx_listed_node *node) {
  for (int a = 0; a < 3; a++) node->x[a] = hx_scan_real(s);
  node->place = s->last;
}

static void read_node_2(gmsh_file *file, bool parametric) {
  hx_scanner *s = &file->scanner;
  hx_listed_node node = {.tag = hx_scan_tag(s), .entity = -1};
  read_position(s, &node);
  if (parametric) {
    node.entity = read_key(s);
    skip_reals(s, hx_key_dimension(node.entity) % 3); // none in a volume
  }
  HX_APPEND(s->source.report, file->listing.nodes, node);
}

static void read_node_block_4(gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  const int64_t entity = read_block_entity(file), first = file->listing.nodes.count;
  const int parameters = hx_scan_int(s) ? hx_key_dimension(entity) : 0;
  for (int64_t left = hx_scan_size(s); left > 0 && hx_scan_ok(s); left--) {
    hx_listed_node node = {.tag = hx_scan_tag(s), .entity = entity};
    if (file->format == FORMAT_4_0) {
      read_position(s, &node);
      skip_reals(s, parameters % 3); // none in a volume
    }
    HX_APPEND(s->source.report, file->listing.nodes, node);
  }
  for (int64_t i = first; i < file->listing.nodes.count && file->format == FORMAT_4_1; i++) {
    read_position(s, &file->listing.nodes.at[i]);
    skip_reals(s, parameters);
  }
}

static void read_nodes(gmsh_file *file, bool parametric) {
  for (int64_t left = read_head(file); left > 0 && hx_scan_ok(&file->scanner); left--)
    if (file->format <= FORMAT_2) read_node_2(file, parametric);
    else read_node_block_4(file);
}

static hx_cell_type read_type(hx_scanner *s) {
  const int32_t number = hx_scan_int(s);
  const hx_cell_type type = hx_gmsh_type_of(number);
  if (type.nodes) return type;
  if (hx_gmsh_is_pyramid(number))
    hx_scan_fail(s, s->last,
                 "the mesh holds pyramids, which have no split into a few hexahedra. Gmsh makes them where "
                 "tetrahedra meet quadrilaterals: drop Recombine from those surfaces, or set "
                 "Mesh.SubdivisionAlgorithm = 2");
  else
    hx_scan_fail(
        s, s->last,
        "element type %d is not a point, line, triangle, quadrilateral, tetrahedron, prism or hexahedron",
        number);
  return type;
}

static hx_listed_element begin_element(gmsh_file *file) {
  const int64_t tag = hx_scan_tag(&file->scanner);
  return (hx_listed_element){
      .tag = tag, .place = file->scanner.last, .first = file->listing.element_nodes.count};
}

static void finish_element(gmsh_file *file, const hx_listed_element *element) {
  hx_scanner *s = &file->scanner;
  for (int i = 0; i < element->type.nodes; i++) {
    const int64_t tag = hx_scan_tag(s);
    HX_APPEND(s->source.report, file->listing.element_nodes, tag);
  }
  HX_APPEND(s->source.report, file->listing.elements, *element);
}

// The first of an element's numbers is its group, or 0, and the second its entity. The rest are partitions.
// Format 1 has just those two, and then counts the nodes.
static void finish_element_2(gmsh_file *file, hx_listed_element *element, int64_t numbers) {
  hx_scanner *s = &file->scanner;
  const int64_t group = hx_listed_key(element->type.dimension, numbers > 0 ? hx_scan_int(s) : 0);
  element->entity = hx_listed_key(element->type.dimension, numbers > 1 ? hx_scan_int(s) : 0);
  element->label = group;
  skip_ints(s, numbers - 2);
  if (file->format == FORMAT_1 && hx_scan_size(s) != element->type.nodes)
    hx_scan_fail(s, s->last, "the count of nodes is not the %d that the element's type has",
                 element->type.nodes);
  const hx_pairs *known = &file->listing.groups;
  if (hx_key_number(group) && (!known->count || known->at[known->count - 1].key != group))
    HX_APPEND(s->source.report, file->listing.groups, (hx_pair){group, group});
  finish_element(file, element);
}

// Returns how many it read: text has one a line, and binary has runs of one type.
static int64_t read_elements_2(gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  if (!s->binary) {
    hx_listed_element element = begin_element(file);
    element.type = read_type(s);
    finish_element_2(file, &element, file->format == FORMAT_1 ? 2 : hx_scan_size(s));
    return 1;
  }
  const hx_cell_type type = read_type(s);
  const int64_t count = hx_scan_size(s), numbers = hx_scan_size(s);
  for (int64_t i = 0; i < count && hx_scan_ok(s); i++) {
    hx_listed_element element = begin_element(file);
    element.type = type;
    finish_element_2(file, &element, numbers);
  }
  return count;
}

static void read_element_block_4(gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  const int64_t entity = read_block_entity(file);
  const hx_cell_type type = read_type(s);
  for (int64_t left = hx_scan_size(s); left > 0 && hx_scan_ok(s); left--) {
    hx_listed_element element = begin_element(file);
    element.type = type;
    element.entity = element.label = entity;
    finish_element(file, &element);
  }
}

static void read_elements(gmsh_file *file) {
  int64_t left = read_head(file);
  while (file->format <= FORMAT_2 && left > 0 && hx_scan_ok(&file->scanner)) left -= read_elements_2(file);
  for (; left > 0 && hx_scan_ok(&file->scanner); left--) read_element_block_4(file);
}

// ---- Periodic links

// Reads a link's map, if it has one, and returns the count of its pairs. In format 4.0, a negative count may
// stand for the word Affine.
static int64_t read_map(gmsh_file *file, hx_listed_link *link) {
  hx_scanner *s = &file->scanner;
  int64_t values = 0;
  if (file->format == FORMAT_4_1) values = hx_scan_size(s);
  else if (!s->raw && hx_scan_word(s, "Affine")) values = 16;
  else if (file->format == FORMAT_4_0) {
    const int64_t pairs = hx_scan_signed(s);
    if (pairs >= 0) return pairs;
    values = 16;
  }
  link->has_map = values == 16; // 4 x 4, by rows
  for (int i = 0; link->has_map && i < 12; i++, values--) link->map[i / 4][i % 4] = hx_scan_real(s);
  skip_reals(s, values);
  return hx_scan_size(s);
}

static void read_link(gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  hx_listed_link link = {.slave = read_key(s)};
  link.place = s->last;
  link.master = hx_listed_key(hx_key_dimension(link.slave), hx_scan_int(s));
  link.pairs.first = file->listing.linked_nodes.count;
  for (int64_t left = read_map(file, &link); left > 0 && hx_scan_ok(s); left--) {
    // Format 2.2 may give a node that it did not save as a negative number.
    int64_t tags[2];
    for (int i = 0; i < 2; i++) tags[i] = file->format <= FORMAT_2 ? hx_scan_signed(s) : hx_scan_tag(s);
    HX_APPEND(s->source.report, file->listing.linked_nodes, (hx_pair){tags[0], tags[1]});
  }
  link.pairs.end = file->listing.linked_nodes.count;
  HX_APPEND(s->source.report, file->listing.links, link);
}

static void read_links(gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  s->raw = s->binary && file->format >= FORMAT_4_0;
  for (int64_t left = hx_scan_tag(s); left > 0 && hx_scan_ok(s); left--) read_link(file);
}

// ---- The file

// False if the section is one to skip.
static bool read_section(gmsh_file *file, const char *name) {
  if (!file->format && !strcmp(name, "NOD")) file->format = FORMAT_1;
  if (!file->format && strcmp(name, "MeshFormat") != 0) return false;
  if (!strcmp(name, "MeshFormat")) read_format(file);
  else if (!strcmp(name, "PhysicalNames")) read_names(file);
  else if (!strcmp(name, "Entities") && file->format >= FORMAT_4_0) read_entities(file, false);
  else if (!strcmp(name, "PartitionedEntities") && file->format >= FORMAT_4_0) read_entities(file, true);
  else if (!strcmp(name, file->format == FORMAT_1 ? "NOD" : "Nodes")) read_nodes(file, false);
  else if (!strcmp(name, "ParametricNodes")) read_nodes(file, true);
  else if (!strcmp(name, file->format == FORMAT_1 ? "ELM" : "Elements")) read_elements(file);
  else if (!strcmp(name, "Periodic")) read_links(file);
  else return false;
  return true;
}

hx_mesh *hx_gmsh_read(hx_context *context, const char *path, FILE *stream) {
  gmsh_file file = {.listing.source = &file.scanner.source};
  hx_scanner *s = &file.scanner;
  if (hx_scan_open(s, &context->report, path, stream)) {
    if (s->bytes[s->at] != '$') refuse_other_file(s);
    while (hx_scan_begin_section(s)) hx_scan_end_section(s, !read_section(&file, s->section));
    if (!file.format) hx_scan_fail(s, HX_NOWHERE, "the file has no $MeshFormat; " CURE_FORMAT);
  }
  hx_mesh *mesh = hx_listing_to_mesh(context, &file.listing);
  hx_free(s->bytes);
  return mesh;
}
