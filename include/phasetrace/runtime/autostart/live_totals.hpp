// Adding up a recording that this process is still writing, by the same rules as `phasetrace report`.
//
// All memory comes directly from the kernel. If there is not enough, `totals_table::is_whole` becomes false.
#pragma once

#include <phasetrace/runtime/recorder/hash_table.hpp>
#include <phasetrace/runtime/recorder/recording.hpp>
#include <phasetrace/support/pages.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The totals of a phase, of a phase on one subject, or of a path in the call tree. Its text points into the
/// recording.
struct totals_row {
  std::string_view name, subject;
  /// In the tree, `parent` is the index of the parent's row plus one, or 0 at the top level.
  std::uint32_t parent, key;
  std::uint64_t count;
  std::int64_t total_ns, self_ns;
  /// `is_shown` starts as true for a subject whose calls were all transferred to other subjects, which hides
  /// its row.
  bool is_incomplete, is_adopted, is_shown;

  std::uint32_t hash() const noexcept { return key; }
};

class totals_table {
public:
  /// False if a row could not be added. The remaining rows would then be misleading.
  bool is_whole = true;
  hash_table<totals_row> rows;

  /// Finds or adds a row, and returns its index plus one. Returns 0 when there is no memory.
  PHASETRACE_DETAIL_COLD std::uint32_t place_of(std::uint32_t parent, std::string_view name,
                                                std::string_view subject) noexcept {
    const auto key = static_cast<std::uint32_t>(hash_pair(hash_bytes(name) + parent, hash_bytes(subject)));
    const totals_row* found = rows.find(key, [&](const totals_row& each) {
      return each.parent == parent && each.name == name && each.subject == subject;
    });
    if (found != nullptr)
      return static_cast<std::uint32_t>(found - rows.begin()) + 1;
    if (!(is_whole = is_whole && rows.make_room()))
      return 0;
    rows.insert({name, subject, parent, key, 0, 0, 0, false, false, false});
    return static_cast<std::uint32_t>(rows.size());
  }
};

class live_totals {
public:
  totals_table phases, subjects, tree, notes;
  /// As in a `profile`.
  std::int64_t thread_ns = 0, wall_ns = 0, unattributed_ns = 0;
  std::uint64_t samples = 0;

  /// `mark_finished` must have been called. Other threads may still be writing to the recording.
  PHASETRACE_DETAIL_COLD explicit live_totals(const recording& source) noexcept
      : store_{source.store}, ns_per_tick_{double_from(disk::load(source.store.header().ns_per_tick))} {
    wall_ns = to_ns(disk::load(store_.header().finished_at) - 1);
    std::int64_t busiest_ns = 0;
    for (std::uint32_t lane = 0; lane < source.lane_count(); ++lane) {
      const std::int64_t lane_ns = add_lane(lane);
      thread_ns += lane_ns;
      busiest_ns = lane_ns > busiest_ns ? lane_ns : busiest_ns;
    }
    for (totals_row& row : subjects.rows)
      row.is_shown = row.count == 0;
    unattributed_ns = wall_ns > busiest_ns ? wall_ns - busiest_ns : 0;
  }

private:
  struct call {
    const disk::node_record* record;
    std::int64_t total_ns, children_ns, transferred_ns;
    bool is_open, is_outermost_of_subject;
    /// The call's row in each table, as an index plus one.
    std::uint32_t phase, subject, path;

    bool has(std::uint8_t flag) const noexcept {
      return record != nullptr && (record->header.flags & flag) != 0;
    }
  };

  std::int64_t to_ns(std::uint64_t ticks) const noexcept {
    return static_cast<std::int64_t>(static_cast<double>(ticks) * ns_per_tick_);
  }

  template <class Visit>
  void for_each_record(std::uint32_t lane, Visit visit) const noexcept {
    store_.for_each_table([&](const disk::chunk_header& chunk, const char* payload) {
      for (std::size_t at = 0; chunk.lane == lane && at < chunk.used();) {
        const auto& header = *static_cast<const disk::record_header*>(static_cast<const void*>(payload + at));
        visit(header);
        at += std::size_t{header.words} * 8;
      }
    });
  }

  template <class Record>
  static const Record* as(const disk::record_header& header) noexcept {
    return header.type == Record::type ? static_cast<const Record*>(static_cast<const void*>(&header))
                                       : nullptr;
  }

