// The `llvm` hook, which the stub loads into clang, lld, opt and llc before `main`. It includes no header of
// LLVM, so one build serves every version that it knows. It leaves any other version untouched.
#include "pass_plugin.hpp"
#include "time_trace.hpp"

#include <cstdlib>
#include <string>
#include <string_view>

namespace phasetrace::hooks { namespace {

constexpr unsigned oldest_version = 14, newest_version = 22;

/// The major version of LLVM, or 0 if it cannot be determined.
unsigned find_llvm_version() {
  using get_version = void(unsigned*, unsigned*, unsigned*);
  unsigned major = 0, minor = 0, patch = 0;
  // `LLVMGetVersion` exists from LLVM 16. For earlier versions, read the library's name, such as
  // libLLVM-14.so.1.
  if (auto* ask = reinterpret_cast<get_version*>(dlsym(RTLD_DEFAULT, "LLVMGetVersion"))) {
    ask(&major, &minor, &patch);
    return major;
  }
  dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t, void* found) {
        const std::string_view path = loaded->dlpi_name;
        const std::size_t digits = path.find_first_of("0123456789", path.rfind("/libLLVM"));
        if (digits == std::string_view::npos)
          return 0;
        *static_cast<unsigned*>(found) = static_cast<unsigned>(std::strtoul(&path[digits], nullptr, 10));
        return 1;
      },
      &major);
  return major;
}

/// The layout of llvm::ArrayRef<const char*>.
struct word_list {
  const char* const* words;
  std::size_t size;
};

/// Clang's driver names the source after its language: `-x c++ a.cpp`.
std::string_view source_among(word_list arguments) {
  for (std::size_t at = arguments.size; at-- > 2;)
    if (std::string_view{arguments.words[at - 2]} == "-x" && arguments.words[at][0] != '-')
      return arguments.words[at];
  const std::string_view last = arguments.size != 0 ? arguments.words[arguments.size - 1] : "";
  return last.substr(0, 1) != "-" ? last : "";
}

bool read_arguments(void* invocation, word_list arguments, void* diagnostics, const char* program);

redirection create_from_arguments{
    "_ZN5clang18CompilerInvocation14CreateFromArgsERS0_N4llvm8ArrayRefIPKcEERNS_17DiagnosticsEngineES5_",
    read_arguments};

/// Each of clang's compiles starts here, after its response files have been expanded.
bool read_arguments(void* invocation, word_list arguments, void* diagnostics, const char* program) {
  time_trace::process->main_file = source_among(arguments);
  time_trace::process->is_after_compile = false;
  return create_from_arguments.call(read_arguments, invocation, arguments, diagnostics, program);
}

/// The first argument that names LLVM's assembly or bitcode, other than the output.
std::string_view module_among(char** arguments) {
  for (; arguments[0] != nullptr && arguments[1] != nullptr; ++arguments) {
    const std::string_view word = arguments[1], ending = word.substr(word.rfind('.') + 1);
    if ((ending == "ll" || ending == "bc") && word[0] != '-' && std::string_view{arguments[0]} != "-o")
      return word;
  }
  return {};
}

/// opt and llc have no time-trace scope around their whole run, so open a phase for it. `exit` destroys a
/// thread_local before it runs any other handler, so the phase ends while the recording is still open.
void begin_whole_run(char** arguments) {
  thread_local const movable_phase whole =
      time_trace::stack().begin_on_file(names::compile, module_among(arguments));
}

void start(char** arguments) {
  const std::string path = detail::resolved_path("/proc/self/exe");
  const std::string_view program = program_name(path);
  const unsigned version = pass_plugin::llvm_version = find_llvm_version();
  const auto warn = [&](const std::string& text) { warn_through_launcher((path + text).c_str()); };

  if (version == 0)
    return warn(" was not profiled: its version of LLVM cannot be told");
  if (version < oldest_version || version > newest_version)
    return warn(" was not profiled: it has LLVM " + std::to_string(version) + ", and the hook knows " +
                std::to_string(oldest_version) + " to " + std::to_string(newest_version));
  if (!time_trace::take_over())
    return warn(
        program.substr(0, 5) == "clang" && pass_plugin::add_to_command_line()
            ? " does not take LLVM's profiler from a shared library, so only its optimiser was profiled"
            : " was not profiled: it does not take LLVM's profiler from a shared library that the hook "
              "can use");
  pass_plugin::add_to_pipelines();
  redirect_imports({&create_from_arguments});
  if (program == "opt" || program == "llc")
    begin_whole_run(arguments);
}

}} // namespace phasetrace::hooks

extern "C" __attribute__((visibility("default"))) void phasetrace_start_hook(char** arguments) {
  phasetrace::hooks::start(arguments);
}
