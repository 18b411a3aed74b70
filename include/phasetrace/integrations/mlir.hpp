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

/// The count includes `outermost` itself. The walk is iterative, because regions may nest deeply.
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

/// Returns the operation's symbol name or, if it has none, the name of its kind.
inline llvm::StringRef name_of_operation(mlir::Operation* operation) {
  const auto symbol = operation->getAttrOfType<mlir::StringAttr>(mlir::SymbolTable::getSymbolAttrName());
  return symbol ? symbol.getValue() : operation->getName().getStringRef();
}

inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// Tracks one pass manager, on all of its threads. MLIR holds a lock while it calls any of these callbacks.
///
/// A pass's parent is found by walking up from the pass's operation through the enclosing operations. MLIR's
/// pipeline callbacks also identify the parent, but MLIR never reports the end of a pipeline that fails.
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
    // Always recount for a top-level pass. The host may change anything between two runs of the pass manager,
    // and no callback reports the start of a run.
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
  /// The phase name for the adaptor, the pass that runs nested pipelines. MLIR's own timing report uses the
  /// same name.
  static constexpr llvm::StringRef adaptor_name = "Pipeline Collection";

  /// One running pass or analysis.
  struct running_call {
    const void* identity = nullptr;
    mlir::Operation* operation = nullptr;
    /// The innermost running pass on this operation or on an enclosing operation. That pass may be running on
    /// another thread.
    std::shared_ptr<running_call> parent;
    std::optional<adopted_context> adopted;
    movable_phase guard;
    context inside;
    bool is_adaptor = false;
    /// Negative if the operations were not counted.
    std::int64_t size_before = -1;
    std::int64_t inner_change = 0;
  };

  struct thread_state {
    std::vector<std::shared_ptr<running_call>> calls;
    /// The previous pass's operation and its size after that pass, so that the next pass in the pipeline need
    /// not count again.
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
    // While a pool thread waits for its own nested pipelines, it may run pipelines that have another parent.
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

  /// Returns -1 unless the size is already known or the operation is isolated from above. A pass may request
  /// an analysis of each loop in a nest, and counting the operations of each loop would take quadratic time.
  static std::int64_t size_for_analysis(const running_call& call) {
    if (call.parent != nullptr && call.parent->operation == call.operation)
      return call.parent->size_before;
    return call.operation->hasTrait<mlir::OpTrait::IsIsolatedFromAbove>() ? count_operations(call.operation)
                                                                          : -1;
  }

  /// A pass's own size change is its operation's size change, minus the changes attributed to the passes
  /// inside it.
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

  /// Ends the calls that an exception left open inside the call `identity`. Returns false if that call is not
  /// open.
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

/// Turns each pass and analysis that `passes` runs into a phase, with the name that MLIR gives it. The
/// subject is the operation's symbol name, and the size is the number of operations in it. A nested pipeline
/// is filed under its parent, whichever thread it runs on.
///
/// The metric `size_change` is the number of operations that a pass added, minus the number that it removed.
/// A pass that fails has the metric `failed`. Call this once for each pass manager, while the pass manager is
/// not running.
inline void instrument_mlir_passes([[maybe_unused]] mlir::PassManager& passes) {
#ifndef PHASETRACE_DISABLE
  passes.addInstrumentation(std::make_unique<detail::mlir_pass_tracker>());
#endif
}

} // namespace PHASETRACE_DETAIL_SWITCH_MODE

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
