// The rules of the bus: what is delivered for each call of the API, and what is dropped.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/runtime/bus/entry.hpp>
#include <phasetrace/runtime/bus/name_table.hpp>
#include <phasetrace/runtime/bus/registry.hpp>
#include <phasetrace/runtime/bus/thread_list.hpp>
#include <phasetrace/support/console.hpp>
#include <phasetrace/support/signature.hpp>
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
  phasetrace_abi_clock clock_state{};
  thread_list threads;

  /// Call once, before any other member. False when there is no memory.
  bool start(shared_state& state) noexcept {
    names_ = create_in_pages<name_table>();
    if (names_ == nullptr)
      return false;
    other_ = names_->intern(other_name);
    clock().start();
    listeners.start(threads, clock(), state.listening);
    return true;
  }

  /// Returns the slot for a new entry, on a thread that may already be inside the bus (see entry.hpp).
  /// Returns null if the call must be dropped: it comes from a signal handler that interrupted the library,
  /// or it is nested too deeply.
  delivery_slot* find_level(thread_state& thread, std::uintptr_t here) noexcept {
    const entry_levels levels = count_entries(thread, here);
    write_off_entries(thread, levels, here);
    if (levels.live == 0 || thread.slots[levels.live - 1].is_calling_out)
      return levels.live <= delivery_slot_count ? &thread.slots[levels.live] : nullptr;
    const os::signals_held for_signal_slot;
    listeners.deliver_in(thread.signal_slot, listener_kind::drop,
                         count(&thread, drop_reason::in_signal_handler).head, UINT64_MAX, true);
    return nullptr;
  }

  /// Frees the slots of the entries that a `longjmp` abandoned, and repairs the thread's stack of phases. It
  /// then sends a `jumped_out` drop, on which leaf listeners such as the recorder repair their own data.
  PHASETRACE_DETAIL_COLD void write_off_entries(thread_state& thread, entry_levels levels,
                                                std::uintptr_t here) noexcept {
    if (levels.live == levels.open)
      return;
    const os::signals_held whole_step;
    for (delivery_slot* slot = thread.slots + levels.live; slot != thread.slots + levels.open; ++slot) {
      slot->clear();
      slot->entered_at = 0;
      slot->is_calling_out = false;
    }
    thread.phases.repair();
    ++thread.moves;
    const entered_scope entered{thread.slots[levels.live], here};
    drop(&thread, drop_reason::jumped_out);
  }

  // `publish`, `try_begin` and `try_end` may be called only in a thread's outermost entry. The functions
  // named `*_in_general` work at any level of nesting.

  PHASETRACE_DETAIL_HOT void publish(thread_state& thread, listener_kind kind,
                                     raw_message& message) noexcept {
    const listener* sole = listeners.enter_sole(thread, kind);
    if (PHASETRACE_DETAIL_UNLIKELY(sole == nullptr))
      return publish_in_general(thread, kind, message);
    message.thread = &thread.info;
    registry::call(*sole, thread.slots[0], kind, message);
    registry::leave_sole(thread);
  }

  PHASETRACE_DETAIL_OUT_OF_LINE void publish_in_general(thread_state& thread, listener_kind kind,
                                                        raw_message& message) noexcept {
    message.thread = &thread.info;
    if (thread.nesting() < limits::nesting)
      listeners.deliver(thread, kind, message, UINT64_MAX);
    else
      drop(&thread, drop_reason::nested_too_deep);
  }

  /// `thread` is null if the calling thread could not be given a state.
  PHASETRACE_DETAIL_COLD void drop(thread_state* thread, drop_reason reason) noexcept {
    const raw_reading message = count(thread, reason);
    if (thread != nullptr && thread->nesting() < delivery_slot_count)
      listeners.deliver(*thread, listener_kind::drop, message.head, UINT64_MAX);
  }

  std::uint64_t drop_count(drop_reason reason) const noexcept {
    return drops_[static_cast<std::size_t>(reason)].load(std::memory_order_relaxed);
  }

  /// Looks up a name without interning it. Returns null if `name_for` has not interned this exact text, which
  /// includes a name that was too long and was cut. A pass's name usually stays at one address, so a
  /// per-thread cache indexed by address is tried before the hash table.
  PHASETRACE_DETAIL_HOT const interned_name* known_name(thread_state& thread,
                                                        std::string_view text) const noexcept {
    const interned_name*& guess = thread.recent_names[reinterpret_cast<std::uintptr_t>(text.data()) / 16 %
                                                      std::size(thread.recent_names)];
    if (PHASETRACE_DETAIL_UNLIKELY(guess == nullptr || !guess->is(text)))
      guess = names_->find(text);
    return guess;
  }

  static const interned_name* known_name(const phase_site* site) noexcept {
    return static_cast<const interned_name*>(os::load(site->known));
  }

  PHASETRACE_DETAIL_OUT_OF_LINE const interned_name& name_for(thread_state& thread,
                                                              std::string_view text) noexcept {
    const interned_name* name = names_->intern(cut(thread, text, limits::name_size));
    if (name == nullptr)
      drop(&thread, drop_reason::name_limit);
    return name != nullptr ? *name : *other_;
  }

  const interned_name& name_for(thread_state& thread, phase_site* site) noexcept {
    if (const interned_name* known = known_name(site))
      return *known;
    const interned_name& name = site->is_signature != 0 ? name_in_signature(thread, from_raw(site->name))
                                                        : name_for(thread, from_raw(site->name));
    // This release store pairs with the acquire load in `known_name`, so a thread that finds the pointer also
    // sees the name's text. Threads that race here store the same pointer.
    os::store(site->known, &name != other_ ? &name : nullptr);
    return name;
  }

  // The fast paths for beginning and ending a phase, through the thread's `phase_route`. They return 0 and
  // false if the route cannot be used, and the caller then takes the general path. With `IsPlain` they handle
  // only the cheapest case: the recorder is the only listener, the phase was predicted, and it has no extras.
  // That case normally runs without any function call.

  template <bool IsPlain>
  PHASETRACE_DETAIL_HOT phase_token try_begin(thread_state& thread, const interned_name& name,
                                              const raw_subject* about) noexcept {
    phase_stack& stack = thread.phases;
    if (PHASETRACE_DETAIL_UNLIKELY(!stack.is_next_ready() ||
                                   (about != nullptr && !stack.has_room_for(about->text)) ||
                                   !enter_route<IsPlain>(thread)))
      return 0;
    raw_cursor* cursor = thread.route.cursor;
    raw_step* step = nullptr;
    if (about == nullptr && (IsPlain || cursor != nullptr) && expects(*cursor, name.id, stack.top().phase.id))
      step = *cursor->expected;
    else if constexpr (IsPlain)
      return leave_cursor(thread), 0;
    phase_frame& frame = stack.fill_next(name, about);
    const phase_token id = frame.phase.id;
    frame.newest_listener = thread.route.newest_listener;
    // Find or create the node before reading the clock, so that the cost of a first visit is not charged to
    // the phase.
    if (!IsPlain && step == nullptr && cursor != nullptr)
      step = cursor->find(cursor, &frame.phase);
    if (about != nullptr)
      stack.keep_subject(frame, about->text);
    const std::uint64_t now = read_clock<IsPlain>();
    stack.push(frame, now);
    if (IsPlain || step != nullptr)
      open_step(*cursor, *step, id, next_instant(*cursor, now), 1);
    leave_route<IsPlain>(thread, listener_kind::phase_begin, frame);
    return frame.token = id;
  }

  template <bool IsPlain>
  PHASETRACE_DETAIL_HOT bool try_end(thread_state& thread, phase_token token) noexcept {
    phase_frame& frame = thread.phases.top();
    if (PHASETRACE_DETAIL_UNLIKELY(frame.token != token ||
                                   (IsPlain && frame.extras > phase_frame::own_subject) ||
                                   !enter_route<IsPlain>(thread)))
      return false;
    raw_cursor* cursor = thread.route.cursor;
    if (PHASETRACE_DETAIL_UNLIKELY((IsPlain || cursor != nullptr) && cursor->top->phase_id != token))
      return thread.slots[0].clear(), false;
    frame.token = 0;
    const std::uint64_t now = read_clock<IsPlain>();
    if constexpr (!IsPlain)
      frame.phase.end_ticks = now;
    if (IsPlain || cursor != nullptr)
      end_top(*cursor, frame.phase, now, !IsPlain || frame.extras != 0);
    leave_route<IsPlain>(thread, listener_kind::phase_end, frame);
    if constexpr (IsPlain)
      thread.phases.pop_plain(frame);
    else
      pop(thread, frame);
    return true;
  }

  PHASETRACE_DETAIL_OUT_OF_LINE phase_token begin_in_general(thread_state& thread, const interned_name& name,
                                                             const raw_subject* about) noexcept {
    phase_stack& stack = thread.phases;
    if (thread.nesting() >= limits::nesting) {
      drop(&thread, drop_reason::nested_too_deep);
      return 0;
    }
    if (stack.depth() >= limits::depth || stack.is_full())
      drop(&thread, drop_reason::depth_limit);
    else if (about != nullptr && !stack.has_room_for(about->text))
      drop(&thread, drop_reason::text_cut);
    // Check the limits again, because the listeners for those drops may have begun phases of their own.
    if (stack.depth() > limits::depth || stack.is_full())
      return 0;
    if (stack.depth() == limits::depth)
      return open(thread, *other_, nullptr);
    if (about == nullptr)
      return open(thread, name, nullptr);
    raw_subject kept{to_raw(utf8_prefix(from_raw(about->text), limits::subject_size)), about->size};
    kept.text.size = stack.has_room_for(kept.text) ? kept.text.size : 0;
    return open(thread, name, &kept);
  }

  PHASETRACE_DETAIL_OUT_OF_LINE void end_in_general(thread_state& thread, phase_token token) noexcept {
    if (uncover(thread, token))
      close_top(thread);
  }

  /// Delivers a kind of message that only recorders subscribe to. There is no check of the nesting limit,
  /// because a recorder never calls back into the bus.
  PHASETRACE_DETAIL_OUT_OF_LINE void tell_recorders(thread_state& thread, listener_kind kind,
                                                    raw_message& message) const noexcept {
    message.thread = &thread.info;
    listeners.deliver(thread, kind, message, UINT64_MAX);
  }

  /// Tells the recorders that the frames from `first` to the top are being paused, resumed or refiled.
  PHASETRACE_DETAIL_OUT_OF_LINE void tell_of_move(thread_state& thread, move_reason reason,
                                                  phase_frame* first, std::uint64_t ticks,
                                                  std::int64_t earlier_size = -1) const noexcept {
    raw_move message{{sizeof message, {}, {}, nullptr},
                     static_cast<std::uint32_t>(reason),
                     0,
                     thread.moving,
                     ticks,
                     earlier_size};
    for (; first <= &thread.phases.top(); ++first)
      if (first->is_phase() || first->is_task())
        thread.moving[message.count++] = &first->phase;
    ++thread.moves;
    if (message.count != 0)
      tell_recorders(thread, move_kind, message.head);
  }

  /// Ends the top frame at the time `ticks`, or now if `ticks` is 0.
  PHASETRACE_DETAIL_OUT_OF_LINE void close_top(thread_state& thread, std::uint64_t ticks = 0) noexcept {
    phase_frame& frame = thread.phases.top();
    frame.token = 0;
    if (frame.is_phase()) {
      frame.phase.end_ticks = ticks != 0 ? ticks : clock().now();
      frame.phase.by_exception =
          frame.exceptions_at_begin >= 0 && std::uncaught_exceptions() > frame.exceptions_at_begin;
      listeners.deliver(thread, listener_kind::phase_end, frame.phase.head, frame.newest_listener);
    } else if (frame.is_task()) {
      tell_of_move(thread, move_reason::pause, &frame, clock().now());
    }
    pop(thread, frame);
  }

  /// Ends every frame above `frame`, and counts each such phase as a `lost_end` drop.
  void close_above(thread_state& thread, const phase_frame& frame) noexcept {
    while (&thread.phases.top() != &frame)
      close_lost(thread);
  }

  /// Call before pushing a frame. A listener that is handling a phase's end may push a frame and leave it
  /// open. Marking the frame below makes `pop` take the slow path, which closes such leftovers.
  static void note_if_nested(thread_state& thread) noexcept {
    if (thread.is_in_callback())
      thread.phases.top().extras |= phase_frame::other_extras;
  }

  std::string_view cut(thread_state& thread, std::string_view text, std::size_t limit) noexcept {
    if (PHASETRACE_DETAIL_UNLIKELY(text.size() > limit))
      drop(&thread, drop_reason::text_cut);
    return utf8_prefix(text, limit);
  }

  tick_clock clock() noexcept { return tick_clock{&clock_state}; }

  static context_node* capture(thread_state& thread) noexcept {
    context_node* captured = nullptr;
    // Capturing allocates, and the host's allocator may itself call the bus.
    call_out(thread.slots[thread.nesting()], [&] { captured = thread.phases.capture(); });
    return captured;
  }

  phase_token adopt(thread_state& thread, context_node& adopted) noexcept {
    const raw_phase* current = thread.phases.innermost();
    // A pool may run a job on the thread that submitted it. The context's phase is then already the innermost
    // phase, and there is nothing to adopt.
    const bool already_there = current != nullptr && current->id == adopted.phase.id;
    if (already_there)
      return 0;
    phasetrace_abi_adoption message{{sizeof message, adopted.phase.head.name, {}, &thread.info},
                                    &adopted.phase};
    if (thread.nesting() < limits::nesting)
      listeners.deliver(thread, listener_kind::adoption, message.head, UINT64_MAX);
    note_if_nested(thread);
    if (thread.phases.is_full())
      return 0;
    retain(&adopted);
    thread.phases.push_marker(thread.phases.new_token(), &adopted, 0, adopted.phase.request);
    return thread.phases.top().phase.id;
  }

  /// Ends every open frame, and counts each phase as a `lost_end` drop.
  void close_all(thread_state& thread) noexcept {
    while (!thread.phases.empty())
      close_lost(thread);
  }

