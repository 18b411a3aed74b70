// The pass plugin that makes a stock clang record its optimiser. It never changes the code.
#include <phasetrace/integrations/llvm.hpp>
#include <phasetrace/integrations/llvm_memory_spaces.hpp>
#include <phasetrace/support/settings.hpp>
#include <phasetrace/support/strings.hpp>

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>

namespace {

struct memory_spaces_pass : llvm::PassInfoMixin<memory_spaces_pass> {
  static llvm::StringRef name() { return "phasetrace instrumentation"; }
  // NOLINTNEXTLINE(readability-identifier-naming): LLVM looks for this name.
  static bool isRequired() { return true; }

  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) {
    phasetrace::record_llvm_memory_spaces(module);
    return llvm::PreservedAnalyses::all();
  }
};

bool wants_memory_spaces() {
  namespace detail = phasetrace::detail;
  const std::string wanted = detail::lower_case(detail::text_setting("PHASETRACE_INSTRUMENT"));
  if (wanted != "mem-spaces" && detail::parse_switch(wanted).value_or(true))
    detail::warn_of_bad_setting("PHASETRACE_INSTRUMENT", "mem-spaces");
  return wanted == "mem-spaces";
}

void register_callbacks(llvm::PassBuilder& builder) {
  if (llvm::PassInstrumentationCallbacks* callbacks = builder.getPassInstrumentationCallbacks())
    phasetrace::instrument_llvm_passes(*callbacks);
  static const bool counts_memory_spaces = wants_memory_spaces();
  if (counts_memory_spaces)
    builder.registerOptimizerLastEPCallback(
        [](llvm::ModulePassManager& passes, auto... /*level, and more in later versions*/) {
          passes.addPass(memory_spaces_pass{});
        });
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): LLVM looks for this name.
extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "phasetrace", "1", register_callbacks};
}
