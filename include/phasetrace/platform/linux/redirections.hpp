// platform/redirections.hpp on x86-64.
#pragma once

#include <phasetrace/platform/linux/loader.hpp>
#include <phasetrace/platform/linux/prologue.hpp>

#include <algorithm>
#include <cstdlib>
#include <dlfcn.h>
#include <iterator>
#include <sys/mman.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline constexpr std::size_t jump_size = 5;
inline constexpr std::uint8_t jump_to_next_word[] = {0xFF, 0x25, 0, 0, 0, 0};

inline std::intptr_t number_of(const void* address) noexcept {
  return reinterpret_cast<std::intptr_t>(address);
}

/// Adds `change` to the 32-bit displacement at `place`. Returns false if the sum does not fit.
inline bool add_to_distance(std::uint8_t* place, std::intptr_t change) noexcept {
  std::int32_t distance = 0;
  std::memcpy(&distance, place, sizeof distance);
  const bool fits = !__builtin_add_overflow(distance, change, &distance);
  std::memcpy(place, &distance, sizeof distance);
  return fits;
}

/// ThreadSanitizer assumes that code is read-only, and would crash on an instrumented write or a `memcpy` to
/// it.
__attribute__((noinline, no_sanitize("thread"))) inline void
write_code(volatile std::uint8_t* place, const std::uint8_t* bytes, std::size_t size) noexcept {
  for (std::size_t at = 0; at < size; ++at)
    place[at] = bytes[at];
}

inline bool write_jump(std::uint8_t* place, const std::uint8_t* target) noexcept {
  std::uint8_t jump[jump_size] = {0xE9};
  const bool reaches = add_to_distance(jump + 1, number_of(target) - number_of(place + jump_size));
  write_code(place, jump, jump_size);
  return reaches;
}

/// Returns the address after the jump.
inline std::uint8_t* write_far_jump(std::uint8_t* place, const void* target) noexcept {
  std::memcpy(place, jump_to_next_word, sizeof jump_to_next_word);
  std::memcpy(place + sizeof jump_to_next_word, &target, sizeof target);
  return place + sizeof jump_to_next_word + sizeof target;
}

/// Copies one instruction, adjusting any relative displacement, and advances both pointers. Returns false if
/// the instruction cannot be moved.
inline bool move_instruction(const std::uint8_t*& from, std::uint8_t*& to) noexcept {
  if (is_short_conditional_jump(from)) {
    const std::uint8_t far_form[] = {0x0F, static_cast<std::uint8_t>(from[0] + 0x10), 0, 0, 0, 0};
    const std::uint8_t* const target = target_of_short_jump(from);
    from += short_jump_size;
    to = std::copy(std::begin(far_form), std::end(far_form), to);
    return add_to_distance(to - 4, number_of(target) - number_of(to));
  }
  const instruction moved = decode_instruction(from);
  std::memcpy(to, from, moved.size);
  const bool reaches =
      moved.distance_at == 0 || add_to_distance(to + moved.distance_at, number_of(from) - number_of(to));
  from += moved.size;
  to += moved.size;
  return moved.size != 0 && reaches;
}

/// Builds the trampoline: copies the instructions that the patched jump will overwrite, and appends a jump to
/// the rest of the function.
inline bool move_prologue(const std::uint8_t* function, std::uint8_t* copy) noexcept {
  const std::uint8_t* next = function;
  while (next < function + jump_size) {
    // The code after an unconditional jump must be the target of some other jump, so the patch must not
    // overwrite any of it.
    if (is_short_jump(next))
      return next + short_jump_size >= function + jump_size && write_jump(copy, target_of_short_jump(next));
    if (!move_instruction(next, copy))
      return false;
  }
  return write_jump(copy, next);
}

