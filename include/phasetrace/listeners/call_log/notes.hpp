// The lines that `trace_event` writes.
#pragma once

#include <phasetrace/listeners/call_log/format_check.hpp>
#include <phasetrace/listeners/call_log/open_call.hpp>

#include <fmt/format.h>

#include <cstddef>
#include <string_view>
#include <type_traits>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// An argument that goes to fmt as the text that the log shows for it.
struct shown_argument {
  text_buffer text;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail

template <>
struct fmt::formatter<phasetrace::detail::shown_argument> : fmt::formatter<fmt::string_view> {
  template <class Context>
  auto format(const phasetrace::detail::shown_argument& shown, Context& context) const {
    const std::string_view text = shown.text.view();
    return fmt::formatter<fmt::string_view>::format({text.empty() ? "" : text.data(), text.size()}, context);
  }
};

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Whether fmt is given the value itself, so that its format specifications apply.
template <class Value>
constexpr bool goes_to_fmt() noexcept {
  constexpr bool may_have_formatter =
      std::is_arithmetic_v<Value> || std::is_class_v<Value> || std::is_enum_v<Value>;
  if constexpr (may_have_formatter && can<take_size, Value> && !std::is_volatile_v<Value>)
    return !can<use_trace_formatter, Value> && !can<iterator_of, Value> && !is_taken_apart<Value> &&
           fmt_formats<Value>();
  else
    return false;
}

inline field_rules rules_for(fmt::string_view /*text*/) noexcept { return {}; }
inline field_rules rules_for(const shown_argument& /*text*/) noexcept { return {}; }

/// Fills in the note's depth and categories, and returns whether the note is shown. A note with no categories
/// takes the categories of the enclosing call.
inline bool place_note(raw_call& note, std::string_view own_categories) noexcept {
  const tracer& state = hosted_tracer::of_process();
  tracing_thread& thread = *state.this_thread();
  const trace_position& here = thread.position;
  note.depth = here.depth;
  note.categories =
      own_categories.empty() && here.categories != nullptr ? here.categories->text : to_raw(own_categories);
  return !raised_mark::is_up(thread.busy_below) && here.is_too_deep == 0 &&
         chooses(state, from_raw(note.categories));
}

inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

template <class Value>
decltype(auto) note_argument(const Value& value) {
  if constexpr (is_text<Value> && !can<use_trace_formatter, Value>) {
    const text_view text{value};
    return fmt::string_view{text.empty() ? "" : text.data(), text.size()};
  } else if constexpr (goes_to_fmt<Value>()) {
    return (value);
  } else {
    return [&value] {
      shown_argument shown;
      erase(value).append_to(shown.text, current_value_limit());
      return shown;
    }();
  }
}

template <class... Arguments>
void write_note(trace_writer& out, std::string_view format, const Arguments&... arguments) {
#ifndef __cpp_exceptions
  if (!format_check{format, {rules_for(arguments)...}}.passes()) {
    out.text(formatter_threw_text).text(" ").text(format);
    return count_formatter_that_threw();
  }
#endif
  write_formatted(out, format, fmt::make_format_args(arguments...));
}

template <class... Arguments>
PHASETRACE_DETAIL_OUT_OF_LINE void publish_note(std::string_view own_categories, std::string_view format,
                                                const Arguments&... arguments) noexcept {
  raw_call note = new_step({}, call_step::note);
  if (!place_note(note, own_categories))
    return;
  publish_step(note, [&](text_buffer& into) {
    trace_writer out{into, no_trace_limit};
    PHASETRACE_DETAIL_TRY { write_note(out, format, note_argument(arguments)...); }
    PHASETRACE_DETAIL_CATCH_ALL {
      into.clear();
      out.text(formatter_threw_text).text(" ").text(format);
      count_formatter_that_threw();
    }
  });
}

} // namespace PHASETRACE_DETAIL_EXCEPTION_MODE

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
