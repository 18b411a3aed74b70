// Choosing which traced calls reach listeners, and how much of each call is shown.
//
// These settings apply to the whole process, and any thread may change them at any time. A call's end is
// shown exactly if its beginning was shown. The settings do not affect what a session records.
#pragma once

#include <phasetrace/listeners/call_log/categories.hpp>
#include <phasetrace/listeners/call_log/tracer.hpp>
#include <phasetrace/support/parse.hpp>

#include <cstddef>
#include <optional>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {
inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// Takes the same values as PHASETRACE_LOG: a switch, or rules such as `parser,opt.*,-opt.dce`. By default
/// every call is chosen. Returns false, and changes nothing, if the text is invalid.
inline bool set_trace_categories([[maybe_unused]] text_view rules) noexcept {
#ifdef PHASETRACE_DISABLE
  return true;
#else
  const std::optional<bool> all = detail::parse_switch(rules);
  if (!all && !detail::are_valid_rules(rules))
    return false;
  detail::tracer& state = detail::hosted_tracer::of_process();
  const detail::kept_list* kept = detail::keep(state, !all ? detail::trimmed(rules) : *all ? "*" : "-*");
  if (kept != nullptr)
    detail::os::store(state.rules, kept);
  return kept != nullptr;
#endif
}

/// Shows calls only this many levels deep. At first there is no limit.
inline void set_trace_depth_limit(std::size_t levels) noexcept {
  if (PHASETRACE_DETAIL_ENABLED)
    detail::os::store(detail::hosted_tracer::of_process().depth_limit, levels);
}

/// Cuts each argument, result and exception text after this many characters.
inline void set_trace_value_limit(std::size_t characters) noexcept {
  if (PHASETRACE_DETAIL_ENABLED)
    detail::os::store(detail::hosted_tracer::of_process().value_limit, characters);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::PHASETRACE_DETAIL_SWITCH_MODE
