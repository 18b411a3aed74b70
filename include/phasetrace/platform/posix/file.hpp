// Files and folders. Functions that can fail return 0 or an errno value.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/platform/posix/undisturbed.hpp>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <string>
#include <string_view>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>
#include <vector>

#ifdef PHASETRACE_DETAIL_LINUX
#include <sys/syscall.h>
#endif

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// With glibc 2.32 and later it is signal-safe: it does not look for a translation.
inline std::string_view describe_error(int error) noexcept {
#if defined(PHASETRACE_DETAIL_LINUX) && defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 232
  const char* text = strerrordesc_np(error);
  return text != nullptr ? text : "Unknown error";
#else
  return std::strerror(error);
#endif
}

enum class file_kind { missing, regular, folder, other };

struct file_facts {
  file_kind kind = file_kind::missing;
  std::uint64_t size = 0;
  /// Together these tell one file from every other, whatever it is called.
  std::pair<std::uint64_t, std::uint64_t> identity;
  /// Why it counts as missing.
  int error = 0;
  /// Seconds since the Unix epoch.
  std::int64_t changed_at = 0;
};

inline file_facts facts_from(int outcome, const struct stat& found) noexcept {
  if (outcome != 0)
    return {file_kind::missing, 0, {}, errno};
  const file_kind kind = S_ISREG(found.st_mode)   ? file_kind::regular
                         : S_ISDIR(found.st_mode) ? file_kind::folder
                                                  : file_kind::other;
  return {kind, static_cast<std::uint64_t>(found.st_size), {found.st_dev, found.st_ino}, 0, found.st_mtime};
}

/// Follows symbolic links. Signal-safe.
inline file_facts facts_about(const char* path) noexcept {
  struct stat found {};
  return facts_from(stat(path, &found), found);
}

inline file_facts facts_about(const std::string& path) noexcept { return facts_about(path.c_str()); }

inline file_facts facts_about(int descriptor) noexcept {
  struct stat found {};
  return facts_from(fstat(descriptor, &found), found);
}

/// Bytes of a file, or of no file, in memory that stays valid after the descriptor is closed.
struct mapping {
  void* pages = nullptr;
  std::size_t size = 0;
  /// The first byte that was asked for.
  char* data = nullptr;
};

class file {
public:
  /// Does not wait for the other end, should the path be a pipe.
  static file open_to_read(const std::string& path) noexcept { return {path, O_RDONLY | O_NONBLOCK, 0}; }
  static file open_to_update(const std::string& path) noexcept {
    return {path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0};
  }
  static file open_to_append(const std::string& path) noexcept { return {path, O_WRONLY | O_APPEND, 0}; }
  /// Fails if anything has that name, a symbolic link included.
  static file create(const std::string& path, mode_t permissions) noexcept {
    return {path, O_RDWR | O_CREAT | O_EXCL, permissions};
  }

  /// Takes charge of what a system call has just returned: a descriptor, or -1.
  static file holding(int descriptor) noexcept {
    file made;
    made.adopt(descriptor);
    return made;
  }

