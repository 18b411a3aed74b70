// Streaming a recording's timeline to a visitor, a page at a time.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/text_pool.hpp>
#include <phasetrace/analysis/read/kernel_import.hpp>
#include <phasetrace/analysis/read/parsed_recording.hpp>
#include <phasetrace/analysis/read/side_tracks.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class lane_replay {
public:
  lane_replay(const parsed_recording& recording, const parsed_lane& lane, timeline_visitor& visitor,
              kernel_tracks& kernels, side_tracks& beside, text_pool& subjects, std::int64_t shortest_ns)
      : recording_{recording}, lane_{lane}, tables_{lane.tables}, visitor_{visitor}, kernels_{kernels},
        beside_{beside}, subjects_{subjects}, shortest_ns_{shortest_ns}, shown_(tables_.texts.size()) {}

  /// Returns false if part of the lane's timeline is damaged.
  bool run(const byte_source& source) {
    bool is_whole = true;
    std::uint32_t expected = 0;
    for (const auto& [sequence, page] : lane_.pages) {
      const std::string copy = page.has_copy ? page.copy.read_payload(source) : std::string{};
      const bool copy_is_intact = page.has_copy && page.copy.is_intact(copy);
      is_whole &= sequence == expected && (copy_is_intact || page.has_window);
      is_whole &= replay_page(copy_is_intact ? copy : page.window);
      expected = sequence + 1;
    }
    replay_open_phases();
    return is_whole;
  }

