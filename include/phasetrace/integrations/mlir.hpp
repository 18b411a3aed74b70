// MLIR's passes and analyses as phases.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/format/compile_names.hpp>
#include <phasetrace/phase.hpp>

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>
#include <mlir/IR/BuiltinAttributes.h>
#include <mlir/IR/Operation.h>
#include <mlir/IR/SymbolTable.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassInstrumentation.h>
#include <mlir/Pass/PassManager.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

namespace detail {

/// With the operation itself. It does not recurse, since regions may nest deeply.
inline std::int64_t count_operations(mlir::Operation* outermost) {
  std::int64_t count = 1;
  for (llvm::SmallVector<mlir::Operation*, 16> pending{outermost}; !pending.empty();) {
    for (mlir::Region& region : pending.pop_back_val()->getRegions()) {
      for (mlir::Operation& inner : region.getOps()) {
        ++count;
        if (inner.getNumRegions() != 0)
          pending.push_back(&inner);
      }
    }
  }
  return count;
}

/// Its symbol, or else what kind of operation it is.
inline llvm::StringRef name_of_operation(mlir::Operation* operation) {
  const auto symbol = operation->getAttrOfType<mlir::StringAttr>(mlir::SymbolTable::getSymbolAttrName());
  return symbol ? symbol.getValue() : operation->getName().getStringRef();
}

inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// Follows one pass manager, on all of its threads. MLIR holds a lock while it calls any of this.
///
/// A pass's parent is found through the operations around its own. MLIR's callbacks for pipelines name the
/// parent too, but a pipeline that fails is never said to have ended.
class mlir_pass_tracker final : public mlir::PassInstrumentation {
public:
  void runBeforePipeline(std::optional<mlir::OperationName> /*name*/,
                         const PipelineParentInfo& /*parent*/) override {
    this_thread().last_operation = nullptr;
  }

  void runBeforePass(mlir::Pass* pass, mlir::Operation* operation) override {
    thread_state& thread = this_thread();
    const bool follows_pass = std::exchange(thread.last_operation, nullptr) == operation;
    running_call& call = begin(thread, pass, operation);
    call.is_adaptor = pass->getName() == "mlir::detail::OpToOpPassAdaptor";
    innermost_pass_[operation] = thread.calls.back();
    if (!listening(phase_bits))
      return;
    // Between two runs of the pass manager the host may change anything, and no callback tells of a run.
    call.size_before =
        follows_pass && call.parent != nullptr ? thread.last_size : count_operations(operation);
    call.guard = begin_phase(call.is_adaptor ? adaptor_name : pass->getName(), name_of_operation(operation),
                             call.size_before);
    call.inside = current_context();
  }

  void runAfterPass(mlir::Pass* pass, mlir::Operation* /*operation*/) override { end_pass(pass, false); }
  void runAfterPassFailed(mlir::Pass* pass, mlir::Operation* /*operation*/) override { end_pass(pass, true); }

  void runBeforeAnalysis(llvm::StringRef name, mlir::TypeID id, mlir::Operation* operation) override {
    running_call& call = begin(this_thread(), id.getAsOpaquePointer(), operation);
    if (listening(phase_bits))
      call.guard = begin_phase(name, name_of_operation(operation), size_for_analysis(call));
  }

  void runAfterAnalysis(llvm::StringRef /*name*/, mlir::TypeID id, mlir::Operation* /*operation*/) override {
    if (thread_state& thread = this_thread(); unwind_to(thread, id.getAsOpaquePointer()))
      pop(thread);
  }

private:
  /// For the pass that runs nested pipelines, as in MLIR's own timing report.
  static constexpr llvm::StringRef adaptor_name = "Pipeline Collection";

  /// Of a pass or an analysis.
  struct running_call {
    const void* identity = nullptr;
    mlir::Operation* operation = nullptr;
    /// The innermost pass on this operation or one around it. It may run on another thread.
    std::shared_ptr<running_call> parent;
    std::optional<adopted_context> adopted;
    movable_phase guard;
    context inside;
    bool is_adaptor = false;
    /// Negative if it was not counted.
    std::int64_t size_before = -1;
    std::int64_t inner_change = 0;
  };

