// The rules of the bus: what is delivered for each call of the API, and what is dropped.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/platform/posix/console.hpp>
#include <phasetrace/runtime/bus/name_table.hpp>
#include <phasetrace/runtime/bus/profiling_messages.hpp>
#include <phasetrace/runtime/bus/registry.hpp>
#include <phasetrace/runtime/bus/thread_list.hpp>
#include <phasetrace/support/utf8.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Every `thread` argument is the calling thread's state.
class dispatcher {
public:
  registry listeners;
  tick_clock clock;
  thread_list threads;

  /// Call once, before any other member. False when there is no memory.
  bool start(shared_state& state) noexcept {
    names_ = os::create_in_pages<name_table>();
    if (names_ == nullptr)
      return false;
    other_ = names_->intern(other_name);
    clock.start();
    listeners.start(threads, clock, state.listening);
    return true;
  }

  PHASETRACE_DETAIL_HOT void publish(thread_state& thread, listener_kind kind, event& message) noexcept {
    message.thread = &thread.info;
    if (const listener* sole = listeners.enter_sole(thread, kind)) {
      sole->call(kind, message);
      registry::leave_sole(thread);
    } else if (thread.nesting() < limits::nesting) {
      listeners.deliver(thread, kind, message, UINT64_MAX);
    } else {
      drop(&thread, drop_reason::nested_too_deep);
    }
  }

  /// `thread` is null if the calling thread could not be given a state.
  PHASETRACE_DETAIL_COLD void drop(thread_state* thread, drop_reason reason) noexcept {
    const std::uint64_t earlier =
        drops_[static_cast<std::size_t>(reason)].fetch_add(1, std::memory_order_relaxed);
    if (earlier == 0 && reason == drop_reason::subject_threw)
      os::warn({"the code that builds a phase's subject threw; such phases are recorded without one"});
    if (earlier == 0 && reason == drop_reason::no_memory)
      os::warn({"out of memory, or too many threads; some messages are lost"});
    if (thread == nullptr || thread->nesting() >= delivery_slot_count)
      return;
    drop_event message;
    message.name = name_of(reason);
    message.thread = &thread->info;
    message.reason = reason;
    listeners.deliver(*thread, listener_kind::drop, message, UINT64_MAX);
  }

  std::uint64_t drop_count(drop_reason reason) const noexcept {
    return drops_[static_cast<std::size_t>(reason)].load(std::memory_order_relaxed);
  }

  /// Null if `name_for` has not been asked for it, or had to cut it.
  PHASETRACE_DETAIL_HOT const interned_name* known_name(std::string_view text) const noexcept {
    return text.size() <= limits::name_size ? names_->find(text) : nullptr;
  }

  static const interned_name* known_name(const phase_site& site) noexcept { return site.interned.load(); }

  const interned_name& name_for(thread_state& thread, std::string_view text) noexcept {
    const interned_name* name = names_->intern(cut(thread, text, limits::name_size));
    if (name == nullptr)
      drop(&thread, drop_reason::name_limit);
    return name != nullptr ? *name : *other_;
  }

  const interned_name& name_for(thread_state& thread, phase_site& site) noexcept {
    const interned_name& name = name_for(thread, site.name);
    // The cell's ordering passes the name's text on to threads that never looked it up.
    site.interned.store(&name != other_ ? &name : nullptr);
    return name;
  }

  PHASETRACE_DETAIL_HOT phase_token begin(thread_state& thread, const interned_name& name,
                                          const subject_view* about) noexcept {
    phase_stack& stack = thread.phases;
    if (PHASETRACE_DETAIL_UNLIKELY(!stack.is_next_ready() ||
                                   (about != nullptr && !stack.has_room_for(about->text))))
      return begin_in_general(thread, name, about);
    const listener* sole = listeners.enter_sole(thread, listener_kind::phase_begin);
    if (PHASETRACE_DETAIL_UNLIKELY(sole == nullptr))
      return begin_in_general(thread, name, about);
    phase_frame& frame = stack.fill_next(name, about);
    frame.newest_listener = sole->id;
    stack.push(frame, os::read_counter());
    sole->call(listener_kind::phase_begin, frame.phase);
    registry::leave_sole(thread);
    return frame.token = frame.phase.id;
  }

  PHASETRACE_DETAIL_HOT void end(thread_state& thread, phase_token token) noexcept {
    phase_frame& frame = thread.phases.top();
    if (PHASETRACE_DETAIL_UNLIKELY(frame.token != token))
      return end_in_general(thread, token);
    const listener* sole = listeners.enter_sole(thread, listener_kind::phase_begin);
    if (PHASETRACE_DETAIL_UNLIKELY(sole == nullptr))
      return end_in_general(thread, token);
    frame.token = 0;
    frame.phase.end_ticks = os::read_counter();
    if (!PHASETRACE_DETAIL_UNLIKELY(sole->id > frame.newest_listener))
      sole->call(listener_kind::phase_end, frame.phase);
    registry::leave_sole(thread);
    pop(thread, frame);
  }

  void annotate(thread_state& thread, phase_token token, const attribute& added) noexcept {
    phase_frame* frame = thread.phases.find(token);
    if (frame != nullptr && !thread.phases.annotate(*frame, added))
      drop(&thread, drop_reason::attribute_limit);
  }

