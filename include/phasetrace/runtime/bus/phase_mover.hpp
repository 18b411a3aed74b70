// Phases that do not simply begin and end on top of one thread's stack: the phases of tasks, phases that end
// out of order, phases whose subject is set after they began, and spans.
#pragma once

#include <phasetrace/runtime/bus/dispatcher.hpp>
#include <phasetrace/runtime/bus/saved_phases.hpp>

#include <atomic>
#include <cstdint>
#include <new>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Never freed. A new task reuses the state and the number of a task that has ended. So a recording grows
/// with the number of tasks that exist at once, and not with the number ever created.
struct task_state {
  /// One reference for the `task` object, and one more while the task runs. As in `std::shared_ptr`, an
  /// increment is relaxed because the caller already holds a reference. A decrement is acquire-release, so
  /// that every use of the task happens-before `retire`.
  std::atomic<std::uint32_t> references;
  std::uint32_t number;
  /// The thread that is running the task, or null. It is a lock for `saved` and `request`: `claim` takes it
  /// with an acquire compare-exchange, which pairs with the release store of null by the previous runner.
  std::atomic<const thread_state*> runner;
  task_state* next_spare;
  saved_phases saved;
  std::uint64_t request;
};

/// Every `thread` argument is the calling thread's state.
class phase_mover {
public:
  constexpr explicit phase_mover(dispatcher& bus) noexcept : bus_{bus} {}

  /// Runs the task on this thread, and creates it first if `task` is null. Returns the token for `leave`, or
  /// 0 if the task cannot run here.
  phase_token enter(thread_state& thread, task_state*& task) noexcept {
    if ((task == nullptr && (task = new_task(thread)) == nullptr) || !claim(thread, *task))
      return 0;
    if (!task->saved.fit_on(thread.phases, 1)) {
      task->runner.store(nullptr, std::memory_order_release);
      bus_.drop(&thread, drop_reason::depth_limit);
      return 0;
    }
    task->references.fetch_add(1, std::memory_order_relaxed);
    dispatcher::note_if_nested(thread);
    const phase_token token = thread.phases.new_token();
    thread.phases.push_marker(token, nullptr, task->number, task->request);
    resume(thread, &thread.phases.top(), task->saved);
    return token;
  }

  /// Suspends the task that `enter` returned `token` for. With a token of 0, it only drops a reference.
  void leave(thread_state& thread, task_state& task, phase_token token) noexcept {
    if (token != 0) {
      if (phase_frame* start = thread.phases.find(token); start != nullptr && can_move(thread, *start)) {
        pause(thread, start, start + 1, task.saved);
        task.request = start->phase.request;
        start->token = 0;
        thread.phases.pop();
      }
      task.runner.store(nullptr, std::memory_order_release);
    }
    if (task.references.fetch_sub(1, std::memory_order_acq_rel) == 1)
      retire(thread, task);
  }

  /// The slow path for ending a phase, used whenever `dispatcher::try_end` fails.
  PHASETRACE_DETAIL_OUT_OF_LINE void end(thread_state& thread, phase_token token) noexcept {
    read_mail(thread);
    phase_frame* frame = thread.phases.find(token);
    if (frame == nullptr)
      post(thread, token);
    // A task may end a phase that its scheduler began. The task's frames lie above that phase, but must stay
    // open.
    for (const phase_frame* above = &thread.phases.top(); frame != nullptr && above != frame; --above)
      if (above->is_task() && can_move(thread, *frame))
        return end_alone(thread, *frame, 0);
    bus_.end_in_general(thread, token);
  }

  /// Ends the phases of this thread whose end was called on another thread. The other thread also changes the
  /// registry's version, which makes this thread's next phase take a slow path that calls this function.
  void read_mail(thread_state& thread) noexcept {
    if (PHASETRACE_DETAIL_UNLIKELY(thread.mail.has_mail()) && !thread.is_in_callback())
      take_mail(thread);
  }

