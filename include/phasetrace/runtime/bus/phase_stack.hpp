// One thread's open phases, adopted contexts and running tasks.
//
// A guard holds a token and nothing links to the guard, so an end that is skipped (by longjmp, or by an
// exception crossing code built without them) leaves nothing dangling.
#pragma once

#include <phasetrace/abi/link.hpp>
#include <phasetrace/format/drops.hpp>
#include <phasetrace/runtime/bus/attribute_block.hpp>
#include <phasetrace/runtime/bus/context_node.hpp>
#include <phasetrace/runtime/bus/name_table.hpp>
#include <phasetrace/support/pages.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The most phases and adopted contexts that one thread has open.
inline constexpr std::size_t stack_capacity = 2 * (limits::depth + 1);

struct phase_frame {
  raw_phase phase = blank_phase();
  /// The parent of any phase that begins above this frame. It is `&phase` for a phase, the context's
  /// innermost phase for an adopted context, and null for the bottom frame and for the start of a task.
  const raw_phase* innermost = nullptr;
  /// The token that ends this frame. It is 0 while listeners are handling the phase, so that they cannot end
  /// it.
  ///
  /// `ends_specially` is set for a frame that is not a phase, and for a phase that checks for exceptions. A
  /// guard's token never has that bit, so the comparison in `try_end` fails and the slow path runs.
  phase_token token = 0;
  static constexpr phase_token ends_specially = phase_token{1} << 63U;
  /// The id of the newest listener when the phase began. Listeners with higher ids missed the beginning, so
  /// they do not receive the end.
  std::uint64_t newest_listener = 0;

  /// Flags for the cleanup that popping this frame needs. `other_extras` means that a member declared after
  /// `text_size` may differ from its default, or that a listener pushed a frame above this frame.
  std::uint8_t extras = 0;
  static constexpr std::uint8_t own_subject = 1, other_extras = 2;
  /// The length of the frame's own subject in the stack's text buffer. 0 if the subject is inherited.
  std::size_t text_size = 0;
  attribute_block* attributes = nullptr;
  /// The adopted context, or the copy of this phase if one was captured. Holds a reference.
  context_node* context = nullptr;
  /// `std::uncaught_exceptions()` when the phase began. Negative if no listener asked to detect exceptions.
  int exceptions_at_begin = -1;

  bool is_phase() const noexcept { return innermost == &phase; }
  bool is_task() const noexcept { return phase.task != 0; }
};

/// Used only by its own thread, and by that thread's signal handlers through `innermost()`. No other thread
/// reads it, so compiler fences are the only ordering that it needs.
class phase_stack {
public:
  /// Call once. `thread` outlives the stack.
  void start(raw_thread& thread) noexcept {
    thread_ = &thread;
    last_token_ = std::uint64_t{thread.index + 1} << thread_shift;
    top_ = ready_ = built_ = new (frames_) phase_frame;
  }

  phase_token new_token() noexcept { return ++last_token_; }
  /// The index of the thread that issued `token`.
  static std::uint32_t thread_of(phase_token token) noexcept {
    return static_cast<std::uint32_t>(token >> thread_shift) - 1;
  }

  phase_frame& top() noexcept { return *top_; }
  bool empty() const noexcept { return top_ == bottom(); }
  const raw_phase* innermost() const noexcept { return top_->innermost; }
  std::size_t depth() const noexcept { return innermost() != nullptr ? innermost()->depth : 0; }

  /// The id of the request to which new phases belong. It is stored in the innermost frame that is not a
  /// phase: a task's marker, an adopted context, or the bottom frame.
  std::uint64_t& request() noexcept {
    phase_frame* frame = top_;
    while (frame->is_phase())
      --frame;
    return frame->phase.request;
  }

  bool is_full() const noexcept { return top_ == bottom() + stack_capacity; }
  bool has_room_for(std::size_t frames, std::size_t text_size) const noexcept {
    return frames <= static_cast<std::size_t>(bottom() + stack_capacity - top_) &&
           text_size <= sizeof text_ - text_size_;
  }
  bool has_room_for(raw_text subject) const noexcept {
    return subject.size <= limits::subject_size && subject.size <= sizeof text_ - text_size_;
  }

  // A phase is pushed in three steps: `prepare_next`, `fill_next` and `push`. `prepare_next` sets the members
  // that depend only on the frame's index in the stack, which stay valid from one phase to the next. So it
  // has work to do only at a new depth, and after a context or a task was pushed or popped.

  /// If true, `prepare_next` can be skipped, and the next phase is within the depth limit.
  bool is_next_ready() const noexcept { return top_ < ready_; }

