/* A hash table from a run of bytes to a pointer. The parser looks up every word of hundreds of
 * megabytes, which is too many for the tree of base/names.h. */
#ifndef SP_PTX_TABLE_H
#define SP_PTX_TABLE_H

#include "base/arena.h"

/* Start with {.arena = arena}. It keeps the callers' keys. */
typedef struct {
    sp_arena *arena;
    struct sp_ptx_slot *slots;
    size_t count, capacity;
} sp_ptx_table;

/* NULL if absent. */
void *sp_ptx_find(const sp_ptx_table *table, const void *key, size_t length);
/* The key must be absent, and the value not NULL. */
void sp_ptx_insert(sp_ptx_table *table, const void *key, size_t length, void *value);

#endif
