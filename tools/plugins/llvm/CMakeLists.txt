if(NOT PHASETRACE_BUILD_LLVM_PLUGIN OR NOT TARGET phasetrace-llvm-headers)
  return()
endif()

add_library(phasetrace-llvm-loader MODULE loader.cpp)
target_link_libraries(phasetrace-llvm-loader PRIVATE ${CMAKE_DL_LIBS})

add_library(phasetrace-llvm-autostart OBJECT ../runtime/runtime.cpp)
target_link_libraries(phasetrace-llvm-autostart PUBLIC phasetrace-core)
set_target_properties(phasetrace-llvm-autostart PROPERTIES POSITION_INDEPENDENT_CODE ON)

# It takes LLVM's symbols from the clang that loads it. Its own keep their default visibility: LLVM tells the
# types in an llvm::Any apart by the addresses of variables, which must be clang's.
add_library(phasetrace-llvm MODULE plugin.cpp)
target_link_libraries(phasetrace-llvm PRIVATE phasetrace-llvm-headers phasetrace-llvm-autostart)
set_target_properties(phasetrace-llvm PROPERTIES OUTPUT_NAME phasetrace-llvm-${PHASETRACE_LLVM_VERSION})
add_dependencies(phasetrace-llvm phasetrace-llvm-loader)

set_target_properties(phasetrace-llvm phasetrace-llvm-loader PROPERTIES PREFIX "")
