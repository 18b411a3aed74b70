// Tracing calls with their arguments, results and exceptions.
//
//     >> fold(expr=(+ 1 2), depth=0)
//     >>  add(a=1, b=2)
//     ==   both constant
//     <<  add -> 3
//     << fold => exception thrown: std::overflow_error("too wide")
//
// Each step goes to the `on_call` listeners, of which log.hpp has one that writes these lines, and each call
// is also a phase. Nothing is formatted unless a listener asks for the text. With nobody listening a call
// costs two loads and a branch. Any thread may trace; a signal handler may not.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/listeners/call_log/body.hpp>
#include <phasetrace/listeners/call_log/notes.hpp>
#include <phasetrace/listeners/call_log/returning.hpp>
#include <phasetrace/listeners/call_log/settings.hpp>
#include <phasetrace/listeners/call_log/wrapper.hpp>

#include <type_traits>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {
inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// Returns a function object that traces each call of `callable`, which is anything that `std::invoke` takes.
/// Results, references, `noexcept` and exceptions pass through unchanged, and no argument is copied. The
/// object keeps copies of the names and of the callable; pass `std::ref` to avoid copying the callable.
///
///     const auto fold = traced(categories{"opt.fold"}, "fold", fold_impl, "expr", "depth");
template <class Categories, class Name, class Callable, class... Parameters>
[[nodiscard]] constexpr auto traced([[maybe_unused]] categories<Categories> chosen_by,
                                    [[maybe_unused]] const Name& name, Callable&& callable,
                                    [[maybe_unused]] const Parameters&... parameter_names) {
#ifdef PHASETRACE_DISABLE
  return detail::traced_function{detail::no_label{}, std::forward<Callable>(callable)};
#else
  return detail::traced_function{detail::make_label(name, chosen_by.text, parameter_names...),
                                 std::forward<Callable>(callable)};
#endif
}

/// The same, in no category.
template <class Name, class Callable, class... Parameters, std::enable_if_t<detail::is_text<Name>, int> = 0>
[[nodiscard]] constexpr auto traced(const Name& name, Callable&& callable,
                                    const Parameters&... parameter_names) {
  return traced(categories{""}, name, std::forward<Callable>(callable), parameter_names...);
}

/// Writes a line at the current depth. `format` is fmt's, and an argument may be of any type.
template <class Categories, class... Arguments, class = detail::exception_mode>
PHASETRACE_DETAIL_HOT inline void trace_event([[maybe_unused]] categories<Categories> chosen_by,
                                              [[maybe_unused]] text_view format,
                                              [[maybe_unused]] const Arguments&... arguments) noexcept {
#ifndef PHASETRACE_DISABLE
  if (detail::listening(detail::call_bit))
    detail::publish_note(text_view{chosen_by.text}, format, arguments...);
#endif
}

/// The same, in the categories of the traced call that it is in.
template <class... Arguments, class = detail::exception_mode>
PHASETRACE_DETAIL_HOT inline void trace_event(text_view format, const Arguments&... arguments) noexcept {
  trace_event(categories{""}, format, arguments...);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::PHASETRACE_DETAIL_SWITCH_MODE

/// Traces the enclosing function, to the end of the scope, under its qualified name. The arguments are any
/// expressions, named in the log as they are written here, and evaluated only if the call is shown.
///
///     int fold(node* expr, int depth) {
///       PHASETRACE_TRACE(expr, depth);
///       PHASETRACE_RETURN(expr->value);
///     }
#define PHASETRACE_TRACE(...) PHASETRACE_DETAIL_TRACE("", "" #__VA_ARGS__, enter(__VA_ARGS__))

/// The same, after a string literal that names the categories: `PHASETRACE_TRACE_IN("opt.fold", expr)`.
#define PHASETRACE_TRACE_IN(...)                                                                             \
  PHASETRACE_DETAIL_TRACE("" PHASETRACE_DETAIL_FIRST(__VA_ARGS__), #__VA_ARGS__,                             \
                          enter_after_categories(__VA_ARGS__))

#ifndef PHASETRACE_DISABLE

/// A `return` that also logs the result, for a function that has a PHASETRACE_TRACE. The argument must be an
/// expression, and not a braced list. Before C++20, it must not contain a lambda.
#define PHASETRACE_RETURN(...) PHASETRACE_DETAIL_RETURN(__VA_ARGS__)

// The extra level of macro expands any macro in the expression before `is_one_word` examines its text.
// -Wconversion is ignored because GCC warns about how it ranks the conversions of `any_result`.
// clang-format off
#define PHASETRACE_DETAIL_RETURN(...)                                                                        \
  do {                                                                                                       \
    constexpr bool phasetrace_is_word = ::phasetrace::detail::is_one_word(#__VA_ARGS__);                     \
    using phasetrace_tap = ::phasetrace::detail::result_tap<decltype((__VA_ARGS__)), phasetrace_is_word>;    \
    if constexpr (phasetrace_tap::is_as_written) {                                                           \
      if constexpr (phasetrace_is_word)                                                                      \
        static_cast<void>((__VA_ARGS__), phasetrace_tap{phasetrace_body});                                   \
      else                                                                                                   \
        phasetrace_tap{phasetrace_body}.set_type_name();                                                     \
      return __VA_ARGS__;                                                                                    \
    } else { /* NOLINT(readability-else-after-return) */                                                     \
      PHASETRACE_DETAIL_IGNORE("-Wconversion", 4913)                                                         \
      return ((__VA_ARGS__), phasetrace_tap{phasetrace_body}).get();                                         \
      PHASETRACE_DETAIL_END_IGNORE                                                                           \
    }                                                                                                        \
  } while (false)

// The variables have fixed names, so that PHASETRACE_RETURN can find them. So a trace inside a lambda shadows
// the variables of the enclosing function's trace.
#define PHASETRACE_DETAIL_TRACE(categories, expressions, entering)                                           \
  PHASETRACE_DETAIL_IGNORE("-Wshadow", 4456)                                                                 \
  ::phasetrace::detail::open_body::room phasetrace_room;                                                     \
  ::phasetrace::detail::traced_body phasetrace_body;                                                         \
  PHASETRACE_DETAIL_END_IGNORE                                                                               \
  do {                                                                                                       \
    if (::phasetrace::detail::listening(::phasetrace::detail::trace_bits)) {                                 \
      static ::phasetrace::detail::body_site phasetrace_site{PHASETRACE_DETAIL_SIGNATURE, categories, expressions};  \
      if (phasetrace_body.open(phasetrace_room, phasetrace_site)) {                                          \
        PHASETRACE_DETAIL_TRY { phasetrace_body.entering; }                                                  \
        PHASETRACE_DETAIL_CATCH_ALL { phasetrace_body.enter_without_arguments(); }                           \
      }                                                                                                      \
    }                                                                                                        \
  } while (false)
// clang-format on

#else

#define PHASETRACE_RETURN(...) return __VA_ARGS__

// The arguments are still compiled, and count as used.
#define PHASETRACE_DETAIL_TRACE(categories, expressions, entering)                                           \
  do {                                                                                                       \
    if constexpr (false)                                                                                     \
      ::phasetrace::detail::traced_body{}.entering;                                                          \
  } while (false)

#endif

#include <phasetrace/support/header_end.hpp>
