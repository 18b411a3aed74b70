// Skips the ends of two phases with longjmp, as C compilers' error recovery does.
#include <phasetrace/phase.hpp>

#include <csetjmp>

namespace {

std::jmp_buf recovery;

void fail() {
  PHASETRACE_PHASE("skipped");
  PHASETRACE_PHASE("also skipped");
  std::longjmp(recovery, 1);
}

} // namespace

int main() {
  {
    PHASETRACE_PHASE("compile");
    if (setjmp(recovery) == 0)
      fail();
  }
  PHASETRACE_PHASE("after");
}
