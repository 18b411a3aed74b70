// The back ends that the command knows, and getting one ready. A new outside tool is a driver in this folder,
// and a line in the table.
#pragma once

#include "driver.hpp"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace::cli {

struct backend_entry {
  std::string_view name;
  /// The module that each process loads, if any, and what is needed to build it.
  std::string_view module, module_needs;
  /// Null if there is no tool to drive. The tool has the back end's name.
  std::unique_ptr<tool_driver> (*make_driver)(driver_setup);
  /// Whether every phase opens a capture, unless the user says otherwise.
  bool takes_all_phases;
  std::string_view summary;
  /// It is for a GPU, and tests/gpu/run.sh has yet to pass for it on one.
  bool is_untried = false;
};

inline constexpr backend_entry backend_table[] = {
    {"sampler", "", "", nullptr, false, "the built-in sampler"},
    {"perf", "", "", make_perf_driver, false, "Linux perf"},
    {"nsys", "nvtx", "the headers of NVTX", make_nsys_driver, false, "Nsight Systems", true},
    {"ncu", "nvtx", "the headers of NVTX", make_ncu_driver, false, "Nsight Compute", true},
    {"nvtx", "nvtx", "the headers of NVTX", nullptr, false, "NVTX ranges, for a tool that you launch"},
    {"cupti", "cupti", "CUPTI", nullptr, true, "CUDA kernels in the recording", true},
};

/// For the help: ". Never run on a GPU: nsys, ncu", or empty.
std::string note_on_untried_backends();

struct backend_request {
  /// Empty for PATH.
  std::string install_folder;
  std::vector<std::string> launch_words, region_words;
  int patience_seconds = 0;
};

struct ready_backend {
  /// Empty and null where the back end has none.
  std::string module_path, tool_path, tool_title, warning;
  std::unique_ptr<tool_driver> driver;
};

/// Checks all that can be checked before a command is launched. `scratch` is as in `driver_setup`.
result<ready_backend> prepare_backend(const backend_entry& entry, const backend_request& request,
                                      const std::string& scratch);

/// Absolute, with `~` expanded; or empty if `given` is. Throws `bad_input` if it is no folder.
std::string checked_install_folder(const std::string& given);

} // namespace phasetrace::cli
