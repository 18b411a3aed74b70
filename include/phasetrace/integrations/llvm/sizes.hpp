// The sizes of LLVM's units of code, in instructions other than debug intrinsics.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LazyCallGraph.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Caches each function's instruction count until a pass changes the function. Recounting for every pass
/// would cost several times as much as the rest of the instrumentation.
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

  /// A call graph node stays valid after its function is deleted. If the function is replaced, the node
  /// refers to the replacement.
  std::int64_t of(const llvm::LazyCallGraph::Node& node) {
    return node.isDead() ? 0 : of(node.getFunction());
  }

  void forget(const llvm::Function* function) { counts_.erase(function); }
  void forget_all() { counts_.clear(); }

private:
  llvm::DenseMap<const llvm::Function*, std::int64_t> counts_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
