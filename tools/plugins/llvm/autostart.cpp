// All of autostart.hpp but the log: clang has no traced calls.
#include <phasetrace/runtime/autostart/recording.hpp>
#include <phasetrace/runtime/autostart/sampling.hpp>
