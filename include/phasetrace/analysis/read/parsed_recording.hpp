// A parsed recording: its header, its lanes' tables, and the locations of their timeline pages.
#pragma once

#include <phasetrace/analysis/read/chunk_reader.hpp>
#include <phasetrace/analysis/read/lane_tables.hpp>
#include <phasetrace/format/varint.hpp>
#include <phasetrace/platform/system.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct timeline_page {
  /// The timeline chunk to which the finished page was copied. Valid only if `has_copy`.
  chunk_location copy{};
  bool has_copy = false;
  /// The contents of the lane's window, if the window had this page's sequence number. They are kept in
  /// memory because a live writer will overwrite the window.
  std::string window;
  bool has_window = false;
};

struct parsed_lane {
  lane_tables tables;
  std::uint32_t table_chunks = 0;
  bool tables_are_cut = false;
  /// Keyed by sequence number.
  std::map<std::uint32_t, timeline_page> pages;
};

class parsed_recording {
public:
  disk::file_header header{};
  std::vector<std::pair<disk::process_field, std::string>> fields;
  std::map<std::uint32_t, parsed_lane> lanes;
  bool writer_is_alive = false;
  /// The number of parts that are missing or damaged, and the number whose type was added by a later release.
  std::uint64_t damaged = 0, unknown = 0;
  /// The time from the recording's origin to the last instant at which the process is known to have run.
  std::int64_t duration_ns = 0;

  /// Fails only if the header is unusable. `path` is used only in error messages.
  static result<parsed_recording> read(byte_source& source, const std::string& path, bool with_timeline) {
    // Test the lock before reading the header. In the other order, a writer that finished between the two
    // steps would seem to have died.
    const bool is_locked = source.is_locked();
    const result<disk::file_header> header = read_file_header(source, path);
    if (!header)
      return failure{header.error()};
    source.measure();
    parsed_recording parsed;
    parsed.header = *header;
    parsed.writer_is_alive = is_locked;
    parsed.read_chunks(source, with_timeline);
    parsed.writer_is_alive =
        !source.is_file() ||
        ((header->flags & disk::file_header::has_lock) != 0 ? is_locked : parsed.process_exists());
    parsed.find_duration();
    return parsed;
  }

  bool is_finished() const noexcept { return header.finished_at != 0; }
  bool is_running() const noexcept { return writer_is_alive && !is_finished(); }

  /// Rounds down, so that children never add up to more than their parent.
  std::int64_t to_ns(std::uint64_t ticks) const noexcept {
    const double ns = static_cast<double>(ticks) * double_from(header.ns_per_tick);
    return ns < static_cast<double>(longest_ns) ? static_cast<std::int64_t>(ns) : longest_ns;
  }

  /// Ten years. Times are clamped to this limit, so that adding or subtracting a few of them cannot overflow.
  static constexpr std::int64_t longest_ns = std::int64_t{315'360'000} * 1'000'000'000;

private:
  void read_chunks(const byte_source& source, bool with_timeline) {
    const chunk_listing listing = list_chunks(source);
    const std::uint64_t found = listing.chunks.size();
    damaged = std::max<std::uint64_t>(listing.damaged, header.chunk_count > found ? 1 : 0);
    // Read the windows before the tables. Then a phase that ends during the read never appears both as an
    // open phase and on the timeline.
    for (const chunk_location& chunk : listing.chunks)
      if (chunk.header.type == disk::chunk_type::window || chunk.header.type == disk::chunk_type::timeline)
        add_page(source, chunk, with_timeline);
    for (const chunk_location& chunk : listing.chunks) {
      if (chunk.header.type == disk::chunk_type::process)
        add_fields(source, chunk);
      else if (chunk.header.type == disk::chunk_type::table)
        add_table(source, chunk);
      else if (chunk.header.type != disk::chunk_type::window &&
               chunk.header.type != disk::chunk_type::timeline)
        ++unknown;
    }
    for (const auto& [number, lane] : lanes)
      unknown += lane.tables.unknown;
  }

  void add_page(const byte_source& source, const chunk_location& chunk, bool with_timeline) {
    timeline_page& page = lanes[chunk.header.lane].pages[chunk.header.sequence()];
    const bool is_window = chunk.header.type == disk::chunk_type::window;
    // A kill or a full disk can truncate a timeline chunk, but nothing is lost if the window still holds the
    // page. A truncated chunk is not damage either if the writer is alive, because it may still be writing.
    if (!writer_is_alive && chunk.offset + sizeof chunk.header + chunk.header.used() > source.size() &&
        (is_window || !page.has_window))
      ++damaged;
    if (!is_window) {
      page.copy = chunk;
      page.has_copy = true;
      return;
    }
    page.has_window = true;
    if (!with_timeline)
      return;
    page.window = chunk.read_payload(source);
    const std::string again = source.read(chunk.offset, sizeof chunk.header);
    if (again.size() != sizeof chunk.header ||
        load_bytes<disk::chunk_header>(again.data()).sequence() != chunk.header.sequence())
      page.window.clear();
  }

  void add_fields(const byte_source& source, const chunk_location& chunk) {
    const std::string payload = chunk.read_payload(source);
    if (!chunk.is_intact(payload)) {
      ++damaged;
      return;
    }
    for (byte_reader reader{payload}; !reader.at_end();) {
      const std::uint64_t tag = reader.take_varint();
      const std::string_view text = reader.take_text();
      if (tag <= UINT8_MAX)
        fields.emplace_back(static_cast<disk::process_field>(tag), text);
    }
  }

  void add_table(const byte_source& source, const chunk_location& chunk) {
    parsed_lane& lane = lanes[chunk.header.lane];
    // Skip an empty chunk. The writer may have failed to finish it, and then reused its sequence number.
    if (lane.tables_are_cut || chunk.header.used() == 0)
      return;
    const std::string payload = chunk.read_payload(source);
    lane.tables_are_cut = chunk.header.sequence() != lane.table_chunks++ ||
                          !lane.tables.add_records(payload) || payload.size() != chunk.header.used();
    damaged += lane.tables_are_cut ? 1 : 0;
  }

  /// The fallback test for a live writer, for file systems without locks.
  bool process_exists() const {
    const std::pair<disk::process_field, std::string> here{disk::process_field::host, os::host_name().view()};
    return std::find(fields.begin(), fields.end(), here) != fields.end() &&
           os::process_exists(header.process_id);
  }

  void find_duration() {
    std::uint64_t last = is_finished() ? header.finished_at - 1 : 0;
    for (const auto& [number, lane] : lanes)
      last = std::max(last, lane.tables.last_instant());
    std::int64_t alive_ns = 0;
    if (is_running())
      alive_ns = os::wall_ns() - header.origin_wall_ns;
    else if (!is_finished())
      alive_ns = static_cast<std::int64_t>(header.seen_alive_ns);
    duration_ns = std::clamp(alive_ns, to_ns(last), longest_ns);
  }
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
