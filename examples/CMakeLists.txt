# Each example checks its own result, on whatever back end HEXACT_BACKEND names.
foreach(name poisson basis convection own_mesh assembly cg_callbacks nek_cg oracle)
  add_executable(example_${name} ${name}.c)
  target_link_libraries(example_${name} PRIVATE hexact::hexact m)
  set_target_properties(example_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
  add_test(NAME example_${name} COMMAND example_${name})
endforeach()

# These two take their physics from the gallery.
foreach(name plasticity stokes)
  add_executable(example_${name} ${name}.c)
  target_link_libraries(example_${name} PRIVATE hexact::hexact m)
  set_target_properties(example_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
  add_test(NAME example_${name} COMMAND example_${name} ${CMAKE_CURRENT_SOURCE_DIR}/forms/${name}.form)
endforeach()

if(TARGET hexact::mpi) # tests/mpi launches it
  add_executable(example_ranks ranks.c)
  target_link_libraries(example_ranks PRIVATE hexact::mpi m)
  set_target_properties(example_ranks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endif()

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND AND TARGET hexact::mpi)
  pkg_check_modules(PETSC QUIET IMPORTED_TARGET PETSc>=3.18)
endif()
set(found OFF)
if(PETSC_FOUND) # its header refuses another MPI than its own
  hexact_can_build(found LIBRARIES MPI::MPI_C PkgConfig::PETSC
    CODE "#include <petscksp.h>\nint main(void) { return _Generic((PetscScalar)0, double: 0); }")
endif()
hexact_part(petsc-example "${found}" "MPI, and PETSc 3.18 in double for that MPI (Debian: libpetsc-real-dev)")
if(found)
  add_executable(example_petsc petsc.c)
  target_link_libraries(example_petsc PRIVATE hexact::mpi PkgConfig::PETSC m)
  set_target_properties(example_petsc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endif()

add_subdirectory(flow)

# tests/install builds nek.f90 and bratu.f90 as a user would, against an installed hexact.
