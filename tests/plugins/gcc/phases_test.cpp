// What the hook records of a compile that ends well.
#include "gcc_folder.hpp"

#include <cmath>
#include <regex>
#include <set>

namespace {

using test::count_of, test::gcc_folder, test::named, test::subject;

std::set<std::string> subjects_of(const phasetrace::profile& all, std::string_view phase) {
  std::set<std::string> found;
  for (const phasetrace::subject_row& row : all.subjects)
    if (row.phase == phase && row.count != 0)
      found.emplace(row.subject);
  return found;
}

std::vector<std::string> matches_in(const std::string& text, const char* pattern) {
  std::vector<std::string> found;
  const std::regex wanted{pattern};
  for (std::sregex_iterator each{text.begin(), text.end(), wanted}, end; each != end; ++each)
    found.push_back((*each)[1]);
  return found;
}

/// The subjects of the phases that enclose the first call on `wanted`, outermost first, if they are headers.
std::vector<std::string> headers_around(const phasetrace::profile& all, const std::string& wanted) {
  std::vector<test::timeline::entry> phases = test::timeline_of(all).phases;
  std::sort(phases.begin(), phases.end(),
            [](const auto& a, const auto& b) { return a.start_ns < b.start_ns; });
  const auto inner =
      std::find_if(phases.begin(), phases.end(), [&](const auto& each) { return each.subject == wanted; });
  REQUIRE(inner != phases.end());
  std::vector<std::string> headers;
  for (auto each = phases.begin(); each != inner; ++each)
    if (each->name == "Source" && each->end_ns >= inner->end_ns)
      headers.push_back(std::filesystem::path{each->subject}.filename());
  return headers;
}

} // namespace

TEST_CASE("headers count once for each inclusion, under their real paths, and hold their own functions") {
  const std::string compiler = GENERATE("$CC", "$CXX");
  CAPTURE(compiler);
  const gcc_folder folder;
  std::filesystem::create_directory(folder / "a folder");
  // The macros give the parser locations that lie outside the order of the files.
  const std::string
      inner = "#define DEFINE(name) int name(void) { return 1; }\n#define AGAIN(name) DEFINE(name)\n"
              "AGAIN(in_inner)\n",
      outer = "#pragma once\n#include \"a folder/../inner.h\"\nAGAIN(in_outer)\n", table = "x += 1;\n",
      source = "int first(void) { return 0; }\n#include \"outer.h\"\n#include \"outer.h\"\n"
               "int last(int x) {\n#include \"table.h\"\n#include \"table.h\"\nreturn x; }\n";
  folder.write("inner.h", inner);
  folder.write("outer.h", outer);
  folder.write("table.h", table);
  folder.write("a.c", source);
  const phasetrace::profile all =
      folder.profile_of("PHASETRACE_GRANULARITY_US=0 " + compiler + " -nostdinc -c a.c");

  CHECK(count_of(all, "Source") == 4);
  CHECK(subject(all, "Source", folder.real("inner.h")).count == 1);
  CHECK(subject(all, "Source", folder.real("table.h")).count == 2);
  CHECK(headers_around(all, "first").empty());
  CHECK(headers_around(all, "in_inner") == std::vector<std::string>{"outer.h", "inner.h"});
  CHECK(headers_around(all, "in_outer") == std::vector<std::string>{"outer.h"});
  CHECK(headers_around(all, "last").empty());

  const test::json build = test::json_from("report", folder / "prof")["build"];
  CHECK(build["files"].with("name", folder.real("a.c"))["source_bytes"].integer ==
        static_cast<std::int64_t>(source.size() + outer.size() + inner.size() + 2 * table.size()));
  const test::json& header = build["headers"].with("name", folder.real("inner.h"));
  CHECK(header["count"].integer == 1);
  CHECK(header["chains"].at(0)["through"].at(0).text == folder.real("outer.h"));
  CHECK(build["functions"].items.size() == 4);
  CHECK(build["files"].items.size() == 1);
}

