// What the CMake target phasetrace::autostart compiles.
#include <phasetrace/autostart.hpp>
