// Finding the files that describe a sampled module: the binary itself, and its separate debug files.
#pragma once

#include <phasetrace/analysis/symbols/elf_file.hpp>
#include <phasetrace/format/layout.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/strings.hpp>

#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A module as it was when it was sampled.
struct module_identity {
  std::string path, build_id;
  /// A checksum of the file's size and modification time. Used only if there is no build id.
  std::uint32_t stamp = 0;

  /// False for the code that the kernel maps into each process.
  bool has_file() const noexcept { return starts_with(path, "/"); }

  bool operator<(const module_identity& other) const noexcept {
    return std::tie(path, build_id, stamp) < std::tie(other.path, other.build_id, other.stamp);
  }
};

/// The binaries and debug files in the user's folders, under any name and at any depth.
class symbol_store {
public:
  explicit symbol_store(std::vector<std::string> folders = {}) {
    while (!folders.empty()) {
      const std::string folder = std::move(folders.back());
      folders.pop_back();
      std::vector<folder_entry> entries;
      list_folder(folder, entries);
      for (const folder_entry& entry : entries) {
        const std::string path = folder + '/' + entry.name;
        if (entry.is_folder) {
          folders.push_back(path);
        } else if (const elf_file file{path}; file.is_linked()) {
          const std::string id = file.build_id();
          paths_.emplace(id.empty() ? entry.name : id, path);
        }
      }
    }
  }

  /// Returns the paths of the files with this build id, or of the files with this name and no build id.
  std::vector<std::string> find(const std::string& id_or_name) const {
    std::vector<std::string> found;
    for (auto [each, end] = paths_.equal_range(id_or_name); each != end; ++each)
      found.push_back(each->second);
    return found;
  }

private:
  std::multimap<std::string, std::string> paths_;
};

/// Searches the places that gdb searches, and the `symbol_store`. Accepts a file only if it comes from the
/// build that was sampled.
class module_files {
public:
  /// The binary comes first if it is still at its recorded path.
  std::vector<elf_file> found;
  /// A file that the binary's .gnu_debuglink names, but that comes from a different build.
  std::string stale_debug_path;

  module_files(const module_identity& recorded, const symbol_store& store) : recorded_{recorded} {
    const bool has_id = !recorded.build_id.empty();
    add_if_same(recorded.has_file() ? recorded.path : "");
    for (const std::string& path :
         store.find(has_id ? recorded.build_id : std::string{file_name_of(recorded.path)}))
      add_if_same(path);
    if (!found.empty())
      follow_debug_link(store);
    if (recorded.build_id.size() > 1) {
      std::string digits;
      for (const char byte : recorded.build_id)
        digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
      add_if_same(fmt::format("{}/.build-id/{}.debug", system_folder, digits.insert(2, "/")));
    }
  }

private:
  /// Where distributions install separate debug files.
  static constexpr const char* system_folder = "/usr/lib/debug";

  void add_if_same(const std::string& path) {
    elf_file file{path};
    const os::file_facts& facts = file.facts();
    if (facts.kind == os::file_kind::regular && file.build_id() == recorded_.build_id &&
        (!recorded_.build_id.empty() || disk::stamp_of(facts.size, facts.changed_at) == recorded_.stamp))
      found.push_back(std::move(file));
  }

  void follow_debug_link(const symbol_store& store) {
    const elf_file::debug_link link = found[0].link_to_debug_file();
    if (link.name.empty())
      return;
    std::vector<std::string> paths = store.find(link.name);
    for (const std::string& binary : {found[0].path(), resolved_path(found[0].path())}) {
      const std::string folder = binary.substr(0, binary.rfind('/') + 1);
      paths.insert(paths.end(),
                   {folder + link.name, folder + ".debug/" + link.name, system_folder + folder + link.name});
    }
    for (const std::string& path : paths) {
      elf_file file{path};
      if (!file.is_linked() || file.facts().identity == found[0].facts().identity)
        continue;
      if (!recorded_.build_id.empty() ? file.build_id() == recorded_.build_id
                                      : file.checksum() == link.checksum) {
        stale_debug_path.clear();
        return found.push_back(std::move(file));
      }
      stale_debug_path = path;
    }
  }

  const module_identity& recorded_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
