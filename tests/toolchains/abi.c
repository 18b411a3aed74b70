// What modules share is C: this compiles as C99, with no C++ library.
#include <phasetrace/abi/bus.h>
#include <phasetrace/abi/samples.h>
#include <phasetrace/abi/services.h>

size_t size_of_state(const phasetrace_abi_state* state) { return state->size + state->bus->size; }
