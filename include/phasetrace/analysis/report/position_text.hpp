// One thread's open phases as text, innermost first.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/report/text/terminal_text.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Returns the index of the culprit: the innermost phase that has a subject and has been open for at least
/// half as long as the outermost phase. The phases inside the culprit come and go. Returns 0 if no phase
/// qualifies.
inline std::size_t place_of_culprit(const std::vector<unfinished_phase>& phases) noexcept {
  std::size_t found = 0;
  for (std::size_t at = 0; at < phases.size(); ++at)
    found = phases[at].elapsed_ns >= phases[0].elapsed_ns / 2 && !phases[at].subject.empty() ? at : found;
  return found;
}

/// Hides all but the first and the last cycle of a recursion, that is, of a short sequence of phase names
/// that repeats many times.
inline void fold_recursion(const std::vector<unfinished_phase>& phases, std::vector<bool>& is_shown) {
  constexpr std::size_t longest_round = 4, fewest_rounds = 5;
  for (std::size_t start = 0; start < phases.size(); ++start) {
    for (std::size_t round = 1; round <= longest_round; ++round) {
      std::size_t end = start + round;
      while (end < phases.size() && phases[end].name == phases[end - round].name)
        ++end;
      if (end - start >= fewest_rounds * round) {
        std::fill(is_shown.begin() + static_cast<std::ptrdiff_t>(start + round),
                  is_shown.begin() + static_cast<std::ptrdiff_t>(end - round), false);
        start = end - 1;
        break;
      }
    }
  }
}

/// Returns whether to show each phase. If `is_brief`, only the innermost phase and the culprit are shown.
inline std::vector<bool> phases_to_show(const std::vector<unfinished_phase>& phases, bool is_brief) {
  constexpr std::ptrdiff_t at_each_end = 6;
  std::vector<bool> is_shown(phases.size(), !is_brief);
  fold_recursion(phases, is_shown);
  const std::ptrdiff_t count = std::count(is_shown.begin(), is_shown.end(), true);
  std::ptrdiff_t number = 0;
  for (std::size_t at = 0; count > 2 * at_each_end + 1 && at < phases.size(); ++at)
    is_shown[at] = is_shown[at] && (++number <= at_each_end || number > count - at_each_end);
  if (!phases.empty())
    is_shown.back() = is_shown[place_of_culprit(phases)] = true;
  return is_shown;
}

/// Returns a line such as "41.0 s in GVN on foo() (size 120), in a.cpp". Only the innermost phase's line
/// names the input (here a.cpp), which is the outermost subject.
inline std::string describe_open_phase(const std::vector<unfinished_phase>& phases, std::size_t at,
                                       std::size_t width) {
  const unfinished_phase& phase = phases[at];
  std::string line =
      fmt::format("{:>12} in {}", format_time(phase.elapsed_ns), fitted(phase.name, width / 2));
  const auto input =
      std::find_if(phases.begin(), phases.end(), [](const auto& each) { return !each.subject.empty(); });
  const bool names_input =
      at + 1 == phases.size() && input != phases.end() && input->subject != phase.subject;
  const std::string ending = (phase.size >= 0 ? fmt::format(" (size {})", phase.size) : "") +
                             (names_input ? ", in " + fitted(input->subject, width / 3) : "");
  if (!phase.subject.empty())
    line += " on " + fitted(phase.subject, width - std::min(width * 3 / 4, length_of(line + ending) + 4));
  return line + ending + '\n';
}

inline std::string describe_position(const thread_position& position, std::size_t width,
                                     bool is_brief = false) {
  const std::vector<unfinished_phase>& phases = position.phases;
  const std::vector<bool> is_shown = phases_to_show(phases, is_brief);
  std::string text;
  for (std::size_t at = phases.size(), hidden = 0; at-- != 0;) {
    if (!is_shown[at]) {
      ++hidden;
      continue;
    }
    if (hidden != 0 && !is_brief) {
      const auto first = phases.begin() + static_cast<std::ptrdiff_t>(at + 1);
      const bool are_alike = std::all_of(first, first + static_cast<std::ptrdiff_t>(hidden),
                                         [first](const auto& each) { return each.name == first->name; });
      text += fmt::format("{:>12} {} more{}\n", "...", hidden,
                          are_alike ? " of " + fitted(first->name, width / 2) : "");
    }
    hidden = 0;
    text += describe_open_phase(phases, at, width);
  }
  return text;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
