add_executable(tinyc compiler/check.cpp compiler/emit.cpp compiler/main.cpp compiler/optimise.cpp compiler/parse.cpp)
target_link_libraries(tinyc PRIVATE phasetrace::core phasetrace::autostart)
phasetrace_compile_together(tinyc)

# phasetrace_example(NAME LIBRARY...)
function(phasetrace_example name)
  add_executable(example-${name} ${name}.cpp)
  target_link_libraries(example-${name} PRIVATE ${ARGN})
  target_compile_options(example-${name} PRIVATE -O0) # They are for reading, and build quicker so.
endfunction()

foreach(name listeners session crash_handler server)
  phasetrace_example(${name} phasetrace::core)
endforeach()
phasetrace_example(tracing phasetrace::core phasetrace::autostart)
if(TARGET spdlog::spdlog)
  phasetrace_example(logging phasetrace::phasetrace)
  phasetrace_example(profiler phasetrace::phasetrace)
endif()
