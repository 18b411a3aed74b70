# The modules that a program loads under `phasetrace run --backend`. Each is left out if its headers are missing.
# CMake's FindCUDAToolkit wants nvcc and the runtime, which these do not.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/phasetrace)

set(roots ${CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH})
set(usual_roots /usr/local/cuda /opt/cuda)
file(GLOB nsight_roots /opt/nvidia/nsight-systems*/*/target-linux-*/nvtx)
find_path(PHASETRACE_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${roots} PATHS ${usual_roots} ${nsight_roots}
          PATH_SUFFIXES include DOC "The folder that holds nvtx3/")
find_path(PHASETRACE_CUDA_INCLUDE_DIR cuda.h HINTS ${roots} PATHS ${usual_roots} PATH_SUFFIXES include)
find_path(PHASETRACE_CUPTI_INCLUDE_DIR cupti.h HINTS ${roots} PATHS ${usual_roots}
          PATH_SUFFIXES include extras/CUPTI/include)
find_library(PHASETRACE_CUPTI_LIBRARY cupti HINTS ${roots} PATHS ${usual_roots}
             PATH_SUFFIXES lib64 lib extras/CUPTI/lib64)

# phasetrace_module(NAME INCLUDE-DIR...) builds NAME.cpp into phasetrace-NAME.so.
function(phasetrace_module name)
  add_library(phasetrace-${name} MODULE ${name}.cpp)
  target_link_libraries(phasetrace-${name} PRIVATE phasetrace-core)
  target_include_directories(phasetrace-${name} SYSTEM PRIVATE ${ARGN})
  set_target_properties(phasetrace-${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden
                                                      INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(phasetrace-cli phasetrace-${name})
endfunction()

if(EXISTS "${PHASETRACE_NVTX_INCLUDE_DIR}/nvtx3/nvToolsExt.h")
  phasetrace_module(nvtx ${PHASETRACE_NVTX_INCLUDE_DIR})
else()
  message(STATUS "phasetrace: NVTX's headers were not found (set PHASETRACE_NVTX_INCLUDE_DIR). Left out: the back "
                 "ends nvtx, nsys and ncu.")
endif()

# CUDA's version, since CUPTI 12.1 has the version of CUPTI 11.8.
set(cuda_version 0)
if(EXISTS "${PHASETRACE_CUPTI_INCLUDE_DIR}/cupti.h" AND EXISTS "${PHASETRACE_CUDA_INCLUDE_DIR}/cuda.h" AND PHASETRACE_CUPTI_LIBRARY)
  file(STRINGS ${PHASETRACE_CUDA_INCLUDE_DIR}/cuda.h definition REGEX "^#define CUDA_VERSION ")
  string(REGEX MATCH "[0-9]+" cuda_version "${definition}")
endif()
if(cuda_version GREATER_EQUAL 12000)
  phasetrace_module(cupti ${PHASETRACE_CUPTI_INCLUDE_DIR} ${PHASETRACE_CUDA_INCLUDE_DIR})
  target_link_libraries(phasetrace-cupti PRIVATE ${PHASETRACE_CUPTI_LIBRARY})
else()
  message(STATUS "phasetrace: CUPTI 12 or later was not found (set CUDAToolkit_ROOT). Left out: the back end cupti.")
endif()
