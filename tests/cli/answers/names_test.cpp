// Functions' names and families, whatever mangled them.
#include "traces.hpp"

#include <phasetrace/analysis/symbols/short_name.hpp>

using phasetrace::profile;
using test::span;

namespace {

/// The functions' and the families' rows for these symbols, each of which took 5 us.
test::json build_of(const std::vector<std::string>& symbols, std::string* warnings = nullptr) {
  std::vector<std::string> events;
  events.reserve(symbols.size());
  for (const std::string& symbol : symbols)
    events.push_back(span("OptFunction", 10 * static_cast<long>(events.size()), 5, symbol));
  const test::outcome ended = test::phasetrace({"report", "--json", "-"}, test::clang_trace(events));
  if (warnings != nullptr)
    *warnings = ended.err;
  else
    CHECK(ended.err.empty());
  return test::json::parse(ended.out)["build"];
}

std::string name_of(const std::string& symbol) { return build_of({symbol})["functions"].at(0)["name"].text; }

} // namespace

TEST_CASE("a symbol of any current compiler is readable") {
  CHECK(name_of("__Z3fooi") == "foo(int)");
  CHECK(name_of("?EndAnalysis@Analysis@@QEAAXXZ") == "Analysis::EndAnalysis(void)");
  CHECK(name_of("_RNvCskK7mfDs1mzF_1m4main") == "m::main");
  CHECK(name_of("_ZN60_$LT$alloc..string..String$u20$as$u20$core..fmt..Display$GT$3fmt17h0123456789abcdefE."
                "llvm.42") == "<alloc::string::String as core::fmt::Display>::fmt");
  CHECK(name_of("_D4unit__T5twiceTiZQjFNaNbNiNfiZi") == "unit.twice!(int).twice(int)");
  CHECK(name_of("_Z1fIJ" + std::string(100, 'i') + "EEvDpN1aIT_EEDpN1bIT_EEDpN1cIT_EEDpN1dIT_EE")
            .substr(0, 15) == "void f<int, int");
  CHECK(name_of("loop %for.body in function _Z3fooi") == "foo(int)");
  CHECK(name_of("(_Z3fooi, _Z3barv)") == "(foo(int), bar())");
  for (const char* plain : {"_start", "_Zone", "_RESET", "_Data", "?", "?what"})
    CHECK(name_of(plain) == plain);
}

TEST_CASE("the constrained templates of a new clang are readable, and in their families") {
  const std::string clang = GENERATE("clang++-19", "clang++-22");
  if (!test::has_program(clang) || !test::has_program("llvm-config-22"))
    return test::note_skipped(clang + " or LLVM 22's demangler is not installed");
  const test::temporary_folder folder;
  test::write_file(folder / "a.cpp",
                   "template <class T> concept small = sizeof(T) < 9;\n"
                   "template <small T> void fold() {}\n"
                   "template <auto C> struct Tok { static void lex() {} };\n"
                   "void use() { fold<int>(); fold<char>(); Tok<'>'>::lex(); Tok<'('>::lex(); }\n");
  REQUIRE(
      test::shell_in(folder, clang + " -std=c++20 -c -ftime-trace -ftime-trace-granularity=0 a.cpp").status ==
      0);
  const test::json build = test::json_from("report", folder.path())["build"];
  CHECK(build["functions"].with("name", "void fold<char>()")["total_ns"].integer > 0);
  CHECK(build["function_families"].with("name", "void fold<$>()")["members"].integer == 2);
  CHECK(build["template_families"].with("name", "Tok<$>::lex")["count"].integer == 2);
}

