// Hooks: making the programs of a build record, although they were not built to.
#pragma once

#include "launch/os/child.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace phasetrace::cli {

class chosen_hooks {
public:
  /// Takes names with commas between, or "all". Throws `bad_input` for one that is unknown or was not built.
  void add(std::string_view list);

  bool empty() const { return names_.empty(); }
  bool has(std::string_view name) const;
  /// With commas between.
  const std::string& names() const { return names_; }

  /// Has every program that is started from now on load the stub.
  void put_in_environment();
  /// Call if programs may be started after this process has ended.
  void keep_files();

  /// What to tell the user about a program that has ended; nothing unless it is a compiler that no hook saw.
  std::string warning_about(std::string_view program, bool has_loaded_stub) const;

private:
  std::string names_;
  /// Those that "all" stood for, and that were not built.
  std::string missing_;
  std::optional<scratch_folder> scratch_;
};

/// The hook that records this compiler or the programs that it starts; empty for any other program.
std::string_view hook_for(std::string_view program);

} // namespace phasetrace::cli
