#include "job_names.hpp"

#include "import/builds.hpp"

#include <phasetrace/analysis/report/command_names.hpp>

#include <algorithm>

namespace phasetrace::cli {
namespace {

using detail::file_name_of, detail::starts_with;

/// How much of a command goes into its job's name. Options never do, because they are often what is being
/// compared.
enum class precision { files, operands, folder };

job_name name_of_recording(const process_info& process, precision wanted) {
  const std::vector<std::string>& words = process.command;
  job_name name{words.empty() ? process.session_name : std::string{file_name_of(words[0])}, {}};
  for (const std::string& word : detail::operands_of(words))
    if (wanted != precision::files || detail::looks_like_file(word, words))
      name.inputs.push_back(word);
  if (wanted == precision::folder)
    name.inputs.push_back("in " + process.working_folder);
  return name;
}

class trace_namer {
public:
  explicit trace_namer(const diff_input& input) : top_{input.path} {
    std::set<std::string> json, traces;
    for (const detail::input_file& file : input.files)
      if (file.kind == detail::input_kind::json)
        json.insert(file.path);
    for (const process_info& process : input.read.processes)
      if (json.count(process.path) != 0)
        traces.insert(process.path);
    run_folders_ = find_run_folders({traces.begin(), traces.end()});
    traces_ = std::move(traces);
  }

  /// Returns `nullopt` for a recording.
  std::optional<job_name> name_of(const process_info& process) const {
    const std::string& path = process.path;
    if (traces_.count(path) == 0)
      return std::nullopt;
    if (const auto folder = run_folders_.find(path); folder != run_folders_.end())
      return job_name{{}, {path.substr(folder->second.size())}};
    const std::string_view file = file_name_of(path);
    const std::string folder =
        path == top_
            ? ""
            : path.substr(0, path.size() - file.size()).substr(top_.size() + (top_.back() == '/' ? 0 : 1));
    // A trace that clang did not write is a whole run, so trace-1.json and trace-2.json are two runs of one
    // job.
    return job_name{{}, {folder + (process.run_id == path ? without_digits(file) : std::string{file})}};
  }

private:
  std::string top_;
  std::set<std::string> traces_;
  std::map<std::string, std::string> run_folders_;
};

/// For each name at the lowest precision, chooses the lowest precision that distinguishes the most processes
/// within a run.
std::map<job_name, precision> precisions_for(const both<std::vector<const process_info*>>& recordings) {
  using runs_and_names = std::set<std::tuple<std::size_t, std::string_view, job_name>>;
  std::map<job_name, std::map<precision, runs_and_names>> seen;
  for (const std::size_t side : {base_side, new_side})
    for (const process_info* process : recordings[side])
      for (const precision each : {precision::files, precision::operands, precision::folder})
        seen[name_of_recording(*process, precision::files)][each].emplace(side, process->run_id,
                                                                          name_of_recording(*process, each));
  std::map<job_name, precision> chosen;
  for (const auto& [name, by_precision] : seen)
    chosen[name] =
        std::max_element(by_precision.begin(), by_precision.end(), [](const auto& a, const auto& b) {
          return a.second.size() < b.second.size();
        })->first;
  return chosen;
}

} // namespace

std::string job_name::text() const {
  std::string joined = program;
  for (const std::string& input : inputs)
    joined.append(joined.empty() ? "" : " ").append(input);
  return joined;
}

both<std::vector<job_name>> name_jobs(const both<diff_input>& inputs) {
  const both<trace_namer> traces{trace_namer{inputs[base_side]}, trace_namer{inputs[new_side]}};
  both<std::vector<const process_info*>> recordings;
  for (const std::size_t side : {base_side, new_side})
    for (const process_info& process : inputs[side].read.processes)
      if (!traces[side].name_of(process))
        recordings[side].push_back(&process);
  const std::map<job_name, precision> precisions = precisions_for(recordings);
  both<std::vector<job_name>> names;
  for (const std::size_t side : {base_side, new_side}) {
    for (const process_info& process : inputs[side].read.processes) {
      const std::optional<job_name> traced = traces[side].name_of(process);
      names[side].push_back(
          traced ? *traced
                 : name_of_recording(process, precisions.at(name_of_recording(process, precision::files))));
    }
  }
  return names;
}

} // namespace phasetrace::cli
