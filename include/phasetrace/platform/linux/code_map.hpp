// Finding, inside a signal handler, the module that holds an address.
//
// Modules that were loaded with the program are listed once, in advance. Other modules are found with
// `_dl_find_object`, which takes no lock. That function needs glibc 2.35; with an older glibc, the code of
// those modules counts as unknown.
#pragma once

#include <phasetrace/platform/linux/loader.hpp>
#include <phasetrace/platform/sampling.hpp>
#include <phasetrace/support/elf_notes.hpp>
#include <phasetrace/support/hash.hpp>

#include <cstring>
#include <string_view>

// Addresses come from the loader as integers.
// NOLINTBEGIN(performance-no-int-to-ptr)
namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

// The leading members of structures in <link.h>, and functions from it and <sys/auxv.h>. loader.hpp says why
// those headers are not included.

/// `link_map`.
struct loader_entry {
  std::uintptr_t bias;
  const char* path;
};
/// `r_debug`.
struct loader_state {
  static constexpr int unloading = 2;

  int version;
  const void *entries, *breakpoint;
  volatile int activity;
};
/// `dl_find_object`.
struct found_object {
  std::uint64_t flags;
  std::uintptr_t start, end;
  const loader_entry* loaded;
  std::uint64_t unused[12];
};
static int find_object(std::uintptr_t address, found_object* found) noexcept
    __attribute__((weakref("_dl_find_object")));
unsigned long auxiliary_value(unsigned long type) noexcept __asm__("getauxval");

inline code_module describe_module(const elf_module& loaded) noexcept {
  code_module made{};
  std::string_view build_id;
  made.range.start = UINTPTR_MAX;
  for (const elf_segment& each : loaded) {
    const std::uintptr_t start = loaded.base + each.address, end = start + each.memory_size;
    if (each.type == elf_segment::load_type)
      made.range = {start < made.range.start ? start : made.range.start,
                    end > made.range.end ? end : made.range.end};
    else if (each.type == elf_segment::unwind_index_type)
      made.unwind_index = start;
    else if (each.type == elf_segment::note_type && build_id.empty())
      build_id = build_id_in({reinterpret_cast<const char*>(start), each.memory_size});
  }
  made.size = sizeof(phasetrace_abi_module);
  made.path = loaded.name;
  made.build_id = {build_id.data(), build_id.size()};
  made.bias = loaded.base;
  made.key = hash_pair(hash_bytes(build_id) ^ made.range.end, hash_bytes(loaded.name) ^ made.unwind_index);
  return made;
}

/// Finds the loader's `r_debug` through the DT_DEBUG tag. The symbol `_r_debug` would not do, because a copy
/// relocation gives an executable a stale copy of it.
inline const void* find_loader_state(const elf_module& program) noexcept {
  constexpr std::uintptr_t last_tag = 0, debug_tag = 21;
  for (const elf_segment& each : program)
    if (each.type == elf_segment::dynamic_type)
      for (auto* tag = reinterpret_cast<const std::uintptr_t*>(program.base + each.address); *tag != last_tag;
           tag += 2)
        if (*tag == debug_tag)
          return reinterpret_cast<const void*>(tag[1]);
  return nullptr;
}

/// Lists modules up to the dynamic loader itself. Every module before the loader in its list was loaded with
/// the program.
inline permanent_modules::permanent_modules() noexcept {
  find_own_executable(program_);
  const auto add = [](dl_phdr_info* info, std::size_t, void* data) {
    constexpr unsigned long loader_base = 7;
    auto& self = *static_cast<permanent_modules*>(data);
    elf_module loaded = elf_module::from(info);
    if (self.count_ == 0) {
      self.loader_ = find_loader_state(loaded);
      loaded.name = self.program_.c_str();
    }
    self.modules_[self.count_++] = describe_module(loaded);
    const std::uintptr_t loader = auxiliary_value(loader_base);
    return self.count_ < std::size(self.modules_) && loader != 0 && loaded.base != loader ? 0 : 1;
  };
  dl_iterate_phdr(add, this);
}

inline const code_module* permanent_modules::find(std::uintptr_t address) const noexcept {
  for (const code_module* each = modules_; each != modules_ + count_; ++each)
    if (each->range.holds(address))
      return each;
  return nullptr;
}

inline bool permanent_modules::ask_loader(std::uintptr_t address, code_module& found) const noexcept {
  // During `dlclose`, the loader may still report a module whose memory has been unmapped or reused.
  const auto* loader = static_cast<const loader_state*>(loader_);
  found_object object{};
  if (find_object == nullptr || (loader != nullptr && loader->activity == loader_state::unloading) ||
      find_object(address, &object) != 0)
    return false;
  constexpr std::size_t first_page = 4096, segments_at = 32, segment_count_at = 56;
  const char* start = reinterpret_cast<const char*>(object.start);
  const auto offset = load_bytes<std::uint64_t>(start + segments_at);
  const auto count = load_bytes<std::uint16_t>(start + segment_count_at);
  if (std::memcmp(start, "\177ELF", 4) != 0 || offset + count * sizeof(elf_segment) > first_page)
    return false;
  found = describe_module({object.loaded->bias, object.loaded->path,
                           reinterpret_cast<const elf_segment*>(object.start + offset), count});
  return true;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
// NOLINTEND(performance-no-int-to-ptr)
