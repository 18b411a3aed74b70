#include "gate.hpp"

#include "writers.hpp"

#include <algorithm>
#include <cmath>

namespace phasetrace::cli {
namespace {

gate_outcome outcome_of(const judged_change& row, double limit) {
  limit *= 1 + 1e-12; // 7 in 1,000 is not above 0.7%, however each was rounded.
  if (row.bounds)
    return row.bounds->low > limit     ? gate_outcome::failed
           : row.bounds->high <= limit ? gate_outcome::passed
                                       : gate_outcome::undecided;
  // The base's amount was 0, or the noise is unknown.
  return row.outcome == verdict::slower         ? gate_outcome::failed
         : row.outcome == verdict::inconclusive ? gate_outcome::undecided
                                                : gate_outcome::passed;
}

std::string describe_change(const judged_change& row, const comparison& found) {
  if (!row.change)
    return "went from 0 to " + found.by.format(row.amount[new_side]);
  return "changed by " +
         (row.bounds && found.is_noisy ? format_interval(*row.bounds) : detail::format_change(*row.change));
}

/// The header or template that most of a regression comes from, if there is such a row.
std::optional<gate_reason> cause_of_loss(const comparison& found) {
  for (const auto& [rows, kind] : {std::pair{&found.headers, "header"}, {&found.templates, "template"}})
    if (!rows->empty() && rows->front().is_certain() &&
        rows->front().growth() >= std::max(found.total.growth() / 2, 0.0))
      return gate_reason{fmt::format("most of that is the {} ", kind), std::string{rows->front().name}};
  return std::nullopt;
}

} // namespace

gate_decision check_gate(const comparison& found, const gate_limits& limits) {
  constexpr std::size_t most_reasons = 5;
  std::vector<gate_reason> failures, doubts;
  for (const std::string& each : found.doubts)
    doubts.push_back({"inconclusive: " + each});
  const auto check = [&](const judged_change& row, double limit, const char* what, std::string_view name) {
    const gate_outcome outcome = outcome_of(row, limit);
    if (outcome == gate_outcome::failed && !found.is_base_incomplete)
      failures.push_back(
          {what, std::string{name},
           fmt::format(" {}, which is above the limit of {:g}%", describe_change(row, found), 100 * limit)});
    else if (outcome == gate_outcome::undecided)
      doubts.push_back(
          {std::string{"inconclusive whether "} + what, std::string{name},
           fmt::format(" is more than {:g}% slower: it {}", 100 * limit, describe_change(row, found))});
  };
  if (found.jobs != 0 && limits.total)
    check(found.total, *limits.total, "the total", {});
  if (const std::optional<gate_reason> cause = cause_of_loss(found); cause && !failures.empty())
    failures.push_back(*cause);
  if (limits.total && found.unexplained_change > *limits.total)
    doubts.push_back({"inconclusive: the work outside phases has grown by more than the limit"});
  const auto larger_side = [](const judged_change& row) {
    return std::max(std::abs(row.amount[base_side]), std::abs(row.amount[new_side]));
  };
  for (const row_change& row : found.phases)
    if (limits.phase && larger_side(row) >= least_gated_share * larger_side(found.total))
      check(row, *limits.phase, "the phase ", row.name);

  gate_decision decided{!failures.empty() ? gate_outcome::failed
                        : !doubts.empty() ? gate_outcome::undecided
                                          : gate_outcome::passed,
                        failures.empty() ? doubts : failures};
  if (const std::size_t count = decided.reasons.size(); count > most_reasons) {
    decided.reasons.resize(most_reasons);
    decided.reasons.push_back({fmt::format("and {} more", count - most_reasons)});
  }
  if (decided.outcome == gate_outcome::undecided && found.doubts.empty() && !found.remedy.empty())
    decided.reasons.push_back({found.remedy});
  return decided;
}

} // namespace phasetrace::cli
