# Linked into the library and into each back-end module.
add_library(hexact_report STATIC runtime/cache.c runtime/report.c)
target_link_libraries(hexact_report PUBLIC hexact_host)

target_link_libraries(hexact PRIVATE hexact_report)
file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/(runtime/leader|runtime/report|runtime/threads|verify/kernels)\\.c$")
target_sources(hexact PRIVATE ${sources})
hexact_add_typed(hexact hexact_verify SOURCES verify/kernels.c)
target_compile_definitions(hexact PRIVATE HX_INSTALLED_MODULE_DIR="${CMAKE_INSTALL_FULL_LIBDIR}")

# Only these objects are compiled with OpenMP.
find_package(OpenMP QUIET COMPONENTS C)
hexact_part(openmp ${OpenMP_C_FOUND} "a compiler with OpenMP; until then cpu and set-up run on one thread")
add_library(hexact_threads OBJECT runtime/threads.c)
target_link_libraries(hexact_threads PRIVATE hexact_internal)
target_sources(hexact PRIVATE $<TARGET_OBJECTS:hexact_threads>)
if(OpenMP_C_FOUND)
  target_sources(hexact_threads PRIVATE runtime/leader.c)
  target_link_libraries(hexact_threads PRIVATE OpenMP::OpenMP_C)
  target_link_libraries(hexact PRIVATE ${OpenMP_C_LIBRARIES})
endif()
