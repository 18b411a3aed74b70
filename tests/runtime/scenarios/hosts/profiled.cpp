// Runs three profiled phases.
#include <phasetrace/profiled_phase.hpp>

int main() {
  for (int round = 0; round < 3; ++round)
    phasetrace::profile_phase("codegen", [] {});
}
