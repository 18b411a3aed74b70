// The Hatchet format, which Triton's Proton writes and proton-viewer reads. Nodes hold self values, and the
// viewer adds up the keys that the root node lists.
//
// The viewer treats `time` as device time and `cpu_time` as CPU time. A *work count* is a metric such as
// `flops16` or `bytes`. The viewer computes a rate as work count / `time`. To compute `util`, it needs the
// work count on a node that has a `device_id`.
#pragma once

#include <phasetrace/analysis/export/export_job.hpp>
#include <phasetrace/analysis/export/flame_stacks.hpp>
#include <phasetrace/analysis/model/metric_sums.hpp>
#include <phasetrace/analysis/report/text/json_writer.hpp>
#include <phasetrace/format/kernel_names.hpp>
#include <phasetrace/support/strings.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Returns the key for one of the user's metrics, changed if it would clash with a reserved name. The viewer
/// ignores letter case and the unit when it looks up a name, and Hatchet keeps its own columns in the same
/// table.
inline std::string proton_key(std::string_view name) {
  constexpr std::string_view prefix = "metric:", inclusive = "(inc)";
  constexpr std::string_view taken[] = {"",     "time", "cpu_time",     "count",  "calls",     "util",
                                        "name", "node", "_hatchet_nid", "device", "device_id", "device_type"};
  const std::string stem = lower_case(trimmed(name.substr(0, name.find('('))));
  const bool is_taken = std::find(std::begin(taken), std::end(taken), stem) != std::end(taken);
  std::string key = std::string{is_taken || starts_with(name, prefix) ? prefix : ""}.append(name);
  for (std::size_t at = 0; (at = key.find(inclusive, at)) != std::string::npos;)
    key.replace(at, inclusive.size(), "[inc]");
  return key;
}

class proton_writer {
public:
  explicit proton_writer(const export_job& job) : job_{job}, json_{job.out} {
    for (const phase_row& row : job.all.phases) {
      has_kernels_ |= device_of(row.metrics).has_value();
      for (const metric& each : row.metrics) {
        has_work_ |= is_work(each);
        if (is_summable(each))
          summable_.insert(each.name);
      }
    }
    // Without a `bytes` column, the viewer fails when it computes `util`.
    if (has_kernels_ && has_work_ && !has_metric("bytes"))
      summable_.insert("bytes");
  }

  void write() {
    json_.array([&] {
      write_node("ROOT", job_.all.tree, {}, [&] {
        json_.field("time (ns)", 0).field("count", 0).field("cpu_time (ns)", 0);
        for (const std::string_view name : summable_)
          json_.text_key(proton_key(name)).value(0);
      });
      json_.new_line().object([&] { write_devices(); });
    });
    job_.out.put('\n');
  }

private:
  /// Work counts, by name, that phases pass down to the only kernel below them.
  using passed_work = std::map<std::string_view, number>;

  /// A summary of a node's descendants.
  struct descendants {
    std::size_t kernels = 0;
    /// The device that all the kernels ran on. Empty if they ran on several devices.
    std::string_view device;
    bool has_work = false;
  };

  static bool is_summable(const metric& each) noexcept {
    return each.role == attribute_role::summed_metric || each.measured != measure::none;
  }

  /// Whether the metric is a nonzero work count, which the viewer divides by device time.
  static bool is_work(const metric& each) noexcept {
    constexpr std::string_view names[] = {"bytes", "flops", "flops8", "flops16", "flops32", "flops64"};
    return each.role != attribute_role::property && each.self.as_double() != 0 &&
           std::find(std::begin(names), std::end(names), each.name) != std::end(names);
  }

  static const metric* find(const std::vector<metric>& metrics, std::string_view name, attribute_role role) {
    const auto found = std::find_if(metrics.begin(), metrics.end(), [&](const metric& each) {
      return each.name == name && each.role == role;
    });
    return found != metrics.end() ? &*found : nullptr;
  }

  /// Returns the device id if `metrics` belong to a kernel, and otherwise nullopt. The `device_id` property
  /// alone is not proof, because an ordinary phase may have properties with the same names as a kernel's.
  static std::optional<std::string_view> device_of(const std::vector<metric>& metrics) {
    const metric *id = find(metrics, "device_id", attribute_role::property),
                 *time = find(metrics, "device_ns", attribute_role::summed_metric);
    const bool only_launches = time != nullptr && time->self.as_double() == 0 && time->value.as_double() != 0;
    if (id == nullptr || time == nullptr || only_launches)
      return std::nullopt;
    return id->value.as_text();
  }

  bool has_metric(std::string_view name) const {
    return std::any_of(job_.all.phases.begin(), job_.all.phases.end(), [name](const phase_row& row) {
      return std::any_of(row.metrics.begin(), row.metrics.end(),
                         [name](const metric& each) { return each.name == name; });
    });
  }

