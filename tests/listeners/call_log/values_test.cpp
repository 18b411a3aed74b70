// How values are shown and cut.
#include "heard_calls.hpp"

#include <support/catch.hpp>

#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <limits>
#include <map>
#include <random>
#include <set>
#include <sstream>

namespace pt = phasetrace;

namespace values {

struct opaque {};
struct incomplete;
enum class colour : unsigned char { red, green };
enum plain : unsigned char { sixty_five = 65 };
enum streamed_enum { only };
struct truthy {
  operator bool() const { return true; }
};

struct streamed {
  std::string text;
};
std::ostream& operator<<(std::ostream& out, const streamed& value) { return out << value.text; }
std::ostream& operator<<(std::ostream& out, streamed_enum /*value*/) { return out << "only"; }

struct formatted {};

struct node {
  const node* next = nullptr;
};

/// Yields 0, 1, 2 and so on without end, and counts the steps.
struct endless {
  struct iterator {
    using iterator_category = std::forward_iterator_tag;
    using value_type = int;
    using difference_type = int;
    using pointer = const int*;
    using reference = const int&;
    int* steps;
    int at;
    const int& operator*() const { return at; }
    iterator& operator++() { return ++*steps, ++at, *this; }
    bool operator!=(const iterator& /*other*/) const { return true; }
    bool operator==(const iterator& /*other*/) const { return false; }
  };
  int* steps;
  iterator begin() const { return {steps, 0}; }
  iterator end() const { return {steps, -1}; }
};

struct read_once {
  std::istream* from;
  std::istream_iterator<int> begin() const { return {*from}; }
  std::istream_iterator<int> end() const { return {}; }
};

} // namespace values

template <>
struct fmt::formatter<values::formatted> : fmt::formatter<int> {
  auto format(values::formatted /*value*/, format_context& context) const {
    return fmt::format_to(context.out(), "by fmt");
  }
};

template <>
struct phasetrace::trace_formatter<values::node> {
  static void format(trace_writer& out, const values::node& shown) {
    out.text("(n ").value(shown.next).text(")");
  }
};

using namespace values;

namespace {

template <class Value>
std::string shown(const Value& value, std::size_t limit = pt::default_trace_value_limit) {
  pt::detail::text_buffer text;
  pt::detail::erase(value).append_to(text, limit);
  return std::string{text.view()};
}

} // namespace

TEST_CASE("numbers, characters and text") {
  CHECK(shown(-1.5) == "-1.5");
  CHECK(shown(true) == "true");
  CHECK(shown(std::uint8_t{65}) == "65");
  CHECK(shown(U'A') == "65");
  CHECK(shown('\'') == R"('\'')");
  CHECK(shown("a\"b\\c\n\x1b\xff é") == R"("a\"b\\c\n\x1b\xff é")");
  CHECK(shown(std::string{"a\0b", 3}) == R"("a\x00b")");
  const char unterminated[] = {'a', 'b'};
  CHECK(shown(unterminated) == R"("ab")");
}

TEST_CASE("integers and addresses are written as fmt writes them") {
  const auto check_ends = [](auto one) {
    using limits = std::numeric_limits<decltype(one)>;
    for (const auto number : {limits::min(), decltype(one){}, one, limits::max()})
      CHECK(shown(number) == fmt::format("{}", number));
  };
  std::apply([&](auto... ones) { (check_ends(ones), ...); },
             std::tuple{std::int8_t{-1}, short{-10}, -1, 1U, -10L, 10UL, -1LL, 1ULL});
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  CHECK(shown(reinterpret_cast<const void*>(std::uintptr_t{0xfedcba9876543210})) == "0xfedcba9876543210");
}