TEST_CASE("each instantiation counts once, under the name that its source would have") {
  const gcc_folder folder;
  folder.write("a.cpp", R"(
namespace n { inline namespace v1 {
template <class T, int N = -1> struct box {
  box() {}
  ~box() {}
  operator T*() const { return nullptr; }
  template <class U> bool operator<(const box<U>&) const { return true; }
  void unused() {}
  struct part {};
};
template <class T> constexpr int size = sizeof(T);
}}
namespace { enum colour { red }; struct point { int x; }; }
template <class...> struct list {};
template <bool, unsigned long, template <class...> class, int point::*> struct values {};
template <class> struct only_declared;
template <class F> int call(F f) { return f(); }
using number = const long;
void take(only_declared<int>&);
int use(only_declared<int>& declared) {
  n::box<char> a, b;
  n::box<char>::part part;
  list<number*, int (&)[3], void (*)(colour, char&&), list<>, int point::*> types;
  values<true, ~0ul, list, &point::x> constants;
  take(declared);
  return (a < b) + (static_cast<char*>(a) != nullptr) + n::size<short> + call([] { return 1; });
})");
  const phasetrace::profile all = folder.profile_of("$CXX -std=c++17 -c a.cpp");
  const std::set<std::string> classes = {
      "n::box<char, -1>", "n::box<char, -1>::part",
      "list<long int const*, int[3]&, void((anonymous)::colour, char&&)*, list<>, int (anonymous)::point::*>",
      "values<true, 18446744073709551615, list, &(anonymous)::point::x>"};
  const std::set<std::string> functions = {
      "n::box<char, -1>::box", "n::box<char, -1>::~box", "n::box<char, -1>::operator char*",
      "n::box<char, -1>::operator<<char>", "call<use::(lambda at a.cpp:26)>"};
  CHECK(subjects_of(all, "InstantiateClass") == classes);
  CHECK(count_of(all, "InstantiateClass") == classes.size());
  CHECK(subjects_of(all, "InstantiateFunction") == functions);
  CHECK(count_of(all, "InstantiateFunction") == functions.size());
  CHECK(subjects_of(all, "InstantiateVariable") == std::set<std::string>{"n::size<short int>"});
  CHECK(subject(all, "ParseFunctionDefinition", "n::box<T, N>::unused").count == 1);
  CHECK(subject(all, "ParseFunctionDefinition", "use").count == 1);
}

TEST_CASE("a name that doubles at each level is cut, and stays in its family") {
  const gcc_folder folder;
  folder.write("a.cpp", R"(
template <class, class> struct both {};
template <int N, class T> struct twice : twice<N - 1, both<T, T>> { struct member {}; member value; };
template <class T> struct twice<0, T> {};
static_assert(sizeof(twice<14, int>) != 0, "");)");
  const phasetrace::profile all = folder.profile_of("$CXX -fsyntax-only a.cpp");
  for (const std::string& name : subjects_of(all, "InstantiateClass"))
    CHECK(name.size() < 1200);
  const test::json families = test::json_from("report", folder / "prof")["build"]["template_families"];
  CHECK(families.with("name", "twice<$>")["count"].integer == 15);
  CHECK(families.with("name", "twice<$>::member")["count"].integer == 14);
  CHECK(subject(all, "EvaluateStaticAssert", "a.cpp:5").count == 1);
  CHECK(count_of(all, "Backend") == 0);
}

TEST_CASE("long names and symbols that differ only at their ends stay apart") {
  const test::gcc_folder folder;
  folder.write("a.cpp", "template <int...> struct list { static void run() {} };\n"
                        "template <int Last> using longer = list<__integer_pack(900)..., Last>;\n"
                        "void use() { longer<1>::run(); longer<2>::run(); }\n");
  const phasetrace::profile all = folder.profile_of("$CXX -c a.cpp");
  CHECK(subjects_of(all, "InstantiateFunction").size() == 2);
  CHECK(subjects_of(all, "RtlPasses").size() == 3);
}

TEST_CASE("the passes are those that GCC tells a plugin of, each on its function") {
  const gcc_folder folder;
  // An opt_pass begins with its table of virtual functions and its type. Then comes its name.
  folder.build_plugin("PLUGIN_PASS_EXECUTION",
                      "const char* name = ((const char**)data)[2]; puts(name + (*name == '*'));");
  folder.write("a.cpp", "static int add(int a, int b) { return a + b; }\n"
                        "int sum(int* p, int n) { int s = 0; while (n--) s = add(s, p[n]); return s; }\n");
  const std::vector<std::string> told =
      matches_in(folder.plain("$CXX -O2 -c a.cpp -fplugin=./plugin.so").out, "(.+)\n");
  REQUIRE(told.size() > 100);
  const phasetrace::profile all = folder.profile_of("$CXX -O2 -c a.cpp");
  for (const std::string& name : std::set<std::string>{told.begin(), told.end()}) {
    CAPTURE(name);
    CHECK(count_of(all, name) == static_cast<std::uint64_t>(std::count(told.begin(), told.end(), name)));
  }
  CHECK(subjects_of(all, "GimplePasses") == std::set<std::string>{"add(int, int)", "sum(int*, int)"});
  CHECK(subjects_of(all, "einline") == subjects_of(all, "GimplePasses"));
  CHECK(subjects_of(all, "RtlPasses") == std::set<std::string>{"sum(int*, int)"});
  CHECK(subjects_of(all, "ira") == subjects_of(all, "RtlPasses"));
  CHECK(subjects_of(all, "inline") == std::set<std::string>{folder.real("a.cpp")});
}

