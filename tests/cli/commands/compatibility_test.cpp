// Recordings that released versions wrote, from tests/compatibility, against what those versions read.
#include "support/command.hpp"

#include <filesystem>

namespace {

/// The places where `found` lacks or changes something. It may have more keys, and reword its warnings.
std::string differences(const test::json& expected, const test::json& found, const std::string& place = "") {
  if (expected.is_null != found.is_null || expected.text != found.text || expected.real != found.real ||
      expected.integer != found.integer)
    return place + " has changed\n";
  const bool is_object = !expected.items.empty() && !expected.at(0).key.empty();
  if (!is_object && expected.items.size() != found.items.size())
    return place + " has another length\n";
  std::string all;
  for (std::size_t at = 0; at < expected.items.size() && place != ".warnings"; ++at) {
    const test::json& item = expected.at(at);
    if (!is_object)
      all += differences(item, found.at(at), place + '[' + std::to_string(at) + ']');
    else if (found.has(item.key))
      all += differences(item, found[item.key], place + '.' + item.key);
    else
      all += place + '.' + item.key + " is missing\n";
  }
  return all;
}

test::json read_fixture(const std::filesystem::path& recording, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"env", "-C", recording.parent_path(), test::command});
  arguments.push_back(recording.filename());
  const test::outcome ended = test::run(arguments);
  INFO(ended.err);
  REQUIRE(ended.status == 0);
  return test::json::parse(ended.out);
}

/// They fill several pages, and are too many to keep as JSON. So they are checked against their totals.
void check_and_remove_fillers(test::json& trace, const test::json& report) {
  std::int64_t fillers = 0, expected = 0;
  for (test::json& part : trace.items) {
    const auto end = std::remove_if(part.items.begin(), part.items.end(), [](const test::json& event) {
      return event.has("name") && event["name"].text == "filler";
    });
    fillers += part.items.end() - end;
    part.items.erase(end, part.items.end());
  }
  for (const test::json& phase : report["phases"].items)
    expected += phase["name"].text == "filler" ? phase["count"].integer : 0;
  CHECK(fillers == expected);
}

} // namespace

TEST_CASE("recordings of released versions give the report and the timeline that they gave then") {
  std::size_t recordings = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{SOURCE_DIR "/tests/compatibility"}) {
    if (entry.path().extension() != ".phasetrace")
      continue;
    ++recordings;
    INFO(entry.path());
    const auto expected = [&](const char* ending) {
      return test::json::parse(test::read_file(std::filesystem::path{entry}.replace_extension(ending)));
    };
    const test::json report = read_fixture(entry, {"report", "--json"});
    CHECK_EMPTY(differences(expected("report.json"), report));
    if (report["processes"].at(0)["data"].text == "tree")
      continue;
    test::json trace = read_fixture(entry, {"export", "--format", "chrome", "-o", "-"});
    check_and_remove_fillers(trace, report);
    CHECK_EMPTY(differences(expected("chrome.json"), trace));
  }
  CHECK(recordings >= 12);
}

TEST_CASE("manifests of released versions give the jobs that they gave then") {
  std::size_t manifests = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{SOURCE_DIR "/tests/compatibility"}) {
    if (entry.path().extension() != ".phasetrace-run")
      continue;
    ++manifests;
    const std::string expected =
        test::read_file(std::filesystem::path{entry}.replace_extension("report.json"));
    CHECK_EMPTY(differences(test::json::parse(expected), read_fixture(entry, {"report", "--json"})));
  }
  CHECK(manifests >= 2);
}
