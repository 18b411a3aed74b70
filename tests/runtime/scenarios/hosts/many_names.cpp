// Uses what should be subjects as 40,000 names of phases and events.
#include <phasetrace/events.hpp>
#include <phasetrace/phase.hpp>

#include <string>

int main() {
  for (int i = 0; i < 40'000; ++i) {
    const phasetrace::phase guard{std::to_string(i)};
    phasetrace::record_event(std::to_string(i));
  }
  const phasetrace::phase known{"0"};
  phasetrace::record_event("0");
}
