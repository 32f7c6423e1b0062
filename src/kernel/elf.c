#include "kernel/elf.h"

#include <elf.h>

#define HEADER_FIELD(elf, field) ((elf)->header + offsetof(Elf64_Ehdr, field))
#define SECTION_FIELD(entry, field) ((entry) + offsetof(Elf64_Shdr, field))

sp_elf_kind sp_elf_kind_of(const uint8_t *start, size_t length)
{
    if (length < SELFMAG || memcmp(start, ELFMAG, SELFMAG) != 0)
        return SP_NOT_ELF;
    if (length < SP_ELF_HEADER) /* reading it will say that it is cut short */
        return SP_HOST_ELF;
    if (start[EI_CLASS] != ELFCLASS64 || start[EI_DATA] != ELFDATA2LSB)
        return SP_OTHER_ELF;
    return sp_u16(start + offsetof(Elf64_Ehdr, e_machine)) == EM_CUDA ? SP_CUBIN_ELF : SP_HOST_ELF;
}

/* Bytes that the file holds: in place if it is in memory, and otherwise a copy. */
static sp_damage view(sp_arena *arena, sp_bytes part, const uint8_t **bytes)
{
    if (part.memory) {
        *bytes = part.memory + part.start;
        return NULL;
    }
    uint8_t *copy = SP_NEW(arena, uint8_t, part.size);
    *bytes = copy;
    return sp_bytes_read(part, 0, part.size, copy);
}

static sp_damage name_sections(sp_arena *arena, sp_elf *elf, const uint8_t *table, uint64_t index)
{
    if (index >= elf->section_count)
        return "its sections have no table of names";
    sp_bytes part;
    const uint8_t *names;
    sp_damage damage = sp_section_bytes(elf, &elf->sections[index], &part);
    if (damage || (damage = view(arena, part, &names)))
        return damage;
    for (uint32_t i = 0; i < elf->section_count; i++) {
        uint32_t at = sp_u32(SECTION_FIELD(table + i * sizeof(Elf64_Shdr), sh_name));
        if (at >= part.size || names[part.size - 1] != '\0')
            return "a section's name lies outside the table of names";
        elf->sections[i].name = (const char *)names + at;
    }
    return NULL;
}

sp_damage sp_read_elf(sp_arena *arena, sp_bytes file, sp_elf *elf)
{
    *elf = (sp_elf){.file = file};
    sp_damage damage = sp_bytes_read(file, 0, SP_ELF_HEADER, elf->header);
    uint64_t offset = sp_u64(HEADER_FIELD(elf, e_shoff));
    if (damage || offset == 0)
        return damage;
    if (sp_u16(HEADER_FIELD(elf, e_shentsize)) != sizeof(Elf64_Shdr))
        return "its section headers have the wrong size";

    /* Numbers too large for the file's header are kept in that of section 0. */
    uint8_t first[sizeof(Elf64_Shdr)];
    if ((damage = sp_bytes_read(file, offset, sizeof first, first)))
        return damage;
    uint64_t count = sp_u16(HEADER_FIELD(elf, e_shnum));
    uint64_t names = sp_u16(HEADER_FIELD(elf, e_shstrndx));
    if (count == 0)
        count = sp_u64(SECTION_FIELD(first, sh_size));
    if (names == SHN_XINDEX)
        names = sp_u32(SECTION_FIELD(first, sh_link));
    if (count > UINT32_MAX || !sp_bytes_hold(file, offset, count * sizeof first))
        return "it is cut short";

    const uint8_t *table;
    if ((damage = view(arena, sp_bytes_part(file, offset, count * sizeof first), &table)))
        return damage;
    elf->sections = SP_NEW(arena, sp_section, count);
    elf->section_count = (uint32_t)count;
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *entry = table + i * sizeof first;
        elf->sections[i] = (sp_section){.type = sp_u32(SECTION_FIELD(entry, sh_type)),
                                        .link = sp_u32(SECTION_FIELD(entry, sh_link)),
                                        .info = sp_u32(SECTION_FIELD(entry, sh_info)),
                                        .flags = sp_u64(SECTION_FIELD(entry, sh_flags)),
                                        .align = sp_u64(SECTION_FIELD(entry, sh_addralign)),
                                        .offset = sp_u64(SECTION_FIELD(entry, sh_offset)),
                                        .size = sp_u64(SECTION_FIELD(entry, sh_size))};
    }
    return name_sections(arena, elf, table, names);
}

const sp_section *sp_find_section(const sp_elf *elf, const char *name)
{
    for (uint32_t i = 0; i < elf->section_count; i++)
        if (strcmp(elf->sections[i].name, name) == 0)
            return &elf->sections[i];
    return NULL;
}

sp_damage sp_section_bytes(const sp_elf *elf, const sp_section *section, sp_bytes *bytes)
{
    /* A file of debugging symbols keeps its binary's sections, emptied. */
    bool is_empty = section->type == SHT_NOBITS;
    if (!is_empty && !sp_bytes_hold(elf->file, section->offset, section->size))
        return "a section lies past its end; is it cut short?";
    *bytes = is_empty ? sp_bytes_part(elf->file, 0, 0)
                      : sp_bytes_part(elf->file, section->offset, section->size);
    return NULL;
}
