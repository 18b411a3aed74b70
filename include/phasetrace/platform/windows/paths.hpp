// Paths and folders on Windows. files.hpp has the contracts.
#pragma once

#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/parse.hpp>

#include <cerrno>
#include <cstddef>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// A path as the system's calls take it: absolute, in UTF-16, and of any length.
class wide_path {
public:
  explicit wide_path(std::string_view path) noexcept {
    wchar_t* const given = room_.data();
    if (given == nullptr || path.empty() || path.size() > path_text::capacity) {
      error_ = given == nullptr ? ENOMEM : path.empty() ? ENOENT : ENAMETOOLONG;
      return;
    }
    // The buffer's first half holds the given path. The full path goes in the second half, which leaves room
    // before it for a prefix.
    constexpr win::dword half = wide_buffer::capacity / 2;
    wchar_t* full = given + half;
    const win::dword size = win::MultiByteToWideChar(win::cp_utf8, win::mb_err_invalid_chars, path.data(),
                                                     static_cast<int>(path.size()), given, half) != 0
                                ? win::GetFullPathNameW(given, half, full, nullptr)
                                : 0;
    error_ = size == 0 ? last_error() : size >= half ? ENAMETOOLONG : 0;
    full_ = {full, error_ == 0 ? size : 0};
    text_ = full;
    if (full_.size() < longest_without_prefix || has_prefix(L'?') || is_device())
      return;
    // \\server\share becomes \\?\UNC\server\share.
    const bool is_remote = full_[0] == L'\\';
    const std::wstring_view prefix = is_remote ? L"\\\\?\\UNC\\" : L"\\\\?\\";
    full_ = {full - prefix.size() + (is_remote ? 2 : 0), size + prefix.size() - (is_remote ? 2 : 0)};
    text_ = full + size - full_.size();
    prefix.copy(text_, prefix.size());
  }

  int error() const noexcept { return error_; }
  const wchar_t* c_str() const noexcept { return text_; }
  std::wstring_view view() const noexcept { return full_; }
  /// Such as NUL, or a named pipe.
  bool is_device() const noexcept { return has_prefix(L'.'); }

  /// Calls `call(path)`. Returns 0 if the call returns true, and otherwise an errno value.
  template <class Call>
  int pass_to(Call call) const noexcept {
    return error_ != 0 ? error_ : call(text_) != 0 ? 0 : last_error();
  }

private:
  /// The longest path that CreateDirectoryW accepts without a prefix.
  static constexpr std::size_t longest_without_prefix = 248;

  bool has_prefix(wchar_t kind) const noexcept {
    const wchar_t prefix[] = {L'\\', L'\\', kind, L'\\'};
    return full_.substr(0, 4) == std::wstring_view{prefix, 4};
  }

  const wide_buffer room_;
  wchar_t* text_ = nullptr;
  std::wstring_view full_;
  int error_ = 0;
};

/// As a user would write it, with no prefix. Empty if it does not fit.
inline void to_plain_path(std::wstring_view wide, path_text& path) noexcept {
  const bool is_remote = wide.substr(0, 8) == L"\\\\?\\UNC\\";
  const bool has_drive = wide.substr(0, 4) == L"\\\\?\\" && wide.size() > 5 && wide[5] == L':';
  to_utf8(wide.substr(is_remote ? 6 : has_drive ? 4 : 0), path);
  if (is_remote && !path.empty())
    path.data()[0] = '/';
  use_forward_slashes(path.data(), path.view().size());
}

inline void make_absolute(std::string_view path, path_text& absolute) noexcept {
  to_plain_path(wide_path{path}.view(), absolute);
  if (absolute.empty())
    absolute.assign({path});
}

inline void find_working_folder(path_text& path) noexcept { to_plain_path(wide_path{"."}.view(), path); }

inline void make_file_name_valid(char* name, std::size_t size) noexcept {
  for (char* each = name; each != name + size; ++each)
    if (std::string_view{"<>:\"/\\|?*"}.find(*each) != std::string_view::npos ||
        static_cast<unsigned char>(*each) < ' ')
      *each = '_';
  // A name such as aux.c means a device, whatever follows the dot.
  const std::string_view stem =
      std::string_view{name, size}.substr(0, std::string_view{name, size}.find('.'));
  const bool is_numbered = stem.size() == 4 && is_digit(stem[3]);
  for (const std::string_view device : {"con", "prn", "aux", "nul", "com", "lpt"})
    if (stem.size() < size && is_word(is_numbered ? stem.substr(0, 3) : stem, device))
      name[stem.size()] = '_';
}

inline void remove_file(path_view path) noexcept { wide_path{path.text}.pass_to(win::DeleteFileW); }

/// A move fails while a reader has the target open, or a virus scanner has the source open. So retry for a
/// short while.
inline int move_file(path_view from, path_view to, win::dword flags) noexcept {
  constexpr unsigned attempts = 40;
  const wide_path source{from.text}, target{to.text};
  return source.error() != 0 ? source.error() : target.pass_to([&](const wchar_t* text) {
    for (unsigned attempt = 1; win::MoveFileExW(source.c_str(), text, flags) == 0; ++attempt) {
      const win::dword cause = win::GetLastError();
      if (attempt == attempts || (cause != win::error_access_denied && cause != win::error_sharing_violation))
        return false;
      back_off(attempt);
    }
    return true;
  });
}
inline int rename_over(path_view from, path_view to) noexcept {
  return move_file(from, to, win::movefile_replace_existing);
}
inline int rename_to_new(path_view from, path_view to) noexcept { return move_file(from, to, 0); }

inline int create_folders(std::string_view path) noexcept {
  path_text folder{path};
  if (folder.is_cut())
    return ENAMETOOLONG;
  int error = 0;
  // The first components may be a drive, a server or a share, which cannot be created or even examined. So do
  // not stop at an error.
  for (std::size_t end = 0;
       end != std::string_view::npos && facts_about(path_text{path}).kind != file_kind::folder;) {
    end = path.find_first_of(path_separators, end + 1);
    folder.assign({path.substr(0, end)});
    const int failed =
        wide_path{folder}.pass_to([](const wchar_t* text) { return win::CreateDirectoryW(text, nullptr); });
    const file_kind found = facts_about(folder).kind;
    if (found == file_kind::regular)
      return ENOTDIR;
    // Report the first failure below the deepest folder that exists, because it caused the later failures.
    error = found == file_kind::folder ? 0 : error != 0 ? error : failed;
  }
  return error;
}

inline int visit_folder(path_view path, void (*visit)(void*, std::string_view, bool), void* data) {
  constexpr win::dword tag_of_a_link = 0x20000000;
  struct search {
    win::handle open = nullptr;
    ~search() {
      if (open != nullptr && is_valid(open))
        win::FindClose(open);
    }
  } entries;
  win::find_data entry{};
  if (const int error = wide_path{path_text{path.text, "/*"}}.pass_to([&](const wchar_t* pattern) {
        return is_valid(entries.open = win::FindFirstFileW(pattern, entry));
      }))
    return error;
  do {
    fixed_text<3 * sizeof entry.name / sizeof(wchar_t)> name;
    to_utf8(entry.name, name);
    const bool is_link = (entry.attributes & win::file_attribute_reparse_point) != 0 &&
                         (entry.reparse_tag & tag_of_a_link) != 0;
    if (name.view() != "." && name.view() != "..")
      visit(data, name, (entry.attributes & win::file_attribute_directory) != 0 && !is_link);
  } while (win::FindNextFileW(entries.open, entry) != 0);
  return win::GetLastError() == win::error_no_more_files ? 0 : last_error();
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
