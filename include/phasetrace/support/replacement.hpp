// Replacing a file atomically, by writing a temporary file and renaming it.
#pragma once

#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/random_id.hpp>

#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Write to `draft()`, and then call `commit`. Where the file system allows, the temporary file has no name
/// until `commit`, so not even a kill leaves it behind.
class replacement {
public:
  explicit replacement(const std::string& target)
      : target_{target}, draft_{target + '.' + random_id(8).c_str() + ".new"} {
    const std::size_t slash = target.rfind('/');
    file_ = os::file::create_unnamed(slash == std::string::npos ? "." : target.substr(0, slash + 1), 0666);
    if (file_.error() != 0) {
      file_ = os::file::create(draft_, 0666);
      is_named_ = file_.error() == 0;
    }
    if (const os::file_facts earlier = os::facts_about(target); file_.error() == 0 && earlier.error == 0)
      file_.set_permissions(earlier.permissions);
  }
  ~replacement() {
    if (is_named_)
      os::remove_file(draft_);
  }
  replacement(const replacement&) = delete;
  replacement& operator=(const replacement&) = delete;

  const os::file& draft() const noexcept { return file_; }

  /// Returns 0 or an errno value.
  int commit() {
    if (const int unnamed = is_named_ ? 0 : file_.give_name(draft_))
      return unnamed;
    int error = file_.close_now();
    error = error != 0 ? error : os::rename_over(draft_, target_);
    is_named_ = error != 0;
    return error;
  }

private:
  std::string target_, draft_;
  os::file file_;
  bool is_named_ = false;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
