// Adding up the bus into counters, gauges and histograms, for Prometheus.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/listeners.hpp>
#include <phasetrace/listeners/prometheus/aggregator.hpp>
#include <phasetrace/listeners/prometheus/options.hpp>
#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/console.hpp>
#include <phasetrace/support/replacement.hpp>
#include <phasetrace/support/result.hpp>
#include <phasetrace/support/strings.hpp>

#include <memory>
#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// Listens on all threads for as long as it lives. Its memory is bounded by its options.
///
/// Any thread may call any member at any time, even inside a listener. A forked child starts with its
/// parent's values, and continues from them.
class metrics_collector {
public:
  explicit metrics_collector(const metrics_options& options = {}) {
    if (options.include_phases)
      start<detail::phase_metrics_aggregator>(options);
    else
      start<detail::metrics_aggregator>(options);
  }

  metrics_collector(const metrics_collector&) = delete;
  metrics_collector& operator=(const metrics_collector&) = delete;

  /// Everything so far, in Prometheus' text format.
  std::string text() const { return aggregator_->text(); }

  /// Atomically replaces the file with `text()`, so that a reader never sees a partial file. A missing folder
  /// is created. On failure, an existing file is unchanged.
  [[nodiscard]] status write_file(const std::string& path) const {
    namespace os = detail::os;
    const os::undisturbed host;
    const os::file_kind found = os::facts_about(path).kind;
    if (found != os::file_kind::missing && found != os::file_kind::regular)
      return failure{"cannot write " + path + ": it is not a regular file"};
    if (const int error = replace(detail::resolved_path(path)))
      return failure{"cannot write " + path + ": " + std::string{os::describe_error(error)}};
    return {};
  }

private:
  template <class Aggregator>
  void start(const metrics_options& options) {
    const auto made = std::make_shared<Aggregator>(options);
    aggregator_ = made;
    listener_options listening;
    listening.label = "metrics";
    listening.include_phases = false;
    subscription_ = subscribe(made, listening);
  }

  /// Returns 0 or an errno value.
  int replace(const std::string& path) const {
    namespace os = detail::os;
    if (const std::size_t slash = path.find_last_of(os::path_separators);
        slash != std::string::npos && slash != 0)
      if (const int error = os::create_folders(path.substr(0, slash)))
        return error;
    // Prometheus' textfile collector reads only *.prom, so it never sees the temporary file.
    detail::replacement file{path};
    const std::string all = text();
    int error = file.draft().error();
    error = error != 0 ? error : file.draft().write_at(0, all.data(), all.size());
    return error != 0 ? error : file.commit();
  }

  /// Shared with the bus, because other threads may still be calling the aggregator if this object is
  /// destroyed inside a callback.
  std::shared_ptr<const detail::metrics_aggregator> aggregator_;
  subscription subscription_;
};

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
