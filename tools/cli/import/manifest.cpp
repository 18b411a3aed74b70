// From a manifest's records to jobs. A job is seen from several sides, and any of its records may be missing.
#include "job_files.hpp"
#include "manifest_records.hpp"

#include <phasetrace/platform/system.hpp>

#include <csignal>
#include <unordered_map>

namespace phasetrace::cli {
namespace {

using detail::job_info, detail::job_state, detail::no_job;
using hooks::record_kind;

class job_assembler {
public:
  explicit job_assembler(const manifest_entry& first)
      : launcher_{first.pid}, memory_kills_{first.memory_kills} {}

  /// In the order of their times.
  void add(manifest_entry& entry) {
    switch (entry.kind) {
    case record_kind::launched: return entry.cpu_ns < 0 ? add_spawn(entry) : add_exec(entry);
    case record_kind::started: return add_start(entry);
    case record_kind::exited: return add_exit(entry);
    case record_kind::collected: return add_collection(entry);
    case record_kind::progress: return add_progress(entry);
    case record_kind::timed_out: timeout_ns_ = entry.at_ns; return;
    case record_kind::ancestor: made_.parents[entry.pid] = entry.owner; return;
    default: return;
    }
  }

  /// Call once.
  detail::run_jobs finish(bool goes_on) {
    for (auto each = processes_.rbegin(); each != processes_.rend(); ++each)
      settle(*each, goes_on);
    for (job_info& job : made_.jobs)
      job.is_timed_out = job.end_ns() >= timeout_ns_ && job.state != job_state::replaced &&
                         (job.start_ns <= timeout_ns_ || job.has_failed());
    if (command_ != no_job)
      made_.run.last_of_command = processes_[command_].job;
    return std::move(made_);
  }

private:
  struct process_life {
    std::uint32_t pid = 0;
    std::size_t parent = no_job;
    /// Its latest job; and the job that it was forked or started by.
    std::size_t job = no_job, owner = no_job;
    /// One of the launcher's own helpers, or a descendant of one.
    bool is_helper = false;
    bool has_exited = false, is_collected = false;
    int status = 0;
    bool is_out_of_memory = false;
    /// The last time that it is known to have run, and when its status was collected.
    std::int64_t last_ns = 0, collected_ns = 0;
    /// Its own CPU time: as last seen, and when its latest job began.
    std::int64_t cpu_ns = -1, earlier_cpu_ns = 0;
    /// As the kernel counts them: with the children that it waited for, and those children alone.
    std::int64_t total_cpu_ns = -1, children_cpu_ns = -1, total_peak_bytes = -1;
    /// Of its descendants that are in the manifest.
    std::int64_t seen_cpu_ns = 0, seen_peak_bytes = 0;
  };

  std::size_t place_of(std::uint32_t pid) const {
    const auto found = latest_.find(pid);
    return found != latest_.end() ? found->second : no_job;
  }

  /// Null if it is unknown or has ended; its pid may then be another's.
  process_life* running(std::uint32_t pid) {
    const std::size_t place = place_of(pid);
    return place != no_job && !processes_[place].has_exited && !processes_[place].is_collected
               ? &processes_[place]
               : nullptr;
  }

  process_life& new_process(const manifest_entry& entry) {
    process_life made{entry.pid, entry.owner != entry.pid ? place_of(entry.owner) : no_job};
    if (made.parent != no_job) {
      const process_life& parent = processes_[made.parent];
      made.owner = parent.job != no_job ? parent.job : parent.owner;
      made.is_helper = parent.is_helper;
    }
    made.last_ns = entry.at_ns;
    latest_[entry.pid] = processes_.size();
    return processes_.emplace_back(made);
  }

  void begin_job(process_life& process, manifest_entry& entry) {
    if (process.is_helper)
      return;
    job_info job;
    job.parent = process.owner;
    job.pid = entry.pid;
    job.parent_pid = process.job != no_job ? made_.jobs[process.job].parent_pid : entry.owner;
    job.command = std::move(entry.words);
    job.start_ns = process.last_ns = entry.at_ns;
    job.sees_children = entry.kind == record_kind::started;
    process.job = made_.jobs.size();
    made_.jobs.push_back(std::move(job));
  }

  void note_figures(process_life& process, const manifest_entry& entry) {
    process.last_ns = entry.at_ns;
    process.cpu_ns = std::max(process.cpu_ns, entry.cpu_ns);
    if (process.job != no_job && entry.peak_rss_bytes > 0)
      made_.jobs[process.job].peak_rss_bytes =
          std::max(made_.jobs[process.job].peak_rss_bytes.value_or(0), entry.peak_rss_bytes);
  }

