// Short names that tell a build's processes and jobs apart where their full commands would not fit.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/format/compile_names.hpp>
#include <phasetrace/support/parse.hpp>

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) noexcept {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// Some programs' inputs make a poor name for the job, because they are temporary files or too many. For such
/// a program, returns the option whose value names the job instead. Otherwise returns "".
inline std::string_view naming_option_of(std::string_view program) noexcept {
  return program == "lto1"                                                                    ? "-dumpbase"
         : is_one_of(program, {"as", "ld", "collect2", "lld"}) || starts_with(program, "ld.") ? "-o"
                                                                                              : "";
}

/// Returns the arguments that are neither options nor, as far as can be told, the values of options. If the
/// command has a naming option (see `naming_option_of`), returns only that option's value.
inline std::vector<std::string> operands_of(const std::vector<std::string>& words) {
  const std::string_view program = words.empty() ? "" : file_name_of(words[0]);
  if (const std::string_view option = naming_option_of(program); !option.empty())
    if (const auto found = std::find(words.begin(), words.end() - 1, option); found != words.end() - 1)
      return {std::string{compile_names::without_random_name(found[1])}};
  const auto takes_value = [program](std::string_view word) {
    return is_one_of(word, {"-o", "-MF", "-MT", "-MQ", "-I", "-isystem", "-include", "-L", "-dumpbase",
                            "-dumpbase-ext", "-dumpdir", "-iprefix", "-imultiarch"}) ||
           (starts_with(program, "cc1") &&
            is_one_of(word, {"-MD", "-MMD", "-D", "-iquote", "-idirafter", "-isysroot"}));
  };
  // Clang's driver passes dozens of options with values to `clang -cc1`, and puts the input last.
  const bool is_compiler_proper = words.size() > 2 && words[1] == "-cc1";
  std::vector<std::string> operands;
  for (std::size_t at = is_compiler_proper ? words.size() - 1 : 1; at < words.size(); ++at)
    if (!starts_with(words[at], "-") && !takes_value(words[at - 1]))
      operands.push_back(words[at]);
  return operands;
}

/// `word` must be one of `operands_of(command)`.
inline bool looks_like_file(std::string_view word, const std::vector<std::string>& command) {
  return !naming_option_of(file_name_of(command[0])).empty() ||
         (file_name_of(word).find('.') != std::string_view::npos && !parse_number(word));
}

/// Returns the program's name and the operands that look like files: "clang a.cpp".
inline std::string short_command(const std::vector<std::string>& command) {
  std::string text{command.empty() ? "process" : file_name_of(command[0])};
  for (const std::string& word : operands_of(command))
    text += looks_like_file(word, command) ? ' ' + word : "";
  return text;
}

inline std::string short_command(const process_info& process) {
  return process.command.empty() && !process.session_name.empty() ? process.session_name
                                                                  : short_command(process.command);
}

inline bool is_from_ninja(const job_info& job) noexcept { return job.pid == 0 && !job.command.empty(); }

inline std::string short_command(const job_info& job) {
  return is_from_ninja(job) ? job.command[0] : short_command(job.command);
}

/// Ninja's log does not name programs, so for a job from that log this returns the output's extension: "*.o".
inline std::string program_of(const job_info& job) {
  const std::string_view name = job.command.empty() ? "process" : file_name_of(job.command[0]);
  if (!is_from_ninja(job))
    return std::string{name};
  const std::size_t dot = name.rfind('.');
  return dot != std::string_view::npos ? '*' + std::string{name.substr(dot)} : "(no extension)";
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
