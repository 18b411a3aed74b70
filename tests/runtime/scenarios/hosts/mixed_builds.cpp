// Files built with and without PHASETRACE_DISABLE, NDEBUG, exceptions and RTTI. Prints how often work ran.
#include <phasetrace/listeners.hpp>
#include <phasetrace/phase.hpp>

#include <cstdio>

namespace pt = phasetrace;

using part = void(const char*, const char* (*)(), void (*)(const pt::event&), void (*)());
part disabled_part, bare_part, full_part;

int main() {
  static int ran = 0;
  const auto subject = []() -> const char* { return "subject"; };
  const auto throwing_subject = []() -> const char* { throw 1; };
  const auto listener = [](const pt::event&) {};
  const auto work = [] { ++ran; };
  disabled_part("disabled", throwing_subject, listener, work);
  bare_part("bare", subject, listener, work);
  full_part(
      "full", throwing_subject, [](const pt::event&) { throw 1; }, work);
  try {
    PHASETRACE_PHASE("catcher");
    bare_part("crossed", subject, listener, [] { throw 1; });
  } catch (int) {
    PHASETRACE_PHASE("after");
  }
  std::printf("%d", ran);
}