  /// Gives the process's CPU time since its last `exec` to the program that it was running.
  void charge(process_life& process, std::int64_t cpu_ns) {
    const std::size_t job = process.job != no_job ? process.job : process.owner;
    if (job != no_job && cpu_ns >= 0)
      detail::add_capped(made_.jobs[job].cpu_ns.emplace(made_.jobs[job].cpu_ns.value_or(0)),
                         std::max<std::int64_t>(cpu_ns - process.earlier_cpu_ns, 0));
    process.earlier_cpu_ns = std::max(process.earlier_cpu_ns, cpu_ns);
  }

  void replace_program(process_life& process, manifest_entry& entry) {
    note_figures(process, entry);
    charge(process, process.cpu_ns);
    if (process.job != no_job) {
      job_info& before = made_.jobs[process.job];
      before.state = job_state::replaced;
      before.wall_ns = entry.at_ns - before.start_ns;
    }
    begin_job(process, entry);
  }

  void add_spawn(manifest_entry& entry) {
    if (entry.owner == launcher_ && command_ == no_job) {
      command_ = processes_.size();
      made_.run.command = entry.words;
    }
    begin_job(new_process(entry), entry);
  }

  void add_exec(manifest_entry& entry) {
    process_life* const known = running(entry.pid);
    // Under an outside tool, both the launcher and the tool tell of the command's start.
    if (known == nullptr || entry.pid == entry.owner)
      replace_program(known != nullptr ? *known : new_process(entry), entry);
    else if (place_of(entry.pid) != command_)
      replace_program(new_process(entry), entry);
  }

  void add_start(manifest_entry& entry) {
    process_life* const known = running(entry.pid);
    job_info* const job = known != nullptr && known->job != no_job ? &made_.jobs[known->job] : nullptr;
    if (job != nullptr && !job->sees_children) {
      job->sees_children = true;
      job->parent_pid = entry.owner;
    } else if (job != nullptr && job->parent_pid == entry.owner) {
      replace_program(*known, entry); // By a system call of its own.
    } else if (known == nullptr || !known->is_helper) {
      process_life& process = new_process(entry);
      process.is_helper |= entry.owner == launcher_ && command_ != no_job;
      begin_job(process, entry);
    }
  }

  void add_exit(const manifest_entry& entry) {
    process_life* const known = running(entry.pid);
    if (known == nullptr && entry.pid == entry.owner)
      return;
    process_life& process = known != nullptr ? *known : new_process(entry);
    note_figures(process, entry);
    process.has_exited = true;
    process.status = entry.status;
    process.children_cpu_ns = entry.children_cpu_ns;
  }

  void add_collection(const manifest_entry& entry) {
    const std::size_t place = place_of(entry.pid);
    process_life& process =
        place != no_job && !processes_[place].is_collected ? processes_[place] : new_process(entry);
    process.is_collected = true;
    process.collected_ns = entry.at_ns;
    process.status = entry.status;
    process.total_cpu_ns = entry.cpu_ns;
    process.total_peak_bytes = entry.peak_rss_bytes;
    process.children_cpu_ns = std::max(process.children_cpu_ns, entry.children_cpu_ns);
    // The kernel counts such kills for the whole machine, and does not say whom it chose.
    process.is_out_of_memory = entry.status == -SIGKILL && entry.memory_kills > memory_kills_;
    memory_kills_ += process.is_out_of_memory ? 1 : 0;
  }

  void add_progress(const manifest_entry& entry) {
    if (process_life* const process = running(entry.pid))
      note_figures(*process, entry);
  }

  /// After its descendants.
  void settle(process_life& process, bool goes_on) {
    job_info fork;
    job_info& job = process.job != no_job ? made_.jobs[process.job] : fork;
    const bool hides_children = process.job != no_job && !job.sees_children;
    const std::int64_t children_ns =
        process.children_cpu_ns < 0 || hides_children ? process.seen_cpu_ns : process.children_cpu_ns;
    const std::int64_t cpu_ns = std::max(
        process.cpu_ns,
        process.total_cpu_ns >= 0 ? std::max<std::int64_t>(process.total_cpu_ns - children_ns, 0) : -1);
    charge(process, cpu_ns);
    if (hides_children && process.children_cpu_ns >= 0)
      job.unseen_children_ns =
          std::clamp<std::int64_t>(process.children_cpu_ns - process.seen_cpu_ns, 0, job.cpu_ns.value_or(0));
    if (!process.has_exited && process.total_peak_bytes > process.seen_peak_bytes)
      job.peak_rss_bytes = std::max(job.peak_rss_bytes.value_or(0), process.total_peak_bytes);
    // A parent may collect late. After `exit` a process runs only for as long as it takes to free its memory.
    if (process.is_collected)
      process.last_ns = process.has_exited
                            ? std::min(process.collected_ns, process.last_ns + (cpu_ns - process.cpu_ns))
                            : process.collected_ns;
    describe_end(process, goes_on, job);
    job.wall_ns = std::max<std::int64_t>(process.last_ns - job.start_ns, 0);
    if (process.parent != no_job)
      add_to_parent(process, cpu_ns, job.peak_rss_bytes.value_or(0));
    if (process.job == no_job && process.owner != no_job) {
      fork.pid = process.pid;
      fork.parent = process.owner;
      made_.forks.push_back(std::move(fork));
    }
  }

