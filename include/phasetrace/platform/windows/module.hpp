// What a module finds out when it loads, and pinning it. system.hpp has the contracts.
#pragma once

#include <phasetrace/platform/system.hpp>
#include <phasetrace/platform/windows/api.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

namespace win = ::phasetrace_detail_windows;

inline undisturbed::undisturbed() noexcept : other_state_{static_cast<int>(win::GetLastError())} {}
inline undisturbed::~undisturbed() {
  errno = errno_;
  win::SetLastError(static_cast<win::dword>(other_state_));
}

/// Functions that some systems lack, or that would need a linker flag or a type from <windows.h>. Any may be
/// null. They are looked up when the module loads, because a later lookup could deadlock: it takes the
/// loader's lock, whose holder may be waiting for one of our locks.
struct module_start {
  /// Windows does not say which thread is the main one. This is the thread that loaded the module.
  win::dword first_thread;
  unsigned char (*is_shutting_down)();
  long (*query_process)(win::handle process, int kind, void* into, win::dword size, win::dword* used);
  long (*describe_thread)(win::handle thread, wchar_t** text);
  int (*query_file)(win::handle file, int kind, void* into, win::dword size);
};

template <class Function>
void look_up(Function*& found, const wchar_t* library, const char* name) noexcept {
  win::module_handle loaded = nullptr;
  if (win::GetModuleHandleExW(win::get_module_handle_ex_flag_pin, library, &loaded) != 0)
    found = reinterpret_cast<Function*>(reinterpret_cast<void (*)()>(win::GetProcAddress(loaded, name)));
}

/// The first call comes while the module loads, before another thread can run its code.
inline const module_start& at_module_start() noexcept {
  static module_start noted;
  if (noted.first_thread == 0) {
    const undisturbed host;
    noted.first_thread = win::GetCurrentThreadId();
    look_up(noted.is_shutting_down, L"ntdll.dll", "RtlDllShutdownInProgress");
    look_up(noted.query_process, L"ntdll.dll", "NtQueryInformationProcess");
    look_up(noted.describe_thread, L"kernelbase.dll", "GetThreadDescription");
    look_up(noted.query_file, L"kernel32.dll", "GetFileInformationByHandleEx");
  }
  return noted;
}

#ifndef PHASETRACE_DISABLE // With PHASETRACE_DISABLE, no code of ours may be emitted.
PHASETRACE_DETAIL_AT_LOAD(1, note_module_start) { at_module_start(); }
#endif

inline void pin_module_holding(const void* address) noexcept {
  win::module_handle pinned = nullptr;
  win::GetModuleHandleExW(win::get_module_handle_ex_flag_pin | win::get_module_handle_ex_flag_from_address,
                          static_cast<const wchar_t*>(address), &pinned);
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