  /// Returns the time that the lane spent in phases.
  PHASETRACE_DETAIL_COLD std::int64_t add_lane(std::uint32_t lane) noexcept {
    std::size_t call_count = 1, text_count = disk::first_text;
    bool are_spans = false;
    for_each_record(lane, [&](const disk::record_header& header) {
      are_spans |= header.type == disk::record_type::thread && header.flags == disk::thread_record::spans;
      call_count += header.type == disk::record_type::node ? 1U : 0U;
      text_count += header.type == disk::record_type::text ? 1U : 0U;
      if (const auto* source = as<disk::source_record>(header))
        samples += disk::load(source->samples);
    });
    const page_array<call> calls{call_count};
    const page_array<std::string_view> texts{text_count};
    if (calls.data() == nullptr || texts.data() == nullptr) {
      phases.is_whole = false;
      return 0;
    }
    texts[disk::other_text] = other_name;

    std::size_t next_call = 1, next_text = disk::first_text;
    for_each_record(lane, [&](const disk::record_header& header) {
      if (const auto* node = as<disk::node_record>(header); node != nullptr && next_call < call_count)
        calls[next_call++].record = node;
      else if (const auto* text = as<disk::text_record>(header); text != nullptr && next_text < text_count)
        texts[next_text++] = {reinterpret_cast<const char*>(text + 1), text->size};
      else if (const auto* note = as<disk::note_record>(header); note != nullptr && note->text < next_text)
        notes.place_of(0, texts[note->text], {});
      else if (const auto* moved = as<disk::transfer_record>(header);
               moved != nullptr && larger(moved->from, moved->to) < next_call &&
               calls[moved->from].record->subject != calls[moved->to].record->subject)
        calls[moved->from].transferred_ns += to_ns(disk::load(moved->ticks));
    });
    time_calls(calls.data(), call_count, are_spans);
    for (std::size_t at = 1; at < call_count; ++at)
      add_call(calls.data(), calls[at], texts.data(), are_spans);
    for_each_record(lane, [&](const disk::record_header& header) {
      if (const auto* moved = as<disk::transfer_record>(header);
          moved != nullptr && larger(moved->from, moved->to) < call_count) {
        transfer(*moved, calls[moved->from], -1);
        transfer(*moved, calls[moved->to], 1);
      }
    });
    return calls[0].children_ns;
  }

  /// A child always has a higher number than its parent, so going backwards visits the children first.
  void time_calls(call* calls, std::size_t count, bool are_spans) const noexcept {
    for (call* each = calls + count - 1; each != calls; --each) {
      const std::uint64_t time = disk::load(each->record->time);
      const std::int64_t open_ns = wall_ns - to_ns(disk::load(each->record->instant));
      each->is_open = (time & 1U) != 0;
      const std::int64_t own_ns = to_ns(time >> 1U) + (each->is_open && open_ns > 0 ? open_ns : 0);
      each->total_ns = own_ns > each->children_ns ? own_ns : each->children_ns;
      calls[each->record->parent].children_ns += are_spans ? 0 : each->total_ns;
    }
  }

  PHASETRACE_DETAIL_COLD void add_call(const call* calls, call& added, const std::string_view* texts,
                                       bool is_span) noexcept {
    const disk::node_record& node = *added.record;
    const call& parent = calls[node.parent];
    if (is_span)
      added.children_ns = added.total_ns;
    else if (!added.has(disk::node_record::task))
      added.path =
          tree.place_of(added.has(disk::node_record::context_start) ? 0 : parent.path, texts[node.name], {});
    if (added.has(disk::node_record::context))
      return;
    added.phase = phases.place_of(0, texts[node.name], {});
    added.subject =
        node.subject != disk::no_text ? subjects.place_of(0, texts[node.name], texts[node.subject]) : 0;

    // Only the outermost of recursive calls adds to a total, so that no instant is counted twice.
    bool is_outermost_of_path = true, is_outermost_of_phase = added.is_outermost_of_subject = true;
    for (const call* outer = &parent; outer != calls; outer = calls + outer->record->parent) {
      is_outermost_of_phase &= outer->phase != added.phase;
      added.is_outermost_of_subject &=
          outer->subject != added.subject || outer->transferred_ns > outer->total_ns / 2;
      is_outermost_of_path &= outer->path != added.path || outer->phase == 0;
    }
    const bool is_adopted = parent.has(disk::node_record::context) && !parent.has(disk::node_record::task);
    count_in(phases, added.phase, added, is_outermost_of_phase, false);
    count_in(subjects, added.subject, added, added.is_outermost_of_subject, false);
    count_in(tree, added.path, added, is_outermost_of_path, is_adopted);
  }

  /// Applies one side of a transfer: a `sign` of -1 removes the calls from the old subject's row, and 1 adds
  /// them to the new subject's row.
  void transfer(const disk::transfer_record& moved, const call& side, std::int64_t sign) noexcept {
    if (side.subject == 0)
      return;
    totals_row& row = subjects.rows.begin()[side.subject - 1];
    const std::int64_t total_ns = to_ns(disk::load(moved.ticks));
    row.count += static_cast<std::uint64_t>(sign) * disk::load(moved.count);
    row.total_ns += side.is_outermost_of_subject ? sign * total_ns : 0;
    row.self_ns += sign * (total_ns - to_ns(disk::load(moved.inner_ticks)));
  }

  PHASETRACE_DETAIL_COLD static void count_in(totals_table& table, std::uint32_t place, const call& added,
                                              bool is_outermost, bool is_adopted) noexcept {
    if (place == 0)
      return;
    totals_row& row = table.rows.begin()[place - 1];
    row.count += disk::load(added.record->count);
    row.total_ns += is_outermost ? added.total_ns : 0;
    row.self_ns += added.total_ns - added.children_ns;
    row.is_incomplete |= added.is_open;
    row.is_adopted |= is_adopted;
  }

  const chunk_store& store_;
  const double ns_per_tick_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
