// Phases in fibers and coroutines.
//
//     phasetrace::task job;                               // one for each fiber, stored with the fiber
//     { phasetrace::running_task here{job}; resume(); }   // in the scheduler, on any thread
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/abi/link.hpp>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {
inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// The open phases of one fiber or coroutine. The phases are paused whenever no `running_task` exists for the
/// task. Any phases that are still open when the task is destroyed end then. A task may be moved or destroyed
/// while it runs.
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

/// While this guard lives, the task's phases are running, and phases that begin on this thread belong to the
/// task. They are filed from the root, and not under the scheduler's phases. Destroy the guard on the thread
/// that created it.
class running_task {
public:
  [[nodiscard]] explicit running_task(task& resumed) noexcept {
    // Enter the task even if nobody is listening, because a listener may subscribe while the task runs.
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