  static void look_below(const tree_node& node, descendants& found) {
    for (const tree_node& child : node.children) {
      if (const std::optional<std::string_view> device = device_of(child.metrics))
        found.device = found.kernels++ == 0 || found.device == *device ? *device : "";
      found.has_work |= std::any_of(child.metrics.begin(), child.metrics.end(), is_work);
      look_below(child, found);
    }
  }

  void write_node(std::string_view name, const std::vector<tree_node>& children, const passed_work& passed,
                  const std::function<void()>& write_values) {
    json_.new_line().object([&] {
      json_.key("frame").object(
          [&] { json_.field("name", name_or_placeholder(name)).field("type", "function"); });
      json_.key("metrics").object(write_values);
      json_.key("children").array([&] {
        for (const tree_node& child : children) {
          passed_work onward = passed;
          write_node(child.name, child.children, onward, [&] { write_metrics(child, onward); });
        }
      });
    });
  }

  /// On entry, `passed` holds the work counts from the node's parent. On return, it holds the work counts for
  /// the node's children.
  void write_metrics(const tree_node& node, passed_work& passed) {
    const std::optional<std::string_view> device = device_of(node.metrics);
    descendants below;
    if (has_kernels_ && std::any_of(node.metrics.begin(), node.metrics.end(), is_work))
      look_below(node, below);
    write_times(node, device.has_value());

    std::map<std::string, attribute_value> values;
    bool has_rated_work = false;
    const auto add = [&](const std::string& key, const number& amount, bool is_rated) {
      values[key] = values[key].as_number() += amount;
      has_rated_work |= is_rated && key != "flops"; // Without a bit width, there is no peak rate.
    };
    if (device)
      for (const auto& [name, amount] : std::exchange(passed, {}))
        add(std::string{name}, amount, true);
    for (const metric& each : node.metrics) {
      if (device && (each.name == "device_id" || each.name == "device_type"))
        continue;
      std::string key = proton_key(each.name);
      // If a name was used in two roles, add a suffix, so that the viewer does not sum the wrong value and no
      // key is written twice.
      if (!is_summable(each) && (summable_.count(each.name) != 0 || values.count(key) != 0))
        key += each.role == attribute_role::property ? " (property)" : " (own)";
      if (each.role == attribute_role::property)
        values[key] = each.value;
      else if (!device && below.kernels == 1 && is_work(each) && is_summable(each))
        passed[each.name] += each.self;
      else
        add(key, each.self, is_work(each) && key == each.name);
    }

    // The viewer shows `util` for every node that has a `device_id`. It would show 0 where the work count is
    // unknown, so such a node gets the key `device` instead, unless the profile has no work counts at all.
    if (const std::string_view id = device.value_or(below.device);
        device || (has_rated_work && !below.has_work && !id.empty())) {
      values[has_rated_work || !has_work_ ? "device_id" : "device"] = id;
      values["device_type"] = "CUDA";
    }
    for (const auto& [key, value] : values)
      json_.text_key(key).value(value);
  }

  /// If the profile has no kernels, self time is also written as device time, so that the viewer's default
  /// metrics show something.
  void write_times(const tree_node& node, bool is_kernel) {
    const std::int64_t device_ns =
        is_kernel ? find(node.metrics, "device_ns", attribute_role::summed_metric)->self.as_integer() : 0;
    const bool is_host = has_kernels_ && !is_kernel;
    json_.field("time (ns)", has_kernels_ ? device_ns : node.self_ns)
        .field("count", is_host ? 0 : node.count);
    json_.field("cpu_time (ns)", node.self_ns - device_ns);
    if (is_host)
      json_.field("calls", node.count);
  }

  /// Scalars are sorted by name, so the facts about one device are adjacent.
  void write_devices() {
    std::optional<std::string_view> current;
    for (const series_row& row : job_.all.scalars) {
      if (!starts_with(row.name, device_fact_prefix))
        continue;
      std::string_view fact = row.name.substr(device_fact_prefix.size());
      if (const std::string_view device = take_item(fact, '/'); device != current) {
        (current ? json_.close('}') : json_.key("CUDA").open('{')).text_key(device).open('{');
        current = device;
      }
      if (fact == "arch")
        json_.field("arch", std::to_string(row.max.as_integer()));
      else
        json_.text_key(fact).value(row.max);
    }
    if (current)
      json_.close('}').close('}');
  }

  const export_job& job_;
  json_writer json_;
  std::set<std::string_view> summable_;
  bool has_kernels_ = false, has_work_ = false;
};

inline status write_proton(const export_job& job) {
  proton_writer{job}.write();
  return {};
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
