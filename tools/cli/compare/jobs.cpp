#include "jobs.hpp"

#include "job_names.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace phasetrace::cli {
namespace {

/// Ordered from best to worst. If a program always leaves by `_exit`, or by `exit` inside a phase, that
/// counts as its normal ending.
enum class ending { clean, outside_phases, inside_phases, failed, cut_off };

ending ending_of(const process_info& process, const detail::job_info* job, bool is_trace) {
  if (job != nullptr && (job->signal || job->is_timed_out))
    return ending::cut_off;
  if (process.exit_status.value_or(0) != 0)
    return ending::failed;
  if (process.state == process_state::finished)
    return !detail::has_anything_open(process) ? ending::clean : ending::inside_phases;
  return process.state == process_state::died && !detail::has_anything_open(process) && !is_trace
             ? ending::outside_phases
             : ending::cut_off;
}

/// A job in one run.
struct attempt {
  std::map<std::string_view, const detail::input_file*> files;
  std::string_view run_id;
  ending end = ending::clean;
  int exit_status = 0;
  double ns = 0;
};

struct job {
  std::string name;
  both<std::vector<attempt>> attempts;
  both<std::size_t> unfinished{};
};

using attempts_by_name = std::map<job_name, std::vector<attempt>>;

attempts_by_name attempts_in(const diff_input& input, const std::vector<job_name>& names) {
  std::map<std::string_view, const detail::input_file*> files;
  for (const detail::input_file& file : input.files)
    files[file.path] = &file;
  std::map<std::string_view, const detail::input_file*> manifests;
  for (const detail::run_info& run : input.read.runs)
    manifests[run.id] = files.at(run.path);
  attempts_by_name found;
  std::map<std::pair<const void*, std::string_view>, std::size_t> places;
  for (std::size_t at = 0; at < names.size(); ++at) {
    const process_info& process = input.read.processes[at];
    std::vector<attempt>& attempts = found[names[at]];
    const std::size_t place = places.try_emplace({&attempts, process.run_id}, attempts.size()).first->second;
    attempts.resize(std::max(attempts.size(), place + 1));
    const detail::input_file* file = files.at(process.path);
    attempts[place].files[process.path] = file;
    attempts[place].run_id = process.run_id;
    if (const auto manifest = manifests.find(process.run_id); manifest != manifests.end())
      attempts[place].files[manifest->second->path] = manifest->second;
    attempts[place].end =
        std::max(attempts[place].end, ending_of(process, detail::own_job(input.read, process),
                                                file->kind == detail::input_kind::json));
    attempts[place].exit_status = std::max(attempts[place].exit_status, process.exit_status.value_or(0));
    attempts[place].ns += static_cast<double>(process.duration_ns);
  }
  return found;
}

/// Moves from `sides` to `jobs` each pair of jobs whose key occurs exactly once on each side.
template <class KeyOf>
void match_by(KeyOf key_of, both<attempts_by_name>& sides, std::vector<job>& jobs) {
  std::map<job_name, both<std::vector<attempts_by_name::iterator>>> by_key;
  for (const std::size_t side : {base_side, new_side})
    for (auto each = sides[side].begin(); each != sides[side].end(); ++each)
      by_key[key_of(each->first)][side].push_back(each);
  for (const auto& [key, found] : by_key) {
    if (found[base_side].size() != 1 || found[new_side].size() != 1)
      continue;
    job& matched = jobs.emplace_back();
    matched.name = found[new_side][0]->first.text();
    for (const std::size_t side : {base_side, new_side})
      matched.attempts[side] = std::move(sides[side].extract(found[side][0]).mapped());
  }
}

/// The two sides may use compilers with different names, and checkouts in different folders.
std::vector<job> match_jobs(both<attempts_by_name> sides, std::vector<std::string>& warnings) {
  const bool is_one_each = sides[base_side].size() == 1 && sides[new_side].size() == 1;
  std::vector<job> jobs;
  match_by([](const job_name& name) { return name; }, sides, jobs);
  for (const std::size_t parts : {SIZE_MAX, std::size_t{3}, std::size_t{2}, std::size_t{1}}) {
    const auto ends_of_inputs = [parts](const job_name& name) {
      job_name key{name.inputs.empty() ? name.program : "", name.inputs};
      for (std::string& input : key.inputs)
        while (static_cast<std::size_t>(std::count(input.begin(), input.end(), '/')) >= parts)
          input.erase(0, input.find('/') + 1);
      return key;
    };
    match_by(ends_of_inputs, sides, jobs);
  }
  if (is_one_each && jobs.empty()) {
    const job_name &before = sides[base_side].begin()->first, &after = sides[new_side].begin()->first;
    if (!before.program.empty() && before.inputs != after.inputs)
      warnings.push_back("comparing \"" + before.text() + "\" with \"" + after.text() +
                         "\", the only job on each side");
    match_by([](const job_name&) { return job_name{}; }, sides, jobs);
  }
  for (const std::size_t side : {base_side, new_side}) {
    for (auto& [name, attempts] : sides[side]) {
      jobs.push_back({name.text(), {}, {}});
      jobs.back().attempts[side] = std::move(attempts);
    }
  }
  return jobs;
}

void drop_unfinished(job& each) {
  std::set<ending> endings;
  std::set<int> statuses;
  for (const std::vector<attempt>& side : each.attempts)
    for (const attempt& one : side) {
      endings.insert(one.end);
      statuses.insert(one.exit_status);
    }
  // Failing counts as the job's normal ending only if the base fails with the same status.
  const bool is_new_error =
      *endings.begin() == ending::failed && (statuses.size() > 1 || each.attempts[base_side].empty());
  if (endings.size() == 1 && *endings.begin() != ending::cut_off && !is_new_error)
    return;
  const ending usual = std::min(*endings.begin(), ending::inside_phases);
  for (const std::size_t side : {base_side, new_side}) {
    std::vector<attempt>& attempts = each.attempts[side];
    const auto kept = std::remove_if(attempts.begin(), attempts.end(),
                                     [usual](const attempt& one) { return one.end != usual; });
    each.unfinished[side] = static_cast<std::size_t>(attempts.end() - kept);
    attempts.erase(kept, attempts.end());
  }
}

bool is_on_both_sides(const job& each) {
  return !each.attempts[base_side].empty() && !each.attempts[new_side].empty();
}

/// For each side, the median number of runs of the jobs that both sides have. If there is no such job, it
/// uses the side's own jobs.
both<std::size_t> usual_runs(const std::vector<job>& jobs) {
  const bool has_common_job = std::any_of(jobs.begin(), jobs.end(), is_on_both_sides);
  both<std::size_t> usual{};
  for (const std::size_t side : {base_side, new_side}) {
    std::vector<std::size_t> counts;
    for (const job& each : jobs)
      if (has_common_job ? is_on_both_sides(each) : !each.attempts[side].empty())
        counts.push_back(each.attempts[side].size());
    std::sort(counts.begin(), counts.end());
    usual[side] = counts.empty() ? 0 : counts[(counts.size() - 1) / 2];
  }
  return usual;
}

job_apart describe(const job& each, bool is_compared) {
  job_apart row{each.name, job_fate::too_few_runs, {}, each.unfinished, {}, is_compared};
  for (const std::size_t side : {base_side, new_side}) {
    row.runs[side] = each.attempts[side].size() + each.unfinished[side];
    for (const attempt& one : each.attempts[side])
      row.ns[side] += one.ns / static_cast<double>(each.attempts[side].size());
  }
  if (each.unfinished != both<std::size_t>{})
    row.fate = job_fate::died;
  else if (!is_on_both_sides(each))
    row.fate = row.runs[base_side] == 0 ? job_fate::added : job_fate::removed;
  return row;
}

/// A job that has more runs than usual contributes its latest runs. A job that has fewer joins the runs with
/// the same run ids, or else the latest runs.
void add_to_runs(const job& each, both<std::map<std::string_view, std::size_t>>& places, job_plan& plan) {
  ++plan.jobs;
  for (const std::size_t side : {base_side, new_side}) {
    const std::vector<attempt>& attempts = each.attempts[side];
    const std::size_t runs = plan.runs[side].size();
    for (std::size_t back = 1; back <= std::min(runs, attempts.size()); ++back) {
      const attempt& one = attempts[attempts.size() - back];
      const std::size_t known = places[side].try_emplace(one.run_id, runs - back).first->second;
      for (const auto& [path, file] : one.files) {
        plan.runs[side][attempts.size() < runs ? known : runs - back].push_back(*file);
        plan.job_of_file[file->path] = each.name;
      }
    }
  }
}

} // namespace

