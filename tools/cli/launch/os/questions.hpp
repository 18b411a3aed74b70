// The command's end of the socket on which compilers ask for captures.
#pragma once

#include <phasetrace/platform/files.hpp>

#include <chrono>
#include <optional>
#include <string>

namespace phasetrace::cli {

struct question {
  /// The one that asks.
  int process = 0;
  std::string text;
  detail::os::file line;

  /// False if the process has stopped waiting.
  bool answer(const std::string& reply) const;
};

class question_socket {
public:
  /// Replaces any that has this path. Throws if it cannot.
  explicit question_socket(const std::string& path);

  /// Nothing if none came within about `patience`.
  std::optional<question> next(std::chrono::nanoseconds patience) const;

private:
  detail::os::file socket_;
};

} // namespace phasetrace::cli
