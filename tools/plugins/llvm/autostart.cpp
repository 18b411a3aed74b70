// All of autostart.hpp but the log, which would bring spdlog into clang.
#include <phasetrace/runtime/autostart/recording.hpp>
#include <phasetrace/runtime/autostart/sampling.hpp>
