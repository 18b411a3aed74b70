// What `phasetrace run --hook llvm` puts into every clang of a build, whatever its version.
//
// A plugin built for one LLVM crashes another, and clang refuses to compile if a plugin answers with the
// wrong interface version. So this one uses nothing of LLVM. It finds out which LLVM it is in, and hands over
// to the plugin for that version if there is one beside it. Otherwise it answers as a plugin that does
// nothing.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <link.h>
#include <string>
#include <string_view>

/// LLVM's PassPluginLibraryInfo.
struct plugin_info {
  std::uint32_t interface_version;
  const char* name;
  const char* version;
  void (*register_callbacks)(void*);
};

/// From LLVM 22 it has one more member. The caller provides the room for the result, so it is written only
/// then.
struct longer_plugin_info {
  plugin_info common;
  void* before_code_generation;
};

namespace {

constexpr unsigned first_with_longer_info = 22;

/// 0 if it cannot be told.
unsigned host_llvm_version() {
  using get_version = void (*)(unsigned*, unsigned*, unsigned*);
  unsigned major = 0, minor = 0, patch = 0;
  // From LLVM 16. Before that, the library's name says it: libLLVM-14.so.1.
  if (const auto ask = reinterpret_cast<get_version>(dlsym(RTLD_DEFAULT, "LLVMGetVersion"))) {
    ask(&major, &minor, &patch);
    return major;
  }
  dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t, void* found) {
        const std::string_view path = loaded->dlpi_name;
        const std::size_t name = path.rfind("/libLLVM");
        const std::size_t digits = path.find_first_of("0123456789", name);
        if (digits != std::string_view::npos)
          *static_cast<unsigned*>(found) =
              static_cast<unsigned>(std::strtoul(path.data() + digits, nullptr, 10));
        return digits != std::string_view::npos ? 1 : 0;
      },
      &major);
  return major;
}

std::string own_folder() {
  Dl_info own{};
  char path[4096];
  if (dladdr(reinterpret_cast<void*>(&own_folder), &own) == 0 || realpath(own.dli_fname, path) == nullptr)
    return {};
  const std::string_view whole = path;
  return std::string{whole.substr(0, whole.rfind('/'))};
}

/// Under the launcher, into its log: it warns once at the end, and a build that checks stderr is undisturbed.
void warn(const std::string& message) {
  const char* log_path = secure_getenv("PHASETRACE_HOOK_LOG");
  if (log_path == nullptr) {
    std::fprintf(stderr, "phasetrace: warning: %s\n", message.c_str());
  } else if (std::FILE* log = std::fopen(log_path, "ae")) {
    std::fprintf(log, "%s\n", message.c_str());
    std::fclose(log);
  }
}

/// The real plugin's entry point, or null.
void* load_plugin(unsigned llvm_version) {
  if (llvm_version == 0) {
    warn("a clang whose LLVM version cannot be told was not profiled");
    return nullptr;
  }
  const std::string version = std::to_string(llvm_version);
  const std::string path = own_folder() + "/phasetrace-llvm-" + version + ".so";
  if (void* plugin = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL))
    return dlsym(plugin, "llvmGetPassPluginInfo");
  warn("clang " + version + " was not profiled: there is no usable plugin for LLVM " + version + " (" +
       dlerror() + "); build one with -DPHASETRACE_LLVM_CONFIG=llvm-config-" + version);
  return nullptr;
}

template <class Info>
Info answer(unsigned llvm_version, Info idle) {
  const auto entry = reinterpret_cast<Info (*)()>(load_plugin(llvm_version));
  return entry != nullptr ? entry() : idle;
}

plugin_info idle_plugin(std::uint32_t interface_version) {
  return {interface_version, "phasetrace", "1", [](void*) {}};
}

} // namespace

/// Its constructor writes only as much as the host expects.
union either_info {
  explicit either_info(unsigned llvm_version) {
    if (llvm_version < first_with_longer_info)
      shorter = answer(llvm_version, idle_plugin(1));
    else
      longer = answer(llvm_version, longer_plugin_info{idle_plugin(2), nullptr});
  }
  /// So that the result is built in the caller's room, and never copied there whole.
  either_info(const either_info&) = delete;

  plugin_info shorter;
  longer_plugin_info longer;
};

either_info get_plugin_info() __asm__("llvmGetPassPluginInfo");
either_info get_plugin_info() { return either_info{host_llvm_version()}; }
