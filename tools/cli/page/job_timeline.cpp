#include "job_timeline.hpp"

#include <phasetrace/analysis/report/where_text.hpp>

#include <numeric>
#include <set>

namespace phasetrace::cli {
namespace {

using detail::job_info, detail::job_state, detail::no_job;

constexpr std::size_t most_jobs = 10'000, most_calls = 60'000, fewest_calls = 12, most_words = 400,
                      most_open = 12;

/// A bar of the timeline: a job, a process, or a process that is a job.
struct job_bar : detail::job_or_process {
  /// Index of another bar, or `no_job`.
  std::size_t parent = no_job;
  std::size_t run = 0;
  std::string name = {};

  std::int64_t start_ns() const { return job != nullptr ? job->start_ns : process->start_ns; }
  std::int64_t length_ns() const { return job != nullptr ? job->wall_ns : process->duration_ns; }
  std::uint32_t pid() const { return job != nullptr ? job->pid : process->pid; }

  /// A shell's script is on its card, and the program that it runs has a bar of its own.
  std::string short_name() const {
    if (job != nullptr && job->command.size() > 2 && job->command[1] == "-c" &&
        detail::ends_with(job->command[0], "sh"))
      return detail::program_of(*job) + " -c";
    return job != nullptr ? detail::short_command(*job) : detail::short_command(*process);
  }

  std::string_view state() const {
    const bool was_killed = job != nullptr && (job->signal || job->is_timed_out);
    if (was_killed || (process != nullptr && process->state == process_state::died))
      return "died";
    if ((job != nullptr && job->has_failed()) ||
        (process != nullptr && process->exit_status.value_or(0) != 0))
      return "failed";
    return is_running()                                             ? "running"
           : process == nullptr && job->state == job_state::unknown ? "unknown"
                                                                    : "finished";
  }

  std::string status() const {
    if (process != nullptr || state() != "finished")
      return detail::describe_state(*this);
    return (job->state == job_state::replaced ? "became another program after " : "finished after ") +
           detail::format_time(job->wall_ns);
  }
};

struct run_bars {
  std::int64_t start_ns = INT64_MAX, end_ns = INT64_MIN;
  std::size_t failures = 0;
  std::vector<std::size_t> bars = {};
};

class timeline_writer {
public:
  timeline_writer(page_writer& page, const profile& all, const process_details& details)
      : page_{page}, all_{all}, details_{details} {
    add_bars();
    name_bars();
    choose_bars();
  }

  void write() {
    std::stable_sort(runs_.begin(), runs_.end(),
                     [](const auto& a, const auto& b) { return a.start_ns < b.start_ns; });
    std::size_t written = 0;
    for (const run_bars& run : runs_)
      for (const std::size_t bar : run.bars)
        numbers_[bar] = is_shown_[bar] ? written++ : no_job;
    page_.json.key("timeline").object([&] {
      page_.json.field("omitted", bars_.size() - written);
      page_.json.key("runs").objects(runs_, [&](const run_bars& run) { write_run(run); });
    });
  }

private:
  /// The jobs come first, so that a job's index is its bar's.
  void add_bars() {
    std::map<std::string_view, std::size_t> run_numbers;
    const auto add = [&](const detail::job_or_process& whom, std::size_t parent, std::string_view run_id) {
      bars_.push_back({whom, parent, run_numbers.try_emplace(run_id, run_numbers.size()).first->second});
    };
    for (const job_info& job : all_.jobs)
      add({nullptr, &job}, job.parent, all_.runs[job.run].id);
    std::map<std::pair<std::string_view, std::uint32_t>, std::size_t> by_pid;
    for (const process_info& process : all_.processes) {
      if (detail::own_job(all_, process) != nullptr && bars_[process.job].process == nullptr) {
        bars_[process.job].process = &process;
      } else {
        const auto parent = by_pid.find({process.run_id, process.parent_pid});
        add({&process, nullptr},
            parent != by_pid.end() && process.parent_pid != 0 ? parent->second : process.job, process.run_id);
        by_pid[{process.run_id, process.pid}] = bars_.size() - 1;
      }
    }
    runs_.resize(run_numbers.size());
    for (std::size_t at = 0; at < bars_.size(); ++at) {
      run_bars& run = runs_[bars_[at].run];
      run.bars.push_back(at);
      run.start_ns = std::min(run.start_ns, bars_[at].start_ns());
      run.end_ns = std::max(run.end_ns, bars_[at].start_ns() + bars_[at].length_ns());
    }
    for (const detail::job_or_process& each : detail::failures_of(all_))
      runs_[run_numbers.at(each.job != nullptr ? all_.runs[each.job->run].id : each.process->run_id)]
          .failures += each.is_running() ? 0U : 1U;
  }

