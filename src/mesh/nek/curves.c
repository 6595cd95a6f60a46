// The curved sides of a .re2 file, with the meaning that Nek5000's core/genxyz.f gives them:
//
//     m   an edge is the parabola through a midside node
//     C   one of the edges 1 to 8 is an arc in x and y, with z linear; it bulges outwards if its radius is
//     positive s   a face lies on a sphere, and its edges on great circles
//
// Each edge and face is shaped once, in the first element that has it, and the others copy its nodes. So the
// geometry is watertight, also where only one of them lists a curve. What no record shapes is the
// transfinite interpolant of its rim.
#include "mesh/nek/reader.h"

#include "form/program.h"

#include <inttypes.h>
#include <string.h>

#define ARC_TOLERANCE 1e-8 // of the radius
enum { HIGHEST_ORDER = 10 };

// With the chord m + u h for u in [-1,1], an arc that turns by 2 phi is
//
//     m + h sin(u phi) / sin(phi) + sag sin((1 + u) phi / 2) sin((1 - u) phi / 2) / sin^2(phi / 2)
//
// in which a large radius cancels nothing. The parabola is its limit at phi = 0.
typedef struct {
  const hx_nek_record *record;
  hx_patch edge;
  double phi;
  hx_xyz sag;
} curve;

typedef struct {
  const hx_nek_file *file;
  hx_report *report;
  hx_program *sine, *angle; // sin(x) and atan2(y, x), with the same bits on every machine
  HX_LIST(curve) curves;

  const hx_geometry *geometry;
  double *coordinates;
  hx_incidence incidence;
  uint32_t *shaped; // [element]: the bits of the parts that a record has shaped
} shaper;

static hx_program *make_function(hx_report *report, hx_operation function) {
  hx_builder *b = hx_builder_create(report, HX_F64);
  if (!b) return NULL;
  const hx_wire first = hx_variable(b, 0), second = function == HX_OP_ATAN2 ? hx_variable(b, 1) : HX_ZERO;
  hx_program *program = hx_finish(b, 1, (hx_wire[]){hx_binary(b, function, first, second)});
  hx_builder_release(b);
  return program;
}

static double evaluate(const shaper *s, const hx_program *function, double first, double second) {
  double value = 0;
  if (hx_ok(s->report)) hx_program_evaluate(s->report, function, (double[]){first, second}, &value);
  return value;
}

static double sine(const shaper *s, double x) { return evaluate(s, s->sine, x, 0); }

static hx_xyz scaled(double factor, hx_xyz x) { return hx_xyz_step((hx_xyz){0}, factor, x); }

// ---- From records to curves

// Edges 0 to 7 go round the bottom and then the top, and 8 to 11 rise.
static hx_patch edge_of(const hx_nek_record *record) {
  const int k = record->side, from = hx_nek_corner(k < 8 ? k : k - 8);
  const int to = hx_nek_corner(k < 8 ? (k & 4) | ((k + 1) & 3) : k - 4);
  return (hx_patch){.element = record->element, .origin = (uint8_t)from, .axis = {(uint8_t)(from ^ to)}};
}

static hx_xyz half_chord(const shaper *s, hx_patch edge) {
  return scaled(0.5, hx_xyz_minus(hx_nek_position(s->file, edge, 1), hx_nek_position(s->file, edge, 0)));
}

// From a point to the middle of the chord.
static hx_xyz to_middle(const shaper *s, hx_xyz from, hx_patch edge) {
  return hx_xyz_step(hx_xyz_minus(hx_nek_position(s->file, edge, 0), from), 1, half_chord(s, edge));
}

// The centre is `depth` behind a chord of length 2 h, against the direction.
static void add_arc(shaper *s, const hx_nek_record *record, hx_patch edge, double h, double depth,
                    hx_xyz direction) {
  const double radius = sqrt(depth * depth + h * h), phi = evaluate(s, s->angle, h, depth);
  HX_APPEND(s->report, s->curves,
            (curve){record, edge, phi, scaled(h * h / (radius + depth), hx_xyz_unit(direction))});
}

static void add_circle(shaper *s, const hx_nek_record *record) {
  const hx_patch edge = edge_of(record);
  const hx_xyz half = half_chord(s, edge), outwards = {{half.at[1], -half.at[0], 0}};
  const double h = hx_xyz_length(outwards), radius = fabs(record->values[0]);
  if (!(h > 0 && radius >= (1 - 1e-6) * h))
    hx_refuse_mesh(&s->file->source, record->place,
                   "side %d of element %d is an arc of radius %g, but its ends are %g apart in x and y",
                   record->side + 1, record->element + 1, radius, 2 * h);
  else
    add_arc(s, record, edge, h, sqrt(fmax(radius - h, 0) * (radius + h)),
            scaled(copysign(1, record->values[0]), outwards));
}

