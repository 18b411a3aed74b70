// Hooks: making a compiler record that was not built with phasetrace.
#pragma once

#include "launch/os/child.hpp"

#include <set>
#include <string>

namespace phasetrace::cli {

/// Sets the environment so that every clang started from now on loads the plugin.
class llvm_hook {
public:
  /// Throws `bad_input` if the plugin was not built.
  llvm_hook();

  /// What the compilers had to say, each thing once.
  std::set<std::string> warnings() const;

private:
  scratch_folder scratch_;
  std::string log_ = scratch_.path() + "/log";
};

} // namespace phasetrace::cli
