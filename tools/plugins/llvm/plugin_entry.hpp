// How the hook calls the pass plugin.
#pragma once

#include <phasetrace/integrations/llvm/pass_link.hpp>

namespace llvm {
class PassBuilder;
}

namespace phasetrace::hooks {

/// Records a phase for each pass that the builder's pipelines will run on this thread, and tells `of_hook`
/// which pass is running.
using follow_passes_function = void(llvm::PassBuilder& builder, detail::pass_link* of_hook);

inline constexpr const char* attach_plugin_name = "phasetrace_attach_plugin";
using attach_plugin_function = follow_passes_function*();

} // namespace phasetrace::hooks
