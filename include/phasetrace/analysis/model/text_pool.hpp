// A pool of interned strings for a profile. Each string is stored once and identified by an id.
#pragma once

#include <phasetrace/analysis/model/id_index.hpp>
#include <phasetrace/analysis/symbols/demangle.hpp>
#include <phasetrace/analysis/symbols/short_name.hpp>
#include <phasetrace/format/drops.hpp>
#include <phasetrace/support/hash.hpp>

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Ids are dense, and 0 is the empty string.
using text_id = std::uint32_t;

class text_pool {
public:
  text_pool() { intern({}); }
  text_pool(text_pool&&) = default;
  text_pool& operator=(text_pool&&) = default;

  std::size_t size() const noexcept { return texts_.size(); }
  /// The view is valid as long as the pool exists.
  std::string_view operator[](text_id id) const noexcept { return texts_[id]; }

  text_id intern(std::string_view text) {
    const text_id id = ids_.find_or_add(hash_bytes(text), static_cast<text_id>(texts_.size()),
                                        [&](text_id known) { return texts_[known] == text; });
    if (id == texts_.size()) {
      texts_.push_back(stored(text));
      shown_as_.push_back(0);
    }
    return id;
  }

  /// Returns the id of the subject as it is displayed: demangled, if it is a symbol.
  text_id intern_subject(std::string_view text) {
    const text_id id = intern(text);
    if (id != 0 && shown_as_[id] == 0) {
      const text_id shown =
          may_be_symbol(text) ? intern(shortened_name(readable_name(text), 2 * limits::subject_size)) : id;
      shown_as_[id] = shown;
    }
    return shown_as_[id];
  }

private:
  std::string_view stored(std::string_view text) {
    constexpr std::size_t block_size = std::size_t{32} * 1024;
    if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() < text.size())
      blocks_.emplace_back().reserve(std::max(block_size, text.size()));
    std::vector<char>& block = blocks_.back();
    block.insert(block.end(), text.begin(), text.end());
    return {block.data() + block.size() - text.size(), text.size()};
  }

  /// No block grows past its initial capacity, so the stored strings never move.
  std::vector<std::vector<char>> blocks_;
  std::vector<std::string_view> texts_;
  id_index ids_;
  std::vector<text_id> shown_as_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
