// A trace's timeline, for which its file is read again.
#pragma once

#include "parser.hpp"

#include <map>
#include <mutex>

namespace phasetrace::cli {

/// Leaves out the phases that ended and are shorter than `shortest_ns`.
/// `subjects` keeps the demangled names, and may be `texts`.
void replay_process(const trace_process& process, const detail::text_pool& texts, detail::text_pool& subjects,
                    timeline_visitor& visitor, std::int64_t shortest_ns);

/// It keeps each trace until all of its processes have been replayed.
class trace_timelines {
public:
  explicit trace_timelines(std::vector<std::string> subject_keys) : subject_keys_{std::move(subject_keys)} {}

  void replay(const detail::input_file& file, std::uint32_t pid, timeline_visitor& visitor);

private:
  struct open_trace {
    result<trace> read = failure{};
    std::size_t replayed = 0;
  };

  const std::vector<std::string> subject_keys_;
  std::mutex mutex_;
  std::map<std::string, open_trace> open_;
};

} // namespace phasetrace::cli
