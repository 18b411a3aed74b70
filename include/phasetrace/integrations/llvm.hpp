// LLVM's passes and analyses as phases.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/events.hpp>
#include <phasetrace/format/compile_names.hpp>
#include <phasetrace/integrations/llvm/pass_link.hpp>
#include <phasetrace/integrations/llvm/sizes.hpp>
#include <phasetrace/phase.hpp>

#include <llvm/ADT/Any.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/Analysis/LazyCallGraph.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/PassManager.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

namespace detail {

/// Returns null if `unit` does not hold a pointer to a `Unit`. Before LLVM 16, `any_cast` to the wrong type
/// fails an assertion, so the type is tested first.
template <class Unit>
const Unit* const* unit_as(const llvm::Any& unit) {
#if LLVM_VERSION_MAJOR < 16
  if (!llvm::any_isa<const Unit*>(unit))
    return nullptr;
#endif
  return llvm::any_cast<const Unit*>(&unit);
}

inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// Tracks one pass pipeline, which runs on one thread at a time.
///
/// A pass's unit is the IR that it runs on: a module, a call graph SCC, a function or a loop.
///
///     a pass's own size change = its unit's size change - the changes attributed to the passes inside it
///
/// So a change that no inner pass could see, such as the deletion of an inlined function, is attributed to an
/// outer pass.
class llvm_pass_tracker {
public:
  /// `of_hook` is the `llvm` hook's link, or null outside the hook. The hook records the rest of the compile
  /// too, and its views need one phase around all the passes that run on one function.
  explicit llvm_pass_tracker(pass_link* of_hook) noexcept : link_of_hook_{of_hook} {}

  void begin(llvm::StringRef name, const llvm::Any& unit, bool is_analysis) {
    const bool is_inside_pass = !running_.empty() && running_.back().role == pass_role::transform;
    running_pass& pass = running_.emplace_back();
    pass.name = link().running_pass = {name.data(), name.size()};
    pass.role = is_analysis              ? pass_role::analysis
                : is_plumbing(pass.name) ? pass_role::plumbing
                                         : pass_role::transform;
    pass.guard = link().take(pass.name);
    read_unit(unit, pass);
    // The enclosing pass may have changed the unit since its size was cached.
    if (is_inside_pass && !is_analysis && !pass.is_on_loop)
      forget_size(pass);
    if (listening(phase_bits))
      open_phase(pass);
  }

  void end(bool changed_code) {
    if (running_.empty())
      return;
    running_pass& pass = running_.back();
    const std::int64_t change = account_for(pass, changed_code);
    running_.pop_back();
    if (running_.empty())
      sizes_.forget_all(); // Between pipelines, the host may change anything.
    else
      running_.back().inner_change += change;
    link().running_pass = running_.empty() ? std::string_view{} : running_.back().name;
  }

private:
  enum class pass_role { transform, analysis, plumbing };

  struct running_pass {
    movable_phase guard;
    std::string_view name;
    pass_role role = pass_role::transform;
    /// At most one of these three is set. For a pass on a loop, `function` is the function that contains the
    /// loop.
    const llvm::Function* function = nullptr;
    const llvm::Module* module = nullptr;
    llvm::SmallVector<const llvm::LazyCallGraph::Node*, 2> cycle;
    bool is_on_loop = false;
    /// Negative if the unit's instructions were not counted.
    std::int64_t size_before = -1;
    std::int64_t inner_change = 0;
  };

  bool is_under_hook() const noexcept { return link_of_hook_ != nullptr; }
  pass_link& link() const noexcept { return is_under_hook() ? *link_of_hook_ : own_pass_link; }

  /// Whether the pass is a pass manager or an adaptor, which only runs other passes. LLVM's own pass log
  /// recognises them by the same rule.
  static bool is_plumbing(std::string_view name) noexcept {
    const std::string_view plain = name.substr(0, name.find('<'));
    const std::string_view ending = plain.substr(plain.size() < 11 ? 0 : plain.size() - 11);
    return ending == "PassManager" || ending == "PassAdaptor";
  }

  static void read_unit(const llvm::Any& unit, running_pass& pass) {
    if (const auto* function = unit_as<llvm::Function>(unit)) {
      pass.function = *function;
    } else if (const auto* loop = unit_as<llvm::Loop>(unit)) {
      pass.function = (*loop)->getHeader()->getParent();
      pass.is_on_loop = true;
    } else if (const auto* cycle = unit_as<llvm::LazyCallGraph::SCC>(unit)) {
      for (const llvm::LazyCallGraph::Node& node : **cycle)
        pass.cycle.push_back(&node);
    } else if (const auto* module = unit_as<llvm::Module>(unit)) {
      pass.module = *module;
    }
  }

  static llvm::StringRef subject_of(const running_pass& pass) {
    return pass.function != nullptr                          ? pass.function->getName()
           : pass.module != nullptr                          ? pass.module->getName()
           : !pass.cycle.empty() && !pass.cycle[0]->isDead() ? pass.cycle[0]->getFunction().getName()
                                                             : "";
  }

  /// Returns the unit's instruction count, or -1 for an unknown kind of unit.
  std::int64_t size_of(const running_pass& pass) {
    if (pass.function != nullptr)
      return sizes_.of(*pass.function);
    if (pass.module != nullptr)
      return sizes_.of(*pass.module);
    std::int64_t sum = 0;
    for (const llvm::LazyCallGraph::Node* node : pass.cycle)
      sum += sizes_.of(*node);
    return pass.cycle.empty() ? -1 : sum;
  }

