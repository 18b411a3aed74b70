// Averaging the cost of each phase on each subject and size, over the processes of a build.
#pragma once

#include "growth.hpp"
#include "text_numbers.hpp"

#include <phasetrace/analysis/model/subject_table.hpp>

#include <map>

namespace phasetrace::cli {

class point_table {
public:
  /// What one process spent in a phase on a subject.
  struct observation {
    /// Identifies the phase and the subject.
    detail::subject_table::row_id row = 0;
    std::string_view phase;
    growth_point point;
  };

  /// It never reads the texts, so it may still be running when a failed read has freed them.
  void add(const std::vector<observation>& batch);
  /// The points of each phase, as means over the processes that had them. Call once.
  std::map<std::string_view, std::vector<growth_point>> take_means();

private:
  static constexpr std::uint32_t none = UINT32_MAX;

  struct phase_sums {
    std::string_view name;
    std::vector<growth_point> points;
    /// How many processes each point is the sum of.
    std::vector<std::uint32_t> processes;
  };

  struct location {
    std::uint32_t phase = none, index = 0;
  };

  growth_point& point_at(location at) { return phases_[at.phase].points[at.index]; }
  location add_point(std::uint32_t phase, const growth_point& seen);
  location locate(const observation& seen);

  std::vector<phase_sums> phases_;
  text_numbers phase_numbers_;
  /// Most subjects have one size, whose point is found by row.
  std::vector<location> first_points_;
  /// The points for other sizes, each with its row, and a hash index of them.
  std::vector<std::pair<std::uint32_t, location>> further_points_;
  detail::id_index further_index_;
};

} // namespace phasetrace::cli
