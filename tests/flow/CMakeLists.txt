# examples/flow, run as a user runs it. Its few forms run thousands of times, so cpu compiles them.
find_package(Python3 3.8 COMPONENTS Interpreter QUIET)
if(NOT Python3_FOUND)
  return()
endif()

set(environment ${launch_environment} FLOW=$<TARGET_FILE:example_flow> HEXACT_BACKEND=cpu HEXACT_CC=cc)
if(TARGET example_flow_mpi)
  list(APPEND environment MPIEXEC=${MPIEXEC_EXECUTABLE})
endif()
if(TARGET hexact_omp)
  list(APPEND environment HEXACT_OMP_HOST=1)
endif()

foreach(topic Accuracy Bits Use)
  string(TOLOWER flow_${topic} name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_flow.py -v ${topic})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endforeach()
