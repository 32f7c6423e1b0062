/* The functions of a cubin that have code of their own: kernels, and what they call without
 * inlining it in a build with -G or -rdc. */
#ifndef SP_RECORDER_FUNCTIONS_H
#define SP_RECORDER_FUNCTIONS_H

#include "kernel/elf.h"

typedef struct {
    const char *name; /* mangled */
    bool is_kernel;
    uint32_t section;
    const uint8_t *code;
    size_t size;
} sp_function;

typedef struct {
    sp_elf elf;
    const uint8_t *symbols;
    size_t symbol_count;
    sp_function *items;
    int count;
} sp_functions;

/* They point into `cubin`. A damaged one has none. */
sp_functions sp_list_functions(sp_arena *arena, const uint8_t *cubin, size_t size);
/* NULL if there is none of that name. */
const sp_function *sp_find_function(const sp_functions *functions, const char *name);
/* A section's bytes; NULL if it is NULL or not inside the cubin. */
const uint8_t *sp_section_data(const sp_functions *functions, const sp_section *section);

#endif
