// The Hatchet file that Triton's Proton writes, and proton-viewer reads. Nodes hold self values, and the
// reader sums up those that the root lists.
//
// The viewer takes `time` for the device's and `cpu_time` for the host's. Its rates divide the work that a
// phase counted, such as `flops16`, by `time`, and its `util` needs that work on a node with a `device_id`.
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

/// The key of one of the user's metrics. The viewer looks a name up without its letter case and its unit, and
/// Hatchet keeps columns of its own in the same table.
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
    // Without this column the viewer fails on `util`.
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
  /// Work that phases have passed on to the one kernel below them.
  using passed_work = std::map<std::string_view, number>;

  /// What a node has below it.
  struct descendants {
    std::size_t kernels = 0;
    /// That of all the kernels. Empty if they are on several.
    std::string_view device;
    bool has_work = false;
  };

  static bool is_summable(const metric& each) noexcept {
    return each.role == attribute_role::summed_metric || each.measured != measure::none;
  }

  /// What the viewer divides by a device's time.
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

  /// Nothing unless these are a kernel's. A phase may have properties of the same names.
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

  /// `passed` comes from the node's parent, and is left for its children.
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
      has_rated_work |= is_rated && key != "flops"; // Without a width it has no peak rate.
    };
    if (device)
      for (const auto& [name, amount] : std::exchange(passed, {}))
        add(std::string{name}, amount, true);
    for (const metric& each : node.metrics) {
      if (device && (each.name == "device_id" || each.name == "device_type"))
        continue;
      std::string key = proton_key(each.name);
      // A name that was used in two roles must not be summed in the wrong one, nor be written twice.
      if (!is_summable(each) && (summable_.count(each.name) != 0 || values.count(key) != 0))
        key += each.role == attribute_role::property ? " (property)" : " (own)";
      if (each.role == attribute_role::property)
        values[key] = each.value;
      else if (!device && below.kernels == 1 && is_work(each) && is_summable(each))
        passed[each.name] += each.self;
      else
        add(key, each.self, is_work(each) && key == each.name);
    }

    // The viewer gives a `util` to each node with a `device_id`, and it would be 0 where the work is unknown.
    if (const std::string_view id = device.value_or(below.device);
        device || (has_rated_work && !below.has_work && !id.empty())) {
      values[has_rated_work || !has_work_ ? "device_id" : "device"] = id;
      values["device_type"] = "CUDA";
    }
    for (const auto& [key, value] : values)
      json_.text_key(key).value(value);
  }

  /// With no kernels the host is the device, so that the viewer's default metrics show something.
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

  /// Scalars are in the order of their names, so the facts about one device are together.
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
