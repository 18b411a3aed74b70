// Showing on stderr that a long read is going on.
#pragma once

#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/console.hpp>

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace phasetrace::cli {

/// It says nothing of work that is soon over. On a terminal it keeps to one line, which it clears at the end.
class progress {
public:
  using clock = std::int64_t (*)();

  explicit progress(clock now_ns = detail::os::steady_ns,
                    bool is_terminal = detail::os::is_terminal(detail::os::standard_error))
      : now_ns_{now_ns}, is_terminal_{is_terminal}, next_ns_{now_ns() + (is_terminal ? 5 : 20) * tenth_ns} {}
  ~progress() { clear(); }
  progress(const progress&) = delete;
  progress& operator=(const progress&) = delete;

  void reading(std::size_t done, std::size_t all) {
    update(fmt::format("reading file {} of {}", done + 1, all));
  }

  /// `state` is printable.
  void update(std::string_view state) {
    const std::int64_t now_ns = now_ns_();
    if (now_ns < next_ns_)
      return;
    next_ns_ = now_ns + (is_terminal_ ? 1 : 50) * tenth_ns;
    is_on_screen_ = is_terminal_;
    put(is_terminal_ ? fmt::format("\rphasetrace: {}\x1b[K", state) : fmt::format("phasetrace: {}\n", state));
  }

  void clear() {
    if (std::exchange(is_on_screen_, false))
      put("\r\x1b[K");
  }

private:
  static constexpr std::int64_t tenth_ns = 100'000'000;

  static void put(std::string_view text) { detail::os::write_harmlessly(detail::os::standard_error, text); }

  clock now_ns_;
  bool is_terminal_, is_on_screen_ = false;
  std::int64_t next_ns_;
};

} // namespace phasetrace::cli
