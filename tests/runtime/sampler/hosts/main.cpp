// sampled-host MODE [NUMBER]. With AS_NOBODY set, root gives up its rights before the sampler starts.
#include "host.hpp"

#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <sys/prctl.h>
#include <unistd.h>

namespace {

std::map<std::string, int (*)(double)>& modes() {
  static std::map<std::string, int (*)(double)> all;
  return all;
}

/// Here and not in a wrapper, since that user may be unable to reach this program's folder.
void become_nobody(int /*argc*/, char** /*argv*/, char** variables) {
  for (; *variables != nullptr; ++variables)
    if (std::strcmp(*variables, "AS_NOBODY=1") == 0 && geteuid() == 0 &&
        (setgid(65534) != 0 || setuid(65534) != 0 || prctl(PR_SET_DUMPABLE, 1) != 0))
      _exit(99);
}
#ifndef SANITIZED // A sanitizer must be the first to run.
__attribute__((used, section(".preinit_array")))
#endif
void (*const before_all_constructors)(int, char**, char**) __attribute__((unused)) = become_nobody;

} // namespace

bool add_mode(const char* name, int (*run)(double)) { return modes().emplace(name, run).second; }

int main(int argc, char** argv) { return modes().at(argv[1])(argc > 2 ? std::atof(argv[2]) : 0); }
