#include "noise.hpp"

#include "statistics.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace phasetrace::cli {
namespace {

/// How far two runs' instruction counts may differ, as a fraction, and still count as the same work.
constexpr double nearly_exact_within = 0.002;

/// A lower bound on the standard deviation, as a fraction, because a deviation of 0 would make any difference
/// significant. No clock repeats better than 1e-3. A change of less than ten times this bound is not flagged.
double least_deviation(const judging& rules) { return rules.expected == repeatability::noisy ? 1e-3 : 1e-4; }

/// A cache of Student's t values. Each is slow to compute, and a family of quantities needs only a few.
class critical_values {
public:
  explicit critical_values(double risk) : risk_{risk} {}

  double operator()(double degrees) {
    const auto [place, is_new] = known_.try_emplace(degrees);
    return is_new ? place->second = critical_t(risk_, degrees) : place->second;
  }

private:
  double risk_;
  std::map<double, double> known_;
};

/// A quantity on the scale where it is tested. That scale is logarithmic, unless the quantity was not
/// positive in some run.
struct summary {
  bool is_logarithmic = true;
  both<std::vector<std::size_t>> left_out;
  /// The number and the mean of the runs that were kept.
  both<double> runs{}, means{};
  /// Each run's distance from the mean of its side; 0 for a run that is left out.
  std::vector<double> residuals;
  double squares = 0;

  double degrees() const { return runs[base_side] + runs[new_side] - 2; }
};

summary summary_without(const run_values& values, both<std::vector<std::size_t>> left_out) {
  summary made;
  made.left_out = std::move(left_out);
  for (const std::size_t side : {base_side, new_side}) {
    const auto is_kept = [&odd = made.left_out[side]](std::size_t run) {
      return std::find(odd.begin(), odd.end(), run) == odd.end();
    };
    made.runs[side] = static_cast<double>(values[side].size() - made.left_out[side].size());
    for (std::size_t run = 0; run < values[side].size(); ++run)
      made.means[side] += is_kept(run) ? values[side][run] : 0;
    made.means[side] /= made.runs[side];
    for (std::size_t run = 0; run < values[side].size(); ++run) {
      made.residuals.push_back(is_kept(run) ? values[side][run] - made.means[side] : 0);
      made.squares += made.residuals.back() * made.residuals.back();
    }
  }
  return made;
}

/// The candidates for outliers: the fifth of the runs that lie farthest from the median. There is at least
/// one candidate if the side has three runs or more.
std::vector<std::size_t> suspects_among(const std::vector<double>& values) {
  std::vector<std::size_t> runs(values.size());
  std::iota(runs.begin(), runs.end(), std::size_t{0});
  const double median = median_of(values);
  std::stable_sort(runs.begin(), runs.end(), [&](std::size_t a, std::size_t b) {
    return std::abs(values[a] - median) > std::abs(values[b] - median);
  });
  runs.resize(values.size() < 3 ? 0 : std::max<std::size_t>(values.size() / 5, 1));
  return runs;
}

class summariser {
public:
  summary operator()(run_values values) {
    const auto is_positive = [](double value) { return value > 0; };
    if (!std::all_of(values[base_side].begin(), values[base_side].end(), is_positive) ||
        !std::all_of(values[new_side].begin(), values[new_side].end(), is_positive)) {
      summary plain = summary_without(values, {});
      plain.is_logarithmic = false;
      return plain;
    }
    for (std::vector<double>& side : values)
      for (double& value : side)
        value = std::log(value);
    return summary_without(values, outliers_in(values));
  }

private:
  /// The noise is estimated without the candidates of both sides, or two cold runs would hide each other.
  /// That underestimates the noise, which is why the threshold is so high.
  both<std::vector<std::size_t>> outliers_in(const run_values& logs) {
    constexpr double least_deviations = 7, least_distance = 0.1;
    const summary rest =
        summary_without(logs, {suspects_among(logs[base_side]), suspects_among(logs[new_side])});
    both<std::vector<std::size_t>> found;
    for (const std::size_t side : {base_side, new_side}) {
      for (const std::size_t run : rest.left_out[side]) {
        const double deviation = std::sqrt(rest.squares / rest.degrees() * (1 + 1 / rest.runs[side]));
        const double distance = std::abs(logs[side][run] - rest.means[side]);
        if (distance > std::max(deviation * least_deviations, least_distance) &&
            distance > deviation * critical_(rest.degrees()))
          found[side].push_back(run);
      }
    }
    return found;
  }

