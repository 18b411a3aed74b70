// Each thread's instructions, from the processor's counter.
#pragma once

#include <phasetrace/format/measures.hpp>
#include <phasetrace/platform/instruction_event.hpp>
#include <phasetrace/runtime/meters/metered_bus.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Each thread opens its perf event at its first phase. If opening or reading the event fails, the thread is
/// not counted from then on, and an `uncounted_work` drop is reported.
class PHASETRACE_DETAIL_PER_MODULE instruction_counter {
public:
  static constexpr std::string_view metric = recorded_instructions;
  static constexpr bool is_cheap = false;

  /// Call once, while the module loads.
  PHASETRACE_DETAIL_COLD static void start() noexcept {
    // After `fork`, close the event in the child, where it would still count the parent's thread.
    if (at_thread_exit.create([](void*) {
          metered_bus<instruction_counter>::flush();
          forget();
        }) &&
        os::around_fork(nullptr, nullptr, forget))
      metered_bus<instruction_counter>::install();
  }

  static std::uint64_t get() noexcept { return read() ? own.latest - own.origin : 0; }

  static void set(std::uint64_t count) noexcept {
    read();
    own.origin = own.latest - count;
  }

private:
  struct of_thread {
    os::instruction_event event;
    std::uint64_t latest, origin;
    bool is_started, has_failed;
  };

  PHASETRACE_DETAIL_COLD static bool read() noexcept {
    if (own.has_failed)
      return false;
    const os::undisturbed host;
    if (!std::exchange(own.is_started, true) && at_thread_exit.set(&own))
      own.event.open();
    if (own.event.read(own.latest))
      return true;
    own.has_failed = true;
    count_drop(drop_reason::uncounted_work);
    if (!os::exchange(has_warned, true))
      warn({"PHASETRACE_INSTRUCTIONS: a thread has no hardware counter, or has lost it, and is not counted"});
    return false;
  }

  PHASETRACE_DETAIL_COLD static void forget() noexcept {
    own.event.close();
    own = {};
  }

  static inline thread_local of_thread own{};
  static inline os::thread_slot at_thread_exit;
  static inline bool has_warned = false;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
