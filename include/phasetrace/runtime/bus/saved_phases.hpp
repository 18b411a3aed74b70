// Phases that are off any thread's stack: those of a suspended task. They are packed, since there may be a
// hundred thousand tasks.
#pragma once

#include <phasetrace/runtime/bus/phase_stack.hpp>

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Has no destructor: call `free` when it is no longer needed.
class saved_phases {
public:
  bool empty() const noexcept { return count_ == 0; }

  /// The bytes that `take` needs for the frames from `first` to the top.
  static std::size_t size_for(phase_stack& stack, const phase_frame* first) noexcept {
    std::size_t size = 0;
    for (const phase_frame* frame = first; frame <= &stack.top(); ++frame) {
      size += sizeof(saved_frame) + frame->text_size;
      for (std::size_t at = 0; at < frame->phase.head.attributes.count; ++at) {
        const raw_attribute& each = frame->attributes->at(at);
        size += sizeof each + each.key.size + attribute_block::text_size_of(each.value);
      }
    }
    return size;
  }

  std::size_t capacity() const noexcept { return capacity_; }

  /// Replaces the buffer, so call it only while `empty()`. It calls the host's allocator. Returns false when
  /// there is no memory.
  bool reserve(std::size_t size) noexcept {
    free();
    bytes_ = static_cast<char*>(os::allocate(size));
    capacity_ = bytes_ != nullptr ? static_cast<std::uint32_t>(size) : 0;
    return bytes_ != nullptr;
  }

  void free() noexcept {
    os::deallocate(bytes_);
    *this = {};
  }

  /// Moves the frames from `first` to the top off the stack. `capacity()` must be at least `size_for(stack,
  /// first)`.
  void take(phase_stack& stack, phase_frame* first, std::uint64_t now) noexcept {
    auto* next = reinterpret_cast<saved_frame*>(bytes_);
    char* out = reinterpret_cast<char*>(next + (&stack.top() + 1 - first));
    const auto put = [&out](const void* bytes, std::size_t size) {
      out += std::string_view{static_cast<const char*>(bytes), size}.copy(out, size);
    };
    paused_at_ = now;
    text_size_ = 0;
    for (const phase_frame* frame = first; frame <= &stack.top(); ++frame) {
      const raw_phase& phase = frame->phase;
      const saved_frame& saved =
          *new (next++) saved_frame{phase.head.name.data,
                                    frame->token,
                                    frame->newest_listener,
                                    phase.start_ticks,
                                    phase.paused_ticks,
                                    phase.inner_ticks,
                                    phase.request,
                                    phase.subject_size,
                                    frame->context,
                                    frame->is_phase() ? phase.name_id : 0,
                                    phase.task,
                                    phase.recorded_by,
                                    frame->exceptions_at_begin,
                                    static_cast<std::uint16_t>(phase.head.name.size),
                                    static_cast<std::uint16_t>(frame->text_size),
                                    static_cast<std::uint8_t>(phase.head.attributes.count),
                                    phase.was_captured};
      put(phase.subject.data, saved.text_size);
      text_size_ += saved.text_size;
      for (std::size_t at = 0; at < saved.attribute_count; ++at) {
        const raw_attribute& each = frame->attributes->at(at);
        put(&each, sizeof each);
        put(each.key.data, each.key.size);
        if (const std::size_t size = attribute_block::text_size_of(each.value))
          put(each.value.as.text.data, size);
      }
    }
    for (; first <= &stack.top(); ++count_) {
      stack.top().token = 0;
      stack.pop();
    }
  }

  /// Whether the stack has room for the saved frames and `more` other frames.
  bool fit_on(const phase_stack& stack, std::size_t more) const noexcept {
    return stack.has_room_for(count_ + more, empty() ? 0 : text_size_);
  }

  /// Pushes the saved frames back on the stack, and leaves this object empty. Check `fit_on` first.
  void give_back(phase_stack& stack, std::uint64_t now) noexcept {
    const auto* next = reinterpret_cast<const saved_frame*>(bytes_);
    const char* in = reinterpret_cast<const char*>(next + count_);
    const auto text = [&in](std::size_t size) { return raw_text{std::exchange(in, in + size), size}; };
    for (std::uint32_t left = std::exchange(count_, 0); left != 0; --left) {
      const saved_frame& saved = *next++;
      if (saved.name_id == 0) {
        stack.push_marker(saved.token & ~phase_frame::ends_specially, saved.context, saved.task,
                          saved.request);
        continue;
      }
      phase_frame& frame = push(stack, saved, {text(saved.text_size), saved.size});
      frame.phase.paused_ticks = saved.paused_ticks + (larger(now, paused_at_) - paused_at_);
      for (std::size_t at = 0; at < saved.attribute_count; ++at) {
        auto each = load_bytes<raw_attribute>(text(sizeof(raw_attribute)).data);
        each.key = text(each.key.size);
        if (const std::size_t size = attribute_block::text_size_of(each.value))
          each.value.as.text = text(size);
        stack.annotate(frame, each);
      }
    }
  }

private:
  /// The buffer holds an array of these, followed by each frame's own subject and its attributes with their
  /// text. A `name_id` of 0 marks a frame that is not a phase.
  struct saved_frame {
    const char* name;
    std::uint64_t token, newest_listener, start_ticks, paused_ticks, inner_ticks, request;
    std::int64_t size;
    context_node* context;
    std::uint32_t name_id, task, recorded_by;
    int exceptions_at_begin;
    std::uint16_t name_size, text_size;
    std::uint8_t attribute_count, was_captured;
  };

  static phase_frame& push(phase_stack& stack, const saved_frame& saved, const raw_subject& about) noexcept {
    stack.prepare_next();
    phase_frame& frame = stack.fill_next({{saved.name, saved.name_size}, saved.name_id}, &about);
    stack.keep_subject(frame, about.text);
    frame.extras |= phase_frame::other_extras;
    frame.newest_listener = saved.newest_listener;
    frame.context = saved.context;
    frame.exceptions_at_begin = saved.exceptions_at_begin;
    frame.phase.id = saved.token & ~phase_frame::ends_specially;
    frame.phase.inner_ticks = saved.inner_ticks;
    frame.phase.recorded_by = saved.recorded_by;
    frame.phase.request = saved.request;
    frame.phase.has_moved = 1;
    frame.phase.was_captured = saved.was_captured;
    stack.push(frame, saved.start_ticks);
    frame.token = saved.token;
    return frame;
  }

  char* bytes_ = nullptr;
  std::uint64_t paused_at_ = 0;
  std::uint32_t capacity_ = 0, count_ = 0, text_size_ = 0;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
