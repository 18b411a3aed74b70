// The forms of tracing: what they pass through, and what they tell listeners.
#include "heard_calls.hpp"

#include <support/catch.hpp>
#include <support/system.hpp>

#include <algorithm>
#include <any>
#include <cerrno>
#include <csetjmp>
#include <memory>
#include <optional>
#include <pthread.h>
#include <stdexcept>

namespace pt = phasetrace;
using test::lines;

namespace sample {

int add(int a, int b) noexcept { return a + b; }

struct counter {
  int total = 0;
  unsigned flag : 1;
  std::unique_ptr<int> owned;

  counter() : flag{1} {}
  int bump(int by) { return total += by; }
  static int twice(int x) { return 2 * x; }

  int& place() {
    PHASETRACE_TRACE();
    PHASETRACE_RETURN(total);
  }
  std::unique_ptr<int>& owner() {
    PHASETRACE_TRACE();
    PHASETRACE_RETURN(owned);
  }
  bool operator<(const counter& other) const {
    PHASETRACE_TRACE(other.total);
    PHASETRACE_RETURN(other.flag);
  }
};

struct immovable {
  explicit immovable(int given) : value{given} {}
  immovable(immovable&&) = delete;
  int value;
};

struct tracked {
  static inline int copies = 0, moves = 0;
  tracked() = default;
  tracked(const tracked& /*other*/) { ++copies; }
  tracked(tracked&& /*other*/) noexcept { ++moves; }
};

template <class T>
struct box {
  template <class... Rest>
  static void put(T first, Rest... rest) {
    PHASETRACE_TRACE(rest..., std::pair<T, T>(first, first), first > 0 ? "a,b" : "");
  }
};

/// Returns `expression` from a traced function whose result is a `Result`.
#define RETURNED(Result, expression)                                                                         \
  [&]() -> Result {                                                                                          \
    PHASETRACE_TRACE();                                                                                      \
    PHASETRACE_RETURN(expression);                                                                           \
  }()

void descend(int levels) {
  PHASETRACE_TRACE(levels);
  pt::trace_event("at {}", levels);
  if (levels > 1)
    descend(levels - 1);
}

} // namespace sample

using namespace sample;

namespace {

/// What follows the arrow in the last line.
std::string last_result(test::heard_calls& heard) {
  const std::string line = heard.take().back();
  return line.substr(std::min(line.find(" -> "), line.size() - 4) + 4);
}

} // namespace

TEST_CASE("traced wraps every kind of callable") {
  test::heard_calls heard;
  counter object;
  CHECK(pt::traced("add", add, "a", "b")(1, 2) == 3);
  CHECK(pt::traced("twice", &counter::twice)(4) == 8);
  CHECK(pt::traced("bump", &counter::bump, "by")(object, 5) == 5);
  CHECK(&pt::traced("total", &counter::total, "of")(object) == &object.total);
  CHECK(pt::traced(
            "generic", [](auto x, auto y) { return x + y; }, "x")(1.5, 1) == 2.5);
  CHECK(pt::traced("object", std::negate<>{})(1) == -1);
  pt::traced("nothing", [] {})();
  CHECK(heard.take() == lines{">> add(a=1, b=2)", "<< add -> 3", ">> twice(4)", "<< twice -> 8",
                              ">> bump(this=<sample::counter>, by=5)", "<< bump -> 5",
                              ">> total(of=<sample::counter>)", "<< total -> 5", ">> generic(x=1.5, 1)",
                              "<< generic -> 2.5", ">> object(1)", "<< object -> -1", ">> nothing()",
                              "<< nothing"});
}

