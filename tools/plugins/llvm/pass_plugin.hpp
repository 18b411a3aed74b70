// Putting the pass plugin into a program, if one has been built for its version of LLVM.
#pragma once

#include "plugin_entry.hpp"
#include "time_trace.hpp"

#include <cstdlib>
#include <string>

namespace phasetrace::hooks::pass_plugin {

inline unsigned llvm_version = 0;

inline std::string file_name() { return "phasetrace-llvm-" + std::to_string(llvm_version) + ".so"; }

/// Returns null if there is no plugin. That causes a warning only with `--instrument`, the one option that
/// needs the plugin.
inline void* load() {
  const kept_errno kept;
  void* const plugin = load_neighbour(file_name().c_str());
  const char* const error = dlerror();
  if (plugin == nullptr && error != nullptr && secure_getenv("PHASETRACE_INSTRUMENT") != nullptr)
    warn_through_launcher(("--instrument needs the pass plugin for LLVM " + std::to_string(llvm_version) +
                           " (" + error + "); build phasetrace with that version's headers")
                              .c_str());
  return plugin;
}

/// Loads the plugin at the first call. Returns null if there is no plugin.
inline follow_passes_function* follower() {
  static follow_passes_function* const found = []() -> follow_passes_function* {
    void* const plugin = load();
    void* const attach = plugin != nullptr ? dlsym(plugin, attach_plugin_name) : nullptr;
    return attach != nullptr ? reinterpret_cast<attach_plugin_function*>(attach)() : nullptr;
  }();
  return found;
}

// A tool that optimises calls these two member functions, in this order, before it builds a pipeline.

inline void register_instrumentation(void* instrumentation, void* callbacks, void* analyses);
inline void register_module_analyses(llvm::PassBuilder& builder, void* analyses);

// The mangled name up to LLVM 16, and the mangled name from LLVM 17.
inline redirection instrumentation_14{
    "_ZN4llvm24StandardInstrumentations17registerCallbacksERNS_28PassInstrumentationCallbacksEPNS_"
    "15AnalysisManagerINS_8FunctionEJEEE",
    register_instrumentation};
inline redirection instrumentation_17{
    "_ZN4llvm24StandardInstrumentations17registerCallbacksERNS_28PassInstrumentationCallbacksEPNS_"
    "15AnalysisManagerINS_6ModuleEJEEE",
    register_instrumentation};
inline redirection module_analyses{
    "_ZN4llvm11PassBuilder22registerModuleAnalysesERNS_15AnalysisManagerINS_6ModuleEJEEE",
    register_module_analyses};

/// From LLVM 16, if the time profiler is on, the original function adds callbacks that open a scope for each
/// pass. Pretend that the profiler is off when the pass plugin will record the passes instead.
inline void register_instrumentation(void* instrumentation, void* callbacks, void* analyses) {
  const bool was_muted = std::exchange(time_trace::this_thread.is_muted, follower() != nullptr);
  (instrumentation_17.original != nullptr ? instrumentation_17 : instrumentation_14)
      .call(register_instrumentation, instrumentation, callbacks, analyses);
  time_trace::this_thread.is_muted = was_muted;
}

inline void register_module_analyses(llvm::PassBuilder& builder, void* analyses) {
  if (follow_passes_function* follow = follower())
    follow(builder, &time_trace::this_thread.passes);
  module_analyses.call(register_module_analyses, builder, analyses);
}

/// Adds the plugin without changing the command line, which some options store in the object file.
inline void add_to_pipelines() {
  redirect_imports({&instrumentation_14, &instrumentation_17, &module_analyses});
}

/// Adds the plugin through CCC_OVERRIDE_OPTIONS, for a clang that has LLVM linked in statically. Call it
/// before clang's driver reads that variable. Returns false if the plugin does not load, because clang would
/// then refuse to compile.
inline bool add_to_command_line() {
  void* const plugin = load();
  link_map* loaded = nullptr;
  // clang splits the variable at spaces.
  if (plugin == nullptr || dlinfo(plugin, RTLD_DI_LINKMAP, &loaded) != 0 ||
      std::strchr(loaded->l_name, ' ') != nullptr)
    return false;
  const char* const earlier = std::getenv("CCC_OVERRIDE_OPTIONS");
  if (earlier != nullptr && std::strstr(earlier, loaded->l_name) != nullptr)
    return true;
  // Each "^" inserts a word at the front. The two options around the plugin keep commands that do not
  // optimise, such as a link, from warning about an unused argument. clang-cl accepts the plugin only after
  // -Xclang. A leading "#" stops clang from printing the edits.
  const std::string edits = std::string{earlier != nullptr && *earlier != '\0' ? earlier : "#"} +
                            " ^--end-no-unused-arguments ^-fpass-plugin=" + loaded->l_name +
                            " ^-Xclang ^--start-no-unused-arguments";
  return setenv("CCC_OVERRIDE_OPTIONS", edits.c_str(), 1) == 0;
}

} // namespace phasetrace::hooks::pass_plugin
