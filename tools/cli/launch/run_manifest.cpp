#include "run_manifest.hpp"

#include "hooks/manifest_writer.hpp"
#include "output/console.hpp"

#include <phasetrace/analysis/read/inputs.hpp>

namespace phasetrace::cli {

namespace os = detail::os;
using hooks::record_kind;

run_manifest::run_manifest(const std::string& folder, std::string run_id,
                           const std::vector<std::string>& command, const chosen_hooks& hooks,
                           std::set<std::string>& warnings)
    : run_id_{std::move(run_id)}, command_{command}, hooks_{hooks}, warnings_{warnings},
      path_{detail::resolved_path(folder) + '/' + run_id_ + std::string{detail::manifest_extension}} {}

run_manifest::~run_manifest() { lock_.release(); }

void run_manifest::begin() {
  // Commands may hold secrets.
  constexpr unsigned owner_only = 0600;
  const os::file created = os::file::create(path_, owner_only);
  error_ = created.error();
  hooks::manifest_record first = hooks::new_record(record_kind::run, getpid(), getpid());
  first.memory_kills = hooks::count_memory_kills();
  note(first, {run_id_, os::host_name().c_str(), hooks_.names()});
  if (error_ != 0)
    os::remove_file(path_);
  lock_ = created.lock_for_life();
  file_ = os::file::open_to_read(path_);
  set_environment(hooks::manifest_variable, path_);
  start_ns_ = hooks::new_record({}, 0, 0).at_ns;
}

void run_manifest::note(const hooks::manifest_record& record, const std::vector<std::string>& words) {
  std::vector<const char*> pointers(words.size() + 1);
  std::transform(words.begin(), words.end(), pointers.begin(), [](const auto& word) { return word.c_str(); });
  const int error = hooks::append(path_.c_str(), record, pointers.data());
  error_ = error_ != 0 ? error_ : error;
}

void run_manifest::note_command(pid_t process) {
  if (std::exchange(command_id_, process) != 0)
    return;
  hooks::manifest_record record = hooks::new_record(record_kind::launched, process, getpid());
  record.at_ns = start_ns_;
  note(record, command_);
}

void run_manifest::note_end(const child_outcome& outcome) {
  hooks::manifest_record record = hooks::new_record(record_kind::collected, command_id_, getpid());
  record.status = outcome.signal != 0 ? -outcome.signal : outcome.exit_status;
  note(record);
}

void run_manifest::note_ancestors(pid_t process) {
  // With hooks, the jobs say it themselves.
  for (std::optional<pid_t> parent; hooks_.empty() && process != command_id_ &&
                                    (parent = parent_of_running(process)) && *parent != getpid();
       process = *parent)
    note(hooks::new_record(record_kind::ancestor, process, *parent));
}

void run_manifest::note_timeout() {
  note(hooks::new_record(record_kind::timed_out, command_id_, getpid()));
  note_progress(true);
}

void run_manifest::look() {
  for (const manifest_entry& entry : cursor_.read_on(file_, false))
    follow(entry);
  note_progress(false);
}

void run_manifest::finish() {
  look();
  lock_.release();
  if (error_ != 0 && !hooks_.empty())
    warn_once("jobs are missing from " + path_ + ": " + std::string{os::describe_error(error_)});
}

void run_manifest::follow(const manifest_entry& entry) {
  const auto process = static_cast<pid_t>(entry.pid);
  if (entry.kind == record_kind::warning && !entry.words.empty()) {
    warn_once(entry.words[0]);
  } else if ((entry.kind == record_kind::launched || entry.kind == record_kind::started) &&
             !entry.words.empty()) {
    // A parent may note the launch after the job has noted its start. One that executes gives its CPU time.
    live_job& job = live_[process];
    if (job.program.empty() || entry.cpu_ns >= 0)
      job = {entry.words[0], entry.at_ns, entry.at_ns};
    // The command of a nested run writes to that run's manifest.
    const auto parent = live_.find(static_cast<pid_t>(entry.owner));
    job.has_loaded_stub |=
        entry.kind == record_kind::started ||
        (parent != live_.end() && detail::file_name_of(parent->second.program) == "phasetrace");
  } else if (const auto job = live_.find(process); job != live_.end()) {
    const bool has_ended = entry.kind == record_kind::exited || entry.kind == record_kind::collected;
    if (has_ended && entry.status >= 0)
      warn_once(hooks_.warning_about(job->second.program, job->second.has_loaded_stub));
    job->second.has_exited |= has_ended;
    if (entry.kind == record_kind::collected || entry.kind == record_kind::launch_failed)
      job->second.program.clear();
  }
}

void run_manifest::note_progress(bool of_all) {
  // A job of an hour gets about a hundred records, and its figures are never more than a tenth behind.
  constexpr std::int64_t shortest_ns = 200'000'000;
  const std::int64_t now_ns = os::wall_ns();
  for (auto each = live_.begin(); each != live_.end();) {
    live_job& job = each->second;
    const bool is_due =
        of_all || now_ns - job.noted_ns >= std::max(shortest_ns, (now_ns - job.start_ns) / 10);
    const auto progress = is_due && !job.has_exited ? progress_of(each->first) : std::nullopt;
    if (progress && is_running(each->first))
      note(*progress);
    job.noted_ns = is_due ? now_ns : job.noted_ns;
    // Its parent may be slow to note the launch, which must not look like that of another job.
    const bool is_settled = job.program.empty() || now_ns - job.start_ns > 50 * shortest_ns;
    each = is_due && !progress && is_settled ? live_.erase(each) : std::next(each);
  }
}

void run_manifest::warn_once(const std::string& warning) {
  if (!warning.empty() && warnings_.insert(warning).second)
    warn(warning);
}

} // namespace phasetrace::cli
