// Numbering the texts of one profile without reading them.
#pragma once

#include <phasetrace/analysis/model/id_index.hpp>
#include <phasetrace/support/hash.hpp>

#include <string_view>
#include <vector>

namespace phasetrace::cli {

/// A profile holds each text once, so the address of a text identifies it.
class text_numbers {
public:
  /// Counts from 0, in the order in which the texts are first seen.
  std::uint32_t of(std::string_view text) {
    const std::uint32_t number =
        index_.find_or_add(detail::hash_pair(reinterpret_cast<std::uintptr_t>(text.data()), 0),
                           static_cast<std::uint32_t>(addresses_.size()),
                           [&](std::uint32_t known) { return addresses_[known] == text.data(); });
    if (number == addresses_.size())
      addresses_.push_back(text.data());
    return number;
  }

private:
  detail::id_index index_;
  std::vector<const char*> addresses_;
};

} // namespace phasetrace::cli