  critical_values critical_{0.002};
};

/// A prior for one quantity's variance, estimated from all the quantities that are judged together.
struct pooled_noise {
  double variance = 0;
  /// The prior's degrees of freedom: many if the quantities' variances are alike, and few if they are not.
  double weight = 0;
};

/// The effective number of independent quantities. A busy machine slows all phases of a run together, and
/// fifty phases then say no more about the noise than one phase does.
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
pooled_noise pool(const std::vector<summary>& family, double least_variance) {
  std::vector<const summary*> members;
  std::vector<double> logs;
  double degrees = 0;
  for (const summary& each : family) {
    if (each.is_logarithmic) {
      members.push_back(&each);
      logs.push_back(std::log(std::max(each.squares / each.degrees(), least_variance)));
      degrees += each.degrees();
    }
  }
  if (members.size() < 3)
    return {};
  degrees /= static_cast<double>(members.size());
  const double centre = mean_of(logs);
  double spread = -trigamma(degrees / 2);
  for (const double each : logs)
    spread += (each - centre) * (each - centre) / static_cast<double>(logs.size() - 1);
  const double alike = 2 * solve_falling(trigamma, spread, 1e-3, 1e6);
  const auto bias = [](double freedom) { return digamma(freedom / 2) - std::log(freedom / 2); };
  return {std::exp(centre - bias(degrees) + bias(alike)),
          std::min(alike, degrees * (independent_members(members) - 1))};
}

judged_change without_verdict(both<double> amounts) {
  judged_change found;
  found.amount = amounts;
  if (amounts[base_side] != 0)
    found.change = found.growth() / std::abs(amounts[base_side]);
  return found;
}

judged_change judge_exactly(const run_values& values, const judging& rules) {
  judged_change found = without_verdict({median_of(values[base_side]), median_of(values[new_side])});
  const bool is_exact = rules.expected == repeatability::exact;
  const double size = std::abs(found.amount[base_side]);
  // A sum of fractions depends, in its last digits, on the order in which the processes were added.
  const bool has_fractions = found.growth() != std::round(found.growth());
  const double reach =
      is_exact ? (has_fractions ? 1e-12 * size : 0) : std::max(nearly_exact_within * size, rules.negligible);
  found.outcome = found.growth() > reach    ? verdict::slower
                  : found.growth() < -reach ? verdict::faster
                                            : verdict::same;
  if (is_exact && found.outcome == verdict::same && found.change)
    found.change = 0;
  if (const double margin = is_exact ? 0 : reach; found.change)
    found.bounds = {*found.change - margin / size, *found.change + margin / size};
  return found;
}

/// `reach` is half the interval's width, on the summary's scale.
void add_verdict(judged_change& found, const summary& each, double reach, const judging& rules) {
  const double size = std::abs(found.amount[base_side]);
  const auto as_amount = [&](double offset) {
    const double difference = each.means[new_side] - each.means[base_side] + offset;
    if (each.is_logarithmic)
      return size * std::expm1(std::min(difference, 20.0));
    return std::min(found.amount[base_side], found.amount[new_side]) >= 0 ? std::max(difference, -size)
                                                                          : difference;
  };
  const double low = as_amount(-reach), high = as_amount(reach);
  if (found.change)
    found.bounds = {low / size, high / size};
  const double negligible = std::max(rules.negligible, 4 * rules.resolution);
  const bool matters = std::abs(found.growth()) >=
                       std::max({10 * least_deviation(rules) * size, negligible, rules.least_flagged});
  if (matters && (low > 0 || high < 0))
    found.outcome = low > 0 ? verdict::slower : verdict::faster;
  else if (std::max(-low, high) <= std::max(same_margin * size, negligible))
    found.outcome = verdict::same;
}

std::vector<judged_change> judge_with_noise(const std::vector<run_values>& family, double risk,
                                            const judging& rules) {
  std::vector<summary> summaries;
  std::vector<judged_change> changes;
  summaries.reserve(family.size());
  changes.reserve(family.size());
  summariser summarise;
  for (const run_values& values : family) {
    const summary& each = summaries.emplace_back(summarise(values));
    changes.push_back(without_verdict(
        each.is_logarithmic ? both<double>{std::exp(each.means[base_side]), std::exp(each.means[new_side])}
                            : each.means));
  }
  if (family.empty() || summaries[0].residuals.size() < 3)
    return changes;

  const double least_variance = std::pow(least_deviation(rules), 2);
  const pooled_noise pooled = pool(summaries, least_variance);
  critical_values critical{risk / static_cast<double>(family.size())};
  for (std::size_t at = 0; at < family.size(); ++at) {
    const summary& each = summaries[at];
    const double weight = each.is_logarithmic ? pooled.weight : 0, degrees = each.degrees() + weight;
    const double step = rules.resolution / (each.is_logarithmic ? changes[at].amount[base_side] : 1);
    const double variance = std::max({(each.squares + weight * pooled.variance) / degrees,
                                      each.is_logarithmic ? least_variance : 0, step * step / 12});
    const double error = std::sqrt(variance * (1 / each.runs[base_side] + 1 / each.runs[new_side]));
    add_verdict(changes[at], each, critical(degrees) * error, rules);
  }
  return changes;
}

} // namespace

bool is_repeated(const run_values& values, const judging& rules) {
  return std::all_of(values.begin(), values.end(), [&rules](const std::vector<double>& side) {
    const auto [least, most] = std::minmax_element(side.begin(), side.end());
    return judge_exactly({{{*least}, {*most}}}, rules).outcome == verdict::same;
  });
}

std::vector<judged_change> judge_together(const std::vector<run_values>& family, double risk,
                                          const judging& rules) {
  if (rules.is_noisy || !std::all_of(family.begin(), family.end(),
                                     [&rules](const run_values& each) { return is_repeated(each, rules); }))
    return judge_with_noise(family, risk, rules);
  std::vector<judged_change> changes;
  changes.reserve(family.size());
  for (const run_values& each : family)
    changes.push_back(judge_exactly(each, rules));
  return changes;
}

both<std::vector<std::size_t>> odd_runs_of(const run_values& values) { return summariser{}(values).left_out; }

std::optional<std::size_t> runs_needed(const run_values& values, double risk, double wanted,
                                       std::size_t most) {
  const summary made = summariser{}(values);
  if (made.degrees() < 1 || !made.is_logarithmic)
    return std::nullopt;
  const double variance = made.squares / made.degrees();
  for (std::size_t runs = std::min(values[base_side].size(), values[new_side].size()) + 1; runs <= most;
       ++runs) {
    const auto count = static_cast<double>(runs);
    if (critical_t(risk, 2 * count - 2) * std::sqrt(variance * 2 / count) <= std::log1p(wanted))
      return runs;
  }
  return std::nullopt;
}

} // namespace phasetrace::cli
