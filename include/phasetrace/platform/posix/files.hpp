// Files and folders on POSIX, with the few calls that only Linux has. files.hpp has the contracts.
#pragma once

#include <phasetrace/platform/files.hpp>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline file_facts facts_from(int outcome, const struct stat& found) noexcept {
  if (outcome != 0)
    return {file_kind::missing, 0, {}, errno};
  const file_kind kind = S_ISREG(found.st_mode)   ? file_kind::regular
                         : S_ISDIR(found.st_mode) ? file_kind::folder
                                                  : file_kind::other;
  return {kind,
          static_cast<std::uint64_t>(found.st_size),
          {found.st_dev, found.st_ino},
          0,
          found.st_mtime,
          found.st_mode & 0777U};
}

PHASETRACE_DETAIL_OUT_OF_LINE inline file_facts facts_about(path_view path) noexcept {
  struct stat found {};
  return facts_from(stat(path.text, &found), found);
}

PHASETRACE_DETAIL_OUT_OF_LINE inline file_facts facts_about(int descriptor) noexcept {
  struct stat found {};
  return facts_from(fstat(descriptor, &found), found);
}

inline file file::holding(int descriptor) noexcept {
  file made;
  // Never keep descriptor 0, 1 or 2. If the host has closed its standard streams, what it prints must not go
  // to our file.
  const bool is_moved = descriptor >= 0 && descriptor <= STDERR_FILENO;
  made.descriptor_ = is_moved ? fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : descriptor;
  made.error_ = made.descriptor_ < 0 ? errno : 0;
  if (is_moved)
    close(descriptor);
  return made;
}

PHASETRACE_DETAIL_OUT_OF_LINE inline file open_with(path_view path, int flags,
                                                    unsigned permissions) noexcept {
  int opened = -1;
  do
    opened = open(path.text, flags | O_CLOEXEC | O_NOCTTY, permissions);
  while (opened < 0 && errno == EINTR);
  return file::holding(opened);
}

inline file file::open_to_read(path_view path) noexcept { return open_with(path, O_RDONLY | O_NONBLOCK, 0); }
inline file file::open_to_update(path_view path) noexcept {
  return open_with(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0);
}
inline file file::open_to_append(path_view path) noexcept { return open_with(path, O_WRONLY | O_APPEND, 0); }
inline file file::create(path_view path, unsigned permissions) noexcept {
  return open_with(path, O_RDWR | O_CREAT | O_EXCL, permissions);
}

inline int file::close_now() noexcept {
  return descriptor_ < 0 || close(std::exchange(descriptor_, -1)) == 0 ? 0 : errno;
}

inline void file::set_permissions(unsigned permissions) const noexcept {
  fchmod(descriptor_, permissions & 0777U);
}

