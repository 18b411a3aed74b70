// Follows docs/tutorial.md as a reader would, with the files and commands that the page itself gives.
//
// A `console` block holds commands after "$ ", each followed by its output. An `sh` block is one command. Any
// other block is a file, which is saved under the last path in demo/ that the text before it names.
#include "support/command.hpp"

#include <algorithm>
#include <filesystem>
#include <sstream>

namespace tutorial { namespace {

struct step {
  std::string command;
  /// The output that the page shows.
  std::string shown = {};
  /// What the command really printed, on both streams.
  std::string printed = {};
  int status = -1;
};

std::string last_path_in(const std::string& text) {
  const std::size_t quote = text.rfind("`demo/");
  REQUIRE(quote != std::string::npos);
  return text.substr(quote + 1, text.find('`', quote + 1) - quote - 1);
}

void add_console_steps(const std::string& block, std::vector<step>& steps) {
  std::istringstream lines{block};
  for (std::string line; std::getline(lines, line);) {
    if (line.rfind("$ ", 0) == 0)
      steps.push_back({line.substr(2)});
    else
      steps.at(steps.size() - 1).shown += line + '\n';
  }
}

std::vector<step> steps_in(const std::string& page) {
  std::vector<step> steps;
  std::istringstream lines{page};
  std::string text_before;
  for (std::string line; std::getline(lines, line);) {
    if (line.rfind("```", 0) != 0) {
      text_before += line + '\n';
      continue;
    }
    const std::string language = line.substr(3);
    std::string block;
    while (std::getline(lines, line) && line != "```")
      block += line + '\n';
    if (language == "console")
      add_console_steps(block, steps);
    else if (language == "sh")
      steps.push_back({block});
    else
      steps.push_back({"cat >" + last_path_in(text_before) + " <<'END'\n" + block + "END"});
    text_before.clear();
  }
  return steps;
}

/// One shell runs all the steps, because later steps use the variables and functions of earlier steps.
void run_steps(std::vector<step>& steps, const test::temporary_folder& clone) {
  std::string script = "keep_status() { local status=$?; echo $status >$1; return $status; }\n";
  for (std::size_t at = 0; at < steps.size(); ++at)
    script += "{ " + steps[at].command + "\n} >out" + std::to_string(at) + " 2>&1; keep_status status" +
              std::to_string(at) + '\n';
  CHECK_EMPTY(test::run_in(clone.path(), {"bash", "-c", script}).err);
  for (std::size_t at = 0; at < steps.size(); ++at) {
    steps[at].printed = test::read_file(clone / ("out" + std::to_string(at)));
    steps[at].status = std::stoi(test::read_file(clone / ("status" + std::to_string(at))));
  }
}

/// A command succeeds unless the page goes on to show another status. Only phasetrace's output may vary.
void check_against_page(const std::vector<step>& steps) {
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const step& each = steps[at];
    INFO(each.command << '\n' << each.printed);
    const bool is_status_shown = at + 1 < steps.size() && steps[at + 1].command == "echo $?";
    REQUIRE(each.status == (is_status_shown ? std::stoi(steps[at + 1].shown) : 0));
    if (each.command.rfind("phasetrace ", 0) != 0 && each.command.rfind("gate ", 0) != 0)
      CHECK(each.printed == each.shown);
  }
}

const step& step_with(const std::vector<step>& steps, const std::string& command) {
  const auto found =
      std::find_if(steps.begin(), steps.end(), [&](const step& each) { return each.command == command; });
  INFO(command);
  REQUIRE(found != steps.end());
  return *found;
}

test::json answer_in_blocks(std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), {"--metric", "blocks", "--json"});
  return test::json::parse(test::phasetrace(arguments).out);
}

}} // namespace tutorial

TEST_CASE("the tutorial's gates fail on its quadratic change, name the phase, and pass after the fix") {
  using namespace tutorial;
  if (!test::has_program("git"))
    return test::note_skipped("the tutorial applies its patches with git");
  const test::temporary_folder clone;
  std::filesystem::create_directory_symlink(SOURCE_DIR "/include", clone / "include");
  std::filesystem::create_directory_symlink(BINARY_DIR, clone / "build");
  std::vector<step> steps = steps_in(test::read_file(SOURCE_DIR "/docs/tutorial.md"));
  run_steps(steps, clone);
  check_against_page(steps);

  const step& failed = step_with(steps, "gate demo/slow");
  CHECK(failed.status == 1);
  CHECK_CONTAINS(failed.printed, "the phase parse changed by +");
  CHECK(test::occurrences(failed.printed, "the phase ") == 1);
  CHECK(step_with(steps, "gate demo/fixed").status == 0);

  const step& too_steep = step_with(steps, "phasetrace scaling demo/slow --metric blocks --fail-above 1.5");
  CHECK(too_steep.status == 1);
  CHECK_CONTAINS(too_steep.printed, "parse is above the limit");
  CHECK(step_with(steps, "phasetrace scaling demo/fixed --metric blocks --fail-above 1.5").status == 0);

  const test::json changes = answer_in_blocks({"diff", clone / "demo/base", clone / "demo/slow"});
  CHECK(changes["exact"].integer == 1);
  CHECK(changes["phases"].with("name", "parse")["cause"].text == "slower_per_unit");
  CHECK(changes["phases"].with("name", "check")["verdict"].text == "same");

  const auto exponent_of_parse = [&clone](const char* folder) {
    return answer_in_blocks({"scaling", clone / folder})["phases"].with("name", "parse")["exponent"].real;
  };
  CHECK(exponent_of_parse("demo/slow") > 1.7);
  CHECK(exponent_of_parse("demo/fixed") < 1.1);
}
