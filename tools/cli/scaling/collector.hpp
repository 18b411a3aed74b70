// Gathering each phase's sizes and costs, and fitting them.
#pragma once

#include "growth.hpp"
#include "import/input_set.hpp"
#include "point_table.hpp"

#include <phasetrace/analysis/model/process_observer.hpp>
#include <phasetrace/support/result.hpp>

#include <future>
#include <map>

namespace phasetrace::cli {

/// It needs each process apart: a profile has one mean size for a subject, and `main` has another size in
/// each file.
class growth_collector : public detail::process_observer {
public:
  explicit growth_collector(measure by) : by_{std::move(by)} {}

  std::string_view metric_name() const override;
  void on_process(const process_info& process, const std::vector<detail::process_share>& shares) override;
  /// Call once, with the profile of those processes.
  build_growth finish(const profile& all);

private:
  void wait_for_batch();

  measure by_;
  std::map<std::string_view, growth_point> unfinished_;
  point_table points_;
  /// A large build has millions of points, and each lookup is a cache miss. So another thread adds one batch
  /// to `points_` while the reader fills the next.
  std::vector<point_table::observation> filling_, adding_;
  /// Declared last, because its destructor waits for that thread.
  std::future<void> added_;
};

/// Fails as `read_some` does, or if no phase has the measure.
result<build_growth> measure_growth(const input_set& inputs, std::string_view metric);

} // namespace phasetrace::cli
