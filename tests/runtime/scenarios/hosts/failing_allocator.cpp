// A compile whose allocator fails: at allocation number FAIL_AT, and with FAIL_ALL at every later one too.
// That covers malloc and mmap, from start-up to exit, and a forked child counts on. A failure prints
// "[failed]" to stderr.
#include <phasetrace/events.hpp>
#include <phasetrace/open_phases.hpp>
#include <phasetrace/profiled_phase.hpp>
#include <phasetrace/runtime/recorder/live_session.hpp>
#include <phasetrace/trace.hpp>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace pt = phasetrace;

namespace {

/// While the host allocates for itself.
thread_local bool is_spared = false;

bool must_fail() {
  static std::atomic<long> count{0};
  static const char* const first = std::getenv("FAIL_AT");
  if (is_spared || first == nullptr)
    return false;
  const long beyond = ++count - std::atol(first);
  if (beyond < 0 || (beyond > 0 && std::getenv("FAIL_ALL") == nullptr))
    return false;
  errno = ENOMEM;
  return write(2, "[failed]\n", 9) > 0;
}

int fold(int depth) {
  PHASETRACE_TRACE(depth);
  PHASETRACE_RETURN(depth + 1);
}

void work(const char* name) {
  pt::profiled_phase guard{name, "_Z3foov"};
  guard.add("folded", fold(1));
  pt::record_scalar("nodes", 2.5, {{"kind", "call"}});
  for (int i = 0; i < 150; ++i) {
    const char subject[] = {static_cast<char>('a' + i / 26), static_cast<char>('a' + i % 26), '\0'};
    PHASETRACE_PHASE("pass", subject);
  }
  pt::current_phase();
  for (const std::int64_t end = pt::detail::os::thread_cpu_ns() + 6'000'000;
       pt::detail::os::thread_cpu_ns() < end;)
    for (int i = 0; i < 100'000; ++i)
      asm volatile("");
}

} // namespace

void* libc_malloc(std::size_t size) __asm__("__libc_malloc");
void* libc_calloc(std::size_t count, std::size_t size) __asm__("__libc_calloc");
void* libc_realloc(void* memory, std::size_t size) __asm__("__libc_realloc");

#pragma GCC visibility push(default)
extern "C" void* malloc(std::size_t size) noexcept { return must_fail() ? nullptr : libc_malloc(size); }
extern "C" void* calloc(std::size_t count, std::size_t size) noexcept {
  // The allocator is instrumented too, and is the first to use the library.
  pt::record_event("calloc");
  return must_fail() ? nullptr : libc_calloc(count, size);
}
extern "C" void* realloc(void* memory, std::size_t size) noexcept {
  return must_fail() ? nullptr : libc_realloc(memory, size);
}
// NOLINTBEGIN(performance-no-int-to-ptr)
extern "C" void* mmap(void* start, std::size_t size, int protection, int flags, int descriptor,
                      off_t offset) noexcept {
  return must_fail()
             ? MAP_FAILED
             : reinterpret_cast<void*>(syscall(SYS_mmap, start, size, protection, flags, descriptor, offset));
}
// NOLINTEND(performance-no-int-to-ptr)
#pragma GCC visibility pop

int main() {
  static char buffer[256];
  std::setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  PHASETRACE_PHASE("compile");
  work("optimise");
  // A session that starts beside other listeners hears of both ends of a phase, or of neither.
  const auto second = pt::detail::live_session::start({}, pt::detail::live_session::owner::program);
  for (int i = 0; i < 1500; ++i) {
    PHASETRACE_PHASE("step");
  }
  if (second.started != nullptr)
    second.started->close();

  pt::context parent = pt::current_context();
  const auto help = [](void* from) -> void* {
    const pt::adopted_context here{*static_cast<pt::context*>(from)};
    work("helper");
    return nullptr;
  };
  pthread_t helper{};
  is_spared = true;
  const int error = pthread_create(&helper, nullptr, help, &parent);
  is_spared = false;
  if (error != 0 || pthread_join(helper, nullptr) != 0)
    return 1;

  if (fork() == 0) {
    work("child");
    std::exit(4);
  }
  int status = 0;
  wait(&status);
  std::printf("child %d, result %d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -1, fold(41));
  return 7;
}
