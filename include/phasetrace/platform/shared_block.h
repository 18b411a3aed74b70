// One block of memory that every module of a process can find. The hot headers of C and C++ include this
// file.
//
// On systems that allow it, PHASETRACE_DETAIL_SHARED_BLOCK(size, mark) is defined. It returns the process's
// block, or null if there is no memory. A new block starts with `size` and `mark`, and the rest is zeros. The
// block does not come from the host's allocator, which may itself open a phase. The call that creates a block
// warns if modules of another version already have their own block.
#pragma once

#include <phasetrace/platform/attributes.h>

/// Modules share a block only if they have the same value here. Release 1.0 used 0x001 and 0x101. Adding
/// members to the structures in abi/ does not need a new value.
#ifndef PHASETRACE_DETAIL_STATE_VERSION
#define PHASETRACE_DETAIL_STATE_VERSION 2
#endif

#define PHASETRACE_DETAIL_OTHER_VERSION_WARNING                                                              \
  "phasetrace: warning: modules of this process were built with incompatible versions of phasetrace; each "  \
  "version has its own bus\n"

// The linker keeps one copy of an inline function in a module, so the version has to be part of the
// function's name.
#define PHASETRACE_DETAIL_VERSIONED(name) PHASETRACE_DETAIL_JOIN(name, PHASETRACE_DETAIL_STATE_VERSION)
#ifdef __cplusplus
#define PHASETRACE_DETAIL_LINKING PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_RUNS_ONCE inline
#else
#define PHASETRACE_DETAIL_LINKING PHASETRACE_DETAIL_RUNS_ONCE static inline
#endif

#if defined(PHASETRACE_DETAIL_LINUX) || defined(PHASETRACE_DETAIL_WINDOWS)
#define PHASETRACE_DETAIL_SHARED_BLOCK PHASETRACE_DETAIL_VERSIONED(phasetrace_detail_shared_block_)
#endif

#ifdef PHASETRACE_DETAIL_LINUX
#include <phasetrace/platform/linux/module_slot.h>
#elif defined(PHASETRACE_DETAIL_WINDOWS)
#include <phasetrace/platform/windows/process_slot.h>
#endif
