// Parsing traces on other threads, while the caller adds up the ones before.
#pragma once

#include "parser.hpp"

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace phasetrace::cli {

/// Hands over the traces in the order of their paths, so that no result depends on the threads' timing.
class read_ahead {
public:
  /// The arguments outlive it.
  read_ahead(const std::vector<detail::input_file>& files, const std::vector<std::string>& subject_keys);
  ~read_ahead();
  read_ahead(const read_ahead&) = delete;
  read_ahead& operator=(const read_ahead&) = delete;

  /// Call at most once for each path.
  result<trace> next();

private:
  struct job {
    std::uint64_t size = 0;
    std::packaged_task<result<trace>()> task;
    std::future<result<trace>> outcome;
  };

  void work();
  bool may_start() const;

  std::vector<job> jobs_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t started_ = 0, taken_ = 0;
  /// Of the files that are started and not yet taken.
  std::uint64_t bytes_ahead_ = 0;
  bool is_stopping_ = false;
  std::vector<std::thread> workers_;
};

} // namespace phasetrace::cli
