// Appending entries to one lane's timeline.
//
// Entries go to a small mapped window that is reused, because page faults on new pages would cost more than
// all the other work. A full window is copied to the end of the file under its sequence number. One store
// then both empties the window and gives it the next number. So whenever the process dies, a reader finds
// each page at least once: in the copy, in the window, or in both.
#pragma once

#include <phasetrace/format/layout.hpp>
#include <phasetrace/format/varint.hpp>
#include <phasetrace/runtime/bus/cursor.hpp>
#include <phasetrace/runtime/recorder/recording.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Used by one thread at a time.
class timeline_writer {
public:
  /// The most that `details` or `fields` may hold.
  static constexpr std::size_t largest_entry = std::size_t{16} * 1024;

  /// The fast path appends packed entries through `place` without calling this class: see cursor.hpp.
  timeline_writer(recording& target, std::uint32_t lane, raw_window& place) noexcept
      : place_{place}, lane_{lane}, recording_{target} {}

  // These two functions set the thread and task that later entries belong to. The `thread` entry that says so
  // is written only with the next entry, so a thread or task with no entries takes no room.

  void set_thread(std::uint32_t id, const os::thread_name& name) noexcept {
    thread_id_ = id;
    thread_name_ = name;
    set_task(0);
  }

  /// Pass 0 when no task is running.
  void set_task(std::uint32_t task) noexcept {
    task_ = task;
    thread_is_announced_ = false;
    place_.short_limit = place_.next;
  }

  std::uint32_t task() const noexcept { return task_; }

  /// Phases that last at least `ticks` are still written when the timeline is nearly full.
  void set_long_phase(std::uint64_t ticks) noexcept { long_phase_ = ticks; }

  void add_phase(std::uint32_t node, std::uint64_t end, std::uint64_t duration,
                 std::string_view details) noexcept {
    if (!make_room(4 * longest_varint + details.size(), duration))
      return;
    char* out = put_varint(place_.next, disk::tag_of(disk::entry_form::phase,
                                                     std::uint64_t{node} * 2 + (details.empty() ? 0 : 1)));
    out = put_varint(put_varint(out, end - place_.previous_end), duration);
    commit_entry(place_, details.empty() ? out : put_text(out, details), end);
  }

  /// Restores the writer's invariants after a signal handler left any of these functions by `longjmp`. If a
  /// phase's entry was published but `previous_end` may not have been updated, `latest` is that phase's end.
  void repair(std::uint64_t latest) noexcept {
    char* const written = window_ != nullptr ? window_->payload() + window_->used() : nullptr;
    if (written != place_.next && static_cast<disk::entry_form>(*place_.next & 3) != disk::entry_form::other)
      place_.previous_end = latest;
    place_.next = written;
  }

  void add_entry(disk::entry_type type, std::string_view fields) noexcept {
    if (make_room(2 * longest_varint + fields.size(), 0))
      commit(put_entry(place_.next, type, fields));
  }

private:
  // Small at first, so that a short process leaves a small file.
  static constexpr std::size_t first_window_size = 4096;
  static constexpr std::size_t window_size = std::size_t{64} * 1024;
  static constexpr std::size_t longest_thread_entry = 3 * longest_varint + sizeof(os::thread_name);

  static char* put_entry(char* out, disk::entry_type type, std::string_view fields) noexcept {
    return put_text(put_varint(out, disk::tag_of(disk::entry_form::other, static_cast<std::uint64_t>(type))),
                    fields);
  }

  void commit(char* end) noexcept { commit_entry(place_, end, place_.previous_end); }

  std::size_t used() const noexcept { return static_cast<std::size_t>(place_.next - window_->payload()); }

  PHASETRACE_DETAIL_OUT_OF_LINE bool make_room(std::size_t size, std::uint64_t duration) noexcept {
    // Keep the remaining room for long phases. Outer phases end last, and a timeline without them would be
    // hard to read.
    if (nearly_full_ && duration < long_phase_)
      return refuse(drop_reason::timeline_limit);
    if (size + longest_thread_entry > static_cast<std::size_t>(end_ - place_.next) &&
        !turn_page(size + longest_thread_entry))
      return false;
    if (!thread_is_announced_) {
      char fields[longest_thread_entry];
      char* end = put_text(put_varint(fields, thread_id_), thread_name_.text);
      end = task_ != 0 ? put_varint(end, task_) : end;
      commit(
          put_entry(place_.next, disk::entry_type::thread, {fields, static_cast<std::size_t>(end - fields)}));
    }
    thread_is_announced_ = true;
    place_.short_limit = nearly_full_ ? place_.next : end_ - sizeof(std::uint64_t);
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
    if (window_ == nullptr || window_->size != window_size || recording_.store.path().empty())
      window = recording_.store.add_mapped(disk::chunk_type::window, lane_, sequence, size);
    else if (!recording_.store.add_sealed(disk::chunk_type::timeline, lane_, sequence_,
                                          {window_->payload(), used()}))
      window = nullptr;
    if (window == nullptr)
      return refuse(drop_reason::write_failed);

    recording_.timeline_bytes.fetch_add(size, std::memory_order_relaxed);
    nearly_full_ = taken > most - most / 16;
    window_ = window;
    place_.progress = &window->progress;
    sequence_ = sequence;
    end_ = window->payload() + size - sizeof *window;
    place_.address_to_progress =
        disk::chunk_header::progress_of(sequence, 0) - reinterpret_cast<std::uintptr_t>(window->payload());
    commit(window->payload());
    // Gaps restart at each page, so that a page can be read without the earlier pages.
    place_.previous_end = 0;
    thread_is_announced_ = false;
    return true;
  }

  bool refuse(drop_reason reason) const noexcept {
    recording_.count_drop(reason);
    return false;
  }

  raw_window& place_;
  disk::chunk_header* window_ = nullptr;
  std::uint32_t sequence_ = 0;

  const std::uint32_t lane_;
  recording& recording_;
  char* end_ = nullptr;
  std::uint64_t long_phase_ = 0;
  bool nearly_full_ = false;
  bool thread_is_announced_ = false;
  std::uint32_t thread_id_ = 0, task_ = 0;
  os::thread_name thread_name_{};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
