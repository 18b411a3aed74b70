// Giving each header one name, however the compiles spelled its path.
//
// Clang names a header by the way that it was found, such as "../include/a.h", and does not say in which
// folder it ran. That folder is nearly always the trace's own or one above it, and is the one from which the
// trace's relative paths lead to files.
#pragma once

#include "trace.hpp"

#include <filesystem>
#include <optional>
#include <set>
#include <unordered_map>

namespace phasetrace::cli {

inline constexpr std::string_view header_doubt_ending =
    ", so the rows of headers with relative paths may be merged or split; read the traces where they were "
    "built, "
    "or record with run --hook all";

/// For the traces of one run.
class header_paths {
public:
  /// Unless it `looks_for_files`, it only takes the `.` and `..` out of a relative path.
  explicit header_paths(bool looks_for_files) : looks_for_files_{looks_for_files} {}

  /// Call for every trace before `rename`.
  void expect(const std::string& trace_path);
  void rename(trace& read, const std::string& trace_path);
  /// Empty unless some rows may be merged or split.
  std::string doubt() const;

private:
  using path = std::filesystem::path;

  /// With symbolic links followed. Empty if there is no such file.
  const std::string& real_path(const std::string& absolute);
  std::optional<path> working_folder(const path& folder, const std::vector<std::string>& relative,
                                     const std::string& source);
  std::string name_of(const std::string& spelled, const std::optional<path>& working, const path& folder);

  bool looks_for_files_;
  /// The lowest folder that holds all traces.
  std::optional<path> top_;
  std::unordered_map<std::string, std::string> real_paths_, names_;
  std::set<std::string> taken_names_;
  /// By the file name of a header whose folder is unknown: the folder of the first trace that has it.
  std::unordered_map<std::string, path> unplaced_;
  std::string doubtful_header_, doubtful_trace_;
};

} // namespace phasetrace::cli
