# run.sh builds these. This is for clang-tidy, which knows only the files that CMake compiles. The portable mode
# has code that it would see nowhere else.
add_library(toolchain-sources OBJECT EXCLUDE_FROM_ALL plugin.cpp tour.cpp)
target_link_libraries(toolchain-sources PRIVATE phasetrace::phasetrace)
target_compile_definitions(toolchain-sources PRIVATE PHASETRACE_PORTABLE)
phasetrace_compile_together(toolchain-sources)

add_library(neighbour-sources OBJECT EXCLUDE_FROM_ALL mixed_plugin.cpp neighbours.cpp)
target_link_libraries(neighbour-sources PRIVATE phasetrace::phasetrace)
