# The faulty back end stays out of lib/, where a user's build would find it.
set(src ${PROJECT_SOURCE_DIR}/src)
add_library(hexact_planted MODULE planted.c ${src}/cpu/ref/ref.c ${src}/core/runtime/arena.c
  ${src}/core/runtime/device.c $<TARGET_OBJECTS:hexact_ref_f64> $<TARGET_OBJECTS:hexact_ref_f32>)
target_link_libraries(hexact_planted PRIVATE $<$<BOOL:${BLIS_LIBRARY}>:${BLIS_LIBRARY}>)
target_link_libraries(hexact_planted PRIVATE hexact_report)
set_target_properties(hexact_planted PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

hexact_add_test(verify verify.c)
set_tests_properties(verify PROPERTIES ENVIRONMENT HEXACT_MODULE_DIR=${CMAKE_CURRENT_BINARY_DIR})

# With no fault, planted has ref's plain kernels alone. So this holds the compositions to ref's own algorithms.
hexact_add_conformance(composed planted REQUIRED ENVIRONMENT HEXACT_MODULE_DIR=${CMAKE_CURRENT_BINARY_DIR})

# NVIDIA's wheel of the runtime lacks crt/, so this wants a whole toolkit.
set(toolkits ENV CUDA_HOME /usr/local/cuda)
find_path(CUDART_INCLUDE_DIR crt/host_defines.h HINTS ${toolkits} PATH_SUFFIXES include)
find_library(CUDART_LIBRARY cudart_static HINTS ${CUDART_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib)
if(CUDART_INCLUDE_DIR AND CUDART_LIBRARY)
  add_executable(own_pointers own_pointers.c)
  target_include_directories(own_pointers SYSTEM PRIVATE ${CUDART_INCLUDE_DIR})
  target_link_libraries(own_pointers PRIVATE hexact ${CUDART_LIBRARY} ${CMAKE_DL_LIBS} pthread rt)
  set_target_properties(own_pointers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  foreach(backend cuda omp)
    foreach(name ${backend} verify:${backend})
      if(TARGET hexact_${backend})
        add_test(NAME own_pointers_${name} COMMAND own_pointers)
        set_tests_properties(own_pointers_${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT HEXACT_BACKEND=${name})
      endif()
    endforeach()
  endforeach()
endif()
