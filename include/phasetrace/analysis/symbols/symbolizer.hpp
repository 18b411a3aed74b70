// Files, lines and inlined functions, from one run of addr2line or LLVM's form of it for each module.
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

/// `where` is `FILE:LINE`, perhaps with a remark after it. What is unknown is a question mark or two.
inline code_place parse_code_place(std::string_view function, std::string_view where) {
  where = where.substr(0, where.rfind(" (discriminator "));
  const std::size_t colon = where.rfind(':');
  const std::string_view file = where.substr(0, colon);
  const std::string line{colon != std::string_view::npos ? where.substr(colon + 1) : ""};
  return {std::string{function}, std::string{file == "??" ? "" : file},
          static_cast<std::uint32_t>(std::strtoul(line.c_str(), nullptr, 10))};
}

/// Each address is echoed, and followed by two lines for each function, innermost first.
inline std::vector<inline_chain> parse_inline_chains(std::string_view output) {
  std::vector<inline_chain> chains;
  while (!output.empty()) {
    const std::string_view line = take_item(output, '\n');
    if (starts_with(line, "0x"))
      chains.emplace_back();
    else if (!chains.empty())
      chains.back().push_back(parse_code_place(line, take_item(output, '\n')));
  }
  for (inline_chain& chain : chains)
    std::reverse(chain.begin(), chain.end());
  return chains;
}

/// A `line_finder`. PHASETRACE_SYMBOLIZER names the tool, or turns this off.
inline result<std::vector<inline_chain>> run_symbolizer(const std::string& path,
                                                        const std::vector<std::uint64_t>& addresses) {
  constexpr int patience_seconds = 120;
  const std::string named = with_home_expanded(text_setting("PHASETRACE_SYMBOLIZER"));
  const std::optional<bool> is_on = named.empty() ? true : parse_switch(named);
  std::string tool = find_program(is_on ? "llvm-addr2line" : named);
  if (!is_on && tool.empty())
    return failure{"PHASETRACE_SYMBOLIZER=\"" + named + "\" is not a program"};
  tool = tool.empty() ? find_program("addr2line") : tool;
  if (tool.empty() || !is_on.value_or(true))
    return std::vector<inline_chain>{};

  std::string input;
  for (const std::uint64_t address : addresses)
    input += fmt::format("0x{:x}\n", address);
  const result<tool_outcome> ran = run_tool({tool, "-a", "-f", "-i", "-e", path}, input, patience_seconds);
  if (!ran)
    return failure{ran.error()};
  std::vector<inline_chain> chains = parse_inline_chains(ran->output);
  if (!ran->succeeded || chains.size() != addresses.size())
    return failure{tool +
                   " did not answer as addr2line does: " + std::string{trimmed(ran->errors).substr(0, 300)}};
  return chains;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