  /// Recursive make runs the same command in several folders, and a trace may give its processes one name.
  void name_bars() {
    std::vector<std::string_view> folders(bars_.size());
    std::map<std::string, std::set<std::string_view>> folders_of;
    std::map<std::string, std::set<std::uint32_t>> traced_pids;
    for (std::size_t at = bars_.size(); at-- != 0;) {
      job_bar& bar = bars_[at];
      bar.name = bar.short_name();
      folders[at] = bar.process != nullptr ? bar.process->working_folder : folders[at];
      // A driver has no recording, but runs where its compiler does.
      if (bar.parent != no_job && bars_[bar.parent].job != nullptr && folders[bar.parent].empty())
        folders[bar.parent] = folders[at];
      if (!folders[at].empty())
        folders_of[bar.name].insert(folders[at]);
      if (bar.job == nullptr && bar.process->run_id == bar.process->path)
        traced_pids[bar.name].insert(bar.pid());
    }
    for (std::size_t at = 0; at < bars_.size(); ++at) {
      std::string& name = bars_[at].name;
      const std::size_t input = name.find(' ');
      if (traced_pids[name].size() > 1)
        name.insert(input, fmt::format("[{}]", bars_[at].pid()));
      else if (folders_of[name].size() > 1 && !folders[at].empty() && input != std::string::npos &&
               name[input + 1] != '/' && name[input + 1] != '-')
        name.insert(input + 1, std::string{folders[at]} + '/');
    }
  }

  /// Those that did not end well, and then the longest.
  void choose_bars() {
    std::vector<std::size_t> order(bars_.size());
    std::iota(order.begin(), order.end(), 0);
    const auto rank = [this](std::size_t at) {
      return std::pair{bars_[at].state() != "finished", bars_[at].length_ns()};
    };
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return rank(a) > rank(b); });
    order.resize(std::min(order.size(), page_.room_for(most_jobs)));
    is_shown_.resize(bars_.size());
    numbers_.resize(bars_.size());
    for (const std::size_t at : order) {
      is_shown_[at] = true;
      recorded_ns_ += bars_[at].process != nullptr ? static_cast<double>(bars_[at].process->duration_ns) : 0;
    }
  }

  /// Steps of a time and of how many jobs were running then, without those that were waiting for a child.
  void write_load(const run_bars& run) {
    std::vector<std::tuple<std::int64_t, int, std::size_t>> changes;
    for (const std::size_t bar : run.bars)
      if (const std::int64_t start_ns = bars_[bar].start_ns() - run.start_ns; bars_[bar].length_ns() != 0)
        changes.insert(changes.end(), {{start_ns, 1, bar}, {start_ns + bars_[bar].length_ns(), -1, bar}});
    std::sort(changes.begin(), changes.end());
    std::map<std::size_t, std::pair<int, int>> own_and_children;
    const auto works = [&](std::size_t bar) { return own_and_children[bar] == std::pair{1, 0} ? 1 : 0; };
    const std::int64_t shortest_step_ns =
        (run.end_ns - run.start_ns) / static_cast<std::int64_t>(page_.room_for(2000));
    std::int64_t now_ns = 0, step_start_ns = 0;
    double step_sum = 0, sum = 0;
    int working = 0, most = 0;
    page_.json.key("load").array([&] {
      for (const auto& [at_ns, change, bar] : changes) {
        most = at_ns != now_ns ? std::max(most, working) : most;
        step_sum += working * static_cast<double>(at_ns - std::exchange(now_ns, at_ns));
        if (now_ns - step_start_ns > shortest_step_ns ||
            (now_ns != step_start_ns && now_ns == run.end_ns - run.start_ns)) {
          page_.json.array([&] {
            page_.json.value(now_ns);
            page_.number(std::round(100 * step_sum / static_cast<double>(now_ns - step_start_ns)) / 100);
          });
          sum += std::exchange(step_sum, 0);
          step_start_ns = now_ns;
        }
        const std::size_t parent = bars_[bar].parent;
        working -= works(bar) + works(parent);
        own_and_children[bar].first += change;
        own_and_children[parent].second += change;
        working += works(bar) + works(parent);
      }
    });
    page_.json.field("most", most).field("mean", sum / std::max(static_cast<double>(now_ns), 1.0));
  }

