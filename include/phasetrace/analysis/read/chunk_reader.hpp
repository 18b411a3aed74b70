// Finding the chunks of a recording that may be truncated, damaged or still growing.
//
// Files are read instead of memory-mapped, because the reader would crash if a mapped file shrank.
#pragma once

#include <phasetrace/format/layout.hpp>
#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/result.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A file, or an image of one in memory.
class byte_source {
public:
  explicit byte_source(std::string image) noexcept : image_{std::move(image)}, size_{image_.size()} {}

  static result<byte_source> open(const std::string& path) {
    os::file opened = os::file::open_to_read(path);
    if (opened.error() != 0)
      return failure{path + ": " + std::string{os::describe_error(opened.error())}};
    const os::file_facts facts = opened.facts();
    if (facts.kind != os::file_kind::regular)
      return failure{path + ": not a regular file"};
    byte_source source{std::string{}};
    source.file_ = std::move(opened);
    return source;
  }

  bool is_file() const noexcept { return file_.error() == 0; }
  bool is_locked() const noexcept { return is_file() && file_.is_locked(); }
  /// The size at the last call to `measure`, so that all reads of a growing file stop at the same point.
  std::uint64_t size() const noexcept { return size_; }
  void measure() noexcept { size_ = is_file() ? file_.facts().size : size_; }

  /// Returns fewer than `size` bytes if the source ends first.
  std::string read(std::uint64_t offset, std::size_t size) const {
    if (!is_file())
      return offset < image_.size() ? image_.substr(offset, size) : std::string{};
    std::string bytes(size, '\0');
    bytes.resize(file_.read_at(offset, bytes.data(), size));
    return bytes;
  }

private:
  os::file file_;
  std::string image_;
  std::uint64_t size_ = 0;
};

/// `path` is used only in error messages.
inline result<disk::file_header> read_file_header(const byte_source& source, const std::string& path) {
  const std::string bytes = source.read(0, sizeof(disk::file_header));
  if (bytes.empty())
    return failure{path + ": the file is empty"};
  if (std::string_view{bytes}.substr(0, disk::magic.size()) != disk::magic.substr(0, bytes.size()))
    return failure{path + ": not a phasetrace recording"};
  disk::file_header header{};
  std::memcpy(&header, bytes.data(), bytes.size());
  if (header.version > disk::version)
    return failure{path + ": its format is version " + std::to_string(header.version) +
                   ", and this phasetrace reads up to version " + std::to_string(disk::version) +
                   "; use a newer phasetrace"};
  if (bytes.size() < sizeof header)
    return failure{path + ": the recording is cut short inside its header"};
  const double rate = double_from(header.ns_per_tick);
  if (header.check != header.expected_check() || header.origin_wall_ns < 0 || !(rate > 1e-3 && rate < 1e6))
    return failure{path + ": the recording's header is damaged"};
  return header;
}

struct chunk_location {
  std::uint64_t offset;
  disk::chunk_header header;

  /// Returns as much of the payload as the file contains.
  std::string read_payload(const byte_source& source) const {
    const std::uint64_t start = offset + sizeof header;
    return source.read(
        start, std::min<std::uint64_t>({header.used(), header.size - sizeof header, source.size() - start}));
  }

  /// Checks the payload's length and checksum. Only for process and timeline chunks, which are written once
  /// and never change.
  bool is_intact(std::string_view payload) const noexcept {
    return payload.size() == header.used() &&
           disk::checksum(payload.data(), payload.size()) == header.payload_check;
  }
};

struct chunk_listing {
  std::vector<chunk_location> chunks;
  /// The number of byte ranges that held neither a chunk nor zeros.
  std::uint64_t damaged = 0;
};

inline chunk_listing list_chunks(const byte_source& source) {
  constexpr std::size_t search_block = std::size_t{64} * 1024;
  chunk_listing listing;
  bool in_damage = false;
  std::string block;
  std::uint64_t block_offset = 0;
  std::size_t read_size = sizeof(disk::chunk_header);
  for (std::uint64_t offset = sizeof(disk::file_header);
       offset + sizeof(disk::chunk_header) <= source.size();) {
    if (offset + sizeof(disk::chunk_header) > block_offset + block.size()) {
      block = source.read(block_offset = offset, read_size);
      if (block.size() < sizeof(disk::chunk_header))
        break;
    }
    const auto header = load_bytes<disk::chunk_header>(block.data() + (offset - block_offset));
    const bool is_chunk = header.mark == disk::chunk_header::expected_mark &&
                          header.check == header.expected_check() && header.size != 0 &&
                          header.size % disk::alignment == 0;
    if (is_chunk)
      listing.chunks.push_back({offset, header});
    else if (header.mark != 0 && !in_damage)
      ++listing.damaged;
    in_damage = !is_chunk && (in_damage || header.mark != 0);
    read_size = is_chunk ? sizeof header : search_block;
    offset += is_chunk ? header.size : disk::alignment;
  }
  return listing;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
