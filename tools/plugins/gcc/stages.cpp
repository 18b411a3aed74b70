// The entry of the hook for GCC, and the outermost phases:
//
//   ExecuteCompiler
//     Setup
//     Frontend
//       ParseFile, or Preprocess for -E
//       DeferredWork
//     Backend
#include "back_end.hpp"
#include "front_end.hpp"
#include "header_phases.hpp"

namespace phasetrace::hooks { namespace {

class stages {
public:
  void begin() noexcept {
    compile_.restart(compile_names::compile);
    half_.restart("Setup");
  }

  void set_source(const char* name) noexcept {
    const kept_errno kept;
    try {
      source_files files;
      const source_file& source = files.find(name);
      compile_.set_subject(source.path);
      compile_.add(compile_names::source_bytes, source.bytes);
    } catch (const std::bad_alloc&) {
      compile_.set_subject(name);
    }
  }

  void set_name(const char* name) noexcept { compile_.set_subject(name); }

  /// Only the first call does anything.
  void begin_front_end() noexcept {
    if (std::exchange(has_begun_front_end_, true))
      return;
    half_.restart(compile_names::front_end);
    step_.restart(flag_preprocess_only ? "Preprocess" : "ParseFile");
  }

  void begin_deferred_work() noexcept {
    finish_parsing();
    step_.restart("DeferredWork");
  }

  void begin_back_end() noexcept {
    end_half();
    half_.restart(compile_names::back_end);
  }

  void end() noexcept {
    end_half();
    compile_.end();
  }

  void note_event(int event, void* data) noexcept {
    if (event == PLUGIN_PASS_EXECUTION)
      note_pass(*static_cast<const opt_pass*>(data));
    else if (event == PLUGIN_GGC_START)
      collection_.restart("CollectGarbage");
    else if (event == PLUGIN_GGC_END)
      collection_.end();
    else if (has_begun_front_end_)
      note_front_end_event(event, data);
  }

private:
  void end_half() noexcept {
    finish_parsing();
    step_.end();
    half_.end();
  }

  movable_phase compile_, half_, step_, collection_;
  bool has_begun_front_end_ = false;
};

void follow_preprocessor() noexcept {
  static const auto original = cpp_get_callbacks(parse_in)->file_change;
  cpp_get_callbacks(parse_in)->file_change = [](cpp_reader* reader, const line_map_ordinary* change) {
    if (flag_preprocess_only)
      lasting<stages>.begin_front_end();
    // Note the change before calling GCC's own callback, which may enter the next file of `-include`.
    if (change != nullptr)
      lasting<header_phases>.note_file_change(*change);
    original(reader, change);
  };
}

/// Whether the user passed `-fplugin`. It starts as true, because until the options are read, only a real
/// plugin can have turned events on.
bool has_real_plugins = true;

/// The hook intercepts plugin events without registering as a plugin, because GCC would name a plugin in the
/// output of `-v`, `-ftime-report` and an internal error.
void watch_events(detail::os::redirections& planned) noexcept {
  using invoke = int(int, void*);
  static invoke* const original =
      planned.replace<invoke>(invoke_plugin_callbacks_full, [](int event, void* data) {
        lasting<stages>.note_event(event, data);
        return has_real_plugins ? original(event, data) : PLUGEVT_NO_CALLBACK;
      });
}

/// GCC calls these two functions through `lang_hooks`, so replacing the pointers is enough, and no code is
/// patched.
void watch_language() noexcept {
  static const struct lang_hooks original = lang_hooks;
  lang_hooks.post_options = [](const char** main_file) {
    has_real_plugins = std::exchange(flag_plugin_added, true);
    const bool has_no_back_end = original.post_options(main_file);
    if (is_lto1()) {
      // lto1's inputs are temporary files, whose names differ from build to build.
      lasting<stages>.set_name(dump_base_name != nullptr ? dump_base_name : "lto1");
    } else if (*main_file != nullptr) {
      lasting<stages>.set_source(*main_file);
      follow_preprocessor();
    }
    return has_no_back_end;
  };
  lang_hooks.parse_file = [] {
    if (is_lto1()) {
      lasting<stages>.begin_back_end();
      return original.parse_file();
    }
    lasting<stages>.begin_front_end();
    original.parse_file();
    if (!flag_syntax_only)
      lasting<stages>.begin_back_end();
  };
}

void watch_stages(detail::os::redirections& planned) noexcept {
  struct whole_compile {
    ~whole_compile() { lasting<stages>.end(); }
  };
  planned.surround(&toplev::main, [](auto...) { return whole_compile{}; });
  if (!is_lto1())
    planned.surround(c_parse_final_cleanups, [] {
      lasting<stages>.begin_deferred_work();
      return nullptr;
    });
}

}} // namespace phasetrace::hooks

extern "C" __attribute__((visibility("default"))) void phasetrace_start_hook(char** /*arguments*/) noexcept {
  using namespace phasetrace::hooks;
  phasetrace::detail::os::redirections planned;
  watch_stages(planned);
  watch_events(planned);
  watch_back_end(planned);
  if (!is_lto1())
    watch_front_end(planned);
  if (const char* failure = planned.apply())
    return warn_through_launcher(phasetrace::detail::path_text{"GCC was not profiled: ", failure}.c_str());
  watch_language();
  if (start_recording())
    lasting<stages>.begin();
}
