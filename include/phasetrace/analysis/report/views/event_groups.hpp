// Reading timelines for what the totals of messages lack: the distribution of values, and the attributes.
#pragma once

#include <phasetrace/analysis/model/series_sums.hpp>
#include <phasetrace/analysis/report/text/terminal_text.hpp>
#include <phasetrace/analysis/report/views/quantiles.hpp>
#include <phasetrace/format/drops.hpp>
#include <phasetrace/support/finite.hpp>

#include <cmath>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct event_group {
  series_row totals;
  quantile_sketch spread;
};

class event_groups final : timeline_visitor {
public:
  /// Maps "key=value" to its group. The entry "" is for messages that lack the attribute.
  using by_value = std::map<std::string, event_group>;

  /// The limit on groups, over all message names together. Further values go to a group called `(other)`.
  static constexpr std::size_t most_groups = 10'000;

  /// Reads the timelines, and groups each name's messages by the attribute `key`, unless `key` is empty.
  event_groups(const profile& all, std::string key) : key_{std::move(key)} {
    for (const process_info& process : all.processes) {
      if (has_readable_timeline(process)) {
        process.read_timeline(*this);
        has_timeline_ = true;
      }
    }
  }

  bool has_timeline() const noexcept { return has_timeline_; }
  bool has_seen_key() const noexcept { return has_seen_key_; }
  /// Returns the first few distinct attribute keys that were seen on messages.
  const std::set<std::string, std::less<>>& keys_seen() const noexcept { return keys_seen_; }
  const std::vector<std::string>& warnings() const noexcept { return warnings_; }

  by_value& groups_of(listener_kind kind, std::string_view name) {
    auto& names = groups_[static_cast<std::size_t>(kind)];
    const auto found = names.find(name);
    return found != names.end() ? found->second : names[std::string{name}];
  }

private:
  void on_warning(const std::string& message) override { warnings_.push_back(message); }

  void on_message(const timeline_message& message) override {
    constexpr std::size_t most_keys = 30;
    for (const attribute& each : message.attributes)
      if (keys_seen_.size() < most_keys && keys_seen_.count(each.key) == 0)
        keys_seen_.emplace(each.key);
    event_group& group = group_of(message);
    const bool has_value = message.kind != listener_kind::event && is_finite(message.value.as_double());
    merge_into(group.totals, {{}, 1, has_value ? 1U : 0U, message.value, message.value, message.value});
    if (has_value)
      group.spread.add(message.value.as_double());
  }

  event_group& group_of(const timeline_message& message) {
    by_value& groups = groups_of(message.kind, message.name);
    const attribute_value* const value = key_.empty() ? nullptr : message.attributes.find(key_);
    if (value == nullptr)
      return groups[{}];
    has_seen_key_ = true;
    std::string label =
        key_ + '=' +
        (value->type() == value_type::real ? fmt::format("{}", value->as_double()) : format_value(*value));
    if (groups.count(label) == 0 && ++group_count_ > most_groups)
      label = other_name;
    return groups[label];
  }

  std::string key_;
  std::map<std::string, by_value, std::less<>> groups_[4];
  std::size_t group_count_ = 0;
  std::set<std::string, std::less<>> keys_seen_;
  std::vector<std::string> warnings_;
  bool has_timeline_ = false, has_seen_key_ = false;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
