# Looks for LLVM's headers. It asks llvm-config: LLVM's CMake package needs a C compiler and libraries that a plugin
# does not use. PHASETRACE_LLVM_CONFIG may list several.
#
# For each version N in PHASETRACE_LLVM_VERSIONS, it defines the target phasetrace-llvm-N-headers and
# PHASETRACE_LLVM_N_CONFIG. For the first, it also defines phasetrace-llvm-headers, PHASETRACE_LLVM_VERSION,
# PHASETRACE_LLVM_BIN_DIR and PHASETRACE_LLVM_LIBRARY.
find_program(PHASETRACE_LLVM_CONFIG NAMES llvm-config llvm-config-14 DOC "llvm-config of each LLVM to build for")

function(phasetrace_ask_llvm variable option)
  execute_process(COMMAND ${llvm_config} ${option} OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

set(PHASETRACE_LLVM_VERSIONS "")
foreach(llvm_config ${PHASETRACE_LLVM_CONFIG})
  phasetrace_ask_llvm(llvm_include_dir --includedir)
  if(NOT EXISTS "${llvm_include_dir}/llvm/Passes/PassBuilder.h")
    message(STATUS "phasetrace: LLVM's headers were not found by ${llvm_config} (on Debian: llvm-dev). Left out: the "
                   "pass plugin, which gives passes their sizes; its tests; and LLVM's rows in the benchmark.")
    continue()
  endif()

  phasetrace_ask_llvm(llvm_version --version)
  phasetrace_ask_llvm(llvm_has_rtti --has-rtti)
  string(REGEX MATCH "^[0-9]+" llvm_version "${llvm_version}")
  if(llvm_version IN_LIST PHASETRACE_LLVM_VERSIONS)
    continue()
  endif()
  list(APPEND PHASETRACE_LLVM_VERSIONS ${llvm_version})
  set(PHASETRACE_LLVM_${llvm_version}_CONFIG ${llvm_config})

  add_library(phasetrace-llvm-${llvm_version}-headers INTERFACE)
  target_include_directories(phasetrace-llvm-${llvm_version}-headers SYSTEM INTERFACE ${llvm_include_dir})
  if(NOT llvm_has_rtti)
    target_compile_options(phasetrace-llvm-${llvm_version}-headers INTERFACE -fno-rtti)
  endif()

  if(NOT TARGET phasetrace-llvm-headers)
    add_library(phasetrace-llvm-headers ALIAS phasetrace-llvm-${llvm_version}-headers)
    set(PHASETRACE_LLVM_VERSION ${llvm_version})
    phasetrace_ask_llvm(PHASETRACE_LLVM_BIN_DIR --bindir)
    phasetrace_ask_llvm(PHASETRACE_LLVM_LIBRARY --libfiles)
  endif()
endforeach()
