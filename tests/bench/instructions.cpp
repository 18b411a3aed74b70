// instructions WORKLOAD tree|timeline|default FOLDER: records 300,000 phases inside `measured`, for
// callgrind.
#include "workloads.hpp"

#include <phasetrace/phase.hpp>
#include <phasetrace/session.hpp>

#include <string_view>

namespace pt = phasetrace;

namespace {

void one_name() { BENCH_ONE_NAME(PHASETRACE_PHASE) }
// NOLINTNEXTLINE(readability-function-size): its size is the point.
void literal_names() { BENCH_LITERAL_NAMES(PHASETRACE_PHASE) }

} // namespace

extern "C" __attribute__((noinline)) void measured(void (*work)(), std::size_t times) {
  for (; times != 0; --times)
    work();
}

int main(int /*argc*/, char** argv) {
  const std::string_view name = argv[1], data = argv[2];
  const auto work = name == "one-name"    ? one_name
                    : name == "300-sites" ? literal_names
                                          : bench::pipeline<pt::phase>;
  // With nobody listening, which makes its texts.
  work();
  pt::session_options options;
  options.directory = argv[3];
  if (data != "default") {
    options.data = data == "tree" ? pt::data_mode::tree : pt::data_mode::timeline;
    options.granularity = {};
  }
  const pt::session session{options};
  measured(work, name == "pipeline" ? 1 : bench::pipeline_size / bench::batch_size);
  std::uint64_t count = 0;
  const pt::profile all = session.snapshot();
  for (const pt::phase_row& row : all.phases)
    count += row.count;
  return count == bench::pipeline_size ? 0 : 1;
}
