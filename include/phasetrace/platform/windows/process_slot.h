// shared_block.h on Windows, with no exported symbol and no linker flag.
//
// Each module opens one page of shared memory that is named after the process. It has a slot for each
// version, which holds the address of that version's block. The page lasts until the process ends.
#pragma once

// NOLINTBEGIN(modernize-use-nullptr, performance-no-int-to-ptr)
#include <phasetrace/platform/windows/api.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
namespace phasetrace_detail_windows {
#endif
PHASETRACE_DETAIL_BEGIN_C

/// Another process can open the page too, so an address in it is not trusted. Accept it only if it is the
/// start of a private, writable allocation that has the block's mark.
PHASETRACE_DETAIL_LINKING int PHASETRACE_DETAIL_VERSIONED(phasetrace_detail_is_block_)(void* address,
                                                                                       uint32_t mark) {
  struct phasetrace_detail_region region;
  return VirtualQuery(address, (struct _MEMORY_BASIC_INFORMATION*)(void*)&region, sizeof region) != 0 &&
         region.state == phasetrace_detail_mem_commit && region.allocation == address &&
         region.type == phasetrace_detail_mem_private &&
         region.protection == phasetrace_detail_page_readwrite && ((uint32_t*)address)[1] == mark;
}

/// Returns the block that the process's modules agree on, which is `own` if this is the first call. Returns
/// null if the page cannot be used, as in a sandbox that refuses named objects. Sets `*met_other_version`
/// only if it returns `own`.
PHASETRACE_DETAIL_LINKING void*
PHASETRACE_DETAIL_VERSIONED(phasetrace_detail_elect_)(void* own, uint32_t mark, int* met_other_version) {
  enum { slot_count = 512, own_slot = PHASETRACE_DETAIL_STATE_VERSION % slot_count };
  wchar_t name[] = L"Local\\phasetrace-0000000000";
  void *page = 0, **slots = 0, *found = 0;
  size_t digit = sizeof name / sizeof *name - 1;
  for (unsigned long rest = GetCurrentProcessId(); rest != 0; rest /= 10)
    name[--digit] = (wchar_t)(L'0' + rest % 10);
  page = CreateFileMappingW((void*)(intptr_t)-1, 0, phasetrace_detail_page_readwrite, 0,
                            slot_count * sizeof *slots, name);
  if (page)
    slots = (void**)MapViewOfFile(page, phasetrace_detail_file_map_write, 0, 0, slot_count * sizeof *slots);
  if (slots) {
    found = PHASETRACE_DETAIL_FILL(slots[own_slot], own);
    for (int slot = 0; slot != slot_count && !found; ++slot)
      *met_other_version |= slot != own_slot && PHASETRACE_DETAIL_LOAD(slots[slot]) != 0;
    UnmapViewOfFile(slots);
    if (!found)
      return own; // Leave the handle open, so that the named page continues to exist.
  }
  if (page)
    CloseHandle(page);
  return found && PHASETRACE_DETAIL_VERSIONED(phasetrace_detail_is_block_)(found, mark) ? found : 0;
}

PHASETRACE_DETAIL_LINKING void* PHASETRACE_DETAIL_SHARED_BLOCK(uint32_t size, uint32_t mark) {
  const unsigned long hosts_error = GetLastError();
  const char other_version[] = PHASETRACE_DETAIL_OTHER_VERSION_WARNING,
             alone[] =
                 "phasetrace: warning: cannot share memory between this process's modules; this one has "
                 "its own bus\n";
  uint32_t* const own =
      (uint32_t*)VirtualAlloc(0, size, phasetrace_detail_mem_commit | phasetrace_detail_mem_reserve,
                              phasetrace_detail_page_readwrite);
  void* choice = 0;
  if (own) {
    int met_other_version = 0;
    unsigned long written = 0;
    own[0] = size;
    own[1] = mark;
    choice = PHASETRACE_DETAIL_VERSIONED(phasetrace_detail_elect_)(own, mark, &met_other_version);
    if (!choice || met_other_version)
      WriteFile(GetStdHandle((unsigned long)phasetrace_detail_std_error_handle),
                choice ? other_version : alone, choice ? sizeof other_version - 1 : sizeof alone - 1,
                &written, 0);
    if (choice && choice != own)
      VirtualFree(own, 0, phasetrace_detail_mem_release);
  }
  SetLastError(hosts_error);
  return choice ? choice : own;
}

PHASETRACE_DETAIL_END_C
#ifdef __cplusplus
} // namespace phasetrace_detail_windows
using phasetrace_detail_windows::PHASETRACE_DETAIL_SHARED_BLOCK;
#endif
// NOLINTEND(modernize-use-nullptr, performance-no-int-to-ptr)
