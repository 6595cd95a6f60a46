// hx_mesh_read: hands a file to its reader, and partitions the mesh.
#include "mesh/gmsh/reader.h"

#include <locale.h>

// The "C" locale, for this thread alone, makes a point the decimal mark whatever the program has set.
static hx_mesh *read_in_c_locale(hx_context *context, const char *path) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain) {
    hx_fail(&context->report, HX_ERROR_MEMORY, "out of host memory: cannot make a locale");
    return NULL;
  }
  locale_t callers = uselocale(plain);
  hx_mesh *mesh = hx_gmsh_read(context, path);
  uselocale(callers);
  freelocale(plain);
  return mesh;
}

hx_status hx_mesh_read(hx_context *context, const char *path, hx_mesh **mesh) {
  hx_call call;
  if (hx_begin_together(&call, context, __func__) && HX_GIVEN(call.report, path) &&
      HX_GIVEN(call.report, mesh)) {
    hx_mesh *made = read_in_c_locale(context, path);
    if (made && context->transport) hx_mesh_partition(&call, made);
    if (hx_object_finish_together(&call, made)) *mesh = made;
  }
  return hx_end(&call);
}
