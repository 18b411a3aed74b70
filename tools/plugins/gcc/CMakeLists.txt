# The hook is built for one GCC, since GCC's internals have no stable layout. Set PHASETRACE_GCC to choose it.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(PHASETRACE_GCC ${CMAKE_CXX_COMPILER} CACHE FILEPATH "The g++ to build the hook for")
endif()
find_program(PHASETRACE_GCC g++ DOC "The g++ to build the hook for")

execute_process(COMMAND ${PHASETRACE_GCC} -print-file-name=plugin OUTPUT_VARIABLE gcc_plugin_dir
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
set(gcc_headers ${gcc_plugin_dir}/include)
set(left_out "Left out: `phasetrace run --hook gcc` and its tests.")
find_path(PHASETRACE_GMP_INCLUDE_DIR gmp.h DOC "GCC's plugin headers include gmp.h")
if(NOT EXISTS "${gcc_headers}/plugin-version.h" OR NOT EXISTS "${gcc_headers}/cp/cp-tree.h" OR NOT PHASETRACE_GMP_INCLUDE_DIR)
  message(STATUS "phasetrace: GCC's plugin headers were not found (on Debian: gcc-12-plugin-dev). ${left_out}")
  return()
endif()
file(STRINGS ${gcc_headers}/plugin-version.h gcc_major REGEX "define GCCPLUGIN_VERSION_MAJOR")
string(REGEX MATCH "[0-9]+" gcc_major "${gcc_major}")
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" OR gcc_major LESS 12 OR gcc_major GREATER 15)
  message(STATUS "phasetrace: the hook for GCC knows versions 12 to 15 on x86_64, and this is ${gcc_major} on "
                 "${CMAKE_SYSTEM_PROCESSOR}. ${left_out}")
  return()
endif()

# The first module needs nothing of GCC, so it loads into any. It loads the second into the right one.
phasetrace_hook_module(phasetrace-hook-gcc loader.cpp)
phasetrace_hook_module(phasetrace-gcc back_end.cpp front_end.cpp header_phases.cpp source_name.cpp stages.cpp)
phasetrace_compile_together(phasetrace-gcc-module)
add_dependencies(phasetrace-hook-gcc-module phasetrace-gcc-module)
foreach(module phasetrace-hook-gcc-module phasetrace-gcc-module)
  target_include_directories(${module} SYSTEM PRIVATE ${gcc_headers} ${PHASETRACE_GMP_INCLUDE_DIR})
endforeach()
