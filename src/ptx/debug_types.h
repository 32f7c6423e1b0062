/* The source's types of a module's variables, from the DWARF that nvcc -G puts into PTX. Without it
 * an array is only so many bytes. */
#ifndef SP_PTX_DEBUG_TYPES_H
#define SP_PTX_DEBUG_TYPES_H

#include "base/names.h"

#include <stdint.h>

enum { SP_MAX_DEBUG_DIMENSIONS = 4 };

typedef struct sp_debug_type {
    const char *element;  /* "float", or a struct's own name; NULL if this is not known */
    const char *spelling; /* as the source has it, which may be a typedef's name */
    int64_t element_bytes;
    bool is_volatile;
    int64_t shape[SP_MAX_DEBUG_DIMENSIONS]; /* the outermost first; 0 for [] */
    int dimensions;
} sp_debug_type;

typedef struct sp_debug_types sp_debug_types;

/* What cannot be read is left out. The text ends in a NUL. */
const sp_debug_types *sp_read_debug_types(sp_arena *arena, const char *ptx);
/* By the variable's name in the PTX. */
sp_debug_type sp_debug_type_of(const sp_debug_types *types, const char *symbol);

#endif
