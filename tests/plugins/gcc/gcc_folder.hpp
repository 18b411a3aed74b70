// A folder in which shell commands run the GCC that the hook was built for, as $CXX and as $CC.
#pragma once

#include "support/command.hpp"
#include "support/profiles.hpp"

#include <filesystem>

namespace test {

class gcc_folder : public temporary_folder {
public:
  void write(const std::string& name, const std::string& text) const { write_file(*this / name, text); }
  /// As the hook names a file here.
  std::string real(const std::string& name) const { return std::filesystem::canonical(*this / name); }

  std::vector<std::string> hooked_command(const std::string& script) const {
    std::filesystem::remove_all(*this / "prof");
    return shell({command, "run", "-o", "prof", "--hook", "gcc", "--"}, script);
  }

  outcome plain(const std::string& script) const { return run(shell({}, script)); }
  outcome hooked(const std::string& script) const { return run(hooked_command(script)); }

  /// What the last hooked command recorded.
  phasetrace::profile recorded() const { return read(*this / "prof"); }

  /// The script must succeed, and nothing may be dropped.
  phasetrace::profile profile_of(const std::string& script) const {
    const outcome ended = hooked(script);
    INFO(ended.err);
    REQUIRE(ended.status == 0);
    phasetrace::profile all = recorded();
    CHECK(all.dropped.empty());
    return all;
  }

  /// Builds plugin.so, a real plugin, which runs the C `statements` at each such event. They see its `data`.
  void build_plugin(const std::string& event, const std::string& statements) const {
    write("plugin.c", R"(
#include <signal.h>
#include <stdio.h>
#include <string.h>
#define DEFEVENT(name) name,
enum {
#include <plugin.def>
};
int plugin_is_GPL_compatible;
void register_callback(const char*, int, void (*)(void*, void*), void*);
static void react(void* data, void* unused) {)" +
                          statements + R"(}
int plugin_init(void* arguments, void* version) { register_callback("plugin", )" +
                          event + ", react, 0); return 0; }\n");
    const outcome built =
        plain("$CC -shared -fPIC -I\"$($CC -print-file-name=plugin)/include\" plugin.c -o plugin.so");
    INFO(built.err);
    REQUIRE(built.status == 0);
  }

private:
  std::vector<std::string> shell(const std::vector<std::string>& launcher, const std::string& script) const {
    const std::string gcc = HOOKED_GCC;
    std::vector<std::string> words = {"env", "-C", path(), "CXX=" + gcc, "CC=" + gcc + " -xc", "LC_ALL=C"};
    words.insert(words.end(), launcher.begin(), launcher.end());
    words.insert(words.end(), {"sh", "-c", script});
    return words;
  }
};

} // namespace test