TEST_CASE("traced is transparent, whether or not anybody listens") {
  std::optional<test::heard_calls> heard;
  if (GENERATE(false, true))
    heard.emplace();

  auto next = pt::traced("next", [last = std::make_unique<int>(0)]() mutable { return ++*last; });
  next();
  CHECK(next() == 2);

  const auto same =
      pt::traced("same", [](auto&& x) -> decltype(auto) { return std::forward<decltype(x)>(x); });
  int number = 0;
  static_assert(std::is_same_v<decltype(same(1)), int&&>);
  static_assert(std::is_same_v<decltype(same(std::as_const(number))), const int&>);
  CHECK(&same(number) == &number);
  CHECK(&same(add) == &add);

  CHECK(*pt::traced("own", [](std::unique_ptr<int> x) { return x; })(std::make_unique<int>(7)) == 7);
  const immovable built = pt::traced("build", [](int x) { return immovable{x}; })(9);
  CHECK(built.value == 9);

  tracked::copies = tracked::moves = 0;
  const tracked given;
  [[maybe_unused]] const tracked made =
      pt::traced("make", [](const tracked&, tracked&&) { return tracked{}; })(given, tracked{});
  CHECK(tracked::copies + tracked::moves == 0);

  struct by_category {
    int operator()() & { return 1; }
    int operator()() const& { return 2; }
    int operator()() && { return 3; }
  };
  auto which = pt::traced("which", by_category{});
  CHECK(which() == 1);
  CHECK(std::as_const(which)() == 2);
  CHECK(std::move(which)() == 3); // NOLINT(performance-move-const-arg, bugprone-use-after-move)

  static constexpr auto sum = pt::traced("sum", add, "a", "b");
  static_assert(noexcept(sum(1, 2)) && !noexcept(next()) && !std::is_invocable_v<decltype(sum), int>);
  CHECK(sum(1, 2) == 3);
}

TEST_CASE("traced copies names that are not literals, and shows arguments before they are moved from") {
  test::heard_calls heard;
  const auto take = pt::traced(
      std::string(20, 'n'), [](std::string&& text) { return std::move(text); }, std::string{"text"}.c_str());
  CHECK(take(std::string(20, 'x')).size() == 20);
  CHECK(heard.take().front() == ">> nnnnnnnnnnnnnnnnnnnn(text=\"xxxxxxxxxxxxxxxxxxxx\")");
  pt::traced("build", [] { return immovable{1}; })();
  CHECK(heard.take() == lines{">> build()", "<< build -> <sample::immovable>"});
}

TEST_CASE("an exception is shown, and passes on as the same object") {
  test::heard_calls heard;
  const auto raise = pt::traced(
      "raise", [](const std::exception_ptr& thrown) -> immovable { std::rethrow_exception(thrown); });
  const auto shown_for = [&](const std::exception_ptr& thrown) {
    std::exception_ptr caught;
    try {
      raise(thrown);
    } catch (...) {
      caught = std::current_exception();
    }
    CHECK(caught == thrown);
    const lines seen = heard.take();
    REQUIRE(seen.size() == 2);
    return seen[1].substr(sizeof "<< raise => exception thrown:");
  };
#ifdef PHASETRACE_DETAIL_MSVC // Its C++ library does not tell what type was thrown.
  const std::string overflow = "std::exception", logic = overflow, own = "an unknown type";
#else
  const std::string overflow = "std::overflow_error", logic = "std::logic_error", own = "sample::tracked";
#endif
  CHECK(shown_for(std::make_exception_ptr(std::overflow_error{"too\nwide"})) ==
        overflow + R"(("too\nwide"))");
  CHECK(shown_for(std::make_exception_ptr(std::logic_error{std::string(999, 'x')})) ==
        logic + "(\"" + std::string(319, 'x') + "...\")");
  CHECK(shown_for(std::make_exception_ptr("text")) == R"(const char*("text"))");
  CHECK(shown_for(std::make_exception_ptr(tracked{})) == own);
}

#ifndef _WIN32 // There, a thread exits without unwinding.
TEST_CASE("a thread may exit inside a traced call") {
  test::heard_calls heard;
  pthread_t thread{};
  const auto work = [](void* /*unused*/) -> void* {
    return pt::traced("quit", []() -> void* { pthread_exit(nullptr); })();
  };
  REQUIRE(pthread_create(&thread, nullptr, work, nullptr) == 0);
  pthread_join(thread, nullptr);
  CHECK(heard.take() == lines{">> quit()", "<< quit => exception thrown"});
}
#endif

TEST_CASE("PHASETRACE_TRACE takes its names from the source") {
  test::heard_calls heard;
  CHECK(counter{} < counter{});
  box<int>::put(1, 'x', 2.5);
  const lines seen = heard.take();
  CHECK(seen[0] == ">> sample::counter::operator<(other.total=0)");
  CHECK(seen[1] == "<< sample::counter::operator< -> 1");
  CHECK_CONTAINS(
      std::string_view{seen[2]},
      R"(>::put(rest...='x', 2.5, std::pair<T, T>(first, first)=(1, 1), first > 0 ? "a,b" : ""="a,b"))");
}

