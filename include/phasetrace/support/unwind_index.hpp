// The sorted list of functions in a module's .eh_frame_hdr section, which even a stripped module keeps.
#pragma once

#include <phasetrace/support/hash.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The section may be damaged. Signal-safe.
class unwind_index {
public:
  struct function {
    /// Its address, and that of its entry in .eh_frame.
    std::uint64_t start, entry;
  };

  /// `bytes` start with the section, whose address is `address`.
  unwind_index(std::string_view bytes, std::uint64_t address) noexcept : address_{address} {
    // Version 1, and the encodings that every linker uses: a pointer, a count, and pairs of offsets, all 4
    // bytes.
    constexpr std::string_view usual_header = "\x01\x1B\x03\x3B";
    constexpr std::size_t count_at = 8, pairs_at = 12;
    if (bytes.size() < pairs_at || bytes.substr(0, usual_header.size()) != usual_header)
      return;
    pairs_ = bytes.data() + pairs_at;
    count_ = smaller<std::size_t>(load_bytes<std::uint32_t>(bytes.data() + count_at),
                                  (bytes.size() - pairs_at) / 8);
  }

  /// The last function that starts at or before `wanted`. Zeros if there is none.
  function function_before(std::uint64_t wanted) const noexcept {
    std::size_t after = 0;
    for (std::size_t end = count_; after < end;) {
      const std::size_t middle = (after + end) / 2;
      if (word(2 * middle) <= wanted)
        after = middle + 1;
      else
        end = middle;
    }
    return after == 0 ? function{} : function{word(2 * after - 2), word(2 * after - 1)};
  }

private:
  std::uint64_t word(std::size_t at) const noexcept {
    return address_ + static_cast<std::uint64_t>(load_bytes<std::int32_t>(pairs_ + 4 * at));
  }

  std::uint64_t address_;
  const char* pairs_ = nullptr;
  std::size_t count_ = 0;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
