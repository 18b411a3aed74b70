// What only Windows has: DLLs at exit, its paths and variables, and the declarations that stand for
// <windows.h>.
#include "scenario.hpp"

#include <phasetrace/export.hpp>
#include <phasetrace/metrics.hpp>
#include <phasetrace/open_phases.hpp>
#include <phasetrace/phase.hpp>
#include <phasetrace/session.hpp>

#include <algorithm>
#include <fcntl.h>
#include <io.h>
#include <thread>
#include <windows.h>

#include <psapi.h>

using test::host;

namespace {

std::string with_backslashes(std::string path) {
  std::replace(path.begin(), path.end(), '/', '\\');
  return path;
}

std::vector<std::string> arguments_of(std::string_view line) {
  std::vector<std::string> words;
  for (; !line.empty(); line.remove_prefix(line.empty() ? 0 : 1)) {
    std::string word;
    pt::detail::os::take_argument(line, words.empty(), [&word](char byte) { word += byte; });
    words.push_back(word);
  }
  return words;
}

} // namespace

TEST_CASE("our structures and constants are those of the system's headers") {
  using namespace phasetrace_detail_windows;
#define SAME_PLACE(ours, member, theirs, their_member)                                                       \
  CHECK(std::pair{sizeof(ours), offsetof(ours, member)} ==                                                   \
        std::pair{sizeof(theirs), offsetof(theirs, their_member)})
  SAME_PLACE(phasetrace_detail_region, type, MEMORY_BASIC_INFORMATION, Type);
  SAME_PLACE(large_integer, value, LARGE_INTEGER, QuadPart);
  SAME_PLACE(file_time, high, FILETIME, dwHighDateTime);
  SAME_PLACE(system_time, second, SYSTEMTIME, wSecond);
  SAME_PLACE(overlapped, offset, OVERLAPPED, Offset);
  SAME_PLACE(file_information, index_low, BY_HANDLE_FILE_INFORMATION, nFileIndexLow);
  SAME_PLACE(find_data, name, WIN32_FIND_DATAW, cFileName);
  SAME_PLACE(memory_counters, peak_working_set, PROCESS_MEMORY_COUNTERS, PeakWorkingSetSize);
  SAME_PLACE(system_information, allocation_granularity, SYSTEM_INFO, dwAllocationGranularity);
  SAME_PLACE(screen_information, left, CONSOLE_SCREEN_BUFFER_INFO, srWindow);
#define SAME(ours, theirs) CHECK(static_cast<dword>(ours) == static_cast<dword>(theirs))
  SAME(phasetrace_detail_page_readwrite, PAGE_READWRITE);
  SAME(phasetrace_detail_file_map_write, FILE_MAP_WRITE);
  SAME(phasetrace_detail_mem_commit, MEM_COMMIT);
  SAME(phasetrace_detail_mem_reserve, MEM_RESERVE);
  SAME(phasetrace_detail_mem_release, MEM_RELEASE);
  SAME(phasetrace_detail_mem_private, MEM_PRIVATE);
  SAME(phasetrace_detail_std_error_handle, STD_ERROR_HANDLE);
  SAME(std_output_handle, STD_OUTPUT_HANDLE);
  SAME(cp_utf8, CP_UTF8);
  SAME(mb_err_invalid_chars, MB_ERR_INVALID_CHARS);
  SAME(generic_read, GENERIC_READ);
  SAME(generic_write, GENERIC_WRITE);
  SAME(synchronize, SYNCHRONIZE);
  SAME(file_share_all, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE);
  SAME(create_new, CREATE_NEW);
  SAME(open_existing, OPEN_EXISTING);
  SAME(file_flag_backup_semantics, FILE_FLAG_BACKUP_SEMANTICS);
  SAME(file_flag_open_reparse_point, FILE_FLAG_OPEN_REPARSE_POINT);
  SAME(file_attribute_directory, FILE_ATTRIBUTE_DIRECTORY);
  SAME(file_attribute_reparse_point, FILE_ATTRIBUTE_REPARSE_POINT);
  SAME(file_type_disk, FILE_TYPE_DISK);
  SAME(lockfile_fail_immediately, LOCKFILE_FAIL_IMMEDIATELY);
  SAME(lockfile_exclusive_lock, LOCKFILE_EXCLUSIVE_LOCK);
  SAME(movefile_replace_existing, MOVEFILE_REPLACE_EXISTING);
  SAME(enable_virtual_terminal_processing, ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  SAME(get_module_handle_ex_flag_pin, GET_MODULE_HANDLE_EX_FLAG_PIN);
  SAME(get_module_handle_ex_flag_from_address, GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS);
  SAME(dll_thread_detach, DLL_THREAD_DETACH);
  SAME(wait_timeout, WAIT_TIMEOUT);
  SAME(error_access_denied, ERROR_ACCESS_DENIED);
  SAME(error_sharing_violation, ERROR_SHARING_VIOLATION);
  SAME(error_lock_violation, ERROR_LOCK_VIOLATION);
  SAME(error_no_more_files, ERROR_NO_MORE_FILES);
}

TEST_CASE("a command line is split as the C library splits it") {
  using words = std::vector<std::string>;
  CHECK(arguments_of(R"("C:\a b\"cc.exe x)") == words{R"(C:\a b\cc.exe)", "x"});
  CHECK(arguments_of(R"(cc a\\b c"d e"f "")") == words{"cc", R"(a\\b)", "cd ef", ""});
  CHECK(arguments_of(R"(cc a\\\"b c\\"d e")") == words{"cc", R"(a\"b)", R"(c\d e)"});
  CHECK(arguments_of(R"(cc "a""b c)") == words{"cc", R"(a"b c)"});
}

TEST_CASE_METHOD(test::scenario, "a DLL's autostart records its program, to the last static destructor") {
  run_quietly({host("with_dll"), GENERATE("plain", "stuck-listener")});
  const pt::profile all = profile();
  CHECK(test::shape(all.tree) == "DLL's static destructor*1 program*1(in DLL*1)");
  CHECK(all.processes.at(0).state == pt::process_state::finished);
  CHECK(all.processes[0].parent_pid == GetCurrentProcessId());
}

TEST_CASE_METHOD(test::scenario, "the phases of a thread that the C library does not know end with it") {
  run_quietly({host("with_dll"), "bare-threads"});
  CHECK(test::named(profile().tree, "cut short").count == 3);
  CHECK(profile().processes.at(0).open.empty());
}

TEST_CASE_METHOD(test::scenario, "a DLL that cannot find the bus says so, and follows no stray address") {
  const test::outcome ended = run({host("with_dll"), "spoiled", test::plugin("emitting-gcc")});
  CHECK(ended.status == 0);
  CHECK(test::occurrences(ended.err, "has its own bus\n") == 1);
  CHECK(test::count_of(profile(), "in DLL") == 2);
}

TEST_CASE_METHOD(test::scenario, "a folder may have either separator, and the quotes that cmd leaves") {
  const std::string plain = with_backslashes(folder / "größe/prof");
  for (const std::string& given : {plain, plain + '\\', '"' + plain + "\" ", R"(\\?\)" + plain,
                                   std::string{"~\\größe/prof"}, std::string{".\\größe\\x\\..\\prof"}})
    CHECK_EMPTY(test::run_in(folder.path(), {host("ending"), "return"},
                             {"phasetrace_dir=" + given, "USERPROFILE=" + with_backslashes(folder.path())})
                    .err);
  const pt::profile all = test::read(plain);
  CHECK(all.processes.size() == 6);
  CHECK(all.processes.at(0).working_folder == folder.path());
}

TEST_CASE("files are written under such paths too, and a path that is not UTF-8 is refused by name") {
  const test::temporary_folder folder;
  const pt::metrics_collector metrics;
  const pt::session session;
  { PHASETRACE_PHASE("parse"); }
  CHECK(metrics.write_file(with_backslashes(folder / "日本/new/cc.prom")));
  CHECK(test::read_file(folder / "日本/new/cc.prom") == metrics.text());
  for (int round = 0; round < 2; ++round)
    CHECK(pt::export_profile_to_file(session.snapshot(), "folded", with_backslashes(folder / "日本/ö.txt")));
  CHECK_CONTAINS(test::read_file(folder / "日本/ö.txt"), "parse ");
  CHECK(pt::export_profile_to_file(session.snapshot(), "folded", "NUL"));
  CHECK_CONTAINS(metrics.write_file(folder / "gr\xF6sse").error(), "The path is not UTF-8");
}

TEST_CASE("a file that the host opened to append keeps what it held, and a closed one does no harm") {
  const test::temporary_folder folder;
  const pt::session session;
  PHASETRACE_PHASE("parse");
  test::write_file(folder / "log", "the host's\n");
  const int log = _open((folder / "log").c_str(), _O_WRONLY | _O_APPEND);
  pt::print_open_phases(log);
  _write(log, "again", 5);
  _close(log);
  pt::print_open_phases(log);
  const std::string written = test::read_file(folder / "log");
  CHECK(pt::detail::starts_with(written, "the host's\n"));
  CHECK(test::occurrences(written, "parse") == 1);
  CHECK(pt::detail::ends_with(written, "\nagain"));
}

TEST_CASE("a slot that is set again at a thread's exit has another turn") {
  static pt::detail::os::thread_slot first;
  static int turns = 0;
  REQUIRE(first.create([](void* value) { first.set(++turns == 1 ? value : nullptr); }));
  std::thread{[] { first.set(&turns); }}.join();
  CHECK(turns == 2);
}

TEST_CASE_METHOD(test::scenario, "CPU time comes with a note on the clock's steps") {
  environment.emplace_back("PHASETRACE_CPU_TIME=1");
  run_quietly({host("ending"), "return"});
  CHECK(test::occurrences(test::text_report(profile()), "note: Windows counts CPU time in steps") == 1);
}

TEST_CASE_METHOD(test::scenario, "with no sampler, phases are plain and the library says so once") {
  environment.emplace_back(GENERATE("PHASETRACE_SAMPLE=1", "PHASETRACE_SAMPLE=all"));
  const test::outcome ended = run({host("profiled")});
  CHECK(ended.status == 0);
  CHECK(test::occurrences(ended.err, "warning: cannot profile: there is no sampler on Windows\n") == 1);
  CHECK(test::occurrences(ended.err, "warning") == 1);
  CHECK(test::shape(profile().tree) == "codegen*3");
}

TEST_CASE("a recorded phase takes the short way, with no fence and no system call") {
  const pt::session session;
  for (int round = 0; round < 3; ++round) {
    PHASETRACE_PHASE("work");
  }
  const auto& thread =
      *reinterpret_cast<const pt::detail::thread_state*>(pt::detail::dispatcher_if_any()->current_thread());
  CHECK(thread.route.cursor != nullptr);
  CHECK((thread.route.plain_version != 0) == pt::detail::os::counter_is_trusted());
}

TEST_CASE_METHOD(test::scenario, "a thread has the name that it was given, cut between characters") {
  const auto describe = reinterpret_cast<HRESULT (*)(HANDLE, PCWSTR)>(
      reinterpret_cast<void*>(GetProcAddress(GetModuleHandleA("kernelbase"), "SetThreadDescription")));
  describe(GetCurrentThread(), L"worker 日本語");
  CHECK(std::string{pt::detail::os::name_of_this_thread().text} == "worker 日本");
}
