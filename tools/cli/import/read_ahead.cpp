#include "read_ahead.hpp"

#include <phasetrace/platform/files.hpp>

#include <algorithm>
#include <system_error>

namespace phasetrace::cli {

read_ahead::read_ahead(const std::vector<detail::input_file>& files,
                       const std::vector<std::string>& subject_keys) {
  for (const detail::input_file& file : files) {
    job& added = jobs_.emplace_back();
    added.size = detail::os::facts_about(file.readable_path()).size;
    // About what gzip saves on a trace.
    added.size *= detail::ends_with(file.path, ".gz") ? 16U : 1U;
    added.task = decltype(added.task){[&] { return read_trace(file, subject_keys); }};
    added.outcome = added.task.get_future();
  }
  // With more, the one thread that adds the traces up would fall behind.
  constexpr unsigned most_workers = 4;
  const unsigned wanted =
      files.size() > 1 ? std::clamp(std::thread::hardware_concurrency(), 1U, most_workers) : 0;
  try {
    while (workers_.size() < wanted)
      workers_.emplace_back([this] { work(); });
  } catch (const std::system_error&) {
    // Fewer will do; with none, `next` reads by itself.
  }
}

read_ahead::~read_ahead() {
  {
    const std::lock_guard lock{mutex_};
    is_stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& worker : workers_)
    worker.join();
}

result<trace> read_ahead::next() {
  job& wanted = jobs_.at(taken_);
  if (workers_.empty())
    wanted.task();
  result<trace> read = wanted.outcome.get();
  {
    const std::lock_guard lock{mutex_};
    bytes_ahead_ -= workers_.empty() ? 0 : wanted.size;
    ++taken_;
  }
  changed_.notify_all();
  return read;
}

bool read_ahead::may_start() const {
  constexpr std::uint64_t most_bytes = std::uint64_t{48} << 20U;
  constexpr std::size_t most_files = 12;
  return started_ == taken_ ||
         (started_ - taken_ < most_files && bytes_ahead_ + jobs_[started_].size <= most_bytes);
}

void read_ahead::work() {
  for (;;) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return is_stopping_ || started_ == jobs_.size() || may_start(); });
    if (is_stopping_ || started_ == jobs_.size())
      return;
    job& mine = jobs_[started_++];
    bytes_ahead_ += mine.size;
    lock.unlock();
    mine.task();
  }
}

} // namespace phasetrace::cli
