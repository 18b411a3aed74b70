// Converting the bus's plain C messages to the public C++ types, for this module's listeners.
//
// The C++ types hold std::string_view, which each C++ library lays out differently. So every module makes its
// own copies, called *views* here, when a listener or `current_phase` needs them.
#pragma once

#include <phasetrace/abi/link.hpp>
#include <phasetrace/listeners/callbacks/call_event.hpp>
#include <phasetrace/listeners/callbacks/messages.hpp>
#include <phasetrace/listeners/callbacks/phase_messages.hpp>
#include <phasetrace/runtime/bus/per_thread.hpp>
#include <phasetrace/support/pages.hpp>

#include <cstddef>
#include <cstdint>
#include <new>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The views of one thread's phases. Never freed. Only that thread and its signal handlers use them, so
/// compiler fences are the only ordering needed: a view's `id` and `revision` are stored last, so a view that
/// is half filled never looks current.
class thread_views {
public:
  thread_info thread;

  /// Returns null when there is no memory. Call it on the thread `sender`.
  PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_HOT static thread_views*
  of(const raw_thread& sender) noexcept {
    static per_thread<thread_views> all;
    thread_views* own = all.find(sender);
    return PHASETRACE_DETAIL_UNLIKELY(own == nullptr) ? take(all, sender) : own;
  }

  /// Returns the view of `phase`, or null when there is no memory. The view and its parents keep their
  /// addresses until the phase ends.
  PHASETRACE_DETAIL_HOT finished_phase* show(const raw_phase& phase, const raw_thread& sender) noexcept {
    level* own = PHASETRACE_DETAIL_UNLIKELY(sender.adoptions != 0) ? level_at(sender.adoptions) : &first_;
    if (PHASETRACE_DETAIL_UNLIKELY(own == nullptr))
      return nullptr;
    phase_view* view = &own->at(phase.depth);
    if (!is_current(*view, phase, sender))
      fill(view, phase, sender);
    return &view->phase;
  }

  static thread_info info_of(const raw_thread& raw) noexcept { return {raw.id, raw.index, raw.serial, {}}; }

private:
  /// A copy of the attributes, which is needed because the bus moves their text when a property is replaced.
  struct attribute_room {
    attribute entries[limits::phase_attributes];
    char text[limits::phase_attribute_text];
  };

  struct phase_view {
    finished_phase phase;
    /// The thread that began the phase, if the phase belongs to an adopted context.
    thread_info origin;
    std::uint64_t revision;
    /// Null until a phase at this depth has had attributes.
    attribute_room* attributes;
  };

  /// An array of views, indexed by depth, in zeroed memory. The phases of an adopted context or a task reuse
  /// the depths of the thread's own phases, so each open context or task has a separate level.
  struct level {
    level* next;
    alignas(phase_view) char bytes[(limits::depth + 2) * sizeof(phase_view)];

    phase_view& at(std::uint32_t depth) noexcept {
      return static_cast<phase_view*>(static_cast<void*>(bytes))[depth];
    }
  };

  static bool is_current(const phase_view& view, const raw_phase& raw, const raw_thread& sender) noexcept {
    return view.phase.id == raw.id && view.revision == sender.revision;
  }

  PHASETRACE_DETAIL_COLD static thread_views* take(per_thread<thread_views>& all,
                                                   const raw_thread& sender) noexcept {
    thread_views* own = all.take(sender);
    if (own != nullptr)
      own->thread = info_of(sender);
    return own;
  }

  PHASETRACE_DETAIL_OUT_OF_LINE level* level_at(std::uint32_t adoptions) noexcept {
    level* own = &first_;
    for (; adoptions != 0 && own != nullptr; --adoptions)
      own = own->next != nullptr ? own->next
                                 : own->next = static_cast<level*>(os::allocate_pages(sizeof(level)));
    return own;
  }

  /// `view[-1]` is the parent's view.
  PHASETRACE_DETAIL_HOT void fill(phase_view* view, const raw_phase& raw, const raw_thread& sender) noexcept {
    if (PHASETRACE_DETAIL_UNLIKELY(view->revision != sender.revision || raw.head.attributes.count != 0 ||
                                   !view->phase.attributes.empty() ||
                                   (raw.parent != nullptr && view[-1].phase.id != raw.parent->id)))
      fill_place(view, raw, sender);
    finished_phase& shown = view->phase;
    shown.name = from_raw(raw.head.name);
    shown.subject = from_raw(raw.subject);
    shown.size = raw.subject_size;
    shown.name_id = raw.name_id;
    shown.start_ticks = raw.start_ticks;
    shown.paused_ticks = raw.paused_ticks;
    os::compiler_fence();
    shown.id = raw.id;
  }

  /// Fills in the members that usually stay the same from one phase at this depth to the next.
  PHASETRACE_DETAIL_OUT_OF_LINE void fill_place(phase_view* view, const raw_phase& raw,
                                                const raw_thread& sender) noexcept {
    finished_phase& shown = view->phase;
    shown.id = 0;
    if (raw.parent != nullptr && !is_current(view[-1], *raw.parent, sender))
      fill(view - 1, *raw.parent, sender);
    shown.parent = raw.parent != nullptr ? &view[-1].phase : nullptr;
    shown.attributes =
        raw.head.attributes.count != 0 ? copy(raw.head.attributes, view->attributes) : attribute_list{};
    shown.thread = raw.head.thread == &sender ? &thread : &(view->origin = info_of(*raw.head.thread));
    shown.depth = raw.depth;
    shown.adopted = raw.adopted != 0;
    shown.clock = tick_clock{dispatcher_if_any()->clock};
    os::compiler_fence();
    view->revision = sender.revision;
  }

