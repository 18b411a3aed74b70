// Preload this, and whoever asks for the hardware counter of instructions gets the kernel's count of page
// faults. With NO_COUNTER set, it gets the error of a machine that has no such counter.
#include <cerrno>
#include <cstdlib>
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

// The C library's is variadic, which passes integers and pointers in the same way.
extern "C" long syscall(long number, void* first, long b, long c, long d, long e, long f) {
  static const auto real = reinterpret_cast<long (*)(long, ...)>(dlsym(RTLD_NEXT, "syscall"));
  auto* wanted = static_cast<perf_event_attr*>(first);
  if (number == SYS_perf_event_open && wanted->type == PERF_TYPE_HARDWARE &&
      wanted->config == PERF_COUNT_HW_INSTRUCTIONS && wanted->exclude_kernel != 0) {
    if (std::getenv("NO_COUNTER") != nullptr) {
      errno = ENOENT;
      return -1;
    }
    wanted->type = PERF_TYPE_SOFTWARE;
    wanted->config = PERF_COUNT_SW_PAGE_FAULTS;
  }
  return real(number, first, b, c, d, e, f);
}
