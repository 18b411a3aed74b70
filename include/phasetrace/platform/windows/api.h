// The kernel32 functions that the hot headers need. api.hpp has the rest.
//
// No header of the library includes <windows.h>, whose macros break compilers' own code. These declarations
// have the same types as the declarations in <windows.h>, so a file may include that header before or after
// this header.
#pragma once

// NOLINTBEGIN(readability-identifier-naming, readability-redundant-declaration)
#include <phasetrace/platform/attributes.h>

#include <stddef.h>

struct _MEMORY_BASIC_INFORMATION;
struct _OVERLAPPED;
struct _SECURITY_ATTRIBUTES;

#ifdef __cplusplus
namespace phasetrace_detail_windows {
#endif
PHASETRACE_DETAIL_BEGIN_C
PHASETRACE_DETAIL_IGNORE("-Wredundant-decls", 28251)

__declspec(dllimport) int CloseHandle(void* object);
__declspec(dllimport) void* CreateFileMappingW(void* file, struct _SECURITY_ATTRIBUTES* security,
                                               unsigned long protection, unsigned long size_high,
                                               unsigned long size_low, const wchar_t* name);
__declspec(dllimport) unsigned long GetCurrentProcessId(void);
__declspec(dllimport) unsigned long GetLastError(void);
__declspec(dllimport) void* GetStdHandle(unsigned long which);
__declspec(dllimport) void* MapViewOfFile(void* mapping, unsigned long access, unsigned long offset_high,
                                          unsigned long offset_low, size_t size);
__declspec(dllimport) void SetLastError(unsigned long error);
__declspec(dllimport) int UnmapViewOfFile(const void* view);
__declspec(dllimport) void* VirtualAlloc(void* start, size_t size, unsigned long type,
                                         unsigned long protection);
__declspec(dllimport) int VirtualFree(void* start, size_t size, unsigned long type);
__declspec(dllimport) size_t
    VirtualQuery(const void* address, struct _MEMORY_BASIC_INFORMATION* region, size_t size);
__declspec(dllimport) int WriteFile(void* file, const void* bytes, unsigned long size, unsigned long* written,
                                    struct _OVERLAPPED* place);

/// A MEMORY_BASIC_INFORMATION.
struct phasetrace_detail_region {
  void *start, *allocation;
  unsigned long first_protection, partition;
  size_t size;
  unsigned long state, protection, type;
};

enum {
  phasetrace_detail_page_readwrite = 4,
  phasetrace_detail_file_map_write = 2,
  phasetrace_detail_mem_commit = 0x1000,
  phasetrace_detail_mem_reserve = 0x2000,
  phasetrace_detail_mem_release = 0x8000,
  phasetrace_detail_mem_private = 0x20000,
  phasetrace_detail_std_error_handle = -12
};

PHASETRACE_DETAIL_END_IGNORE
PHASETRACE_DETAIL_END_C
#ifdef __cplusplus
} // namespace phasetrace_detail_windows
#endif
// NOLINTEND(readability-identifier-naming, readability-redundant-declaration)
