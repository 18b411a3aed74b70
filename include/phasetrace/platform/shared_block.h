// One block of memory that every module of a process can find. The hot headers of C and C++ include this.
//
// Where that is possible, PHASETRACE_DETAIL_SHARED_BLOCK(size, mark) is defined, and returns the block.
#pragma once

#include <phasetrace/platform/attributes.h>

#ifdef PHASETRACE_DETAIL_LINUX
#include <phasetrace/platform/linux/module_slot.h>
#endif