  phase_token adopt(thread_state& thread, context_node& adopted) noexcept {
    const open_phase* current = thread.phases.innermost();
    // A pool may run a task on the thread that submitted it, where it is already in the right place.
    const bool already_there = current != nullptr && current->id == adopted.phase.id;
    if (already_there)
      return 0;
    experimental::adoption_event message;
    message.name = adopted.phase.name;
    message.thread = &thread.info;
    message.phase = &adopted.phase;
    if (thread.nesting() < limits::nesting)
      listeners.deliver(thread, listener_kind::adoption, message, UINT64_MAX);
    note_if_nested(thread);
    return thread.phases.push_context(adopted);
  }

  /// Closes what a thread leaves open when it ends.
  void close_all(thread_state& thread) noexcept {
    while (!thread.phases.empty())
      close_lost(thread);
  }

private:
  /// A listener may leave something open above a phase that is ending, which then needs a closer look.
  static void note_if_nested(thread_state& thread) noexcept {
    if (thread.is_in_callback())
      thread.phases.top().extras |= phase_frame::other_extras;
  }

  std::string_view cut(thread_state& thread, std::string_view text, std::size_t limit) noexcept {
    if (PHASETRACE_DETAIL_UNLIKELY(text.size() > limit))
      drop(&thread, drop_reason::text_cut);
    return utf8_prefix(text, limit);
  }

  PHASETRACE_DETAIL_OUT_OF_LINE phase_token begin_in_general(thread_state& thread, const interned_name& name,
                                                             const subject_view* about) noexcept {
    phase_stack& stack = thread.phases;
    if (thread.nesting() >= limits::nesting) {
      drop(&thread, drop_reason::nested_too_deep);
      return 0;
    }
    if (stack.depth() >= limits::depth || stack.is_full())
      drop(&thread, drop_reason::depth_limit);
    else if (about != nullptr && !stack.has_room_for(about->text))
      drop(&thread, drop_reason::text_cut);
    // Looked at again, since the listeners for those drops may have begun phases of their own.
    if (stack.depth() > limits::depth || stack.is_full())
      return 0;
    if (stack.depth() == limits::depth)
      return open(thread, *other_, nullptr);
    if (about == nullptr)
      return open(thread, name, nullptr);
    subject_view kept{utf8_prefix(about->text, limits::subject_size), about->size};
    kept.text = stack.has_room_for(kept.text) ? kept.text : std::string_view{};
    return open(thread, name, &kept);
  }

  phase_token open(thread_state& thread, const interned_name& name, const subject_view* about) noexcept {
    note_if_nested(thread);
    thread.phases.prepare_next();
    phase_frame& frame = thread.phases.fill_next(name, about);
    frame.newest_listener = listeners.newest();
    // Asking the runtime costs as much as reading the clock, so it is done only for listeners that want it.
    if (listeners.detects_exceptions()) {
      frame.exceptions_at_begin = std::uncaught_exceptions();
      frame.extras |= phase_frame::other_extras;
    }
    thread.phases.push(frame, clock.now());
    listeners.deliver(thread, listener_kind::phase_begin, frame.phase, frame.newest_listener);
    frame.token = frame.phase.id | (frame.exceptions_at_begin >= 0 ? phase_frame::ends_specially : 0);
    return frame.phase.id;
  }

  PHASETRACE_DETAIL_OUT_OF_LINE void end_in_general(thread_state& thread, phase_token token) noexcept {
    if (uncover(thread, token))
      close_top(thread);
  }

  /// Closes whatever is open above the token's frame. False if that frame cannot be ended.
  bool uncover(thread_state& thread, phase_token token) noexcept {
    phase_frame* frame = thread.phases.find(token);
    if (frame == nullptr || thread.nesting() >= delivery_slot_count || !thread.phases.can_unwind_to(*frame)) {
      drop(&thread, drop_reason::misplaced_end);
      return false;
    }
    frame->token = 0;
    close_above(thread, *frame);
    return true;
  }

  void close_above(thread_state& thread, const phase_frame& frame) noexcept {
    while (&thread.phases.top() != &frame)
      close_lost(thread);
  }

  PHASETRACE_DETAIL_COLD void close_lost(thread_state& thread) noexcept {
    const bool is_phase = thread.phases.top().is_phase();
    close_top(thread);
    if (is_phase)
      drop(&thread, drop_reason::lost_end);
  }

  void close_top(thread_state& thread) noexcept {
    phase_frame& frame = thread.phases.top();
    frame.token = 0;
    if (frame.is_phase()) {
      frame.phase.end_ticks = clock.now();
      frame.phase.by_exception =
          frame.exceptions_at_begin >= 0 && std::uncaught_exceptions() > frame.exceptions_at_begin;
      listeners.deliver(thread, listener_kind::phase_end, frame.phase, frame.newest_listener);
    }
    pop(thread, frame);
  }

  PHASETRACE_DETAIL_HOT void pop(thread_state& thread, phase_frame& frame) noexcept {
    if (PHASETRACE_DETAIL_UNLIKELY(frame.extras != 0) && frame.extras != phase_frame::own_subject)
      return pop_with_extras(thread, frame);
    thread.phases.pop_plain(frame);
  }

  PHASETRACE_DETAIL_OUT_OF_LINE void pop_with_extras(thread_state& thread,
                                                     const phase_frame& frame) noexcept {
    close_above(thread, frame);
    thread.phases.pop();
  }

  name_table* names_ = nullptr;
  const interned_name* other_ = nullptr;
  /// On lines of their own: counting must not slow the threads that deliver.
  alignas(64) std::atomic<std::uint64_t> drops_[drop_reason_count] = {};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
