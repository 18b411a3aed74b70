// Running the phasetrace command.
#pragma once

#include "catch.hpp"
#include "json.hpp"
#include "system.hpp"

namespace test {

inline const char* const command = BINARY_DIR "/bin/phasetrace";
/// A host that finishes some phases, and then ends or hangs as its argument says.
inline const char* const ending = BINARY_DIR "/tests/runtime/scenarios/scenario-ending";

inline outcome phasetrace(std::vector<std::string> arguments, const std::string& input = {}) {
  arguments.insert(arguments.begin(), command);
  return run(arguments, {}, input);
}

inline json json_from(const std::string& subcommand, const std::string& path) {
  const outcome ended = phasetrace({subcommand, path, "--json"});
  INFO(ended.err);
  REQUIRE(ended.status == 0);
  return json::parse(ended.out);
}

} // namespace test
