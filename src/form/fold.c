// The interpreter's arithmetic, for constants. Compiled once per precision.
#include "form/builder.h"
#include "point/operations.h"

double HX_TYPED(hx_fold)(hx_operation operation, const double operands[3]) {
  return (double)hx_operate(operation, (real)operands[0], (real)operands[1], (real)operands[2]);
}
