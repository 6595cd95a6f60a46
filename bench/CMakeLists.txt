# Built on request, since its plain loops are compiled for this very processor.
add_executable(bench_streams EXCLUDE_FROM_ALL streams.c)
target_compile_options(bench_streams PRIVATE -march=native -fopenmp-simd -fno-strict-aliasing)
target_link_libraries(bench_streams PRIVATE hexact::hexact m)

if(TARGET hexact::mpi)
  add_executable(bench_messages messages.c)
  target_link_libraries(bench_messages PRIVATE hexact::mpi)
  set_target_properties(bench_messages PROPERTIES ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endif()
