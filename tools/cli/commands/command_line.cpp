#include "command_line.hpp"

#include "output/console.hpp"

#include <phasetrace/support/parse.hpp>
#include <phasetrace/version.hpp>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <sstream>

namespace phasetrace::cli {
namespace {

bad_input bad_value(const std::string& names, const std::string& text, const std::string& wanted) {
  return bad_input{names.substr(names.find("--")) + ": \"" + text + "\" is not " + wanted};
}

void refuse_if_option(const std::string& word) {
  if (detail::starts_with(word, "-") && word != "-")
    throw bad_input{"unknown option " + word + "; see --help"};
}

} // namespace

void option_list::flag(const std::string& names, bool& value, const std::string& help) {
  app_.add_flag(names, value, help);
}

void option_list::flag_with_value(const std::string& names, const std::string& placeholder,
                                  std::optional<std::string>& value, const std::string& help) {
  const auto store = [&value](const CLI::results_t& given) {
    value = given.back();
    return true;
  };
  app_.add_option(names, store, help)->expected(0, 0)->take_all()->option_text("[=" + placeholder + "]");
}

void option_list::text(const std::string& names, const std::string& placeholder, std::string& value,
                       const std::string& help) {
  app_.add_option(names, value, help)->type_name(placeholder);
}

void option_list::required_text(const std::string& names, const std::string& placeholder, std::string& value,
                                const std::string& help) {
  app_.add_option(names, value, help)->type_name(placeholder)->required();
}

void option_list::texts(const std::string& names, const std::string& placeholder,
                        std::vector<std::string>& values, const std::string& help) {
  // Bound to a vector, CLI11 would take the regular expression [a-z] for a list.
  const auto store = [&values](const std::string& text) { values.push_back(text); };
  app_.add_option_function<std::string>(names, store, help)->type_name(placeholder)->trigger_on_parse();
}

void option_list::number(const std::string& names, const std::string& placeholder,
                         std::optional<double>& value, double most, const std::string& help) {
  const auto store = [&value, names, most, is_percent = placeholder == "PERCENT"](const std::string& text) {
    value = detail::parse_number(is_percent && detail::ends_with(text, "%") ? text.substr(0, text.size() - 1)
                                                                            : text);
    if (!value || *value > most)
      throw bad_value(names, text, "a number from 0 to " + std::to_string(static_cast<long long>(most)));
  };
  app_.add_option_function<std::string>(names, store, help)->type_name(placeholder);
}

void option_list::whole_number(const std::string& names, const std::string& placeholder,
                               std::optional<std::size_t>& value, std::size_t least, std::size_t most,
                               const std::string& help) {
  const auto store = [&value, names, least, most](const std::string& text) {
    const double given = detail::parse_number(text).value_or(-1);
    if (given < static_cast<double>(least) || given > static_cast<double>(most) || given != std::floor(given))
      throw bad_value(names, text,
                      "a whole number from " + std::to_string(least) + " to " + std::to_string(most));
    value = static_cast<std::size_t>(given);
  };
  app_.add_option_function<std::string>(names, store, help)->type_name(placeholder);
}

void option_list::paths(std::vector<std::string>& values) {
  // CLI11 would take the path [a] for a list. So this option is only for the help, and leaves every word
  // over.
  app_.add_option("PATH", values, "Recordings, traces, or folders to search for them")
      ->type_name("")
      ->check([](const std::string& /*word*/) { return "left over"; });
  app_.validate_positionals()->allow_extras();
  app_.final_callback([&values, &app = app_, &literal = literal_] {
    values = app.remaining();
    std::for_each(values.begin(), values.end(), refuse_if_option);
    values.insert(values.end(), literal.begin() + (literal.empty() ? 0 : 1), literal.end());
    if (values.empty())
      throw bad_input{"name a recording, a trace, or a folder of them; see --help"};
  });
}

void option_list::command(std::vector<std::string>& words) {
  app_.prefix_command();
  app_.final_callback([&words, &app = app_, &literal = literal_] {
    words = app.remaining();
    if (!words.empty())
      refuse_if_option(words[0]);
    // After the command's first word, a separator is the command's own.
    words.insert(words.end(), literal.begin() + (words.empty() && !literal.empty() ? 1 : 0), literal.end());
    if (words.empty())
      throw bad_input{"there is no command to run; give one after --"};
  });
}

std::vector<std::string> split_at_commas(const std::vector<std::string>& lists) {
  std::vector<std::string> items;
  for (const std::string& list : lists) {
    for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
      end = list.find(',', start);
      items.push_back(list.substr(start, end - start));
    }
  }
  return items;
}

int run_command_line(int argc, char** argv, const std::vector<subcommand_entry>& subcommands) {
  CLI::App app{"Records where compiles spend their time, and reads the recordings.", "phasetrace"};
  app.footer("Example:\n  phasetrace run -o prof --hook llvm -- make -j8\n  phasetrace report prof");
  app.set_version_flag("--version", "phasetrace " + std::to_string(PHASETRACE_VERSION_MAJOR) + '.' +
                                        std::to_string(PHASETRACE_VERSION_MINOR) + '.' +
                                        std::to_string(PHASETRACE_VERSION_PATCH));
  app.require_subcommand(0, 1);
  // What follows "--" never reaches the parser, so nothing in it is interpreted.
  char** const separator = std::find(argv, argv + argc, std::string_view{"--"});
  const std::vector<std::string> literal(separator, argv + argc);
  for (const subcommand_entry& each : subcommands) {
    CLI::App& added = *app.add_subcommand(each.name, each.summary)->footer("Example:\n  " + each.example);
    // A subcommand that takes paths or a command replaces this.
    added.final_callback([&literal] {
      if (literal.size() > 1)
        throw bad_input{"unexpected argument " + literal[1] + "; see --help"};
    });
    option_list options{added, literal};
    each.action->declare(options);
  }
  try {
    app.parse(static_cast<int>(separator - argv), argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    const int exit_status = app.exit(request, text);
    answer(text.str());
    return exit_status;
  } catch (const CLI::ParseError& error) {
    throw bad_input{std::string{error.what()} + "; see --help"};
  }
  for (const subcommand_entry& each : subcommands)
    if (app.got_subcommand(each.name))
      return each.action->run();
  std::cerr << app.help();
  return exit_bad_input;
}

} // namespace phasetrace::cli
