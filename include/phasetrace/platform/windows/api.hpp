// The kernel32 functions that api.h does not declare, with their structures and constants.
#pragma once

// NOLINTBEGIN(readability-identifier-naming, readability-redundant-declaration)
#include <phasetrace/platform/windows/api.h>

#include <cstddef>
#include <cstdint>

struct _BY_HANDLE_FILE_INFORMATION;
struct _CONSOLE_SCREEN_BUFFER_INFO;
struct _FILETIME;
struct _PROCESS_MEMORY_COUNTERS;
struct _SYSTEM_INFO;
struct _SYSTEMTIME;
struct _WIN32_FIND_DATAW;
struct HINSTANCE__;
union _LARGE_INTEGER;

namespace phasetrace_detail_windows {

using dword = unsigned long;
using handle = void*;
#ifdef NO_STRICT
using module_handle = void*;
#else
using module_handle = HINSTANCE__*;
#endif
using any_function = std::intptr_t (*)();

PHASETRACE_DETAIL_IGNORE("-Wredundant-decls", 28251)
extern "C" {
// clang-format off
__declspec(dllimport) int CreateDirectoryW(const wchar_t* path, _SECURITY_ATTRIBUTES* security);
__declspec(dllimport) handle CreateFileW(const wchar_t* path, dword access, dword sharing, _SECURITY_ATTRIBUTES* security,
                                         dword disposition, dword flags, handle model);
__declspec(dllimport) int DeleteFileW(const wchar_t* path);
__declspec(dllimport) int FileTimeToSystemTime(const _FILETIME* time, _SYSTEMTIME* parts);
__declspec(dllimport) int FindClose(handle search);
__declspec(dllimport) handle FindFirstFileW(const wchar_t* pattern, _WIN32_FIND_DATAW* entry);
__declspec(dllimport) int FindNextFileW(handle search, _WIN32_FIND_DATAW* entry);
__declspec(dllimport) void FlushProcessWriteBuffers();
__declspec(dllimport) wchar_t* GetCommandLineW();
__declspec(dllimport) int GetComputerNameW(wchar_t* name, dword* size);
__declspec(dllimport) int GetConsoleMode(handle console, dword* mode);
__declspec(dllimport) int GetConsoleScreenBufferInfo(handle console, _CONSOLE_SCREEN_BUFFER_INFO* screen);
__declspec(dllimport) handle GetCurrentProcess();
__declspec(dllimport) handle GetCurrentThread();
__declspec(dllimport) dword GetCurrentThreadId();
__declspec(dllimport) void GetCurrentThreadStackLimits(std::uintptr_t* low, std::uintptr_t* high);
__declspec(dllimport) dword GetEnvironmentVariableW(const wchar_t* name, wchar_t* value, dword size);
__declspec(dllimport) int GetFileInformationByHandle(handle file, _BY_HANDLE_FILE_INFORMATION* facts);
__declspec(dllimport) dword GetFileType(handle file);
__declspec(dllimport) dword GetFinalPathNameByHandleW(handle file, wchar_t* path, dword size, dword flags);
__declspec(dllimport) dword GetFullPathNameW(const wchar_t* path, dword size, wchar_t* full, wchar_t** name);
__declspec(dllimport) int GetModuleHandleExW(dword flags, const wchar_t* name, module_handle* found);
__declspec(dllimport) any_function GetProcAddress(module_handle library, const char* name);
__declspec(dllimport) handle GetProcessHeap();
__declspec(dllimport) void GetSystemInfo(_SYSTEM_INFO* system);
__declspec(dllimport) void GetSystemTimePreciseAsFileTime(_FILETIME* now);
__declspec(dllimport) int GetThreadTimes(handle thread, _FILETIME* start, _FILETIME* end, _FILETIME* kernel, _FILETIME* user);
__declspec(dllimport) void* HeapAlloc(handle heap, dword flags, std::size_t size);
int K32GetProcessMemoryInfo(handle process, _PROCESS_MEMORY_COUNTERS* counters, dword size);
__declspec(dllimport) void* LocalFree(void* memory);
__declspec(dllimport) int LockFileEx(handle file, dword flags, dword reserved, dword size_low, dword size_high, _OVERLAPPED* place);
__declspec(dllimport) int MoveFileExW(const wchar_t* from, const wchar_t* to, dword flags);
__declspec(dllimport) int MultiByteToWideChar(unsigned code_page, dword flags, const char* text, int size, wchar_t* wide, int room);
__declspec(dllimport) handle OpenProcess(dword access, int is_inherited, dword id);
__declspec(dllimport) int QueryPerformanceCounter(_LARGE_INTEGER* count);
__declspec(dllimport) int QueryPerformanceFrequency(_LARGE_INTEGER* per_second);
__declspec(dllimport) int ReadFile(handle file, void* into, dword size, dword* read, _OVERLAPPED* place);
__declspec(dllimport) handle ReOpenFile(handle file, dword access, dword sharing, dword flags);
__declspec(dllimport) void Sleep(dword milliseconds);
__declspec(dllimport) int SwitchToThread();
__declspec(dllimport) int UnlockFileEx(handle file, dword reserved, dword size_low, dword size_high, _OVERLAPPED* place);
__declspec(dllimport) dword WaitForSingleObject(handle object, dword milliseconds);
__declspec(dllimport) int WideCharToMultiByte(unsigned code_page, dword flags, const wchar_t* wide, int size, char* text,
                                              int room, const char* stand_in, int* used_stand_in);
__declspec(dllimport) int WriteConsoleW(handle console, const void* text, dword size, dword* written, void* reserved);
// clang-format on
}
PHASETRACE_DETAIL_END_IGNORE

inline constexpr unsigned cp_utf8 = 65001;
inline constexpr dword mb_err_invalid_chars = 8;
inline constexpr dword generic_read = 0x80000000, generic_write = 0x40000000, synchronize = 0x100000;
/// Reading, writing and deleting.
inline constexpr dword file_share_all = 7;
inline constexpr dword create_new = 1, open_existing = 3;
inline constexpr dword file_flag_backup_semantics = 0x2000000, file_flag_open_reparse_point = 0x200000;
inline constexpr dword file_attribute_directory = 0x10, file_attribute_reparse_point = 0x400;
inline constexpr dword file_type_disk = 1;
inline constexpr dword lockfile_fail_immediately = 1, lockfile_exclusive_lock = 2;
inline constexpr dword movefile_replace_existing = 1;
inline constexpr dword std_output_handle = static_cast<dword>(-11);
inline constexpr dword enable_virtual_terminal_processing = 4;
inline constexpr dword get_module_handle_ex_flag_pin = 1, get_module_handle_ex_flag_from_address = 4;
inline constexpr dword dll_thread_detach = 3, wait_timeout = 258;
inline constexpr dword error_access_denied = 5, error_sharing_violation = 32, error_lock_violation = 33,
                       error_no_more_files = 18;

/// A base class that lets one of our structures be passed to a function that takes `Theirs*`, the system's
/// structure with the same layout.
template <class Theirs>
struct like {
  operator Theirs*() noexcept { return static_cast<Theirs*>(static_cast<void*>(this)); }
};

struct large_integer : like<_LARGE_INTEGER> {
  std::int64_t value;
};

struct file_time : like<_FILETIME> {
  dword low, high;

