# Linked into the library and into each back-end module.
add_library(hexact_report STATIC runtime/cache.c runtime/report.c)
target_link_libraries(hexact_report PUBLIC hexact_host)

target_link_libraries(hexact PRIVATE hexact_report)
file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/(runtime/cache|runtime/report|verify/kernels)\\.c$")
target_sources(hexact PRIVATE ${sources})
hexact_add_typed(hexact hexact_verify SOURCES verify/kernels.c)
target_compile_definitions(hexact PRIVATE HX_INSTALLED_MODULE_DIR="${CMAKE_INSTALL_FULL_LIBDIR}")
