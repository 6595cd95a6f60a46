set(languages C)
if(CMAKE_CXX_COMPILER_LOADED) # within another project
  list(APPEND languages CXX)
endif()
find_package(MPI QUIET COMPONENTS ${languages})
find_path(METIS_INCLUDE_DIR metis.h)
find_library(METIS_LIBRARY metis)
set(found OFF)
if(MPI_C_FOUND AND METIS_INCLUDE_DIR AND METIS_LIBRARY)
  hexact_can_build(found INCLUDES ${METIS_INCLUDE_DIR} LIBRARIES ${METIS_LIBRARY}
    CODE "#include <metis.h>\nint main(void) { return METIS_PartMeshDual(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0); }")
endif()
hexact_part(mpi "${found}" "MPI and METIS 5 (Debian: libopenmpi-dev libmetis-dev; conda-forge: openmpi metis)")
if(NOT found)
  return()
endif()
get_directory_property(imported IMPORTED_TARGETS) # none if an enclosing project has found MPI already
set_property(TARGET ${imported} PROPERTY IMPORTED_GLOBAL TRUE)

add_library(hexact_mpi SHARED partition.c transport.c)
add_library(hexact::mpi ALIAS hexact_mpi)
target_include_directories(hexact_mpi SYSTEM PRIVATE ${METIS_INCLUDE_DIR})
target_link_libraries(hexact_mpi PUBLIC hexact MPI::MPI_C PRIVATE hexact_report ${METIS_LIBRARY})
set_target_properties(hexact_mpi PROPERTIES EXPORT_NAME mpi)

add_library(hexact_mpi_static STATIC $<TARGET_OBJECTS:hexact_mpi>)
add_library(hexact::mpi_static ALIAS hexact_mpi_static)
target_link_libraries(hexact_mpi_static INTERFACE hexact_static MPI::MPI_C ${METIS_LIBRARY})
set_target_properties(hexact_mpi_static PROPERTIES OUTPUT_NAME hexact_mpi EXPORT_NAME mpi_static LINKER_LANGUAGE C)

# In C++, the mpi.h of Open MPI 4 brings in MPI's old C++ bindings, which are a library of their own.
foreach(target hexact_mpi hexact_mpi_static)
  target_link_libraries(${target} INTERFACE $<$<LINK_LANGUAGE:CXX>:$<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>>)
endforeach()