  void add_to_parent(const process_life& process, std::int64_t cpu_ns, std::int64_t peak_bytes) {
    process_life& parent = processes_[process.parent];
    detail::add_capped(parent.seen_cpu_ns, process.seen_cpu_ns);
    detail::add_capped(parent.seen_cpu_ns, std::max<std::int64_t>(cpu_ns, 0));
    parent.seen_peak_bytes =
        std::max({parent.seen_peak_bytes, process.seen_peak_bytes, process.total_peak_bytes, peak_bytes});
    if (!parent.has_exited && !parent.is_collected)
      parent.last_ns = std::max(parent.last_ns, process.last_ns);
  }

  static void describe_end(process_life& process, bool goes_on, job_info& job) {
    if (process.has_exited || process.is_collected) {
      job.state = process.status < 0 ? job_state::killed : job_state::exited;
      (process.status < 0 ? job.signal : job.exit_status) = std::abs(process.status % 256);
      job.is_out_of_memory = process.is_out_of_memory;
    } else if (goes_on && detail::os::process_exists(process.pid)) {
      job.state = job_state::running;
      process.last_ns = std::max(process.last_ns, detail::os::wall_ns());
    }
  }

  const std::uint32_t launcher_;
  std::uint32_t memory_kills_;
  detail::run_jobs made_;
  /// Parents come first.
  std::vector<process_life> processes_;
  std::unordered_map<std::uint32_t, std::size_t> latest_;
  std::size_t command_ = no_job;
  std::int64_t timeout_ns_ = INT64_MAX;
};

/// In the order of their times, without the launches that failed and figures that no clock could give.
void tidy(std::vector<manifest_entry>& entries) {
  constexpr std::int64_t largest = INT64_MAX / 2;
  std::unordered_map<std::uint32_t, manifest_entry*> launches;
  for (manifest_entry& each : entries) {
    if (each.at_ns < 0 || std::max({each.at_ns, each.cpu_ns, each.children_cpu_ns}) > largest)
      each.kind = {};
    else if (each.kind == record_kind::launched && each.cpu_ns >= 0)
      launches[each.pid] = &each;
    else if (each.kind == record_kind::launch_failed && launches.count(each.pid) != 0)
      launches[each.pid]->kind = {};
  }
  std::stable_sort(entries.begin(), entries.end(),
                   [](const auto& a, const auto& b) { return a.at_ns < b.at_ns; });
}

} // namespace

result<job_file> read_manifest(const detail::input_file& input) {
  const std::string& path = input.path;
  const detail::os::file file = detail::os::file::open_to_read(input.readable_path());
  if (file.error() != 0)
    return failure{path + ": " + std::string{detail::os::describe_error(file.error())}};
  const bool goes_on = file.is_locked();
  manifest_cursor cursor;
  std::vector<manifest_entry> entries = cursor.read_on(file, !goes_on);
  if (entries.empty() || entries[0].kind != record_kind::run || entries[0].words.size() < 3)
    return failure{path + ": not the manifest of a run, or its start is damaged"};
  const manifest_entry first = entries[0];
  tidy(entries);
  job_assembler assembler{first};
  for (manifest_entry& each : entries)
    assembler.add(each);
  job_file read;
  detail::run_info& run = read.runs.emplace_back(assembler.finish(goes_on)).run;
  run.id = first.words[0];
  run.host = first.words[1];
  run.hooks = first.words[2];
  run.path = path;
  run.start_ns = std::max<std::int64_t>(first.at_ns, 0);
  if (cursor.damaged() != 0)
    read.warnings.push_back(path + ": the manifest is cut short or damaged; only what is intact is used");
  return read;
}

} // namespace phasetrace::cli
