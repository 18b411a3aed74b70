// Writing a file so that it appears whole or not at all.
#pragma once

#include <phasetrace/platform/posix/file.hpp>
#include <phasetrace/platform/posix/process.hpp>

#include <cerrno>
#include <fcntl.h>
#include <string>
#include <sys/stat.h>
#include <unistd.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// Where the file system allows, the draft has no name until `commit`, so not even a kill leaves it behind.
class replacement {
public:
  explicit replacement(const std::string& target)
      : target_{target}, draft_{target + '.' + random_id(8) + ".new"} {
    const std::size_t slash = target.rfind('/');
    file_ = file::create_unnamed(slash == std::string::npos ? "." : target.substr(0, slash + 1), 0666);
    if (file_.error() != 0 || facts_about(descriptor_path()).kind != file_kind::regular) {
      file_ = file::create(draft_, 0666);
      is_named_ = file_.error() == 0;
    }
    if (struct stat earlier{}; file_.error() == 0 && stat(target.c_str(), &earlier) == 0)
      fchmod(file_.descriptor(), earlier.st_mode & 0777U);
  }
  ~replacement() {
    if (is_named_)
      remove_file(draft_);
  }
  replacement(const replacement&) = delete;
  replacement& operator=(const replacement&) = delete;

  const file& draft() const noexcept { return file_; }

  /// Returns 0 or an errno value.
  int commit() {
    if (!is_named_ &&
        linkat(AT_FDCWD, descriptor_path().c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) != 0)
      return errno;
    int error = file_.close_now();
    error = error != 0 ? error : rename_over(draft_, target_);
    is_named_ = error != 0;
    return error;
  }

private:
  std::string descriptor_path() const { return "/proc/self/fd/" + std::to_string(file_.descriptor()); }

  std::string target_, draft_;
  file file_;
  bool is_named_ = false;
};

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
