# Defines phasetrace::runtime, phasetrace::core, phasetrace::phasetrace, phasetrace::autostart,
# phasetrace::autostart_recording and phasetrace::block_counter.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/targets.cmake")
phasetrace_find_dependencies()

if(TARGET phasetrace::runtime)
  return()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/phasetrace-targets.cmake")

# These are compiled in the project that links them, with its compiler and flags.
foreach(phasetrace_header autostart autostart_recording block_counter)
  if(CMAKE_CXX_COMPILER_LOADED)
    phasetrace_compile_once(phasetrace::${phasetrace_header} phasetrace-${phasetrace_header}-objects ${phasetrace_header})
  else()
    target_link_libraries(phasetrace::${phasetrace_header} INTERFACE phasetrace::enable-CXX-before-find_package)
  endif()
endforeach()
unset(phasetrace_header)
