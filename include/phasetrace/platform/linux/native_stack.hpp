// An interrupted thread's registers, and reading its stack with no risk of a fault.
#pragma once

#include <phasetrace/platform/posix/undisturbed.hpp>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <pthread.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// By their DWARF numbers on x86-64.
struct registers {
  static constexpr unsigned base = 3, frame = 6, stack = 7, program_counter = 16, count = 17;
  std::uintptr_t values[count];
};

#ifdef __x86_64__

inline constexpr bool can_walk_stacks = true;

/// `context` is a signal handler's third argument.
inline registers registers_in(const void* context) noexcept {
  constexpr int places[registers::count] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                            REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                            REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  registers found{};
  for (unsigned each = 0; each < registers::count; ++each)
    found.values[each] =
        static_cast<std::uintptr_t>(static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[places[each]]);
  return found;
}

#else

inline constexpr bool can_walk_stacks = false;
inline registers registers_in(const void* /*context*/) noexcept { return {}; }

#endif

struct address_range {
  std::uintptr_t start = 0, end = 0;

  bool holds(std::uintptr_t address) const noexcept { return address >= start && address < end; }
};

/// Empty if it is unknown. It allocates.
inline address_range stack_of_this_thread() noexcept {
  const undisturbed host;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0)
    return {};
  void* start = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<std::uintptr_t>(start), reinterpret_cast<std::uintptr_t>(start) + size};
}

/// Reads words of the calling thread's stack, at addresses that may be garbage. Signal-safe, but changes
/// `errno`.
class stack_reader {
public:
  /// A function may keep data this far below its stack pointer.
  static constexpr std::uintptr_t red_zone = 128;

  /// The stack pointer lies outside `own_stack` in a fiber, and on an alternate signal stack.
  stack_reader(address_range own_stack, std::uintptr_t stack_pointer) noexcept
      : own_stack_{own_stack}, in_use_{own_stack.holds(stack_pointer)
                                           ? address_range{stack_pointer - red_zone, own_stack.end}
                                           : address_range{}} {}

  /// The words between a function's variables are poisoned under AddressSanitizer.
  __attribute__((no_sanitize("address", "thread"))) bool read(std::uintptr_t address,
                                                              std::uintptr_t& word) noexcept {
    if (address % sizeof word != 0 || !(in_use_.holds(address) || is_readable_elsewhere(address)))
      return false;
    word = *reinterpret_cast<const std::uintptr_t*>(address); // NOLINT(performance-no-int-to-ptr)
    return true;
  }

private:
  bool is_readable_elsewhere(std::uintptr_t address) noexcept {
    constexpr std::uintptr_t smallest_page = 4096, longest_step = std::uintptr_t{8} << 20U;
    const std::uintptr_t page = address / smallest_page * smallest_page;
    if (page == readable_page_)
      return page != 0;
    // Memory far from the stack may be another thread's, which could unmap it after the test below.
    const bool is_near = readable_page_ == 0 || page - readable_page_ + smallest_page < longest_step;
    if (in_use_.end != 0 || page == 0 || !(is_near || own_stack_.holds(address)))
      return false;
    // The kernel fetches the mask before it finds that the request makes no sense.
    if (syscall(SYS_rt_sigprocmask, -1, page, nullptr, sizeof(std::uint64_t)) == 0 || errno != EINVAL)
      return false;
    readable_page_ = page;
    return true;
  }

  const address_range own_stack_, in_use_;
  std::uintptr_t readable_page_ = 0;
};

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
