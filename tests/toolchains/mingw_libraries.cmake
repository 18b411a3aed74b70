# For mingw.cmake: Debian has no Windows builds of these libraries, so they are used from their sources.
foreach(name fmt::fmt spdlog::spdlog Catch2::Catch2)
  add_library(${name} INTERFACE IMPORTED)
  target_include_directories(${name} INTERFACE ${LIBRARIES})
endforeach()
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
target_compile_definitions(spdlog::spdlog INTERFACE SPDLOG_FMT_EXTERNAL)
set(Catch2_VERSION 2)

add_library(simdjson STATIC EXCLUDE_FROM_ALL ${LIBRARIES}/simdjson.cpp)
add_library(simdjson::simdjson ALIAS simdjson)
target_include_directories(simdjson SYSTEM PUBLIC ${LIBRARIES})
target_compile_options(simdjson PRIVATE -O0)
# Only the parser without vector instructions, which is the quickest to compile.
foreach(kind ICELAKE HASWELL WESTMERE)
  target_compile_definitions(simdjson PUBLIC SIMDJSON_IMPLEMENTATION_${kind}=0)
endforeach()

if(NOT MSVC_FORMS) # Here, since CMake sets its own rule after it has read the toolchain file.
  set(CMAKE_CXX_LINK_EXECUTABLE "clang++-19 --target=x86_64-w64-mingw32 -pthread -L${gcc_folder} -fuse-ld=lld \
                                 <LINK_FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>")
endif()
