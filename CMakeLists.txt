cmake_minimum_required(VERSION 3.20)
project(hexact VERSION 0.2.0 LANGUAGES C
  DESCRIPTION "High-order finite element kernels that return the same bits on every back end")

include(cmake/settings.cmake)

add_subdirectory(src)
add_subdirectory(cli)
if(top_level)
  add_subdirectory(bench)
endif()
include(cmake/install.cmake)
set(hexact_FORTRAN_DIR ${PROJECT_SOURCE_DIR}/bindings/fortran CACHE INTERNAL "For FetchContent")

if(HEXACT_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()

hexact_report_parts()
