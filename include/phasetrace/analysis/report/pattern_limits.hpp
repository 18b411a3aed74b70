// Rejecting regular expressions on which the C library would run out of time, memory or stack.
//
// The C library sets no limits of its own. It recurses for each parenthesis, expands `a{3}` to `aaa` and `a+`
// to `aa*`, and follows every path through the parts that can match the empty string. There may be
// exponentially many such paths.
#pragma once

#include <phasetrace/support/parse.hpp>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class pattern_limits {
public:
  /// Returns a description of the limit that the expression exceeds, or "" if it is within all limits.
  static std::string_view excess_in(const std::vector<std::string>& tokens) {
    pattern_limits seen;
    for (const std::string& token : tokens) {
      seen.add(token);
      if (seen.groups_.size() > 1 + 32)
        return "it has over 32 parentheses inside each other";
      if (seen.last_.repeat_depth > 3)
        return "it has over 3 repeats inside each other";
    }
    while (!seen.groups_.empty())
      seen.close_group();
    const part& all = seen.last_;
    return all.atoms > 20'000 || all.choices > 500 ? "with its repeats written out, it is too long"
           : all.anchors > 10    ? "it has over 10 anchors, such as ^ or \\b, in one alternative"
           : all.empty_loops > 2 ? "it repeats parts that can match nothing, as in (a*)*"
           : seen.back_references_ > 1 || (seen.back_references_ != 0 && seen.repeats_ > 1)
               ? "it has several back-references, or one and several repeats"
           : seen.has_late_bound_ ? "it has a bound over 20, such as {50}, that is not at its start"
                                  : "";
  }

private:
  /// A subexpression. The counts are those after expanding its repeats.
  struct part {
    double atoms = 0, choices = 0, anchors = 0, empty_loops = 0;
    int repeat_depth = 0;
    bool may_be_empty = true, is_group = false;
  };

  struct group {
    /// `earlier` combines the group's finished alternatives. `current` is the alternative being read.
    part earlier{0, 0, 0, 0, 0, false, true}, current;
  };

  static void add_counts(part& sum, const part& added) {
    sum.atoms += added.atoms;
    sum.choices += added.choices;
    sum.empty_loops += added.empty_loops;
    sum.repeat_depth = std::max(sum.repeat_depth, added.repeat_depth);
  }

  void begin_part(part next) {
    part& sequence = groups_.back().current;
    add_counts(sequence, last_);
    sequence.anchors += last_.anchors;
    sequence.may_be_empty &= last_.may_be_empty;
    last_ = next;
  }

  void end_alternative() {
    begin_part({});
    auto& [earlier, current] = groups_.back();
    add_counts(earlier, current);
    earlier.anchors = std::max(earlier.anchors, current.anchors);
    earlier.may_be_empty |= std::exchange(current, {}).may_be_empty;
  }

  void close_group() {
    end_alternative();
    last_ = groups_.back().earlier;
    groups_.pop_back();
  }

  void repeat(const std::string& token) {
    const std::size_t comma = token.find(',');
    const auto bound_at = [&token](std::size_t at) {
      return static_cast<double>(std::strtoul(token.c_str() + at, nullptr, 10));
    };
    const double least = token[0] == '+' ? 1 : bound_at(1);
    const double most = comma != std::string::npos ? bound_at(comma + 1) : token[0] == '{' ? least : 0;
    const double copies = most > 0 ? most : least + 1;
    repeats_ += last_.is_group ? 2 : 1;
    // Matching `a.{50}` needs a state for each combination of positions of `a` among fifty characters.
    has_late_bound_ |= copies > 20 && atoms_seen_ > 1;
    last_ = {last_.atoms * copies,
             last_.choices * copies + std::max(most - least, 1.0),
             last_.anchors * copies,
             (last_.empty_loops + (!last_.may_be_empty ? 0
                                   : token[0] == '?'   ? 0.25
                                                       : 1)) *
                 copies,
             last_.repeat_depth + 1,
             last_.may_be_empty || least == 0,
             true};
  }

  void add(const std::string& token) {
    const char first = token[0], escaped = first == '\\' && token.size() > 1 ? token[1] : ' ';
    if (first == '*' || first == '?' || first == '+' || first == '{') {
      repeat(token);
    } else if (first == '(') {
      begin_part({});
      groups_.emplace_back();
    } else if (first == ')' && groups_.size() > 1) {
      close_group();
    } else if (first == '|') {
      end_alternative();
      groups_.back().earlier.choices += 0.25; // A list of names costs less than as many repeats.
    } else {
      const bool is_anchor =
          first == '^' || first == '$' || std::string_view{"bB<>`'"}.find(escaped) != std::string_view::npos;
      atoms_seen_ += is_anchor ? 0 : 1;
      back_references_ += is_digit(escaped) ? 1 : 0;
      begin_part({1, 0, is_anchor ? 1.0 : 0.0, 0, 0, is_anchor, is_digit(escaped)});
    }
  }

  std::vector<group> groups_{1};
  /// The part that a following repeat would apply to. It has not been added to its group yet.
  part last_;
  int back_references_ = 0, repeats_ = 0, atoms_seen_ = 0;
  bool has_late_bound_ = false;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
