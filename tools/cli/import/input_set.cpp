#include "input_set.hpp"

#include "builds.hpp"
#include "import.hpp"
#include "trace.hpp"

#include <phasetrace/support/figures.hpp>

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

namespace phasetrace::cli {
namespace {

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return path == "-" || std::filesystem::is_fifo(path, ignored);
}

/// A pipe can be read only once, and most answers read their input again. So it is copied to a file in
/// memory, which lasts as long as the process. Returns a path to that.
result<std::string> copy_of_stream(const std::string& path) {
  namespace os = detail::os;
  static std::map<std::string, os::file> copies;
  const auto [copy, is_new] = copies.try_emplace(path, os::file::in_memory());
  std::string copy_path = fmt::format("/proc/self/fd/{}", copy->second.descriptor());
  if (!is_new)
    return copy_path;
  if (path == "-" && os::is_terminal(0))
    return failure{"-: standard input is a terminal; pipe a trace or a recording into it"};
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened{
      path != "-" ? std::fopen(path.c_str(), "rbe") : nullptr, std::fclose};
  std::FILE* const stream = path != "-" ? opened.get() : stdin;
  int error = stream == nullptr ? errno : copy->second.error();
  std::vector<char> block(std::size_t{1} << 16U);
  for (std::uint64_t size = 0; error == 0 && std::feof(stream) == 0;) {
    const std::size_t got = std::fread(block.data(), 1, block.size(), stream);
    error = std::ferror(stream) != 0 ? errno : copy->second.write_at(size, block.data(), got);
    if ((size += got) > trace_limits::file_size)
      return failure{
          fmt::format("{}: it is over the limit of {} MiB for a pipe", path, trace_limits::file_size >> 20U)};
  }
  if (error != 0)
    return failure{path + ": " + std::string{os::describe_error(error)}};
  return copy_path;
}

/// Traces have no run id, so the reader should know how many were taken for older ones.
void note_earlier_traces(const profile& all, input_set& inputs) {
  std::size_t earlier = 0, traces = 0;
  std::int64_t last_end_ns = 0, start_ns = INT64_MAX;
  for (const process_info& each : all.processes) {
    if (!detail::is_trace_name(detail::lower_case(each.path)) || each.run_id == each.path)
      continue;
    ++traces;
    earlier += each.run_id != inputs.only_run ? 1U : 0U;
    if (each.run_id == inputs.only_run)
      start_ns = std::min(start_ns, each.start_ns);
    else
      last_end_ns = std::max(last_end_ns, each.start_ns + each.duration_ns);
  }
  if (earlier != 0)
    inputs.notes.push_back(fmt::format("--latest leaves out {} of the {} traces{}", earlier, traces,
                                       earlier == traces || start_ns < last_end_ns
                                           ? ""
                                           : fmt::format(", which had ended {} before the others began",
                                                         detail::time_text(start_ns - last_end_ns).view())));
}

status keep_latest(input_set& inputs) {
  read_options options;
  options.with_totals = false;
  const result<profile> all = read_some(inputs, options);
  if (!all)
    return failure{all.error()};
  inputs.only_run = latest_run(*all);
  std::set<std::string_view> latest;
  const auto add = [&](const std::string& run, const std::string& path) {
    if (run == inputs.only_run)
      latest.insert(path);
    else
      inputs.earlier.push_back(path);
  };
  for (const detail::run_info& run : all->runs) {
    const auto is_its = [&](const process_info& each) {
      return each.run_id == inputs.only_run && ran_during(each, run);
    };
    const bool has_traces =
        run.command.empty() && std::any_of(all->processes.begin(), all->processes.end(), is_its);
    if (has_traces)
      inputs.logged_runs.insert(run.id);
    add(has_traces ? *inputs.only_run : run.id, run.path);
  }
  note_earlier_traces(*all, inputs);
  for (const process_info& process : all->processes)
    add(process.run_id, process.path);
  std::vector<detail::input_file>& files = inputs.listing.files;
  files.erase(std::remove_if(files.begin(), files.end(),
                             [&](const auto& file) { return latest.count(file.path) == 0; }),
              files.end());
  for (detail::input_file& file : files)
    file.was_named = true; // One that has gone since must not make the run look faster.
  // A file that cannot be read may be of this run.
  std::copy_if(all->warnings.begin(), all->warnings.end(), std::back_inserter(inputs.listing.warnings),
               [](const std::string& each) { return detail::ends_with(each, detail::skipped_ending); });
  std::copy_if(all->notes.begin(), all->notes.end(), std::back_inserter(inputs.notes),
               [](const std::string& each) { return detail::starts_with(each, pause_note); });
  return {};
}

} // namespace

result<input_set> list_inputs(const std::vector<std::string>& paths, const input_options& options) {
  for (const std::string& folder : options.symbol_folders)
    if (detail::os::facts_about(folder).kind != detail::os::file_kind::folder)
      return failure{"--symbols " + folder + ": there is no such folder"};
  std::vector<std::string> readable = paths;
  std::map<std::string, std::string> streams;
  for (std::string& path : readable) {
    if (!is_stream(path))
      continue;
    const result<std::string> copy = copy_of_stream(path);
    if (!copy)
      return failure{copy.error()};
    streams[*copy] = std::exchange(path, *copy);
  }
  result<detail::input_listing> listing = detail::find_inputs(readable, true);
  if (!listing)
    return failure{listing.error()};
  input_set inputs{std::move(*listing), options};
  for (detail::input_file& file : inputs.listing.files)
    if (const auto stream = streams.find(file.path); stream != streams.end())
      file.copy_path = std::exchange(file.path, stream->second);
  if (const status kept = options.only_latest ? keep_latest(inputs) : status{}; !kept)
    return failure{kept.error()};
  return inputs;
}

} // namespace phasetrace::cli
