// Finding files, lines and inlined functions, by running addr2line or llvm-addr2line on each module.
#pragma once

#include <phasetrace/analysis/symbols/module_symbols.hpp>
#include <phasetrace/analysis/symbols/subprocess.hpp>
#include <phasetrace/support/settings.hpp>
#include <phasetrace/support/strings.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// `where` is `FILE:LINE`, optionally followed by " (discriminator N)". An unknown part is "?" or "??".
inline code_location parse_code_location(std::string_view function, std::string_view where) {
  where = where.substr(0, where.rfind(" (discriminator "));
  const std::size_t colon = where.rfind(':');
  const std::string_view file = where.substr(0, colon);
  const std::string line{colon != std::string_view::npos ? where.substr(colon + 1) : ""};
  return {std::string{function}, std::string{file == "??" ? "" : file},
          static_cast<std::uint32_t>(std::strtoul(line.c_str(), nullptr, 10))};
}

/// Parses the output of `addr2line -a -f -i`. It echoes each address, and then prints two lines (name and
/// location) for each function, innermost first.
inline std::vector<inline_chain> parse_inline_chains(std::string_view output) {
  std::vector<inline_chain> chains;
  while (!output.empty()) {
    const std::string_view line = take_item(output, '\n');
    if (starts_with(line, "0x"))
      chains.emplace_back();
    else if (!chains.empty())
      chains.back().push_back(parse_code_location(line, take_item(output, '\n')));
  }
  for (inline_chain& chain : chains)
    std::reverse(chain.begin(), chain.end());
  return chains;
}

struct symbolizer_answer {
  std::vector<inline_chain> chains;
  /// The number of addresses for which a line was found.
  std::ptrdiff_t placed = 0;
  std::string complaint;
};

inline symbolizer_answer ask_symbolizer(const std::string& tool, const std::string& path,
                                        const std::vector<std::uint64_t>& addresses) {
  constexpr int patience_seconds = 120;
  std::string input;
  for (const std::uint64_t address : addresses)
    input += fmt::format("0x{:x}\n", address);
  const result<tool_outcome> ran = run_tool({tool, "-a", "-f", "-i", "-e", path}, input, patience_seconds);
  if (!ran)
    return {{}, 0, ran.error()};
  std::string_view errors = trimmed(ran->errors);
  const std::string said{take_item(errors, '\n').substr(0, 300)};
  symbolizer_answer answer{parse_inline_chains(ran->output), 0, said};
  if (!ran->succeeded || answer.chains.size() != addresses.size())
    return {{}, 0, tool + " did not answer as addr2line does: " + said};
  answer.placed = std::count_if(answer.chains.begin(), answer.chains.end(), [](const inline_chain& chain) {
    return !chain.empty() && chain.back().line != 0;
  });
  return answer;
}

/// A `line_finder`. PHASETRACE_SYMBOLIZER names the tool to run, or turns the lookup off. By default this
/// tries llvm-addr2line and then GNU addr2line, because each fails on some forms of debug information. For
/// example, LLVM 14 cannot decompress zstd.
inline std::vector<inline_chain> run_symbolizer(const std::string& path,
                                                const std::vector<std::uint64_t>& addresses,
                                                std::vector<std::string>& warnings) {
  const std::string named = with_home_expanded(text_setting("PHASETRACE_SYMBOLIZER"));
  const std::optional<bool> is_on = named.empty() ? true : parse_switch(named);
  std::vector<std::string> tools;
  for (const std::string& name :
       !is_on ? std::vector{named} : std::vector<std::string>{"llvm-addr2line", "addr2line"})
    if (std::string tool = find_program(name); !tool.empty() && is_on.value_or(true))
      tools.push_back(std::move(tool));
  symbolizer_answer first;
  if (!tools.empty())
    first = ask_symbolizer(tools[0], path, addresses);
  else if (!is_on)
    first.complaint = "PHASETRACE_SYMBOLIZER=\"" + named + "\" is not a program";
  if (tools.size() > 1 && (first.placed == 0 || !first.complaint.empty())) {
    symbolizer_answer second = ask_symbolizer(tools[1], path, addresses);
    if (second.placed > first.placed) {
      warnings.push_back(fmt::format("{} cannot read the debug sections of {}, so its lines come from {}{}",
                                     tools[0], path, tools[1],
                                     first.complaint.empty() ? "" : " (" + first.complaint + ')'));
      return std::move(second.chains);
    }
  }
  if (first.placed == 0 && !first.complaint.empty())
    warnings.push_back("no lines for " + path + ": " + first.complaint);
  return std::move(first.chains);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
