// From the addresses that were sampled in one module to the names, files and lines of its functions.
#pragma once

#include <phasetrace/analysis/symbols/elf_file.hpp>
#include <phasetrace/format/layout.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/result.hpp>

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A module as it was when it was sampled.
struct module_identity {
  std::string path, build_id;
  /// Of its size and age. It counts only if there is no build id.
  std::uint32_t stamp = 0;

  bool operator<(const module_identity& other) const noexcept {
    return std::tie(path, build_id, stamp) < std::tie(other.path, other.build_id, other.stamp);
  }
};

struct code_place {
  /// Mangled.
  std::string function;
  std::string file = {};
  std::uint32_t line = 0;
};

/// The function that holds an address, and then those that were inlined into it there.
using inline_chain = std::vector<code_place>;

/// Gives a chain for each address of a file that has debug information, or nothing if there is no tool for
/// that.
using line_finder = std::function<result<std::vector<inline_chain>>(
    const std::string& path, const std::vector<std::uint64_t>& addresses)>;

class module_symbols {
public:
  /// Says in `warnings` what keeps it from naming functions.
  module_symbols(const module_identity& recorded, std::vector<std::string>& warnings)
      : recorded_{recorded}, warnings_{warnings}, own_{has_file() ? recorded.path : ""}, debug_{
                                                                                             debug_path()} {
    has_debug_ = !recorded.build_id.empty() && debug_.build_id() == recorded.build_id;
    const os::file_facts& found = own_.facts();
    is_same_ = found.kind == os::file_kind::regular && own_.build_id() == recorded.build_id &&
               (!recorded.build_id.empty() || disk::stamp_of(found.size, found.changed_at) == recorded.stamp);
    if (is_same_)
      own_.load_functions();
    if (has_debug_)
      debug_.load_functions();
    if (has_file() && !is_same_ && !has_debug_)
      warnings.push_back(
          recorded.path +
          (found.kind == os::file_kind::regular ? " was rebuilt after it was sampled" : " cannot be read") +
          ", so its functions have no names");
  }

  /// A chain, never empty, for each address. `find_lines` may be empty.
  std::vector<inline_chain> resolve(const std::vector<std::uint64_t>& addresses,
                                    const line_finder& find_lines) const {
    std::vector<inline_chain> chains;
    const bool has_own_lines = is_same_ && own_.has_lines();
    if (find_lines && (has_own_lines || (has_debug_ && debug_.has_lines()))) {
      result<std::vector<inline_chain>> found =
          find_lines(has_own_lines ? recorded_.path : debug_path(), addresses);
      if (found)
        chains = std::move(*found);
      else
        warnings_.push_back("no lines for " + recorded_.path + ": " + found.error());
    }
    chains.resize(addresses.size());
    for (std::size_t at = 0; at < addresses.size(); ++at) {
      chains[at].resize(std::max<std::size_t>(chains[at].size(), 1));
      chains[at][0].function = name_at(addresses[at]);
    }
    return chains;
  }

private:
  /// False for the code that the kernel maps into each process.
  bool has_file() const noexcept { return starts_with(recorded_.path, "/"); }

  /// Where distributions install what they stripped.
  std::string debug_path() const {
    std::string digits;
    for (const char byte : recorded_.build_id)
      digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    return digits.size() > 2 ? "/usr/lib/debug/.build-id/" + digits.insert(2, "/") + ".debug" : "";
  }

  std::string name_at(std::uint64_t address) const {
    for (const elf_file* each : {&debug_, &own_})
      if (const std::string_view symbol = each->symbol_at(address); !symbol.empty())
        return std::string{symbol.substr(0, symbol.find('@'))};
    const std::string_view module = file_name_of(recorded_.path);
    return is_same_ ? fmt::format("{}+0x{:x}", module, own_.function_start(address))
                    : fmt::format("[{}]", module);
  }

  const module_identity& recorded_;
  std::vector<std::string>& warnings_;
  elf_file own_, debug_;
  bool is_same_ = false, has_debug_ = false;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
