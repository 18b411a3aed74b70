if(NOT TARGET phasetrace-cli OR NOT TARGET tinyc)
  return()
endif()

phasetrace_suite(cli c_test.cpp compatibility_test.cpp examples_test.cpp manual_test.cpp reading_test.cpp report_test.cpp
                 run_options_test.cpp run_test.cpp tutorial_test.cpp)
add_dependencies(test-cli phasetrace-cli tinyc phasetrace-autostart-objects)
target_compile_definitions(test-cli PRIVATE AUTOSTART_OBJECT="$<TARGET_OBJECTS:phasetrace-autostart-objects>")

# For the code in the manual.
if(TARGET phasetrace-nvtx AND TARGET phasetrace-cupti)
  set(cuda_flags "\"-I${PHASETRACE_NVTX_INCLUDE_DIR}\",\"-I${PHASETRACE_CUPTI_INCLUDE_DIR}\",\"-I${PHASETRACE_CUDA_INCLUDE_DIR}\"")
endif()
target_compile_definitions(test-cli PRIVATE CUDA_INCLUDE_FLAGS=${cuda_flags})

# The longest suites start first.
set_tests_properties(cli PROPERTIES COST 100)
