// libFuzzer's target for the readers of meshes. Any bytes give a refusal that names the file, or a mesh that
// works.
#define _GNU_SOURCE // memfd_create
#include <hexact.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static hx_context *context;

static void expect(bool condition) {
  if (condition) return;
  fprintf(stderr, "the last message was: %s\n", hx_context_message(context));
  abort();
}

// Degree 3 is the least at which the nodes of an edge have an order.
static void use(hx_mesh *mesh) {
  hx_space *space = NULL;
  expect(hx_space_create(mesh, &(hx_space_options){.degree = 3, .points = 1}, &space) == HX_SUCCESS);
  const hx_restriction *restriction = hx_space_restriction(space);
  const int64_t nodes = hx_space_nodes(space);
  bool *marks = calloc((size_t)nodes, sizeof *marks);
  expect(marks);
  for (int64_t i = 0; i < hx_restriction_elements(restriction) * hx_restriction_element_nodes(restriction);
       i++)
    marks[hx_restriction_offsets(restriction)[i]] = true;
  expect(!memchr(marks, false, (size_t)nodes));

  expect(hx_space_mark(space, NULL, marks) == HX_SUCCESS);
  static const char *const groups[] = {"1", "2", "wall", "W"};
  for (int n = 0; n < 4; n++) expect(hx_space_mark(space, groups[n], marks) <= HX_ERROR_ARGUMENT);
  free(marks);
  hx_release(space);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  if (!context) expect(hx_context_create("cpu", &context) == HX_SUCCESS);
  const int file = memfd_create("mesh", 0);
  expect(file >= 0 && write(file, bytes, size) == (ssize_t)size);
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);

  hx_mesh *mesh = NULL;
  const hx_status status = hx_mesh_read(context, path, &mesh);
  if (status == HX_SUCCESS) use(mesh);
  else expect(status == HX_ERROR_MESH && !mesh && strstr(hx_context_message(context), path));
  hx_release(mesh);
  close(file);
  return 0;
}
