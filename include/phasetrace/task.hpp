// Phases in fibers and coroutines.
//
//     phasetrace::task job;                               // one for each, kept with it
//     { phasetrace::running_task here{job}; resume(); }   // in the scheduler, on any thread
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/abi/link.hpp>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {
inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// The open phases of one fiber or coroutine. They are paused while no `running_task` lives for it. Those
/// that are still open when it is destroyed end then. It may be moved or destroyed while it runs.
class task {
public:
  task() noexcept = default;
  task(task&& other) noexcept : state_{other.state_} { other.state_ = nullptr; }
  task& operator=(task other) noexcept {
    phasetrace_abi_task* replaced = state_;
    state_ = other.state_;
    other.state_ = replaced;
    return *this;
  }
  ~task() {
    if (PHASETRACE_DETAIL_ENABLED && state_ != nullptr)
      detail::dispatcher_if_any()->leave_task(state_, 0);
  }

private:
  friend class running_task;
  phasetrace_abi_task* state_ = nullptr;
};

/// While it lives, the task's phases go on, and those that begin on this thread are the task's. They are
/// filed from the root, not under the scheduler's. It must be destroyed on the thread that made it.
class running_task {
public:
  [[nodiscard]] explicit running_task(task& resumed) noexcept {
    // Not `listening`: somebody may start to while the task runs.
    if (const detail::dispatch_table* bus =
            PHASETRACE_DETAIL_ENABLED ? detail::dispatcher_if_any() : nullptr) {
      token_ = bus->enter_task(&resumed.state_);
      state_ = resumed.state_;
    }
  }
  ~running_task() {
    if (PHASETRACE_DETAIL_ENABLED && token_ != 0)
      detail::dispatcher_if_any()->leave_task(state_, token_);
  }
  running_task(const running_task&) = delete;
  running_task& operator=(const running_task&) = delete;

private:
  phasetrace_abi_task* state_ = nullptr;
  detail::phase_token token_ = 0;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::PHASETRACE_DETAIL_SWITCH_MODE

#include <phasetrace/support/header_end.hpp>
