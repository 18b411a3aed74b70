// The shared library of metered.cpp.
#include <phasetrace/phase.hpp>

void work(long steps) {
  for (volatile long step = 0; step < steps;)
    step = step + 1;
}

void library_pass(long steps) {
  PHASETRACE_PHASE("in library");
  work(steps);
}
