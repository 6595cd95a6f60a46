add_subdirectory(conformance)

add_executable(hexact_command
  main.c arguments.c output.c objects.c warnings.c
  info.c check.c mesh.c
  solve.c solve_arguments.c solve_form.c solve_helmholtz.c solve_output.c solve_probes.c
  domain.c expression.c manufactured.c section.c settings.c
  bench.c bench_arguments.c bench_data.c bench_dense.c bench_solids.c bench_timing.c bench_works.c)
set_target_properties(hexact_command PROPERTIES OUTPUT_NAME hexact)
find_package(Threads REQUIRED)
target_link_libraries(hexact_command PRIVATE hexact::hexact hexact_conformance hexact_host Threads::Threads m)
if(TARGET hexact::mpi)
  target_sources(hexact_command PRIVATE ranks.c)
  target_link_libraries(hexact_command PRIVATE hexact::mpi)
else()
  target_sources(hexact_command PRIVATE one_rank.c)
endif()

find_package(PNG 1.6 QUIET)
hexact_part(png ${PNG_FOUND} "libpng, for pictures (Debian: libpng-dev; conda-forge: libpng zlib)")
target_compile_definitions(hexact_command PRIVATE HX_HAVE_PNG=$<BOOL:${PNG_FOUND}>)
if(PNG_FOUND)
  target_sources(hexact_command PRIVATE picture.c)
  target_link_libraries(hexact_command PRIVATE PNG::PNG)
endif()
