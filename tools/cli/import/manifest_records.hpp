// Reading the records of a run's manifest, which may still grow.
#pragma once

#include "hooks/manifest.hpp"

#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/parse.hpp>

#include <string>
#include <vector>

namespace phasetrace::cli {

struct manifest_entry : hooks::manifest_record {
  std::vector<std::string> words;
};

class manifest_cursor {
public:
  /// The records that have been added since the last call. Unless `is_last`, one that is still being written
  /// is left for the next call.
  std::vector<manifest_entry> read_on(const detail::os::file& file, bool is_last) {
    const std::uint64_t size = file.facts().size;
    std::string bytes(size > offset_ ? size - offset_ : 0, '\0');
    bytes.resize(file.read_at(offset_, bytes.data(), bytes.size()));
    std::vector<manifest_entry> entries;
    std::string_view rest = bytes;
    for (bool was_intact = true; !rest.empty();) {
      const std::size_t claimed = claimed_size(rest);
      if (claimed > rest.size() && !is_last)
        break;
      const bool is_intact =
          claimed != 0 && claimed <= rest.size() && decode(rest.substr(0, claimed), entries);
      damaged_ += std::exchange(was_intact, is_intact) && !is_intact ? 1U : 0U;
      rest.remove_prefix(is_intact ? claimed : 1);
    }
    offset_ += bytes.size() - rest.size();
    return entries;
  }

  /// The stretches that were skipped.
  std::uint64_t damaged() const noexcept { return damaged_; }

private:
  using record = hooks::manifest_record;

  /// 0 if no record starts here.
  static std::size_t claimed_size(std::string_view bytes) noexcept {
    if (bytes.size() < sizeof(record))
      return sizeof(record);
    const auto found = detail::load_bytes<record>(bytes.data());
    return found.mark == record::expected_mark && found.text_size <= record::longest_text
               ? sizeof found + found.text_size
               : 0;
  }

  static bool decode(std::string_view bytes, std::vector<manifest_entry>& entries) {
    const auto found = detail::load_bytes<record>(bytes.data());
    if (found.check != record::check_of(bytes))
      return false;
    entries.push_back({found, {}});
    for (bytes.remove_prefix(sizeof found); !bytes.empty();)
      entries.back().words.emplace_back(detail::take_item(bytes, '\0'));
    return true;
  }

  std::uint64_t offset_ = 0, damaged_ = 0;
};

} // namespace phasetrace::cli
