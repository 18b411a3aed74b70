// What the sampler needs of the system: interrupting threads, and reading their stacks and modules. Linux
// only.
#pragma once

#include <phasetrace/abi/samples.h>
#include <phasetrace/platform/files.hpp>
#include <phasetrace/platform/system.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

#ifdef __x86_64__
inline constexpr bool can_walk_stacks = true;
#else
inline constexpr bool can_walk_stacks = false;
#endif

// Threads.

bool thread_exists(std::uint32_t id) noexcept;
/// Calls `visit(data, id)` for each of the process's threads.
void visit_threads(void (*visit)(void*, std::uint32_t), void* data) noexcept;
/// Starts a detached thread that blocks every signal, so that none of the host's signals is delivered to it.
bool start_quiet_thread(void* (*run)(void*), void* argument) noexcept;

// Triggers.

enum class trigger_kind : std::uint8_t {
  /// Perf events that count only in user mode. So they need no privilege, and never interrupt a system call.
  task_clock,
  cycles,
  /// The thread's CPU timer. It fires only at the kernel's tick, and says how many periods have passed.
  timer,
};

/// The source of the signals that interrupt one thread for samples: a perf event or a timer. Neither runs in
/// a forked child, or survives `exec`. Only one thread at a time may call `start`; any thread may call the
/// other members. Signal-safe.
class sample_trigger {
public:
  bool is_running() const noexcept { return page_.load() != nullptr || timer_.load() >= 0; }
  /// The trigger must not be running. `thread` is the id of any thread of this process. `period` is in
  /// nanoseconds or cycles.
  int start(trigger_kind kind, std::uint64_t period, std::uint32_t thread) noexcept;
  /// Sets the time until the next signal, and between later signals. It does nothing for a timer, or for an
  /// event that has no descriptor. Returns false if the host has closed the event's descriptor.
  bool set_period(std::uint64_t period) const noexcept;
  void stop() noexcept;
  /// Forgets the trigger without stopping it. Call it in a forked child, where `stop` would disable the
  /// parent's event.
  void disown() noexcept;

private:
  bool is_our_event(int descriptor) const noexcept;
  int start_event(trigger_kind kind, std::uint64_t period, std::uint32_t thread) noexcept;
  int start_timer(std::uint64_t period_ns, std::uint32_t thread) noexcept;

  std::atomic<void*> page_{nullptr};
  std::atomic<int> descriptor_{-1}, timer_{-1};
  std::atomic<std::uint64_t> event_id_{0};
};

// The signal.

/// Indexed by the registers' DWARF numbers on x86-64.
struct registers {
  static constexpr unsigned base = 3, frame = 6, stack = 7, program_counter = 16, count = 17;

  std::uintptr_t values[count];
};

struct interruption {
  /// How many periods it stands for.
  std::uint64_t periods;
  bool is_from_timer;
  registers at;
};

/// The stack on which one thread's samples are taken, so that they need no room on the host's. Never freed.
class sample_stack {
public:
  /// False when there is no memory.
  bool allocate() noexcept;
  /// Call on the stack's thread, at the start of each capture. Returns false if the host has given the thread
  /// an alternate stack that is too small for a signal, or that no handler uses and so may have been freed.
  bool enter_service() noexcept;
  /// Call on the stack's thread, before another thread may reuse the stack.
  void leave_service() const noexcept;

private:
  friend class sample_handler;
  address_range range_;
  /// The host's alternate stack, once it has been found usable.
  const void* host_stack_ = nullptr;
  std::uint32_t signals_on_host_stack_ = 0;
};

struct sample_hooks {
  /// The calling thread's stack, or null if it is not sampled. It must use very little stack itself.
  sample_stack* (*find_stack)() noexcept;
  void (*take_sample)(const interruption&) noexcept;
};

/// Call once. The handler is never removed, because a signal may be pending at any time.
PHASETRACE_DETAIL_PER_MODULE void install_sample_handler(const sample_hooks& hooks) noexcept;
PHASETRACE_DETAIL_PER_MODULE bool sample_handler_is_in_place() noexcept;

// A thread that blocks SIGURG is not sampled: it may be in `sigwait` for any signal, and would mistake our
// signal for its own.
bool this_thread_takes_samples() noexcept;
/// Also false while the thread is sleeping.
bool other_thread_takes_samples(std::uint32_t thread) noexcept;
/// Discards a trigger's signal that is pending because this thread blocks it.
void discard_pending_sample() noexcept;

// Stacks and modules.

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

  bool read(std::uintptr_t address, std::uintptr_t& word) noexcept;

private:
  bool is_readable_elsewhere(std::uintptr_t address) noexcept;

  const address_range own_stack_, in_use_;
  std::uintptr_t readable_page_ = 0;
};

/// Whether the instructions at `next`, which a thread is about to run, are a PLT stub: they only jump through
/// the global offset table. Signal-safe.
bool is_in_linker_stub(std::uintptr_t next) noexcept;

struct code_module : phasetrace_abi_module {
  address_range range;
  /// Its .eh_frame_hdr section, or 0.
  std::uintptr_t unwind_index = 0;
};

/// The modules that were loaded with the program, and so are never unloaded. Never changed after it is made.
class permanent_modules {
public:
  permanent_modules() noexcept;

  const code_module* find(std::uintptr_t address) const noexcept;
  /// Describes the module that holds `address`, for a module that was loaded later. Returns false if there is
  /// none, or if the loader cannot be asked without a lock. Signal-safe.
  bool ask_loader(std::uintptr_t address, code_module& found) const noexcept;
  /// g++ leaves .eh_frame_hdr out of a static link.
  bool program_has_unwind_index() const noexcept { return modules_[0].unwind_index != 0; }

private:
  path_text program_;
  const void* loader_ = nullptr;
  std::size_t count_ = 0;
  code_module modules_[256];
};

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os

#include <phasetrace/platform/linux/code_map.hpp>
#include <phasetrace/platform/linux/native_stack.hpp>
#include <phasetrace/platform/linux/sample_signal.hpp>
#include <phasetrace/platform/linux/sample_trigger.hpp>
