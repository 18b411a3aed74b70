// A pair of FIFOs on which a tool takes commands, and acknowledges them.
#pragma once

#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/result.hpp>

#include <string>

namespace phasetrace::cli {

class control_pipes {
public:
  /// Replaces any that have these paths.
  status create(const std::string& commands, const std::string& answers);

  /// False if there was no answer in time. It also gives up once the tool has closed its end.
  bool ask(const std::string& command, int patience_seconds) const;

private:
  detail::os::file commands_, answers_;
};

} // namespace phasetrace::cli
