// Access to what `phasetrace run --backend` has set up: a library to load, and a socket for sending questions
// to the command. Linux only.
#pragma once

#include <phasetrace/platform/files.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

enum class if_not_loaded { load, fail };

struct found_symbol {
  /// Null if there is none.
  void* address;
  /// If `address` is null, the reason. Valid until this thread next uses the loader.
  const char* reason;
};

/// The library stays loaded for good.
found_symbol symbol_in(path_view library, const char* name, if_not_loaded otherwise) noexcept;

/// The most bytes in a question or an answer. The rest is cut.
inline constexpr std::size_t longest_packet = 2047;
using packet = fixed_text<longest_packet>;

/// False if there is still nothing to read when the steady clock reaches `deadline_ns`.
bool wait_to_read(const file& source, std::int64_t deadline_ns) noexcept;
bool send_packet(const file& to, std::string_view text) noexcept;
/// Empty if none came in time, or the other side has gone.
void receive_packet(const file& from, std::int64_t deadline_ns, packet& text) noexcept;

/// Sends `text` to the socket at `path`, and replaces `text` with the answer, which is empty if no answer
/// came. No descriptor stays open between calls, so the host may fork or close any descriptor. Returns 0 or
/// an errno value.
int ask(std::string_view path, packet& text, int patience_seconds) noexcept;

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os

#include <phasetrace/platform/linux/launcher.hpp>
