// Merging the samples of many threads and processes. Addresses are symbolized at the end, in one batch for
// each module.
#pragma once

#include <phasetrace/analysis/model/function_totals.hpp>
#include <phasetrace/analysis/model/sample_model.hpp>
#include <phasetrace/analysis/model/sort.hpp>
#include <phasetrace/analysis/model/text_pool.hpp>
#include <phasetrace/analysis/model/thread_calls.hpp>
#include <phasetrace/analysis/symbols/module_symbols.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline constexpr std::string_view unknown_code = "(unknown code)";

/// Returns a list such as "a, b, c and 3 more".
template <class Texts>
std::string first_few(const Texts& texts) {
  constexpr std::size_t most = 3;
  std::string text;
  std::size_t listed = 0;
  for (auto at = texts.begin(); at != texts.end() && listed < most; ++at)
    text.append(listed++ == 0 ? "" : ", ").append(*at);
  return texts.size() > most ? text + fmt::format(" and {} more", texts.size() - most) : text;
}

/// A prefix tree of stacks. `child_of` finds a node, or adds it.
class stack_tree {
public:
  std::vector<stack_node> nodes{1};

  std::uint32_t child_of(std::uint32_t parent, std::uint32_t frame) {
    const auto [found, is_new] =
        children_.try_emplace(std::uint64_t{parent} << 32U | frame, static_cast<std::uint32_t>(nodes.size()));
    if (is_new)
      nodes.push_back({parent, frame});
    return found->second;
  }

private:
  std::unordered_map<std::uint64_t, std::uint32_t> children_;
};

class sample_merger {
public:
  /// Maps a module's addresses to steps. A *step* is one frame as it was recorded. Because of inlining, it
  /// may resolve to several frames of the profile.
  using module_steps = std::unordered_map<std::uint64_t, std::uint32_t>;

  /// If empty, frames get function names but no source lines.
  line_finder find_lines;
  std::vector<std::string> symbol_folders;

  /// The reference is valid as long as this object exists.
  module_steps& module_for(module_identity recorded) { return modules_[std::move(recorded)]; }

  // `add_address` and `add_named` return the child node of `parent`. Node 0 is the root. Strings must come
  // from the profile's text pool.

  std::uint32_t add_address(std::uint32_t parent, module_steps& steps, std::uint64_t address) {
    const auto [found, is_new] = steps.try_emplace(address, static_cast<std::uint32_t>(steps_.size()));
    if (is_new)
      steps_.emplace_back();
    return recorded_.child_of(parent, found->second);
  }

  std::uint32_t add_named(std::uint32_t parent, std::string_view name, bool is_phase) {
    const std::uint32_t frame = frame_number({name, is_phase, false, {}, {}, 0});
    const auto [found, is_new] = named_steps_.try_emplace(frame, static_cast<std::uint32_t>(steps_.size()));
    if (is_new)
      steps_.push_back({frame});
    return recorded_.child_of(parent, found->second);
  }

  void add_samples(std::uint32_t node, text_id subject, std::uint64_t samples, std::int64_t cpu_ns) {
    add_to(counts_[{node, subject}], samples, cpu_ns);
  }

  void add_source(const sampling_info& added) {
    const auto [found, is_new] = sources_.try_emplace({added.tag, added.trigger}, added);
    if (is_new)
      return;
    found->second.samples += added.samples;
    found->second.truncated += added.truncated;
    found->second.lost += added.lost;
    add_capped(found->second.thread_cpu_ns, added.thread_cpu_ns);
  }