TEST_CASE("PHASETRACE_RETURN returns what a plain return would") {
  test::heard_calls heard;
  counter object;
  CHECK(&object.place() == &object.total);
  CHECK(&object.owner() == &object.owned);
  CHECK(last_result(heard) == "nullptr");

  CHECK(RETURNED(int, object.bump(2)) == 2);
  CHECK(object.total == 2);
  CHECK(&RETURNED(int&, object.place()) == &object.total);
  CHECK(RETURNED(std::string, std::string(40, 'x').c_str()).size() == 40);
  CHECK(*RETURNED(std::unique_ptr<int>, std::make_unique<int>(3)) == 3);
  CHECK(RETURNED(int*, 0) == nullptr); // NOLINT(modernize-use-nullptr)
  CHECK(RETURNED(decltype(&add), add) == &add);
  CHECK(RETURNED(std::any, 1).has_value());
  CHECK(RETURNED(std::string, "literal") == "literal");
  CHECK(last_result(heard) == "\"literal\"");
  CHECK(RETURNED(immovable, immovable{4}).value == 4);
  CHECK(last_result(heard) == "<sample::immovable>");
  RETURNED(void, descend(1));
  CHECK(last_result(heard).empty());

  const auto local_is_moved = []() -> std::optional<std::unique_ptr<int>> {
    PHASETRACE_TRACE();
    auto local = std::make_unique<int>(5);
    PHASETRACE_RETURN(local);
  };
  CHECK(**local_is_moved() == 5);
  tracked::copies = 0;
  [] {
    PHASETRACE_TRACE();
    tracked local;
    PHASETRACE_RETURN(local);
  }();
  CHECK(tracked::copies == 0);
}

namespace sample {

struct noisy {
  ~noisy() { descend(1); }
};

int with_noisy_variable(bool throws) {
  PHASETRACE_TRACE();
  const noisy variable;
  if (throws)
    throw std::runtime_error{"no"};
  PHASETRACE_RETURN(1);
}

} // namespace sample

TEST_CASE("a body's last line follows its variables' destructors, and only it blames the exception") {
  test::heard_calls heard;
  const bool throws = GENERATE(false, true);
  try {
    with_noisy_variable(throws);
  } catch (const std::runtime_error&) {
  }
  CHECK(heard.take() ==
        lines{">> sample::with_noisy_variable()", ">>  sample::descend(levels=1)", "==   at 1",
              "<<  sample::descend",
              std::string{"<< sample::with_noisy_variable "} + (throws ? "=> exception thrown" : "-> 1")});
}

TEST_CASE("trace_event takes fmt's formats and values of any type, and survives a bad format") {
  test::heard_calls heard;
  pt::trace_event("{:04x} {} {:>8} {}\n{}", 255, std::string{"text"}, std::vector<int>{1, 2}, tracked{},
                  static_cast<const char*>(nullptr));
  test::stderr_of([] { pt::trace_event("{} and {}", 1); });
  CHECK(heard.take() ==
        lines{"== 00ff text   [1, 2] <sample::tracked>\\n", "== <formatter threw> {} and {}"});
}

TEST_CASE("the last rule that matches one of a site's categories decides") {
  using pt::detail::rules_choose;
  constexpr std::string_view rules = "parser, opt.*,-opt.dce";
  CHECK((rules_choose(rules, "parser") && rules_choose(", -opt", "parser")));
  CHECK(rules_choose(rules, "lexer, opt.gvn"));
  CHECK_FALSE(rules_choose(rules, "parser,opt.dce"));
  CHECK_FALSE(rules_choose(rules, "parsers"));
  CHECK_FALSE(rules_choose(rules, ""));
  CHECK(rules_choose("-opt.*", ""));
  CHECK(rules_choose("1,-opt.*,*.g*n", "opt.gvn"));
  CHECK_FALSE(rules_choose("ab*bc", "abc"));
  for (const char* bad : {"a b", "a;b", "2", "-", ","})
    CHECK_FALSE(pt::set_trace_categories(bad));
}

