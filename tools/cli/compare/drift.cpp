#include "drift.hpp"

#include "statistics.hpp"

#include <map>

namespace phasetrace::cli {
namespace {

struct timed_phase {
  judged_change* judged = nullptr;
  /// The phase's share of the time in all phases.
  double share = 0;
  run_values logs;
};

/// The phases that take a noticeable time in every run, longest first. Each takes at least 0.5%, so there are
/// at most 200.
std::vector<timed_phase> long_phases(const std::vector<run_values>& times,
                                     std::vector<judged_change>& changes) {
  constexpr double least_share = 0.005;
  double total = 0;
  for (const judged_change& each : changes)
    total += std::abs(each.amount[base_side]);
  std::vector<timed_phase> found;
  for (std::size_t at = 0; at < times.size(); ++at) {
    timed_phase phase{&changes[at], changes[at].amount[base_side] / total, times[at]};
    bool is_usable = changes[at].bounds && phase.share >= least_share;
    for (std::vector<double>& side : phase.logs)
      for (double& time : side)
        is_usable &= std::isfinite(time = std::log(time));
    if (is_usable)
      found.push_back(std::move(phase));
  }
  std::stable_sort(found.begin(), found.end(),
                   [](const timed_phase& a, const timed_phase& b) { return a.share > b.share; });
  return found;
}

/// The new side's mean minus the base's mean, with its standard error and degrees of freedom.
struct estimate {
  double difference = 0, error = 0, degrees = 0;
};

/// Outliers are kept here. Among so many ratios, some would look steady only because a run was left out.
estimate estimate_difference(const run_values& logs) {
  constexpr double least_variance = 1e-6;
  estimate found{mean_of(logs[new_side]) - mean_of(logs[base_side])};
  double squares = 0, weights = 0;
  for (const std::vector<double>& side : logs) {
    const double mean = mean_of(side), runs = static_cast<double>(side.size());
    for (const double each : side)
      squares += (each - mean) * (each - mean);
    found.degrees += runs - 1;
    weights += 1 / runs;
  }
  found.error = std::sqrt(std::max(squares / found.degrees, least_variance) * weights);
  return found;
}

estimate change_of_ratio(const timed_phase& phase, const timed_phase& reference) {
  run_values ratios = phase.logs;
  for (const std::size_t side : {base_side, new_side})
    for (std::size_t run = 0; run < ratios[side].size(); ++run)
      ratios[side][run] -= reference.logs[side][run];
  return estimate_difference(ratios);
}

/// A phase's change relative to the three longest other phases that are not flagged.
struct relative_change {
  /// The median of the three relative changes, or 0 if there are fewer than three other phases.
  double agreed = 0;
  estimate steadiest;
};

constexpr std::size_t references = 3;

relative_change against_others(const timed_phase& phase, const std::vector<timed_phase>& all) {
  std::vector<estimate> ratios;
  std::vector<double> differences;
  for (const timed_phase& other : all)
    if (ratios.size() < references && &other != &phase && !other.judged->is_flagged())
      differences.push_back(ratios.emplace_back(change_of_ratio(phase, other)).difference);
  if (ratios.size() < references)
    return {};
  return {median_of(differences),
          *std::min_element(ratios.begin(), ratios.end(),
                            [](const estimate& a, const estimate& b) { return a.error < b.error; })};
}

/// The smallest change that the ratios prove, if they prove any. Two conditions must hold. The ratio must be
/// clearly steadier than the phase's own time, or there is no drift to remove. And the phase's own time must
/// have moved in the same direction, or it is the other phases that changed.
std::optional<double> least_change_of(const timed_phase& phase, const relative_change& found, double risk) {
  constexpr double least_change = 0.04, least_own_share = 0.25, most_error_share = 0.75;
  const auto& [agreed, steadiest] = found;
  const estimate alone = estimate_difference(phase.logs);
  const double own = std::log1p(phase.judged->change.value_or(0));
  if (std::abs(agreed) < least_change || own / agreed < least_own_share ||
      steadiest.error > most_error_share * alone.error)
    return std::nullopt;
  const double size = agreed > 0 ? steadiest.difference : -steadiest.difference;
  const double least =
      size - critical_t(risk * phase.share / references, steadiest.degrees) * steadiest.error;
  if (least <= 0)
    return std::nullopt;
  return std::expm1(std::copysign(std::min({least, std::abs(own), std::abs(agreed)}), own));
}

} // namespace

void flag_despite_drift(const std::vector<run_values>& times, double risk,
                        std::vector<judged_change>& changes) {
  const std::vector<timed_phase> phases = long_phases(times, changes);
  // Judge the largest change first, so that it is not used as a reference for the other phases.
  std::multimap<double, const timed_phase*> by_change;
  for (const timed_phase& phase : phases)
    by_change.emplace(-std::abs(against_others(phase, phases).agreed), &phase);
  for (const auto& [rank, phase] : by_change) {
    const std::optional<double> least = least_change_of(*phase, against_others(*phase, phases), risk);
    judged_change& judged = *phase->judged;
    if (!least || !judged.bounds || judged.outcome == verdict::same)
      continue;
    double& near_end = *least > 0 ? judged.bounds->low : judged.bounds->high;
    if ((*least - near_end) * *least <= 0)
      continue;
    near_end = *least;
    judged.is_relative = true;
    judged.outcome = *least > 0 ? verdict::slower : verdict::faster;
  }
}

} // namespace phasetrace::cli
