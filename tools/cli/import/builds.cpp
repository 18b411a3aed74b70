#include "builds.hpp"

#include "dialects.hpp"

#include <phasetrace/analysis/model/builder.hpp>
#include <phasetrace/support/figures.hpp>
#include <phasetrace/support/strings.hpp>

#include <fmt/chrono.h>

#include <filesystem>
#include <set>

namespace phasetrace::cli {
namespace {

/// Folders side by side whose names differ only in digits.
struct sibling_folders {
  std::set<std::string_view> names, paths_below;
  bool share_a_path = false;
  /// The answer of `look_like_runs`, once every path has been added.
  bool are_runs = false;

  /// Not so the folders of targets, such as `app17` and `app20`, or CMake's `test1.dir` and Meson's
  /// `test1.p`.
  bool look_like_runs() const {
    std::set<unsigned long long> numbers;
    bool are_marked = true;
    for (const std::string_view name : names) {
      if (detail::ends_with(name, ".dir") || detail::ends_with(name, ".p"))
        return false;
      const std::size_t digits = name.find_first_of("0123456789");
      numbers.insert(std::strtoull(std::string{name.substr(digits)}.c_str(), nullptr, 10));
      const std::string stem = detail::lower_case(name.substr(0, digits));
      const bool is_set_off =
          !stem.empty() && std::string_view{"-_. #"}.find(stem.back()) != std::string_view::npos;
      // A number of two digits is more often a language's standard or a word size than that of a build.
      are_marked &= stem.empty() || (is_set_off && name.size() - digits > 2) ||
                    stem.find("run") != std::string::npos || stem.find("build") != std::string::npos;
    }
    return share_a_path && (are_marked || (*numbers.begin() <= 1 && *numbers.rbegin() <= names.size()));
  }
};

/// The traces of a folder in the order that they began, with the pauses in which none ran.
class build_splitter {
public:
  build_splitter(profile& all, const dated_traces& traces) : all_{all} {
    std::int64_t end_ns = 0;
    for (process_info& process : all.processes) {
      if (const auto found = traces.find(process.path); found != traces.end()) {
        jobs_.push_back(
            {&process, found->second, jobs_.empty() ? 0 : process.start_ns - end_ns, logged_build(process)});
        end_ns = std::max(end_ns, process.start_ns + process.duration_ns);
      }
    }
  }

  void run() {
    std::vector<std::size_t> firsts{0};
    for (std::size_t at = 1; at < jobs_.size(); ++at)
      if (const std::size_t first = first_of_build(at, firsts.back()); first != firsts.back())
        firsts.push_back(first);
    if (firsts.size() > 1)
      make_runs(firsts);
    note_doubtful_pause(firsts.back());
  }

private:
  struct job {
    process_info* process;
    trace_dates dates;
    std::int64_t pause_ns;
    /// The build in Ninja's log or a manifest during which it ran, or null.
    const detail::run_info* logged;
  };

  /// Shorter than a person needs to edit a file and build again; and longer than most links.
  static constexpr std::int64_t doubtful_pause_ns = 2'000'000'000, longest_pause_ns = 30'000'000'000;
  /// A file's times come from a coarse clock.
  static constexpr std::int64_t clock_tick_ns = 10'000'000;

  /// Of builds inside each other, as with CMake's ExternalProject, the outermost.
  const detail::run_info* logged_build(const process_info& process) const {
    const detail::run_info* found = nullptr;
    for (const detail::run_info& run : all_.runs)
      if (ran_during(process, run) && (found == nullptr || run.wall_ns >= found->wall_ns))
        found = &run;
    return found;
  }

  /// The first job of the build that job `at` belongs to, given that of the job before it.
  std::size_t first_of_build(std::size_t at, std::size_t first) const {
    const job& next = jobs_[at];
    if (next.logged != nullptr && jobs_[at - 1].logged != nullptr)
      return next.logged == jobs_[at - 1].logged ? first : at;
    const bool is_overwritten =
        next.dates.created_ns != 0 && next.dates.created_ns < next.process->start_ns - clock_tick_ns;
    const std::int64_t edited_ago_ns = next.process->start_ns - next.dates.edited_ns;
    if (next.pause_ns > longest_pause_ns ||
        (is_overwritten && edited_ago_ns > 0 && edited_ago_ns < next.pause_ns))
      return at;
    // The compiler overwrites a trace in place. So if this build had already written the file, the job is
    // part of a rebuild, which began after the longest pause since.
    if (!is_overwritten || !is_from_build(next.dates.created_ns, jobs_[first]))
      return first;
    std::size_t longest = at;
    for (std::size_t each = at; each > first && jobs_[each].process->start_ns > next.dates.created_ns; --each)
      longest = jobs_[each].pause_ns > jobs_[longest].pause_ns ? each : longest;
    return longest;
  }

  /// Whether a file was created by the build that `first` began. The file may be that of the job that really
  /// came first, and so a little older, if that build was the folder's first.
  static bool is_from_build(std::int64_t created_ns, const job& first) {
    const std::int64_t start_ns = first.process->start_ns - clock_tick_ns;
    return created_ns >= start_ns - (first.dates.created_ns >= start_ns ? doubtful_pause_ns : 0);
  }

