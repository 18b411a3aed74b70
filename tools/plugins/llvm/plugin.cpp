// The pass plugin for one version of LLVM. It records the optimiser's passes with their sizes, and never
// changes the code. Either the hook loads it, or clang does, with -fpass-plugin.
#include "plugin_entry.hpp"

#include "plugins/common/modules.hpp"

#include <phasetrace/integrations/llvm.hpp>
#include <phasetrace/integrations/llvm_memory_spaces.hpp>
#include <phasetrace/support/settings.hpp>
#include <phasetrace/support/strings.hpp>

#include <llvm/Passes/PassBuilder.h>
#if LLVM_VERSION_MAJOR < 22
#include <llvm/Passes/PassPlugin.h>
#else
#include <llvm/Plugins/PassPlugin.h>
#endif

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

void follow_passes(llvm::PassBuilder& builder, phasetrace::detail::pass_link* of_hook) {
  [[maybe_unused]] static const bool is_recording = phasetrace::hooks::start_recording();
  if (llvm::PassInstrumentationCallbacks* callbacks = builder.getPassInstrumentationCallbacks())
    phasetrace::detail::track_llvm_passes(*callbacks, of_hook);
  static const bool counts_memory_spaces = wants_memory_spaces();
  if (counts_memory_spaces)
    builder.registerOptimizerLastEPCallback(
        [](llvm::ModulePassManager& passes, auto... /*level, and more in later versions*/) {
          passes.addPass(memory_spaces_pass{});
        });
}

/// Set when the hook has loaded the plugin. If the build also passes -fpass-plugin, the passes must not be
/// counted twice.
bool is_under_hook = false;

void register_callbacks(llvm::PassBuilder& builder) {
  if (!is_under_hook)
    follow_passes(builder, nullptr);
}

} // namespace

extern "C" phasetrace::hooks::follow_passes_function* phasetrace_attach_plugin() {
  is_under_hook = true;
  return follow_passes;
}

// NOLINTNEXTLINE(readability-identifier-naming): LLVM looks for this name.
extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "phasetrace", "1", register_callbacks};
}
