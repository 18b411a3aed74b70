phasetrace_suite(tracing calls_test.cpp log_test.cpp signature_test.cpp values_test.cpp)

# Each way of building that must work, in one program: hazards.cpp has exceptions, bare.cpp has neither them nor
# RTTI, disabled.cpp has tracing compiled out, and the plugin hides its symbols.
add_library(tracing-plugin MODULE programs/plugin.cpp)
target_link_libraries(tracing-plugin PRIVATE phasetrace::phasetrace)
set_target_properties(tracing-plugin PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

add_library(tracing-disabled OBJECT programs/disabled.cpp)
target_link_libraries(tracing-disabled PRIVATE phasetrace::phasetrace)
target_compile_definitions(tracing-disabled PRIVATE PHASETRACE_DISABLE)
target_compile_options(tracing-disabled PRIVATE -O2 -g0 -fno-sanitize=all)

add_executable(tracing-hazards programs/hazards.cpp programs/bare.cpp)
target_link_libraries(tracing-hazards PRIVATE test-autostart tracing-disabled)
set_source_files_properties(programs/bare.cpp PROPERTIES COMPILE_OPTIONS "-fno-exceptions;-fno-rtti")
if(PHASETRACE_SANITIZE MATCHES undefined)
  # That check needs RTTI in every file that makes an object.
  target_compile_options(tracing-hazards PRIVATE -fno-sanitize=vptr)
endif()

add_dependencies(test-tracing tracing-hazards tracing-plugin)
target_compile_definitions(test-tracing PRIVATE HAZARDS="$<TARGET_FILE:tracing-hazards>"
                                                PLUGIN="$<TARGET_FILE:tracing-plugin>"
                                                DISABLED_OBJECT="$<TARGET_OBJECTS:tracing-disabled>")

if(TARGET example-tracing)
  add_dependencies(test-tracing example-tracing tinyc)
  target_compile_definitions(test-tracing PRIVATE HAS_EXAMPLES)
endif()

if(TARGET phasetrace-llvm-headers)
  add_executable(tracing-llvm programs/llvm_values.cpp)
  target_link_libraries(tracing-llvm PRIVATE phasetrace::phasetrace phasetrace-llvm-headers ${PHASETRACE_LLVM_LIBRARY})
  add_dependencies(test-tracing tracing-llvm)
  target_compile_definitions(test-tracing PRIVATE LLVM_VALUES="$<TARGET_FILE:tracing-llvm>")
endif()
