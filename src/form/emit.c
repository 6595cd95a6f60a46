#include "form/emit.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// A constant is written as its bits, which no locale and no compiler's rounding can change.
static uint64_t bits_of(hx_precision precision, double value) {
  const float narrow = (float)value;
  uint64_t bits = 0;
  uint32_t narrow_bits = 0;
  memcpy(&bits, &value, sizeof bits);
  memcpy(&narrow_bits, &narrow, sizeof narrow_bits);
  return precision == HX_F64 ? bits : narrow_bits;
}

// The operation's value is the very text that the interpreter was compiled from.
static char *emit_operation(char *text, const hx_instruction *now) {
#define SPELLING(name, operands, value) [HX_OP_##name] = {operands, #value},
  static const struct {
    int operands;
    const char *value;
  } spellings[] = { HX_OPERATIONS(SPELLING) };
  text = stpcpy(text, "{ const hx_value ");
  for (int n = 0; n < spellings[now->operation].operands; n++)
    text += sprintf(text, "%s%c = r%d", n ? ", " : "", 'a' + n, now->from[n]);
  return text + sprintf(text, "; r%d = %s; }\n", now->to, spellings[now->operation].value);
}

char *hx_emit(char *text, hx_precision precision, const hx_code *code) {
  for (int r = 0; r < code->registers; r++) text += sprintf(text, "hx_value r%d;\n", r);
  for (const hx_instruction *now = code->host; now < code->host + code->length; now++)
    if (now->operation == HX_OP_CONSTANT)
      text +=
          sprintf(text, "r%d = hx_splat_bits(0x%" PRIx64 "U);\n", now->to, bits_of(precision, now->constant));
    else if (now->operation == HX_OP_LOAD)
      text += sprintf(text, "r%d = HX_LOAD(%d, %d);\n", now->to, now->array, now->plane);
    else if (now->operation == HX_OP_STORE)
      text += sprintf(text, "HX_STORE(%d, %d, r%d);\n", now->array, now->plane, now->from[0]);
    else text = emit_operation(text, now);
  return text;
}
