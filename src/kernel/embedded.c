/* Nothing points at such an array, so its first bytes are searched for. Tools that handle cubins
 * hold the same bytes as constants: only a whole header, of something that fits, is a find. */
#include "kernel/embedded.h"

#include "base/arith.h"
#include "kernel/fatbin.h"

#include <elf.h>

/* Small enough to stay in the cache between reading and searching. */
enum { CHUNK_BYTES = 1 << 16 };
/* So many places are tested at once. */
enum { RUN = 64 };

typedef struct {
    sp_arena *arena;
    uint8_t *chunk;
    sp_embedded_code *found;
    int count;
} search;

/* A cubin ends with its tables of sections and segments. 0 if `header` is not a cubin's. */
static uint64_t cubin_size(const uint8_t header[SP_ELF_HEADER])
{
    if (sp_elf_kind_of(header, SP_ELF_HEADER) != SP_CUBIN_ELF)
        return 0;
    Elf64_Ehdr elf;
    memcpy(&elf, header, sizeof elf);
    if (elf.e_shentsize != sizeof(Elf64_Shdr) || !elf.e_shnum || !elf.e_shoff ||
        elf.e_shoff > UINT32_MAX || elf.e_phoff > UINT32_MAX)
        return 0;
    return (uint64_t)sp_max((int64_t)elf.e_shoff + (int64_t)elf.e_shnum * elf.e_shentsize,
                            (int64_t)elf.e_phoff + (int64_t)elf.e_phnum * elf.e_phentsize);
}

/* Whether a run has the first two bytes of either header. Compilers make vector code of this. */
static bool may_have_header(const uint8_t *run)
{
    uint8_t found = 0;
    for (int i = 0; i < RUN; i++)
        found |= (uint8_t)(((run[i] == ELFMAG0) & (run[i + 1] == ELFMAG1)) |
                           ((run[i] == 0x50) & (run[i + 1] == 0xed)));
    return found;
}

/* The first find among the chunk's `starts` first bytes; else `starts`, with a size of 0. */
static size_t find_first(const uint8_t *chunk, size_t starts, uint64_t room, uint64_t *size)
{
    for (size_t run = 0; run < starts; run += RUN) {
        if (!may_have_header(chunk + run))
            continue;
        for (size_t at = run; at < run + RUN && at < starts; at++) {
            *size =
                sp_is_fatbin(chunk + at, 4) ? sp_fatbin_size(chunk + at) : cubin_size(chunk + at);
            if (*size && *size <= room - at)
                return at;
        }
    }
    *size = 0;
    return starts;
}

static sp_damage search_in(search *s, sp_bytes bytes)
{
    for (uint64_t offset = 0; offset + SP_ELF_HEADER <= bytes.size;) {
        size_t length = (size_t)sp_min((int64_t)(bytes.size - offset), CHUNK_BYTES);
        sp_damage damage = sp_bytes_read(bytes, offset, length, s->chunk);
        if (damage)
            return damage;
        uint64_t size;
        size_t at = find_first(s->chunk, length - SP_ELF_HEADER + 1, bytes.size - offset, &size);
        if (size)
            *SP_PUSH(s->arena, s->found, s->count) = (sp_embedded_code){
                sp_bytes_part(bytes, offset + at, size), sp_is_fatbin(s->chunk + at, 4)};
        offset += at + size;
    }
    return NULL;
}

/* An object built with -fdata-sections has ".rodata.NAME". */
static bool holds_arrays(const sp_section *section)
{
    static const char *const names[] = {".rodata", ".lrodata", ".data"};
    for (int i = 0; i < SP_COUNT(names); i++) {
        size_t length = strlen(names[i]);
        if (!strncmp(section->name, names[i], length) &&
            (section->name[length] == '\0' || section->name[length] == '.'))
            return true;
    }
    return false;
}

sp_damage sp_find_embedded_code(sp_arena *arena, const sp_elf *elf, sp_embedded_code **found,
                                int *count)
{
    search s = {.arena = arena, .chunk = SP_NEW(arena, uint8_t, CHUNK_BYTES + RUN)};
    sp_damage damage = elf->section_count ? NULL : search_in(&s, elf->file);
    /* Sections that share bytes could make a small file take any time. */
    uint64_t unspent = elf->file.size;
    for (uint32_t i = 0; !damage && i < elf->section_count; i++) {
        sp_bytes bytes;
        if (!holds_arrays(&elf->sections[i]) ||
            (damage = sp_section_bytes(elf, &elf->sections[i], &bytes)))
            continue;
        damage = bytes.size > unspent ? "its sections overlap" : search_in(&s, bytes);
        unspent -= bytes.size;
    }
    *found = s.found;
    *count = s.count;
    return damage;
}
