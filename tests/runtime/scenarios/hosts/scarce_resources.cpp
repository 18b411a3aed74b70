// scarce_resources SHORTAGE [FILE]: a compile that meets a shortage halfway. It prints "result" and exits
// with 7.
#include <phasetrace/phase.hpp>

#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <string>
#include <sys/resource.h>
#include <unistd.h>

namespace {

/// False if a guard changed errno.
bool work(const char* name, int steps) {
  for (int i = 0; i < steps; ++i) {
    errno = EDOM;
    { const phasetrace::phase guard{name, "function" + std::to_string(i)}; }
    if (errno != EDOM)
      return false;
  }
  return true;
}

void limit(decltype(RLIMIT_FSIZE) resource, rlim_t most) {
  const rlimit both{most, most};
  setrlimit(resource, &both);
}

void close_from(int first) {
  for (int descriptor = first; descriptor < 1024; ++descriptor)
    close(descriptor);
}

} // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view shortage = argv[1];
  PHASETRACE_PHASE("compile");
  bool kept_errno = work("before", 10);
  if (shortage == "file-size" || shortage == "broken-stderr" || shortage == "reused-stderr")
    limit(RLIMIT_FSIZE, 40'000);
  if (int ends[2]; shortage == "broken-stderr" && pipe(ends) == 0) {
    close(ends[0]);
    dup2(ends[1], 2);
  }
  if (shortage == "descriptors") {
    limit(RLIMIT_NOFILE, 32);
    while (dup(0) >= 0) {
    }
  }
  if (shortage == "closed" || shortage == "reused-stderr") {
    close_from(shortage == "closed" ? 3 : 2);
    for (int i = 0; i < 20; ++i)
      open(argv[2], O_WRONLY | O_APPEND);
  }
  if (shortage == "moved" && chdir("/") != 0)
    return 1;
  kept_errno &= work("after", 20'000);
  close_from(3);
  std::fputs(kept_errno ? "result" : "errno was changed", stdout);
  return 7;
}
