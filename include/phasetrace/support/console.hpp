// Lines and warnings on the host's standard error. Signal-safe.
#pragma once

#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/fixed_text.hpp>
#include <phasetrace/support/utf8.hpp>

#include <cstddef>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Gathers text on the stack, so that a line reaches the descriptor in one piece.
class console_writer {
public:
  explicit console_writer(int descriptor) noexcept : descriptor_{descriptor} {}
  ~console_writer() { flush(); }
  console_writer(const console_writer&) = delete;
  console_writer& operator=(const console_writer&) = delete;

  PHASETRACE_DETAIL_OUT_OF_LINE void put(text_parts parts) noexcept {
    for (const std::string_view part : parts) {
      for (const char byte : part) {
        if (size_ == sizeof buffer_)
          flush();
        buffer_[size_++] = byte;
      }
    }
  }

  /// Like `put`, but escapes control characters. Use it for users' text.
  PHASETRACE_DETAIL_OUT_OF_LINE void put_escaped(text_parts parts) noexcept {
    for (const std::string_view part : parts)
      escape_for_terminal(part, [this](std::string_view piece) { put({piece}); });
  }

  void flush() noexcept {
    os::write_harmlessly(descriptor_, {buffer_, size_});
    size_ = 0;
  }

private:
  int descriptor_;
  std::size_t size_ = 0;
  char buffer_[1024];
};

/// Prints one line. The parts may hold users' text.
PHASETRACE_DETAIL_COLD inline void say(std::string_view lead, text_parts parts) noexcept {
  console_writer out{os::standard_error};
  out.put({"phasetrace: ", lead});
  out.put_escaped(parts);
  out.put({"\n"});
}

inline void warn(text_parts parts) noexcept { say("warning: ", parts); }

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
