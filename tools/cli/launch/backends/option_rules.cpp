#include "option_rules.hpp"

#include <phasetrace/support/parse.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

namespace phasetrace::cli {
namespace {

/// `-1` is a value.
bool looks_like_option(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && !detail::is_digit(word[1]);
}

const char* flag_of(option_stage stage) {
  return stage == option_stage::launch ? "--backend-args" : "--region-args";
}

/// Goes through the words of one stage.
class word_checker {
public:
  word_checker(const std::vector<tool_option>& known, option_stage stage,
               std::vector<std::string>& complaints)
      : known_{known}, stage_{stage}, complaints_{complaints} {}

  given_options check(const std::vector<std::string>& words) {
    given_options given;
    for (std::size_t at = 0; at < words.size(); ++at) {
      word_ = words[at];
      if (!looks_like_option(word_) || word_ == "--") {
        complain("is not an option");
        continue;
      }
      const auto [option, attached] = word_[1] == '-' ? read_name() : read_letters();
      given_option found{option.name, attached.value_or(""), {word_}};
      const bool is_open = !attached && option.value >= value_use::possible;
      if (is_open && at + 1 < words.size() && !looks_like_option(words[at + 1]))
        found.words.push_back(found.value = words[++at]);
      else if (is_open && option.value == value_use::required && allows(option))
        complain("needs a value");
      given.add(std::move(found));
    }
    return given;
  }

private:
  struct reading {
    tool_option option;
    std::optional<std::string> attached;
  };

  reading read_name() {
    const std::size_t equals = word_.find('=');
    const std::string name = word_.substr(2, equals - 2);
    reading found{{name},
                  equals == std::string::npos ? std::nullopt : std::optional{word_.substr(equals + 1)}};
    const tool_option* known = option_called(name);
    const bool is_negated = known == nullptr && detail::starts_with(name, "no-");
    if (is_negated)
      known = option_called(name.substr(3));
    if (known != nullptr)
      judge(found.option = *known);
    if (is_negated)
      found.option.value = value_use::none;
    return found;
  }

  reading read_letters() {
    reading found;
    for (std::size_t at = 1; at < word_.size(); ++at) {
      const auto known = std::find_if(known_.begin(), known_.end(),
                                      [&](const tool_option& each) { return each.letter == word_[at]; });
      found.option =
          known != known_.end() ? *known : tool_option{{word_[at]}, 0, value_use::possible, stage_};
      judge(found.option);
      if (found.option.value != value_use::none && at + 1 < word_.size()) {
        found.attached = word_.substr(at + (word_[at + 1] == '=' ? 2 : 1));
        break;
      }
    }
    return found;
  }

  /// The tools take the start of a name for the name. If it fits several, one that is allowed is preferred:
  /// the tool will then say that it is ambiguous.
  const tool_option* option_called(const std::string& name) const {
    const tool_option* best = nullptr;
    for (const tool_option& each : known_) {
      if (each.name == name)
        return &each;
      if (!name.empty() && detail::starts_with(each.name, name) && (best == nullptr || allows(each)))
        best = &each;
    }
    return best;
  }

  bool allows(const tool_option& option) const {
    return option.stage == stage_ || option.stage == option_stage::both;
  }

  void judge(const tool_option& option) {
    if (allows(option))
      return;
    const std::string full = "--" + option.name;
    complain((detail::starts_with(word_, full) ? "" : '(' + full + ") ") +
             (option.stage == option_stage::driver ? "conflicts with how phasetrace drives the tool"
                                                   : std::string{"belongs in "} + flag_of(option.stage)));
  }

  void complain(const std::string& fault) {
    complaints_.push_back(fmt::format("\"{}\" in {} {}", word_, flag_of(stage_), fault));
  }

  const std::vector<tool_option>& known_;
  const option_stage stage_;
  std::vector<std::string>& complaints_;
  std::string word_;
};

} // namespace

const given_option* given_options::find(std::string_view name) const {
  const auto found = std::find_if(options_.rbegin(), options_.rend(),
                                  [name](const given_option& each) { return each.name == name; });
  return found != options_.rend() ? &*found : nullptr;
}

std::string given_options::take(std::string_view name, const std::string& otherwise) {
  std::string value = find(name) != nullptr ? find(name)->value : otherwise;
  options_.erase(std::remove_if(options_.begin(), options_.end(),
                                [name](const given_option& each) { return each.name == name; }),
                 options_.end());
  return value;
}

std::vector<std::string> given_options::between(std::vector<std::string> first,
                                                const std::vector<std::string>& last) const {
  for (const given_option& each : options_)
    first.insert(first.end(), each.words.begin(), each.words.end());
  first.insert(first.end(), last.begin(), last.end());
  return first;
}

void option_rules::add(const tool_option& option) {
  const auto known = std::find_if(options_.begin(), options_.end(),
                                  [&](const tool_option& each) { return each.name == option.name; });
  if (known == options_.end())
    return options_.push_back(option);
  known->letter = known->letter != 0 ? known->letter : option.letter;
  if (known->stage != option.stage && known->stage != option_stage::driver)
    known->stage = option.stage == option_stage::driver ? option_stage::driver : option_stage::both;
}

void option_rules::reserve(std::initializer_list<tool_option> options) {
  for (tool_option each : options) {
    each.stage = option_stage::driver;
    add(each);
  }
}

result<staged_options> option_rules::check(const std::vector<std::string>& launch_words,
                                           const std::vector<std::string>& region_words) const {
  std::vector<std::string> complaints;
  staged_options given{word_checker{options_, option_stage::launch, complaints}.check(launch_words),
                       word_checker{options_, option_stage::region, complaints}.check(region_words)};
  if (!complaints.empty())
    return failure{fmt::format("{}", fmt::join(complaints, "; "))};
  return given;
}

} // namespace phasetrace::cli
