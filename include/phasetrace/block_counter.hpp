// Include this in one file of a program that is compiled with -fsanitize-coverage=trace-pc, and each phase
// gets the measure `blocks`: the basic blocks that it ran. In CMake, link phasetrace::block_counter instead.
//
// The count does not depend on the machine's load, so one run of a deterministic compiler is enough to find a
// regression. Code that was compiled without the flag is not counted, and neither is the work of the bus and
// its listeners. If the program has shared libraries with phases, include it in one file of each.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/format/measures.hpp>
#include <phasetrace/listeners/call_log/tracer.hpp>
#include <phasetrace/runtime/meters/metered_bus.hpp>

#include <cstdint>

static_assert(PHASETRACE_DETAIL_CAN_COUNT_BLOCKS,
              "counting blocks needs g++ 12 or clang 13, or later, and is not for Windows");

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): compilers call it by this name
extern "C" PHASETRACE_DETAIL_EXPORTED void __sanitizer_cov_trace_pc();

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class PHASETRACE_DETAIL_PER_MODULE block_counter {
public:
  static constexpr std::string_view metric = recorded_blocks;
  static constexpr bool is_cheap = true;
  /// The initial value of each thread's count. The thread's first block wraps it around to 0, which is how a
  /// new thread is detected.
  static constexpr std::uint64_t unseen = UINT64_MAX;
  /// The blocks that this thread has run since its innermost phase last changed. It is volatile because
  /// compilers insert the calls that increment it after optimising, so the optimiser does not know that it
  /// changes.
  PHASETRACE_DETAIL_FAST_THREAD_LOCAL static inline thread_local volatile std::uint64_t count = unseen;

  /// Registers a callback for the thread's exit, so that even a thread that never opens a phase reports its
  /// count.
  PHASETRACE_DETAIL_UNCOUNTED static void meet_thread() noexcept {
    count = 0;
    if (knows_thread_ends)
      at_thread_exit.set(&own);
    count = 0;
  }

  PHASETRACE_DETAIL_HOT static std::uint64_t get() noexcept {
    if (count == unseen)
      meet_thread();
    return count;
  }
  PHASETRACE_DETAIL_HOT static void set(std::uint64_t blocks) noexcept { count = blocks; }

  PHASETRACE_DETAIL_UNCOUNTED static void start() noexcept {
    // Both calls do extra work the first time. Make them now, so that the work is not charged to the first
    // phase.
    linked_state();
    hosted_tracer::of_process();
    // The loader may have bound this module's calls to another module's `__sanitizer_cov_trace_pc`. That
    // module's counter then serves both, and this module's `count` stays 0.
    void (*volatile const bound)() = __sanitizer_cov_trace_pc;
    count = 0;
    bound();
    if (count == 0)
      return;
    if (&service_of_process(service::block_counter, own) == &own) {
      metered_bus<block_counter>::install();
      knows_thread_ends = at_thread_exit.create([](void*) { metered_bus<block_counter>::flush(); });
      return set(0);
    }
    count_drop(drop_reason::uncounted_work);
    warn({"a library has a block counter of its own, so its blocks are left out; link the program with "
          "-Wl,--export-dynamic-symbol=__sanitizer_cov_trace_pc, and the library without -Bsymbolic"});
  }

private:
  PHASETRACE_DETAIL_UNCOUNTED static volatile std::uint64_t* of_this_thread() noexcept { return &count; }

  static inline os::thread_slot at_thread_exit;
  static inline bool knows_thread_ends = false;
  static inline phasetrace_abi_block_counter own{sizeof(phasetrace_abi_block_counter), of_this_thread};
};

#ifndef PHASETRACE_DISABLE
/// Runs after autostart, so that the block counter wraps the instruction counter and does not count its work.
PHASETRACE_DETAIL_AT_LOAD(3, start_counting_blocks) { block_counter::start(); }
#endif

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail

// NOLINTNEXTLINE(misc-definitions-in-headers): it must prevail over the weak one of a sanitizer's runtime
extern "C" PHASETRACE_DETAIL_UNCOUNTED void __sanitizer_cov_trace_pc() {
  using phasetrace::detail::block_counter;
  const std::uint64_t blocks = block_counter::count + 1;
  block_counter::count = blocks;
  if (PHASETRACE_DETAIL_UNLIKELY(blocks == 0))
    block_counter::meet_thread();
}

#include <phasetrace/support/header_end.hpp>
