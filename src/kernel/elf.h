/* The sections of a 64-bit little-endian ELF file. Cubins and the host's binaries are both such. */
#ifndef SP_KERNEL_ELF_H
#define SP_KERNEL_ELF_H

#include "base/arena.h"
#include "kernel/bytes.h"

enum { SP_ELF_HEADER = 64 };

typedef struct {
    const char *name;
    uint32_t type, link, info;
    uint64_t flags, align;
    uint64_t offset, size; /* not checked: some sections have no bytes in the file */
} sp_section;

typedef struct {
    sp_bytes file;
    uint8_t header[SP_ELF_HEADER];
    sp_section *sections;
    uint32_t section_count;
} sp_elf;

typedef enum { SP_NOT_ELF, SP_OTHER_ELF, SP_HOST_ELF, SP_CUBIN_ELF } sp_elf_kind;

/* By a file's first bytes. SP_OTHER_ELF is 32-bit or big-endian. */
sp_elf_kind sp_elf_kind_of(const uint8_t *start, size_t length);
sp_damage sp_read_elf(sp_arena *arena, sp_bytes file, sp_elf *elf);
/* The first of that name, or NULL. */
const sp_section *sp_find_section(const sp_elf *elf, const char *name);
sp_damage sp_section_bytes(const sp_elf *elf, const sp_section *section, sp_bytes *bytes);

#endif
