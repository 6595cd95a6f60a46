# Each example checks its own result, on whatever back end HEXACT_BACKEND names.
foreach(name poisson basis convection own_mesh assembly cg_callbacks nek_cg)
  add_executable(example_${name} ${name}.c)
  target_link_libraries(example_${name} PRIVATE hexact::hexact m)
  set_target_properties(example_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
  add_test(NAME example_${name} COMMAND example_${name})
endforeach()

if(TARGET hexact::mpi) # tests/mpi launches it
  add_executable(example_ranks ranks.c)
  target_link_libraries(example_ranks PRIVATE hexact::mpi m)
  set_target_properties(example_ranks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endif()
