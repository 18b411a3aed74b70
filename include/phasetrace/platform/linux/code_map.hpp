// Finding, inside a signal handler, the module that holds an address.
//
// Modules that were loaded with the program are never unloaded, and are listed once. For the others the
// loader has had a lookup without locks since glibc 2.35; with an older one their code counts as unknown.
#pragma once

#include <phasetrace/abi/samples.h>
#include <phasetrace/platform/linux/native_stack.hpp>
#include <phasetrace/platform/posix/process.hpp>
#include <phasetrace/support/elf_notes.hpp>
#include <phasetrace/support/hash.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <link.h>
#include <string>
#include <sys/auxv.h>

// Addresses come from the loader as integers.
// NOLINTBEGIN(performance-no-int-to-ptr)
namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// glibc's `dl_find_object`, which older headers lack.
struct found_object {
  std::uint64_t flags;
  std::uintptr_t start, end;
  const link_map* loaded;
  std::uint64_t unused[12];
};
static int find_object(std::uintptr_t address, found_object* found) noexcept
    __attribute__((weakref("_dl_find_object")));

struct code_module : experimental::loaded_module {
  address_range range;
  /// Its .eh_frame_hdr section, or 0.
  std::uintptr_t unwind_index = 0;

  /// Signal-safe.
  static code_module describe(const char* path, std::uintptr_t bias, const ElfW(Phdr) * segments,
                              std::size_t count) noexcept {
    code_module made;
    made.path = path;
    made.bias = bias;
    made.range.start = UINTPTR_MAX;
    for (const ElfW(Phdr)* each = segments; each != segments + count; ++each) {
      const std::uintptr_t start = bias + each->p_vaddr;
      if (each->p_type == PT_LOAD)
        made.range = {std::min(made.range.start, start), std::max(made.range.end, start + each->p_memsz)};
      else if (each->p_type == PT_GNU_EH_FRAME)
        made.unwind_index = start;
      else if (each->p_type == PT_NOTE && made.build_id.empty())
        made.build_id = build_id_in({reinterpret_cast<const char*>(start), each->p_memsz});
    }
    made.key = hash_pair(hash_bytes(made.build_id) ^ made.range.end, hash_bytes(path) ^ made.unwind_index);
    return made;
  }
};

/// Never changed after it is made.
class permanent_modules {
public:
  permanent_modules() {
    dl_iterate_phdr([](dl_phdr_info* loaded, std::size_t,
                       void* self) { return static_cast<permanent_modules*>(self)->add(*loaded) ? 0 : 1; },
                    this);
  }

  const code_module* find(std::uintptr_t address) const noexcept {
    const code_module* found = std::find_if(modules_, modules_ + count_, [address](const code_module& each) {
      return each.range.holds(address);
    });
    return found != modules_ + count_ ? found : nullptr;
  }

  /// g++ leaves it out of a static link.
  bool program_has_unwind_index() const noexcept { return modules_[0].unwind_index != 0; }

  /// While this holds, the loader may still know of a module whose memory is gone, or is in other use.
  bool is_loader_unloading() const noexcept {
    return loader_ != nullptr &&
           *static_cast<const volatile decltype(r_debug::r_state)*>(&loader_->r_state) == r_debug::RT_DELETE;
  }

private:
  /// Whatever comes before the loader in its own list was loaded with the program. False at the end of those.
  bool add(const dl_phdr_info& loaded) noexcept {
    const std::uintptr_t loader_address = getauxval(AT_BASE);
    if (count_ == 0)
      find_loader_state(loaded);
    modules_[count_] = code_module::describe(count_ == 0 ? program_.c_str() : loaded.dlpi_name,
                                             loaded.dlpi_addr, loaded.dlpi_phdr, loaded.dlpi_phnum);
    return ++count_ < std::size(modules_) && loader_address != 0 && loaded.dlpi_addr != loader_address;
  }

  /// Not through the symbol `_r_debug`, of which an executable would get a stale copy.
  void find_loader_state(const dl_phdr_info& program) noexcept {
    for (const ElfW(Phdr)* each = program.dlpi_phdr; each != program.dlpi_phdr + program.dlpi_phnum; ++each)
      if (each->p_type == PT_DYNAMIC)
        for (auto* entry = reinterpret_cast<const ElfW(Dyn)*>(program.dlpi_addr + each->p_vaddr);
             entry->d_tag != DT_NULL; ++entry)
          if (entry->d_tag == DT_DEBUG)
            loader_ = reinterpret_cast<const r_debug*>(entry->d_un.d_ptr);
  }

  const std::string program_ = own_executable();
  const r_debug* loader_ = nullptr;
  std::size_t count_ = 0;
  code_module modules_[256];
};

/// The modules on one stack. Used by one thread at a time; signal-safe.
class module_finder {
public:
  explicit module_finder(const permanent_modules& permanent) noexcept : permanent_{permanent} {}

  /// Call for each new stack. What `find` returned before is then invalid.
  void forget() noexcept {
    count_ = 0;
    last_ = nullptr;
  }

  /// Null if there is none. A module stays loaded while its code is on this thread's stack, but an address
  /// that was only guessed proves no such thing: without `is_certain`, modules that can be unloaded are not
  /// found.
  const code_module* find(std::uintptr_t address, bool is_certain) noexcept {
    if (last_ != nullptr && last_->range.holds(address))
      return last_;
    for (const code_module* each = others_; each != others_ + count_; ++each)
      if (each->range.holds(address))
        return last_ = each;
    last_ = permanent_.find(address);
    return last_ != nullptr || !is_certain ? last_ : last_ = ask_loader(address);
  }

private:
  const code_module* ask_loader(std::uintptr_t address) noexcept {
    found_object found{};
    if (find_object == nullptr || count_ == std::size(others_) || permanent_.is_loader_unloading() ||
        find_object(address, &found) != 0)
      return nullptr;
    constexpr std::size_t first_page = 4096;
    const auto& file = *reinterpret_cast<const ElfW(Ehdr)*>(found.start);
    if (std::memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 ||
        file.e_phoff + file.e_phnum * sizeof(ElfW(Phdr)) > first_page)
      return nullptr;
    others_[count_] =
        code_module::describe(found.loaded->l_name, found.loaded->l_addr,
                              reinterpret_cast<const ElfW(Phdr)*>(found.start + file.e_phoff), file.e_phnum);
    return &others_[count_++];
  }

  const permanent_modules& permanent_;
  const code_module* last_ = nullptr;
  std::size_t count_ = 0;
  code_module others_[48];
};

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
// NOLINTEND(performance-no-int-to-ptr)