  PHASETRACE_DETAIL_COLD void refile(thread_state& thread, phase_token token, raw_subject about) noexcept {
    phase_stack& stack = thread.phases;
    const std::string_view text = bus_.cut(thread, from_raw(about.text), limits::subject_size);
    phase_frame* changed = stack.find(token);
    if (changed == nullptr || changed->phase.depth > limits::depth)
      return;
    const bool has_room = stack.has_room_for(0, 2 * text.size());
    for (phase_frame* frame = changed; frame <= &stack.top(); ++frame) {
      frame->extras |= phase_frame::other_extras;
      frame->phase.has_moved = 1;
    }
    if (!text.empty() && has_room)
      stack.replace_subject(*changed, text);
    const std::int64_t earlier_size = changed->phase.subject_size;
    changed->phase.subject_size = about.size >= 0 ? about.size : earlier_size;
    ++thread.info.revision;
    bus_.tell_of_move(thread, move_reason::refile, changed, bus_.clock().now(), earlier_size);
    // The copies that were made for contexts have the old subject.
    for (phase_frame* frame = changed; frame <= &stack.top(); ++frame)
      if (context_node* stale = frame->is_phase() ? std::exchange(frame->context, nullptr) : nullptr)
        call_out(thread.slots[thread.nesting()], [stale] { release(stale); });
    if (!has_room)
      bus_.drop(&thread, drop_reason::text_cut);
  }

  phase_token begin_span(thread_state& thread, std::string_view name, const raw_subject& about) noexcept {
    raw_phase span = blank_phase();
    const interned_name& known = bus_.name_for(thread, name);
    span.head.name = to_raw(known.text);
    span.name_id = known.id;
    span.subject = to_raw(bus_.cut(thread, from_raw(about.text), limits::subject_size));
    span.subject_size = about.size;
    span.id = thread.phases.new_token();
    span.start_ticks = bus_.clock().now();
    bus_.tell_recorders(thread, span_kind, span.head);
    return span.id;
  }

  void end_span(thread_state& thread, phase_token token) noexcept {
    raw_phase span = blank_phase();
    span.id = token;
    span.depth = phase_stack::thread_of(token);
    span.end_ticks = bus_.clock().now();
    bus_.tell_recorders(thread, span_kind, span.head);
  }

private:
  PHASETRACE_DETAIL_OUT_OF_LINE task_state* new_task(thread_state& thread) noexcept {
    if (thread.spare_tasks == nullptr)
      thread.spare_tasks = spare_tasks_.exchange(nullptr, std::memory_order_acquire);
    task_state* task = thread.spare_tasks;
    if (task != nullptr) {
      thread.spare_tasks = task->next_spare;
      // Relaxed: no other thread can reach a task that was on this thread's free list.
      task->references.store(1, std::memory_order_relaxed);
      return task;
    }
    void* memory = nullptr;
    call_out(thread.slots[thread.nesting()], [&] { memory = os::allocate(sizeof(task_state)); });
    if (memory != nullptr)
      return new (memory)
          task_state{{1}, last_task_.fetch_add(1, std::memory_order_relaxed) + 1, {nullptr}, nullptr, {}, 0};
    bus_.drop(&thread, drop_reason::no_memory);
    return nullptr;
  }

