# Debian keeps the serial HDF5 in folders of its own, apart from those for MPI.
find_path(HEXACT_HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial)
find_library(HEXACT_HDF5_LIBRARY NAMES hdf5_serial hdf5 NAMES_PER_DIR)
set(found OFF)
if(HEXACT_HDF5_INCLUDE_DIR AND HEXACT_HDF5_LIBRARY)
  hexact_can_build(found INCLUDES ${HEXACT_HDF5_INCLUDE_DIR} LIBRARIES ${HEXACT_HDF5_LIBRARY}
    CODE "#include <hdf5.h>\nint main(void) { return H5Pset_file_locking(0, 0, 0); }")
endif()
hexact_part(hdf5 "${found}" "a serial HDF5, 1.10.7 or later, for checkpoints (Debian: libhdf5-dev; conda-forge: hdf5)")
if(found)
  add_library(hexact_hdf5 MODULE store.c)
  target_include_directories(hexact_hdf5 SYSTEM PRIVATE ${HEXACT_HDF5_INCLUDE_DIR})
  target_link_libraries(hexact_hdf5 PRIVATE hexact_report ${HEXACT_HDF5_LIBRARY})
endif()
