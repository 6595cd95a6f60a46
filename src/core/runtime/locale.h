// The "C" locale, for this thread alone, makes a point the decimal mark whatever the program has set.
#ifndef HX_CORE_RUNTIME_LOCALE_H
#define HX_CORE_RUNTIME_LOCALE_H

#include "core/runtime/report.h"

#include <locale.h>

typedef struct {
  locale_t plain, callers;
} hx_plain_locale;

// False after a failure, and then there is nothing to leave.
static inline bool hx_enter_plain_locale(hx_report *report, hx_plain_locale *locale) {
  locale->plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (locale->plain) locale->callers = uselocale(locale->plain);
  else hx_fail(report, HX_ERROR_MEMORY, "out of host memory: cannot make a locale");
  return locale->plain;
}

static inline void hx_leave_plain_locale(hx_plain_locale locale) {
  uselocale(locale.callers);
  freelocale(locale.plain);
}

#endif
