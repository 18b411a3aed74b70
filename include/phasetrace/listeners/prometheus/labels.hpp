// Names and labels, as Prometheus' text format spells them.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/listeners/prometheus/options.hpp>
#include <phasetrace/support/attribute.hpp>
#include <phasetrace/support/console.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/strings.hpp>
#include <phasetrace/support/utf8.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline constexpr std::size_t longest_label_value = 256;

/// In snake case, and starting with a letter: `cache/hitKind` is `cache_hit_kind`. Empty if nothing is left.
inline std::string prometheus_name(std::string_view text) {
  std::string name;
  bool follows_lower_case = false;
  for (const char each : text) {
    const bool is_lower = each >= 'a' && each <= 'z', is_upper = each >= 'A' && each <= 'Z';
    const bool is_kept = is_lower || is_upper || is_digit(each);
    if ((is_upper ? follows_lower_case : !is_kept) && !name.empty() && name.back() != '_')
      name += '_';
    if (is_kept)
      name += each;
    follows_lower_case = is_lower;
  }
  if (ends_with(name, "_"))
    name.pop_back();
  return (!name.empty() && is_digit(name[0]) ? "n" : "") + lower_case(name);
}

/// Labels, each as `,name="value"`. Equal labels have equal text, so it is also their key.
class label_text {
public:
  std::string_view view() const noexcept { return {text_.data(), text_.size()}; }

  /// An empty value is left out, because Prometheus treats it as a missing label.
  label_text& add(std::string_view name, std::string_view value) {
    if (value.empty())
      return *this;
    put(",");
    put(name);
    put("=\"");
    for (value = utf8_prefix(value, longest_label_value); !value.empty();) {
      const auto plain =
          static_cast<std::size_t>(std::find_if_not(value.begin(), value.end(), is_plain) - value.begin());
      put(value.substr(0, plain));
      value.remove_prefix(plain);
      if (!value.empty())
        value.remove_prefix(put_special(value));
    }
    put("\"");
    return *this;
  }

  label_text& add_value(std::string_view name, const attribute_value& value) {
    switch (value.type()) {
    case value_type::text: return add(name, value.as_text());
    case value_type::boolean: return add(name, value.as_bool() ? "true" : "false");
    case value_type::integer: return add(name, fmt::to_string(value.as_integer()));
    default: return add(name, fmt::to_string(value.as_double()));
    }
  }

private:
  static bool is_plain(char each) noexcept {
    return each >= ' ' && each <= '~' && each != '"' && each != '\\';
  }

  void put(std::string_view text) { text_.append(text.data(), text.data() + text.size()); }

  /// Appends the first character of `text`, and returns its size in bytes. The format has no escape for other
  /// control characters or for invalid UTF-8, so they become U+FFFD.
  std::size_t put_special(std::string_view text) {
    const utf8_character first = decode_utf8(text);
    if (text[0] == '\n')
      put("\\n");
    else if (text[0] == '"' || text[0] == '\\')
      put(text[0] == '"' ? "\\\"" : "\\\\");
    else
      put(first.valid && !is_control(first.code) ? text.substr(0, first.size) : "\xEF\xBF\xBD");
    return first.size;
  }

  fmt::memory_buffer text_;
};

/// The labels that the options ask for.
class label_scheme {
public:
  explicit label_scheme(const metrics_options& options) {
    std::vector<std::string> taken;
    for (const auto& [key, value] : options.constant_labels)
      if (claim(key, taken))
        constant_.add(taken.back(), value);
    for (const std::string& key : options.labels) {
      if (claim(key, taken)) {
        chosen_.push_back({key, taken.back()});
        other_.add(taken.back(), other_name);
      }
    }
  }

  std::string_view constant() const noexcept { return constant_.view(); }
  /// The labels that replace every combination past the limit.
  std::string_view other() const noexcept { return other_.view(); }

  void add_to(label_text& text, attribute_list attributes, std::string_view subject) const {
    for (const chosen_label& each : chosen_) {
      if (const attribute_value* value = attributes.find(each.key))
        text.add_value(each.name, *value);
      else if (each.key == "subject")
        text.add(each.name, subject);
    }
  }

private:
  struct chosen_label {
    std::string key, name;
  };

  /// Converts `key` to a label name, and appends that name to `taken`. Warns and returns false if the name is
  /// empty or already taken.
  static bool claim(const std::string& key, std::vector<std::string>& taken) {
    std::string name = prometheus_name(key);
    if (name == "name" || name == "metric" || name == "le" || name == "quantile")
      name = "attribute_" + name;
    if (name.empty() || std::find(taken.begin(), taken.end(), name) != taken.end()) {
      warn({"the metrics label \"", key,
            "\" is left out: ", name.empty() ? "it has no letter or digit" : "another has the same name"});
      return false;
    }
    taken.push_back(name);
    return true;
  }

  std::vector<chosen_label> chosen_;
  label_text constant_, other_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
