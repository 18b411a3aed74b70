// What the instrumentation does to the code around it.
#include "support/catch.hpp"
#include "support/system.hpp"

#include <sstream>

TEST_CASE("no guard makes g++ move the user's work to the cold section") {
  if (!test::has_program("g++"))
    return test::note_skipped("g++ is not installed");
  const test::outcome compiled = test::run({"env", "-C", SOURCE_DIR, "g++", "-std=c++17", "-O2", "-Iinclude",
                                            "-S", "tests/runtime/bus/guarded_work.cpp", "-o", "-"});
  REQUIRE(compiled.status == 0);
  std::istringstream lines{compiled.out};
  std::string function, callers;
  for (std::string line; std::getline(lines, line);) {
    if (line.rfind("_Z", 0) == 0)
      function = line;
    else if (test::contains(line, "call\t_ZL10users_work"))
      callers += function + ' ';
  }
  INFO(callers);
  CHECK(test::occurrences(callers, "by_") >= 9);
  CHECK_FALSE(test::contains(callers, ".cold"));
}

TEST_CASE("the hot headers bring no heavy header, and little text beyond <string_view>") {
  const auto preprocessed = [](const std::string& header, const std::string& option) {
    const test::outcome ended =
        test::run({"env", "-C", SOURCE_DIR, "c++", "-std=c++17", "-Iinclude", "-E", option, "-xc++", "-"}, {},
                  "#include <" + header + ">\n");
    REQUIRE(ended.status == 0);
    return ended.out;
  };
  const std::size_t standard_size = preprocessed("string_view", "-P").size();
  for (const std::string header : {"events", "phase", "profiled_phase"}) {
    const std::string path = "phasetrace/" + header + ".hpp";
    CAPTURE(path);
    CHECK(preprocessed(path, "-P").size() < standard_size + 45'000);
    const std::string included = preprocessed(path, "-M");
    CHECK_CONTAINS(included, "/string_view ");
    for (const char* heavy :
         {"/atomic ", "/chrono ", "/fmt/", "/functional ", "/memory ", "/mutex ", "/string ", "intrin.h"}) {
      CAPTURE(heavy);
      CHECK_FALSE(test::contains(included, heavy));
    }
  }
}
