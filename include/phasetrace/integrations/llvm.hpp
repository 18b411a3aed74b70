// LLVM's passes and analyses as phases.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/events.hpp>
#include <phasetrace/format/compile_names.hpp>
#include <phasetrace/phase.hpp>

#include <llvm/ADT/Any.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LazyCallGraph.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/IntrinsicInst.h>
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

/// Null if the pass runs on something else. Before LLVM 16, a cast to the wrong type fails an assertion.
template <class Unit>
const Unit* const* unit_as(const llvm::Any& unit) {
#if LLVM_VERSION_MAJOR < 16
  if (!llvm::any_isa<const Unit*>(unit))
    return nullptr;
#endif
  return llvm::any_cast<const Unit*>(&unit);
}

/// Functions' instruction counts, each kept until a pass changes the function. Counting anew for every pass
/// would cost several times as much as all the rest.
class llvm_sizes {
public:
  std::int64_t of(const llvm::Function& function) {
    const auto [known, is_new] = counts_.try_emplace(&function, 0);
    if (is_new)
      for (const llvm::BasicBlock& block : function)
        for (const llvm::Instruction& instruction : block)
          known->second += llvm::isa<llvm::DbgInfoIntrinsic>(instruction) ? 0 : 1;
    return known->second;
  }

  std::int64_t of(const llvm::Module& module) {
    std::int64_t sum = 0;
    for (const llvm::Function& function : module)
      sum += function.isDeclaration() ? 0 : of(function);
    return sum;
  }

  std::int64_t of(const llvm::LazyCallGraph::SCC& cycle) {
    std::int64_t sum = 0;
    for (const llvm::LazyCallGraph::Node& node : cycle)
      sum += of(node.getFunction());
    return sum;
  }

  void forget(const llvm::Function* function) { counts_.erase(function); }
  void forget_all() { counts_.clear(); }

private:
  llvm::DenseMap<const llvm::Function*, std::int64_t> counts_;
};

inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// Follows one pass pipeline, which runs on one thread at a time.
class llvm_pass_tracker {
public:
  /// The `llvm` hook gives `is_running`, to learn when LLVM's own scopes would count a pass again. It records
  /// the rest of the compile, and its views need a phase for all the passes over one function.
  explicit llvm_pass_tracker(bool* is_running) noexcept : is_running_{is_running} {}

  void begin(llvm::StringRef name, const llvm::Any& unit) {
    if (is_under_hook())
      *is_running_ = true;
    running_pass& pass = running_.emplace_back();
    if (const auto* function = unit_as<llvm::Function>(unit))
      pass.function = *function;
    else if (const auto* loop = unit_as<llvm::Loop>(unit))
      pass.loop_function = (*loop)->getHeader()->getParent();
    if (!listening(phase_bits))
      return;
    if (is_plumbing(name)) {
      if (is_under_hook() && pass.function != nullptr && name.find("PassManager<") == 0)
        pass.guard = begin_phase(compile_names::llvm_optimiser, subject_of(pass, unit));
      return;
    }
    if (!is_under_hook() && !std::exchange(has_sent_note_, true))
      record_note(
          "LLVM: these phases are the optimiser's. Parsing and machine code generation are not covered.");
    pass.guard = begin_phase(name, subject_of(pass, unit));
  }

  /// A loop pass leaves the count alone, and the adaptor around it clears it. Counting a function again for
  /// each of its loops would take quadratic time.
  void end(bool changed_code) {
    if (running_.empty())
      return;
    const running_pass& pass = running_.back();
    if (changed_code && pass.function != nullptr)
      sizes_.forget(pass.function);
    else if ((changed_code && pass.loop_function == nullptr) || running_.size() == 1)
      sizes_.forget_all(); // Between pipelines, the host may change anything.
    running_.pop_back();
    if (is_under_hook())
      *is_running_ = !running_.empty();
  }

private:
  struct running_pass {
    movable_phase guard;
    const llvm::Function* function = nullptr;
    const llvm::Function* loop_function = nullptr;
  };

  bool is_under_hook() const noexcept { return is_running_ != nullptr; }

  /// Managers and adaptors only run other passes. LLVM's own pass log tells them by the same rule.
  static bool is_plumbing(text_view name) noexcept {
    const std::string_view plain = name.substr(0, name.find('<'));
    const std::string_view ending = plain.substr(plain.size() < 11 ? 0 : plain.size() - 11);
    return ending == "PassManager" || ending == "PassAdaptor";
  }

  subject subject_of(const running_pass& pass, const llvm::Any& unit) {
    if (const llvm::Function* function = pass.function != nullptr ? pass.function : pass.loop_function)
      return {function->getName(), sizes_.of(*function)};
    if (const auto* cycle = unit_as<llvm::LazyCallGraph::SCC>(unit); cycle && (*cycle)->size() != 0)
      return {(*cycle)->begin()->getFunction().getName(), sizes_.of(**cycle)};
    if (const auto* module = unit_as<llvm::Module>(unit))
      return {(*module)->getName(), sizes_.of(**module)};
    return {""};
  }

  bool* is_running_;
  std::vector<running_pass> running_;
  llvm_sizes sizes_;
  bool has_sent_note_ = false;
};

inline void track_llvm_passes(llvm::PassInstrumentationCallbacks& callbacks, bool* is_running) {
  using llvm::Any, llvm::PreservedAnalyses, llvm::StringRef;
  const auto tracker = std::make_shared<llvm_pass_tracker>(is_running);
  const auto begin = [tracker](StringRef name, const Any& unit) { tracker->begin(name, unit); };
  callbacks.registerBeforeNonSkippedPassCallback(begin);
  callbacks.registerAfterPassCallback([tracker](StringRef, const Any&, const PreservedAnalyses& kept) {
    tracker->end(!kept.areAllPreserved());
  });
  callbacks.registerAfterPassInvalidatedCallback(
      [tracker](StringRef, const PreservedAnalyses&) { tracker->end(true); });
  callbacks.registerBeforeAnalysisCallback(begin);
  callbacks.registerAfterAnalysisCallback([tracker](StringRef, const Any&) { tracker->end(false); });
}

} // namespace PHASETRACE_DETAIL_SWITCH_MODE
} // namespace detail

inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// Makes each pass and analysis that runs with `callbacks` a phase, under LLVM's name for it. The subject is
/// the function or module, and the size its instruction count. A pass over a loop has the loop's function,
/// and one over a cycle of calls has its first function and the size of all of them.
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
