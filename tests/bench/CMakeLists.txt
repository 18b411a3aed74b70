find_package(benchmark REQUIRED)
find_package(Boost REQUIRED)

add_executable(phasetrace-measure measure.cpp)
add_executable(phasetrace-bench-host host.cpp)
target_link_libraries(phasetrace-bench-host PRIVATE phasetrace-core)

# Not compiled together: what g++ inlines depends on the size of the unit, and would differ from a user's program.
file(GLOB sources CONFIGURE_DEPENDS *_bench.cpp)
add_executable(phasetrace-bench main.cpp tables.cpp ../support/posix_child.cpp ../support/system.cpp ${sources})
target_link_libraries(phasetrace-bench PRIVATE phasetrace::phasetrace benchmark::benchmark Boost::headers)
target_include_directories(phasetrace-bench PRIVATE ..)
target_compile_definitions(phasetrace-bench PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${PROJECT_BINARY_DIR}"
                                                    COMPILER="${CMAKE_CXX_COMPILER}")
add_dependencies(phasetrace-bench phasetrace-measure phasetrace-bench-host phasetrace-cli)

find_library(PHASETRACE_GPERFTOOLS profiler)
if(PHASETRACE_GPERFTOOLS)
  target_compile_definitions(phasetrace-bench PRIVATE HAS_GPERFTOOLS)
  target_link_libraries(phasetrace-bench PRIVATE ${PHASETRACE_GPERFTOOLS})
endif()

if(TARGET phasetrace-llvm-${PHASETRACE_LLVM_VERSION}-module)
  add_executable(phasetrace-bench-llvm-host host.cpp)
  target_compile_definitions(phasetrace-bench-llvm-host PRIVATE LLVM_PEER)
  target_link_libraries(phasetrace-bench-llvm-host PRIVATE phasetrace-llvm-headers ${PHASETRACE_LLVM_LIBRARY})

  # A library of its own, since LLVM may need -fno-rtti, which Boost cannot have.
  add_library(phasetrace-bench-llvm OBJECT llvm_peer.cpp)
  target_link_libraries(phasetrace-bench-llvm PRIVATE phasetrace-llvm-headers benchmark::benchmark)
  target_link_libraries(phasetrace-bench PRIVATE phasetrace-bench-llvm ${PHASETRACE_LLVM_LIBRARY})
  target_compile_definitions(phasetrace-bench PRIVATE CLANG="${PHASETRACE_LLVM_BIN_DIR}/clang++"
    LLVM_INCLUDE_DIR="$<TARGET_PROPERTY:phasetrace-llvm-headers,INTERFACE_INCLUDE_DIRECTORIES>")
  add_dependencies(phasetrace-bench phasetrace-bench-llvm-host phasetrace-hooks)
endif()

add_executable(phasetrace-bench-requests requests.cpp)
target_link_libraries(phasetrace-bench-requests PRIVATE phasetrace::core)

# For clang-tidy, which knows only the files that CMake compiles.
add_library(phasetrace-bench-input OBJECT EXCLUDE_FROM_ALL containers.cpp instructions.cpp windows.cpp)
target_link_libraries(phasetrace-bench-input PRIVATE phasetrace::phasetrace)

find_package(simdjson REQUIRED)
add_executable(phasetrace-scale scale.cpp)
target_link_libraries(phasetrace-scale PRIVATE phasetrace::phasetrace simdjson::simdjson)
