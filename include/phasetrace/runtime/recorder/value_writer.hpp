// One lane's totals for everything except the time in phases: messages, phases' attributes, and notes.
#pragma once

#include <phasetrace/abi/receive.hpp>
#include <phasetrace/format/layout.hpp>
#include <phasetrace/runtime/recorder/table_writer.hpp>
#include <phasetrace/support/finite.hpp>

#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Used by one thread at a time. Callers must already have cut texts to the bus's limits.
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
        !os::add_overflows(static_cast<std::int64_t>(values.integer_sum), value.as_integer(), sum)) {
      const std::int64_t added = value.as_integer();
      if (values.integer_count == 0 || added < static_cast<std::int64_t>(values.integer_min))
        disk::store(values.integer_min, static_cast<std::uint64_t>(added));
      if (values.integer_count == 0 || added > static_cast<std::int64_t>(values.integer_max))
        disk::store(values.integer_max, static_cast<std::uint64_t>(added));
      disk::store(values.integer_sum, static_cast<std::uint64_t>(sum));
      disk::store(values.integer_count, values.integer_count + 1);
    } else if (is_usable(value)) {
      const double added = value.as_double();
      if (values.real_count == 0 || added < double_from(values.real_min))
        disk::store(values.real_min, bits_of(added));
      if (values.real_count == 0 || added > double_from(values.real_max))
        disk::store(values.real_max, bits_of(added));
      disk::store(values.real_sum, bits_of(double_from(values.real_sum) + added));
      disk::store(values.real_count, values.real_count + 1);
    }
  }

  /// Records a metric or a property on `node`. Returns the address of the stored value if that value is an
  /// integer, and otherwise null.
  PHASETRACE_DETAIL_OUT_OF_LINE std::uint64_t* add_attribute(std::uint32_t node, const raw_attribute& added,
                                                             std::uint64_t instant) noexcept {
    const attribute_value value = from_raw(added.value);
    const bool is_metric = static_cast<attribute_role>(added.role) != attribute_role::property;
    if (is_metric && !is_usable(value.as_number()))
      return nullptr;
    disk::metric_record fresh{};
    fresh.header.flags = added.role;
    fresh.node = node;
    fresh.name = tables_.text_number(utf8_prefix(from_raw(added.key), limits::name_size), need::structure);
    fresh.measured = added.measure + 1U;
    fresh.instant = instant;
    std::uint64_t* sum = nullptr;
    if (merge(fresh, value, is_metric, sum))
      return value.type() == value_type::integer ? sum : nullptr;
    // An integer sum that would overflow continues in the attribute's record for doubles.
    merge(fresh, value.as_double(), is_metric, sum);
    return nullptr;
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
    return value.type() == value_type::real ? bits_of(value.as_double())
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

  PHASETRACE_DETAIL_OUT_OF_LINE disk::series_record* series_numbered(listener_kind kind, std::uint32_t name,
                                                                     bool may_add, need importance) noexcept {
    const record_key key{name, static_cast<std::uint32_t>(kind)};
    disk::series_record* series = series_.find(key).record;
    if (series != nullptr || !may_add)
      return series;
    disk::series_record fresh{};
    fresh.header.flags = static_cast<std::uint8_t>(kind);
    fresh.name = name;
    return tables_.add(series_, key, fresh, importance).record;
  }

  /// Adds `value` to the attribute's record for that value type, or replaces the value for a property.
  /// Creates the record if necessary, and points `merged` to the stored value. Returns false if an integer
  /// sum would overflow.
  PHASETRACE_DETAIL_OUT_OF_LINE bool merge(disk::metric_record fresh, const attribute_value& value,
                                           bool is_metric, std::uint64_t*& merged) noexcept {
    fresh.value_type = static_cast<std::uint32_t>(value.type());
    fresh.value = stored_form(value);
    const record_key key{std::uint64_t{fresh.node} << 32U | fresh.name,
                         fresh.measured << 16U | fresh.value_type << 8U | fresh.header.flags};
    disk::metric_record* known = metrics_.find(key).record;
    if (known == nullptr) {
      if ((known = tables_.add(metrics_, key, fresh, need::structure).record) == nullptr)
        recording_.count_drop(drop_reason::attribute_limit);
      merged = known != nullptr ? &known->value : nullptr;
      return true;
    }
    merged = &known->value;
    if (is_metric && value.type() == value_type::real) {
      fresh.value = bits_of(double_from(known->value) + value.as_double());
    } else if (std::int64_t sum = 0; is_metric) {
      if (os::add_overflows(static_cast<std::int64_t>(known->value), value.as_integer(), sum))
        return false;
      fresh.value = static_cast<std::uint64_t>(sum);
    }
    disk::store(known->value, fresh.value);
    disk::store(known->instant, fresh.instant);
    return true;
  }

  const recording& recording_;
  table_writer& tables_;
  record_index<disk::series_record> series_;
  record_index<disk::metric_record> metrics_;
  record_index<disk::note_record> notes_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
