find_package(CLI11 REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_builder.hpp REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)

add_subdirectory(names)

# What the tests call directly, as well as through the command.
add_library(phasetrace-answers STATIC
  compare/build_changes.cpp
  compare/caveats.cpp
  compare/comparator.cpp
  compare/compare.cpp
  compare/counts.cpp
  compare/drift.cpp
  compare/gate.cpp
  compare/job_names.cpp
  compare/jobs.cpp
  compare/json.cpp
  compare/noise.cpp
  compare/statistics.cpp
  compare/tables.cpp
  compare/tallies.cpp
  compare/text.cpp
  import/assembler.cpp
  import/build_totals.cpp
  import/builds.cpp
  import/dialects.cpp
  import/header_paths.cpp
  import/import.cpp
  import/input_set.cpp
  import/json_scanner.cpp
  import/manifest.cpp
  import/nesting.cpp
  import/ninja_log.cpp
  import/parser.cpp
  import/read_ahead.cpp
  import/trace_import.cpp
  import/trace_timeline.cpp
  measures/measure.cpp
  scaling/collector.cpp
  scaling/fit.cpp
  scaling/point_table.cpp
  scaling/shape.cpp
  scaling/writers.cpp)
target_include_directories(phasetrace-answers PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(phasetrace-answers PUBLIC phasetrace-core PRIVATE simdjson::simdjson ZLIB::ZLIB phasetrace-names)

# The drivers of outside profilers, which the tests call directly too.
add_library(phasetrace-drivers STATIC
  launch/backends/collector.cpp
  launch/backends/ncu.cpp
  launch/backends/nsys.cpp
  launch/backends/option_rules.cpp
  launch/backends/perf.cpp
  launch/backends/shell_words.cpp
  launch/backends/tool.cpp
  launch/os/control_pipes.cpp)
target_include_directories(phasetrace-drivers PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(phasetrace-drivers PUBLIC phasetrace-core)
# They wait for other programs, and optimising them would only lengthen the build.
target_compile_options(phasetrace-drivers PRIVATE -O0)

add_subdirectory(page)

add_executable(phasetrace-cli
  commands/backends.cpp
  commands/command_line.cpp
  commands/diff.cpp
  commands/export.cpp
  commands/inputs.cpp
  commands/main.cpp
  commands/pprof.cpp
  commands/report.cpp
  commands/run.cpp
  commands/scaling.cpp
  commands/where.cpp
  import/load_profile.cpp
  launch/backends/catalogue.cpp
  launch/hooks/hook.cpp
  launch/hooks/memory_spaces.cpp
  launch/os/child.cpp
  launch/os/processes.cpp
  launch/os/questions.cpp
  launch/os/tool_workspace.cpp
  launch/run_backend.cpp
  launch/run_manifest.cpp
  launch/run_settings.cpp
  launch/run_watcher.cpp
  launch/run_summary.cpp
  launch/timeout.cpp
  launch/tool_run.cpp
  output/console.cpp)
set_target_properties(phasetrace-cli PROPERTIES OUTPUT_NAME phasetrace)
target_link_libraries(phasetrace-cli PRIVATE phasetrace-answers phasetrace-drivers phasetrace-page CLI11::CLI11)
target_include_directories(phasetrace-cli SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
phasetrace_compile_together(phasetrace-answers phasetrace-drivers phasetrace-cli)
# CLI11 runs once, and optimising it would double the time of this build.
set_source_files_properties(commands/command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