TEST_CASE("the pieces of a function add up under it") {
  const test::json functions = build_of({"_Z3fooi", "_Z3fooi.cold", "_Z3fooi.part.0", "_Z3fooi.isra.0.cold",
                                         "_Z3fooi.constprop.1.isra.0", "_Z3fooi.__uniq.123.llvm.456", "scan",
                                         "scan.part.0", "scan.cold.1", "scan.resume"})["functions"];
  CHECK(functions.with("name", "foo(int)")["total_ns"].integer == 30'000);
  CHECK(functions.with("name", "scan")["total_ns"].integer == 15'000);
  CHECK(functions.items.size() == 3);
  CHECK(test::read_text(test::bare_trace({span("unpack", 0, 5, "data.part.1")})).subjects.at(0).subject ==
        "data.part.1");
}

TEST_CASE("long names that are cut stay apart, and in their family") {
  std::string arguments, mangled;
  for (int at = 0; at < 1500; ++at) {
    arguments += "pair<int, char>, ";
    mangled += "9argument" + std::to_string(at % 10);
  }
  const std::string path(9000, 'x');
  const test::json build =
      build_of({"list<" + arguments + "int>::size", "list<" + arguments + "char>::size",
                "_Z1fIJ" + mangled + "iEEvv", "_Z1fIJ" + mangled + "cEEvv", path + "a", path + "b"});
  CHECK(build["functions"].items.size() == 6);
  CHECK(build["function_families"].with("name", "list<$>::size")["members"].integer == 2);
  CHECK(build["function_families"].with("name", "void f<$>()")["members"].integer == 2);
}

TEST_CASE("a symbol that no demangler can read gives its template's name, and a warning") {
  std::string warnings;
  const test::json build =
      build_of({"_ZN2ns4foldI9cut_shor", "_ZN2ns4foldI" + std::string(100'000, 'P') + "iEEvv",
                "_ZN2ns4foldI" + std::string(31'000, 'P')},
               &warnings);
  CHECK(build["function_families"].with("name", "ns::fold<$>")["members"].integer == 3);
  CHECK_CONTAINS(warnings, "could not be demangled in full: 3, such as ns::fold<...#");
}

TEST_CASE("a family's name has no template arguments, and keeps its operators") {
  const std::pair<const char*, const char*> cases[] = {
      {"std::map<int, std::vector<char>>::find<long>", "std::map<$>::find<$>"},
      {"std::operator<<<char, traits<char>>", "std::operator<<<$>"},
      {"std::operator<<char>", "std::operator<<$>"},
      {"ptr<int>::operator->", "ptr<$>::operator->"},
      {"ptr<int>::operator!() const", "ptr<$>::operator!() const"},
      {"box<int>::operator<<(box<int>)", "box<$>::operator<<(box<$>)"},
      {"when<(1 > 2), auto () -> int>::type", "when<$>::type"},
      {"decltype ({parm#1}<{parm#2}) less<int>(int, int)", "decltype ($) less<$>(int, int)"},
      {"take(decltype(nullptr))", "take(decltype(nullptr))"},
      {"Tok<'>'>::lex", "Tok<$>::lex"},
      {R"(Tok<'<', '(', '\'', L'>', '"', '\x3e'>::lex)", "Tok<$>::lex"},
      {R"(tag<text<4>{"a>\"("}>::get)", "tag<$>::get"},
      {"call<f()::'lambda'(int), f()::'unnamed'>::run<'>'>", "call<$>::run<$>"},
      {"<alloc::vec::Vec<&'a u8> as core::ops::Drop>::drop::<'_, i32>",
       "<alloc::vec::Vec<$> as core::ops::Drop>::drop::<$>"},
      {"slice::<impl [u8]>::sort::<i32>", "slice::<impl [u8]>::sort::<$>"},
      {"std.conv.to!(Tuple!(int, \")\")).to(int)", "std.conv.to!($).to(int)"},
      {"cut<short<", "cut<$>"}};
  for (const auto& [name, family] : cases)
    CHECK(phasetrace::detail::family_name(name) == family);
}

TEST_CASE("any text that is cut keeps within its limit, and differs from its neighbour") {
  test::noise random{3};
  for (int trial = 0; trial < 500; ++trial) {
    constexpr std::string_view letters = "aaaaaaaa<<>()!'\"\\-, ";
    std::string name;
    while (name.size() < 300)
      name += letters[static_cast<std::size_t>(static_cast<double>(letters.size()) * random.uniform())];
    const std::string cut = phasetrace::detail::shortened_name(name, 200);
    REQUIRE((cut.size() <= 200 && cut != phasetrace::detail::shortened_name(name + 'a', 200)));
  }
}
