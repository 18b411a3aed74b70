// A program that answers each line with a line, such as c++filt.
#pragma once

#include <phasetrace/platform/files.hpp>

#include <optional>
#include <string>
#include <sys/types.h>
#include <vector>

namespace phasetrace::cli {

class line_filter {
public:
  /// The program is looked for on PATH.
  explicit line_filter(std::vector<std::string> command);
  ~line_filter() { stop(); }
  line_filter(const line_filter&) = delete;
  line_filter& operator=(const line_filter&) = delete;

  /// `line` has no newline, and fits a socket's buffer. Nothing if the program is missing, or has once failed
  /// to answer within 2 s and 256 MiB.
  std::optional<std::string> answer(const std::string& line);

private:
  void stop();

  detail::os::file socket_;
  pid_t child_ = 0;
};

} // namespace phasetrace::cli
