// Appending entries to one lane's timeline.
//
// Entries go to a small mapped window that is used again and again, because touching fresh pages would cost
// more than all the rest. A full window is copied to the end of the file under its sequence number, and then
// emptied and renumbered in one store. Whenever the process dies, a reader finds each number at least once.
#pragma once

#include <phasetrace/format/layout.hpp>
#include <phasetrace/format/varint.hpp>
#include <phasetrace/runtime/recorder/recording.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Used by one thread at a time.
class timeline_writer {
public:
  /// The most that `details` or `fields` may hold.
  static constexpr std::size_t largest_entry = std::size_t{16} * 1024;

  timeline_writer(recording& target, std::uint32_t lane) noexcept : lane_{lane}, recording_{target} {}

  /// Says whose entries follow.
  void set_thread(std::uint32_t id, std::string_view name) noexcept {
    char fields[2 * longest_varint + sizeof(os::thread_name)];
    const char* fields_end = put_text(put_varint(fields, id), name);
    const char* end = put_entry(thread_entry_, disk::entry_type::thread,
                                {fields, static_cast<std::size_t>(fields_end - fields)});
    thread_entry_size_ = static_cast<std::size_t>(end - thread_entry_);
    // Written with the thread's first entry, so that a thread without any takes no room.
    thread_is_announced_ = false;
    short_limit_ = next_;
  }

  /// Phases from this long still get in when the timeline is nearly full.
  void set_long_phase(std::uint64_t ticks) noexcept { long_phase_ = ticks; }

  /// False if `details` is not 0, or the phase does not fit a packed entry, or the room left needs a look.
  PHASETRACE_DETAIL_HOT bool try_add_short_phase(std::uint32_t node, std::uint64_t end,
                                                 std::uint64_t duration, std::uint64_t details) noexcept {
    const std::uint64_t gap = end - previous_end_;
    if (PHASETRACE_DETAIL_UNLIKELY(next_ >= short_limit_))
      return false;
    if (!PHASETRACE_DETAIL_UNLIKELY((disk::tiny_packing.excess(node, gap, duration) | details) != 0))
      add_packed(disk::tiny_packing.pack(node, gap, duration), disk::tiny_packing.size, end);
    else if ((disk::short_packing.excess(node, gap, duration) | details) == 0)
      add_packed(disk::short_packing.pack(node, gap, duration), disk::short_packing.size, end);
    else
      return false;
    return true;
  }

  void add_phase(std::uint32_t node, std::uint64_t end, std::uint64_t duration,
                 std::string_view details) noexcept {
    if (!make_room(4 * longest_varint + details.size(), duration))
      return;
    char* out = put_varint(
        next_, disk::tag_of(disk::entry_form::phase, std::uint64_t{node} * 2 + (details.empty() ? 0 : 1)));
    out = put_varint(put_varint(out, end - previous_end_), duration);
    commit_phase(details.empty() ? out : put_text(out, details), end);
  }

  /// After a signal handler has jumped out of these functions. If that left a phase half entered, it ended at
  /// `latest`.
  void repair(std::uint64_t latest) noexcept {
    char* const written = window_ != nullptr ? window_->payload() + window_->used() : nullptr;
    if (written != next_ && static_cast<disk::entry_form>(*next_ & 3) != disk::entry_form::other)
      previous_end_ = latest;
    next_ = written;
  }

  void add_entry(disk::entry_type type, std::string_view fields) noexcept {
    if (make_room(2 * longest_varint + fields.size(), 0))
      commit(put_entry(next_, type, fields));
  }

private:
  // Small at first, so that a short process leaves a small file.
  static constexpr std::size_t first_window_size = 4096;
  static constexpr std::size_t window_size = std::size_t{64} * 1024;

  static char* put_entry(char* out, disk::entry_type type, std::string_view fields) noexcept {
    return put_text(put_varint(out, disk::tag_of(disk::entry_form::other, static_cast<std::uint64_t>(type))),
                    fields);
  }

