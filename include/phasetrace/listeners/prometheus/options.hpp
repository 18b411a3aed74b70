// What a metrics collector counts, and how it labels it.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

struct metrics_options {
  /// The first part of every Prometheus metric's name.
  std::string prefix = "phasetrace";
  /// The attributes that become labels. `subject` also stands for a phase's subject.
  std::vector<std::string> labels;
  /// Labels and values that every series gets, such as the target of the build.
  std::vector<std::pair<std::string, std::string>> constant_labels;
  /// The upper bounds of the histograms of phases, durations and time spans, in seconds.
  std::vector<double> time_buckets = {1e-5, 1e-4, 1e-3, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5, 10, 60, 300};
  /// The upper bounds of the histograms of scalars. With none, they hold only a count and a sum.
  std::vector<double> scalar_buckets;
  /// The most distinct names in each Prometheus metric. Further names become `(other)`. At most 100,000.
  std::size_t max_names = 256;
  /// The most distinct combinations of labels for each name. In further combinations, every label is
  /// `(other)`. At most 100,000.
  std::size_t max_label_sets = 32;
  /// If false, the collector does not listen to phases, and adds nothing to their cost.
  bool include_phases = true;
};

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