  /// Empty, with no name, and gone when it is closed.
  static file in_memory() noexcept {
#ifdef PHASETRACE_DETAIL_LINUX
    return holding(memfd_create("phasetrace", MFD_CLOEXEC));
#else
    std::FILE* stream = std::tmpfile();
    file made = holding(stream != nullptr ? fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0) : -1);
    if (stream != nullptr)
      std::fclose(stream);
    return made;
#endif
  }

  /// It vanishes with its descriptor, unless it is given a name. Not every file system has such files.
  static file create_unnamed([[maybe_unused]] const std::string& folder,
                             [[maybe_unused]] mode_t permissions) noexcept {
#ifdef PHASETRACE_DETAIL_LINUX
    return {folder, O_WRONLY | O_TMPFILE, permissions};
#else
    return {};
#endif
  }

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

  /// Some file systems report a failed write only here.
  int close_now() noexcept {
    return descriptor_ < 0 || close(std::exchange(descriptor_, -1)) == 0 ? 0 : errno;
  }

  file_facts facts() const noexcept { return facts_about(descriptor_); }

  /// Returns the number of bytes read, which is less than `size` at the end of the file or on an error.
  std::size_t read_at(std::uint64_t offset, void* into, std::size_t size) const noexcept {
    std::size_t done = 0;
    while (done < size) {
      const ssize_t got =
          pread(descriptor_, static_cast<char*>(into) + done, size - done, static_cast<off_t>(offset + done));
      if (got == 0 || (got < 0 && errno != EINTR))
        break;
      done += got > 0 ? static_cast<std::size_t>(got) : 0;
    }
    return done;
  }

  /// Past the process's file-size limit it fails, where the system would raise a fatal signal.
  int write_at(std::uint64_t offset, const void* bytes, std::size_t size) const noexcept {
    rlimit limit{};
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
        offset + size > static_cast<std::uint64_t>(limit.rlim_cur))
      return EFBIG;
    for (std::size_t done = 0; done < size;) {
      const ssize_t put = pwrite(descriptor_, static_cast<const char*>(bytes) + done, size - done,
                                 static_cast<off_t>(offset + done));
      if (put < 0 && errno != EINTR)
        return errno;
      done += put > 0 ? static_cast<std::size_t>(put) : 0;
    }
    return 0;
  }

  /// Writes zeros, so that a full disk is an error now and not a SIGBUS when the range is used through a map.
  int reserve(std::uint64_t offset, std::size_t size) const noexcept {
    static char zeros[32 * 1024]; // Not const, which would make it take room in every binary.
    for (std::size_t done = 0; done < size; done += sizeof zeros)
      if (const int failed =
              write_at(offset + done, zeros, size - done < sizeof zeros ? size - done : sizeof zeros))
        return failed;
    return 0;
  }

  /// Stores through it reach the file even if the process is killed. Its data is null on failure.
  mapping map(std::uint64_t offset, std::size_t size) const noexcept {
    const std::size_t lead = offset % static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    void* pages = mmap(nullptr, lead + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_,
                       static_cast<off_t>(offset - lead));
    return pages == MAP_FAILED ? mapping{} : mapping{pages, lead + size, static_cast<char*>(pages) + lead};
  }

  /// Locks the file until the returned mapping is gone, which the kernel sees to at exit, death or `exec`.
  /// The lock needs no open descriptor and is not passed to forked children, provided that nothing else is
  /// mapped through this object. Its data is null where that cannot be done.
  mapping lock_for_life() const noexcept {
#ifdef PHASETRACE_DETAIL_LINUX
    struct flock whole = whole_file_lock();
    const mapping holder = map(0, 1);
    if (holder.data != nullptr && madvise(holder.pages, holder.size, MADV_DONTFORK) == 0 &&
        fcntl(descriptor_, F_OFD_SETLK, &whole) == 0)
      return holder;
    if (holder.data != nullptr)
      munmap(holder.pages, holder.size);
#endif
    return {};
  }

  bool is_locked() const noexcept {
    struct flock whole = whole_file_lock();
    return fcntl(descriptor_, F_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
  }

private:
  file(const std::string& path, int flags, mode_t permissions) noexcept {
    int opened = -1;
    do
      opened = open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, permissions);
    while (opened < 0 && errno == EINTR);
    adopt(opened);
  }

  void adopt(int opened) noexcept {
    descriptor_ = opened;
    error_ = descriptor_ < 0 ? errno : 0;
    // In a host that closed its standard streams, what it prints must not land in our file.
    if (descriptor_ >= 0 && descriptor_ <= STDERR_FILENO) {
      const int moved = fcntl(descriptor_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
      error_ = moved < 0 ? errno : 0;
      close(std::exchange(descriptor_, moved));
    }
  }

  static struct flock whole_file_lock() noexcept {
    struct flock whole {};
    whole.l_type = F_WRLCK;
    whole.l_whence = SEEK_SET;
    return whole;
  }

  int descriptor_ = -1;
  int error_ = EBADF;
};

