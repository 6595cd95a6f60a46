// libFuzzer's target for the language of forms. Any text gives a refusal that names its line, or a form whose
// every statement lowers, for every purpose, or is refused likewise.
#include "form/lower.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void expect_clear(const hx_report *report, bool has_result) {
  if (hx_ok(report)
          ? has_result
          : !has_result && report->status == HX_ERROR_ARGUMENT && !strncmp(report->message, "line ", 5))
    return;
  fprintf(stderr, "the message was: %s\n", report->message);
  abort();
}

static void lower(const hx_script *script, hx_request request) {
  hx_report report = {0};
  hx_lowered lowered = hx_script_lower(&report, script, request);
  expect_clear(&report, lowered.program);
  hx_lowered_clear(&lowered);
}

// The length picks the dimension and the rest, so that any form is a seed.
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  char *text = strndup(size ? (const char *)bytes : "", size);
  if (!text) abort();
  hx_report report = {0};
  const hx_script_options options = {
      .dimension = 1 + (int)(size % 3), .degree = 2, .precision = size % 2 ? HX_F32 : HX_F64};
  hx_script *script = hx_script_parse(&report, text, options);
  free(text);
  expect_clear(&report, script);

  for (int s = 0; script && s < script->statement_count; s++) {
    const hx_statement *statement = &script->statements[s];
    if (statement->kind < HX_STATEMENT_RESIDUAL) continue;
    const bool is_residual = statement->kind <= HX_STATEMENT_ENERGY;
    lower(script,
          (hx_request){.purpose = is_residual ? (hx_purpose)(size / 6 % HX_FOR_VALUES) : HX_FOR_VALUES,
                       .count = 1,
                       .statements = &s,
                       .is_on_faces = statement->place != 0,
                       .is_trace = size % 5 == 0});
  }
  hx_script_free(script);
  return 0;
}
