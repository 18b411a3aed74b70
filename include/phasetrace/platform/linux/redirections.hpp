#include "redirection.hpp"

#include "prologue.hpp"

#include <algorithm>
#include <iterator>
#include <sys/auxv.h>
#include <sys/mman.h>

namespace phasetrace::hooks {
namespace {

constexpr std::size_t jump_size = 5;

std::intptr_t number_of(const void* address) noexcept { return reinterpret_cast<std::intptr_t>(address); }

/// Adds to the 32-bit distance at `place`. False if the sum does not fit.
bool add_to_distance(std::uint8_t* place, std::intptr_t change) noexcept {
  std::int32_t distance = 0;
  std::memcpy(&distance, place, sizeof distance);
  const bool fits = !__builtin_add_overflow(distance, change, &distance);
  std::memcpy(place, &distance, sizeof distance);
  return fits;
}

bool write_jump(std::uint8_t* place, const std::uint8_t* target) noexcept {
  constexpr std::uint8_t jump_by_distance[jump_size] = {0xE9};
  std::memcpy(place, jump_by_distance, jump_size);
  return add_to_distance(place + 1, number_of(target) - number_of(place + jump_size));
}

/// Returns its end.
std::uint8_t* write_far_jump(std::uint8_t* place, const void* target) noexcept {
  constexpr std::uint8_t jump_to_next_word[] = {0xFF, 0x25, 0, 0, 0, 0};
  std::memcpy(place, jump_to_next_word, sizeof jump_to_next_word);
  std::memcpy(place + sizeof jump_to_next_word, &target, sizeof target);
  return place + sizeof jump_to_next_word + sizeof target;
}

/// Copies one instruction so that it does the same, and advances both pointers.
bool move_instruction(const std::uint8_t*& from, std::uint8_t*& to) noexcept {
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

/// Copies the instructions that a jump would cover, and then jumps to the next one.
bool move_prologue(const std::uint8_t* function, std::uint8_t* copy) noexcept {
  const std::uint8_t* next = function;
  while (next < function + jump_size) {
    // What follows this is reached by another jump, so none of it may be covered.
    if (is_short_jump(next))
      return next + short_jump_size >= function + jump_size && write_jump(copy, target_of_short_jump(next));
    if (!move_instruction(next, copy))
      return false;
  }
  return write_jump(copy, next);
}

} // namespace

redirections::redirections() noexcept {
  // Below the executable, since its heap grows from just above. The kernel takes the address only if it is
  // free.
  constexpr std::size_t step = 16 * page_size;
  std::uintptr_t wanted = getauxval(AT_PHDR) & ~(page_size - 1);
  for (int tries = 0; tries < 32 && page_ == nullptr; ++tries) {
    wanted -= step;
    void* const place = reinterpret_cast<void*>(wanted); // NOLINT(performance-no-int-to-ptr)
    void* const page = mmap(place, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == place)
      page_ = static_cast<std::uint8_t*>(page);
    else if (page != MAP_FAILED)
      munmap(page, page_size);
  }
  if (page_ == nullptr)
    failure_ = "there is no free memory beside its executable";
}

void* redirections::plan(std::uint8_t* function, void* replacement) noexcept {
  if (failure_ == nullptr && (function == nullptr || count_ == std::size(jumps_)))
    failure_ = "it lacks a function that the hook needs";
  if (failure_ != nullptr)
    return nullptr;
  std::uint8_t* const relay = page_ + count_ * room_for_each;
  std::uint8_t* const original = write_far_jump(relay, replacement);
  if (!move_prologue(function, original))
    failure_ = "one of its functions begins with an instruction that the hook cannot move";
  jumps_[count_++] = {function, relay};
  return original;
}

const char* redirections::apply() noexcept {
  if (failure_ != nullptr || count_ == 0)
    return failure_;
  const auto [first, last] = std::minmax_element(
      jumps_, jumps_ + count_, [](const jump& a, const jump& b) { return a.function < b.function; });
  std::uint8_t* const start =
      first->function - static_cast<std::size_t>(number_of(first->function)) % page_size;
  const auto size = static_cast<std::size_t>(last->function + jump_size - start);
  // The code stays executable throughout: a system might let it be written, and then refuse to run it.
  if (mprotect(page_, page_size, PROT_READ | PROT_EXEC) != 0 ||
      mprotect(start, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
    return "the system does not let a program change its own code";
  // Each of these is in reach, since the jump back was.
  for (std::size_t at = 0; at < count_; ++at)
    write_jump(jumps_[at].function, jumps_[at].relay);
  mprotect(start, size, PROT_READ | PROT_EXEC);
  return nullptr;
}

} // namespace phasetrace::hooks