job_plan plan_jobs(const both<diff_input>& inputs, bool counts_all_jobs) {
  const both<std::vector<job_name>> names = name_jobs(inputs);
  job_plan plan;
  plan.counts_all_jobs = counts_all_jobs;
  std::vector<job> jobs = match_jobs(
      {attempts_in(inputs[base_side], names[base_side]), attempts_in(inputs[new_side], names[new_side])},
      plan.warnings);
  std::for_each(jobs.begin(), jobs.end(), drop_unfinished);
  const both<std::size_t> runs = usual_runs(jobs);
  const auto is_in_all_runs = [&runs](const job& each) {
    return is_on_both_sides(each) && each.attempts[base_side].size() >= runs[base_side] &&
           each.attempts[new_side].size() >= runs[new_side];
  };
  const bool takes_others = counts_all_jobs && runs[base_side] != 0 && runs[new_side] != 0;
  std::stable_partition(jobs.begin(), jobs.end(), is_in_all_runs);
  both<std::map<std::string_view, std::size_t>> places;
  for (const job& each : jobs) {
    const bool has_died = each.unfinished != both<std::size_t>{};
    const bool is_compared = is_in_all_runs(each) || (takes_others && each.unfinished[new_side] == 0 &&
                                                      (!has_died || !each.attempts[new_side].empty()));
    if (!is_in_all_runs(each) || has_died)
      plan.apart.push_back(describe(each, is_compared));
    if (!is_compared)
      continue;
    plan.runs[base_side].resize(runs[base_side]);
    plan.runs[new_side].resize(runs[new_side]);
    add_to_runs(each, places, plan);
  }
  std::sort(plan.apart.begin(), plan.apart.end(), [](const job_apart& a, const job_apart& b) {
    return std::pair{a.fate != job_fate::died, a.name} < std::pair{b.fate != job_fate::died, b.name};
  });
  return plan;
}

} // namespace phasetrace::cli
