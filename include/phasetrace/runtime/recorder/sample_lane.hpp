// What one thread's signal handler writes to a recording: a tree of the sampled stacks, with counts.
//
// Samples have a separate lane, because the signal may arrive while the thread is halfway through writing a
// phase. A stack that was sampled before takes no more room.
#pragma once

#include <phasetrace/abi/receive.hpp>
#include <phasetrace/format/layout.hpp>
#include <phasetrace/platform/files.hpp>
#include <phasetrace/runtime/recorder/table_writer.hpp>
#include <phasetrace/support/utf8.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Used by one thread at a time. Signal-safe: all its memory comes straight from the kernel.
class sample_lane {
public:
  explicit sample_lane(recording& target) noexcept
      : recording_{target}, tables_{target, target.next_lane(), target.samples_budget} {}

  void add(const raw_sample& sample) noexcept {
    const std::uint32_t in_phases = add_phases(sample.phase);
    const std::uint32_t leaf = in_phases != no_room ? add_native_frames(in_phases, sample) : no_room;
    const std::string_view subject =
        sample.phase != nullptr ? from_raw(sample.phase->subject) : std::string_view{};
    const bool is_whole = count(leaf, tables_.text_number(subject, need::detail), need::detail, sample);
    const bool has_stack = sample.frame_count != 0;
    if (!is_whole) {
      const bool is_kept = count(in_phases, disk::no_text, need::structure, sample) ||
                           count(0, disk::no_text, need::overflow, sample);
      recording_.count_drop(is_kept && recording_.store.error() == 0 ? drop_reason::sample_limit
                                                                     : drop_reason::write_failed);
    }
    if (disk::source_record* source = source_for(*sample.source)) {
      add_to(source->samples, sample.weight);
      add_to(source->thread_cpu_ns, static_cast<std::uint64_t>(sample.thread_cpu_ns));
      add_to(source->truncated, sample.reaches_root != 0 || !has_stack ? 0 : sample.weight);
      add_to(source->lost, is_whole && has_stack ? 0 : sample.weight);
      disk::store(source->instant, recording_.now());
    }
    // While a phase hangs, nothing else updates the clock's rate in the file.
    recording_.calibrate(recording_.now());
  }

private:
  static constexpr std::uint32_t no_room = UINT32_MAX;

  static void add_to(std::uint64_t& word, std::uint64_t amount) noexcept { disk::store(word, word + amount); }

  /// Finds or adds a child of the frame `parent`, and returns its number, or `no_room`. `identity`
  /// distinguishes the frame from its siblings. `place()` gives the record's `place` field, and is called
  /// only for a new frame.
  template <class Place>
  PHASETRACE_DETAIL_COLD std::uint32_t frame_under(std::uint32_t parent, disk::frame_kind kind,
                                                   std::uint64_t identity, need importance, Place place,
                                                   std::uint64_t address = 0) noexcept {
    const record_key key{identity << 2U | static_cast<std::uint8_t>(kind), parent};
    record_reference<disk::frame_record> frame = frames_.find(key);
    if (frame.record == nullptr && parent != no_room && tables_.has_budget_for(importance))
      frame = tables_.add(
          frames_, key, {{0, {}, static_cast<std::uint8_t>(kind), 0}, parent, place(), address}, importance);
    return frame.record != nullptr ? frame.number : no_room;
  }

  /// Adds a frame for each open phase, and returns the innermost frame's number.
  PHASETRACE_DETAIL_COLD std::uint32_t add_phases(const raw_phase* innermost) noexcept {
    std::size_t count = 0;
    // Leave out the phases that began before the recording did.
    for (const raw_phase* each = innermost; each != nullptr && recording_.includes(*each);
         each = each->parent)
      phases_[count++] = each;
    std::uint32_t frame = 0;
    while (count != 0) {
      const raw_phase& phase = *phases_[--count];
      frame = frame_under(frame, disk::frame_kind::phase, phase.name_id, need::structure,
                          [&] { return tables_.text_number(from_raw(phase.head.name), need::structure); });
    }
    return frame;
  }

