// Running code of ours around functions of the executable.
//
// GCC has no plugin event for the start of an instantiation or the end of a pass, and it calls its own
// functions directly, so preloading cannot replace them. A jump is therefore written over each function's
// first instructions, in this process's memory only. Those instructions move to a page beside the executable:
//
//   function:  jump to relay          relay:     jump to the replacement, which may be far away
//              the rest ...           original:  the moved instructions; jump to the rest
//
// That is right only for a function that does not begin with a loop, which could jump back into those bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace phasetrace::hooks {

/// All are planned and then applied together, so that the compiler gets all of them or none. Use it before
/// `main`, while no thread runs the executable's code.
class redirections {
public:
  redirections() noexcept;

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

  std::uint8_t* page_ = nullptr;
  jump jumps_[page_size / room_for_each] = {};
  std::size_t count_ = 0;
  const char* failure_ = nullptr;
};

} // namespace phasetrace::hooks