  /// The stack must not be full.
  void prepare_next() noexcept {
    if (is_next_ready())
      return;
    if (PHASETRACE_DETAIL_UNLIKELY(top_ == built_))
      build_next();
    phase_frame& frame = top_[1];
    frame.phase.task = 0;
    frame.innermost = &frame.phase;
    frame.phase.head.thread = thread_;
    frame.phase.parent = innermost();
    frame.phase.depth = static_cast<std::uint32_t>(depth() + 1);
    frame.phase.adopted = innermost() != nullptr && !top_->is_phase();
    ready_ = frame.phase.depth <= limits::depth ? &frame : top_;
  }

  /// Fills in the frame above the top. Until `keep_subject`, the frame points to the caller's subject text,
  /// which is quicker to read than a copy that was just written.
  PHASETRACE_DETAIL_HOT phase_frame& fill_next(const interned_name& name, const raw_subject* about) noexcept {
    phase_frame& frame = top_[1];
    frame.phase.head.name = to_raw(name.text);
    frame.phase.name_id = name.id;
    frame.phase.id = ++last_token_;
    frame.phase.subject = top_->phase.subject;
    if (about == nullptr)
      return frame;
    frame.extras = phase_frame::own_subject;
    frame.phase.subject_size = about->size;
    if (about->text.size != 0)
      frame.phase.subject = about->text;
    return frame;
  }

  /// Copies the subject into the stack's text buffer. Check `has_room_for` first.
  PHASETRACE_DETAIL_HOT void keep_subject(phase_frame& next, raw_text text) noexcept {
    if (text.size == 0)
      return;
    char* const copy = text_ + text_size_;
    next.phase.subject.data = copy;
    text_size_ += next.text_size = text.size;
    copy_bytes(from_raw(text), copy);
  }

  void push(phase_frame& next, std::uint64_t start_ticks) noexcept {
    next.phase.start_ticks = start_ticks;
    // The fence keeps the frame's stores ahead of the store to `top_`, so that a signal handler that sees the
    // new top sees a complete frame.
    os::compiler_fence();
    top_ = &next;
  }

  /// Pushes a frame that is not a phase: an adopted context, or the start of a task if `adopted` is null. The
  /// frame takes over the caller's reference to `adopted`. The stack must not be full.
  PHASETRACE_DETAIL_OUT_OF_LINE void push_marker(phase_token token, context_node* adopted, std::uint32_t task,
                                                 std::uint64_t request) noexcept {
    prepare_next();
    phase_frame& frame = *(ready_ = top_ + 1);
    frame.context = adopted;
    frame.innermost = adopted != nullptr ? &adopted->phase : nullptr;
    frame.phase.subject = adopted != nullptr ? adopted->phase.subject : raw_text{};
    frame.phase.task = task;
    frame.phase.request = request;
    frame.extras |= phase_frame::other_extras;
    frame.phase.id = token;
    frame.token = token | phase_frame::ends_specially;
    push(frame, 0);
    ++thread_->adoptions;
    ++thread_->revision;
  }

  /// Gives an open phase a subject of its own, which the open phases inside it inherit. The text buffer must
  /// have room for `2 * text.size()` more bytes.
  void replace_subject(phase_frame& changed, std::string_view text) noexcept {
    // Copy `text` first, because it may point into the part of the buffer that is about to move.
    const std::string_view kept{text_ + text_size_ + text.size(), text.size()};
    text.copy(text_ + text_size_ + text.size(), text.size());
    char* place = text_ + text_size_;
    // Empty the subjects while their bytes move, so that a signal handler never reads torn text.
    for (phase_frame* frame = &changed; frame <= top_; ++frame) {
      place -= frame->text_size;
      frame->phase.subject.size = frame->is_phase() ? 0 : frame->phase.subject.size;
    }
    os::compiler_fence();
    const char* const rest = place + changed.text_size;
    std::memmove(place + kept.size(), rest, static_cast<std::size_t>(text_ + text_size_ - rest));
    text_size_ += kept.size() - changed.text_size;
    changed.text_size = kept.copy(place, kept.size());
    for (phase_frame* frame = &changed; frame <= top_; place += frame++->text_size) {
      if (!frame->is_phase())
        continue;
      const raw_text subject =
          frame->text_size != 0 ? raw_text{place, frame->text_size} : frame[-1].phase.subject;
      frame->phase.subject.data = subject.data;
      os::compiler_fence();
      frame->phase.subject.size = subject.size;
    }
  }

  /// Set the top frame's token to 0 before calling this. Returns the frame's context, or null; the caller
  /// must release it.
  context_node* pop() noexcept {
    phase_frame& frame = *top_;
    pop_plain(frame);
    release_extras(frame);
    return std::exchange(frame.context, nullptr);
  }

