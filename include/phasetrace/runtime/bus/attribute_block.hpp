// The attributes of one open phase, with copies of their text.
#pragma once

#include <phasetrace/abi/receive.hpp>
#include <phasetrace/format/drops.hpp>

#include <cstddef>
#include <cstring>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class attribute_block {
public:
  /// Links the blocks that a thread keeps for reuse.
  attribute_block* next_spare = nullptr;

  raw_attributes list() const noexcept { return {count_, entries_, read_raw_attribute}; }
  void clear() noexcept { count_ = text_size_ = 0; }
  const raw_attribute& at(std::size_t index) const noexcept { return entries_[index]; }

  static std::size_t text_size_of(const raw_value& value) noexcept {
    return is_text(value) ? value.as.text.size : 0;
  }

  /// If an attribute has the same key and role, adds to it (a metric) or replaces its value (a property).
  /// Otherwise appends a new attribute. Returns the attribute, or null if the block has no room.
  raw_attribute* merge(const raw_attribute& added) noexcept {
    raw_attribute* entry = entries_;
    while (entry != entries_ + count_ &&
           (entry->role != added.role || from_raw(entry->key) != from_raw(added.key)))
      ++entry;
    const bool is_new = entry == entries_ + count_;
    const std::size_t freed = is_new ? 0 : text_size_of(entry->value);
    const std::size_t needed = text_size_of(added.value) + (is_new ? added.key.size : 0);
    const std::size_t share = is_new && added.is_counter != 0 ? 2 : 1;
    if (needed + text_size_ > sizeof text_ / share + freed ||
        (is_new && count_ >= limits::phase_attributes / share))
      return nullptr;

    if (is_new)
      entries_[count_++] = {keep(added.key), to_raw_value(0), added.role, added.measure, 1};
    else if (freed != 0)
      forget(entry->value.as.text);
    if (static_cast<attribute_role>(added.role) != attribute_role::property) {
      entry->value = to_raw_value(from_raw(entry->value).as_number() += from_raw(added.value).as_number());
    } else {
      entry->value = added.value;
      if (is_text(added.value))
        entry->value.as.text = keep(added.value.as.text);
    }
    entry->is_counter &= added.is_counter;
    return entry;
  }

private:
  static bool is_text(const raw_value& value) noexcept {
    return static_cast<value_type>(value.type) == value_type::text;
  }

  raw_text keep(raw_text text) noexcept {
    char* copy = text_ + text_size_;
    text_size_ += from_raw(text).copy(copy, text.size);
    return {copy, text.size};
  }

  /// Closes the gap that a replaced value leaves, so that a property can be set any number of times.
  void forget(raw_text gap) noexcept {
    const auto offset = static_cast<std::size_t>(gap.data - text_);
    text_size_ -= gap.size;
    std::memmove(text_ + offset, text_ + offset + gap.size, text_size_ - offset);
    const auto move = [gap](raw_text& text) { text.data -= text.data > gap.data ? gap.size : 0; };
    for (std::size_t i = 0; i < count_; ++i) {
      move(entries_[i].key);
      if (is_text(entries_[i].value))
        move(entries_[i].value.as.text);
    }
  }

  std::size_t count_ = 0;
  std::size_t text_size_ = 0;
  raw_attribute entries_[limits::phase_attributes];
  char text_[limits::phase_attribute_text];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
