# Defines the target phasetrace-llvm-headers, and PHASETRACE_LLVM_VERSION and PHASETRACE_LLVM_BIN_DIR, if LLVM's
# headers are installed. It asks llvm-config: LLVM's CMake package needs a C compiler and libraries that a plugin
# does not use. Set PHASETRACE_LLVM_CONFIG to choose among several.
find_program(PHASETRACE_LLVM_CONFIG NAMES llvm-config llvm-config-14 DOC "llvm-config of the LLVM to build for")

function(phasetrace_ask_llvm variable option)
  execute_process(COMMAND ${PHASETRACE_LLVM_CONFIG} ${option} OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

phasetrace_ask_llvm(llvm_include_dir --includedir)
if(NOT EXISTS "${llvm_include_dir}/llvm/Passes/PassPlugin.h")
  message(STATUS "phasetrace: LLVM's headers were not found (on Debian: llvm-dev). Left out: the plugin behind "
                 "`phasetrace run --hook llvm`, its tests, and LLVM's rows in the benchmark.")
  return()
endif()

phasetrace_ask_llvm(llvm_version --version)
phasetrace_ask_llvm(llvm_has_rtti --has-rtti)
phasetrace_ask_llvm(PHASETRACE_LLVM_BIN_DIR --bindir)
phasetrace_ask_llvm(PHASETRACE_LLVM_LIBRARY --libfiles)
string(REGEX MATCH "^[0-9]+" PHASETRACE_LLVM_VERSION "${llvm_version}")

add_library(phasetrace-llvm-headers INTERFACE)
target_include_directories(phasetrace-llvm-headers SYSTEM INTERFACE ${llvm_include_dir})
if(NOT llvm_has_rtti)
  target_compile_options(phasetrace-llvm-headers INTERFACE -fno-rtti)
endif()