inline std::size_t file::read_at(std::uint64_t offset, void* into, std::size_t size) const noexcept {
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

PHASETRACE_DETAIL_OUT_OF_LINE inline int file::write_at(std::uint64_t offset, const void* bytes,
                                                        std::size_t size) const noexcept {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
      static_cast<double>(offset + size) > static_cast<double>(limit.rlim_cur))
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

PHASETRACE_DETAIL_OUT_OF_LINE inline mapping file::map(std::uint64_t offset,
                                                       std::size_t size) const noexcept {
  const std::size_t lead = offset % static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* pages = mmap(nullptr, lead + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_,
                     static_cast<off_t>(offset - lead));
  return pages == MAP_FAILED ? mapping{} : mapping{pages, lead + size, static_cast<char*>(pages) + lead};
}

inline struct flock whole_file_lock() noexcept {
  struct flock whole {};
  whole.l_type = F_WRLCK;
  whole.l_whence = SEEK_SET;
  return whole;
}

inline bool file::is_locked() const noexcept {
  struct flock whole = whole_file_lock();
  return fcntl(descriptor_, F_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

#ifdef PHASETRACE_DETAIL_LINUX
inline short_text path_of_descriptor(int descriptor) noexcept {
  return {"/proc/self/fd/", decimal(static_cast<unsigned>(descriptor))};
}

inline file file::create_unnamed(path_view folder, unsigned permissions) noexcept {
  file made = open_with(folder, O_WRONLY | O_TMPFILE, permissions);
  // `give_name` needs /proc, so fail now if /proc is missing.
  if (made.error_ == 0 && facts_about(path_of_descriptor(made.descriptor_)).kind != file_kind::regular)
    return {};
  return made;
}

inline int file::give_name(path_view path) const noexcept {
  const short_text own = path_of_descriptor(descriptor_);
  return linkat(AT_FDCWD, own.c_str(), AT_FDCWD, path.text, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

inline file file::in_memory() noexcept { return holding(memfd_create("phasetrace", MFD_CLOEXEC)); }

/// A mapping keeps the open file description alive, and the lock with it, so no descriptor has to stay open.
inline life_lock file::lock_for_life() const noexcept {
  struct flock whole = whole_file_lock();
  const mapping holder = map(0, 1);
  if (holder.data != nullptr && madvise(holder.pages, holder.size, MADV_DONTFORK) == 0 &&
      fcntl(descriptor_, F_OFD_SETLK, &whole) == 0)
    return {holder.pages};
  free_pages(holder.pages, holder.size);
  return {};
}

/// Not `getcwd`, which in glibc allocates for a long path.
inline void find_working_folder(path_text& path) noexcept {
  path.resize(syscall(SYS_getcwd, path.data(), path_text::capacity) > 0 ? std::strlen(path.data()) : 0);
}
#else
inline file file::create_unnamed(path_view /*folder*/, unsigned /*permissions*/) noexcept { return {}; }
inline int file::give_name(path_view /*path*/) const noexcept { return ENOTSUP; }

inline file file::in_memory() noexcept {
  std::FILE* stream = std::tmpfile();
  file made = holding(stream != nullptr ? fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0) : -1);
  if (stream != nullptr)
    std::fclose(stream);
  return made;
}

inline life_lock file::lock_for_life() const noexcept { return {}; }

inline void find_working_folder(path_text& path) noexcept {
  path.resize(getcwd(path.data(), path_text::capacity) != nullptr ? std::strlen(path.data()) : 0);
}
#endif

inline void life_lock::release() noexcept { free_pages(std::exchange(holder, nullptr), 1); }

inline void make_file_name_valid(char* name, std::size_t size) noexcept {
  for (char* each = name; each != name + size; ++each)
    *each = *each == '/' || static_cast<unsigned char>(*each) < ' ' ? '_' : *each;
}

inline void remove_file(path_view path) noexcept { unlink(path.text); }

inline int rename_over(path_view from, path_view to) noexcept {
  return std::rename(from.text, to.text) == 0 ? 0 : errno;
}

inline int rename_to_new(path_view from, path_view to) noexcept {
  if (link(from.text, to.text) == 0) {
    remove_file(from);
    return 0;
  }
  return errno == EEXIST ? EEXIST : rename_over(from, to); // Some file systems have no links.
}

inline int create_folders(std::string_view path) noexcept {
  path_text folder{path};
  if (folder.is_cut())
    return ENAMETOOLONG;
  if (facts_about(folder).kind == file_kind::folder)
    return 0;
  for (std::size_t end = 0; end != std::string_view::npos;) {
    end = path.find('/', end + 1);
    folder.assign({path.substr(0, end)});
    const int error = mkdir(folder.c_str(), 0777) == 0 ? 0 : errno;
    if (error != 0 && facts_about(folder).kind != file_kind::folder)
      return error == EEXIST ? ENOTDIR : error;
  }
  return 0;
}

inline void make_absolute(std::string_view path, path_text& absolute) noexcept {
  absolute.clear();
  if (path.empty() || path[0] != '/')
    find_working_folder(absolute);
  absolute.append({absolute.empty() ? "" : "/", path});
}

inline bool resolve_path(path_view path, path_text& resolved) noexcept {
  const bool is_found = realpath(path.text, resolved.data()) != nullptr;
  resolved.resize(is_found ? std::strlen(resolved.data()) : 0);
  return is_found;
}

inline int visit_folder(path_view path, void (*visit)(void*, std::string_view, bool), void* data) {
  const struct open_folder {
    DIR* const entries;
    ~open_folder() {
      if (entries != nullptr)
        closedir(entries);
    }
  } folder{opendir(path.text)};
  if (folder.entries == nullptr)
    return errno;
  while (const dirent* entry = readdir(folder.entries)) {
    const std::string_view name = entry->d_name;
    struct stat found {};
    const bool is_folder = entry->d_type == DT_DIR ||
                           (entry->d_type == DT_UNKNOWN &&
                            fstatat(dirfd(folder.entries), entry->d_name, &found, AT_SYMLINK_NOFOLLOW) == 0 &&
                            S_ISDIR(found.st_mode));
    if (name != "." && name != "..")
      visit(data, name, is_folder);
  }
  return 0;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