  static std::string date_of(std::int64_t ns) {
    return fmt::format("{:%Y-%m-%d %H:%M:%S} UTC", fmt::gmtime(static_cast<std::time_t>(ns / 1'000'000'000)));
  }

  void make_runs(const std::vector<std::size_t>& firsts) {
    std::size_t number = 0;
    for (std::size_t at = 0; at < jobs_.size(); ++at) {
      number += number < firsts.size() && firsts[number] == at ? 1U : 0U;
      jobs_[at].process->run_id = fmt::format("build-{}", number);
    }
    all_.wall_ns = detail::wall_time_of(all_);
    all_.warnings.push_back(fmt::format("the traces are of {} builds, which are added up. The first began at "
                                        "{}, and the last at {}, with {} of "
                                        "the {} traces; --latest reads only those",
                                        firsts.size(), date_of(jobs_[0].process->start_ns),
                                        date_of(jobs_[firsts.back()].process->start_ns),
                                        jobs_.size() - firsts.back(), jobs_.size()));
  }

  void note_doubtful_pause(std::size_t first) {
    const job* longest = nullptr;
    for (std::size_t at = first + 1; at < jobs_.size(); ++at)
      if (jobs_[at].logged == nullptr &&
          jobs_[at].pause_ns > (longest != nullptr ? longest->pause_ns : doubtful_pause_ns))
        longest = &jobs_[at];
    if (longest != nullptr)
      all_.notes.push_back(fmt::format("{}{} before {}", pause_note,
                                       detail::time_text(longest->pause_ns).view(), longest->process->path));
  }

  profile& all_;
  std::vector<job> jobs_;
};

} // namespace

std::string without_digits(std::string_view text) {
  std::string rest;
  for (const char each : text)
    rest.append(detail::is_digit(each) ? 0 : 1, each);
  return rest;
}

std::map<std::string, std::string> find_run_folders(const std::vector<std::string>& traces) {
  std::map<std::string, sibling_folders> groups;
  const auto for_each_folder = [&groups](std::string_view path, auto visit) {
    for (std::size_t start = 0, end = 0; (end = path.find('/', start)) != std::string_view::npos;
         start = end + 1) {
      const std::string_view name = path.substr(start, end - start), above = path.substr(0, start);
      // Bazel keeps each target's objects in _objs/NAME.
      if (const std::string stem = without_digits(name); stem != name && !detail::ends_with(above, "_objs/"))
        visit(groups[std::string{above} + stem], name, end + 1);
    }
  };
  for (const std::string_view path : traces)
    for_each_folder(path, [path](sibling_folders& group, std::string_view name, std::size_t size) {
      group.names.insert(name);
      group.share_a_path |= !group.paths_below.insert(path.substr(size)).second;
    });
  for (auto& [stem, group] : groups)
    group.are_runs = group.look_like_runs();
  std::map<std::string, std::string> folders;
  for (const std::string& path : traces)
    for_each_folder(path, [&](const sibling_folders& group, std::string_view, std::size_t size) {
      if (group.are_runs)
        folders.try_emplace(path, path.substr(0, size));
    });
  return folders.size() == traces.size() ? folders : std::map<std::string, std::string>{};
}

bool ran_during(const process_info& process, const detail::run_info& run) {
  const std::int64_t middle_ns = process.start_ns + process.duration_ns / 2;
  return run.start_ns <= middle_ns && middle_ns - run.start_ns <= run.wall_ns;
}

trace_dates dates_of(trace& read) {
  const std::filesystem::path source{source_file_of(read)};
  std::error_code ignored;
  bool is_generated = !source.is_absolute();
  for (auto folder = source.parent_path(); !is_generated && folder != folder.root_path();
       folder = folder.parent_path())
    is_generated = std::filesystem::exists(folder / "CMakeCache.txt", ignored);
  return {read.file.created_ns, is_generated ? 0 : times_of_file(source).written_ns};
}

void split_into_builds(profile& all, const dated_traces& traces) { build_splitter{all, traces}.run(); }

std::string latest_run(const profile& all) {
  std::map<std::string_view, std::int64_t> starts;
  for (const detail::run_info& run : all.runs)
    if (!run.command.empty() || all.processes.empty())
      starts.emplace(run.id, run.start_ns);
  // A trace that has no date is a run by itself, and is as old as its file.
  for (const process_info& process : all.processes)
    starts.emplace(process.run_id, process.start_ns < earliest_date_ns && process.run_id == process.path
                                       ? times_of_file(process.path).written_ns
                                       : process.start_ns);
  // Of those that seem to begin together, the last that was read.
  std::pair<std::string_view, std::int64_t> latest{{}, INT64_MIN};
  const auto consider = [&](const std::string& id) {
    if (const auto found = starts.find(id); found != starts.end() && found->second >= latest.second)
      latest = *found;
  };
  for (const detail::run_info& run : all.runs)
    consider(run.id);
  for (const process_info& process : all.processes)
    consider(process.run_id);
  return std::string{latest.first};
}

} // namespace phasetrace::cli
