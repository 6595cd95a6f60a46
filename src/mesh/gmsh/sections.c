// Reads the sections of formats 2.2 and 4.1, as "File formats" in the Gmsh manual defines them.
#include "mesh/gmsh/reader.h"

#include <inttypes.h>
#include <string.h>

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
  else hx_scan_fail(s, HX_NOWHERE, "this is not a Gmsh mesh, which starts with $MeshFormat; " CURE_FORMAT);
}

static void read_format(hx_gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  const double version = hx_scan_real(s);
  file->format = version >= 2 && version < 3 ? 2 : version == 4.1 ? 4 : 0;
  if (!file->format) hx_scan_fail(s, s->last, "Gmsh format %.1f is not supported; " CURE_FORMAT, version);
  const bool binary = hx_scan_int(s);
  const int size = hx_scan_int(s); // of a double in 2.2, and of a count or a tag in 4.1
  if (!binary) return;
  if (size != 8 && (size != 4 || file->format == 2))
    hx_scan_fail(s, s->last, "the data size is %d, not 8", size);
  s->size_bytes = file->format == 2 ? 4 : size;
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
  return hx_gmsh_key(dimension, hx_scan_int(s));
}

static void skip_ints(hx_scanner *s, int64_t count) {
  for (int64_t i = 0; i < count && hx_scan_ok(s); i++) hx_scan_int(s);
}

static void skip_reals(hx_scanner *s, int64_t count) {
  for (int64_t i = 0; i < count && hx_scan_ok(s); i++) hx_scan_real(s);
}

static void read_names(hx_gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  for (int64_t left = hx_scan_size(s); left > 0 && hx_scan_ok(s); left--) {
    const int64_t group = read_key(s), name = hx_scan_name(s);
    HX_APPEND(s->source.report, file->names, (hx_pair){group, name});
  }
}

// ---- Entities

// Reads a counted list of numbers of one dimension, and enters them under an entity.
static void read_keys(hx_scanner *s, int64_t entity, int dimension, hx_pairs *dictionary) {
  for (int64_t left = hx_scan_size(s); left > 0 && hx_scan_ok(s); left--) {
    const int64_t key = hx_gmsh_key(dimension, hx_scan_int(s));
    HX_APPEND(s->source.report, *dictionary, (hx_pair){entity, key});
  }
}

static void read_entity(hx_gmsh_file *file, int dimension, bool partitioned) {
  hx_scanner *s = &file->scanner;
  const int64_t entity = hx_gmsh_key(dimension, hx_scan_int(s));
  const int64_t parent = partitioned ? read_key(s) : entity;
  if (partitioned) {
    HX_APPEND(s->source.report, file->parents, (hx_pair){entity, parent});
    skip_ints(s, hx_scan_size(s)); // its partitions
  }
  skip_reals(s, dimension ? 6 : 3); // its box

  // An interface between partitions carries the numbers of its parent's groups, which have another dimension.
  if (hx_gmsh_key_dimension(parent) == dimension) read_keys(s, entity, dimension, &file->groups);
  else skip_ints(s, hx_scan_size(s));
  if (dimension) read_keys(s, entity, dimension - 1, &file->bounds);
  if (dimension > file->model_dimension) file->model_dimension = dimension;
}

static void read_entities(hx_gmsh_file *file, bool partitioned) {
  hx_scanner *s = &file->scanner;
  s->raw = s->binary;
  if (partitioned) {
    hx_scan_size(s); // the count of partitions; then the ghost entities
    for (int64_t left = hx_scan_size(s); left > 0 && hx_scan_ok(s); left--) skip_ints(s, 2);
  }
  int64_t counts[4];
  for (int d = 0; d < 4; d++) counts[d] = hx_scan_size(s);
  for (int d = 0; d < 4; d++)
    for (int64_t i = 0; i < counts[d] && hx_scan_ok(s); i++) read_entity(file, d, partitioned);
}

// ---- Nodes and elements

// Reads the head of $Nodes or $Elements, and returns the count of items in 2.2, or of blocks in 4.1.
static int64_t read_head(hx_gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  s->raw = s->binary && file->format == 4;
  const int64_t count = hx_scan_size(s);
  if (file->format == 2) hx_scan_line(s);
  else
    for (int i = 0; i < 3; i++) hx_scan_size(s); // the count of items and their range of tags
  s->raw = s->binary;
  return count;
}

static void read_position(hx_scanner *s, hx_gmsh_node *node) {
  for (int a = 0; a < 3; a++) node->x[a] = hx_scan_real(s);
  node->place = s->last;
}