TEST_CASE("categories can change in the middle of a call") {
  test::heard_calls heard;
  const auto leaf = pt::traced(pt::categories{"leaf"}, "leaf", [] {});
  const auto outer = pt::traced(pt::categories{"outer"}, "outer", [&](const char* rules) {
    pt::trace_event("before");
    pt::set_trace_categories(rules);
    leaf();
    pt::trace_event("after");
    pt::trace_event(pt::categories{"leaf"}, "own");
  });
  outer("leaf");
  CHECK(heard.take() ==
        lines{R"(>> outer("leaf"))", "==  before", ">>  leaf()", "<<  leaf", "==  own", "<< outer"});
  outer("1");
  CHECK(heard.take() == lines{">> leaf()", "<< leaf", "== after", "== own"});
  outer("OFF");
  CHECK(heard.take() == lines{R"(>> outer("OFF"))", "==  before", "<< outer"});
}

TEST_CASE("calls past the depth limit are left out, with their notes") {
  test::heard_calls heard;
  pt::set_trace_depth_limit(2);
  descend(5);
  CHECK(heard.take() == lines{">> sample::descend(levels=5)", "==  at 5", ">>  sample::descend(levels=4)",
                              "==   at 4", "<<  sample::descend", "<< sample::descend"});
}

TEST_CASE("the depth is right again after an end that longjmp skipped") {
  test::heard_calls heard;
  static std::jmp_buf target;
  pt::traced("outer", [] {
    if (setjmp(target) == 0)
      pt::traced("inner", [] { std::longjmp(target, 1); })();
  })();
  pt::trace_event("top");
  CHECK(heard.take() == lines{">> outer()", ">>  inner()", "<< outer", "== top"});
}

TEST_CASE("nothing is formatted until a listener asks, and then only once") {
  int times = 0, evaluations = 0;
  const auto work = [&] {
    pt::traced("f", [](test::counted x) { return x; })(test::counted{&times});
    pt::trace_event("{}", test::counted{&times});
  };
  const auto body = [&] { PHASETRACE_TRACE_IN("body", ++evaluations); };
  work();
  body();
  {
    const pt::subscription phases = pt::on_phase_end([](const pt::finished_phase&) {});
    body();
    const pt::subscription names_only = pt::on_call([](const pt::call_event&) {});
    work();
  }
  CHECK(times + evaluations == 0);
  const test::heard_calls first, second;
  work();
  body();
  CHECK(times == 3);
  CHECK(evaluations == 1);
}

namespace {

struct formatted_by {
  void (*action)();
};

std::ostream& operator<<(std::ostream& out, const formatted_by& value) {
  out << "begun ";
  value.action();
  return out << "ended";
}

} // namespace

TEST_CASE("a formatter cannot disturb the call") {
  test::heard_calls heard;
  const auto seen_errno = pt::traced("f", [](formatted_by /*unused*/, int /*unused*/) { return errno; });

  SECTION("by tracing") {
    const formatted_by tracing{[] { descend(2); }};
    seen_errno(tracing, 1);
    RETURNED(formatted_by, tracing);
    CHECK(heard.take().size() == 4);
  }
  SECTION("by setting errno") {
    errno = EDOM;
    const int inside = seen_errno(formatted_by{[] { errno = EIO; }}, 1), after = errno;
    CHECK(inside == EDOM);
    CHECK(after == EDOM);
  }
  SECTION("by throwing") {
    const std::uint64_t before = pt::drop_count(pt::drop_reason::formatter_threw);
    test::stderr_of([&] {
      seen_errno(formatted_by{[] { throw 1; }}, 2);
      PHASETRACE_TRACE(std::vector<int>{}.at(1));
    });
    const lines seen = heard.take();
    REQUIRE(seen.size() == 4);
    CHECK(seen[0] == ">> f(begun <formatter threw>, 2)");
    CHECK_CONTAINS(std::string_view{seen[2]}, "(<formatter threw>)");
    CHECK(pt::drop_count(pt::drop_reason::formatter_threw) == before + 2);
  }
}

TEST_CASE("a traced call is a phase, which knows of an exception") {
  const test::heard_calls heard;
  lines ended;
  pt::listener_options options;
  options.detect_exceptions = true;
  const pt::subscription phases = pt::on_phase_end(
      [&](const pt::finished_phase& phase) {
        descend(1); // Not traced, or this would have no end.
        ended.push_back(std::string{phase.name} + (phase.by_exception ? "!" : ""));
      },
      options);
  CHECK_THROWS(pt::traced("outer", [] {
    descend(1);
    throw std::runtime_error{"no"};
  })());
  CHECK(ended == lines{"sample::descend", "outer!"});
}
