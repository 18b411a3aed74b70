// Files and folders. Functions that can fail return 0 or an errno value. None throws. On Windows, paths are
// UTF-8.
#pragma once

#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/fixed_text.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// A parameter that takes a C string, or anything with `c_str()`.
struct path_view {
  path_view(const char* given) noexcept : text{given} {}
  template <class Text, class = decltype(&Text::c_str)>
  path_view(const Text& given) noexcept : text{given.c_str()} {}

  const char* text;
};

enum class file_kind { missing, regular, folder, other };

/// The device and the inode, which identify a file under any of its names.
using file_identity = std::pair<std::uint64_t, std::uint64_t>;

struct file_facts {
  file_kind kind = file_kind::missing;
  std::uint64_t size = 0;
  file_identity identity;
  /// If `kind` is `missing`, the errno value that says why.
  int error = 0;
  /// Seconds since the Unix epoch.
  std::int64_t changed_at = 0;
  unsigned permissions = 0;
};

/// Follows symbolic links. Signal-safe.
file_facts facts_about(path_view path) noexcept;
file_facts facts_about(int descriptor) noexcept;

/// A memory mapping, of a file or anonymous. It stays valid after the file's descriptor is closed.
struct mapping {
  void* pages = nullptr;
  std::size_t size = 0;
  /// The first byte that was requested. `pages` is that address rounded down to the start of the mapping.
  char* data = nullptr;
};

/// A file lock that shows other processes that this process is alive. The system releases it at exit, at
/// death and at `exec`.
struct life_lock {
  /// Null if it is not held.
  void* holder = nullptr;

  void release() noexcept;
};

class file {
public:
  /// Does not block if the path is a named pipe with no writer.
  static file open_to_read(path_view path) noexcept;
  static file open_to_update(path_view path) noexcept;
  /// Opens the file for update. Fails if the path now leads to a file other than `identity`.
  static file reopen(path_view path, const file_identity& identity) noexcept;
  static file open_to_append(path_view path) noexcept;
  /// Fails if the name already exists, even as a symbolic link.
  static file create(path_view path, unsigned permissions) noexcept;
  /// Creates a temporary file with no name (O_TMPFILE). The file disappears when it is closed, unless
  /// `give_name` is called first. Not every file system supports such files.
  static file create_unnamed(path_view folder, unsigned permissions) noexcept;
  /// Empty, with no name, and gone when it is closed.
  static file in_memory() noexcept;
  /// Takes ownership of the result of a system call that has just returned: a descriptor, or -1 with `errno`
  /// set.
  static file holding(int descriptor) noexcept;

  file() noexcept = default;
  file(file&& other) noexcept : descriptor_{std::exchange(other.descriptor_, -1)}, error_{other.error_} {}
  file& operator=(file&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    error_ = other.error_;
    return *this;
  }
  ~file() { close_now(); }

  /// Why it could not be opened, or 0.
  int error() const noexcept { return error_; }
  int descriptor() const noexcept { return descriptor_; }
  file_facts facts() const noexcept { return facts_about(descriptor_); }

  /// Some file systems report a failed write only here.
  int close_now() noexcept;
  int give_name(path_view path) const noexcept;
  void set_permissions(unsigned permissions) const noexcept;

  /// Returns the number of bytes read, which is less than `size` at the end of the file or on an error.
  std::size_t read_at(std::uint64_t offset, void* into, std::size_t size) const noexcept;
  /// Fails if the write would pass the process's file-size limit, instead of letting the system raise
  /// SIGXFSZ.
  int write_at(std::uint64_t offset, const void* bytes, std::size_t size) const noexcept;
  /// Writes zeros to the range, so that a full disk is an error now, and not a SIGBUS later when the range is
  /// written through a mapping.
  int reserve(std::uint64_t offset, std::size_t size) const noexcept;
  /// Creates a shared mapping, so stores to it reach the file even if the process is killed. On failure,
  /// `data` is null and `errno` says why.
  mapping map(std::uint64_t offset, std::size_t size) const noexcept;

  /// Takes a lock that outlives this object. Forked children do not inherit the lock, provided that `map` is
  /// never called on this object. Not every file system supports such locks.
  life_lock lock_for_life() const noexcept;
  bool is_locked() const noexcept;

private:
  int descriptor_ = -1;
  int error_ = EBADF;
};

void remove_file(path_view path) noexcept;
int rename_over(path_view from, path_view to) noexcept;
/// Fails if `to` already exists.
int rename_to_new(path_view from, path_view to) noexcept;
/// Replaces each character that is not allowed in a file name with an underscore.
void make_file_name_valid(char* name, std::size_t size) noexcept;
/// Creates the folder and its missing parents.
int create_folders(std::string_view path) noexcept;
/// Empty if it is unknown. Signal-safe on Linux.
void find_working_folder(path_text& path) noexcept;
/// Prepends the working folder to a relative path, if the working folder is known. Signal-safe on Linux.
void make_absolute(std::string_view path, path_text& absolute) noexcept;
/// Follows symbolic links. False if that fails.
bool resolve_path(path_view path, path_text& resolved) noexcept;

/// Calls `visit(data, name, is_folder)` for each entry. `is_folder` is false for a symbolic link to a folder.
int visit_folder(path_view path, void (*visit)(void*, std::string_view, bool), void* data);

// These are the same on every system.

inline file file::reopen(path_view path, const file_identity& identity) noexcept {
#ifdef ESTALE
  constexpr int other_file = ESTALE;
#else
  constexpr int other_file = ENOENT;
#endif
  file opened = open_to_update(path);
  if (opened.error_ == 0 && opened.facts().identity != identity)
    opened.error_ = other_file;
  return opened;
}

inline int file::reserve(std::uint64_t offset, std::size_t size) const noexcept {
  // Write large, aligned blocks, because the kernel then allocates the file's pages in equally large pieces.
  // The array is not const, so that it goes in .bss and takes no room in the binary.
  static char zeros[256 * 1024];
  for (const std::uint64_t end = offset + size; offset < end;) {
    const std::uint64_t piece = sizeof zeros - offset % sizeof zeros;
    if (const int failed = write_at(offset, zeros, piece < end - offset ? piece : end - offset))
      return failed;
    offset += piece;
  }
  return 0;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os

#ifdef PHASETRACE_DETAIL_WINDOWS
#include <phasetrace/platform/windows/files.hpp>
#else
#include <phasetrace/platform/posix/files.hpp>
#endif
