# What this project's build and its installed package both need to set up the library's targets.

# A project's own targets for fmt and spdlog are used if it has them. Without one of the two, a target that needs it
# is still defined, and CMake names the missing target to a project that links it.
macro(phasetrace_find_dependencies)
  if(NOT TARGET fmt::fmt)
    find_package(fmt QUIET)
  endif()
  if(TARGET fmt::fmt AND NOT TARGET spdlog::spdlog)
    find_package(spdlog QUIET)
  endif()
  if(phasetrace_FIND_QUIETLY)
  elseif(NOT TARGET fmt::fmt)
    message(STATUS "phasetrace: fmt was not found (on Debian: libfmt-dev). phasetrace::core and phasetrace::phasetrace "
                   "need it; phasetrace::runtime and the autostart targets do not.")
  elseif(NOT TARGET spdlog::spdlog)
    message(STATUS "phasetrace: spdlog was not found (on Debian: libspdlog-dev). phasetrace::phasetrace needs it; "
                   "phasetrace::core does not.")
  endif()
endmacro()

# phasetrace_compile_once(INTERFACE-TARGET COMPILED-TARGET NAME)
# Puts the object of NAME.cpp, which lies beside this file, into whatever links INTERFACE-TARGET.
#
# Nothing refers to that object, so the linker would not take it from an archive. Named as a link item, the object
# passes through static libraries to each program. The archive is named too: that has it built first, and has a C
# program linked as C++.
function(phasetrace_compile_once interface objects name)
  if(NOT TARGET ${objects})
    add_library(${objects} STATIC EXCLUDE_FROM_ALL "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${name}.cpp")
    target_link_libraries(${objects} PRIVATE phasetrace::runtime)
    set_target_properties(${objects} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
  target_link_libraries(${interface} INTERFACE $<BUILD_INTERFACE:${objects}> $<BUILD_INTERFACE:$<TARGET_OBJECTS:${objects}>>)
endfunction()
