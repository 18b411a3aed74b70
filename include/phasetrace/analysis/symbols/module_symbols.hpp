// Resolving the sampled addresses of one module to function names, files and lines.
#pragma once

#include <phasetrace/analysis/symbols/demangle.hpp>
#include <phasetrace/analysis/symbols/module_files.hpp>
#include <phasetrace/support/parse.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct code_location {
  /// Mangled.
  std::string function;
  std::string file = {};
  std::uint32_t line = 0;
};

/// The function that contains an address, followed by the functions inlined at that address, outermost first.
using inline_chain = std::vector<code_location>;

/// Returns a chain for each address, or an empty vector if it cannot. `path` is a file with debug
/// information. The function may append to `warnings`.
using line_finder = std::function<std::vector<inline_chain>(const std::string& path,
                                                            const std::vector<std::uint64_t>& addresses,
                                                            std::vector<std::string>& warnings)>;

/// Why frames have no names.
struct naming_problems {
  /// Warnings about files that are missing or come from a different build.
  std::vector<std::string> warnings;
  /// Maps each reason for a missing name to the names of the modules that it applies to.
  std::map<std::string_view, std::set<std::string>> unnamed;
};

class module_symbols {
public:
  module_symbols(const module_identity& recorded, const symbol_store& store, naming_problems& problems)
      : recorded_{recorded}, problems_{problems}, files_{recorded, store} {
    for (elf_file& each : files_.found)
      each.load_functions();
    if (recorded.has_file() && files_.found.empty())
      problems.warnings.push_back(recorded.path +
                                  (os::facts_about(recorded.path).kind == os::file_kind::regular
                                       ? " was rebuilt after it was sampled"
                                       : " cannot be read") +
                                  ", so its functions have no names; --symbols takes a folder with a copy");
    else if (!files_.stale_debug_path.empty() && first_with(&elf_file::has_all_symbols) == nullptr)
      problems.warnings.push_back(files_.stale_debug_path + " is of another build than " + recorded.path +
                                  ", so its names are not used");
  }

  /// Returns a non-empty chain for each address. `find_lines` may be null.
  std::vector<inline_chain> resolve(const std::vector<std::uint64_t>& addresses,
                                    const line_finder& find_lines) {
    std::vector<inline_chain> chains;
    if (const elf_file* with_lines = first_with(&elf_file::has_lines); with_lines != nullptr && find_lines)
      chains = find_lines(with_lines->path(), addresses, problems_.warnings);
    chains.resize(addresses.size());
    for (std::size_t at = 0; at < addresses.size(); ++at) {
      chains[at].resize(std::max<std::size_t>(chains[at].size(), 1));
      chains[at][0].function = name_at(addresses[at]);
    }
    return chains;
  }

private:
  template <class Test>
  const elf_file* first_with(Test has) const {
    const auto found = std::find_if(files_.found.begin(), files_.found.end(), std::mem_fn(has));
    return found != files_.found.end() ? &*found : nullptr;
  }

  std::string name_at(std::uint64_t address) {
    const std::string module{file_name_of(recorded_.path)};
    bool is_in_plt = false;
    for (elf_file& each : files_.found) {
      const std::optional<std::string> target = each.plt_target_at(address);
      if (target && !target->empty())
        return readable_name(*target) + "@plt";
      is_in_plt |= target.has_value();
    }
    if (is_in_plt)
      return module + "@plt";
    std::uint64_t start = address;
    for (auto each = files_.found.rbegin(); each != files_.found.rend(); ++each) {
      if (const std::string_view symbol = each->symbol_at(address); !symbol.empty())
        return std::string{symbol.substr(0, symbol.find('@'))};
      start = std::min(start, each->function_start(address));
    }
    if (!files_.found.empty() || !recorded_.has_file())
      problems_.unnamed[reason_for_no_name()].insert(module);
    return files_.found.empty() ? '[' + module + ']' : fmt::format("{}+0x{:x}", module, start);
  }

  std::string_view reason_for_no_name() const {
    return !recorded_.has_file() ? "the kernel supplies that code, with no file"
           : first_with(&elf_file::has_all_symbols) != nullptr
               ? "no symbol covers that code"
               : "stripped, with no debug file (see --symbols)";
  }

  const module_identity& recorded_;
  naming_problems& problems_;
  module_files files_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
