// Showing a profile's totals in the unit of its measure.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/report/table/table.hpp>
#include <phasetrace/support/strings.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline quantity quantity_named(std::string_view name) noexcept {
  return ends_with(name, "_ns")      ? quantity::time
         : ends_with(name, "_bytes") ? quantity::size
                                     : quantity::plain;
}

inline quantity quantity_of_measure(std::string_view name) noexcept {
  return name == wall_measure ? quantity::time : quantity_named(name);
}

inline quantity quantity_of(const profile& all) noexcept { return quantity_of_measure(all.measure.name); }

/// `stored` is a `total_ns` or `self_ns` of the profile.
inline attribute_value amount_in(const profile& all, std::int64_t stored) noexcept {
  return all.measure.scale == 1 ? attribute_value{stored}
                                : attribute_value{static_cast<double>(stored) / all.measure.scale};
}

inline std::string format_amount(const profile& all, std::int64_t stored) {
  return format_cell(amount_in(all, stored), quantity_of(all));
}

/// Returns the printable words that follow an amount in a sentence, such as "", " blocks" or " of cpu_ns".
inline std::string words_after_amount(std::string_view measure_name) {
  if (measure_name == wall_measure || measure_name == count_measure)
    return measure_name == wall_measure ? "" : " calls";
  return (quantity_named(measure_name) == quantity::plain ? " " : " of ") + fitted(measure_name, 40);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