  /// Makes this thread the task's runner. A coroutine that hands itself to another thread may be resumed
  /// there before the first thread has left the task, so this function waits. The wait is short unless the
  /// host runs one task on two threads at once; then it gives up after a second, and never waits again.
  bool claim(const thread_state& thread, task_state& task) noexcept {
    std::int64_t start_ns = 0;
    for (unsigned attempt = 0;; ++attempt) {
      const thread_state* runner = nullptr;
      if (task.runner.compare_exchange_strong(runner, &thread, std::memory_order_acquire))
        return true;
      if (runner == &thread)
        return false;
      start_ns = attempt == 0 ? os::steady_ns() : start_ns;
      if (has_waited_in_vain_.load(std::memory_order_relaxed) || os::steady_ns() - start_ns > 1'000'000'000)
        break;
      os::back_off(attempt);
    }
    if (!has_waited_in_vain_.exchange(true, std::memory_order_relaxed))
      warn({"a task is running on two threads at once; on the second, its phases are the thread's"});
    return false;
  }

  /// Puts the task on the free list. Any phases that it still has open end here, as `lost_end` drops.
  PHASETRACE_DETAIL_COLD void retire(thread_state& thread, task_state& task) noexcept {
    if (!task.saved.empty() && task.saved.fit_on(thread.phases, 1)) {
      const phase_frame& below = thread.phases.top();
      thread.phases.push_marker(thread.phases.new_token(), nullptr, task.number, 0);
      resume(thread, &thread.phases.top(), task.saved);
      bus_.close_above(thread, below);
    }
    call_out(thread.slots[thread.nesting()], [&] { task.saved.free(); });
    task.request = 0;
    task.next_spare = spare_tasks_.load(std::memory_order_relaxed);
    while (!spare_tasks_.compare_exchange_weak(task.next_spare, &task, std::memory_order_release)) {
    }
  }

  /// False while listeners are handling a phase above `frame`, because that phase must stay on the stack.
  static bool can_move(const thread_state& thread, const phase_frame& frame) noexcept {
    return !thread.is_in_callback() || thread.phases.can_unwind_to(frame);
  }

  /// Moves the frames from `first` to the top into `saved`. Recorders receive the frames from `told` to the
  /// top, which may also include the task's marker below `first`.
  void pause(thread_state& thread, phase_frame* told, phase_frame* first, saved_phases& saved) noexcept {
    // Listeners and the host's allocator run during this function. Hide the token of the frame below `first`,
    // so that they cannot end that frame.
    const phase_token below = std::exchange(first[-1].token, 0);
    if (bus_.listeners.has_any(listener_kind::phase_pause))
      for (phase_frame* frame = &thread.phases.top(); frame >= first; --frame)
        tell_listeners(thread, listener_kind::phase_pause, *frame);
    for (std::size_t size = 0; (size = saved_phases::size_for(thread.phases, first)) > saved.capacity();) {
      bool has_memory = false;
      call_out(thread.slots[thread.nesting()], [&] { has_memory = saved.reserve(size); });
      if (!has_memory) {
        bus_.drop(&thread, drop_reason::no_memory);
        bus_.close_above(thread, first[-1]);
      }
    }
    const std::uint64_t now = bus_.clock().now();
    bus_.tell_of_move(thread, move_reason::pause, told, now);
    saved.take(thread.phases, first, now);
    first[-1].token = below;
  }

  /// Pushes the frames in `saved` back on the stack. Recorders receive the frames from `told` to the top.
  PHASETRACE_DETAIL_OUT_OF_LINE void resume(thread_state& thread, phase_frame* told,
                                            saved_phases& saved) noexcept {
    const std::uint64_t now = bus_.clock().now();
    saved.give_back(thread.phases, now);
    ++thread.info.revision;
    bus_.tell_of_move(thread, move_reason::resume, told, now);
    if (bus_.listeners.has_any(listener_kind::phase_resume))
      for (phase_frame *frame = told, *last = &thread.phases.top(); frame <= last; ++frame)
        tell_listeners(thread, listener_kind::phase_resume, *frame);
  }

  PHASETRACE_DETAIL_OUT_OF_LINE void tell_listeners(thread_state& thread, listener_kind kind,
                                                    phase_frame& frame) const noexcept {
    if (&frame > &thread.phases.top() || !frame.is_phase() || thread.nesting() >= limits::nesting)
      return;
    const phase_token token = std::exchange(frame.token, 0);
    bus_.listeners.deliver(thread, kind, frame.phase.head, frame.newest_listener);
    frame.token = token;
  }

  /// Ends `frame` at the time `ticks`, or now if `ticks` is 0. The frames above it stay open: they are
  /// paused, and then resumed one level lower.
  PHASETRACE_DETAIL_COLD void end_alone(thread_state& thread, phase_frame& frame,
                                        std::uint64_t ticks) noexcept {
    saved_phases above;
    pause(thread, &frame + 1, &frame + 1, above);
    bus_.close_top(thread, ticks);
    resume(thread, &thread.phases.top() + 1, above);
    call_out(thread.slots[thread.nesting()], [&] { above.free(); });
  }

  PHASETRACE_DETAIL_COLD void post(const thread_state& thread, phase_token token) noexcept {
    if (thread_state* owner = bus_.threads.find(phase_stack::thread_of(token));
        owner != nullptr && owner != &thread) {
      owner->mail.post(token, bus_.clock().now());
      bus_.listeners.recall_cursors();
    }
  }

  PHASETRACE_DETAIL_COLD void take_mail(thread_state& thread) noexcept {
    thread.mail.take([&](phase_token token, std::uint64_t ticks) {
      if (phase_frame* frame = thread.phases.find(token))
        end_alone(thread, *frame, ticks);
    });
  }

  dispatcher& bus_;
  /// A lock-free stack of retired tasks. `retire` pushes with a release compare-exchange, which pairs with
  /// the acquire exchange in `new_task`. The pusher's own loads are relaxed, since it never dereferences the
  /// old head. `new_task` takes the whole stack at once, so there is no ABA problem.
  std::atomic<task_state*> spare_tasks_{nullptr};
  /// Relaxed: the numbers only have to be unique.
  std::atomic<std::uint32_t> last_task_{0};
  /// Relaxed: it guards no data, and a stale false only makes a thread wait a little longer.
  std::atomic<bool> has_waited_in_vain_{false};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