/// Allocates a page that a 32-bit displacement can reach from `function`, and from which the function's data
/// can be reached. Returns null if there is no such page.
inline std::uint8_t* allocate_near(const std::uint8_t* function, std::size_t page_size) noexcept {
  std::uintptr_t executable = 0;
  const auto note_first = [](dl_phdr_info* module, std::size_t, void* found) {
    *static_cast<std::uintptr_t*>(found) =
        reinterpret_cast<std::uintptr_t>(elf_module::from(module).segments);
    return 1;
  };
  dl_iterate_phdr(note_first, &executable);
  // First let the kernel choose, which gives an address near the shared libraries. Then try addresses below
  // the executable, because its heap grows upwards from just above it. The kernel follows such a hint only if
  // the address is free.
  for (std::size_t tries = 0; tries <= 32; ++tries) {
    const std::uintptr_t wanted = tries == 0 ? 0 : (executable & ~(page_size - 1)) - tries * 16 * page_size;
    void* const place = reinterpret_cast<void*>(wanted); // NOLINT(performance-no-int-to-ptr)
    void* const page = mmap(place, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
      continue;
    if (std::abs(number_of(page) - number_of(function)) < std::intptr_t{1} << 30U)
      return static_cast<std::uint8_t*>(page);
    munmap(page, page_size);
  }
  return nullptr;
}

/// Only in an executable that is not position-independent is an imported function's address that of a PLT
/// stub.
inline void* function_behind(void* address, const char* symbol) noexcept {
  const auto* code = static_cast<const std::uint8_t*>(address);
  if (code == nullptr)
    return nullptr;
  code += is_branch_target_mark(code) ? 4 : 0;
  code += code[0] == 0xF2 ? 1 : 0; // bnd
  return code[0] == 0xFF && code[1] == 0x25 ? dlsym(RTLD_NEXT, symbol) : address;
}

inline bool is_redirected(const void* function) noexcept {
  const auto* const code = static_cast<const std::uint8_t*>(function);
  if (code == nullptr || code[0] != 0xE9)
    return false;
  std::int32_t distance = 0;
  std::memcpy(&distance, code + 1, sizeof distance);
  return std::memcmp(code + jump_size + distance, jump_to_next_word, sizeof jump_to_next_word) == 0;
}

inline void* redirections::plan(std::uint8_t* function, void* replacement) noexcept {
  if (failure_ == nullptr && (function == nullptr || count_ == std::size(jumps_)))
    failure_ = "it lacks a function that phasetrace needs";
  if (failure_ == nullptr && page_ == nullptr && (page_ = allocate_near(function, page_size)) == nullptr)
    failure_ = "there is no free memory beside its code";
  if (failure_ != nullptr)
    return nullptr;
  std::uint8_t* const relay = page_ + count_ * room_for_each;
  std::uint8_t* const original = write_far_jump(relay, replacement);
  if (!move_prologue(function, original))
    failure_ = "one of its functions begins with an instruction that phasetrace cannot move";
  jumps_[count_++] = {function, relay};
  return original;
}

inline const char* redirections::apply() noexcept {
  if (failure_ != nullptr || count_ == 0)
    return failure_;
  const auto [first, last] = std::minmax_element(
      jumps_, jumps_ + count_, [](const jump& a, const jump& b) { return a.function < b.function; });
  std::uint8_t* const start =
      first->function - static_cast<std::size_t>(number_of(first->function)) % page_size;
  const auto size = static_cast<std::size_t>(last->function + jump_size - start);
  // Keep the code executable throughout, because a system might allow making it writable and then refuse to
  // make it executable again.
  if (mprotect(page_, page_size, PROT_READ | PROT_EXEC) != 0 ||
      mprotect(start, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
    return "the system does not let a program change its own code";
  // These jumps are within range, because the trampolines' jumps in the other direction were.
  for (std::size_t at = 0; at < count_; ++at)
    write_jump(jumps_[at].function, jumps_[at].relay);
  mprotect(start, size, PROT_READ | PROT_EXEC);
  return nullptr;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
