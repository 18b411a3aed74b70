// Finding the GNU build id among the notes of an ELF file.
#pragma once

#include <phasetrace/support/hash.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Empty if there is none. The notes may be damaged.
inline std::string_view build_id_in(std::string_view notes) noexcept {
  struct note_header {
    std::uint32_t name_size, data_size, type;
  };
  constexpr std::uint32_t build_id_type = 3;
  constexpr char owner[] = "GNU";
  constexpr std::size_t longest_id = 64;
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  while (notes.size() >= sizeof(note_header)) {
    const auto header = load_bytes<note_header>(notes.data());
    const std::size_t data = sizeof header + padded(header.name_size), end = data + padded(header.data_size);
    if (end > notes.size())
      break;
    if (header.type == build_id_type &&
        notes.substr(sizeof header, header.name_size) == std::string_view{owner, sizeof owner})
      return notes.substr(data, header.data_size).substr(0, longest_id);
    notes.remove_prefix(end);
  }
  return {};
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