static void add_sphere(shaper *s, const hx_nek_record *record) {
  if (s->file->dimension < 3 || record->side >= 6) {
    hx_refuse_mesh(&s->file->source, record->place,
                   "side %d of element %d is to lie on a sphere, but is not a face of a hexahedron",
                   record->side + 1, record->element + 1);
    return;
  }
  const hx_patch face = hx_nek_face(3, record->element, record->side);
  const hx_xyz centre = hx_xyz_of(record->values);
  for (int c = 0; c < 4; c++) {
    const double radius = record->values[3],
                 distance = hx_xyz_distance(hx_nek_position(s->file, face, c), centre);
    if (!(fabs(distance - radius) <= 1e-3 * radius))
      hx_refuse_mesh(
          &s->file->source, record->place,
          "face %d of element %d is to lie on a sphere of radius %g, but a corner is %g from the centre",
          record->side + 1, record->element + 1, radius, distance);
    const hx_patch edge = {.element = face.element,
                           .origin = (uint8_t)hx_patch_corner(face, c),
                           .axis = {face.axis[c == 1 || c == 2]}};
    const hx_xyz outwards = to_middle(s, centre, edge);
    add_arc(s, record, edge, hx_xyz_length(half_chord(s, edge)), hx_xyz_length(outwards), outwards);
  }
}

static void add_parabola(shaper *s, const hx_nek_record *record) {
  const hx_patch edge = edge_of(record);
  hx_xyz node = hx_xyz_of(record->values);
  if (s->file->dimension < 3) node.at[2] = 0;
  HX_APPEND(s->report, s->curves, (curve){record, edge, 0, scaled(-1, to_middle(s, node, edge))});
}

static bool is_known(const hx_nek_record *record) {
  return *record->code == 'C' ? record->side < 8 : strchr("sm", *record->code) != NULL; // or it is blank
}

// Spheres come first and midside nodes last, since the first curve of an edge is the one that counts.
static bool list_curves(shaper *s, hx_context *context) {
  const hx_nek_file *file = s->file;
  const hx_nek_record *unknown = NULL;
  for (const char *kind = "sCm"; *kind; kind++)
    for (int64_t i = 0; i < file->curves.count && hx_ok(s->report); i++) {
      const hx_nek_record *record = &file->curves.at[i];
      if (*record->code == 'e')
        return hx_refuse_mesh(
            &file->source, record->place,
            "side %d of element %d is a general surface, of type e, which is not supported; "
            "save the mesh with midside nodes",
            record->side + 1, record->element + 1);
      if (!is_known(record)) unknown = unknown ? unknown : record;
      else if (*record->code == *kind)
        (*kind == 's' ? add_sphere : *kind == 'C' ? add_circle : add_parabola)(s, record);
    }
  if (unknown && hx_ok(s->report))
    hx_warn(context,
            "%s: side %d of element %d has a curve of type %s, which Nek does not know on such a side. All "
            "like it "
            "are left straight, as in Nek",
            file->source.name, unknown->side + 1, unknown->element + 1, unknown->code);
  return hx_ok(s->report);
}

// At order p, evenly spaced nodes miss an arc of angle theta by at most (theta / p)^(p + 1) / (4 (p + 1)).
static int choose_order(const shaper *s) {
  double theta = 0;
  for (int64_t i = 0; i < s->curves.count; i++) theta = fmax(theta, 2 * s->curves.at[i].phi);
  int order = s->curves.count ? 2 : 1;
  for (; order < HIGHEST_ORDER; order++) {
    double error = 0.25 / (order + 1);
    for (int i = 0; i <= order; i++) error *= theta / order;
    if (error <= ARC_TOLERANCE) break;
  }
  return order;
}

// ---- Nodes

static hx_walk walk_of(const shaper *s, hx_patch patch) {
  return hx_patch_walk(patch, s->geometry->dimension, s->geometry->order, true);
}

static hx_xyz node_at(const shaper *s, const hx_walk *walk, int i, int j, int k) {
  return hx_geometry_node(s->geometry, hx_walk_at(walk, i, j, k));
}

static void set_node(const shaper *s, int64_t place, hx_xyz x) {
  const hx_geometry *g = s->geometry;
  const int64_t plane = g->elements * hx_power(g->order + 1, g->dimension);
  for (int a = 0; a < g->dimension; a++) s->coordinates[a * plane + place] = x.at[a];
}

