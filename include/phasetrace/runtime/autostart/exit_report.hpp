// What PHASETRACE_REPORT prints: the costliest phases and subjects, the top of the call tree, and what was
// lost.
#pragma once

#include <phasetrace/runtime/autostart/live_totals.hpp>
#include <phasetrace/support/console.hpp>
#include <phasetrace/support/demangle.hpp>
#include <phasetrace/support/figures.hpp>
#include <phasetrace/support/shell.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Allocate it with `create_in_pages`: it is large, and `exit` may be called on a small stack.
class exit_report {
public:
  explicit exit_report(const recording& source) noexcept : source_{source}, totals_{source} {}

  PHASETRACE_DETAIL_COLD void print() noexcept {
    if (totals_.phases.is_whole)
      print_totals();
    else
      out_.put({"phasetrace: warning: there is not enough memory for the report\n"});
    for (const totals_row& note : totals_.notes.rows)
      print_line("note: ", note.name);
    print_drops();
    print_next_step();
  }

private:
  static constexpr std::size_t most_in_list = 10, most_in_tree = 20, longest_name = 160;

  PHASETRACE_DETAIL_COLD void print_totals() noexcept {
    print_program();
    out_.put({": ", time_text(totals_.thread_ns), " in phases, ", time_text(totals_.wall_ns), " wall\n"});
    if (totals_.phases.rows.size() == 0)
      out_.put({"note: no phase was recorded\n"});
    print_table(totals_.phases, "costliest phases", &totals_row::self_ns, most_in_list);
    print_table(totals_.subjects, "costliest subjects (and their phases)", &totals_row::self_ns,
                most_in_list);
    print_table(totals_.tree, "call tree", &totals_row::total_ns, most_in_tree);
    out_.put({"\nunattributed: ", time_text(totals_.unattributed_ns), " in no phase, ",
              percent_text(totals_.unattributed_ns, totals_.wall_ns), " of the time recorded\n"});
  }

  void print_program() noexcept {
    std::string_view command = os::read_command_line(path_.data(), path_text::capacity);
    print_name(command.empty() ? "process" : file_name_of(take_item(command, '\0')));
    for (std::size_t shown = 0; !command.empty() && shown < longest_name / 2;) {
      const std::string_view word = take_item(command, '\0');
      shown += word.size() + 1;
      out_.put_escaped({" ", shown < longest_name / 2 ? word : "..."});
    }
  }

  PHASETRACE_DETAIL_COLD void print_table(totals_table& table, std::string_view title,
                                          std::int64_t totals_row::*order, std::size_t most) noexcept {
    if (!table.is_whole)
      return out_.put({"\nnot shown, since memory ran out: ", title, "\n"});
    if (table.rows.size() == 0)
      return;
    out_.put({order == &totals_row::self_ns ? "\n     self       %    total" : "\n    total       %     self",
              "      count  ", title, "\n"});
    std::size_t room = most;
    print_rows(table, order, 0, 0, room);
    std::size_t rest = 0;
    for (const totals_row& each : table.rows)
      rest += each.is_shown ? 0 : 1;
    if (rest != 0)
      out_.put({"                                       and ", decimal(rest), " more\n"});
  }

  /// Prints the costliest rows under `parent`, each followed by its children. Below the top level, it skips
  /// rows that took less than 1% of the time.
  PHASETRACE_DETAIL_COLD void print_rows(totals_table& table, std::int64_t totals_row::*order,
                                         std::uint32_t parent, std::size_t depth,
                                         std::size_t& room) noexcept {
    while (room != 0) {
      totals_row* next = nullptr;
      for (totals_row& each : table.rows)
        if (each.parent == parent && !each.is_shown && (next == nullptr || each.*order > next->*order))
          next = &each;
      if (next == nullptr || (depth != 0 && next->*order < totals_.thread_ns / 100))
        return;
      next->is_shown = true;
      --room;
      print_row(*next, order, depth);
      print_rows(table, order, static_cast<std::uint32_t>(next - table.rows.begin()) + 1, depth + 1, room);
    }
  }

