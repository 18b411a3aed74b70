// Gathering each phase's sizes and costs, and fitting them.
#pragma once

#include "growth.hpp"
#include "import/input_set.hpp"

#include <phasetrace/analysis/model/process_observer.hpp>
#include <phasetrace/support/result.hpp>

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
  static constexpr std::uint32_t none = UINT32_MAX;

  /// The sums over the processes that had a subject at one size.
  struct point_sums {
    growth_point point;
    std::uint32_t phase = 0, row = 0, processes = 0;
  };

  point_sums& point_for(const detail::process_share& share, double size);

  measure by_;
  std::vector<point_sums> points_;
  /// Most subjects have one size, whose point is found by row. The others are in the hash index.
  std::vector<std::uint32_t> first_points_;
  detail::id_index further_points_;
  std::map<std::string_view, std::uint32_t> phase_numbers_;
  std::map<std::string_view, growth_point> unfinished_;
};

/// Fails as `read_some` does, or if no phase has the measure.
result<build_growth> measure_growth(const input_set& inputs, std::string_view metric);

} // namespace phasetrace::cli