/// For small files, those under /proc included. Empty if it cannot be read.
inline std::string read_whole_file(const std::string& path, std::size_t limit) {
  const file source = file::open_to_read(path);
  std::string text;
  char block[4096];
  for (std::size_t got = sizeof block; got == sizeof block && text.size() < limit;) {
    got = source.read_at(text.size(), block, sizeof block);
    text.append(block, got);
  }
  return text;
}

inline void remove_file(const std::string& path) noexcept { unlink(path.c_str()); }

inline int rename_over(const std::string& from, const std::string& to) noexcept {
  return std::rename(from.c_str(), to.c_str()) == 0 ? 0 : errno;
}

/// Fails if anything is called `to`.
inline int rename_to_new(const std::string& from, const std::string& to) noexcept {
  if (link(from.c_str(), to.c_str()) == 0) {
    remove_file(from);
    return 0;
  }
  return errno == EEXIST ? EEXIST : rename_over(from, to); // Some file systems have no links.
}

/// Creates the folder and its missing parents.
inline int create_folders(const std::string& path) {
  if (facts_about(path).kind == file_kind::folder)
    return 0;
  for (std::size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    const std::string folder = path.substr(0, end);
    const int error = mkdir(folder.c_str(), 0777) == 0 ? 0 : errno;
    if (error != 0 && facts_about(folder).kind != file_kind::folder)
      return error == EEXIST ? ENOTDIR : error;
  }
  return 0;
}

/// Empty if it is unknown.
inline std::string working_folder() {
  char path[4096];
  return getcwd(path, sizeof path) != nullptr ? path : "";
}

inline std::string absolute_path(const std::string& path) {
  const std::string base = !path.empty() && path[0] == '/' ? "" : working_folder();
  return base.empty() ? path : base + '/' + path;
}

/// Signal-safe, which glibc's `getcwd` is not for a long path.
inline bool copy_working_folder(char* into, std::size_t size) noexcept {
#ifdef PHASETRACE_DETAIL_LINUX
  return syscall(SYS_getcwd, into, size) > 0;
#else
  return getcwd(into, size) != nullptr;
#endif
}

/// A relative path that names a folder, made absolute in `buffer`. Any other as it is. Signal-safe.
template <std::size_t Size>
std::string_view with_working_folder(std::string_view path, char (&buffer)[Size]) noexcept {
  const std::size_t slash = path.find('/');
  if (slash == 0 || slash == std::string_view::npos || path.size() + 2 > Size ||
      !copy_working_folder(buffer, Size - path.size() - 1))
    return path;
  const std::size_t folder = std::strlen(buffer);
  buffer[folder] = '/';
  return {buffer, folder + 1 + path.copy(buffer + folder + 1, path.size())};
}

/// With symbolic links followed. The path itself if that fails.
inline std::string resolved_path(const std::string& path) {
  char resolved[4096];
  return realpath(path.c_str(), resolved) != nullptr ? resolved : path;
}

struct folder_entry {
  std::string name;
  /// False for a symbolic link to a folder.
  bool is_folder;
};

inline int list_folder(const std::string& path, std::vector<folder_entry>& entries) {
  DIR* folder = opendir(path.c_str());
  if (folder == nullptr)
    return errno;
  while (const dirent* entry = readdir(folder)) {
    const std::string_view name = entry->d_name;
    struct stat found {};
    const bool is_folder =
        entry->d_type == DT_DIR ||
        (entry->d_type == DT_UNKNOWN &&
         fstatat(dirfd(folder), entry->d_name, &found, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(found.st_mode));
    if (name != "." && name != "..")
      entries.push_back({std::string{name}, is_folder});
  }
  closedir(folder);
  return 0;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
