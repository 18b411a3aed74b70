// One lane's totals for everything but time in phases: bus events, phases' attributes, and notes.
#pragma once

#include <phasetrace/format/layout.hpp>
#include <phasetrace/runtime/bus/messages.hpp>
#include <phasetrace/runtime/recorder/table_writer.hpp>
#include <phasetrace/support/attribute.hpp>
#include <phasetrace/support/finite.hpp>

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Used by one thread at a time. Texts are within the bus's limits.
class value_writer {
public:
  value_writer(const recording& target, table_writer& tables) noexcept
      : recording_{target}, tables_{tables} {}

  /// Counts one message. Returns its series, or null if there is no room for one.
  disk::series_record* count(listener_kind kind, std::string_view name, std::uint64_t instant) noexcept {
    disk::series_record* series = series_for(kind, name);
    if (series == nullptr) {
      recording_.count_drop(drop_reason::write_failed);
      return nullptr;
    }
    disk::store(series->count, series->count + 1);
    disk::store(series->instant, instant);
    return series;
  }

  void summarise(disk::number_summary& values, number value) const noexcept {
    std::int64_t sum = 0;
    if (value.is_integer() &&
        !__builtin_add_overflow(static_cast<std::int64_t>(values.integer_sum), value.as_integer(), &sum)) {
      const std::int64_t added = value.as_integer();
      if (values.integer_count == 0 || added < static_cast<std::int64_t>(values.integer_min))
        disk::store(values.integer_min, static_cast<std::uint64_t>(added));
      if (values.integer_count == 0 || added > static_cast<std::int64_t>(values.integer_max))
        disk::store(values.integer_max, static_cast<std::uint64_t>(added));
      disk::store(values.integer_sum, static_cast<std::uint64_t>(sum));
      disk::store(values.integer_count, values.integer_count + 1);
    } else if (is_usable(value)) {
      const double added = value.as_double();
      if (values.real_count == 0 || added < disk::double_from(values.real_min))
        disk::store(values.real_min, disk::bits_of(added));
      if (values.real_count == 0 || added > disk::double_from(values.real_max))
        disk::store(values.real_max, disk::bits_of(added));
      disk::store(values.real_sum, disk::bits_of(disk::double_from(values.real_sum) + added));
      disk::store(values.real_count, values.real_count + 1);
    }
  }

  void add_attribute(std::uint32_t node, const attribute& added, std::uint64_t instant) noexcept {
    const bool is_metric = added.role != attribute_role::property;
    if (is_metric && !is_usable(added.value.as_number()))
      return;
    disk::metric_record* metric = metric_for(node, added);
    if (metric == nullptr)
      return recording_.count_drop(drop_reason::attribute_limit);
    attribute_value value = added.value;
    if (is_metric) {
      const bool is_real = metric->value_type == static_cast<std::uint64_t>(value_type::real);
      number sum = is_real ? number{disk::double_from(metric->value)}
                           : number{static_cast<std::int64_t>(metric->value)};
      value = sum += added.value.as_number();
    }
    disk::store(metric->value, stored_form(value));
    disk::store(metric->value_type, static_cast<std::uint64_t>(value.type()));
    disk::store(metric->instant, instant);
  }

  void add_note(std::string_view text) noexcept {
    const std::uint32_t number = tables_.text_number(text, need::structure);
    if (number >= disk::first_text && notes_.find({number, 0}).record == nullptr)
      tables_.add(notes_, {number, 0}, disk::note_record{{}, number, 0}, need::structure);
  }

private:
  bool is_usable(number value) const noexcept {
    const bool usable = value.is_integer() || is_finite(value.as_double());
    if (!usable)
      recording_.count_drop(drop_reason::non_finite_value);
    return usable;
  }

  std::uint64_t stored_form(const attribute_value& value) noexcept {
    if (value.type() == value_type::text)
      return tables_.text_number(utf8_prefix(value.as_text(), limits::subject_size), need::detail);
    return value.type() == value_type::real ? disk::bits_of(value.as_double())
                                            : static_cast<std::uint64_t>(value.as_integer());
  }

  disk::series_record* series_for(listener_kind kind, std::string_view name) noexcept {
    const bool may_add = series_.size() < limits::names;
    const std::uint32_t number =
        may_add ? tables_.text_number(name, need::structure) : tables_.known_text_number(name);
    if (number != disk::other_text)
      if (disk::series_record* series = series_numbered(kind, number, may_add, need::structure))
        return series;
    disk::series_record* other = series_numbered(kind, disk::other_text, true, need::overflow);
    if (other != nullptr)
      recording_.count_drop(drop_reason::name_limit);
    return other;
  }

  disk::series_record* series_numbered(listener_kind kind, std::uint32_t name, bool may_add,
                                       need importance) noexcept {
    const record_key key{name, static_cast<std::uint32_t>(kind)};
    disk::series_record* series = series_.find(key).record;
    if (series != nullptr || !may_add)
      return series;
    disk::series_record fresh{};
    fresh.header.flags = static_cast<std::uint8_t>(kind);
    fresh.name = name;
    return tables_.add(series_, key, fresh, importance).record;
  }

  disk::metric_record* metric_for(std::uint32_t node, const attribute& added) noexcept {
    disk::metric_record fresh{};
    fresh.header.flags = static_cast<std::uint8_t>(added.role);
    fresh.node = node;
    fresh.name = tables_.text_number(utf8_prefix(added.key, limits::name_size), need::structure);
    fresh.value_type = static_cast<std::uint64_t>(value_type::integer);
    const record_key key{std::uint64_t{node} << 32U | fresh.name, fresh.header.flags};
    disk::metric_record* metric = metrics_.find(key).record;
    return metric != nullptr ? metric : tables_.add(metrics_, key, fresh, need::structure).record;
  }

  const recording& recording_;
  table_writer& tables_;
  record_index<disk::series_record> series_;
  record_index<disk::metric_record> metrics_;
  record_index<disk::note_record> notes_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
