// Builds subjects that throw. Prints how often they were tried, and how often the work ran.
#include <phasetrace/phase.hpp>

#include <cstdio>
#include <stdexcept>
#include <string>

int main() {
  int tried = 0, worked = 0;
  const auto describe = [&tried]() -> std::string { throw std::runtime_error{std::to_string(++tried)}; };
  for (int i = 0; i < 2; ++i, ++worked) {
    PHASETRACE_PHASE("macro", describe());
    const phasetrace::phase guard{"guard", describe};
  }
  std::printf("%d %d", tried, worked);
}