static void read_node_2(hx_gmsh_file *file, bool parametric) {
  hx_scanner *s = &file->scanner;
  hx_gmsh_node node = {.tag = hx_scan_size(s), .entity = -1};
  read_position(s, &node);
  if (parametric) {
    node.entity = read_key(s);
    skip_reals(s, hx_gmsh_key_dimension(node.entity) % 3); // none in a volume
  }
  HX_APPEND(s->source.report, file->nodes, node);
}

static void read_node_block_4(hx_gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  const int64_t entity = read_key(s), first = file->nodes.count;
  const int parameters = hx_scan_int(s) ? hx_gmsh_key_dimension(entity) : 0;
  for (int64_t left = hx_scan_size(s); left > 0 && hx_scan_ok(s); left--) {
    const hx_gmsh_node node = {.tag = hx_scan_size(s), .entity = entity};
    HX_APPEND(s->source.report, file->nodes, node);
  }
  for (int64_t i = first; i < file->nodes.count; i++) {
    read_position(s, &file->nodes.at[i]);
    skip_reals(s, parameters);
  }
}

static void read_nodes(hx_gmsh_file *file, bool parametric) {
  for (int64_t left = read_head(file); left > 0 && hx_scan_ok(&file->scanner); left--)
    if (file->format == 2) read_node_2(file, parametric);
    else read_node_block_4(file);
}

static hx_gmsh_type read_type(hx_scanner *s) {
  const int32_t number = hx_scan_int(s);
  const hx_gmsh_type type = hx_gmsh_type_of(number);
  if (type.nodes) return type;
  if (hx_gmsh_solid_name(number))
    hx_scan_fail(s, s->last,
                 "the mesh holds %s, and a 3D mesh must be all hexahedra; use Transfinite or Extrude with "
                 "Recombine, or set Mesh.SubdivisionAlgorithm = 2",
                 hx_gmsh_solid_name(number));
  else hx_scan_fail(s, s->last, "element type %d is not a point, line, quadrilateral or hexahedron", number);
  return type;
}

static hx_gmsh_element begin_element(hx_gmsh_file *file) {
  const int64_t tag = hx_scan_size(&file->scanner);
  return (hx_gmsh_element){.tag = tag, .place = file->scanner.last, .first = file->element_nodes.count};
}

static void finish_element(hx_gmsh_file *file, const hx_gmsh_element *element) {
  hx_scanner *s = &file->scanner;
  for (int i = 0; i < element->type.nodes; i++) {
    const int64_t tag = hx_scan_size(s);
    HX_APPEND(s->source.report, file->element_nodes, tag);
  }
  HX_APPEND(s->source.report, file->elements, *element);
}

// The first of an element's numbers is its group, or 0, and the second its entity. The rest are partitions.
static void finish_element_2(hx_gmsh_file *file, hx_gmsh_element *element, int64_t numbers) {
  hx_scanner *s = &file->scanner;
  const int64_t group = hx_gmsh_key(element->type.dimension, numbers > 0 ? hx_scan_int(s) : 0);
  element->entity = hx_gmsh_key(element->type.dimension, numbers > 1 ? hx_scan_int(s) : 0);
  element->label = group;
  skip_ints(s, numbers - 2);
  const hx_pairs *known = &file->groups;
  if (hx_gmsh_key_number(group) && (!known->count || known->at[known->count - 1].key != group))
    HX_APPEND(s->source.report, file->groups, (hx_pair){group, group});
  finish_element(file, element);
}

// Returns how many it read: text has one a line, and binary has runs of one type.
static int64_t read_elements_2(hx_gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  if (!s->binary) {
    hx_gmsh_element element = begin_element(file);
    element.type = read_type(s);
    finish_element_2(file, &element, hx_scan_size(s));
    return 1;
  }
  const hx_gmsh_type type = read_type(s);
  const int64_t count = hx_scan_size(s), numbers = hx_scan_size(s);
  for (int64_t i = 0; i < count && hx_scan_ok(s); i++) {
    hx_gmsh_element element = begin_element(file);
    element.type = type;
    finish_element_2(file, &element, numbers);
  }
  return count;
}

static void read_element_block_4(hx_gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  const int64_t entity = read_key(s);
  const hx_gmsh_type type = read_type(s);
  for (int64_t left = hx_scan_size(s); left > 0 && hx_scan_ok(s); left--) {
    hx_gmsh_element element = begin_element(file);
    element.type = type;
    element.entity = element.label = entity;
    finish_element(file, &element);
  }
}

static void read_elements(hx_gmsh_file *file) {
  int64_t left = read_head(file);
  while (file->format == 2 && left > 0 && hx_scan_ok(&file->scanner)) left -= read_elements_2(file);
  for (; left > 0 && hx_scan_ok(&file->scanner); left--) read_element_block_4(file);
}

// ---- Periodic links

