// One pointer that every module of a process can find, with no exported symbol and no linker flag.
//
// An inline variable is duplicated by hidden visibility, RTLD_LOCAL, version scripts and -Bsymbolic. So each
// module carries an ELF note that gives the place of a pointer-sized slot, and the loader lists the notes.
//
// The hot headers include this file, so it declares the little it needs of <unistd.h> and <sys/mman.h>
// itself.
#pragma once

#include <phasetrace/platform/linux/loader.hpp>
#include <phasetrace/platform/shared_pointer.hpp>

#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

long write_descriptor(int descriptor, const void* bytes, std::size_t size) __asm__("write");

void* map_pages(void* start, std::size_t size, int access, int flags, int descriptor,
                long offset) __asm__("mmap");
int unmap_pages(void* start, std::size_t size) __asm__("munmap");

inline void* allocate_shared(std::size_t size) noexcept {
#ifdef __mips__
  constexpr int read_and_write = 3, private_and_anonymous = 0x802;
#else
  constexpr int read_and_write = 3, private_and_anonymous = 0x22;
#endif
  void* pages = map_pages(nullptr, size, read_and_write, private_and_anonymous, -1, 0);
  return reinterpret_cast<std::intptr_t>(pages) != -1 ? pages : nullptr;
}
inline void free_shared(void* memory, std::size_t size) noexcept { unmap_pages(memory, size); }

struct slot_note {
  std::uint32_t name_size, data_size, version;
  char name[12];
  std::int32_t distance_to_slot;
};

struct slot_election {
  void* choice;
  bool met_other_version;
};

/// Searches the notes for ours, which takes less code than parsing the others.
PHASETRACE_DETAIL_RUNS_ONCE inline int visit_module(dl_phdr_info* info, std::size_t /*size*/,
                                                    void* data) noexcept {
  const elf_module& loaded = elf_module::from(info);
  auto& election = *static_cast<slot_election*>(data);
  for (const elf_segment* segment = loaded.segments; segment != loaded.segments + loaded.segment_count;
       ++segment) {
    const std::uintptr_t start = loaded.base + segment->address;
    const std::uintptr_t end = segment->type == elf_segment::note_type ? start + segment->file_size : 0;
    for (std::uintptr_t at = start; at + sizeof(slot_note) <= end; at += alignof(slot_note)) {
      auto& note = *reinterpret_cast<slot_note*>(at); // NOLINT(performance-no-int-to-ptr)
      if (note.name_size != 11 || __builtin_memcmp(note.name, "phasetrace", 11) != 0)
        continue;
      void* place = reinterpret_cast<char*>(&note.distance_to_slot) + note.distance_to_slot;
      void*& slot = *static_cast<void**>(place);
      if (note.version == PHASETRACE_DETAIL_STATE_VERSION)
        election.choice = claim(slot, election.choice);
      else
        election.met_other_version |= load(slot) != nullptr;
    }
  }
  return 0;
}

/// Modules are listed in load order, and every call fills every empty slot. So the first slot is empty only
/// if no loaded module has called before, and one compare-and-swap on it settles a race.
inline void* elect_shared_pointer(void* candidate) noexcept {
  // The "?" puts both sections in this function's group: the linker keeps them exactly when it keeps it.
  __asm__ volatile(".pushsection .bss.phasetrace_slot, \"aw?\", %%nobits\n"
                   ".balign 8\n"
                   "7461: .zero 8\n"
                   ".popsection\n"
                   ".pushsection .note.phasetrace, \"a?\", %%note\n"
                   ".balign 4\n"
                   ".long 11, 4, %c0\n"
                   ".asciz \"phasetrace\"\n"
                   ".balign 4\n"
                   ".long 7461b - .\n"
                   ".popsection"
                   :
                   : "i"(PHASETRACE_DETAIL_STATE_VERSION));
  slot_election election{candidate, false};
  dl_iterate_phdr(visit_module, &election);
  if (election.met_other_version && election.choice == candidate) {
    constexpr char warning[] = "phasetrace: warning: modules of this process were built with incompatible "
                               "versions of phasetrace; each version has its own bus\n";
    write_descriptor(2, warning, sizeof warning - 1);
  }
  return election.choice;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