private:
  bool replay_page(std::string_view page) {
    byte_reader reader{page};
    std::uint64_t end = 0;
    while (!reader.at_end())
      if (!replay_next(reader, end))
        reader.give_up();
    return !reader.broken();
  }

  /// Replays one entry, and returns false if it is damaged. `end` is the end time of the page's previous
  /// phase, in ticks. A phase entry advances it.
  bool replay_next(byte_reader& reader, std::uint64_t& end) {
    const auto form = static_cast<disk::entry_form>(reader.peek() & 3U);
    if (form == disk::entry_form::tiny_phase || form == disk::entry_form::short_phase)
      return replay_packed(form == disk::entry_form::tiny_phase ? disk::tiny_packing : disk::short_packing,
                           reader, end);
    const std::uint64_t number = reader.take_varint() >> 2U;
    if (form == disk::entry_form::other)
      return replay_entry(number, byte_reader{reader.take_text()});
    end += reader.take_varint();
    const std::uint64_t duration = reader.take_varint();
    const byte_reader details{number % 2 != 0 ? reader.take_text() : ""};
    return !reader.broken() && replay_phase(number / 2, end, duration, details);
  }

  bool replay_packed(const disk::packing& layout, byte_reader& reader, std::uint64_t& end) {
    std::uint64_t bits = reader.take_fixed<std::uint32_t>();
    if (layout.size > sizeof(std::uint32_t))
      bits |= std::uint64_t{reader.take_fixed<std::uint16_t>()} << 32U;
    const auto take = [&bits](unsigned count) {
      return std::exchange(bits, bits >> count) & ((1U << count) - 1);
    };
    take(2);
    const std::uint64_t node = take(layout.node_bits);
    end += take(layout.time_bits);
    return !reader.broken() && replay_phase(node, end, bits, byte_reader{""});
  }

  bool replay_phase(std::uint64_t node, std::uint64_t end, std::uint64_t duration, byte_reader details) {
    if (node == 0 || node >= tables_.nodes.size() || duration > end)
      return false;
    latest_end_ns_ = recording_.to_ns(end);
    const std::int64_t start_ns = recording_.to_ns(end - duration);
    if (latest_end_ns_ - start_ns < shortest_ns_)
      return true;
    timeline_phase phase = phase_of(tables_.nodes[node]);
    phase.start_ns = start_ns;
    phase.end_ns = latest_end_ns_;
    phase.size = details.at_end() ? -1 : details.take_signed();
    phase.attributes = take_attributes(details);
    if (!details.broken())
      show(phase, task_);
    return !details.broken();
  }

  bool replay_entry(std::uint64_t type, byte_reader fields) {
    if (type == static_cast<std::uint64_t>(disk::entry_type::thread)) {
      const auto id = static_cast<std::uint32_t>(fields.take_varint());
      set_thread(id, fields.take_text());
      task_ = fields.at_end() ? 0 : static_cast<std::uint32_t>(fields.take_varint());
    } else if (type <= static_cast<std::uint64_t>(disk::entry_type::scalar)) {
      const timeline_message message = take_message(static_cast<listener_kind>(type), fields);
      if (!fields.broken() && !kernels_.take(message))
        visitor_.on_message(message);
    }
    return !fields.broken();
  }

  timeline_message take_message(listener_kind kind, byte_reader& fields) {
    constexpr std::int64_t longest = parsed_recording::longest_ns;
    timeline_message message;
    message.kind = kind;
    message.thread = thread_;
    message.name = take_text_number(fields);
    message.start_ns = message.end_ns = recording_.to_ns(fields.take_varint());
    if (kind == listener_kind::scalar) {
      message.value = take_value(fields).as_number();
    } else if (kind != listener_kind::event) {
      const std::int64_t length = std::clamp<std::int64_t>(fields.take_signed(), 0, longest);
      message.value = length;
      message.start_ns =
          kind == listener_kind::duration
              ? message.end_ns - length
              : std::clamp(std::max<std::int64_t>(fields.take_signed(), 0) - recording_.header.origin_wall_ns,
                           -10 * longest, 10 * longest);
      message.end_ns = message.start_ns + length;
    }
    message.attributes = take_attributes(fields);
    return message;
  }

  /// Each open phase is given an end at least 1 ns later than the phases inside it, so that open phases nest
  /// strictly, as ended phases do.
  void replay_open_phases() {
    const std::vector<std::uint32_t> chain = tables_.open_chain();
    if (chain.empty())
      return;
    set_thread(static_cast<std::uint32_t>(tables_.thread.id), tables_.thread_name());
    std::int64_t end_ns = std::max(recording_.duration_ns, latest_end_ns_ + 1);
    for (auto at = chain.rbegin(); at != chain.rend(); ++at) {
      timeline_phase phase = phase_of(tables_.nodes[*at]);
      phase.start_ns =
          std::min(recording_.to_ns(tables_.nodes[*at].instant - tables_.carry_of(*at).lead), end_ns);
      phase.end_ns = end_ns++;
      phase.incomplete = true;
      show(phase, tables_.task_around(*at));
    }
  }

  void show(const timeline_phase& phase, std::uint32_t task) {
    return task != 0 || tables_.holds_spans() ? beside_.add(task, phase) : visitor_.on_phase(phase);
  }

  void set_thread(std::uint32_t id, std::string_view name) {
    if (std::exchange(thread_, id) == id)
      return;
    return tables_.holds_spans() ? beside_.name_thread(id, name) : visitor_.on_thread(id, name);
  }

  timeline_phase phase_of(const disk::node_record& node) {
    if (node.subject != disk::no_text && shown_[node.subject].empty())
      shown_[node.subject] = subjects_[subjects_.intern_subject(tables_.texts[node.subject])];
    timeline_phase phase;
    phase.thread = thread_;
    phase.name = tables_.texts[node.name];
    phase.subject = shown_[node.subject];
    return phase;
  }

  std::string_view take_text_number(byte_reader& reader) const noexcept {
    const std::uint64_t number = reader.take_varint();
    if (number >= tables_.texts.size())
      reader.give_up();
    return tables_.texts[reader.broken() ? 0 : number];
  }

  static attribute_value take_value(byte_reader& reader) noexcept {
    const std::uint64_t type = reader.take_varint();
    if (type > static_cast<std::uint64_t>(value_type::boolean))
      reader.give_up();
    switch (static_cast<value_type>(type)) {
    case value_type::integer: return reader.take_signed();
    case value_type::real: return reader.take_fixed<double>();
    case value_type::boolean: return reader.take_signed() != 0;
    case value_type::text: break;
    }
    return reader.take_text();
  }

  attribute_list take_attributes(byte_reader& reader) {
    attributes_.clear();
    while (!reader.at_end()) {
      const std::string_view key = take_text_number(reader);
      attributes_.emplace_back(key, take_value(reader));
    }
    return attributes_;
  }

  const parsed_recording& recording_;
  const parsed_lane& lane_;
  const lane_tables& tables_;
  timeline_visitor& visitor_;
  kernel_tracks& kernels_;
  side_tracks& beside_;
  text_pool& subjects_;
  const std::int64_t shortest_ns_;
  /// The display form of each subject, indexed by text number.
  std::vector<std::string_view> shown_;
  std::vector<attribute> attributes_;
  std::uint32_t thread_ = 0, task_ = 0;
  std::int64_t latest_end_ns_ = 0;
};

/// Sends the timeline to `visitor`, except for the phases that have ended and are shorter than `shortest_ns`.
/// `recording` must have been read with its timeline. `subjects` caches demangled names. Returns false if
/// part of the timeline is damaged.
inline bool replay_parsed(const byte_source& source, const parsed_recording& recording,
                          timeline_visitor& visitor, text_pool& subjects, std::int64_t shortest_ns) {
  bool is_whole = true;
  kernel_tracks kernels;
  side_tracks beside;
  for (const auto& [number, lane] : recording.lanes)
    is_whole &= lane_replay{recording, lane, visitor, kernels, beside, subjects, shortest_ns}.run(source);
  beside.replay(visitor);
  kernels.replay(visitor);
  return is_whole;
}

inline void replay_timeline(byte_source& source, const std::string& path, timeline_visitor& visitor) {
  const result<parsed_recording> recording = parsed_recording::read(source, path, true);
  if (!recording)
    return visitor.on_warning(recording.error());
  text_pool subjects;
  const bool is_whole = replay_parsed(source, *recording, visitor, subjects, 0);
  // Do not warn if the writer is alive, because it is always a little ahead of the reader. If `damaged` is
  // not 0, the import of the totals has already warned.
  if (!is_whole && !recording->writer_is_alive && recording->damaged == 0)
    visitor.on_warning(path + ": part of the timeline is damaged, and is left out");
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
