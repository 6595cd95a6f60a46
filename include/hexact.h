// hexact: high-order finite and spectral element kernels that return the same bits on every back end.
// docs/concepts.md explains its objects, and hexact/common.h the conventions that all calls share. Each
// header opens with a worked use, which leaves out declarations of handles, checks of status and releases.
#ifndef HEXACT_H
#define HEXACT_H

#include "hexact/assembly.h"
#include "hexact/basis.h"
#include "hexact/cg.h"
#include "hexact/checkpoint.h"
#include "hexact/common.h"
#include "hexact/compare.h"
#include "hexact/context.h"
#include "hexact/convection.h"
#include "hexact/digest.h"
#include "hexact/form.h"
#include "hexact/mesh.h"
#include "hexact/operator.h"
#include "hexact/output.h"
#include "hexact/probes.h"
#include "hexact/restriction.h"
#include "hexact/solver.h"
#include "hexact/space.h"
#include "hexact/steps.h"
#include "hexact/sum.h"
#include "hexact/vector.h"

#endif
