// scarce_resources SHORTAGE [FILE]: a compile that meets a shortage halfway. It prints "result" and exits
// with 7.
#include "host.hpp"

#include <phasetrace/phase.hpp>

#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <string>
#include <unistd.h>

#ifndef _WIN32
#include <sys/resource.h>
#endif

namespace {

#ifdef _WIN32
void set_error() { SetLastError(errno = EDOM); }
bool has_same_error() { return GetLastError() == EDOM && errno == EDOM; }
int pipe(int* ends) { return _pipe(ends, 4096, 0); }

/// There is no limit on a file's size here, so the recording is moved away instead.
void stop_growth() {
  const std::string folder = std::getenv("PHASETRACE_DIR");
  WIN32_FIND_DATAA found{};
  FindClose(FindFirstFileA((folder + "/*.phasetrace").c_str(), &found));
  MoveFileA((folder + '/' + found.cFileName).c_str(), (folder + "/moved.phasetrace").c_str());
}
void use_up_descriptors() {
  while (dup(0) >= 0) {
  }
}
#else
void set_error() { errno = EDOM; }
bool has_same_error() { return errno == EDOM; }

void limit(decltype(RLIMIT_FSIZE) resource, rlim_t most) {
  const rlimit both{most, most};
  setrlimit(resource, &both);
}
void stop_growth() { limit(RLIMIT_FSIZE, 40'000); }
void use_up_descriptors() {
  limit(RLIMIT_NOFILE, 32);
  while (dup(0) >= 0) {
  }
}
#endif

/// False if a guard changed errno, or on Windows the last error.
bool work(const char* name, int steps) {
  for (int i = 0; i < steps; ++i) {
    const std::string function = "function" + std::to_string(i);
    set_error();
    { const phasetrace::phase guard{name, function}; }
    if (!has_same_error())
      return false;
  }
  return true;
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
    stop_growth();
  if (int ends[2]; shortage == "broken-stderr" && pipe(ends) == 0) {
    close(ends[0]);
    dup2(ends[1], 2);
  }
  if (shortage == "descriptors")
    use_up_descriptors();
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
