// shared_block.h on Linux, with no exported symbol and no linker flag.
//
// An inline variable would not do, because hidden visibility, RTLD_LOCAL, version scripts and -Bsymbolic each
// give a module its own copy. Instead, each module has a pointer-sized slot, and an ELF note that holds the
// slot's location. `dl_iterate_phdr` finds the notes of all loaded modules.
//
// The hot headers of both C and C++ include this file. So it is written in C, and declares the few system
// functions that it needs instead of including their headers.
#pragma once

// NOLINTBEGIN(modernize-use-nullptr, performance-no-int-to-ptr, readability-redundant-declaration)
#include <phasetrace/platform/attributes.h>

#include <stddef.h>
#include <stdint.h>

PHASETRACE_DETAIL_BEGIN_C

struct dl_phdr_info;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wredundant-decls"
int dl_iterate_phdr(int (*)(struct dl_phdr_info*, size_t, void*), void*);
#pragma GCC diagnostic pop
long phasetrace_detail_write(int descriptor, const void* bytes, size_t size) __asm__("write");
void* phasetrace_detail_mmap(void* start, size_t size, int access, int flags, int descriptor,
                             long offset) __asm__("mmap");
int phasetrace_detail_munmap(void* start, size_t size) __asm__("munmap");

/// An `Elf64_Phdr`.
struct phasetrace_detail_segment {
  uint32_t type, flags;
  uint64_t offset, address, physical_address, file_size, memory_size, alignment;
};

/// The start of a `dl_phdr_info`.
struct __attribute__((may_alias)) phasetrace_detail_module {
  uintptr_t base;
  const char* name;
  const struct phasetrace_detail_segment* segments;
  uint16_t segment_count;
};

struct phasetrace_detail_note {
  uint32_t name_size, data_size, version;
  char name[12];
  int32_t distance_to_slot;
};

struct phasetrace_detail_election {
  void* choice;
  int met_other_version;
};

/// Scans the module's note segments for our note, which takes less code than parsing each note. It fills an
/// empty slot with the current choice of block, and adopts the block of a slot that is already filled. The
/// compare-and-swap is a full barrier, so it also publishes the block's `size` and `mark`.
PHASETRACE_DETAIL_LINKING int
PHASETRACE_DETAIL_VERSIONED(phasetrace_detail_visit_module_)(struct dl_phdr_info* info, size_t size,
                                                             void* data) {
  const uint32_t note_segment = 4;
  const struct phasetrace_detail_module* loaded = (const struct phasetrace_detail_module*)(void*)info;
  struct phasetrace_detail_election* election = (struct phasetrace_detail_election*)data;
  (void)size;
  for (uint16_t index = 0; index != loaded->segment_count; ++index) {
    const struct phasetrace_detail_segment* segment = loaded->segments + index;
    const uintptr_t start = loaded->base + segment->address;
    const uintptr_t end = segment->type == note_segment ? start + segment->file_size : 0;
    for (uintptr_t at = start; at + sizeof(struct phasetrace_detail_note) <= end; at += sizeof(uint32_t)) {
      struct phasetrace_detail_note* note = (struct phasetrace_detail_note*)at;
      void **slot = 0, *found = 0;
      if (note->name_size != 11 || __builtin_memcmp(note->name, "phasetrace", 11) != 0)
        continue;
      slot = (void**)(void*)((char*)&note->distance_to_slot + note->distance_to_slot);
      if (note->version != PHASETRACE_DETAIL_STATE_VERSION)
        election->met_other_version |= PHASETRACE_DETAIL_LOAD(*slot) != 0;
      else if ((found = PHASETRACE_DETAIL_FILL(*slot, election->choice)) != 0)
        election->choice = found;
    }
  }
  return 0;
}

/// Modules are visited in load order, and every call fills every empty slot. So the first slot is empty only
/// if no loaded module has called this function before, and the compare-and-swap on that slot decides a race.
PHASETRACE_DETAIL_LINKING void* PHASETRACE_DETAIL_SHARED_BLOCK(uint32_t size, uint32_t mark) {
#ifdef __mips__
  const int read_and_write = 3, private_and_anonymous = 0x802;
#else
  const int read_and_write = 3, private_and_anonymous = 0x22;
#endif
  void* const candidate = phasetrace_detail_mmap(0, size, read_and_write, private_and_anonymous, -1, 0);
  struct phasetrace_detail_election election = {candidate, 0};
  // Defines this module's slot and note. The "?" flag puts both sections in this function's COMDAT group, so
  // the linker keeps them exactly when it keeps the function.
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
  if ((intptr_t)candidate == -1)
    return 0;
  ((uint32_t*)candidate)[0] = size;
  ((uint32_t*)candidate)[1] = mark;
  dl_iterate_phdr(PHASETRACE_DETAIL_VERSIONED(phasetrace_detail_visit_module_), &election);
  if (election.choice != candidate) {
    phasetrace_detail_munmap(candidate, size);
  } else if (election.met_other_version) {
    const char warning[] = PHASETRACE_DETAIL_OTHER_VERSION_WARNING;
    phasetrace_detail_write(2, warning, sizeof warning - 1);
  }
  return election.choice;
}

PHASETRACE_DETAIL_END_C
// NOLINTEND(modernize-use-nullptr, performance-no-int-to-ptr, readability-redundant-declaration)
