if(NOT TARGET phasetrace-cli OR NOT TARGET phasetrace-llvm)
  return()
endif()

phasetrace_suite(llvm hook_test.cpp sampling_test.cpp)
target_compile_definitions(test-llvm PRIVATE LLVM_BIN_DIR="${PHASETRACE_LLVM_BIN_DIR}" LLVM_MAJOR=${PHASETRACE_LLVM_VERSION})
add_dependencies(test-llvm phasetrace-cli phasetrace-llvm)

# Tests are built with assertions, as a compiler in development is.
add_library(asserting-plugin MODULE ${PROJECT_SOURCE_DIR}/tools/plugins/llvm/plugin.cpp)
target_link_libraries(asserting-plugin PRIVATE phasetrace-llvm-headers phasetrace-llvm-autostart)
target_compile_definitions(test-llvm PRIVATE ASSERTING_PLUGIN="$<TARGET_FILE:asserting-plugin>")
add_dependencies(test-llvm asserting-plugin)
