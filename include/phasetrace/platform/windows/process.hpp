// Facts about this process and its machine on Windows. system.hpp has the contracts.
#pragma once

#include <phasetrace/platform/windows/text.hpp>
#include <phasetrace/support/hash.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline std::uint32_t process_id() noexcept { return win::GetCurrentProcessId(); }

inline std::uint32_t parent_process_id() noexcept {
  constexpr int basic_information = 0;
  // A PROCESS_BASIC_INFORMATION, which ends with the parent.
  std::uintptr_t words[6] = {};
  if (const auto query = at_module_start().query_process)
    query(win::GetCurrentProcess(), basic_information, words, sizeof words, nullptr);
  return static_cast<std::uint32_t>(words[5]);
}

inline bool process_exists(std::uint32_t id) noexcept {
  const win::handle process = win::OpenProcess(win::synchronize, 0, id);
  if (process == nullptr)
    return win::GetLastError() == win::error_access_denied;
  const bool is_running = win::WaitForSingleObject(process, 0) == win::wait_timeout;
  win::CloseHandle(process);
  return is_running;
}

inline bool around_fork(void (* /*before*/)(), void (* /*in_parent*/)(), void (* /*in_child*/)()) noexcept {
  return true;
}
inline void at_exit_with_status(void (* /*note*/)(int, void*)) noexcept {}

/// Returns a null-terminated copy of `text` that is never freed, or an empty text when there is no memory.
/// Equal texts share a copy. The copies form a lock-free list: the compare-and-swap that pushes a copy pairs
/// with the acquire load of `first`. A race costs a duplicate copy.
inline std::string_view keep_for_good(std::string_view text) noexcept {
  struct kept_text {
    kept_text* next;
    std::string_view text;
  };
  static kept_text* first = nullptr;
  for (const kept_text* each = load(first); each != nullptr; each = each->next)
    if (each->text == text)
      return each->text;
  auto* added =
      static_cast<kept_text*>(win::HeapAlloc(win::GetProcessHeap(), 0, sizeof(kept_text) + text.size() + 1));
  if (added == nullptr)
    return "";
  char* copy = reinterpret_cast<char*>(added + 1);
  copy[text.copy(copy, text.size())] = '\0';
  *added = {nullptr, {copy, text.size()}};
  for (kept_text* found = nullptr; (found = claim(first, added, added->next)) != added;)
    added->next = found;
  return added->text;
}

inline std::string_view environment_variable(const char* name) noexcept {
  const undisturbed host;
  wchar_t wide_name[128];
  if (win::MultiByteToWideChar(win::cp_utf8, 0, name, -1, wide_name, 128) == 0 ||
      win::GetEnvironmentVariableW(wide_name, nullptr, 0) == 0)
    return "";
  const wide_buffer room;
  const win::dword size = room.data() != nullptr
                              ? win::GetEnvironmentVariableW(wide_name, room.data(), wide_buffer::capacity)
                              : 0;
  if (size == 0 || size >= wide_buffer::capacity)
    return "";
  const std::string_view value = room.as_utf8({room.data(), size});
  // cmd's `set NAME="a b"` leaves the quotes in the value, with any blanks that come before a `&&`.
  const std::size_t last = value.find_last_not_of(' ');
  const bool is_quoted = !value.empty() && value[0] == '"' && value.find('"', 1) == last;
  return keep_for_good(is_quoted ? value.substr(1, last - 1) : value);
}

/// Takes the first argument off `line`, by the rules of Microsoft's C library, and gives its bytes to `put`.
/// Backslashes are special only before a quote, and never in the program's name.
template <class Put>
void take_argument(std::string_view& line, bool is_program, Put put) noexcept {
  for (bool is_quoted = false; !line.empty() && (is_quoted || (line[0] != ' ' && line[0] != '\t'));) {
    const std::size_t run = line.find_first_not_of('\\');
    if (run == std::string_view::npos || line[run] != '"' || (is_program && run != 0)) {
      put(line[0]);
      line.remove_prefix(1);
      continue;
    }
    for (std::size_t pair = 0; pair < run / 2; ++pair)
      put('\\');
    const bool is_doubled = run % 2 == 0 && is_quoted && !is_program && line.substr(run + 1, 1) == "\"";
    if (run % 2 != 0 || is_doubled)
      put('"');
    else
      is_quoted = !is_quoted;
    line.remove_prefix(run + (is_doubled ? 2 : 1));
  }
}

inline std::string_view read_command_line(char* into, std::size_t size) noexcept {
  const undisturbed host;
  const wide_buffer room;
  std::size_t used = 0;
  const auto put = [&](char byte) {
    if (used < size)
      into[used++] = byte;
  };
  for (std::string_view line = room.data() != nullptr ? room.as_utf8(win::GetCommandLineW()) : "";
       !line.empty();) {
    const bool is_program = used == 0;
    take_argument(line, is_program, put);
    use_forward_slashes(into, is_program ? used : 0);
    put('\0');
    const std::size_t next = line.find_first_not_of(" \t");
    line.remove_prefix(next < line.size() ? next : line.size());
  }
  return {into, used};
}

inline fixed_text<255> host_name() noexcept {
  wchar_t wide[64];
  win::dword size = 64;
  fixed_text<255> name;
  if (win::GetComputerNameW(wide, &size) != 0)
    to_utf8({wide, size}, name);
  return name;
}

inline fixed_text<255> user_name() noexcept {
  const std::string_view name = environment_variable("USERNAME");
  return {name.empty() ? "unknown" : name};
}

inline fixed_text<31> utc_time_now() noexcept {
  win::file_time now{};
  win::system_time parts{};
  win::GetSystemTimePreciseAsFileTime(now);
  win::FileTimeToSystemTime(now, parts);
  return {decimal(parts.year, 4),
          decimal(parts.month, 2),
          decimal(parts.day, 2),
          "T",
          decimal(parts.hour, 2),
          decimal(parts.minute, 2),
          decimal(parts.second, 2),
          ".",
          decimal(static_cast<std::uint64_t>(now.steps() / 10 % 1'000'000), 6),
          "Z"};
}

/// The bits only have to be unique. The system's random generator is in another DLL, which must not be loaded
/// while this module is itself being loaded.
inline std::uint64_t random_bits() noexcept {
  static std::uint64_t calls = 0;
  return hash_pair(hash_pair(static_cast<std::uint64_t>(wall_ns()), read_counter()),
                   hash_pair(win::GetCurrentThreadId(), increment(calls)));
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
