// hx_mesh_read: hands a file to its reader, on the first rank, and deals the mesh out.
#include "core/runtime/locale.h"
#include "mesh/gmsh/reader.h"
#include "mesh/nek/reader.h"

#include <string.h>

// The first byte tells the formats apart. The file is opened once, so it may be a pipe.
static hx_mesh *read_file(hx_context *context, const char *path) {
  const hx_source source = hx_source_named(&context->report, path);
  FILE *stream = fopen(path, "rb");
  if (!stream) {
    hx_fail_to_read(&source);
    return NULL;
  }
  const char *suffix = strrchr(path, '.');
  const int first = getc(stream);
  if (first != EOF) ungetc(first, stream);
  hx_mesh *mesh = NULL;
  if (ferror(stream)) hx_fail_to_read(&source);
  else if (first == '#') mesh = hx_nek_read(context, path, stream);
  else if (first != '$' && suffix && strcmp(suffix, ".rea") == 0)
    hx_refuse_mesh(&source, HX_NOWHERE,
                   "a .rea file is not read; make a .re2 file of it with Nek's reatore2");
  else mesh = hx_gmsh_read(context, path, stream);
  fclose(stream);
  return mesh;
}

static hx_mesh *read_in_c_locale(hx_call *call, const void *path) {
  hx_plain_locale locale;
  if (!hx_enter_plain_locale(call->report, &locale)) return NULL;
  hx_mesh *mesh = read_file(call->context, path);
  hx_leave_plain_locale(locale);
  return mesh;
}

hx_status hx_mesh_read(hx_context *context, const char *path, hx_mesh **mesh) {
  hx_call call;
  if (hx_begin_together(&call, context, __func__) && HX_GIVEN(call.report, path) &&
      HX_GIVEN(call.report, mesh)) {
    hx_mesh *made = hx_mesh_make_and_deal(&call, read_in_c_locale, path);
    if (made) *mesh = made;
  }
  return hx_end(&call);
}
