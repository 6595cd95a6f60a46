cmake_minimum_required(VERSION 3.20)
project(hexact VERSION 0.1.0 LANGUAGES C)

include(cmake/settings.cmake)

add_subdirectory(src)
add_subdirectory(cli)
add_subdirectory(bench)

if(HEXACT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()

hexact_report_parts()
