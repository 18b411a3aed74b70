// The listeners behind `metrics_collector`, which decide which Prometheus metric each message goes to.
#pragma once

#include <phasetrace/events.hpp>
#include <phasetrace/format/drops.hpp>
#include <phasetrace/listeners/callbacks/phase_messages.hpp>
#include <phasetrace/listeners/prometheus/family.hpp>
#include <phasetrace/listeners/prometheus/labels.hpp>
#include <phasetrace/listeners/prometheus/options.hpp>
#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/finite.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Any thread may use it.
class metrics_aggregator {
public:
  explicit metrics_aggregator(const metrics_options& options)
      : options_{checked(options)}, labels_{options_} {}

  void on_event(const event& sent) {
    if (sent.name != note_event_name)
      add(events_, sent, {}, 1);
  }

  void on_duration(const duration_event& sent) { add(durations_, sent, {}, sent.duration_ns); }
  void on_time_span(const time_span_event& sent) { add(time_spans_, sent, {}, sent.end_ns - sent.start_ns); }

  void on_scalar(const scalar_event& sent) {
    if (!is_usable(sent.value))
      return;
    add(last_scalars_, sent, {}, sent.value);
    add(scalars_, sent, {}, sent.value);
  }

  void on_drop(const drop_event& sent) { count_drop(sent.name); }

  /// Prometheus metrics that have no series are left out.
  std::string text() const {
    std::string all;
    for (const metric_family* each : {&events_, &phases_, &phase_metrics_, &durations_, &time_spans_,
                                      &last_scalars_, &scalars_, &dropped_})
      each->write(all, labels_.constant());
    return all;
  }

protected:
  void add_phase(const finished_phase& phase) {
    add(phases_, phase, phase.subject, phase.duration_ns());
    for (const attribute& each : phase.attributes)
      if (each.role != attribute_role::property && is_usable(each.value.as_number()))
        add(phase_metrics_, phase, phase.subject, each.value.as_number(), each.key);
  }

private:
  static constexpr std::size_t largest_limit = 100'000;
  static constexpr std::string_view plain_other = R"x(,name="(other)")x",
                                    metric_other = R"x(,name="(other)",metric="(other)")x";

  static metrics_options checked(metrics_options options) {
    options.prefix = prometheus_name(options.prefix);
    if (options.prefix.empty())
      options.prefix = metrics_options{}.prefix;
    options.max_names = std::min(options.max_names, largest_limit);
    options.max_label_sets = std::min(options.max_label_sets, largest_limit);
    for (std::vector<double>* bounds : {&options.time_buckets, &options.scalar_buckets}) {
      bounds->erase(std::partition(bounds->begin(), bounds->end(), is_finite), bounds->end());
      std::sort(bounds->begin(), bounds->end());
      bounds->erase(std::unique(bounds->begin(), bounds->end()), bounds->end());
    }
    return options;
  }

  metric_family family(const char* suffix, std::string_view help, metric_form form,
                       const std::vector<double>& buckets = {}, double per_unit = 1) const {
    return {{options_.prefix + suffix, help, form, buckets, per_unit},
            options_.max_names,
            options_.max_label_sets};
  }

  metric_family times(const char* suffix, std::string_view help) const {
    return family(suffix, help, metric_form::histogram, options_.time_buckets, 1e9);
  }

  void add(metric_family& target, const event& sent, std::string_view subject, number value,
           std::string_view metric = {}) {
    const os::undisturbed host;
    label_text name, labels;
    name.add("name", sent.name).add("metric", metric);
    labels_.add_to(labels, sent.attributes, subject);
    const std::string_view other = &target == &phase_metrics_ ? metric_other : plain_other;
    if (!target.add({name.view(), other, labels.view(), labels_.other()}, value.as_double()))
      count_drop("label_limit");
  }

  bool is_usable(number value) {
    const bool usable = is_finite(value.as_double());
    if (!usable)
      count_drop(name_of(drop_reason::non_finite_value));
    return usable;
  }

  void count_drop(std::string_view reason) {
    const os::undisturbed host;
    dropped_.add({label_text{}.add("name", reason).view(), plain_other, {}, {}}, 1);
  }

  const metrics_options options_;
  const label_scheme labels_;
  metric_family events_ = family("_events_total", "Events recorded.", metric_form::count);
  metric_family phases_ =
      times("_phase_seconds", "Wall time of each call of a phase, its children included.");
  metric_family phase_metrics_ =
      family("_phase_metric", "The sum of what was added to a phase.", metric_form::sum);
  metric_family durations_ = times("_duration_seconds", "Durations recorded.");
  metric_family time_spans_ = times("_time_span_seconds", "Lengths of the time spans recorded.");
  metric_family last_scalars_ = family("_scalar", "The last value of a scalar.", metric_form::last_value);
  metric_family scalars_ =
      family("_scalar_values", "All values of a scalar.", metric_form::histogram, options_.scalar_buckets);
  metric_family dropped_{{options_.prefix + "_dropped_total", "What was lost or filed as (other), by reason.",
                          metric_form::count},
                         drop_reason_count + 1,
                         0};
};

/// A separate type, because the bus times phases for any listener that has the member `on_phase_end`.
class phase_metrics_aggregator : public metrics_aggregator {
public:
  using metrics_aggregator::metrics_aggregator;

  void on_phase_end(const finished_phase& phase) { add_phase(phase); }
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
