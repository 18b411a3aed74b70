// Time, memory and threads on Windows. system.hpp has the contracts.
#pragma once

#include <phasetrace/platform/thread_variable.hpp>
#include <phasetrace/platform/windows/text.hpp>

#include <cstddef>
#include <cstdint>

#ifdef PHASETRACE_DETAIL_MSVC
#include <intrin.h>
#endif

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline std::int64_t steady_ns() noexcept {
  constexpr std::int64_t second = 1'000'000'000;
  win::large_integer count{}, rate{};
  win::QueryPerformanceCounter(count);
  win::QueryPerformanceFrequency(rate);
  return count.value / rate.value * second + count.value % rate.value * second / rate.value;
}

inline std::int64_t wall_ns() noexcept {
  win::file_time now{};
  win::GetSystemTimePreciseAsFileTime(now);
  return now.ns_since_1970();
}

inline std::int64_t thread_cpu_ns() noexcept {
  win::file_time start{}, end{}, kernel{}, user{};
  win::GetThreadTimes(win::GetCurrentThread(), start, end, kernel, user);
  return kernel.ns() + user.ns();
}

#if defined(PHASETRACE_DETAIL_MSVC) || defined(__x86_64__)
#ifdef PHASETRACE_DETAIL_MSVC
inline std::uint64_t read_counter() noexcept { return __rdtsc(); }
inline void ask_processor(int (&answer)[4], unsigned leaf) noexcept {
  __cpuid(answer, static_cast<int>(leaf));
}
#else
inline std::uint64_t read_counter() noexcept { return __builtin_ia32_rdtsc(); }
inline void ask_processor(int (&answer)[4], unsigned leaf) noexcept {
  __asm__("cpuid" : "=a"(answer[0]), "=b"(answer[1]), "=c"(answer[2]), "=d"(answer[3]) : "a"(leaf));
}
#endif

/// True if the processor reports an invariant TSC, and Windows uses it too. If the cores are not
/// synchronized, Windows uses a timer on the motherboard instead, which is recognized by its frequency.
inline bool counter_is_trusted() noexcept {
  constexpr std::int64_t acpi_timer = 3'579'545, event_timer = 14'318'180;
  win::large_integer rate{};
  win::QueryPerformanceFrequency(rate);
  constexpr unsigned highest_leaf = 0x80000000, power_leaf = 0x80000007, invariant_counter = 1U << 8U;
  int highest[4], power[4];
  ask_processor(highest, highest_leaf);
  ask_processor(power, power_leaf);
  return static_cast<unsigned>(highest[0]) >= power_leaf &&
         (static_cast<unsigned>(power[3]) & invariant_counter) != 0 && rate.value != acpi_timer &&
         rate.value != event_timer;
}
#else
inline std::uint64_t read_counter() noexcept { return static_cast<std::uint64_t>(steady_ns()); }
inline bool counter_is_trusted() noexcept { return false; }
#endif

