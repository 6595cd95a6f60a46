# tests/flow runs these.
function(hexact_add_flow name library)
  add_executable(${name} main.c flow.c files.c options.c progress.c)
  target_link_libraries(${name} PRIVATE ${library})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endfunction()

hexact_add_flow(example_flow hexact::hexact)
if(TARGET hexact::mpi)
  hexact_add_flow(example_flow_mpi hexact::mpi)
  target_compile_definitions(example_flow_mpi PRIVATE FLOW_MPI)
endif()