  void write_run(const run_bars& run) {
    page_.json.field("epoch_ms", run.start_ns / 1'000'000).field("length", run.end_ns - run.start_ns);
    page_.json.field("count", run.bars.size()).field("failures", run.failures);
    write_load(run);
    page_.json.key("jobs").array([&] {
      for (const std::size_t bar : run.bars)
        if (is_shown_[bar])
          page_.json.object([&] { write_bar(bars_[bar], run.start_ns); });
    });
  }

  void write_bar(const job_bar& bar, std::int64_t origin_ns) {
    detail::json_writer& json = page_.json;
    page_.name_field("name", bar.name);
    std::size_t parent = bar.parent;
    while (parent != no_job && !is_shown_[parent])
      parent = bars_[parent].parent;
    if (parent != no_job)
      json.field("parent", numbers_[parent]);
    json.field("pid", bar.pid()).field("state", bar.state()).field("status", bar.status());
    json.field("start", bar.start_ns() - origin_ns).field("length", bar.length_ns());
    const std::vector<std::string>& words = bar.job != nullptr ? bar.job->command : bar.process->command;
    json.key("command").array([&] {
      for (std::size_t at = 0; at < std::min(words.size(), most_words); ++at)
        page_.name(words[at]);
      if (words.size() > most_words)
        page_.name(fmt::format("(and {} more)", words.size() - most_words));
    });
    if (bar.job != nullptr) {
      page_.name_field("program", detail::program_of(*bar.job));
      json.field("share", bar.job->wall_share_ns);
      if (bar.job->cpu_ns)
        json.field("cpu", *bar.job->cpu_ns);
      if (bar.job->peak_rss_bytes)
        json.field("memory", *bar.job->peak_rss_bytes);
    }
    if (bar.process != nullptr)
      json.key("recording").object([&] { write_recording(*bar.process, bar); });
  }

  void write_recording(const process_info& process, const job_bar& bar) {
    const process_detail& detail = details_.of(process);
    page_.name_field("file", detail.file.empty() ? process.path : detail.file);
    page_.name_field("folder", process.working_folder);
    page_.json.field("start", process.start_ns - bar.start_ns()).field("timeline", process.has_timeline);
    page_.rows("phases", detail.phases, detail.phases.size(), [&](const auto& phase) {
      page_.name(phase.first);
      page_.json.value(phase.second);
    });
    page_.json.key("open").objects(process.open, [&](const thread_position& position) {
      page_.name_field("thread", position.thread_name);
      const std::vector<unfinished_phase> inner_first{position.phases.rbegin(), position.phases.rend()};
      page_.json.field("depth", inner_first.size());
      page_.rows("phases", inner_first, most_open, [&](const unfinished_phase& phase) {
        page_.name(phase.name);
        page_.name(phase.subject);
        page_.json.value(phase.elapsed_ns);
      });
    });
    page_.json.key("threads").array([&] {
      for (const detail::text_id name : detail.threads)
        page_.name(details_.text(name));
    });
    // The longer a job, the more of the page's room it gets.
    const double share = bar.state() != "finished" && failures_shown_++ < page_.room_for(20)
                             ? 1
                             : static_cast<double>(process.duration_ns) / std::max(recorded_ns_, 1.0);
    const auto calls = static_cast<std::size_t>(share * static_cast<double>(page_.room_for(most_calls)));
    page_.rows("calls", detail.calls, std::max(calls, page_.room_for(fewest_calls)),
               [&](const shown_call& call) {
                 page_.json.value(call.thread);
                 page_.name(details_.text(call.name));
                 page_.name(details_.text(call.subject));
                 page_.json.value(call.start_ns).value(call.length_ns).value(call.incomplete ? 1 : 0);
               });
  }

  page_writer& page_;
  const profile& all_;
  const process_details& details_;
  std::vector<job_bar> bars_;
  std::vector<run_bars> runs_;
  /// By bar. A number counts the shown bars of all runs, in the order that they are written.
  std::vector<bool> is_shown_;
  std::vector<std::size_t> numbers_;
  double recorded_ns_ = 0;
  std::size_t failures_shown_ = 0;
};

} // namespace

void write_timeline(page_writer& page, const profile& all, const process_details& details) {
  timeline_writer{page, all, details}.write();
}

} // namespace phasetrace::cli