  PHASETRACE_DETAIL_COLD std::uint32_t add_native_frames(std::uint32_t frame,
                                                         const raw_sample& sample) noexcept {
    constexpr unsigned address_bits = 44;
    if (sample.reaches_root == 0 && sample.frame_count != 0)
      frame = frame_under(frame, disk::frame_kind::truncated, 0, need::detail, [] { return 0U; });
    const phasetrace_abi_module* last = nullptr;
    std::uint32_t number = 0;
    for (std::size_t at = sample.frame_count; at-- != 0;) {
      const phasetrace_abi_frame& next = sample.frames[at];
      if (next.holder != last)
        number = (last = next.holder) != nullptr ? module_number(*last) : 0;
      const std::uint64_t address = number != 0 ? next.address - last->bias : 0;
      frame = frame_under(
          frame, disk::frame_kind::native, std::uint64_t{number} << address_bits ^ address, need::detail,
          [number] { return number; }, address);
    }
    return frame;
  }

  /// Finds or adds the module's record, and returns its number. Returns 0 if there is no room.
  PHASETRACE_DETAIL_COLD std::uint32_t module_number(const phasetrace_abi_module& loaded) noexcept {
    constexpr std::size_t most_modules = std::size_t{1} << 18U;
    const record_key key{loaded.key, 0};
    if (const auto known = modules_.find(key); known.record != nullptr || modules_.size() + 1 == most_modules)
      return known.number;
    // A name without a slash is not a path, so do not make it absolute.
    std::string_view path = loaded.path;
    if (path.find('/') != std::string_view::npos) {
      os::make_absolute(path, path_);
      path = path_.is_cut() ? path : path_.view();
    }
    disk::module_record fresh{};
    fresh.path = tables_.text_number(utf8_prefix(path, limits::subject_size), need::detail);
    fresh.build_id = tables_.text_number(from_raw(loaded.build_id), need::detail);
    const os::file_facts file = os::facts_about(loaded.path);
    fresh.stamp = disk::stamp_of(file.size, file.changed_at);
    if (fresh.path == disk::other_text || fresh.build_id == disk::other_text)
      return 0;
    return tables_.add(modules_, key, fresh, need::detail).number;
  }

  PHASETRACE_DETAIL_COLD bool count(std::uint32_t frame, std::uint32_t subject, need importance,
                                    const raw_sample& sample) noexcept {
    const record_key key{frame, subject};
    disk::sample_record* record = samples_.find(key).record;
    if (record == nullptr && frame != no_room)
      record = tables_.add(samples_, key, {{}, frame, subject, 0, 0}, importance).record;
    if (record == nullptr)
      return false;
    add_to(record->cpu_ns, static_cast<std::uint64_t>(sample.cpu_ns));
    add_to(record->count, sample.weight);
    return true;
  }

  PHASETRACE_DETAIL_COLD disk::source_record*
  source_for(const phasetrace_abi_sample_source& source) noexcept {
    const record_key key{reinterpret_cast<std::uintptr_t>(&source), 0};
    if (disk::source_record* known = sources_.find(key).record)
      return known;
    const auto number_of = [this](raw_text text) {
      return tables_.text_number(utf8_prefix(from_raw(text), limits::name_size), need::overflow);
    };
    disk::source_record fresh{};
    fresh.tag = number_of(source.tag);
    fresh.user = number_of(source.user);
    fresh.trigger = number_of(source.trigger);
    fresh.requested_hz = bits_of(source.requested_hz);
    return tables_.add(sources_, key, fresh, need::overflow).record;
  }

  recording& recording_;
  table_writer tables_;
  record_index<disk::frame_record> frames_;
  record_index<disk::sample_record> samples_;
  record_index<disk::module_record> modules_;
  record_index<disk::source_record> sources_;
  // Scratch space. It is a member, because the signal handler's stack may be nearly full.
  const raw_phase* phases_[limits::depth + 1];
  path_text path_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
