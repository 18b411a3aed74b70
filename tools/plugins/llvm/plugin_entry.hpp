// How the hook calls the pass plugin.
#pragma once

namespace llvm {
class PassBuilder;
}

namespace phasetrace::hooks {

/// Makes phases of the passes that the builder's pipelines will run on this thread, and keeps `*is_running`
/// true while one runs.
using follow_passes_function = void(llvm::PassBuilder& builder, bool* is_running);

inline constexpr const char* attach_plugin_name = "phasetrace_attach_plugin";
using attach_plugin_function = follow_passes_function*();

} // namespace phasetrace::hooks
