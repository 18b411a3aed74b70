// Records from fork handlers that are older than the library's, and from the allocator that the library uses.
#include <phasetrace/events.hpp>
#include <phasetrace/phase.hpp>

#include <cstdlib>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

void register_handlers() {
  pthread_atfork([] { PHASETRACE_PHASE("before fork"); }, [] { PHASETRACE_PHASE("in parent"); },
                 [] { PHASETRACE_PHASE("in child"); });
}

#ifdef SANITIZED // Nothing can be called so early there.
const bool is_registered = (register_handlers(), true);
#else
__attribute__((section(".preinit_array"), used)) void (*const before_any_constructor)() = register_handlers;
#endif

} // namespace

#ifndef SANITIZED
void* operator new(std::size_t size) {
  phasetrace::record_event("allocation");
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
#endif

int main() {
  PHASETRACE_PHASE("compile");
  int status = 0;
  if (fork() == 0)
    _exit(0);
  wait(&status);
  PHASETRACE_PHASE("after");
  return status;
}