// The same nodes, in the first element that has them.
static hx_patch first_holder(const shaper *s, hx_patch patch) {
  int32_t vertices[8];
  hx_patch first = patch;
  hx_patch_find(&s->incidence, hx_patch_vertices(&s->incidence, patch, vertices), vertices, 0, &first);
  return first;
}

// An element's parts are the points of a grid of 3^d, in which 1 stands for an axis that the part spans.
static uint32_t bit_of(hx_patch part) {
  const int axes = hx_patch_axes(part);
  return 1U << (hx_axes_stride(axes, 3) + 2 * hx_axes_stride(part.origin & ~axes, 3));
}

// Marks a part as shaped, and returns whether it was.
static bool claim(const shaper *s, hx_patch part) {
  const bool was_shaped = s->shaped[part.element] & bit_of(part);
  s->shaped[part.element] |= bit_of(part);
  return was_shaped;
}

static hx_xyz curve_node(const shaper *s, const curve *c, int i) {
  const double u = (double)(2 * i - s->geometry->order) / s->geometry->order;
  double along = u, across = (1 + u) * (1 - u);
  if (c->phi > 1e-8) {
    const double half = sine(s, c->phi / 2);
    along = sine(s, u * c->phi) / sine(s, c->phi);
    across = sine(s, (1 + u) * c->phi / 2) * sine(s, (1 - u) * c->phi / 2) / (half * half);
  }
  const hx_xyz start = hx_nek_position(s->file, c->edge, 0), h = half_chord(s, c->edge);
  hx_xyz x = hx_xyz_step(start, 1, hx_xyz_step(scaled(1 + along, h), across, c->sag));
  if (*c->record->code == 'C') x.at[2] = start.at[2] + (1 + u) * h.at[2];
  return x;
}

static void shape_edges(const shaper *s, hx_context *context) {
  const int order = s->geometry->order;
  const hx_nek_record *example = NULL;
  int64_t misfits = 0;
  for (int64_t n = 0; n < s->curves.count; n++) {
    const curve *c = &s->curves.at[n];
    const hx_patch edge = first_holder(s, c->edge);
    const hx_walk walk = walk_of(s, edge);
    if (!claim(s, edge)) {
      for (int i = 1; i < order; i++) set_node(s, hx_walk_at(&walk, i, 0, 0), curve_node(s, c, i));
      continue;
    }
    const double gap = hx_xyz_distance(curve_node(s, c, order / 2), node_at(s, &walk, order / 2, 0, 0));
    if (gap > 0.02 * hx_xyz_length(half_chord(s, c->edge)) && !misfits++) example = c->record;
  }
  if (example && hx_ok(s->report))
    hx_warn(context,
            "%s: side %d of element %d has an edge to which another record gives another curve, more than a "
            "hundredth of its length away (edges like this: %" PRId64 "). The other is used in all its cells",
            s->file->source.name, example->side + 1, example->element + 1, misfits);
}

// A node lies where the great circles through the ends of its row and of its column cross. Its distance from
// the centre follows the corners', which rounding may have left off the sphere.
static void shape_sphere(const shaper *s, hx_patch face, hx_xyz centre) {
  const int p = s->geometry->order;
  const hx_walk walk = walk_of(s, face);
  for (int j = 1; j < p; j++)
    for (int i = 1; i < p; i++) {
      const int ends[4][2] = {{0, j}, {p, j}, {i, 0}, {i, p}};
      hx_xyz rays[4];
      double radius = 0;
      for (int c = 0; c < 4; c++) {
        rays[c] = hx_xyz_unit(hx_xyz_minus(node_at(s, &walk, ends[c][0], ends[c][1], 0), centre));
        radius += (c & 1 ? i : p - i) * (c & 2 ? j : p - j) *
                  hx_xyz_distance(hx_nek_position(s->file, face, c), centre);
      }
      const hx_xyz ray =
          hx_xyz_unit(hx_xyz_cross(hx_xyz_cross(rays[0], rays[1]), hx_xyz_cross(rays[2], rays[3])));
      radius = copysign(radius / (p * p), hx_xyz_dot(ray, hx_xyz_step(rays[0], 1, rays[1])));
      set_node(s, hx_walk_at(&walk, i, j, 0), hx_xyz_step(centre, radius, ray));
    }
}