  /// Pops `frame`, which must be the top frame and have no extras other than `own_subject`.
  PHASETRACE_DETAIL_HOT void pop_plain(phase_frame& frame) noexcept {
    const bool had_extras = frame.extras != 0;
    top_ = &frame - 1;
    os::compiler_fence();
    if (!PHASETRACE_DETAIL_UNLIKELY(had_extras))
      return;
    text_size_ -= std::exchange(frame.text_size, 0);
    frame.phase.subject_size = -1;
    frame.extras = 0;
  }

  /// Null if this thread has no such frame open.
  phase_frame* find(phase_token token) noexcept {
    for (phase_frame* frame = top_; frame != bottom(); --frame)
      if ((frame->token & ~phase_frame::ends_specially) == token)
        return frame;
    return nullptr;
  }

  /// False if listeners are handling a phase above `frame`, which ending `frame` would pop while they use it.
  bool can_unwind_to(const phase_frame& frame) const noexcept {
    for (const phase_frame* above = top_; above != &frame; --above)
      if (above->token == 0)
        return false;
    return true;
  }

  /// Null if there is no room.
  PHASETRACE_DETAIL_OUT_OF_LINE raw_attribute* annotate(phase_frame& frame,
                                                        const raw_attribute& added) noexcept {
    if (frame.attributes == nullptr) {
      attribute_block* block = spare_blocks_ != nullptr ? spare_blocks_ : create_in_pages<attribute_block>();
      if (block == nullptr)
        return nullptr;
      spare_blocks_ = block->next_spare;
      block->clear();
      frame.extras |= phase_frame::other_extras;
      os::compiler_fence();
      frame.attributes = block;
    }
    annotating_ = &frame;
    os::compiler_fence();
    raw_attribute* merged = frame.attributes->merge(added);
    frame.phase.head.attributes = frame.attributes->list();
    ++thread_->revision;
    os::compiler_fence();
    annotating_ = nullptr;
    return merged;
  }

  /// Restores the stack's invariants after a signal handler left any of these functions by `longjmp`. At
  /// worst, one phase loses its attributes.
  void repair() noexcept {
    if (phase_frame* torn = std::exchange(annotating_, nullptr)) {
      torn->attributes->clear();
      torn->phase.head.attributes = {};
    }
    ready_ = built_ = top_;
    text_size_ = thread_->adoptions = 0;
    ++thread_->revision;
    for (const phase_frame* frame = top_; frame != bottom(); --frame) {
      text_size_ += frame->text_size;
      thread_->adoptions += frame->is_phase() ? 0U : 1U;
    }
  }

  /// A new reference to a copy of the open phases. Null if there are none, or no memory.
  context_node* capture() noexcept {
    // Leave out the `(other)` phase past the depth limit. Work that adopted that phase would be too deep to
    // be timed at all.
    phase_frame* last = depth() > limits::depth ? top_ - 1 : top_;
    phase_frame* copied = last;
    while (copied->innermost != nullptr && copied->context == nullptr)
      --copied;
    for (; copied != last; ++copied) {
      copied[1].extras |= phase_frame::other_extras;
      if ((copied[1].context = copy_for_context(copied[1].phase, copied->context)) == nullptr)
        return nullptr;
    }
    retain(last->context);
    return last->context;
  }

private:
  /// Tokens of different threads differ in their top bits.
  static constexpr unsigned thread_shift = 48;

  const phase_frame* bottom() const noexcept {
    return std::launder(reinterpret_cast<const phase_frame*>(frames_));
  }

  PHASETRACE_DETAIL_COLD void build_next() noexcept { built_ = new (top_ + 1) phase_frame; }

  void release_extras(phase_frame& frame) noexcept {
    if (frame.attributes != nullptr) {
      frame.attributes->next_spare = spare_blocks_;
      os::compiler_fence();
      spare_blocks_ = std::exchange(frame.attributes, nullptr);
      frame.phase.head.attributes = {};
    }

    if (!frame.is_phase()) {
      ready_ = top_;
      --thread_->adoptions;
    }
    frame.exceptions_at_begin = -1;
    frame.phase.by_exception = frame.phase.has_moved = frame.phase.was_captured = 0;
    frame.phase.paused_ticks = frame.phase.inner_ticks = frame.phase.recorded_by = 0;
  }

  raw_thread* thread_ = nullptr;
  phase_frame* annotating_ = nullptr;
  phase_frame* top_ = nullptr;
  /// The frames up to `ready_` have been through `prepare_next`. The frames beyond `built_` may not have been
  /// constructed yet.
  phase_frame *ready_ = nullptr, *built_ = nullptr;
  std::size_t text_size_ = 0;
  phase_token last_token_ = 0;
  attribute_block* spare_blocks_ = nullptr;
  alignas(phase_frame) char frames_[(stack_capacity + 1) * sizeof(phase_frame)];
  char text_[limits::depth * 1024];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
