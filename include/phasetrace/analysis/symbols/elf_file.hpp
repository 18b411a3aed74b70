// Reading the build id and the functions of an executable or shared library. The file may be damaged.
#pragma once

#include <phasetrace/analysis/symbols/elf_layout.hpp>
#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/elf_notes.hpp>
#include <phasetrace/support/elf_segment.hpp>
#include <phasetrace/support/hash.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/unwind_index.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A file that cannot be read as 64-bit ELF has no id, no symbols and no lines.
class elf_file {
public:
  struct debug_link {
    std::string name;
    std::uint32_t checksum = 0;
  };

  explicit elf_file(const std::string& path) : path_{path} {
    if (os::facts_about(path).kind != os::file_kind::regular) // Opening a device may do something.
      return;
    file_ = os::file::open_to_read(path);
    facts_ = file_.facts();
    const std::vector<elf::file_header> header = read_array<elf::file_header>(0, 1);
    if (header.empty() || std::string_view{header[0].identity, elf::magic.size()} != elf::magic)
      return;
    segments_ = read_array<elf_segment>(header[0].segments_offset, header[0].segment_count);
    sections_ = read_array<elf::section>(header[0].sections_offset, header[0].section_count);
    section_names_ = read_section(header[0].names_section);
  }

  const std::string& path() const noexcept { return path_; }
  const os::file_facts& facts() const noexcept { return facts_; }
  /// True for a program, a shared library or a debug file, and false for an object file.
  bool is_linked() const noexcept { return !segments_.empty(); }

  std::string build_id() const {
    constexpr std::uint64_t longest_notes = 65536;
    for (const elf_segment& each : segments_) {
      const std::string notes = each.type == elf_segment::note_type
                                    ? read(each.offset, std::min(each.file_size, longest_notes))
                                    : "";
      if (const std::string_view id = build_id_in(notes); !id.empty())
        return std::string{id};
    }
    return {};
  }

  bool has_lines() const noexcept { return has_bytes_in(".debug_line") || has_bytes_in(".zdebug_line"); }
  bool has_all_symbols() const noexcept { return has_bytes_in(".symtab"); }

  /// Returns the contents of .gnu_debuglink. The name is empty if the file has no debug link.
  debug_link link_to_debug_file() const {
    const std::string bytes = read_section(section_named(".gnu_debuglink"));
    if (bytes.size() < 8)
      return {};
    return {std::string{text_at(bytes, 0)}, load_bytes<std::uint32_t>(bytes.data() + bytes.size() - 4)};
  }

  /// Returns the CRC-32 of the whole file, which is the checksum that a debug link stores.
  std::uint32_t checksum() const {
    std::uint32_t table[256], sum = UINT32_MAX;
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      table[byte] = byte;
      for (int bit = 0; bit < 8; ++bit)
        table[byte] = table[byte] >> 1U ^ (table[byte] % 2 != 0 ? 0xEDB88320U : 0);
    }
    constexpr std::uint64_t block = 65536;
    for (std::uint64_t at = 0; at < facts_.size; at += block)
      for (const char byte : read(at, std::min(block, facts_.size - at)))
        sum = sum >> 8U ^ table[(sum ^ static_cast<unsigned char>(byte)) & 0xFFU];
    return ~sum;
  }

  /// Loads the symbol table and the unwind index. Call this before `symbol_at` or `function_start`.
  void load_functions() {
    for (const elf_segment& each : segments_) {
      if (each.type == elf_segment::unwind_index_type && index_.empty()) {
        index_ = read(each.offset, each.file_size);
        index_address_ = each.address;
      }
    }
    if (!load_symbols(elf::section::symbols_type))
      load_symbols(elf::section::dynamic_symbols_type);
  }

  /// Returns the name of the function symbol that covers `address`, or "" if there is none.
  std::string_view symbol_at(std::uint64_t address) const noexcept {
    const auto after =
        std::upper_bound(symbols_.begin(), symbols_.end(), address,
                         [](std::uint64_t wanted, const elf::symbol& each) { return wanted < each.address; });
    if (after == symbols_.begin())
      return {};
    const elf::symbol& found = after[-1];
    // Hand-written functions often have no size. Such a function ends at the end of its section, or where the
    // next function begins.
    const bool covers = found.size != 0 ? address - found.address < found.size
                                        : found.section_number < sections_.size() &&
                                              sections_[found.section_number].holds(address) &&
                                              function_start(address) <= found.address;
    return covers ? text_at(symbol_names_, found.name) : std::string_view{};
  }

  /// Returns nullopt unless `address` is in the PLT, through which a module calls other modules. Otherwise
  /// returns the symbol that the PLT entry calls, or "" if that symbol is unknown.
  std::optional<std::string> plt_target_at(std::uint64_t address) {
    const auto table = std::find_if(sections_.begin(), sections_.end(), [&](const elf::section& each) {
      const std::string_view name = each.holds(address) ? text_at(section_names_, each.name) : "";
      return name == ".plt" || name == ".iplt" || starts_with(name, ".plt.");
    });
    if (table == sections_.end())
      return std::nullopt;
    if (slots_.empty())
      load_slots();
    // Each entry has an instruction `jmp *SLOT(%rip)`, and the loader fills in that slot.
    const std::uint64_t size = table->entry_size == 8 ? 8 : 16,
                        start = (address - table->address) / size * size;
    const std::string entry =
        table->type != elf::section::no_bytes_type ? read(table->offset + start, size) : "";
    const std::size_t jump = entry.find("\xFF\x25");
    if (jump == std::string::npos || jump + 6 > entry.size())
      return "";
    const auto distance = static_cast<std::uint64_t>(load_bytes<std::int32_t>(entry.data() + jump + 2));
    const auto slot = slots_.find(table->address + start + jump + 6 + distance);
    return slot != slots_.end() ? slot->second : "";
  }

  /// Returns the start of the last function at or before `address` in the unwind index, or `address` itself
  /// if there is none.
  std::uint64_t function_start(std::uint64_t address) const noexcept {
    const std::uint64_t start = unwind_index{index_, index_address_}.function_before(address).start;
    return start != 0 ? start : address;
  }

