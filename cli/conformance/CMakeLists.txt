add_library(hexact_conformance STATIC
  suite.c trial.c spaces.c basis.c operators.c assembly.c convection.c steps.c)
target_include_directories(hexact_conformance INTERFACE ..)
target_link_libraries(hexact_conformance PUBLIC hexact::hexact m)
