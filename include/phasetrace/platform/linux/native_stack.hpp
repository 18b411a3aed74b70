// An interrupted thread's registers, reading its stack with no risk of a fault, and running on another stack.
#pragma once

#include <phasetrace/platform/sampling.hpp>

#include <cerrno>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

#ifdef __x86_64__
inline registers registers_in(const ucontext_t& interrupted) noexcept {
  constexpr int places[registers::count] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                            REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                            REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  registers found{};
  for (unsigned each = 0; each < registers::count; ++each)
    found.values[each] = static_cast<std::uintptr_t>(interrupted.uc_mcontext.gregs[places[each]]);
  return found;
}

/// Calls `run(argument)` with the stack pointer at `top`, which must be a multiple of 16. The old stack
/// pointer is saved in the frame pointer, so debuggers can unwind through this function too.
__attribute__((naked, noinline, no_instrument_function, no_stack_protector)) inline void
call_on_stack(void* /*argument*/, void (* /*run*/)(void*), std::uintptr_t /*top*/) {
  __asm__("push %rbp\n"
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
          ".cfi_adjust_cfa_offset 8\n"
          ".cfi_offset %rbp, -16\n"
#endif
          "mov %rsp, %rbp\n"
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
          ".cfi_def_cfa_register %rbp\n"
#endif
          "mov %rdx, %rsp\n"
          "call *%rsi\n"
          "leave\n"
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
          ".cfi_def_cfa %rsp, 8\n"
#endif
          "ret");
}
#else
// Never called: see `can_walk_stacks`.
inline registers registers_in(const ucontext_t& /*interrupted*/) noexcept { return {}; }
inline void call_on_stack(void* argument, void (*run)(void*), std::uintptr_t /*top*/) { run(argument); }
#endif

/// Each byte that is read belongs to an instruction that the thread is about to run, so the byte is mapped.
inline bool is_in_linker_stub(std::uintptr_t next) noexcept {
  const auto* code = reinterpret_cast<const unsigned char*>(next); // NOLINT(performance-no-int-to-ptr)
  code += code[0] == 0xF3 && code[1] == 0x0F && code[2] == 0x1E && code[3] == 0xFA ? 4 : 0; // endbr64
  code += code[0] == 0x41 && code[1] == 0xBB ? 6 : 0; // mov $INDEX, %r11d
  code += code[0] == 0xF2 ? 1 : 0;                    // bnd
  return code[0] == 0xFF && code[1] == 0x25;          // jmp *SLOT(%rip)
}

/// Not sanitized, because AddressSanitizer poisons the gaps between a function's variables.
__attribute__((no_sanitize("address", "thread"))) inline bool
stack_reader::read(std::uintptr_t address, std::uintptr_t& word) noexcept {
  if (address % sizeof word != 0 || !(in_use_.holds(address) || is_readable_elsewhere(address)))
    return false;
  word = *reinterpret_cast<const std::uintptr_t*>(address); // NOLINT(performance-no-int-to-ptr)
  return true;
}

inline bool stack_reader::is_readable_elsewhere(std::uintptr_t address) noexcept {
  constexpr std::uintptr_t smallest_page = 4096, longest_step = std::uintptr_t{8} << 20U;
  const std::uintptr_t page = address / smallest_page * smallest_page;
  if (page == readable_page_)
    return page != 0;
  // Memory far from this stack may belong to another thread, which could unmap it between the test below and
  // the read.
  const bool is_near = readable_page_ == 0 || page - readable_page_ + smallest_page < longest_step;
  if (in_use_.end != 0 || page == 0 || !(is_near || own_stack_.holds(address)))
    return false;
  // Test whether the page is readable, without a fault. The kernel copies the signal mask from the page
  // before it rejects the invalid first argument. So EINVAL means readable, and EFAULT means not.
  if (syscall(SYS_rt_sigprocmask, -1, page, nullptr, sizeof(std::uint64_t)) == 0 || errno != EINVAL)
    return false;
  readable_page_ = page;
  return true;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
