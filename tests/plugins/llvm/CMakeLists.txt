if(NOT TARGET phasetrace-cli OR NOT TARGET phasetrace-llvm-${PHASETRACE_LLVM_VERSION}-module)
  return()
endif()

phasetrace_suite(llvm hook_test.cpp memory_spaces_test.cpp plugin_test.cpp sampling_test.cpp unharmed_test.cpp)
list(JOIN PHASETRACE_LLVM_VERSIONS , plugin_versions)
target_compile_definitions(test-llvm PRIVATE LLVM_BIN_DIR="${PHASETRACE_LLVM_BIN_DIR}" LLVM_MAJOR=${PHASETRACE_LLVM_VERSION}
                                             LLVM_LIBRARY="${PHASETRACE_LLVM_LIBRARY}" PLUGIN_VERSIONS=${plugin_versions})
add_dependencies(test-llvm phasetrace-cli phasetrace-hooks)

# Tests are built with assertions, as a compiler in development is. A plugin must lie beside the runtime module.
add_library(asserting-plugin MODULE ${PROJECT_SOURCE_DIR}/tools/plugins/llvm/plugin.cpp)
target_include_directories(asserting-plugin PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(asserting-plugin PRIVATE phasetrace-llvm-headers phasetrace-runtime)
set_target_properties(asserting-plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/phasetrace)
target_compile_definitions(test-llvm PRIVATE ASSERTING_PLUGIN="$<TARGET_FILE:asserting-plugin>")
add_dependencies(test-llvm asserting-plugin)
