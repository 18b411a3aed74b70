# The hazards that only Windows has.
target_sources(test-scenarios PRIVATE windows_test.cpp)
set_source_files_properties(windows_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

scenario(profiled)

add_library(linked-dll SHARED hosts/linked_dll.cpp)
target_link_libraries(linked-dll PRIVATE test-autostart)
target_link_options(linked-dll PRIVATE $<$<CXX_COMPILER_ID:GNU>:LINKER:--exclude-libs,ALL>)

add_executable(scenario-with_dll hosts/with_dll.cpp)
target_include_directories(scenario-with_dll PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(scenario-with_dll PRIVATE linked-dll phasetrace::runtime)
add_dependencies(test-scenarios scenario-with_dll)

# For clang-tidy, which knows only the files that CMake compiles.
add_library(neighbour-sources OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/toolchains/windows_neighbours.cpp)
target_link_libraries(neighbour-sources PRIVATE phasetrace::phasetrace)
