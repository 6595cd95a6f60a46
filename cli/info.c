// hexact info: the versions and the state of each back end, or what a mesh holds.
#include "mesh.h"

#include <stdio.h>
#include <stdlib.h>

static const char help[] =
    "Usage: hexact info [--json]\n"
    "       hexact info MESH [OPTIONS]\n\n"
    "Lists the back ends that are present, and says why each other one is not.\n"
    "Results have the same bits wherever the arithmetic version is the same.\n\n"
    "With a MESH, it gives its cells, order, bounding box, pieces, groups and warnings instead.\n\n" MESH_HELP
    "\n"
    "  --json                    print one JSON object for each back end, or one for the mesh\n";

static void report_backend(const char *name, bool json) {
  hx_context *context = NULL;
  const hx_status status = hx_context_create(name, &context);
  if (!context) require(context, status);
  relay_warnings(context);
  const bool available = status == HX_SUCCESS;
  const char *text = available ? hx_context_description(context) : hx_context_message(context);
  record out = {.json = json};
  if (json) {
    put_text(&out, "backend", name);
    put_truth(&out, "available", available);
    put_text(&out, "reason", available ? "" : text);
    put_text(&out, "description", available ? text : "");
    put_text(&out, "version", hx_version());
    put_integer(&out, "arithmetic_version", hx_arithmetic_version());
  } else {
    printf("  %-6s%-9s%s", name, available ? "present" : "missing", text);
  }
  end_record(&out);
  hx_release(context);
}

static void report_mesh(const mesh_request *request, bool json) {
  join_ranks();
  hx_context *context = open_context();
  hx_mesh *mesh = open_mesh(context, request, DEFAULT_DEGREE, 0);
  hx_mesh_info info;
  require(context, hx_mesh_get_info(mesh, &info));
  hx_mesh_group *groups = allocate(info.groups, sizeof *groups);
  for (int64_t g = 0; g < info.groups; g++) require(context, hx_mesh_get_group(mesh, g, &groups[g]));

  record out = {.json = json};
  put_text(&out, "mesh", request->name);
  put_integer(&out, "dimension", info.dimension);
  put_integer(&out, "cells", info.elements);
  put_integer(&out, "order", info.order);
  put_reals(&out, "lower", info.lower, info.dimension);
  put_reals(&out, "upper", info.upper, info.dimension);
  put_truth(&out, "periodic", info.periodic);
  put_integer(&out, "pieces", info.pieces);
  put_groups(&out, "groups", groups, info.groups);
  put_warnings(&out);
  end_record(&out);
  free(groups);
  hx_release(mesh);
  hx_release(context);
}

int info_command(int argc, char **argv) {
  static const struct option options[] = {
      MESH_OPTIONS, {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {0}};
  bool json = false, is_of_mesh = false;
  mesh_request request = {0};
  for (int option; (option = next_option(argc, argv, options, help)) != -1; is_of_mesh |= option != 'j')
    if (option == 'j') json = true;
    else parse_mesh_option(option, &request);
  if (is_of_mesh || optind < argc) {
    request.name = only_operand(argc, argv, "a MESH");
    report_mesh(&request, json);
    return 0;
  }

  if (!json) printf("hexact %s, arithmetic version %d\n", hx_version(), hx_arithmetic_version());
  for (int i = 0; hx_backend_name(i); i++) report_backend(hx_backend_name(i), json);
  return 0;
}
