/* Cubins and fatbins that a program keeps as plain arrays, and loads by itself. */
#ifndef SP_KERNEL_EMBEDDED_H
#define SP_KERNEL_EMBEDDED_H

#include "kernel/elf.h"

typedef struct {
    sp_bytes bytes;
    bool is_fatbin;
} sp_embedded_code;

/* Searches the sections in which compilers put arrays, or all of a file that has no sections. */
sp_damage sp_find_embedded_code(sp_arena *arena, const sp_elf *elf, sp_embedded_code **found,
                                int *count);

#endif
