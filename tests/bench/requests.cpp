// What a request's profile costs, early and late in a server's life.
//
// The first request subscribes a listener for good, which would slow every other benchmark. So this is a
// program of its own. It prints the lower quartile of its batches.
#include "workloads.hpp"

#include <phasetrace/phase.hpp>
#include <phasetrace/request_profile.hpp>
#include <phasetrace/session.hpp>

#include <fstream>
#include <unistd.h>

namespace pt = phasetrace;

namespace {

void serve() {
  static std::uint64_t version = 0;
  char subject[40];
  PHASETRACE_PHASE("request",
                   std::string_view{subject, fmt::format_to_n(subject, 40, "doc.lua@v{}", ++version).size});
  for (const char* step : {"parse", "resolve", "check", "lint"})
    const pt::phase guard{step};
}

template <class Work>
double ns_for(Work work, int times) {
  std::vector<double> batches;
  while (batches.size() < 10) {
    const auto start = std::chrono::steady_clock::now();
    for (int at = 0; at < times; ++at)
      work();
    batches.push_back(
        std::chrono::duration<double, std::nano>{std::chrono::steady_clock::now() - start}.count() / times);
  }
  std::sort(batches.begin(), batches.end());
  return batches[batches.size() / 4];
}

void dropped() {
  const pt::request_profile request;
  serve();
}

void finished() {
  pt::request_profile request;
  serve();
  if (request.finish().subjects.size() != 5)
    throw std::runtime_error{"the profile is not complete"};
}

std::vector<double> costs() {
  std::vector<double> found{ns_for([] { const pt::request_profile request; }, 20'000), ns_for(dropped, 50),
                            ns_for(finished, 10)};
  double size = 0, resident = 0;
  std::ifstream{"/proc/self/statm"} >> size >> resident;
  found.push_back(resident * getpagesize() / 1000);
  return found;
}

} // namespace

int main() {
  const double with_session = ns_for(
      [] {
        pt::session session;
        serve();
        static_cast<void>(session.snapshot());
      },
      10);
  costs();
  const std::vector<double> early = costs();
  for (int at = 0; at < 1'000'000; ++at)
    dropped();
  const std::vector<double> late = costs();
  const char* const rows[] = {"An empty request, dropped (ns)", "Five phases on a new subject, dropped (ns)",
                              "The same, finished (ns)", "The process's memory (KB)"};
  fmt::print("\n| What | After 1,000 requests | After a million |\n|---|---|---|\n");
  for (std::size_t at = 0; at < early.size(); ++at)
    fmt::print("| {} | {:.0f} | {:.2f}x |\n", rows[at], early[at], late[at] / early[at]);
  fmt::print("\nA finished request costs {:.2f}x a session of its own with a snapshot.\n",
             early[2] / with_session);
}
