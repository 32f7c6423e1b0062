#include "recorder/functions.h"

#include <elf.h>

enum { KERNEL_SYMBOL = 0x10 }; /* in st_other */

const uint8_t *sp_section_data(const sp_functions *functions, const sp_section *section)
{
    sp_bytes file = functions->elf.file;
    return section && sp_bytes_hold(file, section->offset, section->size)
               ? file.memory + section->offset
               : NULL;
}

sp_functions sp_list_functions(sp_arena *arena, const uint8_t *cubin, size_t size)
{
    static const char prefix[] = ".text.";
    sp_functions found = {0};
    if (sp_read_elf(arena, sp_bytes_in_memory(cubin, size), &found.elf))
        return (sp_functions){0};
    const sp_section *table = sp_find_section(&found.elf, ".symtab");
    found.symbols = sp_section_data(&found, table);
    found.symbol_count = found.symbols ? table->size / sizeof(Elf64_Sym) : 0;
    for (size_t i = 0; i < found.symbol_count; i++) {
        Elf64_Sym symbol;
        memcpy(&symbol, found.symbols + i * sizeof symbol, sizeof symbol);
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_value ||
            symbol.st_shndx >= found.elf.section_count)
            continue;
        const sp_section *section = &found.elf.sections[symbol.st_shndx];
        const uint8_t *code = sp_section_data(&found, section);
        if (code && !strncmp(section->name, prefix, sizeof prefix - 1))
            *SP_PUSH(arena, found.items, found.count) =
                (sp_function){section->name + sizeof prefix - 1, symbol.st_other & KERNEL_SYMBOL,
                              symbol.st_shndx, code, section->size};
    }
    return found;
}

const sp_function *sp_find_function(const sp_functions *functions, const char *name)
{
    for (int i = 0; i < functions->count; i++)
        if (!strcmp(functions->items[i].name, name))
            return &functions->items[i];
    return NULL;
}