  /// What it writes past `size` is not yet part of the page.
  PHASETRACE_DETAIL_HOT void add_packed(std::uint64_t packed, std::size_t size,
                                        std::uint64_t phase_end) noexcept {
    char* const out = next_;
    std::memcpy(out, &packed, sizeof packed);
    commit_phase(out + size, phase_end);
  }

  /// `next_` changes last, so that `repair` can tell an entry that is half done.
  PHASETRACE_DETAIL_HOT void commit_phase(char* end, std::uint64_t phase_end) noexcept {
    disk::store(window_->progress, reinterpret_cast<std::uintptr_t>(end) + address_to_progress_);
    os::compiler_fence();
    previous_end_ = phase_end;
    os::compiler_fence();
    next_ = end;
  }

  void commit(char* end) noexcept { commit_phase(end, previous_end_); }

  std::size_t used() const noexcept { return static_cast<std::size_t>(next_ - window_->payload()); }

  PHASETRACE_DETAIL_OUT_OF_LINE bool make_room(std::size_t size, std::uint64_t duration) noexcept {
    // Outer phases end last, and a timeline that lacked them would be hard to read.
    if (nearly_full_ && duration < long_phase_)
      return refuse(drop_reason::timeline_limit);
    if (size + thread_entry_size_ > static_cast<std::size_t>(end_ - next_) &&
        !turn_page(size + thread_entry_size_))
      return false;
    if (!thread_is_announced_)
      commit(next_ + std::string_view{thread_entry_, thread_entry_size_}.copy(next_, thread_entry_size_));
    thread_is_announced_ = true;
    short_limit_ = nearly_full_ ? next_ : end_ - sizeof(std::uint64_t);
    return true;
  }

  PHASETRACE_DETAIL_COLD bool turn_page(std::size_t needed) noexcept {
    const bool is_first = window_ == nullptr && needed + sizeof *window_ <= first_window_size;
    const std::size_t size = is_first ? first_window_size : window_size;
    const std::uint64_t most = recording_.plan().max_timeline_bytes;
    const std::uint64_t taken = recording_.timeline_bytes.load(std::memory_order_relaxed) + size;
    if (taken > most)
      return refuse(drop_reason::timeline_limit);

    if (!recording_.store.worth_trying())
      return refuse(drop_reason::write_failed);
    const os::signals_held whole_step;
    const std::uint32_t sequence = window_ != nullptr ? sequence_ + 1 : 0;
    disk::chunk_header* window = window_;
    if (window_ == nullptr || window_->size != window_size)
      window = recording_.store.add_mapped(disk::chunk_type::window, lane_, sequence, size);
    else if (!recording_.store.add_sealed(disk::chunk_type::timeline, lane_, sequence_,
                                          {window_->payload(), used()}))
      window = nullptr;
    if (window == nullptr)
      return refuse(drop_reason::write_failed);

    recording_.timeline_bytes.fetch_add(size, std::memory_order_relaxed);
    nearly_full_ = taken > most - most / 16;
    window_ = window;
    sequence_ = sequence;
    end_ = window->payload() + size - sizeof *window;
    address_to_progress_ =
        disk::chunk_header::progress_of(sequence, 0) - reinterpret_cast<std::uintptr_t>(window->payload());
    commit(window->payload());
    // Each page can be read without the ones before it.
    previous_end_ = 0;
    thread_is_announced_ = false;
    return true;
  }

  bool refuse(drop_reason reason) const noexcept {
    recording_.count_drop(reason);
    return false;
  }

  char* next_ = nullptr;
  /// Before this, a short phase needs no further check.
  char* short_limit_ = nullptr;
  disk::chunk_header* window_ = nullptr;
  std::uint64_t previous_end_ = 0;
  /// Added to the end of what is written, this gives the window's `progress`.
  std::uint64_t address_to_progress_ = 0;
  std::uint32_t sequence_ = 0;

  const std::uint32_t lane_;
  recording& recording_;
  char* end_ = nullptr;
  std::uint64_t long_phase_ = 0;
  bool nearly_full_ = false;
  bool thread_is_announced_ = false;
  std::size_t thread_entry_size_ = 0;
  char thread_entry_[4 * longest_varint + sizeof(os::thread_name)] = {};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