inline void sleep_for(std::int64_t ns) noexcept {
  win::Sleep(static_cast<win::dword>((ns + 999'999) / 1'000'000));
}

inline bool back_off(unsigned attempt) noexcept {
  if (attempt < 16)
    win::SwitchToThread();
  else
    win::Sleep(1);
  const auto is_shutting_down = at_module_start().is_shutting_down;
  return is_shutting_down == nullptr || is_shutting_down() == 0;
}

inline void* allocate_pages(std::size_t size) noexcept {
  const undisturbed host;
  return win::VirtualAlloc(nullptr, size,
                           win::phasetrace_detail_mem_commit | win::phasetrace_detail_mem_reserve,
                           win::phasetrace_detail_page_readwrite);
}

inline void free_pages(void* pages, std::size_t /*size*/) noexcept {
  const undisturbed host;
  win::phasetrace_detail_region region{};
  if (pages == nullptr ||
      win::VirtualQuery(pages, reinterpret_cast<_MEMORY_BASIC_INFORMATION*>(&region), sizeof region) == 0)
    return;
  if (region.type == win::phasetrace_detail_mem_private)
    win::VirtualFree(pages, 0, win::phasetrace_detail_mem_release);
  else
    win::UnmapViewOfFile(pages);
}

inline void show_to_leak_checker(const void* /*pages*/, std::size_t /*size*/, bool /*is_shown*/) noexcept {}

inline std::int64_t peak_memory_meter::bytes() noexcept {
  win::memory_counters used{};
  win::K32GetProcessMemoryInfo(win::GetCurrentProcess(), used, sizeof used);
  return static_cast<std::int64_t>(used.peak_working_set);
}

/// Reports the process id for the main thread, as on Linux. Windows takes thread ids and process ids from one
/// table, so no other thread has that id.
inline std::uint32_t thread_id() noexcept {
  const win::dword own = win::GetCurrentThreadId();
  return own == at_module_start().first_thread ? win::GetCurrentProcessId() : own;
}

inline thread_name name_of_this_thread() noexcept {
  const undisturbed host;
  thread_name name;
  wchar_t* wide = nullptr;
  if (const auto describe = at_module_start().describe_thread;
      describe == nullptr || describe(win::GetCurrentThread(), &wide) < 0)
    return name;
  fixed_text<3 * sizeof name.text> whole;
  to_utf8(std::wstring_view{wide}.substr(0, sizeof name.text), whole);
  win::LocalFree(wide);
  utf8_prefix(whole, sizeof name.text - 1).copy(name.text, sizeof name.text);
  return name;
}

inline address_range stack_of_this_thread() noexcept {
  address_range stack;
  win::GetCurrentThreadStackLimits(&stack.start, &stack.end);
  return stack;
}

/// The slots of one module. Fiber-local storage would not do: its callback runs when a fiber is deleted.
struct thread_slots {
  static constexpr std::size_t capacity = 4;

  static inline std::uint64_t count = 0;
  static inline void (*at_thread_exit[capacity])(void*) = {};
  PHASETRACE_DETAIL_THREAD_VARIABLE(slots) static inline void* values[capacity] = {};

  /// The loader calls this, with its lock held. As on POSIX there are four rounds, because one slot's
  /// destructor may set another slot.
  static void notice(void* /*module*/, win::dword reason, void* /*reserved*/) noexcept {
    for (std::size_t turn = 0; turn < 4 * capacity && reason == win::dll_thread_detach; ++turn) {
      const std::size_t at = turn % capacity;
      if (void* const value = of_this_thread(values)[at]) {
        of_this_thread(values)[at] = nullptr;
        at_thread_exit[at](value);
      }
    }
  }
};

// The loader calls the pointers in the sections .CRT$XL*, in order of section name. The callbacks that
// destroy `thread_local` objects come before this callback.
#ifndef PHASETRACE_DISABLE
using loader_callback = void (*)(void*, win::dword, void*);
#ifdef PHASETRACE_DETAIL_MSVC
// NOLINTBEGIN(misc-definitions-in-headers): the linker keeps one
PHASETRACE_DETAIL_IN_SECTION(".CRT$XLY", loader_callback,
                             PHASETRACE_DETAIL_JOIN(phasetrace_notice_,
                                                    PHASETRACE_DETAIL_RELEASE)) = thread_slots::notice;
// NOLINTEND(misc-definitions-in-headers)
#else
__attribute__((section(".CRT$XLY"), used)) static const loader_callback notice_threads = thread_slots::notice;
#endif
#endif

/// The key is the index plus one, so that `get` returns null for a slot that was never created.
inline bool thread_slot::create(void (*at_thread_exit)(void*)) noexcept {
  const std::uint64_t number = increment(thread_slots::count);
  if (number > thread_slots::capacity)
    return false;
  thread_slots::at_thread_exit[number - 1] = at_thread_exit;
  key_ = number;
  return true;
}
inline void* thread_slot::get() const noexcept {
  return key_ != 0 ? of_this_thread(thread_slots::values)[key_ - 1] : nullptr;
}
inline bool thread_slot::set(void* value) const noexcept {
  if (key_ != 0)
    of_this_thread(thread_slots::values)[key_ - 1] = value;
  return key_ != 0;
}

inline bool prepare_to_fence_all_threads() noexcept { return true; }

inline bool fence_all_threads() noexcept {
  win::FlushProcessWriteBuffers();
  // Under Wine that call may do nothing. Freeing a dirty page forces a TLB shootdown, which also interrupts
  // the other cores.
  if (void* page = allocate_pages(1)) {
    *static_cast<volatile char*>(page) = 1;
    free_pages(page, 1);
  }
  return true;
}

// No handler interrupts a thread on Windows: the Ctrl-C handler runs on its own thread.
inline signals_held::signals_held() noexcept {} // NOLINT(modernize-use-equals-default)
inline signals_held::~signals_held() {}         // NOLINT(modernize-use-equals-default)
inline bool may_be_in_signal_handler() noexcept { return false; }
inline bool is_on_alternate_stack() noexcept { return false; }

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