  PHASETRACE_DETAIL_COLD void print_row(const totals_row& row, std::int64_t totals_row::*order,
                                        std::size_t depth) noexcept {
    print_figure(time_text(row.*order), 9);
    print_figure(percent_text(row.*order, totals_.thread_ns), 8);
    print_figure(time_text(order == &totals_row::self_ns ? row.total_ns : row.self_ns), 9);
    print_figure(decimal(row.count), 11);
    print_figure({}, 2 + 2 * depth);
    if (!row.subject.empty()) {
      print_subject(row.subject);
      out_.put({"  ("});
    }
    print_name(row.name);
    out_.put({row.subject.empty() ? "" : ")", row.is_adopted ? "  [adopted]" : "",
              row.is_incomplete ? "  [incomplete]" : "", "\n"});
  }

  PHASETRACE_DETAIL_COLD void print_figure(std::string_view figure, std::size_t width) noexcept {
    for (std::size_t blanks = width > figure.size() ? width - figure.size() : 1; blanks != 0; --blanks)
      out_.put({" "});
    out_.put({figure});
  }

  PHASETRACE_DETAIL_COLD void print_name(std::string_view name) noexcept {
    out_.put_escaped({utf8_prefix(name, longest_name), name.size() > longest_name ? "..." : ""});
  }

  void print_subject(std::string_view subject) noexcept {
    path_.assign({subject});
    char* plain = can_demangle_ ? demangle(path_) : nullptr;
    print_name(plain != nullptr ? plain : subject);
    os::deallocate(plain);
  }

  PHASETRACE_DETAIL_COLD void print_line(std::string_view lead, std::string_view text) noexcept {
    out_.put_escaped({lead, text});
    out_.put({"\n"});
  }

  void print_drops() noexcept {
    bool has_drops = false;
    for (std::size_t reason = 0; reason < drop_reason_count; ++reason) {
      if (const std::uint64_t count = disk::load(source_.store.header().drops[reason])) {
        out_.put({"dropped: ", decimal(count), " ", words_for_drops[reason].meaning, "\n"});
        has_drops = true;
      }
    }
    out_.put({has_drops ? "" : "dropped: nothing\n"});
  }

  /// Prints the command that shows more. Naming sampled functions needs the symbol reader, which only the
  /// command has. So a recording in memory that has samples is saved to a file first.
  PHASETRACE_DETAIL_COLD void print_next_step() noexcept {
    path_.assign({source_.store.path()});
    if (path_.empty() && totals_.samples == 0)
      return out_.put({"for events, metrics and more, set PHASETRACE_DIR and use phasetrace report\n"});
    if (path_.empty()) {
      int error = source_.prepare_path(default_sample_folder, path_);
      if (error != 0 || (error = source_.store.save_totals(path_)) != 0)
        return out_.put({"phasetrace: warning: cannot keep the samples in ", default_sample_folder, ": ",
                         os::describe_error(error), "\n"});
    }
    if (totals_.samples != 0)
      out_.put({"for the hottest functions in ", decimal(totals_.samples), " samples"});
    out_.put({totals_.samples != 0 ? "" : "for more", ": phasetrace report "});
    quote_for_shell(path_, [this](std::string_view piece) { out_.put_escaped({piece}); });
    out_.put({"\n"});
  }

  /// libstdc++'s demangler uses much stack, so check that there is room. libc++'s demangler ends the process
  /// when memory runs out, so it is never used.
  static bool demangling_is_safe() noexcept {
#ifdef __GLIBCXX__
    const os::address_range stack = os::stack_of_this_thread();
    return stack.holds(PHASETRACE_DETAIL_CALLER_STACK()) &&
           stack.holds(PHASETRACE_DETAIL_CALLER_STACK() - (std::uintptr_t{512} << 10U));
#else
    return false;
#endif
  }

  const recording& source_;
  live_totals totals_;
  const bool can_demangle_ = demangling_is_safe();
  /// Also a scratch buffer for any other text that must be null-terminated.
  path_text path_;
  console_writer out_{os::standard_error};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
