// Finds each call's function, and checks its arguments.
#include "compiler.hpp"

#include <phasetrace/phase.hpp>
#include <phasetrace/trace.hpp>

#include <map>

namespace tinyc {
namespace {

using function_indices = std::map<std::string, std::size_t>;

std::size_t find_callee(const program& functions, const function_indices& defined, const instruction& call) {
  const auto callee = defined.find(call.callee);
  if (callee == defined.end())
    throw compile_error{call.line, call.callee + " is not defined above"};
  if (call.operands.size() != functions[callee->second].parameter_count)
    throw compile_error{call.line, "wrong number of arguments for " + call.callee};
  return callee->second;
}

} // namespace

void check(program& functions) {
  PHASETRACE_PHASE("check");
  function_indices defined;
  const auto resolve = phasetrace::traced(
      phasetrace::categories{"check"}, "resolve",
      [&](const instruction& call) { return find_callee(functions, defined, call); }, "call");
  for (function& each : functions) {
    for (instruction& call : each.body)
      if (call.what == operation::call)
        call.number = resolve(call);
    if (!defined.emplace(each.name, defined.size()).second)
      throw compile_error{each.line, each.name + " is defined twice"};
  }
  if (defined.count("main") == 0 || functions[defined["main"]].parameter_count != 0)
    throw compile_error{1, "there is no main()"};
}

} // namespace tinyc
