// Between the library's UTF-8 and errno values, and the system's UTF-16 and error codes.
#pragma once

#include <phasetrace/platform/windows/module.hpp>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// The calling thread's last error, as an errno value.
inline int last_error() noexcept {
  switch (win::GetLastError()) {
  case 2:   // FILE_NOT_FOUND
  case 3:   // PATH_NOT_FOUND
  case 15:  // INVALID_DRIVE
  case 53:  // BAD_NETPATH
  case 67:  // BAD_NET_NAME
  case 303: // DELETE_PENDING
    return ENOENT;
  case 4: // TOO_MANY_OPEN_FILES
    return EMFILE;
  case 5: // ACCESS_DENIED
    return EACCES;
  case 6: // INVALID_HANDLE
    return EBADF;
  case 8:    // NOT_ENOUGH_MEMORY
  case 14:   // OUTOFMEMORY
  case 1455: // COMMITMENT_LIMIT
    return ENOMEM;
  case 19: // WRITE_PROTECT
    return EROFS;
  case 32: // SHARING_VIOLATION
  case 33: // LOCK_VIOLATION
    return EBUSY;
  case 39:  // HANDLE_DISK_FULL
  case 112: // DISK_FULL
    return ENOSPC;
  case 80:  // FILE_EXISTS
  case 183: // ALREADY_EXISTS
    return EEXIST;
  case 87:  // INVALID_PARAMETER
  case 123: // INVALID_NAME
  case 161: // BAD_PATHNAME
    return EINVAL;
  case 109: // BROKEN_PIPE
  case 232: // NO_DATA
    return EPIPE;
  case 206: // FILENAME_EXCED_RANGE
    return ENAMETOOLONG;
  case 267: // DIRECTORY
    return ENOTDIR;
  case 1113: // NO_UNICODE_TRANSLATION
    return EILSEQ;
  default: return EIO;
  }
}

inline std::string_view describe_error(int error) noexcept {
  return error == EILSEQ ? "The path is not UTF-8" : std::strerror(error);
}

/// Returns the number of bytes, which is 0 if they do not fit. Three for each unit of `wide` are enough.
inline std::size_t to_utf8(std::wstring_view wide, char* into, std::size_t room) noexcept {
  return static_cast<std::size_t>(win::WideCharToMultiByte(win::cp_utf8, 0, wide.data(),
                                                           static_cast<int>(wide.size()), into,
                                                           static_cast<int>(room), nullptr, nullptr));
}

/// Empty if it does not fit.
template <std::size_t Capacity>
void to_utf8(std::wstring_view wide, fixed_text<Capacity>& text) noexcept {
  text.resize(to_utf8(wide, text.data(), Capacity));
}

/// Windows accepts either separator. The library's own paths use forward slashes, which readers on every
/// system understand.
inline void use_forward_slashes(char* path, std::size_t size) noexcept {
  for (char* each = path; each != path + size; ++each)
    *each = *each == '\\' ? '/' : *each;
}

/// Room for the longest path, command line or variable that Windows allows, and its UTF-8. It is not on the
/// stack, which may be a fiber's.
class wide_buffer {
public:
  static constexpr win::dword capacity = 32768;

  wide_buffer() noexcept = default;
  ~wide_buffer() { free_pages(units_, size); }
  wide_buffer(const wide_buffer&) = delete;
  wide_buffer& operator=(const wide_buffer&) = delete;

  /// Null when there is no memory. It starts as zeros.
  wchar_t* data() const noexcept { return units_; }

  /// The result is valid until the next call. `data()` must not be null.
  std::string_view as_utf8(std::wstring_view wide) const noexcept {
    char* bytes = reinterpret_cast<char*>(units_ + capacity);
    return {bytes, to_utf8(wide.substr(0, capacity), bytes, std::size_t{3} * capacity)};
  }

private:
  static constexpr std::size_t size = (sizeof(wchar_t) + 3) * capacity;

  wchar_t* const units_ = static_cast<wchar_t*>(allocate_pages(size));
};

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
