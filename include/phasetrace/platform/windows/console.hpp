// Writing to the host's streams on Windows without putting the host at risk. system.hpp has the contracts.
#pragma once

#include <phasetrace/platform/windows/text.hpp>

#include <cstdint>
#include <io.h>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline bool is_valid(win::handle given) noexcept { return reinterpret_cast<std::intptr_t>(given) != -1; }

// A descriptor is one of the C library's. But our own files take no place among those: each has its handle,
// which fits in 32 bits, negated.
// NOLINTBEGIN(performance-no-int-to-ptr)
inline int descriptor_of(win::handle own) noexcept {
  return is_valid(own) ? -static_cast<int>(reinterpret_cast<std::intptr_t>(own)) : -1;
}

/// Null for -1. The C library ends the process if it is asked for a closed descriptor, so the standard
/// streams come from the system, which the C library keeps up to date.
inline win::handle handle_of(int descriptor) noexcept {
  if (descriptor == standard_output || descriptor == standard_error)
    return win::GetStdHandle(win::std_output_handle - static_cast<win::dword>(descriptor - standard_output));
  return reinterpret_cast<win::handle>(descriptor >= 0    ? _get_osfhandle(descriptor)
                                       : descriptor != -1 ? std::intptr_t{-descriptor}
                                                          : 0);
}
// NOLINTEND(performance-no-int-to-ptr)

/// Tells one file from another. Of pipes and consoles, it tells only the kind.
struct stream_mark {
  win::dword type, volume, index_high, index_low;

  static stream_mark of(int descriptor) noexcept {
    const win::dword type = win::GetFileType(handle_of(descriptor));
    win::file_information found{};
    if (type == win::file_type_disk)
      win::GetFileInformationByHandle(handle_of(descriptor), found);
    return {type, found.volume, found.index_high, found.index_low};
  }
  bool operator==(const stream_mark& other) const noexcept {
    return type == other.type && volume == other.volume && index_high == other.index_high &&
           index_low == other.index_low;
  }
};

/// What descriptor 2 was when this module loaded. A host that closes it may get the number back for its
/// object file, and nothing of ours may land there.
inline const stream_mark& original_standard_error() noexcept {
  static bool is_noted = false;
  static stream_mark original;
  if (!is_noted) {
    const undisturbed host;
    original = stream_mark::of(standard_error);
    is_noted = true;
  }
  return original;
}

#ifndef PHASETRACE_DISABLE
PHASETRACE_DETAIL_AT_LOAD(1, note_standard_error) { original_standard_error(); }
#endif

/// Also true while the host redirects the stream and keeps the original to put back, as test frameworks do.
inline bool standard_error_is_intact() noexcept {
  const stream_mark now = stream_mark::of(standard_error);
  if (now.type != win::file_type_disk || now == original_standard_error())
    return true;
  // A new descriptor is the lowest that is free, so those below it are safe to ask about.
  const win::handle nothing = win::CreateFileW(L"NUL", win::generic_read, win::file_share_all, nullptr,
                                               win::open_existing, 0, nullptr);
  int descriptor = is_valid(nothing) ? _open_osfhandle(reinterpret_cast<std::intptr_t>(nothing), 0) : -1;
  if (descriptor >= 0)
    _close(descriptor);
  else if (is_valid(nothing))
    win::CloseHandle(nothing);
  while (--descriptor > standard_error)
    if (stream_mark::of(descriptor) == original_standard_error())
      return true;
  return false;
}

/// A console takes UTF-16, so that its code page does not matter. Returns how many bytes were written.
inline win::dword write_to_console(win::handle console, std::string_view bytes) noexcept {
  constexpr int room = 512;
  wchar_t wide[room];
  const auto size = static_cast<int>(utf8_prefix(bytes, room).size());
  const int count = win::MultiByteToWideChar(win::cp_utf8, 0, bytes.data(), size, wide, room);
  win::dword written = 0;
  return win::WriteConsoleW(console, wide, static_cast<win::dword>(count), &written, nullptr) != 0
             ? static_cast<win::dword>(size)
             : 0;
}

/// The most that one call reads or writes.
inline win::dword piece_of(std::size_t size) noexcept {
  return static_cast<win::dword>(size < (1U << 30U) ? size : 1U << 30U);
}

inline int write_all(int descriptor, std::string_view bytes) noexcept {
  const win::handle target = handle_of(descriptor);
  win::dword mode = 0;
  const bool is_console = descriptor >= 0 && win::GetConsoleMode(target, &mode) != 0;
  for (win::dword written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
    if (is_console)
      written = write_to_console(target, bytes);
    else if (win::WriteFile(target, bytes.data(), piece_of(bytes.size()), &written, nullptr) == 0)
      written = 0;
    if (written == 0)
      return last_error();
  }
  return 0;
}

PHASETRACE_DETAIL_OUT_OF_LINE inline int write_harmlessly(int descriptor, std::string_view bytes) noexcept {
  const undisturbed host;
  return descriptor == standard_error && !standard_error_is_intact() ? EBADF : write_all(descriptor, bytes);
}

/// Only a console that understands escape sequences counts.
inline bool is_terminal(int descriptor) noexcept {
  const undisturbed host;
  win::dword mode = 0;
  return win::GetConsoleMode(handle_of(descriptor), &mode) != 0 &&
         (mode & win::enable_virtual_terminal_processing) != 0;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