  void forget_size(const running_pass& pass) {
    pass.function != nullptr ? sizes_.forget(pass.function) : sizes_.forget_all();
  }

  void open_phase(running_pass& pass) {
    const bool is_on_function = pass.function != nullptr && !pass.is_on_loop;
    if (pass.role != pass_role::plumbing || is_on_function || running_.size() == 1)
      pass.size_before = size_of(pass);
    if (!is_under_hook() && !std::exchange(has_sent_note_, true) && !has_phases_for_scopes)
      record_note(
          "LLVM: these phases are the optimiser's. Parsing and machine code generation are not covered.");
    if (pass.guard.is_open())
      pass.guard.set_subject(subject_of(pass), pass.size_before);
    else if (pass.role != pass_role::plumbing)
      pass.guard = begin_phase(pass.name, subject_of(pass), pass.size_before);
    else if (is_under_hook() && is_on_function && pass.name.find("PassManager<") == 0)
      pass.guard = begin_phase(compile_names::llvm_optimiser, subject_of(pass), pass.size_before);
  }

  /// Recounting a function's instructions for each of its loops would take quadratic time. So one run of loop
  /// passes has a budget of instructions to count. Once the budget is spent, further changes are attributed
  /// to the enclosing adaptor.
  bool may_count_after_loop_pass(std::int64_t size) noexcept {
    constexpr std::int64_t counts_for_any_size = 16, further_instructions = 20'000;
    counted_for_loops_ += size;
    is_allowance_spent_ =
        is_allowance_spent_ || counted_for_loops_ > counts_for_any_size * size + further_instructions;
    return !is_allowance_spent_;
  }

  /// Records the pass's own size change. Returns the sum of that change and the changes of its inner passes.
  std::int64_t account_for(running_pass& pass, bool changed_code) {
    if (pass.role == pass_role::analysis)
      return 0;
    const bool is_transform = pass.role == pass_role::transform;
    bool has_own_change = changed_code && (is_transform || running_.size() == 1);
    if (pass.is_on_loop) {
      has_own_change = has_own_change && pass.size_before >= 0 && may_count_after_loop_pass(pass.size_before);
    } else {
      has_own_change = std::exchange(is_allowance_spent_, false) || has_own_change;
      counted_for_loops_ = 0;
    }
    // An adaptor over the call graph deletes functions. Their addresses, which are the cache's keys, may be
    // reused.
    if (has_own_change ||
        (changed_code && (pass.function == nullptr || (pass.size_before < 0 && !pass.is_on_loop))))
      forget_size(pass);
    if (!has_own_change || pass.size_before < 0)
      return pass.inner_change;
    const std::int64_t change = size_of(pass) - pass.size_before;
    if (change != pass.inner_change) {
      if (!pass.guard.is_open())
        pass.guard = begin_phase(pass.name, subject_of(pass));
      pass.guard.add(compile_names::size_change, change - pass.inner_change);
    }
    return change;
  }

  pass_link* link_of_hook_;
  std::vector<running_pass> running_;
  llvm_sizes sizes_;
  std::int64_t counted_for_loops_ = 0;
  bool is_allowance_spent_ = false, has_sent_note_ = false;
};

inline void track_llvm_passes(llvm::PassInstrumentationCallbacks& callbacks, pass_link* of_hook) {
  using llvm::Any, llvm::PreservedAnalyses, llvm::StringRef;
  const auto tracker = std::make_shared<llvm_pass_tracker>(of_hook);
  callbacks.registerBeforeNonSkippedPassCallback(
      [tracker](StringRef name, const Any& unit) { tracker->begin(name, unit, false); });
  callbacks.registerAfterPassCallback([tracker](StringRef, const Any&, const PreservedAnalyses& kept) {
    tracker->end(!kept.areAllPreserved());
  });
  callbacks.registerAfterPassInvalidatedCallback(
      [tracker](StringRef, const PreservedAnalyses&) { tracker->end(true); });
  callbacks.registerBeforeAnalysisCallback(
      [tracker](StringRef name, const Any& unit) { tracker->begin(name, unit, true); });
  callbacks.registerAfterAnalysisCallback([tracker](StringRef, const Any&) { tracker->end(false); });
}

} // namespace PHASETRACE_DETAIL_SWITCH_MODE
} // namespace detail

inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// Turns each pass and analysis that runs with `callbacks` into a phase, with the name that LLVM gives it.
/// The subject is the function or module, and the size is its instruction count. For a pass on a loop, the
/// subject is the loop's function. For a pass on a call graph SCC, the subject is the first function, and the
/// size is the sum over all the SCC's functions. The metric `size_change` is the number of instructions that
/// a pass added, minus the number that it removed.
///
/// Machine code generation uses LLVM's legacy pass manager, which has no callbacks, and is not covered.
inline void instrument_llvm_passes([[maybe_unused]] llvm::PassInstrumentationCallbacks& callbacks) {
#ifndef PHASETRACE_DISABLE
  detail::track_llvm_passes(callbacks, nullptr);
#endif
}

} // namespace PHASETRACE_DETAIL_SWITCH_MODE

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
