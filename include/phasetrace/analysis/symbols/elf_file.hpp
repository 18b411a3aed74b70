// The build id and the functions of an executable or shared library on disk, which may be damaged.
#pragma once

#include <phasetrace/analysis/symbols/elf_layout.hpp>
#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/elf_notes.hpp>
#include <phasetrace/support/elf_segment.hpp>
#include <phasetrace/support/hash.hpp>
#include <phasetrace/support/unwind_index.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A file that cannot be read as 64-bit ELF has no id, no symbols and no lines.
class elf_file {
public:
  explicit elf_file(const std::string& path) {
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

  const os::file_facts& facts() const noexcept { return facts_; }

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

  bool has_lines() const noexcept {
    return std::any_of(sections_.begin(), sections_.end(), [this](const elf::section& each) {
      return text_at(section_names_, each.name) == ".debug_line";
    });
  }

  /// Reads what the two functions below need.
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

  /// Empty if no symbol covers the address.
  std::string_view symbol_at(std::uint64_t address) const noexcept {
    const auto after =
        std::upper_bound(symbols_.begin(), symbols_.end(), address,
                         [](std::uint64_t wanted, const elf::symbol& each) { return wanted < each.address; });
    if (after == symbols_.begin())
      return {};
    const elf::symbol& found = after[-1];
    // Hand-written functions often have no size.
    const bool covers =
        found.size != 0 ? address - found.address < found.size : function_start(address) <= found.address;
    return covers ? text_at(symbol_names_, found.name) : std::string_view{};
  }

  /// The address itself if that is unknown.
  std::uint64_t function_start(std::uint64_t address) const noexcept {
    const std::uint64_t start = unwind_index{index_, index_address_}.function_before(address).start;
    return start != 0 ? start : address;
  }

private:
  static std::string_view text_at(const std::string& texts, std::size_t offset) noexcept {
    return offset < texts.size() ? texts.c_str() + offset : "";
  }

  /// Empty unless the file has all of it.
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

  bool load_symbols(std::uint32_t type) {
    const auto table = std::find_if(sections_.begin(), sections_.end(),
                                    [type](const elf::section& each) { return each.type == type; });
    if (table == sections_.end())
      return false;
    symbol_names_ = read_section(table->link);
    for (const elf::symbol& each : read_array<elf::symbol>(table->offset, table->size / sizeof(elf::symbol)))
      if (each.is_defined_function())
        symbols_.push_back(each);
    // Of several names for one function, the plainest comes last and is found: `malloc`, not `__libc_malloc`.
    const auto plainness = [this](const elf::symbol& each) {
      const std::string_view name = text_at(symbol_names_, each.name);
      return std::tuple{each.size != 0, !each.is_local(), ~name.find_first_not_of('_'), ~name.size(), name};
    };
    std::sort(symbols_.begin(), symbols_.end(), [&](const elf::symbol& a, const elf::symbol& b) {
      return a.address != b.address ? a.address < b.address : plainness(a) < plainness(b);
    });
    return !symbols_.empty();
  }

  os::file file_;
  os::file_facts facts_;
  std::vector<elf_segment> segments_;
  std::vector<elf::section> sections_;
  std::string section_names_, symbol_names_, index_;
  std::uint64_t index_address_ = 0;
  std::vector<elf::symbol> symbols_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
