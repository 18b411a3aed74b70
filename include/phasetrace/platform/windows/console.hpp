// Writing to the host's streams on Windows without putting the host at risk. system.hpp has the contracts.
#pragma once

#include <phasetrace/platform/windows/text.hpp>

#include <cstdint>
#include <cstdlib>
#include <io.h>
#include <string_view>

#if defined(_UCRT) && defined(__MINGW32__) // MinGW-w64 can link it, but does not declare it.
extern "C" _CRTIMP
    _invalid_parameter_handler _set_thread_local_invalid_parameter_handler(_invalid_parameter_handler);
#endif

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline bool is_valid(win::handle given) noexcept { return reinterpret_cast<std::intptr_t>(given) != -1; }

// A non-negative descriptor belongs to the C library. The library's own files do not use up such descriptors:
// each is represented by its negated handle, which fits in 32 bits.
// NOLINTBEGIN(performance-no-int-to-ptr)
inline int descriptor_of(win::handle own) noexcept {
  return is_valid(own) ? -static_cast<int>(reinterpret_cast<std::intptr_t>(own)) : -1;
}

/// The handle of a C library descriptor, or an invalid handle if the descriptor is closed. By default, the
/// UCRT would end the process for a closed descriptor.
inline std::intptr_t ask_c_library(int descriptor) noexcept {
#ifdef _UCRT
  const auto hosts = _set_thread_local_invalid_parameter_handler(
      [](const wchar_t*, const wchar_t*, const wchar_t*, unsigned, std::uintptr_t) {});
  const std::intptr_t found = _get_osfhandle(descriptor);
  _set_thread_local_invalid_parameter_handler(hosts);
  return found;
#else
  return _get_osfhandle(descriptor);
#endif
}

/// Returns null if there is no handle. The standard streams' handles come from the system, because a DLL may
/// have its own copy of the C library. In a console program, the C library keeps the system's handles up to
/// date.
inline win::handle handle_of(int descriptor) noexcept {
  if (descriptor == standard_output || descriptor == standard_error)
    return win::GetStdHandle(win::std_output_handle - static_cast<win::dword>(descriptor - standard_output));
  const std::intptr_t found = descriptor >= 0    ? ask_c_library(descriptor)
                              : descriptor != -1 ? -descriptor
                                                 : 0;
  return reinterpret_cast<win::handle>(found > 0 ? found : 0);
}
// NOLINTEND(performance-no-int-to-ptr)

/// Identifies a file. For pipes and consoles, it holds only the type.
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

/// The file that descriptor 2 referred to when this module loaded. A host that closes standard error may get
/// the same number for its object file, and our warnings must not be written there.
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

/// Whether it is safe to write to descriptor 2. That is also so if the host has redirected the stream but
/// keeps the original open to restore it later, as test frameworks do.
inline bool standard_error_is_intact() noexcept {
  const stream_mark now = stream_mark::of(standard_error);
  if (now.type != win::file_type_disk || now == original_standard_error())
    return true;
  // Open a descriptor to learn the lowest free number, and search only below it. A debug C library asserts if
  // it is asked about a closed descriptor.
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

inline win::overlapped at_offset(std::uint64_t offset) noexcept { return {{}, {}, offset, nullptr}; }

/// The C library implements append mode itself, and the handle does not show it. So a file is always written
/// at its end.
inline int write_all(int descriptor, std::string_view bytes) noexcept {
  const win::handle target = handle_of(descriptor);
  win::dword mode = 0;
  const bool is_console = descriptor >= 0 && win::GetConsoleMode(target, &mode) != 0;
  const bool is_file = win::GetFileType(target) == win::file_type_disk;
  for (win::dword written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
    win::overlapped end = at_offset(~std::uint64_t{0});
    if (is_console)
      written = write_to_console(target, bytes);
    else if (win::WriteFile(target, bytes.data(), piece_of(bytes.size()), &written,
                            is_file ? static_cast<_OVERLAPPED*>(end) : nullptr) == 0)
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