  struct thread_state {
    std::vector<std::shared_ptr<running_call>> calls;
    /// What the last pass left, which the next pass of its pipeline need not count again.
    mlir::Operation* last_operation = nullptr;
    std::int64_t last_size = 0;
  };

  thread_state& this_thread() { return threads_[std::this_thread::get_id()]; }

  running_call& begin(thread_state& thread, const void* identity, mlir::Operation* operation) {
    auto call = std::make_shared<running_call>();
    call->identity = identity;
    call->operation = operation;
    for (mlir::Operation* around = operation; around != nullptr && call->parent == nullptr;
         around = around->getParentOp())
      call->parent = innermost_pass_.lookup(around);
    // A thread of the pool that waits for its own pipelines may run those of another parent meanwhile.
    if (call->parent != nullptr && innermost_pass_of(thread) != call->parent.get())
      call->adopted.emplace(call->parent->inside);
    return *thread.calls.emplace_back(std::move(call));
  }

  const running_call* innermost_pass_of(const thread_state& thread) const {
    if (thread.calls.empty())
      return nullptr;
    const running_call& last = *thread.calls.back();
    return is_innermost_pass(last) ? &last : last.parent.get();
  }

  bool is_innermost_pass(const running_call& call) const {
    return innermost_pass_.lookup(call.operation).get() == &call;
  }

  /// A pass may ask for an analysis of each loop in a nest, and counting those would take quadratic time.
  static std::int64_t size_for_analysis(const running_call& call) {
    if (call.parent != nullptr && call.parent->operation == call.operation)
      return call.parent->size_before;
    return call.operation->hasTrait<mlir::OpTrait::IsIsolatedFromAbove>() ? count_operations(call.operation)
                                                                          : -1;
  }

  /// The pass's own change of size is that of its operation, less what the passes inside it have accounted
  /// for.
  void end_pass(const mlir::Pass* pass, bool has_failed) {
    thread_state& thread = this_thread();
    thread.last_operation = nullptr;
    if (!unwind_to(thread, pass))
      return;
    running_call& call = *thread.calls.back();
    std::int64_t change = call.inner_change;
    if (call.size_before >= 0) {
      thread.last_operation = call.operation;
      thread.last_size = call.is_adaptor ? call.size_before + change : count_operations(call.operation);
      change = thread.last_size - call.size_before;
    }
    if (change != call.inner_change)
      call.guard.add(compile_names::size_change, change - call.inner_change);
    if (has_failed && !call.is_adaptor)
      call.guard.add_own("failed", 1);
    if (call.parent != nullptr)
      call.parent->inner_change += change;
    pop(thread);
  }

  /// Ends the calls that an exception left open inside this one. False if it is not open.
  bool unwind_to(thread_state& thread, const void* identity) {
    while (!thread.calls.empty() && thread.calls.back()->identity != identity)
      pop(thread);
    return !thread.calls.empty();
  }

  void pop(thread_state& thread) {
    running_call& call = *thread.calls.back();
    call.guard.end();
    call.adopted.reset();
    if (is_innermost_pass(call)) {
      if (call.parent != nullptr && call.parent->operation == call.operation)
        innermost_pass_[call.operation] = call.parent;
      else
        innermost_pass_.erase(call.operation);
    }
    thread.calls.pop_back();
  }

  std::unordered_map<std::thread::id, thread_state> threads_;
  llvm::DenseMap<mlir::Operation*, std::shared_ptr<running_call>> innermost_pass_;
};

} // namespace PHASETRACE_DETAIL_SWITCH_MODE
} // namespace detail

inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// Makes each pass and analysis that `passes` runs a phase, under MLIR's name for it. The subject is the
/// operation's symbol, and the size its number of operations. Nested pipelines are filed under their parent,
/// on whichever thread they run.
///
/// The metric `size_change` is the operations that a pass added, less those that it removed. A pass that
/// fails has the metric `failed`. Call this once for a pass manager, while it is not running.
inline void instrument_mlir_passes([[maybe_unused]] mlir::PassManager& passes) {
#ifndef PHASETRACE_DISABLE
  passes.addInstrumentation(std::make_unique<detail::mlir_pass_tracker>());
#endif
}

} // namespace PHASETRACE_DETAIL_SWITCH_MODE

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