static void read_link(hx_gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  hx_gmsh_link link = {.slave = read_key(s)};
  link.place = s->last;
  link.master = hx_gmsh_key(hx_gmsh_key_dimension(link.slave), hx_scan_int(s));
  int64_t values = 0;
  if (file->format == 4) values = hx_scan_size(s);
  else if (hx_scan_word(s, "Affine")) values = 16;
  link.has_map = values == 16; // 4 x 4, by rows
  for (int i = 0; link.has_map && i < 12; i++, values--) link.map[i / 4][i % 4] = hx_scan_real(s);
  skip_reals(s, values);

  link.pairs.first = file->linked_nodes.count;
  for (int64_t left = hx_scan_size(s); left > 0 && hx_scan_ok(s); left--) {
    // Format 2.2 may give a node that it did not save as a negative number.
    int64_t tags[2];
    for (int i = 0; i < 2; i++) tags[i] = file->format == 2 ? hx_scan_signed(s) : hx_scan_size(s);
    HX_APPEND(s->source.report, file->linked_nodes, (hx_pair){tags[0], tags[1]});
  }
  link.pairs.end = file->linked_nodes.count;
  HX_APPEND(s->source.report, file->links, link);
}

static void read_links(hx_gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  s->raw = s->binary && file->format == 4;
  for (int64_t left = hx_scan_size(s); left > 0 && hx_scan_ok(s); left--) read_link(file);
}

// ---- The file

// False if the section is one to skip.
static bool read_section(hx_gmsh_file *file, const char *name) {
  hx_scanner *s = &file->scanner;
  if (!file->format && !strcmp(name, "NOD"))
    return hx_scan_fail(s, s->last, "Gmsh format 1 is not supported; " CURE_FORMAT);
  if (!file->format && strcmp(name, "MeshFormat") != 0) return false;
  if (!strcmp(name, "MeshFormat")) read_format(file);
  else if (!strcmp(name, "PhysicalNames")) read_names(file);
  else if (!strcmp(name, "Entities") && file->format == 4) read_entities(file, false);
  else if (!strcmp(name, "PartitionedEntities") && file->format == 4) read_entities(file, true);
  else if (!strcmp(name, "Nodes")) read_nodes(file, false);
  else if (!strcmp(name, "ParametricNodes")) read_nodes(file, true);
  else if (!strcmp(name, "Elements")) read_elements(file);
  else if (!strcmp(name, "Periodic")) read_links(file);
  else return false;
  return true;
}

static void sort_nodes(hx_gmsh_file *file) {
  HX_SORT(file->nodes);
  for (int64_t i = 1; i < file->nodes.count; i++) {
    const hx_gmsh_node *node = &file->nodes.at[i], *before = node - 1;
    for (int a = 0; a < 3 && node->tag == before->tag; a++)
      if (node->x[a] != before->x[a])
        hx_scan_fail(&file->scanner, node->place, "node %" PRId64 " is listed twice, at different positions",
                     node->tag);
  }
}

bool hx_gmsh_parse(hx_report *report, const char *path, hx_gmsh_file *file) {
  hx_scanner *s = &file->scanner;
  if (!hx_scan_open(s, report, path)) return false;
  if (s->bytes[s->at] != '$') refuse_other_file(s);
  while (hx_scan_begin_section(s)) hx_scan_end_section(s, !read_section(file, s->section));
  if (!file->format) return hx_scan_fail(s, HX_NOWHERE, "the file has no $MeshFormat; " CURE_FORMAT);
  if (!hx_ok(report)) return false;
  sort_nodes(file);
  HX_SORT(file->elements);
  hx_pairs_settle(&file->names);
  hx_pairs_settle(&file->groups);
  hx_pairs_settle(&file->bounds);
  hx_pairs_settle(&file->parents);
  return hx_ok(report);
}

void hx_gmsh_clear(hx_gmsh_file *file) {
  void *arrays[] = {file->scanner.bytes, file->nodes.at,        file->elements.at, file->element_nodes.at,
                    file->links.at,      file->linked_nodes.at, file->names.at,    file->groups.at,
                    file->bounds.at,     file->parents.at};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) hx_free(arrays[i]);
}

int64_t hx_gmsh_find_node(const hx_gmsh_file *file, int64_t tag) {
  const hx_gmsh_node *nodes = file->nodes.at;
  if (!file->nodes.count || tag < nodes[0].tag) return -1;
  int64_t i = tag - nodes[0].tag; // right when the tags are consecutive, as they mostly are
  if (i >= file->nodes.count || nodes[i].tag != tag) i = HX_SEEK(file->nodes, tag);
  return i < file->nodes.count && nodes[i].tag == tag ? i : -1;
}
