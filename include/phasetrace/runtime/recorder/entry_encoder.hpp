// Encoding the variable part of a timeline entry: sizes, values and attributes.
#pragma once

#include <phasetrace/abi/receive.hpp>
#include <phasetrace/format/varint.hpp>
#include <phasetrace/runtime/recorder/table_writer.hpp>
#include <phasetrace/runtime/recorder/timeline_writer.hpp>
#include <phasetrace/support/utf8.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Used by one thread at a time, for one entry after another.
class entry_encoder {
public:
  entry_encoder(const recording& target, table_writer& tables) noexcept
      : recording_{target}, tables_{tables} {}

  entry_encoder& start() noexcept { return moved_to(buffer_); }
  entry_encoder& add_unsigned(std::uint64_t value) noexcept { return moved_to(put_varint(end_, value)); }
  entry_encoder& add_signed(std::int64_t value) noexcept { return moved_to(put_signed(end_, value)); }

  PHASETRACE_DETAIL_OUT_OF_LINE entry_encoder& add_value(const attribute_value& value) noexcept {
    add_unsigned(static_cast<std::uint64_t>(value.type()));
    if (value.type() == value_type::text)
      return moved_to(put_text(end_, cut(value.as_text(), limits::subject_size)));
    return value.type() == value_type::real ? moved_to(put_double(end_, value.as_double()))
                                            : add_signed(value.as_integer());
  }

  /// Appends the attributes, which end an entry, and returns the encoded bytes. Counters are skipped, because
  /// they are not on the timeline. The result is valid until the next `start`.
  std::string_view finish_with(const raw_attributes& attributes) noexcept {
    for (std::size_t at = 0; at < attributes.count; ++at) {
      const raw_attribute raw = attribute_at(attributes, at);
      if (raw.is_counter != 0)
        continue;
      const attribute each = from_raw(raw);
      if (size() + 3 * longest_varint + utf8_prefix(each.value.as_text(), limits::subject_size).size() >
          sizeof buffer_)
        recording_.count_drop(drop_reason::attribute_limit);
      else
        add_unsigned(tables_.text_number(cut(each.key, limits::name_size), need::detail))
            .add_value(each.value);
    }
    return {buffer_, size()};
  }

  /// Truncates `text` to `limit` bytes, and counts a `text_cut` drop if it was longer.
  std::string_view cut(std::string_view text, std::size_t limit) const noexcept {
    if (PHASETRACE_DETAIL_UNLIKELY(text.size() > limit))
      recording_.count_drop(drop_reason::text_cut);
    return utf8_prefix(text, limit);
  }

private:
  std::size_t size() const noexcept { return static_cast<std::size_t>(end_ - buffer_); }

  entry_encoder& moved_to(char* end) noexcept {
    end_ = end;
    return *this;
  }

  const recording& recording_;
  table_writer& tables_;
  char* end_ = buffer_;
  char buffer_[timeline_writer::largest_entry];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
