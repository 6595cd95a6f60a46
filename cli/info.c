// hexact info: the versions, and the state of each back end.
#include "cli.h"

#include <stdio.h>

static const char help[] = "Usage: hexact info [--json]\n\n"
                           "Lists the back ends that are present, and says why each other one is not.\n"
                           "Results have the same bits wherever the arithmetic version is the same.\n\n"
                           "  --json   print one JSON object for each back end\n";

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

int info_command(int argc, char **argv) {
  static const struct option options[] = {
      {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {0}};
  bool json = false;
  while (next_option(argc, argv, options, help) == 'j') json = true;
  only_operand(argc, argv, NULL);

  if (!json) printf("hexact %s, arithmetic version %d\n", hx_version(), hx_arithmetic_version());
  for (int i = 0; hx_backend_name(i); i++) report_backend(hx_backend_name(i), json);
  return 0;
}
