// Open files on Windows. files.hpp has the contracts.
#pragma once

#include <phasetrace/platform/windows/paths.hpp>

#include <cerrno>
#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline file file::holding(int descriptor) noexcept {
  file made;
  made.descriptor_ = descriptor;
  made.error_ = descriptor == -1 ? errno : 0;
  return made;
}

/// Others may read, write, rename and delete the file meanwhile. No child inherits it.
inline file open_file(const wide_path& path, win::dword access, win::dword disposition,
                      win::dword flags) noexcept {
  win::handle opened = nullptr;
  errno = path.pass_to([&](const wchar_t* text) {
    return is_valid(
        opened = win::CreateFileW(text, access, win::file_share_all, nullptr, disposition, flags, nullptr));
  });
  return file::holding(errno == 0 ? descriptor_of(opened) : -1);
}

inline file file::open_to_read(path_view path) noexcept {
  return open_file(wide_path{path.text}, win::generic_read, win::open_existing,
                   win::file_flag_backup_semantics);
}
inline file file::open_to_update(path_view path) noexcept {
  return open_file(wide_path{path.text}, win::generic_read | win::generic_write, win::open_existing,
                   win::file_flag_open_reparse_point);
}
inline file file::open_to_append(path_view path) noexcept {
  return open_file(wide_path{path.text}, win::generic_write, win::open_existing, 0);
}
/// The file inherits its folder's permissions.
inline file file::create(path_view path, unsigned /*permissions*/) noexcept {
  return open_file(wide_path{path.text}, win::generic_read | win::generic_write, win::create_new,
                   win::file_flag_open_reparse_point);
}
inline void file::set_permissions(unsigned /*permissions*/) const noexcept {}

inline file file::create_unnamed(path_view /*folder*/, unsigned /*permissions*/) noexcept { return {}; }
inline int file::give_name(path_view /*path*/) const noexcept { return ENOSYS; }
/// Only `run_program` needs one.
inline file file::in_memory() noexcept { return {}; }

inline int file::close_now() noexcept {
  return descriptor_ == -1 || win::CloseHandle(handle_of(std::exchange(descriptor_, -1))) != 0 ? 0
                                                                                               : last_error();
}

inline file_facts facts_about(int descriptor) noexcept {
  const win::handle open = handle_of(descriptor);
  win::file_information found{};
  if (const win::dword type = win::GetFileType(open); type != win::file_type_disk)
    return {type == 0 ? file_kind::missing : file_kind::other, 0, {}, type == 0 ? EBADF : 0};
  if (win::GetFileInformationByHandle(open, found) == 0)
    return {file_kind::missing, 0, {}, last_error()};
  // A FILE_ID_INFO: on ReFS, only all 128 bits of the id tell files apart. FAT has just the short one.
  constexpr int file_id_info = 18;
  std::uint64_t id[] = {found.volume, std::uint64_t{found.index_high} << 32U | found.index_low, 0};
  if (const auto query = at_module_start().query_file)
    query(open, file_id_info, id, sizeof id);
  return {(found.attributes & win::file_attribute_directory) != 0 ? file_kind::folder : file_kind::regular,
          std::uint64_t{found.size_high} << 32U | found.size_low,
          {id[0] ^ id[2], id[1]},
          0,
          found.written.steps() / 10'000'000 - 11'644'473'600};
}

/// Opens the file with no access rights, so that no other program's sharing mode can refuse the open.
inline file open_to_ask(const wide_path& path) noexcept {
  return open_file(path, 0, win::open_existing, win::file_flag_backup_semantics);
}

inline file_facts facts_about(path_view path) noexcept {
  const wide_path wide{path.text};
  if (wide.is_device()) // Opening a named pipe would connect to it.
    return {file_kind::other, 0, {}};
  const file opened = open_to_ask(wide);
  return opened.error() == 0 ? opened.facts() : file_facts{file_kind::missing, 0, {}, opened.error()};
}

inline bool resolve_path(path_view path, path_text& resolved) noexcept {
  const file opened = open_to_ask(wide_path{path.text});
  const wide_buffer room;
  const win::dword size = opened.error() == 0 && room.data() != nullptr
                              ? win::GetFinalPathNameByHandleW(handle_of(opened.descriptor()), room.data(),
                                                               wide_buffer::capacity, 0)
                              : 0;
  to_plain_path({room.data(), size < wide_buffer::capacity ? size : 0}, resolved);
  return !resolved.empty();
}

inline std::size_t file::read_at(std::uint64_t offset, void* into, std::size_t size) const noexcept {
  std::size_t done = 0;
  for (win::dword got = 0; done < size; done += got)
    if (win::ReadFile(handle_of(descriptor_), static_cast<char*>(into) + done, piece_of(size - done), &got,
                      at_offset(offset + done)) == 0 ||
        got == 0)
      break;
  return done;
}

inline int file::write_at(std::uint64_t offset, const void* bytes, std::size_t size) const noexcept {
  win::dword put = 0;
  for (std::size_t done = 0; done < size; done += put)
    if (win::WriteFile(handle_of(descriptor_), static_cast<const char*>(bytes) + done, piece_of(size - done),
                       &put, at_offset(offset + done)) == 0)
      return last_error();
  return 0;
}

/// A view keeps its file open. Its changed pages belong to the system's cache, and so outlive the process.
inline mapping file::map(std::uint64_t offset, std::size_t size) const noexcept {
  win::system_information system{};
  win::GetSystemInfo(system);
  const std::size_t lead = offset % system.allocation_granularity;
  const std::uint64_t start = offset - lead;
  const win::handle whole = win::CreateFileMappingW(handle_of(descriptor_), nullptr,
                                                    win::phasetrace_detail_page_readwrite, 0, 0, nullptr);
  void* pages = whole != nullptr ? win::MapViewOfFile(whole, win::phasetrace_detail_file_map_write,
                                                      static_cast<win::dword>(start >> 32U),
                                                      static_cast<win::dword>(start), lead + size)
                                 : nullptr;
  if (pages == nullptr)
    errno = last_error();
  if (whole != nullptr)
    win::CloseHandle(whole);
  return pages == nullptr ? mapping{} : mapping{pages, lead + size, static_cast<char*>(pages) + lead};
}

/// On Windows a lock blocks reads of the locked bytes, so lock one byte far beyond the end of any file.
inline constexpr std::uint64_t locked_byte = std::uint64_t{1} << 62U;

/// On Windows, `holder` is a second handle to the file.
inline life_lock file::lock_for_life() const noexcept {
  const win::handle own = win::ReOpenFile(handle_of(descriptor_), win::generic_read, win::file_share_all, 0);
  if (!is_valid(own))
    return {};
  if (win::LockFileEx(own, win::lockfile_exclusive_lock | win::lockfile_fail_immediately, 0, 1, 0,
                      at_offset(locked_byte)) != 0)
    return {own};
  win::CloseHandle(own);
  return {};
}

inline void life_lock::release() noexcept {
  const undisturbed host;
  if (holder == nullptr)
    return;
  win::UnlockFileEx(holder, 0, 1, 0, at_offset(locked_byte));
  win::CloseHandle(std::exchange(holder, nullptr));
}

/// Readers test with a shared lock, so that one reader's test does not look like the writer to another
/// reader.
inline bool file::is_locked() const noexcept {
  if (win::LockFileEx(handle_of(descriptor_), win::lockfile_fail_immediately, 0, 1, 0,
                      at_offset(locked_byte)) == 0)
    return win::GetLastError() == win::error_lock_violation;
  win::UnlockFileEx(handle_of(descriptor_), 0, 1, 0, at_offset(locked_byte));
  return false;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
