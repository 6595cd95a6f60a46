# Programs written against 0.1, each beside what it printed then. Neither file of a pair may change.

# Adds released_NAME_BACKEND, which runs the command and compares its output with NAME.txt.
function(add_released name backend)
  add_test(NAME released_${name}_${backend}
    COMMAND bash -o pipefail -c "\"$@\" | diff -u \"$0\" -" ${CMAKE_CURRENT_SOURCE_DIR}/${name}.txt ${ARGN})
  set_tests_properties(released_${name}_${backend} PROPERTIES ENVIRONMENT
    "HEXACT_BACKEND=${backend};HEXACT_OMP_HOST=1;HEXACT_CPU_GRAIN=64;OMP_NUM_THREADS=2;OMP_WAIT_POLICY=passive")
endfunction()

set(backends ref cpu)
if(TARGET hexact_omp)
  list(APPEND backends omp)
endif()
foreach(name heat transport own_physics)
  add_executable(released_${name} ${name}.c)
  target_link_libraries(released_${name} PRIVATE hexact)
  set_target_properties(released_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  foreach(backend IN LISTS backends)
    add_released(${name} ${backend} $<TARGET_FILE:released_${name}>)
  endforeach()
endforeach()

if(HEXACT_SANITIZE) # programs that were built without the sanitizers cannot load the library
  return()
endif()

if(GFORTRAN)
  set(sources ${hexact_FORTRAN_DIR}/hexact.f90 ${CMAKE_CURRENT_SOURCE_DIR}/flow.f90)
  add_custom_command(OUTPUT flow DEPENDS ${sources} hexact VERBATIM
    COMMAND ${GFORTRAN} -std=f2008 ${sources} -o flow $<TARGET_LINKER_FILE:hexact> -Wl,-rpath,$<TARGET_FILE_DIR:hexact>)
  add_custom_target(released_flow ALL DEPENDS flow)
  add_released(flow cpu ${CMAKE_CURRENT_BINARY_DIR}/flow)
endif()

find_python_with(python "numpy, scipy")
if(python)
  # The package finds the library as it does in an installed prefix, from LIBDIR/python.
  set(packages ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/python)
  add_test(NAME python_package
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/bindings/python/hexact ${packages}/hexact)
  set_tests_properties(python_package PROPERTIES FIXTURES_SETUP python_package)
  add_released(plate cpu ${CMAKE_COMMAND} -E env PYTHONPATH=${packages} ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/plate.py)
  set_tests_properties(released_plate_cpu PROPERTIES FIXTURES_REQUIRED python_package)
endif()
