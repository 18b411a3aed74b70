#include "tool.hpp"

#include <phasetrace/analysis/symbols/subprocess.hpp>
#include <phasetrace/support/strings.hpp>
#include <phasetrace/support/utf8.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace phasetrace::cli {
namespace {

namespace os = detail::os;

#ifdef __aarch64__
constexpr const char* tool_subfolders[] = {"", "/bin", "/target-linux-sbsa-armv8", "/host-linux-armv8",
                                           "/host/target-linux-sbsa-armv8"};
#else
constexpr const char* tool_subfolders[] = {"", "/bin", "/target-linux-x64", "/host-linux-x64",
                                           "/host/target-linux-x64"};
#endif

std::string find_in_installation(const std::string& name, const std::string& folder) {
  for (const char* subfolder : tool_subfolders)
    if (std::string path = detail::find_program(fmt::format("{}{}/{}", folder, subfolder, name));
        !path.empty())
      return path;
  return {};
}

result<detail::tool_outcome> run_with(const std::string& path, std::vector<std::string> arguments,
                                      int patience) {
  arguments.insert(arguments.begin(), path);
  return detail::run_tool(std::move(arguments), "", patience);
}

} // namespace

std::optional<tool_version> parse_tool_version(std::string_view text) {
  const std::string lower = detail::lower_case(text), word = "version ";
  for (std::size_t at = 0; (at = lower.find(word, at)) != std::string::npos;) {
    at += word.size();
    tool_version version{};
    std::size_t parts = 0;
    for (bool goes_on = true; goes_on && parts < version.size() && detail::is_digit(lower[at]); ++parts) {
      for (; detail::is_digit(lower[at]); ++at)
        version[parts] = std::min(version[parts], 99'999) * 10 + (lower[at] - '0');
      goes_on = lower[at] == '.';
      at += goes_on ? 1 : 0;
    }
    if (parts >= 2)
      return version;
  }
  return std::nullopt;
}

std::string as_one_line(std::string_view printed) {
  constexpr std::size_t longest = 1500;
  std::string text;
  while (!printed.empty() && text.size() <= longest)
    if (const std::string_view line = detail::trimmed(detail::take_item(printed, '\n'));
        !line.empty() && line.find('\r') == std::string_view::npos)
      text.append(text.empty() ? "" : " ").append(line);
  return text.size() > longest ? std::string{detail::utf8_prefix(text, longest)} + "..." : text;
}

std::string find_tool(const std::string& name, const std::string& folder) {
  if (folder.empty())
    return detail::find_program(name);
  // It may hold one installation for each version, and the newest sorts last.
  std::vector<detail::folder_entry> entries;
  detail::list_folder(folder, entries);
  std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a.name > b.name; });
  std::string path = find_in_installation(name, folder);
  for (auto each = entries.begin(); path.empty() && each != entries.end(); ++each)
    path = find_in_installation(name, folder + '/' + each->name);
  return path;
}

result<outside_tool> outside_tool::open(const std::string& name, const std::string& folder,
                                        int patience_seconds) {
  outside_tool tool;
  tool.name_ = name;
  tool.folder_ = folder;
  tool.path_ = find_tool(name, folder);
  tool.patience_seconds_ = patience_seconds;
  if (tool.path_.empty())
    return failure{folder.empty() ? name + " is not on PATH; install it, or give --install-dir"
                                  : name + " is not under " + folder};
  const result<std::string> text = tool.run({"--version"});
  if (!text)
    return failure{text.error()};
  const std::optional<tool_version> version = parse_tool_version(*text);
  if (!version)
    return failure{"cannot tell the version of " + tool.path_ + " from \"" + as_one_line(*text) + '"'};
  tool.version_ = *version;
  return tool;
}

std::string outside_tool::title() const { return fmt::format("{} {}", name_, fmt::join(version_, ".")); }

result<std::string> outside_tool::run(const std::vector<std::string>& arguments) const {
  const result<detail::tool_outcome> ended = run_with(path_, arguments, patience_seconds_);
  if (ended && ended->succeeded)
    return ended->output;
  const std::string said = ended ? as_one_line(ended->errors + '\n' + ended->output) : ended.error();
  return failure{
      fmt::format("`{} {}` failed: {}", name_, arguments[0], said.empty() ? "it said nothing" : said)};
}

result<std::string> outside_tool::help(const std::vector<std::string>& arguments) const {
  const result<detail::tool_outcome> ended = run_with(path_, arguments, patience_seconds_);
  if (!ended)
    return failure{ended.error()};
  return ended->output + ended->errors;
}

std::string outside_tool::command_to_open(const std::string& report, const std::string& viewer,
                                          const std::string& verb) const {
  const auto parent_of = [](const std::string& path) { return path.substr(0, path.rfind('/')); };
  const std::string own_folder = parent_of(detail::resolved_path(path_));
  std::string found;
  for (const std::string& folder : {own_folder, parent_of(own_folder), folder_})
    if (found.empty() && !viewer.empty() && !folder.empty())
      found = find_in_installation(viewer, folder);
  if (found.empty() && !viewer.empty())
    found = detail::find_program(viewer);
  const std::string program = found.empty() ? path_ : found, name{detail::file_name_of(program)};
  return detail::shell_quoted(detail::find_program(name) == program ? name : program) + ' ' +
         (found.empty() ? verb + ' ' : "") + detail::shell_quoted(report);
}

} // namespace phasetrace::cli
