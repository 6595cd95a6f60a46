# The gallery's names and texts, as C strings.
set(gallery "")
foreach(name heat convection_diffusion bratu elasticity neo_hookean plasticity stokes)
  set(path ${PROJECT_SOURCE_DIR}/examples/forms/${name}.form)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(REGEX REPLACE "([\\\"])" "\\\\\\1" text "${text}")
  string(REGEX REPLACE "\r?\n" "\\\\n" text "${text}")
  string(APPEND gallery "{\"${name}\", \"${text}\"},\n")
endforeach()
file(CONFIGURE OUTPUT gallery.inc CONTENT "@gallery@" @ONLY)

add_library(hexact_conformance STATIC
  suite.c trial.c spaces.c basis.c operators.c assembly.c convection.c steps.c forms.c random_form.c)
target_include_directories(hexact_conformance INTERFACE .. PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(hexact_conformance PUBLIC hexact::hexact m)
