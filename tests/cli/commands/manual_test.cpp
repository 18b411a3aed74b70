// The manual against the code.
#include "support/command.hpp"

#include <filesystem>
#include <iterator>
#include <set>
#include <sstream>

namespace {

std::set<std::string> words_in(std::string text, const std::string& further_letters) {
  for (char& each : text)
    if (std::isalnum(static_cast<unsigned char>(each)) == 0 &&
        further_letters.find(each) == std::string::npos)
      each = ' ';
  std::istringstream words{text};
  return {std::istream_iterator<std::string>{words}, {}};
}

/// Those of `names` that the reference lacks.
std::string unlisted(const std::set<std::string>& names) {
  const std::set<std::string> listed = words_in(test::read_file(SOURCE_DIR "/docs/reference.md"), "_-");
  std::string missing;
  for (const std::string& name : names)
    missing += listed.count(name) == 0 ? name + ' ' : "";
  return missing;
}

/// The headings of a page, as GitHub spells them in links.
std::set<std::string> anchors_in(const std::filesystem::path& page) {
  std::set<std::string> anchors;
  std::istringstream lines{test::read_file(page)};
  for (std::string line; std::getline(lines, line);) {
    if (line.rfind('#', 0) != 0)
      continue;
    std::string anchor;
    for (const char each : line.substr(line.find(' ') + 1))
      if (std::isalnum(static_cast<unsigned char>(each)) != 0 || each == ' ' || each == '-' || each == '_')
        anchor += each == ' ' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(each)));
    anchors.insert(anchor);
  }
  return anchors;
}

} // namespace

TEST_CASE("the C++ in the README and the manual compiles") {
  const test::temporary_folder folder;
  std::vector<std::string> pages = test::files_in(SOURCE_DIR "/docs");
  pages.emplace_back(SOURCE_DIR "/README.md");
  std::vector<std::string> command{test::has_program("clang++") ? "clang++" : "c++", "-std=c++17",
                                   "-fsyntax-only", "-I" SOURCE_DIR "/include"};
  const std::vector<std::string> cuda_flags{CUDA_INCLUDE_FLAGS};
  const bool has_cuda_headers = !cuda_flags.empty();
  if (!has_cuda_headers)
    test::note_skipped("the manual's code for NVTX and CUPTI: their headers were not found");
  command.insert(command.end(), cuda_flags.begin(), cuda_flags.end());
  const std::size_t without_files = command.size();
  for (const std::string& page : pages) {
    const std::string text = test::read_file(page), opening = "```cpp\n";
    for (std::size_t at = 0; (at = text.find(opening, at)) != std::string::npos;) {
      at += opening.size();
      const std::string code = text.substr(at, text.find("```", at) - at);
      if (test::contains(code, "llvm") || (!has_cuda_headers && test::contains(code, "/integrations/")))
        continue;
      command.push_back(folder / (std::filesystem::path{page}.stem().string() + std::to_string(at) + ".cpp"));
      test::write_file(command.back(), code);
    }
  }
  REQUIRE(command.size() > without_files);
  const test::outcome compiled = test::run(command);
  INFO(compiled.err);
  CHECK(compiled.status == 0);
}

TEST_CASE("each link in the README and the manual leads to a file, and to a heading if it names one") {
  std::vector<std::string> pages = test::files_in(SOURCE_DIR "/docs");
  pages.emplace_back(SOURCE_DIR "/README.md");
  std::string broken;
  std::size_t links = 0;
  for (const std::filesystem::path page : pages) {
    const std::string text = page.extension() == ".md" ? test::read_file(page) : "";
    for (std::size_t at = 0; (at = text.find("](", at)) != std::string::npos; at += 2) {
      const std::string link = text.substr(at + 2, text.find(')', at) - at - 2);
      if (link.empty() || link.find_first_of(" :") != std::string::npos) // A lambda, or another site.
        continue;
      ++links;
      const std::size_t hash = link.find('#');
      const std::filesystem::path target = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
      if (!std::filesystem::exists(target) ||
          (hash != std::string::npos && anchors_in(target).count(link.substr(hash + 1)) == 0))
        broken += page.filename().string() + ": " + link + '\n';
    }
  }
  CHECK(links > 100);
  CHECK_EMPTY(broken);
}

