// The shapes of work that each tracer is measured on. A `Guard` is made from a name, and perhaps a subject.
#pragma once

#include <algorithm>
#include <cstddef>
#include <random>
#include <string>
#include <vector>

namespace bench {

/// Each workload does this many phases or events a call.
constexpr std::size_t batch_size = 30'000;

/// Stands for the user's work: the optimiser must assume that it reads and changes everything.
inline void opaque_work() { __asm__ volatile("" ::: "memory"); }

inline std::vector<std::string> numbered(const std::string& start, std::size_t count, std::size_t first) {
  std::vector<std::string> texts(count);
  std::generate(texts.begin(), texts.end(), [&] { return start + std::to_string(first++); });
  return texts;
}

/// 300 names known only at run time, three deep.
template <class Guard>
void run_time_names() {
  static const std::vector<std::string> names = numbered("SomeOptimisationPass", 300, 0);
  for (std::size_t round = 0; round < batch_size / 300; ++round) {
    for (std::size_t next = 0; next < 300; next += 3) {
      const Guard outer{names[next]}, middle{names[next + 1]}, inner{names[next + 2]};
      opaque_work();
    }
  }
}

/// A name known only at run time, and 10,000 subjects of 47 bytes: in turn, or in another order in each
/// round.
template <class Guard, bool IsShuffled = false>
void many_subjects() {
  static const std::string name = "InstCombinePass";
  static const std::vector<std::string> subjects =
      numbered("some_namespace::some_class::some_function_", 10'000, 10'000);
  static const std::vector<unsigned short> order = [] {
    std::vector<unsigned short> numbers(batch_size);
    std::generate(numbers.begin(), numbers.end(), [next = 0]() mutable { return next++ % 10'000; });
    if (IsShuffled)
      std::shuffle(numbers.begin(), numbers.end(), std::mt19937{1});
    return numbers;
  }();
  for (const unsigned short next : order) {
    const Guard guard{name, subjects[next]};
    opaque_work();
  }
}

/// A compiler's usual case: 20 passes, named at run time, on one function after another. Each function is new
/// to a tracer that has just started.
constexpr std::size_t pipeline_functions = 15'000, pipeline_size = 20 * pipeline_functions;

template <class Guard>
void pipeline() {
  static const std::vector<std::string> passes = numbered("SomeOptimisationPass", 20, 0);
  static const std::vector<std::string> functions =
      numbered("some_namespace::some_class::some_function_", pipeline_functions, 10'000);
  for (const std::string& function : functions) {
    for (const std::string& pass : passes) {
      const Guard guard{pass, function};
      opaque_work();
    }
  }
}

} // namespace bench

// The body of a workload that does `STEP("pass")` at one site.
#define BENCH_ONE_NAME(STEP)                                                                                 \
  for (std::size_t next = 0; next < bench::batch_size; ++next) {                                             \
    STEP("pass");                                                                                            \
    bench::opaque_work();                                                                                    \
  }

// The body of a workload in which `SCOPE(literal)` opens a phase at each of 300 sites, three deep.
#define BENCH_LITERAL_NAMES(SCOPE)                                                                           \
  for (std::size_t round = 0; round < bench::batch_size / 300; ++round) {                                    \
    BENCH_FIVE(BENCH_SIXTY_SITES, SCOPE, "");                                                                \
  }
#define BENCH_FIVE(EACH, SCOPE, n)                                                                           \
  EACH(SCOPE, n "0");                                                                                        \
  EACH(SCOPE, n "1");                                                                                        \
  EACH(SCOPE, n "2");                                                                                        \
  EACH(SCOPE, n "3");                                                                                        \
  EACH(SCOPE, n "4")
#define BENCH_SIXTY_SITES(SCOPE, n)                                                                          \
  BENCH_FIFTEEN_SITES(SCOPE, n "a");                                                                         \
  BENCH_FIFTEEN_SITES(SCOPE, n "b");                                                                         \
  BENCH_FIFTEEN_SITES(SCOPE, n "c");                                                                         \
  BENCH_FIFTEEN_SITES(SCOPE, n "d")
#define BENCH_FIFTEEN_SITES(SCOPE, n)                                                                        \
  BENCH_THREE_SITES(SCOPE, n "0");                                                                           \
  BENCH_THREE_SITES(SCOPE, n "1");                                                                           \
  BENCH_THREE_SITES(SCOPE, n "2");                                                                           \
  BENCH_THREE_SITES(SCOPE, n "3");                                                                           \
  BENCH_THREE_SITES(SCOPE, n "4")
#define BENCH_THREE_SITES(SCOPE, n)                                                                          \
  {                                                                                                          \
    SCOPE("outer" n);                                                                                        \
    SCOPE("middle" n);                                                                                       \
    SCOPE("inner" n);                                                                                        \
    bench::opaque_work();                                                                                    \
  }
