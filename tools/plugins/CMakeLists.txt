# What `run --hook` loads into the programs of a build. The command looks in ../lib/phasetrace, from where it is.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/phasetrace)
add_custom_target(phasetrace-hooks)

# phasetrace_hook_module(FILE SOURCE...) builds FILE.so, as the target FILE-module.
function(phasetrace_hook_module file)
  add_library(${file}-module MODULE ${ARGN})
  set_target_properties(${file}-module PROPERTIES PREFIX "" OUTPUT_NAME ${file} CXX_VISIBILITY_PRESET hidden)
  target_include_directories(${file}-module PRIVATE ${PROJECT_SOURCE_DIR}/tools)
  target_link_libraries(${file}-module PRIVATE phasetrace-runtime)
  target_link_options(${file}-module PRIVATE LINKER:--as-needed)
  add_dependencies(phasetrace-hooks ${file}-module)
  set_property(GLOBAL APPEND PROPERTY phasetrace_hook_modules ${file}-module)
endfunction()

# It is bound at once, since its functions run on small stacks and after vfork.
phasetrace_hook_module(phasetrace-preload preload/jobs.cpp preload/stub.cpp)
target_compile_options(phasetrace-preload-module PRIVATE -fno-exceptions -fno-delete-null-pointer-checks)
target_link_options(phasetrace-preload-module PRIVATE LINKER:-z,now)

phasetrace_hook_module(phasetrace-runtime runtime/runtime.cpp)
phasetrace_hook_module(phasetrace-hook-binutils binutils/hook.cpp)

add_subdirectory(llvm)
add_subdirectory(gcc)
