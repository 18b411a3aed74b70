#include "noise.hpp"

#include "statistics.hpp"

#include <algorithm>
#include <cmath>

namespace phasetrace::cli {
namespace {

/// No clock repeats itself better, and a variance of 0 would make any difference certain.
constexpr double least_variance = 1e-3 * 1e-3;
constexpr double least_flagged_change = 0.01;

/// A quantity on the scale where it is tested: logarithms; or, if it took no time in some run, nanoseconds.
struct summary {
  bool is_logarithmic = true;
  both<double> means{};
  /// Each run's distance from the mean of its side.
  std::vector<double> residuals;
  double squares = 0;
};

summary summarise(const timings& times) {
  summary made;
  for (const std::vector<double>& side : times)
    made.is_logarithmic &= *std::min_element(side.begin(), side.end()) > 0;
  for (const std::size_t side : {base_side, new_side}) {
    std::vector<double> values = times[side];
    for (double& value : values)
      value = made.is_logarithmic ? std::log(value) : value;
    made.means[side] = mean_of(values);
    for (const double value : values) {
      made.residuals.push_back(value - made.means[side]);
      made.squares += made.residuals.back() * made.residuals.back();
    }
  }
  return made;
}

/// What the whole family says about one member's variance.
struct pooled_noise {
  double variance = 0;
  /// The degrees of freedom that it is worth: many if the members' variances are alike, few if they are not.
  double weight = 0;
};

/// How many independent members the family is worth. A busy machine slows all phases of a run together, and
/// fifty of them then say no more about the noise than one.
double independent_members(const std::vector<const summary*>& members) {
  std::vector<double> sum(members[0]->residuals.size());
  for (const summary* each : members)
    for (std::size_t run = 0; run < sum.size(); ++run)
      sum[run] += each->squares > 0 ? each->residuals[run] / std::sqrt(each->squares) : 0;
  double length = 0;
  for (const double each : sum)
    length += each * each;
  const auto count = static_cast<double>(members.size());
  const double correlation = std::clamp((length - count) / (count * (count - 1)), 0.0, 1.0);
  return count / (1 + (count - 1) * correlation);
}

/// Fits a scaled inverse chi-square distribution to the variances, by the moments of their logarithms.
pooled_noise pool(const std::vector<summary>& family, double degrees) {
  std::vector<const summary*> members;
  std::vector<double> logs;
  for (const summary& each : family) {
    if (each.is_logarithmic) {
      members.push_back(&each);
      logs.push_back(std::log(std::max(each.squares / degrees, least_variance)));
    }
  }
  if (members.size() < 3)
    return {};
  const double centre = mean_of(logs);
  double spread = -trigamma(degrees / 2);
  for (const double each : logs)
    spread += (each - centre) * (each - centre) / static_cast<double>(logs.size() - 1);
  const double alike = 2 * solve_falling(trigamma, spread, 1e-3, 1e6);
  const auto bias = [](double freedom) { return digamma(freedom / 2) - std::log(freedom / 2); };
  return {std::exp(centre - bias(degrees) + bias(alike)),
          std::min(alike, degrees * (independent_members(members) - 1))};
}

time_change without_verdict(const summary& each) {
  time_change found;
  for (const std::size_t side : {base_side, new_side})
    found.ns[side] = each.is_logarithmic ? std::exp(each.means[side]) : each.means[side];
  if (found.ns[base_side] > 0)
    found.change = found.lost_ns() / found.ns[base_side];
  return found;
}

/// `reach` is half the interval's width, on the summary's scale.
void add_verdict(time_change& found, const summary& each, double reach, double negligible_ns) {
  const double base_ns = found.ns[base_side];
  const auto as_ns = [&](double offset) {
    const double difference = each.means[new_side] - each.means[base_side] + offset;
    return each.is_logarithmic ? base_ns * std::expm1(std::min(difference, 20.0))
                               : std::max(difference, -base_ns);
  };
  const double low_ns = as_ns(-reach), high_ns = as_ns(reach);
  if (found.change)
    found.bounds = {low_ns / base_ns, high_ns / base_ns};
  const bool matters = std::abs(found.lost_ns()) >= std::max(least_flagged_change * base_ns, negligible_ns);
  if (matters && (low_ns > 0 || high_ns < 0))
    found.outcome = low_ns > 0 ? verdict::slower : verdict::faster;
  else if (std::max(-low_ns, high_ns) <= std::max(same_margin * base_ns, negligible_ns))
    found.outcome = verdict::same;
}

} // namespace

std::vector<time_change> judge_together(const std::vector<timings>& family, double risk,
                                        double negligible_ns) {
  std::vector<summary> summaries;
  std::vector<time_change> changes;
  summaries.reserve(family.size());
  changes.reserve(family.size());
  for (const timings& each : family)
    changes.push_back(without_verdict(summaries.emplace_back(summarise(each))));
  if (family.empty() || summaries[0].residuals.size() < 3)
    return changes;

  const auto base_runs = static_cast<double>(family[0][base_side].size());
  const auto new_runs = static_cast<double>(family[0][new_side].size());
  const double degrees = base_runs + new_runs - 2;
  const pooled_noise pooled = pool(summaries, degrees);
  const double risk_each = risk / static_cast<double>(family.size());
  const double t_alone = critical_t(risk_each, degrees),
               t_pooled = critical_t(risk_each, degrees + pooled.weight);
  for (std::size_t at = 0; at < family.size(); ++at) {
    const summary& each = summaries[at];
    const double variance =
        each.is_logarithmic
            ? std::max((each.squares + pooled.weight * pooled.variance) / (degrees + pooled.weight),
                       least_variance)
            : each.squares / degrees;
    const double error = std::sqrt(variance * (1 / base_runs + 1 / new_runs));
    add_verdict(changes[at], each, (each.is_logarithmic ? t_pooled : t_alone) * error, negligible_ns);
  }
  return changes;
}

std::optional<std::size_t> runs_needed(const timings& times, double risk, double wanted) {
  const summary made = summarise(times);
  if (made.residuals.size() < 3 || !made.is_logarithmic)
    return std::nullopt;
  const double variance = made.squares / static_cast<double>(made.residuals.size() - 2);
  for (std::size_t runs = std::min(times[base_side].size(), times[new_side].size()) + 1; runs <= 1000;
       runs += 1 + runs / 20) {
    const auto count = static_cast<double>(runs);
    if (critical_t(risk, 2 * count - 2) * std::sqrt(variance * 2 / count) <= std::log1p(wanted))
      return runs;
  }
  return std::nullopt;
}

} // namespace phasetrace::cli
