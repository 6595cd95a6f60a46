// The versions, and the names of statuses.
#include "hexact/common.h"

const char *hx_version(void) { return HX_VERSION; }
int hx_arithmetic_version(void) { return HX_ARITHMETIC_VERSION; }

const char *hx_status_name(hx_status status) {
  switch (status) {
  case HX_SUCCESS: return "success";
  case HX_ERROR_ARGUMENT: return "bad argument";
  case HX_ERROR_MEMORY: return "out of memory";
  case HX_ERROR_BACKEND: return "back end not available";
  case HX_ERROR_DEVICE: return "device failure";
  case HX_ERROR_FILE: return "file failure";
  case HX_ERROR_MESH: return "bad mesh";
  case HX_ERROR_MISMATCH: return "bits differ from ref";
  case HX_ERROR_CALLBACK: return "callback failure";
  case HX_ERROR_COMMUNICATION: return "communication failure";
  case HX_NOT_CONVERGED: return "not converged";
  case HX_INDEFINITE: return "not positive definite";
  case HX_NOT_FINITE: return "not finite";
  }
  return "unknown status";
}
