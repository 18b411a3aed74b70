// What the CMake target phasetrace::block_counter compiles.
#include <phasetrace/block_counter.hpp>