// Gordon and Hall's interpolant: the sum, with alternating signs, of the linear blends along each set of
// axes. It is taken about the first node, so that a constant coordinate stays so.
static hx_xyz blend_rim(const shaper *s, const hx_walk *walk, int dimension, const int index[3]) {
  const int p = s->geometry->order;
  const hx_xyz first = node_at(s, walk, 0, 0, 0);
  hx_xyz sum = {0};
  for (int axes = 1; axes < 1 << dimension; axes++)
    for (int ends = 0; ends <= axes; ends++) {
      if (ends & ~axes) continue;
      int at[3] = {index[0], index[1], index[2]};
      double weight = -1;
      for (int a = 0; a < 3; a++) {
        if (!(axes >> a & 1)) continue;
        at[a] = ends >> a & 1 ? p : 0;
        weight *= -(double)(at[a] ? index[a] : p - index[a]) / p;
      }
      sum = hx_xyz_step(sum, weight, hx_xyz_minus(node_at(s, walk, at[0], at[1], at[2]), first));
    }
  return hx_xyz_step(first, 1, sum);
}

static void complete_part(const shaper *s, hx_patch part) {
  const int m = hx_patch_dimension(part), p = s->geometry->order;
  const hx_patch first = m < s->geometry->dimension ? first_holder(s, part) : part;
  const bool is_copy = first.element < part.element;
  if (!is_copy && claim(s, part)) return;
  const hx_walk to = walk_of(s, part), from = walk_of(s, first);
  for (int k = m > 2; k < (m > 2 ? p : 1); k++)
    for (int j = m > 1; j < (m > 1 ? p : 1); j++)
      for (int i = 1; i < p; i++)
        set_node(s, hx_walk_at(&to, i, j, k),
                 is_copy ? node_at(s, &from, i, j, k) : blend_rim(s, &to, m, (int[]){i, j, k}));
}

// Of every element, those of one dimension.
static void complete_parts(const shaper *s, int dimension) {
  const int corners = 1 << s->geometry->dimension;
  for (int64_t e = 0; e < s->geometry->elements; e++)
    for (int axes = 1; axes < corners; axes++)
      for (int origin = 0; __builtin_popcount(axes) == dimension && origin < corners; origin++)
        if (!(origin & axes)) complete_part(s, hx_patch_spanning(e, origin, axes));
}

static void shape_parts(const shaper *s, hx_context *context) {
  shape_edges(s, context);
  complete_parts(s, 1);
  for (int64_t i = 0; i < s->file->curves.count; i++) {
    const hx_nek_record *record = &s->file->curves.at[i];
    if (*record->code != 's') continue;
    const hx_patch face = first_holder(s, hx_nek_face(3, record->element, record->side));
    if (!claim(s, face)) shape_sphere(s, face, hx_xyz_of(record->values));
  }
  for (int m = 2; m <= s->geometry->dimension; m++) complete_parts(s, m);
}

static void fill_cells(shaper *s, hx_context *context, hx_mesh_builder *b) {
  const hx_nek_file *file = s->file;
  const int d = file->dimension;
  s->geometry = &b->mesh->geometry;
  s->coordinates = b->coordinates;
  for (int64_t e = 0; e < file->elements; e++) {
    b->mesh->tags[e] = e + 1;
    for (int c = 0; c < 1 << d; c++)
      set_node(s, walk_of(s, hx_patch_spanning(e, c, 0)).first, file->corners.at[(e << d) + c]);
  }
  if (s->geometry->order == 1) return;
  s->shaped = hx_allocate(s->report, file->elements, sizeof *s->shaped);
  if (s->shaped &&
      hx_incidence_build(s->report, d, file->elements, b->vertices, b->mesh->vertex_count, &s->incidence))
    shape_parts(s, context);
  hx_incidence_clear(&s->incidence);
  hx_free(s->shaped);
}

bool hx_nek_make_cells(const hx_nek_file *file, const int32_t *vertices, int64_t vertex_count,
                       hx_context *context, hx_mesh_builder *b) {
  shaper s = {.file = file, .report = &context->report};
  if (file->curves.count) {
    s.sine = make_function(s.report, HX_OP_SIN);
    s.angle = make_function(s.report, HX_OP_ATAN2);
  }
  if (list_curves(&s, context) &&
      hx_build_begin(
          b, context,
          (hx_mesh_info){.elements = file->elements, .dimension = file->dimension, .order = choose_order(&s)},
          HX_SPACING_UNIFORM)) {
    memcpy(b->vertices, vertices, (size_t)file->corners.count * sizeof *vertices);
    b->mesh->vertex_count = vertex_count;
    fill_cells(&s, context, b);
  }
  hx_free(s.curves.at);
  hx_free(s.sine);
  hx_free(s.angle);
  return hx_ok(s.report);
}
