// One Prometheus metric, with all of its series.
#pragma once

#include <phasetrace/listeners/prometheus/bounded_table.hpp>
#include <phasetrace/listeners/prometheus/labels.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

enum class metric_form : std::uint8_t { count, last_value, sum, histogram };

struct family_description {
  std::string name;
  std::string_view help;
  metric_form form;
  /// The upper bounds, in ascending order.
  std::vector<double> buckets = {};
  /// Values are divided by this only when they are written, so that times can be summed as whole nanoseconds,
  /// with no rounding.
  double per_unit = 1;
};

/// Any thread may use it. The counts and sums are relaxed atomics, because they guard no other data. So a
/// reader may see a value counted in a bucket but not yet in the sum, or the reverse.
class metric_family {
public:
  metric_family(family_description description, std::size_t max_names, std::size_t max_label_sets)
      : about_{std::move(description)}, max_label_sets_{max_label_sets}, names_{max_names} {}

  /// Identifies a series by a name and further labels. Past its limit, each part is replaced by its `other_`
  /// form.
  struct key {
    std::string_view name, other_name, labels, other_labels;
  };

  /// Returns false if a limit was reached, so that the value was filed under `(other)`.
  bool add(const key& wanted, double value) {
    auto& named = names_.find_or_add(wanted.name, wanted.other_name, max_label_sets_);
    auto& labelled = named.value.find_or_add(wanted.labels, wanted.other_labels, about_.buckets.size() + 1);
    add_to(labelled.value, value);
    return named.key == wanted.name && labelled.key == wanted.labels;
  }

  /// Appends nothing if there are no series.
  void write(std::string& text, std::string_view constant_labels) const {
    std::string samples;
    for (const auto* named : names_.entries())
      for (const auto* labelled : named->value.entries())
        write_series(samples, named->key + labelled->key + std::string{constant_labels}, labelled->value);
    if (samples.empty())
      return;
    const char* type = about_.form == metric_form::count       ? "counter"
                       : about_.form == metric_form::histogram ? "histogram"
                                                               : "gauge";
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", about_.name, about_.help, type) + samples;
  }

private:
  struct series {
    explicit series(std::size_t bucket_count) : counts(bucket_count) {}

    /// The number of values in each bucket; not cumulative. The last element counts values above every bound.
    std::vector<std::atomic<std::uint64_t>> counts;
    std::atomic<double> value{0};
  };

  void add_to(series& target, double value) const noexcept {
    if (about_.form == metric_form::last_value)
      return target.value.store(value, std::memory_order_relaxed);
    const auto bucket =
        std::lower_bound(about_.buckets.begin(), about_.buckets.end(), value / about_.per_unit);
    target.counts[static_cast<std::size_t>(bucket - about_.buckets.begin())].fetch_add(
        1, std::memory_order_relaxed);
    if (about_.form == metric_form::count)
      return;
    double sum = target.value.load(std::memory_order_relaxed);
    while (!target.value.compare_exchange_weak(sum, sum + value, std::memory_order_relaxed)) {
    }
  }

  template <class Number>
  void write_sample(std::string& text, std::string_view suffix, std::string_view labels, Number value) const {
    text.append(about_.name).append(suffix);
    if (!labels.empty())
      text.append("{").append(labels.substr(1)).append("}");
    text += ' ' + fmt::to_string(value) + '\n';
  }

  void write_series(std::string& text, const std::string& labels, const series& source) const {
    const double value = source.value.load(std::memory_order_relaxed) / about_.per_unit;
    if (about_.form == metric_form::count)
      return write_sample(text, "", labels, source.counts[0].load(std::memory_order_relaxed));
    if (about_.form != metric_form::histogram)
      return write_sample(text, "", labels, value);
    std::uint64_t count = 0;
    for (std::size_t at = 0; at < source.counts.size(); ++at) {
      count += source.counts[at].load(std::memory_order_relaxed);
      const std::string bound = at < about_.buckets.size() ? fmt::to_string(about_.buckets[at]) : "+Inf";
      write_sample(text, "_bucket", fmt::format("{},le=\"{}\"", labels, bound), count);
    }
    write_sample(text, "_sum", labels, value);
    write_sample(text, "_count", labels, count);
  }

  const family_description about_;
  const std::size_t max_label_sets_;
  bounded_table<bounded_table<series>> names_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
