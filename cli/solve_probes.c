// hexact solve --probe.
#include "solve.h"

#include <math.h>
#include <stdlib.h>

// As in a form, the coordinates that a mesh lacks are 0. Returns whether the text is such a point.
static bool parse_point(const char *text, int dimension, double *point) {
  for (int axis = 0; axis < 3; axis++) {
    char *end = NULL;
    const double x = strtod(text, &end);
    if (end == text || !isfinite(x) || (axis >= dimension && x != 0)) return false;
    if (axis < dimension) point[axis] = x;
    if (*end != ',') return !*end && axis + 1 >= dimension;
    text = end + 1;
  }
  return false;
}

hx_probes *find_probes(const domain *d) {
  const text_list texts = d->request->probes;
  if (texts.count == 0) return NULL;
  const int dimension = d->info.dimension;
  double *points = allocate(texts.count * dimension, sizeof *points);
  for (int p = 0; p < texts.count; p++)
    if (!parse_point(texts.items[p], dimension, points + p * dimension))
      refuse("--probe must be %.*s on a %dD mesh, in finite numbers, not '%s'", 2 * dimension - 1, "X,Y,Z",
             dimension, texts.items[p]);
  hx_probes *probes = NULL;
  require(d->context,
          hx_probes_create(d->space, &(hx_probe_options){texts.count, .points = points}, &probes));
  relay_warnings(d->context);
  free(points);
  return probes;
}

tensor *read_probes(const domain *d, hx_form_item unknown, hx_vector *u) {
  const int count = d->request->probes.count;
  if (count == 0) return NULL;
  const int components = unknown.extents[0] * unknown.extents[1];
  hx_vector *part = new_view(d->context, u, unknown.start, components * d->nodes),
            *out = new_vector(d->context, d->request->precision, (int64_t)components * count);
  require(d->context, hx_probes_evaluate(d->probes, part, out, NULL));
  double *values = read_doubles(d->context, out);
  tensor *readings = allocate(count, sizeof *readings + components * sizeof(double)); // the values follow
  unknown.length = components;
  for (int p = 0; p < count; p++) {
    unknown.name = d->request->probes.items[p];
    readings[p].item = unknown;
    if (hx_probes_elements(d->probes)[p] < 0) continue;
    readings[p].values = (double *)(readings + count) + (int64_t)p * components;
    for (int64_t c = 0; c < components; c++) readings[p].values[c] = values[c * count + p];
  }
  free(values);
  hx_release(out);
  hx_release(part);
  return readings;
}
