// Adding up the values of events, durations, time spans and scalars.
#pragma once

#include <phasetrace/analysis/model/model.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline bool is_less(const number& a, const number& b) noexcept {
  return a.is_integer() && b.is_integer() ? a.as_integer() < b.as_integer() : a.as_double() < b.as_double();
}

inline number negated(const number& value) noexcept {
  return value.is_integer() && value.as_integer() != INT64_MIN ? number{-value.as_integer()}
                                                               : number{-value.as_double()};
}

inline void merge_into(series_row& row, const series_row& added) noexcept {
  row.count += added.count;
  if (added.value_count == 0)
    return;
  row.min = row.value_count == 0 || is_less(added.min, row.min) ? added.min : row.min;
  row.max = row.value_count == 0 || is_less(row.max, added.max) ? added.max : row.max;
  row.sum += added.sum;
  row.value_count += added.value_count;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
