// A compiler with time-trace scopes and phases. It does what its arguments name, in their order.
#include <phasetrace/integrations/llvm_time_trace.hpp>
#include <phasetrace/phase.hpp>

#include <llvm/IR/Instructions.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Pass.h>
#include <llvm/Support/raw_ostream.h>

#include <map>
#include <thread>

namespace {

char idle_pass_id = 0;

struct idle_pass : llvm::FunctionPass {
  idle_pass() : FunctionPass{idle_pass_id} {}
  llvm::StringRef getPassName() const override { return "Idle Pass"; }
  bool runOnFunction(llvm::Function& /*function*/) override { return false; }
};

/// The scopes `OptFunction` and `RunPass` are inside LLVM.
void run_pass() {
  llvm::LLVMContext context;
  llvm::Module module{"m", context};
  auto* const function =
      llvm::Function::Create(llvm::FunctionType::get(llvm::Type::getVoidTy(context), false),
                             llvm::Function::ExternalLinkage, "f", module);
  llvm::ReturnInst::Create(context, llvm::BasicBlock::Create(context, "", function));
  llvm::legacy::FunctionPassManager passes{&module};
  passes.add(new idle_pass);
  passes.run(*function);
}

void compile() {
  PHASETRACE_PHASE("compile", "a.x");
  {
    const llvm::TimeTraceScope scope{"Sema", [] { return std::string{"f"}; }};
    PHASETRACE_PHASE("new");
    const llvm::TimeTraceScope inner{"Lookup"};
  }
  llvm::timeTraceProfilerBegin("Emit", "g");
  run_pass();
  llvm::timeTraceProfilerEnd();
}

/// Only the first thread has a trace of its own, and each finishes one if it seems to have.
void work_on_threads() {
  PHASETRACE_PHASE("pool");
  std::thread threads[4];
  for (std::thread& each : threads)
    each = std::thread{[from = phasetrace::current_context(), is_first = &each == threads] {
      const phasetrace::adopted_context here{from};
      if (is_first)
        llvm::timeTraceProfilerInitialize(0, "worker");
      for (int job = 0; job < 100; ++job)
        const llvm::TimeTraceScope scope{"Job"};
      if (llvm::timeTraceProfilerEnabled())
        llvm::timeTraceProfilerFinishThread();
    }};
  for (std::thread& each : threads)
    each.join();
}

void recurse(int depth) {
  const llvm::TimeTraceScope scope{"Deep"};
  if (depth > 1)
    recurse(depth - 1);
}

void nest_deeply() {
  const llvm::TimeTraceScope outer{"Outer"};
  recurse(2000);
  const llvm::TimeTraceScope after{"After"};
}

void overlap() {
#if LLVM_VERSION_MAJOR >= 19
  auto* const header = llvm::timeTraceAsyncProfilerBegin("Header", "a.h");
  const llvm::TimeTraceScope scope{"Class", [] { return llvm::TimeTraceMetadata{"box", "a.h", 1}; }};
  llvm::timeTraceProfilerEnd(header);
  const llvm::TimeTraceScope inner{"Member"};
#endif
}

void write_if_enabled() {
  if (!llvm::timeTraceProfilerEnabled())
    return;
  llvm::raw_null_ostream nowhere;
  llvm::timeTraceProfilerWrite(nowhere);
  llvm::cantFail(llvm::timeTraceProfilerWrite("trace.json", ""));
  llvm::timeTraceProfilerCleanup();
}

} // namespace

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> steps{
      {"initialize", [] { llvm::timeTraceProfilerInitialize(0, "host"); }},
      {"compile", compile},
      {"threads", work_on_threads},
      {"deep", nest_deeply},
      {"overlap", overlap},
      {"ask", [] { llvm::outs() << (llvm::timeTraceProfilerEnabled() ? "on\n" : "off\n"); }},
      {"write", write_if_enabled}};
  for (int at = 1; at < count; ++at)
    steps.at(arguments[at])();
}