TEST_CASE("a double is written as fmt writes it") {
  using limits = std::numeric_limits<double>;
  std::vector<double> numbers{0.0, limits::infinity(), limits::quiet_NaN(), limits::denorm_min(),
                              limits::max()};
  for (int exponent = -20; exponent <= 20; ++exponent)
    for (const double digits : {1.0, 1.5, 1 / 3.0, 9.007199254740993})
      numbers.push_back(digits * std::pow(10.0, exponent));
  for (const double centre : numbers)
    for (const double number :
         {centre, -centre, std::nextafter(centre, 0.0), std::nextafter(centre, limits::max())})
      CHECK(shown(number) == fmt::format("{}", number));
}

TEST_CASE("containers and wrappers hold values of any type") {
  const int array[] = {1, 2};
  CHECK(shown(array) == "[1, 2]");
  CHECK(shown(std::vector<opaque>(1)) == "[<values::opaque>]");
  CHECK(shown(std::vector<bool>{true, false}) == "[true, false]");
  CHECK(shown(std::map<std::string, std::set<int>>{{"a", {1, 2}}, {"b", {}}}) == R"({"a": {1, 2}, "b": {}})");
  CHECK(shown(std::tuple{1, std::pair{"x", 'y'}, std::tuple{}}) == R"((1, ("x", 'y'), ()))");
  CHECK(shown(std::array<std::optional<int>, 2>{1, std::nullopt}) == "[1, nullopt]");
  CHECK(shown(std::variant<int, streamed>{streamed{"s"}}) == "s");
  CHECK(shown(std::cref(array)) == "[1, 2]");
  CHECK_CONTAINS(shown(std::filesystem::path{"a/b"}), "a/b");
}

TEST_CASE("enums") {
  CHECK(shown(colour::green) == "values::colour(1)");
  CHECK(shown(sixty_five) == "values::plain(65)");
  CHECK(shown(only) == "only");
}

TEST_CASE("a pointer is followed only to a type with a trace_formatter") {
  const node last, first{&last};
  const streamed text{"s"};
  CHECK(shown(&first) == "(n (n nullptr))");
  CHECK(shown(std::make_unique<node>()) == "(n nullptr)");
  CHECK(shown(&text) == fmt::format("{}", fmt::ptr(&text)));
  CHECK(shown(nullptr) == "nullptr");
  CHECK(shown(static_cast<const char*>(nullptr)) == "nullptr");
  CHECK(shown(static_cast<incomplete*>(nullptr)) == "nullptr");
  CHECK(shown(static_cast<volatile void*>(nullptr)) == "nullptr");
  CHECK(shown(static_cast<void (*)()>(nullptr)) == "nullptr");
  CHECK(shown(std::shared_ptr<int>{}) == "nullptr");
}

TEST_CASE("a type's own printing is used, and kept to one line") {
  CHECK(shown(formatted{}) == "by fmt");
  CHECK(shown(streamed{"two\nlines"}) == R"(two\nlines)");
}

TEST_CASE("anything else shows the name of its type") {
  opaque object;
  const volatile int device = 0;
  std::istringstream numbers{"1 2"};
  CHECK(shown(object) == "<values::opaque>");
  CHECK(shown(truthy{}) == "<values::truthy>");
  CHECK(shown(reinterpret_cast<incomplete&>(object)) == "<values::incomplete>");
  CHECK(shown(read_once{&numbers}) == "<values::read_once>");
  CHECK(shown(device) == "<volatile int>");
  CHECK_CONTAINS(shown(&node::next), "values::node::*>");
  CHECK_CONTAINS(shown([] {}), "lambda");
}

TEST_CASE("a cut keeps the closing quotes and brackets") {
  CHECK(shown(std::string(318, 'x')).size() == 320);
  CHECK(shown(std::string(400, 'x')) == '"' + std::string(319, 'x') + "...\"");
  CHECK(shown(std::vector<std::pair<int, std::string>>{{1, "abcdef"}, {2, ""}}, 8) == R"([(1, "ab...")])");
  CHECK(shown(std::vector<std::string>{"a", "b"}, 6) == R"(["a", ...])");
  CHECK(shown("ééé", 3) == "\"éé...\"");
  CHECK(shown("a\nb", 3) == "\"a...\"");
  CHECK(shown(streamed{"f(a, b, c)"}, 4) == "f(a,...)");
  CHECK(shown(streamed{"no bracket"}, 4) == "no b...");
  node cycle;
  cycle.next = &cycle;
  CHECK(shown(cycle, 7) == "(n (n (...)))");
}

