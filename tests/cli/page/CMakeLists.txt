if(NOT TARGET phasetrace-cli)
  return()
endif()

phasetrace_suite(page page_test.cpp)
target_link_libraries(test-page PRIVATE phasetrace-page)
add_dependencies(test-page phasetrace-cli phasetrace-hooks scenario-ending)
# They go beside the packages that they import.
foreach(script visitor visits)
  configure_file(${script}.mjs ${PROJECT_BINARY_DIR}/oracles/${script}.mjs COPYONLY)
endforeach()
