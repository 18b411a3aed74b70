// The attributes of one open phase, with copies of their text.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/support/attribute.hpp>

#include <cstddef>
#include <cstring>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class attribute_block {
public:
  /// Links the blocks that a thread keeps for reuse.
  attribute_block* next_spare = nullptr;

  attribute_list list() const noexcept { return {entries_, count_}; }
  void clear() noexcept { count_ = text_size_ = 0; }

  /// Adds to the metric or replaces the property of the same key and role. False if there is no room.
  bool merge(const attribute& added) noexcept {
    attribute* entry = entries_;
    while (entry != entries_ + count_ && (entry->role != added.role || entry->key != added.key))
      ++entry;
    const bool is_new = entry == entries_ + count_;
    const std::string_view text = added.value.as_text();
    const std::size_t freed = is_new ? 0 : entry->value.as_text().size();
    const std::size_t needed = text.size() + (is_new ? added.key.size() : 0);
    if (needed > sizeof text_ - text_size_ + freed || (is_new && count_ == limits::phase_attributes))
      return false;

    if (is_new) {
      entries_[count_++] = {keep(added.key), 0, added.role};
    } else if (freed != 0) {
      forget(entry->value.as_text());
    }
    if (added.role != attribute_role::property)
      entry->value = entry->value.as_number() += added.value.as_number();
    else
      entry->value = added.value.type() == value_type::text ? attribute_value{keep(text)} : added.value;
    return true;
  }

private:
  std::string_view keep(std::string_view text) noexcept {
    char* copy = text_ + text_size_;
    text_size_ += text.copy(copy, text.size());
    return {copy, text.size()};
  }

  /// Closes the gap that a replaced value leaves, so that a property can be set any number of times.
  void forget(std::string_view gap) noexcept {
    const auto offset = static_cast<std::size_t>(gap.data() - text_);
    text_size_ -= gap.size();
    std::memmove(text_ + offset, text_ + offset + gap.size(), text_size_ - offset);
    const auto moved = [gap](std::string_view text) {
      return text.data() > gap.data() ? std::string_view{text.data() - gap.size(), text.size()} : text;
    };
    for (std::size_t i = 0; i < count_; ++i) {
      entries_[i].key = moved(entries_[i].key);
      if (entries_[i].value.type() == value_type::text)
        entries_[i].value = moved(entries_[i].value.as_text());
    }
  }

  std::size_t count_ = 0;
  std::size_t text_size_ = 0;
  attribute entries_[limits::phase_attributes];
  char text_[limits::phase_attribute_text];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
