if(NOT TARGET phasetrace-cli)
  return()
endif()

phasetrace_suite(page page_test.cpp)
target_link_libraries(test-page PRIVATE phasetrace-page)
add_dependencies(test-page phasetrace-cli)
# It goes beside the packages that it imports.
configure_file(visits.mjs ${PROJECT_BINARY_DIR}/oracles/visits.mjs COPYONLY)
