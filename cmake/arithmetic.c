// Compiles only where floating point is IEEE's.
#include <float.h>

#if defined __FAST_MATH__ || __FINITE_MATH_ONLY__ || defined __ASSOCIATIVE_MATH__ ||                         \
    defined __RECIPROCAL_MATH__
#error "fast math cannot be turned off"
#endif
#if FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD != 16
#error "expressions are evaluated in a wider type; leave out -mfpmath=387"
#endif
_Static_assert(sizeof 0.1 == sizeof(double), "constants are floats; leave out -fsingle-precision-constant");

int main(void) { return 0; }
