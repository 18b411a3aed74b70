// Replacing functions that are already loaded with our own, by patching their code. It works only on x86-64
// Linux.
//
// An executable calls its own functions directly, and so does libLLVM, so LD_PRELOAD cannot replace those
// functions. Instead, a jump is written over each function's first instructions, in this process's memory
// only. Those instructions move to a trampoline in a nearby page:
//
//   function:  jump to relay          relay:     jump to the replacement, which may be far away
//              the rest ...           original:  the moved instructions; jump to the rest
//
// This is correct only for a function that does not begin with a loop, which could jump back into the
// overwritten bytes.
#pragma once

#include <phasetrace/platform/compiler.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// The function that a loaded module exports under this name, or null.
void* find_function(const char* symbol) noexcept;
/// If `address` is the calling module's PLT stub for `symbol`, returns the real function. Otherwise returns
/// `address`.
void* function_behind(void* address, const char* symbol) noexcept;
/// Whether any module has already patched `function` with `redirections`. False for null.
bool is_redirected(const void* function) noexcept;

/// A set of patches. All are planned first and then applied together, so the host gets either all of them or
/// none. The functions must be in one module. Use this class before `main`, while no thread is running those
/// functions. It may change `errno`.
class redirections {
public:
  /// Plans to replace `function`. Returns the trampoline, which the replacement calls to run the original.
  template <class Function>
  Function* replace(Function* function, Function* replacement) noexcept {
    return reinterpret_cast<Function*>(
        plan(reinterpret_cast<std::uint8_t*>(function), reinterpret_cast<void*>(replacement)));
  }

  /// Plans to wrap `function`. Each call first calls `begin` with the same arguments, and keeps the result, a
  /// guard, alive until the function returns. Use a different lambda as `begin` for each function, because
  /// the static variables here are per lambda type.
  template <class Begin, class Result, class... Arguments>
  void surround(Result (*function)(Arguments...), Begin begin) noexcept {
    static const Begin make_guard = begin;
    static Result (*original)(Arguments...) = nullptr;
    original = replace<Result(Arguments...)>(function, [](Arguments... arguments) -> Result {
      [[maybe_unused]] const auto guard = make_guard(arguments...);
      return original(arguments...);
    });
  }

  /// For a non-virtual member function. In the Itanium ABI, a pointer to such a function starts with the
  /// function's address.
  template <class Begin, class Result, class Class, class... Arguments>
  void surround(Result (Class::*member)(Arguments...), Begin begin) noexcept {
    Result (*function)(Class*, Arguments...) = nullptr;
    std::memcpy(&function, &member, sizeof function);
    surround(function, begin);
  }

  /// Returns null on success. Otherwise returns the reason, and nothing has been patched.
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
