#include "launch/backends/option_rules.hpp"
#include "launch/backends/shell_words.hpp"
#include "tools.hpp"

#include <phasetrace/support/strings.hpp>

#include <random>

namespace {

namespace cli = phasetrace::cli;
using word_list = std::vector<std::string>;

std::string random_text(std::mt19937& random, std::string_view alphabet, std::size_t longest) {
  std::string text(random() % (longest + 1), ' ');
  for (char& each : text)
    each = alphabet[random() % alphabet.size()];
  return text;
}

cli::option_rules example_rules() {
  cli::option_rules rules;
  rules.add({"verbose", 'v', cli::value_use::none, cli::option_stage::launch});
  rules.add({"event", 'e', cli::value_use::required, cli::option_stage::launch});
  rules.add({"zip", 'z', cli::value_use::attached_only, cli::option_stage::launch});
  rules.add({"page", 'p', cli::value_use::required, cli::option_stage::region});
  for (const cli::option_stage stage : {cli::option_stage::launch, cli::option_stage::region})
    rules.add({"output-filter", 'k', cli::value_use::required, stage});
  rules.reserve({{"output", 'o'}, {"session"}});
  return rules;
}

} // namespace

TEST_CASE("quoted words come back from the splitter as they were") {
  std::mt19937 random{8};
  for (int round = 0; round < 2000; ++round) {
    word_list words(random() % 5);
    std::string text;
    for (std::string& word : words)
      text +=
          phasetrace::detail::shell_quoted(word = random_text(random, "a-= \t\n'\"\\$`~*#;\xC3", 8)) + ' ';
    INFO(text);
    const auto split = cli::split_shell_words(text);
    REQUIRE(split);
    REQUIRE(*split == words);
  }
}

TEST_CASE("the splitter agrees with a shell, on what is malformed too") {
  std::mt19937 random{8};
  std::string script, expected;
  for (int round = 0; round < 400; ++round) {
    const std::string text = random_text(random, "ab/  \t''\"\"\\", 12) + 'x';
    script +=
        "(eval " + phasetrace::detail::shell_quoted("printf '[%s]' " + text) + ") || printf bad; echo\n";
    const auto split = cli::split_shell_words(text);
    for (const std::string& word : split ? *split : word_list{})
      expected += '[' + word + ']';
    expected += split ? "\n" : "bad\n";
  }
  CHECK(test::run({"sh"}, {}, script).out == expected);
}

TEST_CASE("the splitter expands a leading tilde, and nothing else") {
  const std::string home = std::getenv("HOME") != nullptr ? std::getenv("HOME") : "~";
  CHECK(*cli::split_shell_words("~/a '~/b' ~c $HOME * a;b `x` \\\n c\\\nd ''") ==
        word_list{home + "/a", "~/b", "~c", "$HOME", "*", "a;b", "`x`", "cd", ""});
  CHECK(cli::split_shell_words("a\\").error() == "it ends in a backslash");
}

TEST_CASE("an option is refused in every spelling, among any that are allowed") {
  const std::vector<word_list> allowed{
      {"-v"},         {"-e", "o"},         {"-eo"}, {"--event=--output"}, {"-zo"},
      {"-vve", "-1"}, {"--output-f", "x"}, {"-kp"}, {"--new", "x"},       {"--no-verbose"}};
  const std::vector<word_list> refused{{"--output=x"},    {"--output", "x"}, {"-ox"},      {"-o", "x"},
                                       {"-o=x"},          {"-vo", "x"},      {"--sess=x"}, {"--no-session"},
                                       {"--page", "raw"}, {"-praw"},         {"--"}};
  const cli::option_rules rules = example_rules();
  std::mt19937 random{8};
  for (int round = 0; round < 1000; ++round) {
    word_list words, culprits;
    for (auto count = random() % 6; count != 0; --count) {
      const bool is_refused = random() % 4 == 0;
      const word_list& next =
          is_refused ? refused[random() % refused.size()] : allowed[random() % allowed.size()];
      words.insert(words.end(), next.begin(), next.end());
      if (is_refused)
        culprits.push_back(next[0]);
    }
    const auto checked = rules.check(words, {});
    INFO(checked.error());
    REQUIRE(test::occurrences(checked.error(), "\" in --backend-args") == culprits.size());
    for (const std::string& word : culprits)
      REQUIRE(test::contains(checked.error(), '"' + word + '"'));
    if (culprits.empty())
      REQUIRE(checked->launch.between({}, {}) == words);
  }
}

TEST_CASE("one message has the faults of both stages") {
  CHECK(example_rules().check({"-praw", "-z", "stray", "-e"}, {"-k", "x", "--verbose"}).error() ==
        "\"-praw\" in --backend-args (--page) belongs in --region-args; "
        "\"stray\" in --backend-args is not an option; \"-e\" in --backend-args needs a value; "
        "\"--verbose\" in --region-args belongs in --backend-args");
}

TEST_CASE("versions are read as the tools print them") {
  using version = cli::tool_version;
  CHECK(cli::parse_tool_version("NVIDIA Nsight Systems version 2024.1.1.59-241133802077v0") ==
        version{2024, 1, 1});
  CHECK(cli::parse_tool_version("Copyright (c) 2018-2026\nVersion 2026.1.0.0 (build 3)") ==
        version{2026, 1, 0});
  CHECK(cli::parse_tool_version("perf version 6.10.g12ab\n") == version{6, 10, 0});
  for (const char* text : {"", "version ", "version 7", "version x.y", "2024.1.1"})
    CHECK(!cli::parse_tool_version(text));
}
