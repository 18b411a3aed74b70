if(NOT TARGET phasetrace-cli OR NOT TARGET phasetrace-llvm-${PHASETRACE_LLVM_VERSION}-module)
  return()
endif()

phasetrace_suite(llvm hook_test.cpp memory_spaces_test.cpp mlir_test.cpp plugin_test.cpp sampling_test.cpp
                 time_trace_test.cpp unharmed_test.cpp)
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

# scopes-N-shared and scopes-N-static have LLVM N linked in each way. They share an object, which is linted once.
foreach(version ${PHASETRACE_LLVM_VERSIONS})
  set(llvm_config ${PHASETRACE_LLVM_${version}_CONFIG})
  add_library(scopes-${version} OBJECT hosts/scopes.cpp)
  target_link_libraries(scopes-${version} PUBLIC phasetrace-llvm-${version}-headers phasetrace-runtime)
  if(NOT version EQUAL PHASETRACE_LLVM_VERSION)
    set_target_properties(scopes-${version} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
  foreach(way shared static)
    phasetrace_ask_llvm(libraries "--link-${way};--libfiles;core")
    phasetrace_ask_llvm(system_libraries "--link-${way};--system-libs;core")
    separate_arguments(libraries UNIX_COMMAND "${libraries} ${system_libraries}")
    list(FILTER libraries EXCLUDE REGEX "xml2|z3|zstd") # It names those of every component.
    add_executable(scopes-${version}-${way})
    target_link_libraries(scopes-${version}-${way} PRIVATE scopes-${version} test-autostart ${libraries})
    target_link_options(scopes-${version}-${way} PRIVATE LINKER:--gc-sections)
    add_dependencies(test-llvm scopes-${version}-${way})
  endforeach()
  phasetrace_ask_llvm(newest_include_dir --includedir)
  phasetrace_ask_llvm(newest_library --libfiles)
endforeach()
target_compile_definitions(test-llvm PRIVATE LAST_LLVM_INCLUDE_DIR="${newest_include_dir}" LAST_LLVM_LIBRARY="${newest_library}")

foreach(example llvm_time_trace mlir_passes)
  if(TARGET example-${example})
    string(TOUPPER HAS_EXAMPLE_${example} has_example)
    target_compile_definitions(test-llvm PRIVATE ${has_example})
    add_dependencies(test-llvm example-${example})
  endif()
endforeach()