private:
  static std::string_view text_at(const std::string& texts, std::size_t offset) noexcept {
    return offset < texts.size() ? texts.c_str() + offset : "";
  }

  /// Returns the section's index, or `sections_.size()` if no section has this name.
  std::size_t section_named(std::string_view name) const noexcept {
    const auto is_it = [&](const elf::section& each) { return text_at(section_names_, each.name) == name; };
    return static_cast<std::size_t>(std::find_if(sections_.begin(), sections_.end(), is_it) -
                                    sections_.begin());
  }

  bool has_bytes_in(std::string_view name) const noexcept {
    const std::size_t found = section_named(name);
    return found < sections_.size() && sections_[found].type != elf::section::no_bytes_type;
  }

  /// Returns "" unless the whole range is inside the file.
  std::string read(std::uint64_t offset, std::uint64_t size) const {
    std::string bytes(offset <= facts_.size && size <= facts_.size - offset ? size : 0, '\0');
    bytes.resize(file_.read_at(offset, bytes.data(), bytes.size()));
    return bytes;
  }

  template <class Item>
  std::vector<Item> read_array(std::uint64_t offset, std::uint64_t count) const {
    const std::string bytes = read(offset, count * sizeof(Item));
    std::vector<Item> items(bytes.size() / sizeof(Item));
    for (std::size_t at = 0; at < items.size(); ++at)
      items[at] = load_bytes<Item>(bytes.data() + at * sizeof(Item));
    return items;
  }

  std::string read_section(std::size_t number) const {
    return number < sections_.size() ? read(sections_[number].offset, sections_[number].size) : std::string{};
  }

  template <class Item>
  std::vector<Item> read_table(const elf::section& table) const {
    return read_array<Item>(table.offset, table.size / sizeof(Item));
  }

  void load_slots() {
    const std::size_t number = section_named(".dynsym");
    if (number == sections_.size())
      return;
    const std::vector<elf::symbol> symbols = read_table<elf::symbol>(sections_[number]);
    const std::string names = read_section(sections_[number].link);
    constexpr std::uint32_t data_slot = 6, jump_slot = 7;
    for (const elf::section& table : sections_)
      if (table.type == elf::section::relocations_type && table.link == number)
        for (const elf::relocation& each : read_table<elf::relocation>(table))
          if ((each.type == data_slot || each.type == jump_slot) && each.symbol < symbols.size())
            slots_[each.address] = text_at(names, symbols[each.symbol].name);
  }

  bool load_symbols(std::uint32_t type) {
    const auto table = std::find_if(sections_.begin(), sections_.end(),
                                    [type](const elf::section& each) { return each.type == type; });
    if (table == sections_.end())
      return false;
    symbol_names_ = read_section(table->link);
    for (const elf::symbol& each : read_table<elf::symbol>(*table))
      if (each.is_defined_function())
        symbols_.push_back(each);
    // If a function has several names, the plainest sorts last, where `symbol_at` finds it: `malloc`, not
    // `__libc_malloc`.
    const auto plainness = [this](const elf::symbol& each) {
      const std::string_view name = text_at(symbol_names_, each.name);
      return std::tuple{each.size != 0, !each.is_local(), ~name.find_first_not_of('_'), ~name.size(), name};
    };
    std::sort(symbols_.begin(), symbols_.end(), [&](const elf::symbol& a, const elf::symbol& b) {
      return a.address != b.address ? a.address < b.address : plainness(a) < plainness(b);
    });
    return !symbols_.empty();
  }

  std::string path_;
  os::file file_;
  os::file_facts facts_;
  std::vector<elf_segment> segments_;
  std::vector<elf::section> sections_;
  std::string section_names_, symbol_names_, index_;
  std::uint64_t index_address_ = 0;
  std::vector<elf::symbol> symbols_;
  /// Maps the address of each slot in the global offset table to its symbol's name.
  std::map<std::uint64_t, std::string> slots_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
