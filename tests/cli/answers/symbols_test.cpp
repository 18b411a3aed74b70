// The names and stacks of samples, in libraries as ordinary toolchains link, strip and ship them.
#include "traces.hpp"

using test::json;

namespace {

/// The host loads libbusy.so, whose time goes to calls of a trivial function in another library.
struct sampled_library {
  test::temporary_folder folder;

  void build(const std::string& flags, const std::string& afterwards = "true") const {
    test::write_file(folder / "tiny.c", "int tiny(int x) { return x + 1; }\n");
    test::write_file(folder / "busy.c", "int tiny(int);\n"
                                        "__attribute__((noinline)) static int hidden(int s) {\n"
                                        "  for (int i = 0; i < 1000000; ++i) s = tiny(s);\n  return s;\n}\n"
                                        "int busy(int s) { return hidden(s) + 1; }\n");
    in_shell("gcc -O2 -shared -fPIC tiny.c -o libtiny.so && gcc -O2 -g -shared -fPIC busy.c -o libbusy.so " +
             flags + " -L. -ltiny '-Wl,-rpath,$ORIGIN' && " + afterwards +
             " && LIBRARY=$PWD/libbusy.so phasetrace run -o prof --sample -- '" SAMPLED_HOST "' library 150");
  }

  test::outcome in_shell(const std::string& script) const {
    test::outcome ended = test::shell_in(folder, script);
    INFO(ended.err);
    REQUIRE(ended.status == 0);
    return ended;
  }

  json report(const std::string& before = {}, const std::string& options = {}) const {
    return json::parse(in_shell(before + " phasetrace report prof --json " + options).out);
  }

  static bool names_hidden(const json& report) {
    const std::vector<json>& rows = report["functions"].items;
    return std::any_of(rows.begin(), rows.end(),
                       [](const json& row) { return row["name"].text == "hidden"; });
  }

  static std::string joined(const json& texts) {
    std::string all;
    for (const json& each : texts.items)
      all += each.text + '\n';
    return all;
  }
};

const std::string strip_to_debug_file = "objcopy --only-keep-debug libbusy.so busy.dbg && objcopy "
                                        "--strip-all --add-gnu-debuglink=busy.dbg libbusy.so";

} // namespace

TEST_CASE_METHOD(sampled_library, "a sample in the PLT has its name and its stack, whatever the linker") {
  const std::string flags =
      GENERATE("-fuse-ld=bfd", "-fuse-ld=bfd -fcf-protection -Wl,-z,ibtplt", "-fuse-ld=gold",
               "-B/usr/lib/llvm-14/bin -fuse-ld=lld",
               "-B/usr/lib/llvm-14/bin -fuse-ld=lld -fcf-protection -Wl,-z,force-ibt", "-fuse-ld=mold");
  INFO(flags);
  if (flags == "-fuse-ld=mold" && !test::has_program("mold"))
    return test::note_skipped("mold is not installed");
  build(flags);
  const json all = report();
  const json& stub = all["functions"].with("name", "tiny@plt");
  CHECK(stub["self_samples"].integer > 0);
  std::int64_t inside = 0;
  for (const char* name : {"hidden", "tiny@plt"})
    inside += all["functions"].with("name", name)["self_samples"].integer;
  CHECK(all["functions"].with("name", "busy")["total_samples"].integer >= inside);
  CHECK(all["sampling"].at(0)["truncated"].integer == 0);
}

TEST_CASE_METHOD(sampled_library,
                 "a debug file is found by its link or in a folder, if it is of the same build") {
  const std::string flags = GENERATE("-Wl,--build-id", "-Wl,--build-id=none");
  INFO(flags);
  build(flags, strip_to_debug_file);
  CHECK(report()["functions"].with("name", "hidden")["line"].integer == 3);
  CHECK(names_hidden(report("mkdir .debug; mv busy.dbg .debug;")));

  const json stripped = report("mkdir -p store/x; mv .debug/busy.dbg store/x;");
  CHECK_FALSE(names_hidden(stripped));
  CHECK_CONTAINS(joined(stripped["unnamed_frames"]), "libbusy.so");
  CHECK_CONTAINS(joined(stripped["unnamed_frames"]), ": stripped, with no debug file");
  CHECK(names_hidden(report("", "--symbols store")));

  const json stale = report("cp libtiny.so busy.dbg;");
  CHECK_FALSE(names_hidden(stale));
  CHECK_CONTAINS(joined(stale["warnings"]), "busy.dbg is of another build");

  CHECK_CONTAINS(joined(report("mv libbusy.so store;")["warnings"]), "libbusy.so cannot be read");
  const json moved = report("", "--symbols store");
  CHECK((names_hidden(moved) && moved["warnings"].items.empty()));
  CHECK_CONTAINS(test::shell_in(folder, "phasetrace report prof --symbols nowhere").err,
                 "nowhere: there is no such folder");
}

TEST_CASE_METHOD(sampled_library, "if one symbolizer cannot read the debug sections, the other does") {
  build("", "objcopy --compress-debug-sections=zstd libbusy.so");
  const json all = report("PATH=/usr/lib/llvm-14/bin:$PATH");
  CHECK(all["functions"].with("name", "hidden")["line"].integer == 3);
  CHECK_CONTAINS(joined(all["warnings"]),
                 "llvm-addr2line cannot read the debug sections of " + folder / "libbusy.so");
}

TEST_CASE_METHOD(sampled_library, "sampled functions are demangled, whole, and added up by family") {
  build("", "objcopy --redefine-sym hidden=_Z4foldIiEvv.part.0.cold libbusy.so");
  const json all = report("", "--view samples");
  const std::int64_t total = all["functions"].with("name", "void fold<int>()")["total_samples"].integer;
  CHECK(all["views"]["samples"]["tables"]
            .at(2)["rows"]
            .with("name", "void fold<$>()")["values"]["total"]
            .integer == total);
}
