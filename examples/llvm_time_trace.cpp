// A compiler that keeps its llvm::TimeTraceScopes, and marks new code with phases. Both nest in one profile.
//
//   PHASETRACE_REPORT=1 example-llvm_time_trace
#include <phasetrace/integrations/llvm_time_trace.hpp> // In one file only.
#include <phasetrace/phase.hpp>

#include <llvm/Support/TimeProfiler.h>

static void check_function(llvm::StringRef name) {
  const llvm::TimeTraceScope scope{"CheckFunction", name};
  PHASETRACE_PHASE("infer types");
}

int main() {
  PHASETRACE_PHASE("compile", "a.x");
  check_function("f");
  check_function("g");
}