  /// Call only once: it moves the result out.
  sample_profile finish(text_pool& texts, std::vector<std::string>& warnings) {
    const symbol_store store{modules_.empty() ? std::vector<std::string>{} : symbol_folders};
    naming_problems problems;
    for (const auto& [recorded, steps] : modules_)
      name_steps(recorded, steps, module_symbols{recorded, store, problems}, texts);
    if (std::any_of(built_.frames.begin(), built_.frames.end(),
                    [](const stack_frame& each) { return each.name == unknown_code; }))
      problems.unnamed["it is in no file, as a JIT's is, or its module was being unloaded"].emplace(
          unknown_code);
    warnings.insert(warnings.end(), problems.warnings.begin(), problems.warnings.end());
    for (const auto& [reason, modules] : problems.unnamed)
      built_.unnamed.push_back(fmt::format("unnamed frames in {}: {}", first_few(modules), reason));
    add_rows(texts);
    for (const auto& [key, source] : sources_)
      built_.sources.push_back(source);
    built_.functions = function_totals::of(built_);
    return std::move(built_);
  }

private:
  using row_map = std::map<std::pair<std::uint32_t, text_id>, sample_row>;

  static void add_to(sample_row& row, std::uint64_t samples, std::int64_t cpu_ns) noexcept {
    row.samples += samples;
    add_capped(row.cpu_ns, cpu_ns);
  }

  std::uint32_t frame_number(const stack_frame& frame) {
    const auto [found, is_new] =
        frame_numbers_.try_emplace({frame.name.data(), frame.module.data(), frame.file.data(), frame.line,
                                    frame.is_phase, frame.is_inlined},
                                   static_cast<std::uint32_t>(built_.frames.size()));
    if (is_new)
      built_.frames.push_back(frame);
    return found->second;
  }

  void name_steps(const module_identity& recorded, const module_steps& steps, module_symbols symbols,
                  text_pool& texts) {
    std::vector<std::uint64_t> addresses;
    addresses.reserve(steps.size());
    for (const auto& [address, step] : steps)
      addresses.push_back(address);
    std::sort(addresses.begin(), addresses.end());
    const std::vector<inline_chain> chains = symbols.resolve(addresses, find_lines);
    const std::string_view module = texts[texts.intern(recorded.path)];
    for (std::size_t at = 0; at < addresses.size(); ++at) {
      std::vector<std::uint32_t>& frames = steps_[steps.at(addresses[at])];
      for (const code_location& place : chains[at])
        frames.push_back(
            frame_number({texts[texts.intern_subject(whole_function(place.function))], false, !frames.empty(),
                          module, texts[texts.intern(place.file)], place.line}));
    }
  }

  /// Merges stacks that differ only in addresses on the same source line, or in the same function if lines
  /// are unknown.
  void add_rows(const text_pool& texts) {
    stack_tree named;
    std::vector<std::uint32_t> named_nodes(recorded_.nodes.size());
    std::vector<std::string_view> phases(recorded_.nodes.size());
    for (std::size_t at = 1; at < recorded_.nodes.size(); ++at) {
      const auto [parent, step] = recorded_.nodes[at];
      named_nodes[at] = named_nodes[parent];
      for (const std::uint32_t frame : steps_[step])
        named_nodes[at] = named.child_of(named_nodes[at], frame);
      const stack_frame& first = built_.frames[steps_[step][0]];
      phases[at] = first.is_phase ? first.name : phases[parent];
    }
    row_map rows;
    for (const auto& [key, counted] : counts_) {
      const auto [node, subject] = key;
      const sample_row empty{named_nodes[node], phases[node], texts[subject], 0, 0};
      add_to(rows.try_emplace({empty.stack, subject}, empty).first->second, counted.samples, counted.cpu_ns);
    }
    for (const auto& [key, row] : rows)
      built_.rows.push_back(row);
    sort_stably(built_.rows, [](const sample_row& a, const sample_row& b) { return a.samples > b.samples; });
    built_.nodes = std::move(named.nodes);
  }

  sample_profile built_;
  /// In this tree, `stack_node::frame` is an index into `steps_`.
  stack_tree recorded_;
  /// The frames of each step, outermost first.
  std::vector<std::vector<std::uint32_t>> steps_;
  std::map<module_identity, module_steps> modules_;
  std::unordered_map<std::uint32_t, std::uint32_t> named_steps_;
  std::map<std::tuple<const void*, const void*, const void*, std::uint32_t, bool, bool>, std::uint32_t>
      frame_numbers_;
  row_map counts_;
  std::map<std::pair<std::string_view, std::string_view>, sampling_info> sources_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