private:
  PHASETRACE_DETAIL_COLD const interned_name& name_in_signature(thread_state& thread,
                                                                std::string_view signature) noexcept {
    return name_for(thread, signature_reader::read(signature).view());
  }

  template <bool IsPlain>
  PHASETRACE_DETAIL_HOT std::uint64_t read_clock() noexcept {
    return IsPlain ? os::read_counter() : clock().now();
  }

  /// Protects the route's listeners with hazard pointers, and then checks that the route is still current.
  /// Returns false, with the hazard pointers cleared, if the route is stale or does not exist.
  ///
  ///     this thread                        a thread that unsubscribes
  ///     store the hazard pointers          change the version
  ///     compiler barrier, in version()     membarrier
  ///     load the version                   load the hazard pointers
  ///
  /// So either this thread sees the new version and never touches the listeners, or the other thread sees the
  /// hazard pointers and waits. A compiler barrier is enough because a route that has listeners exists only
  /// while `membarrier` works: see `registry::can_go_short`. `delivery_slot` says why the stores are release
  /// stores.
  template <bool IsPlain>
  PHASETRACE_DETAIL_HOT bool enter_route(thread_state& thread) const noexcept {
    const phase_route& route = thread.route;
    thread.slots[0].lender.store(route.lender, std::memory_order_release);
    if constexpr (!IsPlain)
      thread.slots[0].calling.store(route.other, std::memory_order_release);
    if (!PHASETRACE_DETAIL_UNLIKELY(listeners.version() != (IsPlain ? route.plain_version : route.version) ||
                                    (!IsPlain && !route.exists)))
      return true;
    IsPlain ? leave_cursor(thread) : thread.slots[0].clear();
    return false;
  }

  PHASETRACE_DETAIL_HOT static void leave_cursor(thread_state& thread) noexcept {
    thread.slots[0].lender.store(nullptr, std::memory_order_release);
  }

  /// Clears the recorder's hazard pointer. If the route has a second listener, calls it and then clears its
  /// hazard pointer too.
  template <bool IsPlain>
  PHASETRACE_DETAIL_HOT static void leave_route(thread_state& thread, listener_kind kind,
                                                const phase_frame& frame) noexcept {
    leave_cursor(thread);
    if (const listener* other = IsPlain ? nullptr : thread.route.other) {
      if (other->spec.deliver[to_raw(kind)] != nullptr && other->id <= frame.newest_listener)
        registry::call(*other, thread.slots[0], kind, frame.phase.head);
      registry::leave_sole(thread);
    }
  }

  /// Counts a drop, and returns the message that reports it. Signal-safe.
  raw_reading count(const thread_state* thread, drop_reason reason) noexcept {
    const bool is_first = drops_[to_raw(reason)].fetch_add(1, std::memory_order_relaxed) == 0;
    if (is_first && reason == drop_reason::subject_threw)
      warn({"the code that builds a phase's subject threw; such phases are recorded without one"});
    if (is_first && reason == drop_reason::misplaced_end)
      warn({"a phase ended on another thread, or after the phase around it, so its time may be wrong; if "
            "jobs take "
            "turns or change threads, give each a phasetrace::task"});
    if (is_first && reason == drop_reason::no_memory)
      warn({"out of memory, or too many threads; some messages are lost"});
    return {{sizeof(raw_reading), to_raw(name_of(reason)), {}, thread != nullptr ? &thread->info : nullptr},
            to_raw_value(to_raw(reason)),
            0};
  }

  phase_token open(thread_state& thread, const interned_name& name, const raw_subject* about) noexcept {
    note_if_nested(thread);
    thread.phases.prepare_next();
    phase_frame& frame = thread.phases.fill_next(name, about);
    if (about != nullptr)
      thread.phases.keep_subject(frame, about->text);
    frame.newest_listener = listeners.newest();
    // `std::uncaught_exceptions` costs as much as reading the clock, so call it only if a listener asked for
    // it.
    if (listeners.detects_exceptions()) {
      frame.exceptions_at_begin = std::uncaught_exceptions();
      frame.extras |= phase_frame::other_extras;
    }
    thread.phases.push(frame, clock().now());
    listeners.deliver(thread, listener_kind::phase_begin, frame.phase.head, frame.newest_listener);
    frame.token = frame.phase.id | (frame.exceptions_at_begin >= 0 ? phase_frame::ends_specially : 0);
    return frame.phase.id;
  }

  /// Closes every frame above the token's frame, so that the token's frame is on top. Returns false, and
  /// counts a drop, if that frame is not on this thread or cannot be ended now.
  bool uncover(thread_state& thread, phase_token token) noexcept {
    phase_frame* frame = thread.phases.find(token);
    if (frame == nullptr || thread.nesting() >= delivery_slot_count ||
        (thread.is_in_callback() && !thread.phases.can_unwind_to(*frame))) {
      drop(&thread, drop_reason::misplaced_end);
      return false;
    }
    frame->token = 0;
    close_above(thread, *frame);
    return true;
  }

  PHASETRACE_DETAIL_COLD void close_lost(thread_state& thread) noexcept {
    const bool is_phase = thread.phases.top().is_phase();
    close_top(thread);
    if (is_phase)
      drop(&thread, drop_reason::lost_end);
  }

  PHASETRACE_DETAIL_HOT void pop(thread_state& thread, phase_frame& frame) noexcept {
    if (PHASETRACE_DETAIL_UNLIKELY(frame.extras != 0) && frame.extras != phase_frame::own_subject)
      return pop_with_extras(thread, frame);
    thread.phases.pop_plain(frame);
  }

  PHASETRACE_DETAIL_OUT_OF_LINE void pop_with_extras(thread_state& thread,
                                                     const phase_frame& frame) noexcept {
    close_above(thread, frame);
    // Releasing a context may free it, and the host's allocator may itself call the bus.
    context_node* held = thread.phases.pop();
    call_out(thread.slots[thread.nesting()], [held] { release(held); });
  }

  name_table* names_ = nullptr;
  const interned_name* other_ = nullptr;
  /// Relaxed, because the counts guard no other data; a reader may just miss a drop that is being counted.
  /// They have their own cache lines, so that counting does not slow the threads that deliver.
  alignas(64) std::atomic<std::uint64_t> drops_[drop_reason_count] = {};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