TEST_CASE("a function's size is its statements or instructions when the pass begins, with or without -g") {
  const gcc_folder folder;
  const auto sizes = [&](int calls, const std::string& options) {
    std::string body;
    for (int at = 0; at < calls; ++at)
      body += "g(); ";
    folder.write("a.c", "void g(void); void f(void) { " + body + "}\n");
    const phasetrace::profile all = folder.profile_of("$CC -O1 -c a.c " + options);
    return std::vector<std::int64_t>{subject(all, "lower", "f").size_sum,
                                     subject(all, "expand", "f").size_sum, subject(all, "ira", "f").size_sum};
  };
  // Around the calls there is first a block, and later a return. In RTL each call is one instruction.
  CHECK(sizes(3, "") == std::vector<std::int64_t>{4, 4, 3});
  CHECK(sizes(20, "-g") == std::vector<std::int64_t>{21, 21, 20});
}

TEST_CASE("parsing, deferred work and the back end agree with -ftime-report") {
  const gcc_folder folder;
  folder.write("a.cpp", "#include <map>\n#include <string>\ntemplate class std::map<std::string, int>;\n");
  // Both measure the wall time of the same process, so other load changes them alike.
  const test::outcome ended = folder.hooked("$CXX -c a.cpp -ftime-report 2>&1");
  const phasetrace::profile all = folder.recorded();
  for (const auto& [ours, theirs] : {std::pair{"ParseFile", "parsing"},
                                     {"DeferredWork", "lang. deferred"},
                                     {"Backend", "opt and generate"}}) {
    INFO(ours << '\n' << ended.out);
    const std::string row = std::string{"phase "} + theirs + R"( *:.* ([0-9.]+) \( *\d+%\) +\d+[kM]? +\()";
    const std::vector<std::string> wall = matches_in(ended.out, row.c_str());
    REQUIRE(wall.size() == 1);
    // GCC reads a clock that ticks every 10 ms, up to four times for each.
    const double seconds = std::stod(wall[0]), ticks = 0.04;
    CHECK(std::abs(static_cast<double>(named(all.phases, ours).total_ns) / 1e9 - seconds) <
          seconds / 10 + ticks);
  }
}

TEST_CASE("with -E, the headers are those that GCC lists") {
  const gcc_folder folder;
  folder.write("a.c", "#include <stdio.h>\n#include <stdlib.h>\n");
  const test::outcome listed = folder.plain("$CC -ffreestanding -E -H a.c -o a.i");
  const phasetrace::profile all = folder.profile_of("$CC -ffreestanding -E a.c -o a.i");
  std::multiset<std::string> expected;
  for (const std::string& path : matches_in(listed.err, R"(\.+ (/.*)\n)"))
    expected.insert(std::filesystem::canonical(path));
  CHECK(count_of(all, "Source") == expected.size());
  CHECK(subjects_of(all, "Source") == std::set<std::string>{expected.begin(), expected.end()});
  CHECK(count_of(all, "Preprocess") == 1);
}

TEST_CASE("a link with LTO is recorded in the analysis, in its forked writers and in each partition") {
  const gcc_folder folder;
  folder.write("a.c", "int b(int); int main(int count, char** words) { return b(count); }\n");
  folder.write("b.c", "__attribute__((noinline)) int b(int x) { return x * x - 1; }\n");
  REQUIRE(folder.plain("$CC -O2 -flto -c a.c && $CC -O2 -flto -c b.c").status == 0);
  const phasetrace::profile all = folder.profile_of("$CXX -O2 -flto=2 -flto-partition=1to1 a.o b.o -o app");
  CHECK(count_of(all, "ExecuteCompiler") == 3);
  CHECK(count_of(all, "ReadLtoObjects") == 3);
  CHECK(count_of(all, "WriteLtoPartition") == 2);
  CHECK(count_of(all, "Frontend") == 0);
  CHECK(subjects_of(all, "ReadLtoFunction") == std::set<std::string>{"b", "main"});
  CHECK(subjects_of(all, "final") == std::set<std::string>{"b", "main"});
  REQUIRE(all.processes.size() == 4);
  for (const phasetrace::process_info& process : all.processes)
    CHECK_EMPTY(test::open_phases(process));
}
