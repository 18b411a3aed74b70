// What the CMake target phasetrace::autostart_recording compiles.
#include <phasetrace/autostart_recording.hpp>
