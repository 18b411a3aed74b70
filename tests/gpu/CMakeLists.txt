# run.sh builds this. This is for clang-tidy, which knows only the files that CMake compiles.
add_library(gpu-sources OBJECT EXCLUDE_FROM_ALL session.cpp)
target_link_libraries(gpu-sources PRIVATE phasetrace::phasetrace)
