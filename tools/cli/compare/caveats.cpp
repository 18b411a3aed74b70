#include "caveats.hpp"

#include "noise.hpp"
#include "statistics.hpp"
#include "writers.hpp"

#include <phasetrace/analysis/report/coverage_text.hpp>
#include <phasetrace/analysis/report/where_text.hpp>
#include <phasetrace/format/compile_names.hpp>

namespace phasetrace::cli {
namespace {

using detail::counted;

constexpr both<const char*> side_labels{"base: ", "new: "};

bool has_failed_run(const profile& all) {
  return std::any_of(all.runs.begin(), all.runs.end(), [&all](const detail::run_info& run) {
    return run.last_of_command != detail::no_job && all.jobs[run.last_of_command].has_failed();
  });
}

/// Whether `phasetrace run` saw every command exit with status 0.
bool is_known_to_have_succeeded(const profile& all) {
  return !all.runs.empty() &&
         std::all_of(all.runs.begin(), all.runs.end(), [&all](const detail::run_info& run) {
           return run.last_of_command != detail::no_job && all.jobs[run.last_of_command].exit_status == 0;
         });
}

/// A compiler that crashes may leave no file at all, and neither do the compilers that the build then never
/// starts. Returns the number of jobs that the new side lacks, or 0 if they took no noticeable share of the
/// base's time.
std::size_t jobs_missing_on_new_side(const comparison& found) {
  constexpr double noticeable_share = 0.05;
  std::size_t count = 0;
  double missing_ns = 0, whole_ns = found.total_ns[base_side];
  for (const job_apart& job : found.jobs_apart) {
    if (job.fate != job_fate::died && job.runs[new_side] < job.runs[base_side]) {
      ++count;
      missing_ns += job.ns[base_side];
      whole_ns += job.is_compared ? 0 : job.ns[base_side];
    }
  }
  return missing_ns > noticeable_share * whole_ns ? count : 0;
}

void add_failures(const both<diff_input>& inputs, comparison& found) {
  constexpr std::size_t width = 120;
  for (const std::size_t side : {new_side, base_side}) {
    const std::vector<detail::job_or_process> failures = detail::failures_of(inputs[side].read);
    if (failures.empty())
      continue;
    const std::string text = detail::describe_whereabouts(failures[0], width, true);
    std::string_view rest = text;
    std::string line{detail::take_item(rest, '\n')};
    line += rest.empty() ? "" : "; " + std::string{detail::trimmed(detail::take_item(rest, '\n'))};
    found.caveats.push_back(side_labels[side] + line +
                            (failures.size() > 1 ? fmt::format("; and {} more", failures.size() - 1) : ""));
  }
}

void add_coverage(const both<diff_input>& inputs, comparison& found) {
  constexpr double least_ns = 20e6;
  both<double> cpu_ns{}, unexplained_ns{};
  bool is_poor = false;
  for (const std::size_t side : {new_side, base_side}) {
    const profile& all = inputs[side].read;
    const detail::job_coverage covered = detail::coverage_of(all);
    found.coverage[side] = covered.share();
    if (!covered.share())
      continue;
    if (covered.is_poor())
      found.caveats.push_back(side_labels[side] + detail::describe_poor_coverage(all));
    is_poor |= covered.is_poor();
    cpu_ns[side] = static_cast<double>(covered.cpu_ns) / static_cast<double>(all.runs.size());
    unexplained_ns[side] = cpu_ns[side] * (1 - *covered.share());
  }
  if (!is_poor || !found.coverage[base_side] || !found.coverage[new_side])
    return;
  // CPU time is noisy, and must not make a gate on another measure noisy too.
  const bool is_time = found.by.kind() == detail::quantity::time;
  if (is_time || cpu_ns[new_side] > 1.25 * cpu_ns[base_side])
    found.caveats.push_back(fmt::format("the jobs' CPU time, in phases or not, went from {} to {} a run, {}",
                                        time_text(cpu_ns[base_side]), time_text(cpu_ns[new_side]),
                                        detail::format_change(cpu_ns[new_side] / cpu_ns[base_side] - 1)));
  if (const double grown_ns = unexplained_ns[new_side] - unexplained_ns[base_side];
      grown_ns > least_ns && is_time)
    found.unexplained_change = grown_ns / cpu_ns[base_side];
}

void withhold_good_news(comparison& found) {
  found.outcome = found.outcome == verdict::slower ? verdict::slower : verdict::inconclusive;
}

/// For when one side lacks the measure entirely, so that every change would be from 0 or to 0.
void forget_changes(comparison& found) {
  for (std::vector<row_change>* rows :
       {&found.phases, &found.subjects, &found.headers, &found.templates, &found.files, &found.functions})
    rows->clear();
  found.tree.clear();
  found.phases_by_verdict = {};
  found.total = {found.total.amount, {}, {}};
  found.outcome = verdict::inconclusive;
}

void add_doubts_about_jobs(const both<diff_input>& inputs, comparison& found) {
  const auto failing = static_cast<std::size_t>(
      std::count_if(found.jobs_apart.begin(), found.jobs_apart.end(),
                    [](const job_apart& job) { return job.unfinished[new_side] != 0; }));
  if (failing != 0) {
    found.doubts.push_back(counted(failing, "job", "jobs") +
                           " of the new side did not finish; fix that, and record it again");
    withhold_good_news(found);
  } else if (has_failed_run(inputs[new_side].read) && !has_failed_run(inputs[base_side].read)) {
    found.doubts.emplace_back("the new side's command failed; fix that, and record it again");
    withhold_good_news(found);
  }
  const std::size_t missing = failing == 0 ? jobs_missing_on_new_side(found) : 0;
  if (missing != 0 && !(found.counts_all_jobs && is_known_to_have_succeeded(inputs[new_side].read))) {
    found.doubts.push_back("the new side lacks " + counted(missing, "job", "jobs") +
                           " of the base; did its build stop early?");
    found.outcome = found.outcome == verdict::faster ? verdict::inconclusive : found.outcome;
  }
  if (found.jobs == 0)
    found.doubts.emplace_back("no job with phases finished on both sides, so there is nothing to compare");
}

std::string describe_better(const measure& better) {
  const char* merit = better.name() == detail::compile_names::source_bytes ? "exact for what is included"
                      : better.repeats() == repeatability::exact           ? "exact"
                      : better.repeats() == repeatability::nearly_exact    ? "nearly exact"
                                                                           : "less noisy";
  return fmt::format("the recordings also hold {0}, which is {1}: use --metric {0}", better.name(), merit);
}

/// Advice on how to settle a change that the noise hides.
std::string remedy_for(const comparison& found) {
  const bool has_one_run = found.runs[base_side] + found.runs[new_side] < 3;
  if (found.better && found.better->covers_all_phases() &&
      (!has_one_run || found.better->repeats() != repeatability::noisy))
    return describe_better(*found.better);
  if (has_one_run)
    return "one run a side cannot show the noise; repeat each side five times, or use an exact --metric";
  if (found.runs_needed)
    return fmt::format("about {} runs a side, or a quieter machine, should settle it", *found.runs_needed);
  if (found.by.is_wall())
    return "more runs will hardly settle it; record with run --cpu-time, and use --metric cpu_ns";
  return found.by.name() == detail::cpu_time_metric
             ? "use an exact measure: instructions from run --instructions, or blocks from "
               "phasetrace::block_counter"
             : "more runs may settle it";
}

void add_advice(comparison& found) {
  std::vector<std::string>& advice = found.advice = found.doubts;
  if (found.unexplained_change > same_margin && found.outcome != verdict::slower) {
    withhold_good_news(found);
    advice.emplace_back("the work outside phases has grown, and only phases are compared");
  }
  if (found.jobs == 0)
    return;
  if (found.is_noisy && found.by.repeats() != repeatability::noisy && !found.is_thinned)
    advice.emplace_back(
        "this measure is not exact here: it differs between runs of one side, and is tested as noisy");
  const auto is_left_out = [](const job_apart& job) {
    return job.fate == job_fate::added && !job.is_compared;
  };
  if (const auto added = std::count_if(found.jobs_apart.begin(), found.jobs_apart.end(), is_left_out))
    advice.push_back("the total leaves out " +
                     counted(static_cast<std::uint64_t>(added), "added job", "added jobs") +
                     "; --all-jobs counts them");
  found.remedy = found.is_noisy ? remedy_for(found) : "";
  if (found.total.outcome == verdict::inconclusive && found.is_noisy)
    advice.push_back((found.total.bounds ? "the noise hides the total's change; " : "") + found.remedy);
  if (found.better &&
      (advice.empty() || advice.back().find(describe_better(*found.better)) == std::string::npos))
    advice.push_back(describe_better(*found.better));
  if (std::any_of(found.phases.begin(), found.phases.end(),
                  [](const row_change& row) { return row.is_relative; }))
    advice.emplace_back(
        "[relative] marks a phase that moved against the others, which are taken to be unchanged");
  if (found.is_thinned)
    advice.emplace_back(
        "clang left out short events, so time may only seem to move between a phase and its parent; "
        "-ftime-trace-granularity=0 keeps all");
}

} // namespace

void run_contents::add_run(std::size_t side, const profile& run) {
  measures_[side].emplace_back().add(run);
  outside_phases_[side].push_back(amount_outside_phases(run, by_));
  if (unmeasured_[side].empty())
    unmeasured_[side] = describe_unmeasured(run, by_);
  for (const char* reason :
       {"attribute_limit", "no_memory", "write_failed", "uncounted_work", "damaged_parts"})
    if (!by_.is_wall() && run.dropped.count(reason) != 0)
      losses_[side].insert(reason);
}

std::optional<measure> run_contents::better_measure() const {
  if (!by_.is_wall() && by_.name() != detail::cpu_time_metric)
    return std::nullopt;
  for (const std::string_view name : {detail::blocks_metric, detail::instructions_metric,
                                      detail::cpu_time_metric, detail::compile_names::source_bytes}) {
    const auto all_have = [wanted = measure{name}](const std::vector<measure_list>& runs) {
      return !runs.empty() &&
             std::all_of(runs.begin(), runs.end(), [&](const measure_list& run) { return run.has(wanted); });
    };
    if (name != by_.name() && all_have(measures_[base_side]) && all_have(measures_[new_side]))
      return measure{name};
  }
  return std::nullopt;
}

void run_contents::add_gaps(comparison& found) const {
  if (found.jobs == 0)
    return;
  // The cost outside phases is not in the total, because it may differ between runs: a pool's threads wait
  // for work there.
  const both<double> outside{median_of(outside_phases_[base_side]), median_of(outside_phases_[new_side])};
  if (const double grown = outside[new_side] - outside[base_side]; grown > 0) {
    found.unexplained_change =
        grown / std::max(std::abs(found.total.amount[base_side] + outside[base_side]), 1.0);
    if (found.unexplained_change > 0.001)
      found.caveats.push_back(fmt::format("outside any phase, {} went from {} to {}",
                                          detail::printable(by_.name()), by_.format(outside[base_side]),
                                          by_.format(outside[new_side])));
  }
  for (const std::size_t side : {new_side, base_side}) {
    const std::vector<measure_list>& runs = measures_[side];
    const auto lacking = static_cast<std::size_t>(
        std::count_if(runs.begin(), runs.end(), [this](const measure_list& run) { return !run.has(by_); }));
    if (lacking != 0)
      found.caveats.push_back(fmt::format("{}{} of {} {} no {}", side_labels[side], lacking,
                                          counted(runs.size(), "run", "runs"), lacking == 1 ? "has" : "have",
                                          detail::printable(by_.name())));
    else if (!unmeasured_[side].empty())
      found.caveats.push_back(side_labels[side] + unmeasured_[side]);
    for (const std::string& reason : losses_[side])
      found.caveats.push_back(fmt::format("{}the figures may be too low, since some work was dropped ({})",
                                          side_labels[side], reason));
    // A counter that was never reached counts as 0. But a built-in measure that was not turned on is unknown.
    const bool is_unknown = lacking != 0 && (by_.is_built_in() || side == new_side);
    const bool has_gap_alone = !unmeasured_[side].empty() && unmeasured_[base_side + new_side - side].empty();
    if (!is_unknown && !has_gap_alone && losses_[side].empty())
      continue;
    found.doubts.push_back(
        fmt::format("the {} side was not measured in full", side == base_side ? "base" : "new"));
    found.outcome =
        side == new_side && found.outcome == verdict::slower ? verdict::slower : verdict::inconclusive;
    found.is_base_incomplete |= side == base_side;
    if (is_unknown && lacking == runs.size())
      forget_changes(found);
  }
}

void qualify(comparison& found, const both<diff_input>& inputs, const run_contents& contents) {
  add_failures(inputs, found);
  add_coverage(inputs, found);
  add_doubts_about_jobs(inputs, found);
  contents.add_gaps(found);
  found.better = contents.better_measure();
  add_advice(found);
}

} // namespace phasetrace::cli
