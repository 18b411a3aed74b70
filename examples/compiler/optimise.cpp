// Three optimisations, run on each function by a pool of threads.
#include "compiler.hpp"

#include <phasetrace/events.hpp>
#include <phasetrace/profiled_phase.hpp>
#include <phasetrace/trace.hpp>

#include <atomic>
#include <map>
#include <thread>
#include <tuple>

namespace pt = phasetrace;

namespace tinyc {
namespace {

function without_body(const function& original) {
  return {original.name, original.line, original.parameter_count, {}, 0};
}

/// Passes each instruction of `from`, with its operands renumbered, to `place`, which returns the value that
/// stands for it from then on. Returns the value that stands for the result.
template <class Place>
value rewrite(const function& from, Place place) {
  std::vector<value> renumbered;
  for (instruction each : from.body) {
    for (value& operand : each.operands)
      operand = renumbered[operand];
    renumbered.push_back(place(std::move(each), renumbered.size()));
  }
  return renumbered[from.result];
}

value expand(const program& all, const function& from, const std::vector<value>& arguments, function& into,
             pt::phase& guard) {
  constexpr std::size_t size_budget = 40'000;
  return rewrite(from, [&](instruction each, value /*old*/) {
    if (each.what == operation::parameter)
      return arguments[each.number];
    if (each.what != operation::call)
      return into.append(std::move(each));
    if (into.body.size() > size_budget) {
      pt::record_event("inline/refused", {{"callee", each.callee}, {"reason", "caller too large"}});
      return into.append(std::move(each));
    }
    guard.add("inlined", 1);
    return expand(all, all[each.number], each.operands, into, guard);
  });
}

function inline_calls(const program& all, const function& before) {
  pt::phase guard{"inline", pt::subject{before.name, before.body.size()}};
  function after = without_body(before);
  std::vector<value> parameters;
  parameters.reserve(before.parameter_count);
  for (std::size_t i = 0; i < before.parameter_count; ++i)
    parameters.push_back(after.append({operation::parameter, i}));
  after.result = expand(all, before, parameters, after, guard);
  pt::trace_event(pt::categories{"opt.inline"}, "inlined: {} became {}", before, after);
  return after;
}

/// Computes what is constant, and computes nothing twice.
function simplify(const function& before) {
  PHASETRACE_PHASE("simplify", before.name, before.body.size());
  function after = without_body(before);
  std::map<std::tuple<operation, std::uint64_t, std::vector<value>>, value> known;
  const auto is_constant = [&](value each) { return after.body[each].what == operation::constant; };
  after.result = rewrite(before, [&](instruction each, value /*old*/) {
    if (each.what != operation::call && each.operands.size() == 2 && is_constant(each.operands[0]) &&
        is_constant(each.operands[1])) {
      const std::uint64_t a = after.body[each.operands[0]].number, b = after.body[each.operands[1]].number;
      each = {operation::constant, each.what == operation::add        ? a + b
                                   : each.what == operation::subtract ? a - b
                                                                      : a * b};
    }
    const auto [found, is_new] =
        known.try_emplace({each.what, each.number, each.operands}, after.body.size());
    return is_new ? after.append(std::move(each)) : found->second;
  });
  pt::trace_event(pt::categories{"opt.simplify"}, "simplified: {}", after);
  return after;
}

function remove_dead_code(const function& before) {
  PHASETRACE_NAMED_PHASE(guard, "remove dead code", before.name, before.body.size());
  std::vector<bool> is_used(before.body.size());
  is_used[before.result] = true;
  for (value at = before.body.size(); at-- != 0;)
    for (const value operand : before.body[at].operands)
      is_used[operand] = is_used[operand] || is_used[at];
  function after = without_body(before);
  after.result = rewrite(
      before, [&](instruction each, value old) { return is_used[old] ? after.append(std::move(each)) : 0; });
  guard.add("removed", before.body.size() - after.body.size());
  pt::trace_event(pt::categories{"opt.dce"}, "without dead code: {}", after);
  return after;
}

} // namespace

program optimise(const program& functions, unsigned thread_count) {
  // With --sample, its native stacks are sampled, on the pool too.
  const pt::profiled_phase guard{"optimise"};
  program optimised(functions.size());
  std::atomic<std::size_t> next{0};
  const auto work = [&, from = pt::current_context()] {
    const pt::adopted_context here{from}; // Files this thread's phases under "optimise".
    for (std::size_t at = 0; (at = next++) < functions.size();)
      optimised[at] = remove_dead_code(simplify(inline_calls(functions, functions[at])));
  };
  std::vector<std::thread> pool;
  pool.reserve(thread_count);
  for (unsigned i = 0; i < thread_count; ++i)
    pool.emplace_back(work);
  for (std::thread& each : pool)
    each.join();
  return optimised;
}

} // namespace tinyc
