# What `cmake --install` copies. No file names the prefix, so an installation may be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(generated ${PROJECT_BINARY_DIR}/packaging)

install(DIRECTORY include/phasetrace TYPE INCLUDE COMPONENT phasetrace-library)
install(TARGETS phasetrace phasetrace-core phasetrace-runtime phasetrace-autostart phasetrace-autostart_recording
                phasetrace-block_counter
        EXPORT phasetrace INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/phasetrace COMPONENT phasetrace-library)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/phasetrace COMPONENT phasetrace-manual)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/phasetrace COMPONENT phasetrace-manual)

# For find_package. What was written for one release works with every later one.
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/phasetrace)
write_basic_package_version_file(${generated}/phasetrace-config-version.cmake COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/phasetrace-config.cmake ${generated}/phasetrace-config-version.cmake
              ${CMAKE_CURRENT_LIST_DIR}/targets.cmake ${CMAKE_CURRENT_LIST_DIR}/autostart.cpp
              ${CMAKE_CURRENT_LIST_DIR}/autostart_recording.cpp ${CMAKE_CURRENT_LIST_DIR}/block_counter.cpp
        DESTINATION ${package_folder} COMPONENT phasetrace-library)
install(EXPORT phasetrace NAMESPACE phasetrace:: FILE phasetrace-targets.cmake DESTINATION ${package_folder}
        COMPONENT phasetrace-library)

# For pkg-config.
file(RELATIVE_PATH include_from_pkgconfig ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE loader_library)
configure_file(${CMAKE_CURRENT_LIST_DIR}/phasetrace.pc.in ${generated}/phasetrace.pc @ONLY)
install(FILES ${generated}/phasetrace.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig COMPONENT phasetrace-library)

if(TARGET phasetrace-cli)
  install(TARGETS phasetrace-cli RUNTIME COMPONENT phasetrace-tools)
endif()
# Not CMAKE_INSTALL_LIBDIR: the command looks in ../lib/phasetrace, from where it is.
cmake_path(SET module_folder NORMALIZE ${CMAKE_INSTALL_BINDIR}/../lib/phasetrace)
get_property(hook_modules GLOBAL PROPERTY phasetrace_hook_modules)
foreach(module ${hook_modules} phasetrace-nvtx phasetrace-cupti)
  if(TARGET ${module})
    install(TARGETS ${module} LIBRARY DESTINATION ${module_folder} COMPONENT phasetrace-tools)
  endif()
endforeach()
