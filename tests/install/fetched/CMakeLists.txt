# A user's project that builds hexact from the git URL in -DURL=...
cmake_minimum_required(VERSION 3.20)
project(fetched LANGUAGES C)
enable_testing()

include(FetchContent)
FetchContent_Declare(hexact GIT_REPOSITORY ${URL} GIT_TAG ${TAG})
FetchContent_MakeAvailable(hexact)
if(TARGET conformance OR TARGET example_poisson OR NOT EXISTS ${hexact_FORTRAN_DIR}/hexact.f90)
  message(FATAL_ERROR "hexact brings its tests, or lacks its Fortran module")
endif()

add_executable(first ../consumers/first.c)
target_link_libraries(first hexact::hexact)
