phasetrace_hook_module(phasetrace-hook-llvm hook.cpp)

if(NOT PHASETRACE_BUILD_LLVM_PLUGIN)
  return()
endif()

# A plugin takes LLVM's symbols from the program that loads it. Its own keep their default visibility: LLVM tells the
# types in an llvm::Any apart by the addresses of variables, which must be the program's.
foreach(llvm_version ${PHASETRACE_LLVM_VERSIONS})
  phasetrace_hook_module(phasetrace-llvm-${llvm_version} plugin.cpp)
  set_target_properties(phasetrace-llvm-${llvm_version}-module PROPERTIES CXX_VISIBILITY_PRESET default)
  target_link_libraries(phasetrace-llvm-${llvm_version}-module PRIVATE phasetrace-llvm-${llvm_version}-headers)
endforeach()

# A plugin needs the other modules beside it.
add_custom_target(phasetrace-llvm)
add_dependencies(phasetrace-llvm phasetrace-hooks)
