// The module that holds the bus, the recorder and the sampler for all hooks. It is autostart.hpp without the
// log, which would bring spdlog into the program.
#include <phasetrace/runtime/autostart/recording.hpp>
#include <phasetrace/runtime/autostart/sampling.hpp>
