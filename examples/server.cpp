// A language server that keeps the profile of a request only if it was slow: example-server FOLDER.
#include <phasetrace/phase.hpp>
#include <phasetrace/request_profile.hpp>

#include <iostream>
#include <thread>

using namespace std::chrono_literals;

namespace {

void hover(const std::string& file) {
  PHASETRACE_PHASE("hover", file);
  PHASETRACE_PHASE("resolve");
  if (file == "huge.lua")
    std::this_thread::sleep_for(250ms);
}

} // namespace

int main(int argc, char** argv) {
  std::thread indexer{[] {
    PHASETRACE_PHASE("index", "other.lua");
    std::this_thread::sleep_for(100ms);
  }};
  for (const char* file : {"a.lua", "huge.lua", "b.lua"}) {
    phasetrace::request_profile request;
    hover(file);
    if (request.elapsed() < 200ms)
      continue;
    const phasetrace::result<std::string> saved = request.save(argc > 1 ? argv[1] : "slow");
    std::cout << (saved ? *saved : saved.error()) << '\n';
  }
  indexer.join();
}
