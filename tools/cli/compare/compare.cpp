#include "compare.hpp"

#include "caveats.hpp"
#include "comparator.hpp"
#include "import/header_paths.hpp"
#include "import/import.hpp"
#include "jobs.hpp"

#include <fmt/format.h>

#include <set>

namespace phasetrace::cli {
namespace {

result<diff_input> read_processes(const std::string& path, const input_options& chosen,
                                  std::vector<std::string>& warnings) {
  read_options options;
  options.with_totals = false;
  const result<input_set> inputs = list_inputs({path}, chosen);
  if (!inputs)
    return failure{inputs.error()};
  result<profile> read = read_some(*inputs, options);
  if (!read)
    return failure{read.error()};
  warnings.insert(warnings.end(), read->warnings.begin(), read->warnings.end());
  for (const std::string& note : inputs->notes)
    warnings.push_back(fmt::format("{}: {}", path, note));
  return diff_input{path, inputs->listing.files, std::move(*read), chosen};
}

result<profile> read_run(std::vector<detail::input_file> files, const input_options& chosen,
                         const job_plan& plan, const measure& by) {
  std::set<std::string> seen; // Each job lists its run's manifest, so remove the duplicates.
  files.erase(std::remove_if(files.begin(), files.end(),
                             [&seen](const auto& file) { return !seen.insert(file.path).second; }),
              files.end());
  for (detail::input_file& file : files)
    // Fail if a file has been deleted since it was listed, or its run would look faster.
    file.was_named = true;
  result<profile> run = read_with_traces({{std::move(files), {}}, chosen}, totals_alone(), by);
  if (!run)
    return run;
  // A trace's path differs from run to run.
  const auto name_after_job = [&plan](std::string_view& name) {
    if (const auto found = plan.job_of_file.find(name); found != plan.job_of_file.end())
      name = found->second;
  };
  for (compiled_file& file : run->build.files)
    name_after_job(file.name);
  for (header_row& header : run->build.headers)
    for (include_chain& chain : header.chains)
      name_after_job(chain.example_file);
  return run;
}

result<comparison> compare_runs(both<diff_input>& inputs, const job_plan& plan, const measure& by,
                                measure_list& seen) {
  comparator sums{{plan.runs[base_side].size(), plan.runs[new_side].size()}, by};
  run_contents contents{by};
  for (const std::size_t side : {base_side, new_side}) {
    for (const std::vector<detail::input_file>& files : plan.runs[side]) {
      result<profile> run = read_run(files, inputs[side].options, plan, by);
      if (!run)
        return failure{run.error()};
      // Headers that were found on one side and not on the other would seem to be added and removed.
      const auto doubt =
          std::find_if(run->warnings.begin(), run->warnings.end(),
                       [](const std::string& each) { return detail::ends_with(each, header_doubt_ending); });
      if (doubt != run->warnings.end() && !inputs[side].options.takes_headers_as_spelled) {
        for (diff_input& each : inputs)
          each.options.takes_headers_as_spelled = true;
        result<comparison> again = compare_runs(inputs, plan, by, seen);
        if (again)
          again->warnings.push_back(*doubt);
        return again;
      }
      seen.add(*run);
      contents.add_run(side, *run);
      sums.add_run(side, std::move(*run));
    }
  }
  comparison found = plan.jobs != 0 ? sums.finish() : comparison{};
  found.by = by;
  found.counts_all_jobs = plan.counts_all_jobs;
  found.jobs = plan.jobs;
  found.jobs_apart = plan.apart;
  qualify(found, inputs, contents);
  return found;
}

} // namespace

result<std::vector<comparison>> compare_paths(const both<std::string>& paths,
                                              const compare_options& options) {
  std::vector<std::string> warnings;
  both<diff_input> inputs;
  for (const std::size_t side : {base_side, new_side}) {
    result<diff_input> read = read_processes(paths[side], options.reading, warnings);
    if (!read)
      return failure{read.error()};
    inputs[side] = std::move(*read);
  }
  const job_plan plan = plan_jobs(inputs, options.counts_all_jobs);
  measure_list recorded;
  const auto compare = [&](const measure& by, measure_list& seen) {
    result<comparison> compared = compare_runs(inputs, plan, by, seen);
    recorded = seen;
    return compared;
  };
  // With no job to compare, report that, and not a missing measure.
  measure_list unused;
  result<comparison> found =
      plan.jobs != 0 ? read_in_measure(options.metric, compare) : compare(measure{options.metric}, unused);
  if (!found)
    return failure{found.error()};
  warnings.insert(warnings.end(), found->warnings.begin(), found->warnings.end());
  warnings.insert(warnings.end(), plan.warnings.begin(), plan.warnings.end());
  std::vector<comparison> all;
  all.push_back(std::move(*found));
  constexpr std::size_t most_measures = 8;
  for (const measure& other :
       options.in_all_measures&& plan.jobs != 0 ? recorded.first(most_measures) : std::vector<measure>{}) {
    if (other.name() == all[0].by.name())
      continue;
    if (found = compare_runs(inputs, plan, other, unused); !found)
      return failure{found.error()};
    all.push_back(std::move(*found));
  }
  for (comparison& each : all)
    each.warnings = warnings;
  return all;
}

} // namespace phasetrace::cli
