add_subdirectory(conformance)

add_executable(hexact_command
  main.c arguments.c output.c objects.c
  info.c check.c
  solve.c solve_arguments.c manufactured.c
  bench.c bench_dense.c bench_timing.c bench_works.c)
set_target_properties(hexact_command PROPERTIES OUTPUT_NAME hexact)
target_link_libraries(hexact_command PRIVATE hexact::hexact hexact_conformance m)
if(TARGET hexact::mpi)
  target_sources(hexact_command PRIVATE ranks.c)
  target_link_libraries(hexact_command PRIVATE hexact::mpi)
else()
  target_sources(hexact_command PRIVATE one_rank.c)
endif()