  std::int64_t ns() const noexcept { return steps() * 100; }
  /// It counts from the year 1601.
  std::int64_t ns_since_1970() const noexcept { return (steps() - 116'444'736'000'000'000) * 100; }
  std::int64_t steps() const noexcept { return static_cast<std::int64_t>(std::uint64_t{high} << 32U | low); }
};

struct system_time : like<_SYSTEMTIME> {
  std::uint16_t year, month, weekday, day, hour, minute, second, millisecond;
};

struct overlapped : like<_OVERLAPPED> {
  std::uintptr_t internal[2];
  std::uint64_t offset;
  handle event;
};

struct file_information : like<_BY_HANDLE_FILE_INFORMATION> {
  dword attributes;
  file_time created, read, written;
  dword volume, size_high, size_low, links, index_high, index_low;
};

struct find_data : like<_WIN32_FIND_DATAW> {
  dword attributes;
  file_time times[3];
  dword size[2], reparse_tag, reserved;
  wchar_t name[260], short_name[14];
};

struct memory_counters : like<_PROCESS_MEMORY_COUNTERS> {
  dword size, faults;
  std::size_t peak_working_set, others[7];
};

struct system_information : like<_SYSTEM_INFO> {
  dword architecture, page_size;
  std::uintptr_t addresses[2], processor_mask;
  dword processors, processor_type, allocation_granularity, processor_version;
};

struct screen_information : like<_CONSOLE_SCREEN_BUFFER_INFO> {
  std::int16_t size[2], cursor[2], attributes, left, top, right, bottom, largest[2];
};

} // namespace phasetrace_detail_windows
// NOLINTEND(readability-identifier-naming, readability-redundant-declaration)
