// The bus's messages for one request, kept as bytes until somebody asks for the request's profile.
//
// Each entry is a `logged_entry`, followed by what `write` appends for that kind of message. `request_replay`
// reads the entries back.
#pragma once

#include <phasetrace/abi/receive.hpp>
#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/finite.hpp>
#include <phasetrace/support/hash.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The name ids of synthetic phases, which the program never began.
enum class made_up : std::uint32_t { other_work = UINT32_MAX - 1, not_recorded = UINT32_MAX - 2 };

/// The result's id is `~real_id`, which differs from the id of every real phase.
inline raw_phase made_up_phase(made_up what, std::uint64_t real_id, std::uint64_t ticks) noexcept {
  raw_phase made = blank_phase();
  made.head.name = to_raw(what == made_up::other_work ? "(other work)" : "(not recorded: the log was full)");
  made.name_id = static_cast<std::uint32_t>(what);
  made.id = ~real_id;
  made.start_ticks = made.end_ticks = ticks;
  return made;
}

struct logged_entry {
  listener_kind kind;
  /// If true, a `logged_thread` follows. Otherwise the thread is that of the previous entry.
  bool changes_thread;
};

struct logged_thread {
  raw_thread info;
  os::thread_name name;
};

/// Followed by the subject and the attributes. The name is not copied, because the bus never frees names.
struct logged_phase {
  raw_text name;
  std::uint64_t id, parent_id, start_ticks, end_ticks, paused_ticks;
  std::int64_t size;
  std::uint32_t name_id;
  std::uint8_t adopted;
};

/// One attribute follows.
struct logged_metric {
  std::uint64_t phase_id;
  std::uint8_t is_adopted;
};

/// The name and the attributes follow.
struct logged_message {
  std::uint64_t ticks;
  raw_value value;
  std::int64_t start_ns;
};

/// The phases follow, each with its attributes.
struct logged_move {
  std::uint64_t ticks;
  std::int64_t earlier_size;
  std::uint32_t reason, count;
};

/// Must be zero-initialized, and used by one thread at a time. Its memory comes from the kernel, because the
/// host's allocator may itself call the bus.
class request_log {
public:
  static constexpr std::size_t most_bytes = std::size_t{64} << 20U;

  std::string_view bytes() const noexcept { return {bytes_, size_}; }
  /// The time at which the log ran out of room, or 0. From then on, messages are only counted, in `lost()`.
  std::uint64_t full_at() const noexcept { return full_at_; }
  std::uint64_t lost() const noexcept { return lost_; }

  bool has_memory() const noexcept { return capacity_ != 0; }

  /// Empties the log for the next request. With `keeps_memory`, a small buffer is kept for reuse.
  void restart(bool keeps_memory) noexcept {
    if (capacity_ > (keeps_memory ? kept_bytes : 0))
      os::free_pages(std::exchange(bytes_, nullptr), std::exchange(capacity_, 0));
    size_ = counter_count_ = 0;
    thread_serial_ = full_at_ = lost_ = last_move_ticks_ = 0;
  }

  /// `now()` returns the current time in ticks.
  template <class Now>
  void add(listener_kind kind, const raw_message& sent, Now now) noexcept {
    if (full_at_ != 0) {
      ++lost_;
      return;
    }
    if (kind == metric_kind ? add_to_counter(whole<raw_metric>(sent))
                            : kind == move_kind && has(whole<raw_move>(sent)))
      return;
    const std::size_t before = size_;
    const bool changes_thread = std::exchange(thread_serial_, sent.thread->serial) != sent.thread->serial;
    counter_count_ = kind == metric_kind && !changes_thread ? counter_count_ : 0;
    put(logged_entry{kind, changes_thread});
    if (changes_thread)
      put(logged_thread{*sent.thread, name_of_own_thread()});
    write(kind, sent, now);
    if (std::exchange(has_failed_, false)) {
      size_ = before;
      full_at_ = now();
      ++lost_;
    }
  }

private:
  static constexpr std::size_t first_bytes = 4096, kept_bytes = std::size_t{64} * 1024,
                               counters_remembered = 64;

  static const os::thread_name& name_of_own_thread() noexcept {
    static thread_local os::thread_name name;
    static thread_local bool is_known = false;
    if (!std::exchange(is_known, true))
      name = os::name_of_this_thread();
    return name;
  }

  template <class Now>
  void write(listener_kind kind, const raw_message& sent, Now now) noexcept {
    if (kind == listener_kind::phase_begin || kind == listener_kind::phase_end || kind == span_kind) {
      put_phase(whole<raw_phase>(sent), kind != listener_kind::phase_end);
    } else if (kind == metric_kind) {
      const auto& metric = whole<raw_metric>(sent);
      if (is_summable(metric.added))
        counters_[counter_count_++ % counters_remembered] = size_;
      put(logged_metric{metric.phase != nullptr ? metric.phase->id : 0, metric.is_adopted});
      put_attribute(metric.added);
    } else if (kind == move_kind) {
      const auto& moved = whole<raw_move>(sent);
      put(logged_move{moved.ticks, moved.earlier_size, moved.reason, moved.count});
      for (std::uint32_t at = 0; at < moved.count; ++at)
        put_phase(*moved.phases[at], true);
    } else {
      const raw_reading reading = kind != listener_kind::event ? whole<raw_reading>(sent) : raw_reading{};
      put(logged_message{now(), reading.value, reading.start_ns});
      put_text(sent.name);
      put_attributes(sent.attributes);
    }
  }

