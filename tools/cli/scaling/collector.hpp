// Gathering each phase's sizes and costs, and fitting them.
#pragma once

#include "growth.hpp"
#include "import/input_set.hpp"

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/text_pool.hpp>
#include <phasetrace/support/result.hpp>

#include <map>

namespace phasetrace::cli {

class growth_collector {
public:
  explicit growth_collector(measure by) : by_{std::move(by)} {}

  /// Best given one process at a time: a profile has one mean size for a subject, and `main` has another size
  /// in each file.
  void add(const profile& process);
  /// Call once.
  build_growth finish();

private:
  struct point_sums {
    double calls = 0, cost = 0, wall_ns = 0, processes = 0;
  };

  measure by_;
  std::shared_ptr<detail::text_pool> texts_ = std::make_shared<detail::text_pool>();
  /// By phase, and then by subject and size.
  std::map<std::string_view, std::map<std::pair<detail::text_id, double>, point_sums>> phases_;
  std::map<detail::text_id, growth_point> unfinished_;
};

/// Reads a file at a time. Fails as `read_some` does, or if no phase has the measure.
result<build_growth> measure_growth(const input_set& inputs, std::string_view metric);

} // namespace phasetrace::cli
