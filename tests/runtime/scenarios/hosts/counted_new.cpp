// The manual's recipe for the bytes that each pass allocates. It is killed in its last pass.
#include "host.hpp"

#include <phasetrace/phase.hpp>

#include <cstdlib>
#include <new>

void* operator new(std::size_t size) {
  PHASETRACE_COUNT("allocated_bytes", size);
  if (void* memory = std::malloc(size != 0 ? size : 1))
    return memory;
  throw std::bad_alloc{};
}
__attribute__((noinline)) void operator delete(void* memory) noexcept { std::free(memory); }
__attribute__((noinline)) void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}

int main() {
  for (const std::size_t size : {100U, 7U}) {
    const phasetrace::phase pass{size == 100 ? "parse" : "hang"};
    for (int i = 0; i < 1000; ++i)
      operator delete(operator new(size));
    if (size == 7)
      kill_this_process();
  }
}
