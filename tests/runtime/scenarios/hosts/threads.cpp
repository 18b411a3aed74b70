// threads together|brief: one name on eight threads at once, or on 10,000 in turn.
#include "host.hpp"

#include <phasetrace/phase.hpp>

#include <thread>
#include <vector>

int main(int /*argc*/, char** argv) {
  const bool together = argv[1] == std::string_view{"together"};
  const auto work = [together] {
    for (int i = 0; i < (together ? 20'000 : 1); ++i) {
      PHASETRACE_PHASE("work");
    }
  };
  for (int round = 0; round < (together ? 1 : 1250); ++round) {
    std::vector<std::thread> threads(8);
    for (std::thread& each : threads)
      each = std::thread{work};
    for (std::thread& each : threads)
      each.join();
  }
  print_peak_memory();
}