TEST_CASE("the C in the manual compiles, and the reference has every name of it") {
  const std::string text = test::read_file(SOURCE_DIR "/docs/c.md"), opening = "```c\n";
  std::string code;
  for (std::size_t at = 0; (at = text.find(opening, at)) != std::string::npos;) {
    at += opening.size();
    code += text.substr(at, text.find("```", at) - at);
  }
  REQUIRE(!code.empty());
  CHECK_EMPTY(test::run({"cc", "-std=c99", "-pedantic", "-Wall", "-fsyntax-only",
                         std::string{"-I"} + SOURCE_DIR "/include", "-xc", "-"},
                        {}, code)
                  .err);
  std::set<std::string> names;
  for (const std::string& header : test::files_in(SOURCE_DIR "/include/phasetrace/c"))
    for (const std::string& word : words_in(test::read_file(header), "_"))
      if (word.rfind("phasetrace_", 0) == 0 && word.back() != '_' && !test::contains(word, "_detail_") &&
          !test::contains(word, "_abi_"))
        names.insert(word);
  CHECK(names.count("phasetrace_begin") == 1);
  CHECK_EMPTY(unlisted(names));
}

TEST_CASE("the reference has every public name of the library") {
  if (!test::has_program("clang++"))
    return test::note_skipped("listing the public names needs clang");
  std::string source;
  for (const std::filesystem::path header : test::files_in(SOURCE_DIR "/include/phasetrace"))
    source += header.extension() == ".hpp" ? "#include \"" + header.string() + "\"\n" : "";
  const test::outcome listed = test::run({"env", "-C", SOURCE_DIR, "clang++", "-std=c++17", "-fsyntax-only",
                                          "-Iinclude", "-Xclang", "-ast-list", "-xc++", "-"},
                                         {}, source);
  REQUIRE(listed.status == 0);
  std::set<std::string> names;
  const std::string prefix = "phasetrace::";
  for (const std::string& name : words_in(listed.out, "_:"))
    if (name.rfind(prefix, 0) == 0 && name.size() > prefix.size() &&
        name.find(':', prefix.size()) == std::string::npos)
      names.insert(name.substr(prefix.size()));
  CHECK(names.count("record_event") == 1);
  CHECK_EMPTY(unlisted(names));
}

TEST_CASE("the reference has every macro and variable") {
  std::set<std::string> names;
  for (const char* folder : {SOURCE_DIR "/include", SOURCE_DIR "/tools"})
    for (const auto& entry : std::filesystem::recursive_directory_iterator{folder})
      if (entry.path().extension() == ".hpp" || entry.path().extension() == ".h" ||
          entry.path().extension() == ".cpp")
        for (const std::string& word : words_in(test::read_file(entry.path()), "_"))
          if (word.rfind("PHASETRACE_", 0) == 0 && word.back() != '_' && !test::contains(word, "_DETAIL_"))
            names.insert(word);
  CHECK(names.count("PHASETRACE_DIR") == 1);
  CHECK_EMPTY(unlisted(names));
}

TEST_CASE("the reference has every option of the command") {
  std::set<std::string> names;
  for (const char* subcommand : {"run", "report", "where", "diff", "scaling", "export", "backends"}) {
    std::istringstream lines{test::phasetrace({subcommand, "--help"}).out};
    for (std::string line; std::getline(lines, line);)
      if (const std::size_t start = line.find("--"); line.rfind("  -", 0) == 0)
        names.insert(line.substr(start, line.find(' ', start) - start));
  }
  CHECK(names.count("--fail-above") == 1);
  CHECK_EMPTY(unlisted(names));
}
