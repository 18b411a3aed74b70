// Spans: stretches of work that need not nest with phases, such as the time for which a header is open while
// the declarations around it are parsed.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/abi/link.hpp>
#include <phasetrace/abi/receive.hpp>
#include <phasetrace/support/subject.hpp>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {
inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// A span ends at `end()`, or when it is destroyed or assigned to. Spans may end in any order, and on any
/// thread. Sessions record a count and a total time for them. A span has no self time and is not in the call
/// tree, and listeners do not receive it.
class span {
public:
  span() noexcept = default;
  explicit span(text_view name, const subject& about = "") noexcept {
    if (is_wanted())
      begin(name, detail::view_of(about));
  }
  template <class Size>
  span(text_view name, text_view text, Size size) noexcept : span{name, subject{text, size}} {}
  template <class Build, class = detail::exception_mode, detail::if_lazy<Build> = 0>
  span(text_view name, Build&& build) noexcept {
    if (!is_wanted())
      return;
    PHASETRACE_DETAIL_TRY { begin(name, detail::view_of(build())); }
    PHASETRACE_DETAIL_CATCH_ALL {
      detail::count_drop(drop_reason::subject_threw);
      begin(name, {{}, -1});
    }
  }

  span(span&& other) noexcept : token_{other.take_token()} {}
  span& operator=(span&& other) noexcept {
    const detail::phase_token next = other.take_token();
    end();
    token_ = next;
    return *this;
  }
  ~span() { end(); }

  /// False if no session was recording when it began.
  bool is_open() const noexcept { return PHASETRACE_DETAIL_ENABLED && token_ != 0; }

  /// Does nothing if the span is not open.
  void end() noexcept {
    if (is_open())
      detail::dispatcher_if_any()->end_span(take_token());
  }

private:
  static bool is_wanted() noexcept {
    return PHASETRACE_DETAIL_ENABLED && detail::listening(detail::bit_of(detail::span_kind));
  }

  void begin(std::string_view name, const detail::raw_subject& about) noexcept {
    token_ = detail::dispatcher_if_any()->begin_span(detail::to_raw(name), &about);
  }

  detail::phase_token take_token() noexcept {
    const detail::phase_token taken = token_;
    token_ = 0;
    return taken;
  }

  detail::phase_token token_ = 0;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::PHASETRACE_DETAIL_SWITCH_MODE

#include <phasetrace/support/header_end.hpp>
