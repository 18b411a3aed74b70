#include "compare.hpp"

#include "comparator.hpp"
#include "import/import.hpp"
#include "jobs.hpp"
#include "noise.hpp"
#include "writers.hpp"

#include <phasetrace/analysis/report/coverage_text.hpp>
#include <phasetrace/analysis/report/where_text.hpp>

#include <set>

namespace phasetrace::cli {
namespace {

std::size_t jobs_failing_on_new_side(const comparison& found) {
  return static_cast<std::size_t>(
      std::count_if(found.jobs_apart.begin(), found.jobs_apart.end(),
                    [](const job_apart& job) { return job.unfinished[new_side] != 0; }));
}

/// A compiler that crashes, and those that the build then never starts, may leave no file at all. 0 unless
/// the jobs that the new side lacks took a noticeable part of the base.
std::size_t jobs_missing_on_new_side(const comparison& found) {
  constexpr double noticeable_share = 0.05;
  std::size_t count = 0;
  double ns = 0;
  for (const job_apart& job : found.jobs_apart) {
    if (!job.is_compared && job.runs[new_side] < job.runs[base_side]) {
      ++count;
      ns += job.ns[base_side];
    }
  }
  return ns > noticeable_share * (ns + found.total.ns[base_side]) ? count : 0;
}

result<diff_input> read_processes(const std::string& path, std::vector<std::string>& warnings) {
  read_options options;
  options.with_totals = false;
  const result<detail::input_listing> listing = detail::find_inputs({path}, true);
  if (!listing)
    return failure{listing.error()};
  result<profile> read = read_some(*listing, options);
  if (!read)
    return failure{read.error()};
  warnings.insert(warnings.end(), read->warnings.begin(), read->warnings.end());
  return diff_input{path, listing->files, std::move(*read)};
}

void add_caveats(const both<diff_input>& inputs, comparison& found) {
  constexpr std::size_t width = 120;
  constexpr both<const char*> labels{"base: ", "new: "};
  for (const std::size_t side : {new_side, base_side}) {
    const profile& all = inputs[side].read;
    found.has_failed_run[side] =
        std::any_of(all.runs.begin(), all.runs.end(), [&all](const detail::run_info& run) {
          return run.last_of_command != detail::no_job && all.jobs[run.last_of_command].has_failed();
        });
    const std::vector<detail::job_or_process> failures = detail::failures_of(all);
    const std::string text = failures.empty() ? "" : detail::describe_whereabouts(failures[0], width, true);
    std::string_view rest = text;
    std::string line{detail::take_item(rest, '\n')};
    line += rest.empty() ? "" : "; " + std::string{detail::trimmed(detail::take_item(rest, '\n'))};
    if (!failures.empty())
      found.caveats.push_back(labels[side] + line +
                              (failures.size() > 1 ? fmt::format("; and {} more", failures.size() - 1) : ""));
  }
  for (const std::size_t side : {new_side, base_side}) {
    found.coverage[side] = detail::coverage_of(inputs[side].read).share();
    if (const std::string text = detail::describe_poor_coverage(inputs[side].read); !text.empty())
      found.caveats.push_back(labels[side] + text);
  }
}

void add_unexplained_change(const both<diff_input>& inputs, comparison& found) {
  constexpr double least_ns = 20e6;
  both<double> cpu_ns{}, unexplained_ns{};
  bool is_poor = false;
  for (const std::size_t side : {base_side, new_side}) {
    const detail::job_coverage covered = detail::coverage_of(inputs[side].read);
    if (!covered.share())
      return;
    is_poor |= covered.is_poor();
    cpu_ns[side] = static_cast<double>(covered.cpu_ns) / static_cast<double>(inputs[side].read.runs.size());
    unexplained_ns[side] = cpu_ns[side] * (1 - *covered.share());
  }
  if (!is_poor)
    return;
  found.caveats.push_back(fmt::format("the jobs' CPU time, in phases or not, went from {} to {} a run, {}",
                                      time_text(cpu_ns[base_side]), time_text(cpu_ns[new_side]),
                                      detail::format_change(cpu_ns[new_side] / cpu_ns[base_side] - 1)));
  if (const double grown_ns = unexplained_ns[new_side] - unexplained_ns[base_side]; grown_ns > least_ns)
    found.unexplained_change = grown_ns / cpu_ns[base_side];
}

bool has_new_failure(const comparison& found) {
  return found.has_failed_run[new_side] && !found.has_failed_run[base_side];
}

result<comparison> compare_runs(const job_plan& plan) {
  if (plan.jobs == 0) {
    comparison nothing;
    nothing.advice.emplace_back("no job with phases finished on both sides, so there is nothing to compare");
    return nothing;
  }
  comparator sums{{plan.runs[base_side].size(), plan.runs[new_side].size()}};
  for (const std::size_t side : {base_side, new_side}) {
    for (std::vector<detail::input_file> files : plan.runs[side]) {
      std::set<std::string> seen; // Each job brings its run's manifest.
      files.erase(std::remove_if(files.begin(), files.end(),
                                 [&seen](const auto& file) { return !seen.insert(file.path).second; }),
                  files.end());
      for (detail::input_file& file : files)
        file.was_named = true; // One that has gone since must not make its run look faster.
      const result<profile> run = read_with_traces({std::move(files), {}}, totals_alone());
      if (!run)
        return failure{run.error()};
      sums.add_run(side, *run);
    }
  }
  return sums.finish();
}

} // namespace

result<comparison> compare_paths(const std::string& base_path, const std::string& new_path) {
  std::vector<std::string> warnings;
  both<diff_input> inputs;
  for (const std::size_t side : {base_side, new_side}) {
    result<diff_input> read = read_processes(side == base_side ? base_path : new_path, warnings);
    if (!read)
      return failure{read.error()};
    inputs[side] = std::move(*read);
  }
  job_plan plan = plan_jobs(inputs);
  result<comparison> found = compare_runs(plan);
  if (!found)
    return found;
  add_caveats(inputs, *found);
  add_unexplained_change(inputs, *found);
  found->jobs = plan.jobs;
  found->jobs_apart = std::move(plan.apart);
  found->warnings = std::move(warnings);
  found->warnings.insert(found->warnings.end(), plan.warnings.begin(), plan.warnings.end());
  if (const std::size_t failing = jobs_failing_on_new_side(*found);
      failing != 0 && found->outcome != verdict::slower) {
    found->outcome = verdict::inconclusive;
    found->advice.insert(found->advice.begin(),
                         detail::counted(failing, "job", "jobs") +
                             " of the new side did not finish; fix that, and record it again");
  } else if (const std::size_t missing = jobs_missing_on_new_side(*found)) {
    found->outcome = found->outcome == verdict::faster ? verdict::inconclusive : found->outcome;
    found->advice.insert(found->advice.begin(), "the new side lacks " +
                                                    detail::counted(missing, "job", "jobs") +
                                                    " of the base; did its build stop early?");
  } else if (has_new_failure(*found) && found->outcome != verdict::slower) {
    found->outcome = verdict::inconclusive;
    found->advice.insert(found->advice.begin(),
                         "the new side's command failed; fix that, and record it again");
  } else if (found->unexplained_change > same_margin && found->outcome != verdict::slower) {
    found->outcome = verdict::inconclusive;
    found->advice.insert(found->advice.begin(),
                         "the CPU time outside phases has grown, and only phases are compared");
  }
  return found;
}

gate check_gate(const comparison& found, double limit) {
  const std::optional<interval>& bounds = found.total.bounds;
  if (bounds && bounds->low > limit)
    return gate::failed;
  return bounds && bounds->high <= limit && !has_new_failure(found) && found.unexplained_change <= limit &&
                 jobs_failing_on_new_side(found) + jobs_missing_on_new_side(found) == 0
             ? gate::passed
             : gate::undecided;
}

} // namespace phasetrace::cli
