// One pointer that every module of a process can find. The hot headers include this.
#pragma once

#include <phasetrace/platform/compiler.hpp>

/// Modules share a pointer only if they agree on this number. Release 1.0 has 0x001 and 0x101. The structures
/// in abi/ grow without a new one.
#ifndef PHASETRACE_DETAIL_STATE_VERSION
#define PHASETRACE_DETAIL_STATE_VERSION 2
#endif

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// Offers `candidate` as the process's shared pointer, and returns the one that holds. Warns if it is the
/// first of its version, and modules of another version have theirs.
PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_RUNS_ONCE inline void*
elect_shared_pointer(void* candidate) noexcept;

/// Zeroed, or null. On Linux it does not come from the host's allocator, which may have a phase in it.
PHASETRACE_DETAIL_RUNS_ONCE void* allocate_shared(std::size_t size) noexcept;
PHASETRACE_DETAIL_RUNS_ONCE void free_shared(void* memory, std::size_t size) noexcept;

#ifndef PHASETRACE_DETAIL_LINUX
inline void* allocate_shared(std::size_t size) noexcept { return allocate(size); }
inline void free_shared(void* memory, std::size_t /*size*/) noexcept { deallocate(memory); }
inline void* elect_shared_pointer(void* candidate) noexcept { return candidate; }
#endif

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os

#ifdef PHASETRACE_DETAIL_LINUX
#include <phasetrace/platform/linux/module_slot.hpp>
#endif
