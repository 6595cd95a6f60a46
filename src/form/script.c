#include "form/syntax.h"

hx_script *hx_script_parse(hx_report *report, const char *text, hx_script_options options) {
  hx_script *script = hx_allocate(report, 1, sizeof *script);
  if (!script) return NULL;
  script->options = options;
  script->syntax = hx_allocate(report, 1, sizeof *script->syntax);
  if (hx_ok(report)) script->syntax->prefix = options.prefix;
  if (hx_ok(report)) hx_tokenize(report, script->syntax, text);
  if (hx_ok(report)) hx_parse_statements(report, script);
  if (hx_ok(report)) hx_check_statements(report, script);
  if (hx_ok(report)) return script;
  hx_script_free(script);
  return NULL;
}

static void free_syntax(hx_syntax *syntax) {
  if (!syntax) return;
  hx_free(syntax->text);
  hx_free(syntax->words);
  hx_free(syntax->tokens);
  hx_free(syntax->steps);
  hx_free(syntax->wordings);
  hx_free(syntax->groups);
  hx_free(syntax);
}

void hx_script_free(hx_script *script) {
  if (!script) return;
  for (int item = 0; item < script->item_count; item++) hx_free(script->items[item].values);
  hx_free(script->items);
  hx_free(script->statements);
  hx_free(script->places);
  hx_free(script->insides);
  free_syntax(script->syntax);
  hx_free(script);
}
