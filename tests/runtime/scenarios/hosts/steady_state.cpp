// steady_state: records 120,000 phases and 30,000 events that it has recorded before, between two marks on
// standard output. Then it prints how often malloc was called meanwhile.
#include "../../../support/counting_malloc.hpp"

#include <phasetrace/events.hpp>
#include <phasetrace/phase.hpp>

#include <unistd.h>

#include <cstdio>
#include <string>
#include <vector>

namespace {

void compile(const std::vector<std::string>& functions) {
  for (const std::string& function : functions) {
    PHASETRACE_PHASE("function", function, function.size());
    PHASETRACE_PHASE("optimise");
    phasetrace::phase pass{function.size() % 2 == 0 ? "inline" : "fold"};
    pass.add("changed", 1);
    const phasetrace::movable_phase verify = phasetrace::begin_phase("verify", function);
    phasetrace::record_event("cache/hit", {{"key", function}});
  }
}

} // namespace

int main() {
  std::vector<std::string> functions(300);
  for (std::size_t i = 0; i < functions.size(); ++i)
    functions[i] = "some_namespace::some_function_" + std::to_string(i);
  // The first round adds the records, and the second indexes them.
  compile(functions);
  compile(functions);

  const std::size_t before = test::allocations;
  bool marked = write(STDOUT_FILENO, "begin ", 6) > 0;
  for (int round = 0; round < 100; ++round)
    compile(functions);
  marked &= write(STDOUT_FILENO, "end ", 4) > 0;
  std::printf("%zu of %s", test::allocations - before, before > 0 ? "some" : "none");
  return marked ? 0 : 1;
}