  /// The recorder drops a value that is not finite. Merging such a value into a sum would lose the whole sum.
  static bool is_summable(const raw_attribute& added) noexcept {
    return static_cast<value_type>(added.value.type) != value_type::real || is_finite(added.value.as.real);
  }

  /// Tries to add the amount to a recent entry for the same metric and phase, so that counting in a loop
  /// takes no more room.
  bool add_to_counter(const raw_metric& sent) noexcept {
    const raw_attribute& added = sent.added;
    if (!is_summable(added))
      return false;
    const std::uint64_t phase_id = sent.phase != nullptr ? sent.phase->id : 0;
    for (std::size_t at = 0;
         sent.head.thread->serial == thread_serial_ && at < smaller(counter_count_, counters_remembered);
         ++at) {
      char* const place = bytes_ + counters_[at] + sizeof(logged_metric);
      auto known = load_bytes<raw_attribute>(place);
      if (std::string_view{place + sizeof known + sizeof(std::size_t), known.key.size} !=
              from_raw(added.key) ||
          load_bytes<logged_metric>(bytes_ + counters_[at]).phase_id != phase_id ||
          known.role != added.role || known.is_counter != added.is_counter ||
          known.value.type != added.value.type)
        continue;
      if (static_cast<value_type>(known.value.type) == value_type::real)
        known.value.as.real += added.value.as.real;
      else if (os::add_overflows(known.value.as.integer, added.value.as.integer, known.value.as.integer))
        continue;
      std::memcpy(place, &known, sizeof known);
      return true;
    }
    return false;
  }

  /// Whether this move is already in the log. The listener sends a move once for each of its phases.
  bool has(const raw_move& sent) noexcept {
    const bool is_known = last_move_ticks_ == sent.ticks && last_move_thread_ == sent.head.thread->serial &&
                          last_move_revision_ == sent.head.thread->revision &&
                          last_move_reason_ == sent.reason;
    last_move_ticks_ = sent.ticks;
    last_move_thread_ = sent.head.thread->serial;
    last_move_revision_ = sent.head.thread->revision;
    last_move_reason_ = sent.reason;
    return is_known;
  }

  void put_phase(const raw_phase& phase, bool with_subject) noexcept {
    put(logged_phase{phase.head.name, phase.id, phase.parent != nullptr ? phase.parent->id : 0,
                     phase.start_ticks, phase.end_ticks, phase.paused_ticks, phase.subject_size,
                     phase.name_id, phase.adopted});
    put_text(with_subject ? phase.subject : raw_text{});
    put_attributes(phase.head.attributes);
  }

  void put_attributes(const raw_attributes& list) noexcept {
    put(list.count);
    for (std::size_t at = 0; at < list.count; ++at)
      put_attribute(attribute_at(list, at));
  }

  void put_attribute(const raw_attribute& given) noexcept {
    put(given);
    put_text(given.key);
    if (static_cast<value_type>(given.value.type) == value_type::text)
      put_text(given.value.as.text);
  }

  void put_text(raw_text text) noexcept {
    put(text.size);
    if (text.size != 0)
      put_bytes(text.data, text.size);
  }

  template <class Plain>
  void put(const Plain& value) noexcept {
    put_bytes(&value, sizeof value);
  }

  void put_bytes(const void* bytes, std::size_t size) noexcept {
    if (has_failed_ || (has_failed_ = size > capacity_ - size_ && !grow(size_ + size)))
      return;
    std::memcpy(bytes_ + size_, bytes, size);
    size_ += size;
  }

  PHASETRACE_DETAIL_COLD bool grow(std::size_t needed) noexcept {
    const os::undisturbed host;
    std::size_t capacity = larger(capacity_, first_bytes);
    while (capacity < needed && capacity <= most_bytes)
      capacity *= 2;
    auto* fresh = static_cast<char*>(capacity <= most_bytes ? os::allocate_pages(capacity) : nullptr);
    if (fresh == nullptr)
      return false;
    bytes().copy(fresh, size_);
    os::free_pages(std::exchange(bytes_, fresh), std::exchange(capacity_, capacity));
    return true;
  }

  char* bytes_;
  std::size_t size_, capacity_;
  /// The offsets of the metrics' entries since the last entry of another kind.
  std::size_t counters_[counters_remembered], counter_count_;
  std::uint64_t thread_serial_, full_at_, lost_;
  std::uint64_t last_move_ticks_, last_move_thread_, last_move_revision_;
  std::uint32_t last_move_reason_;
  bool has_failed_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
