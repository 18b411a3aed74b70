// Running code of ours in place of functions that are already loaded. It works only on x86-64 Linux.
//
// An executable calls its own functions directly, and so does libLLVM, so preloading cannot replace them. A
// jump is therefore written over each function's first instructions, in this process's memory only. Those
// instructions move to a page nearby:
//
//   function:  jump to relay          relay:     jump to the replacement, which may be far away
//              the rest ...           original:  the moved instructions; jump to the rest
//
// That is right only for a function that does not begin with a loop, which could jump back into those bytes.
#pragma once

#include <phasetrace/platform/compiler.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// The function that a loaded module exports under this name, or null.
void* find_function(const char* symbol) noexcept;
/// The function itself, where `address` is only the calling module's stub for one that it imports.
void* function_behind(void* address, const char* symbol) noexcept;
/// Whether some module has applied `redirections` to it. False for null.
bool is_redirected(const void* function) noexcept;

/// All are planned and then applied together, so that the compiler gets all of them or none. They lie in one
/// module. Use it before `main`, while no thread runs them. It may change `errno`.
class redirections {
public:
  /// Returns what the replacement must call to run the function itself.
  template <class Function>
  Function* replace(Function* function, Function* replacement) noexcept {
    return reinterpret_cast<Function*>(
        plan(reinterpret_cast<std::uint8_t*>(function), reinterpret_cast<void*>(replacement)));
  }

  /// Each call of the function first calls `begin` with the same arguments, and keeps the result, a guard,
  /// until the function returns. `begin` is a lambda that is used for no other function.
  template <class Begin, class Result, class... Arguments>
  void surround(Result (*function)(Arguments...), Begin begin) noexcept {
    static const Begin make_guard = begin;
    static Result (*original)(Arguments...) = nullptr;
    original = replace<Result(Arguments...)>(function, [](Arguments... arguments) -> Result {
      [[maybe_unused]] const auto guard = make_guard(arguments...);
      return original(arguments...);
    });
  }

  /// For a member function that is not virtual. A pointer to one begins with its address.
  template <class Begin, class Result, class Class, class... Arguments>
  void surround(Result (Class::*member)(Arguments...), Begin begin) noexcept {
    Result (*function)(Class*, Arguments...) = nullptr;
    std::memcpy(&function, &member, sizeof function);
    surround(function, begin);
  }

  /// Returns null; or why it could not be done, and then nothing has changed.
  const char* apply() noexcept;

private:
  struct jump {
    std::uint8_t *function, *relay;
  };
  static constexpr std::size_t page_size = 4096, room_for_each = 64;

  void* plan(std::uint8_t* function, void* replacement) noexcept;

  [[maybe_unused]] std::uint8_t* page_ = nullptr;
  [[maybe_unused]] jump jumps_[page_size / room_for_each] = {};
  [[maybe_unused]] std::size_t count_ = 0;
  [[maybe_unused]] const char* failure_ = nullptr;
};

#if !defined(PHASETRACE_DETAIL_LINUX) || !defined(__x86_64__)
inline void* function_behind(void* address, const char* /*symbol*/) noexcept { return address; }
inline bool is_redirected(const void* /*function*/) noexcept { return false; }
inline void* redirections::plan(std::uint8_t* /*function*/, void* /*replacement*/) noexcept {
  return nullptr;
}
inline const char* redirections::apply() noexcept {
  return "that needs x86-64 Linux, without the portable mode";
}
#endif

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os

#include <phasetrace/platform/posix/symbols.hpp>
#if defined(PHASETRACE_DETAIL_LINUX) && defined(__x86_64__)
#include <phasetrace/platform/linux/redirections.hpp>
#endif