  static attribute_list copy(const raw_attributes& raw, attribute_room*& room) noexcept {
    if (room == nullptr && (room = static_cast<attribute_room*>(os::allocate_pages(sizeof *room))) == nullptr)
      return {};
    std::size_t count = 0, used = 0;
    const auto keep = [&](std::string_view text) {
      char* kept = room->text + used;
      const std::size_t size = text.copy(kept, sizeof room->text - used);
      used += size;
      return std::string_view{kept, size};
    };
    for (; count < raw.count && count < limits::phase_attributes; ++count) {
      const attribute each = from_raw(attribute_at(raw, count));
      room->entries[count] = {keep(each.key),
                              each.value.type() == value_type::text ? keep(each.value.as_text()) : each.value,
                              each.role};
    }
    return {room->entries, count};
  }

  level first_;
};

/// A message's attributes as C++ types. Attributes that this module sent are used directly, without a copy.
class attribute_views {
public:
  explicit attribute_views(const raw_attributes& raw) noexcept
      : many_{is_own(raw) || raw.count <= few ? 0 : raw.count},
        list_{is_own(raw) ? attribute_list{static_cast<const attribute*>(raw.items), raw.count} : copy(raw)} {
  }

  attribute_list list() const noexcept { return list_; }

private:
  static constexpr std::size_t few = 8;

  PHASETRACE_DETAIL_PER_MODULE static bool is_own(const raw_attributes& raw) noexcept {
    return raw.count == 0 || raw.read == read_own_attribute;
  }

  PHASETRACE_DETAIL_OUT_OF_LINE attribute_list copy(const raw_attributes& raw) noexcept {
    attribute* room =
        many_.data() != nullptr ? many_.data() : static_cast<attribute*>(static_cast<void*>(few_));
    const std::size_t count = many_.data() != nullptr || raw.count < few ? raw.count : few;
    for (std::size_t at = 0; at < count; ++at)
      new (room + at) attribute{from_raw(attribute_at(raw, at))};
    return {room, count};
  }

  alignas(attribute) char few_[few * sizeof(attribute)];
  const page_array<attribute> many_;
  const attribute_list list_;
};

// The members that each type adds to `event`.

inline void fill_in(event& /*shown*/, const raw_message& /*sent*/) noexcept {}

inline void fill_in(duration_event& shown, const raw_message& sent) noexcept {
  shown.duration_ns = whole<raw_reading>(sent).value.as.integer;
}

inline void fill_in(time_span_event& shown, const raw_message& sent) noexcept {
  shown.start_ns = whole<raw_reading>(sent).start_ns;
  shown.end_ns = shown.start_ns + whole<raw_reading>(sent).value.as.integer;
}

inline void fill_in(scalar_event& shown, const raw_message& sent) noexcept {
  shown.value = from_raw(whole<raw_reading>(sent).value).as_number();
}

inline void fill_in(drop_event& shown, const raw_message& sent) noexcept {
  shown.reason = static_cast<drop_reason>(whole<raw_reading>(sent).value.as.integer);
}

inline void fill_in(call_event& shown, const raw_message& sent) noexcept {
  const raw_call& call = *(shown.source = &whole<raw_call>(sent));
  shown.step = static_cast<call_step>(call.step);
  shown.depth = call.depth;
  shown.categories = from_raw(call.categories);
  shown.elapsed_ns = call.elapsed_ns;
}

/// Converts the message and calls `use(const Message&)`. Counts a drop instead when there is no memory.
template <class Message, class Use>
PHASETRACE_DETAIL_HOT inline void with_view(const raw_message& sent, Use use) noexcept {
  if constexpr (!std::is_base_of_v<event, Message>) {
    use(whole<Message>(sent));
  } else {
    thread_views* own = thread_views::of(*sent.thread);
    if constexpr (std::is_base_of_v<open_phase, Message>) {
      const raw_phase& phase = whole<raw_phase>(sent);
      if (finished_phase* shown = own != nullptr ? own->show(phase, *sent.thread) : nullptr) {
        if constexpr (std::is_same_v<Message, finished_phase>) {
          shown->end_ticks = phase.end_ticks;
          shown->by_exception = phase.by_exception != 0;
        }
        return use(*shown);
      }
    } else if (own != nullptr) {
      const attribute_views attributes{sent.attributes};
      Message shown;
      shown.name = from_raw(sent.name);
      shown.attributes = attributes.list();
      shown.thread = &own->thread;
      fill_in(shown, sent);
      return use(shown);
    }
    if constexpr (!std::is_same_v<Message, drop_event>)
      count_drop(drop_reason::no_memory);
  }
}

/// The calling thread's innermost phase. Null if there is none.
PHASETRACE_DETAIL_PER_MODULE inline const open_phase* view_of_current_phase() noexcept {
  const dispatch_table* bus = dispatcher_if_any();
  const raw_phase* phase = bus != nullptr ? bus->current_phase() : nullptr;
  thread_views* own = phase != nullptr ? thread_views::of(*bus->current_thread()) : nullptr;
  return own != nullptr ? own->show(*phase, *bus->current_thread()) : nullptr;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
