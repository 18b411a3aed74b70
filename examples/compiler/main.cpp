// tinyc [-O0] INPUT.tiny OUTPUT.c. It is linked with phasetrace::autostart, so `phasetrace run` records its
// phases.
#include "compiler.hpp"

#include <phasetrace/phase.hpp>

#include <fstream>
#include <iostream>
#include <iterator>

namespace {

std::string read_source(const std::string& path) {
  std::ifstream file{path};
  if (!file)
    throw std::runtime_error{"cannot be read"};
  const std::string source{std::istreambuf_iterator<char>{file}, {}};
  const std::string_view byte_order_mark = "\xEF\xBB\xBF";
  return source.substr(source.rfind(byte_order_mark, 0) == 0 ? byte_order_mark.size() : 0);
}

void compile(const std::string& input, const std::string& output, bool optimises) {
  const std::string source = read_source(input);
  PHASETRACE_PHASE("compile", input, source.size());
  tinyc::program functions = tinyc::parse(source);
  tinyc::check(functions);
  if (optimises)
    functions = tinyc::optimise(functions, 2);
  if (!(std::ofstream{output} << tinyc::emit(functions) << std::flush))
    throw std::runtime_error{"cannot write " + output};
}

} // namespace

int main(int argc, char** argv) {
  const bool optimises = argc < 2 || std::string_view{argv[1]} != "-O0";
  if (argc != (optimises ? 3 : 4)) {
    std::cerr << "usage: tinyc [-O0] INPUT.tiny OUTPUT.c\n";
    return 2;
  }
  try {
    compile(argv[argc - 2], argv[argc - 1], optimises);
  } catch (const std::exception& error) {
    std::cerr << argv[argc - 2] << ": " << error.what() << '\n';
    return 1;
  }
}
