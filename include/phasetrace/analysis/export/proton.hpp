// The Hatchet file that Triton's Proton writes, and proton-viewer reads. Nodes hold self values, and the
// reader sums up those that the root lists.
#pragma once

#include <phasetrace/analysis/export/export_job.hpp>
#include <phasetrace/analysis/export/flame_stacks.hpp>
#include <phasetrace/analysis/model/metric_sums.hpp>
#include <phasetrace/analysis/report/text/json_writer.hpp>
#include <phasetrace/format/kernel_names.hpp>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class proton_writer {
public:
  explicit proton_writer(const export_job& job) : job_{job}, json_{job.out} {
    for (const phase_row& row : job.all.phases)
      for (const metric& each : row.metrics)
        if (is_summable(each))
          summable_.insert(each.name);
  }

  void write() {
    json_.array([&] {
      write_node("ROOT", job_.all.tree, [&] {
        json_.field("time (ns)", 0).field("count", 0);
        for (const std::string_view name : summable_)
          json_.text_key(key_for(name)).value(0);
      });
      json_.new_line().object([&] { write_devices(); });
    });
    job_.out.put('\n');
  }

private:
  static bool is_summable(const metric& each) noexcept {
    return each.role == attribute_role::summed_metric || each.measured != measure::none;
  }

  /// Hatchet keeps metrics in one table with a node's name.
  static std::string key_for(std::string_view name) {
    const bool is_taken = name.empty() || name == "time (ns)" || name == "count" || name == "name";
    return std::string{is_taken ? "metric:" : ""}.append(name);
  }

  void write_node(std::string_view name, const std::vector<tree_node>& children,
                  const std::function<void()>& write_values) {
    json_.new_line().object([&] {
      json_.key("frame").object(
          [&] { json_.field("name", name_or_placeholder(name)).field("type", "function"); });
      json_.key("metrics").object(write_values);
      json_.key("children").array([&] {
        for (const tree_node& child : children)
          write_node(child.name, child.children, [&] { write_metrics(child); });
      });
    });
  }

  void write_metrics(const tree_node& node) {
    json_.field("time (ns)", node.self_ns).field("count", node.count);
    std::map<std::string, attribute_value> values;
    for (const metric& each : node.metrics) {
      std::string key = key_for(each.name);
      // A name that was used in two roles must not be summed in the wrong one, nor be written twice.
      if (!is_summable(each) && (summable_.count(each.name) != 0 || values.count(key) != 0))
        key += each.role == attribute_role::property ? " (property)" : " (own)";
      if (each.role == attribute_role::property)
        values[key] = each.value;
      else
        values[key] = values[key].as_number() += each.self;
    }
    for (const auto& [key, value] : values)
      json_.text_key(key).value(value);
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
};

inline status write_proton(const export_job& job) {
  proton_writer{job}.write();
  return {};
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
