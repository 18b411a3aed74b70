// Redirecting functions of this program, which begin with each kind of instruction that must be changed to
// move.
#include "support/catch.hpp"

#include <phasetrace/platform/redirections.hpp>

#include <vector>

extern "C" {
int plus_forty(int), seven_for_zero(int), nine_for_zero(int), sum_up_to(int), starts_with_call(int),
    untouched(int);
}

asm(R"(
  .pushsection .data
forty: .long 40
  .popsection
  .pushsection .text
plus_forty:
  mov forty(%rip), %eax
  add %edi, %eax
  ret
seven_for_zero:
  test %edi, %edi
  jne 1f
  mov $7, %edi
1: mov %edi, %eax
  ret
nine_for_zero:
  test %edi, %edi
  .byte 0x0F, 0x85, 5, 0, 0, 0 # A far jne over the next instruction.
  mov $9, %edi
  mov %edi, %eax
  ret
sum_up_to:
  xor %rax, %rax
  jmp 2f
1: add %edi, %eax
  dec %edi
2: test %edi, %edi
  jne 1b
  ret
starts_with_call:
  call plus_forty
  ret
untouched:
  mov forty(%rip), %eax
  ret
  .popsection
)");

namespace {

using phasetrace::detail::os::redirections;

/// Each argument when its call begins, and then -1 when it ends.
std::vector<int> calls;

struct noted_call {
  explicit noted_call(int argument) { calls.push_back(argument); }
  ~noted_call() { calls.push_back(-1); }
};

} // namespace

TEST_CASE("a surrounded function gives the same results, inside its guard") {
  calls.clear();
  redirections planned;
  planned.surround(plus_forty, [](int argument) { return noted_call{argument}; });
  planned.surround(seven_for_zero, [](int argument) { return noted_call{argument}; });
  planned.surround(nine_for_zero, [](int argument) { return noted_call{argument}; });
  planned.surround(sum_up_to, [](int argument) { return noted_call{argument}; });
  REQUIRE(planned.apply() == nullptr);
  const std::vector<int> results = {plus_forty(2),    seven_for_zero(0), seven_for_zero(3),
                                    nine_for_zero(0), nine_for_zero(5),  sum_up_to(4)};
  CHECK(results == std::vector<int>{42, 7, 3, 9, 5, 10});
  CHECK(calls == std::vector<int>{2, -1, 0, -1, 3, -1, 0, -1, 5, -1, 4, -1});
}

TEST_CASE("if one function is missing or cannot be moved, none is changed") {
  const bool is_missing = GENERATE(false, true);
  calls.clear();
  redirections planned;
  planned.surround(untouched, [](int argument) { return noted_call{argument}; });
  planned.surround(is_missing ? nullptr : starts_with_call,
                   [](int argument) { return noted_call{argument}; });
  const char* const failure = planned.apply();
  REQUIRE(failure != nullptr);
  CHECK_CONTAINS(failure, is_missing ? "lacks a function" : "cannot move");
  CHECK(untouched(1) == 40);
  CHECK(calls.empty());
}

TEST_CASE("instructions have the sizes that the assembler gives them") {
  using bytes = std::vector<std::uint8_t>;
  for (bytes code : {
           bytes{0x41, 0x57},                         // push %r15
           bytes{0xF3, 0x0F, 0x1E, 0xFA},             // endbr64
           bytes{0x48, 0x81, 0xEC, 0, 1, 0, 0},       // sub $256, %rsp
           bytes{0x48, 0x89, 0x5C, 0x24, 0xF8},       // mov %rbx, -8(%rsp)
           bytes{0x8B, 0x04, 0x25, 1, 2, 3, 4},       // mov 0x4030201, %eax
           bytes{0x48, 0x83, 0xBF, 0xD8, 0, 0, 0, 0}, // cmpq $0, 216(%rdi)
           bytes{0x48, 0xB8, 1, 2, 3, 4, 5, 6, 7, 8}, // movabs $0x807060504030201, %rax
           bytes{0x0F, 0xB7, 0x07},                   // movzwl (%rdi), %eax
           bytes{0xF6, 0x47, 2, 2},                   // testb $2, 2(%rdi)
           bytes{0x66, 0x66, 0x66, 0x64, 0x48, 0x8B, 0x04, 0x25, 0, 0, 0, 0}, // mov %fs:0, %rax, padded
           bytes{0x66, 0x48, 0x8D, 0x3D, 1, 2, 3, 4},       // lea 0x4030201(%rip), %rdi, padded
           bytes{0x48, 0xC7, 0xC0, 0xF8, 0xFF, 0xFF, 0xFF}, // mov $-8, %rax
       }) {
    const std::size_t size = code.size();
    code.resize(16);
    CHECK(phasetrace::detail::os::decode_instruction(code.data()).size == size);
  }
}
