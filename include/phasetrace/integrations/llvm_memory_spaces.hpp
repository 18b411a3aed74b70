// Counting each function's loads and stores by address space.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/phase.hpp>

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#if LLVM_VERSION_MAJOR < 17
#include <llvm/ADT/Triple.h>
#else
#include <llvm/TargetParser/Triple.h>
#endif

#include <cstdint>
#include <iterator>
#include <map>
#include <string>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

namespace detail {

/// Returns the name that the target's own manual uses for the address space.
inline std::string address_space_name(const llvm::Triple& target, unsigned space) {
  constexpr const char* nvptx[] = {"generic", "global", nullptr, "shared", "constant", "local"};
  constexpr const char* amdgpu[] = {"generic", "global", "region", "local", "constant", "private"};
  const char* name = space == 0 ? "generic" : nullptr;
  if (target.isNVPTX() && space < std::size(nvptx))
    name = nvptx[space];
  else if (target.getArch() == llvm::Triple::amdgcn && space < std::size(amdgpu))
    name = amdgpu[space];
  return name != nullptr ? name : "space" + std::to_string(space);
}

/// A GPU compiler's front end casts every pointer to the generic address space, and only the code generator
/// casts them back. So for a generic pointer, this returns the space of the underlying object, if that is
/// known.
inline unsigned address_space_of(const llvm::Triple& target, const llvm::Value& pointer) {
  constexpr unsigned nvptx_local = 5, longest_chain = 32;
  if (const unsigned space = pointer.getType()->getPointerAddressSpace())
    return space;
  const llvm::Value* object = llvm::getUnderlyingObject(&pointer, longest_chain);
  return target.isNVPTX() && llvm::isa<llvm::AllocaInst>(object)
             ? nvptx_local
             : object->getType()->getPointerAddressSpace();
}

} // namespace detail

inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// Records a phase `mem-spaces` for each function that `module` defines, with the function as its subject.
/// Its metrics, such as `loads.global` and `stores.shared`, count instructions in the code, not executions.
inline void record_llvm_memory_spaces(const llvm::Module& module) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): older versions give a string.
  const llvm::Triple target{module.getTargetTriple()};
  for (const llvm::Function& function : module) {
    if (function.isDeclarationForLinker())
      continue;
    phase counting{"mem-spaces", function.getName()};
    if (!counting.is_open())
      return;
    std::map<std::pair<bool, unsigned>, std::int64_t> counts;
    for (const llvm::Instruction& instruction : llvm::instructions(function))
      if (const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction))
        ++counts[{llvm::isa<llvm::StoreInst>(instruction), detail::address_space_of(target, *pointer)}];
    for (const auto& [access, count] : counts)
      counting.add((access.first ? "stores." : "loads.") + detail::address_space_name(target, access.second),
                   count);
  }
}

} // namespace PHASETRACE_DETAIL_SWITCH_MODE

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
