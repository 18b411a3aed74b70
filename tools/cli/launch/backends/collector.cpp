#include "collector.hpp"

#include <phasetrace/platform/system.hpp>

namespace phasetrace::cli {

result<std::string> collector::start(int process, std::uint64_t capture, const std::string& phase) {
  if (open_.empty()) {
    const collection next{made_.size() + 1, phase};
    const std::int64_t since = detail::os::steady_ns();
    const result<std::string> started = has_hung_ ? failure{"the tool hung earlier"} : driver_.start(next);
    if (!started)
      return note_failure(started, since);
    label_ = *started;
    made_.push_back(next);
  }
  open_.emplace(process, capture);
  return label_;
}

status collector::stop(int process, std::uint64_t capture) {
  if (open_.erase({process, capture}) == 0 || !open_.empty())
    return {};
  const std::int64_t since = detail::os::steady_ns();
  const status stopped = driver_.stop(made_.back());
  return stopped ? stopped : note_failure(stopped, since);
}

void collector::abandon(const std::function<bool(int process)>& is_gone) {
  if (open_.empty())
    return;
  for (auto each = open_.begin(); each != open_.end();)
    each = is_gone(each->first) ? open_.erase(each) : std::next(each);
  if (open_.empty())
    driver_.stop(made_.back());
}

failure collector::note_failure(const status& cause, std::int64_t since_ns) {
  has_hung_ |= (detail::os::steady_ns() - since_ns) / 1'000'000'000 >= patience_seconds_;
  if (failures_++ == 0)
    first_failure_ = cause.error();
  return {cause.error()};
}

} // namespace phasetrace::cli
