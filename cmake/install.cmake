# What `cmake --install` and CPack deliver. Every path in it is relative, so the prefix can be moved.
include(CMakePackageConfigHelpers)

set(lib ${CMAKE_INSTALL_LIBDIR})
set(package_dir ${lib}/cmake/hexact)
set(fortran_dir ${CMAKE_INSTALL_DATADIR}/hexact/fortran)

# ---- The component `runtime`, which is all that a Python wheel takes

add_custom_target(hexact_runtime DEPENDS hexact)
install(TARGETS hexact EXPORT hexact LIBRARY DESTINATION ${lib} COMPONENT runtime)
foreach(module hexact_cuda hexact_hdf5 hexact_hip)
  if(TARGET ${module})
    add_dependencies(hexact_runtime ${module})
    install(TARGETS ${module} LIBRARY DESTINATION ${lib} COMPONENT runtime)
  endif()
endforeach()
if(SKBUILD AND TARGET hexact_mpi)
  add_dependencies(hexact_runtime hexact_mpi)
  install(TARGETS hexact_mpi LIBRARY DESTINATION ${lib} COMPONENT runtime)
endif()
if(SKBUILD)
  return() # a wheel holds no symbolic links, so its library has no soname
endif()

# ---- The rest

set(versions VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(hexact PROPERTIES ${versions})
install(TARGETS hexact_static EXPORT hexact ARCHIVE DESTINATION ${lib})
install(EXPORT hexact NAMESPACE hexact:: FILE targets.cmake DESTINATION ${package_dir})
if(TARGET hexact_omp)
  install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libhexact_omp.so DESTINATION ${lib})
endif()

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(hexact_command PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
install(TARGETS hexact_command)
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY bindings/fortran/ DESTINATION ${fortran_dir})
install(DIRECTORY bindings/python DESTINATION ${lib} PATTERN __pycache__ EXCLUDE)
# Under /usr, Debian's Python looks here. The package finds its library through the link.
file(RELATIVE_PATH to_package /lib/python3/dist-packages /${lib}/python/hexact)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/dist-packages)
file(CREATE_LINK ${to_package} ${PROJECT_BINARY_DIR}/dist-packages/hexact SYMBOLIC)
install(DIRECTORY ${PROJECT_BINARY_DIR}/dist-packages DESTINATION lib/python3)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

configure_package_config_file(cmake/hexactConfig.cmake.in hexactConfig.cmake INSTALL_DESTINATION ${package_dir}
                              PATH_VARS fortran_dir)
write_basic_package_version_file(hexactConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/hexactConfig.cmake ${PROJECT_BINARY_DIR}/hexactConfigVersion.cmake
        DESTINATION ${package_dir})

function(install_pkg_config name requires private)
  foreach(folder INCLUDEDIR DATADIR)
    file(RELATIVE_PATH to_${folder} ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_${folder}})
  endforeach()
  list(TRANSFORM private PREPEND -l REGEX "^[a-z]")
  list(JOIN private " " private)
  configure_file(cmake/hexact.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${lib}/pkgconfig)
endfunction()

get_target_property(needs hexact_static INTERFACE_LINK_LIBRARIES)
install_pkg_config(hexact "" "-Wl,-rpath,\${libdir};${needs}")

if(TARGET hexact_mpi)
  set_target_properties(hexact_mpi PROPERTIES ${versions})
  install(TARGETS hexact_mpi hexact_mpi_static EXPORT hexact_mpi DESTINATION ${lib})
  install(EXPORT hexact_mpi NAMESPACE hexact:: FILE mpi.cmake DESTINATION ${package_dir})
  install_pkg_config(hexact_mpi hexact ${METIS_LIBRARY})
endif()

if(top_level)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The hexact developers")
  set(CPACK_PACKAGE_DESCRIPTION "Tensor bases, operators, assembly and solvers for CPUs and GPUs.")
  set(CPACK_PACKAGE_FILE_NAME hexact-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  # The modules' GPU runtimes are left to the user, since hexact runs without them.
  set(depends libc6)
  get_property(parts GLOBAL PROPERTY hexact_parts)
  foreach(pair "blis=libblis4-serial | libblis4" openmp=libgomp1 "png=libpng16-16 | libpng16-16t64" mpi=libmetis5 mpi=mpi-default-bin)
    string(REPLACE = ";" pair ${pair})
    list(POP_FRONT pair part)
    if("${part}: on" IN_LIST parts)
      list(APPEND depends ${pair})
    endif()
  endforeach()
  list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3-numpy, python3-scipy")
  if(TARGET hexact_hdf5) # only checkpoints load it
    string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libhdf5-103-1 | libhdf5-103-1t64 | libhdf5-310")
  endif()
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3-matplotlib, python3-mpi4py")
  include(CPack)
endif()
