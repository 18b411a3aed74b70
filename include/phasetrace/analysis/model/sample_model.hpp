// The part of a profile that comes from native stack samples.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// One frame of a sampled stack: an open phase, or a native function at one of its lines.
struct stack_frame {
  /// Demangled. A function that has no symbol is named after its start address, as in `libfoo.so+0x1a20`.
  std::string_view name;
  bool is_phase = false;
  /// The function was inlined into its caller, which is the previous frame.
  bool is_inlined = false;
  /// `module` and `file` are empty, and `line` is 0, if unknown.
  std::string_view module, file;
  std::uint32_t line = 0;
};

/// A node in a prefix tree of stacks. Stacks with the same outer frames share the nodes of those frames.
struct stack_node {
  /// The index of an earlier node. Node 0 is the root, and has no frame.
  std::uint32_t parent = 0;
  std::uint32_t frame = 0;
};

/// The samples with one stack and one subject.
struct sample_row {
  /// The node of the stack's innermost frame.
  std::uint32_t stack = 0;
  /// The innermost phase; empty for a thread that had none open.
  std::string_view phase;
  std::string_view subject;
  std::uint64_t samples = 0;
  /// The CPU time that the samples represent.
  std::int64_t cpu_ns = 0;
};

/// One function under one innermost phase. Code that was inlined into it counts as its own.
struct function_row {
  std::string_view name;
  std::string_view phase;
  /// `self_samples` were taken in the function itself. `total_samples` had it anywhere on the stack.
  std::uint64_t self_samples = 0, total_samples = 0;
  std::string_view module;
  /// The function's line with the most self samples, if known.
  std::string_view file;
  std::uint32_t line = 0;
};

/// What one process sampled between enabling the profiler and disabling it.
struct sampling_info {
  /// Made from the time, the pid and the machine's name.
  std::string_view tag;
  std::string_view user;
  /// `task-clock`, `cycles` or `timer`.
  std::string_view trigger;
  /// 0 if the sampling period was given in cycles.
  double requested_hz = 0;
  std::uint64_t samples = 0;
  /// The threads' CPU time while they were sampled. The achieved rate is `samples / thread_cpu_ns`.
  std::int64_t thread_cpu_ns = 0;
  /// Both count samples. A `truncated` sample's stack does not reach the thread's outermost frame. A `lost`
  /// sample was kept without any stack.
  std::uint64_t truncated = 0, lost = 0;
};

struct sample_profile {
  std::vector<sampling_info> sources;
  std::vector<stack_frame> frames;
  std::vector<stack_node> nodes{1};
  /// Most samples first.
  std::vector<sample_row> rows;
  /// Most self samples first.
  std::vector<function_row> functions;
  /// Why some frames have no names, with one sentence for each reason. A missing binary is reported as a
  /// warning instead.
  std::vector<std::string> unnamed;

  /// Returns the row's stack as indices into `frames`, outermost first: the open phases, and then the native
  /// stack.
  std::vector<std::uint32_t> stack_of(const sample_row& row) const {
    std::vector<std::uint32_t> stack;
    for (std::uint32_t at = row.stack; at != 0; at = nodes[at].parent)
      stack.push_back(nodes[at].frame);
    std::reverse(stack.begin(), stack.end());
    return stack;
  }
};

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
