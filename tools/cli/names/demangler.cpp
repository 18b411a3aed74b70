#include "demangler.hpp"

#include "launch/os/line_filter.hpp"

#include <phasetrace/analysis/symbols/demangle.hpp>
#include <phasetrace/analysis/symbols/short_name.hpp>

#include <fmt/format.h>

#ifdef PHASETRACE_DETAIL_LLVM_DEMANGLER
#include <llvm/Config/llvm-config.h>
#include <llvm/Demangle/Demangle.h>
#endif

#include <map>
#include <mutex>
#include <utility>

namespace phasetrace::cli {
namespace {

using detail::starts_with;

/// The demanglers recurse, at worst once for each byte.
constexpr std::size_t longest_symbol = 32'000;

#ifdef PHASETRACE_DETAIL_LLVM_DEMANGLER
constexpr int llvm_version = LLVM_VERSION_MAJOR;

std::string by_llvm(const std::string& symbol) {
  if (symbol[0] != '?')
    return llvm::demangle(symbol);
  const auto brief = static_cast<llvm::MSDemangleFlags>( // NOLINT(*.EnumCastOutOfRange): they are flags.
      llvm::MSDF_NoAccessSpecifier | llvm::MSDF_NoCallingConvention | llvm::MSDF_NoReturnType |
      llvm::MSDF_NoMemberType);
#if LLVM_VERSION_MAJOR >= 17
  char* const made = llvm::microsoftDemangle(symbol, nullptr, nullptr, brief);
#else
  char* const made = llvm::microsoftDemangle(symbol.c_str(), nullptr, nullptr, nullptr, nullptr, brief);
#endif
  const std::unique_ptr<char, void (*)(void*)> plain{made, detail::os::deallocate};
  return plain != nullptr ? plain.get() : symbol;
}
#else
constexpr int llvm_version = 0;

std::string by_llvm(const std::string& symbol) { return symbol; }
#endif

/// Traces are parsed on several threads.
std::mutex names_mutex;
std::size_t unread_count = 0;
std::string unread_example;

/// LLVM knows little of D's symbols, and nothing of the escapes in Rust's older ones. And another process can
/// be stopped, should a C++ name be as large as it may be.
std::string by_binutils(const std::string& symbol, const std::string& format) {
  if (symbol.find_first_of("\n \t") != std::string::npos)
    return symbol;
  const std::lock_guard lock{names_mutex};
  static std::map<std::string, line_filter> filters;
  std::vector<std::string> command{"c++filt", "--no-verbose", "--format=" + format};
  return filters.try_emplace(format, std::move(command)).first->second.answer(symbol).value_or(symbol);
}

/// It has the form of a C++ symbol, whose last part is `h` and 16 digits of a hash.
bool is_older_rust(std::string_view symbol) {
  return starts_with(symbol, "_ZN") && symbol.size() > 23 && symbol.back() == 'E' &&
         symbol.substr(symbol.size() - 20, 3) == "17h";
}

/// "ns::name<...#1a2b3c4d>", of a template's symbol that is cut, huge or too new: what stands before its
/// first arguments is a symbol by itself, given a stand-in for those.
std::string outline_of(const std::string& symbol) {
  constexpr std::size_t longest_start = 512;
  for (std::size_t at = 0; (at = symbol.find('I', at + 1)) < longest_start;) {
    for (const char* stand_in : {"IiE", "IiEE", "IiEEv"}) {
      const std::string plain = detail::demangled(symbol.substr(0, at) + stand_in);
      if (const std::size_t arguments = plain.rfind("<int>"); arguments != std::string::npos)
        return plain.substr(0, arguments + 1) + detail::cut_mark(symbol) + '>';
    }
  }
  return symbol;
}

std::string by_any_demangler(std::string_view text) {
  // LLVM's IR marks a symbol that takes no prefix, and macOS has one.
  const std::string symbol{
      text.substr(text[0] == '\1' || starts_with(text, "__Z") || starts_with(text, "__R") ? 1 : 0)};
  const bool is_cpp = starts_with(symbol, "_Z");
  const bool is_msvc = starts_with(symbol, "?") && symbol.find('@') != std::string::npos;
  const bool is_rust = starts_with(symbol, "_R") && symbol.find_first_of("CMXYNI") == 2;
  const bool is_d = starts_with(symbol, "_D") && (detail::is_digit(symbol[2]) || symbol == "_Dmain");
  std::string plain = symbol;
  const auto attempt = [&](bool applies, auto demangler, auto... more) {
    if (applies && plain == symbol && symbol.size() <= longest_symbol)
      plain = demangler(symbol, more...);
  };
  attempt(is_d, by_binutils, "dlang");
  attempt(is_older_rust(symbol), by_binutils, "rust");
  // The runtime's comes first, so that the library and the command spell a name alike.
  attempt(is_cpp, detail::demangled);
  const bool may_be_huge =
      is_cpp && plain == symbol && detail::demangled_size_bound(symbol) > detail::largest_demangled_bound;
  attempt(is_msvc || is_rust || is_d || (is_cpp && !may_be_huge), by_llvm);
  attempt(is_rust || may_be_huge, by_binutils, is_rust ? "rust" : "gnu-v3");
  if (plain != symbol)
    return plain;
  plain = is_cpp ? outline_of(symbol) : plain;
  if (plain != symbol || is_msvc || is_d) {
    const std::lock_guard lock{names_mutex};
    if (unread_count++ == 0)
      unread_example = detail::utf8_prefix(plain, 60);
  }
  return plain != symbol ? plain : std::string{text};
}

} // namespace

void use_all_demanglers() { detail::symbol_demangler = by_any_demangler; }

std::string take_demangling_warning() {
  const std::lock_guard lock{names_mutex};
  if (unread_count == 0)
    return {};
  return fmt::format(
      "symbols that could not be demangled in full: {}, such as {}. They are too long, or of a form "
      "that c++filt and {} do not know",
      std::exchange(unread_count, 0), unread_example,
      llvm_version != 0 ? fmt::format("LLVM {}, which phasetrace was built with,", llvm_version)
                        : "a phasetrace that was built without LLVM");
}

} // namespace phasetrace::cli