TEST_CASE("the limit can be set, and holds for each argument and the result") {
  test::heard_calls heard;
  pt::set_trace_value_limit(3);
  pt::traced("f", [](int a, int b) { return a + b; })(12345, 123);
  CHECK(heard.take() == test::lines{">> f(123..., 123)", "<< f -> 124..."});
}

TEST_CASE("a range is read no further than it is shown") {
  int times = 0;
  const std::string text = shown(std::vector<test::counted>(1'000'000, {&times}), 20);
  CHECK(text == "[1, 2, 3, 4, 5, 6, 7...]");
  CHECK(times == 7);

  int steps = 0;
  CHECK(shown(endless{&steps}, 7) == "[0, 1, ...]");
  CHECK(steps < 50);
}

static std::size_t characters_in(std::string_view text) {
  return text.size() -
         static_cast<std::size_t>(std::count_if(text.begin(), text.end(), pt::detail::is_continuation));
}

TEST_CASE("any text, cut anywhere, is one valid line that begins as the whole does") {
  const std::array<std::string, 12> pieces{"a", " ", "\"",   "\\",   "\n",       "é",
                                           "€", "😀", "\xff", "\x80", "\xe2\x82", "\xe2\x80\xa8"};
  std::mt19937 random{4};
  for (int round = 0; round < 2000; ++round) {
    std::vector<std::string> value(1 + random() % 3);
    for (std::string& text : value)
      for (auto count = random() % 8; count != 0; --count)
        text += pieces[random() % pieces.size()];
    const std::size_t limit = 1 + random() % 60;
    const std::string whole = shown(value, pt::no_trace_limit), cut = shown(value, limit);
    INFO(whole << " cut at " << limit << " is " << cut);

    REQUIRE(pt::detail::printable(cut) == cut);
    if (characters_in(whole) <= limit) {
      REQUIRE(cut == whole);
      continue;
    }
    const std::string kept = cut.substr(0, cut.find("..."));
    REQUIRE(whole.substr(0, kept.size()) == kept);
    REQUIRE(characters_in(kept) <= limit);
    REQUIRE(characters_in(kept) + sizeof "\\xff" - 1 > limit);
    std::size_t quotes = 0;
    for (std::size_t at = 0; at < kept.size(); at += kept[at] == '\\' ? 2U : 1U)
      quotes += kept[at] == '"' ? 1U : 0U;
    REQUIRE(cut.substr(kept.size()) == (quotes % 2 == 1 ? "...\"]" : "...]"));
  }
}

TEST_CASE("a format that passes the check for builds without exceptions is one that fmt takes") {
  using pt::detail::format_check, pt::detail::rules_for;
  const auto passes = [](const std::string& format, const auto& value) {
    const bool passed = format_check{format, {rules_for(value), rules_for(3)}}.passes();
    const int width = 3;
    CAPTURE(format);
    if (passed)
      REQUIRE_NOTHROW(fmt::vformat(format, fmt::make_format_args(value, width)));
    return passed ? 1 : 0;
  };
  const char* pieces[] = {"{", "}", "{}", "{1}", ":", "<", "^", "+", "#",      "0",
                          "7", ".", ".2", "d",   "x", "f", "s", "c", "\u00e9", "99999999999"};
  std::mt19937 random{9};
  int passed = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string format = round % 2 == 0 ? "{:" : "{0:";
    for (auto count = random() % 5; count != 0; --count)
      format += pieces[random() % std::size(pieces)];
    format += '}';
    passed += passes(format, -1) + passes(format, 1U) + passes(format, 0.5) + passes(format, true) +
              passes(format, 'c') + passes(format, fmt::string_view{"text"});
  }
  CHECK(passed > 5000);
  CHECK(passes("{{{:*>+#010.{}f}}}", 0.5) == 1);
}
