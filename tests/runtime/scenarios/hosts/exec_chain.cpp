// exec_chain [again]: records a phase; with an argument, then replaces itself with a fresh copy.
#include <phasetrace/phase.hpp>

#include <unistd.h>

int main(int argc, char** argv) {
  { PHASETRACE_PHASE("job"); }
  if (argc > 1)
    return execl(argv[0], argv[0], nullptr);
}
