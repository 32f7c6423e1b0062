/* A hash table from numbers to indexes. */
#ifndef SP_BASE_KEYS_H
#define SP_BASE_KEYS_H

#include "base/arena.h"

#include <stdint.h>

typedef struct {
    uint64_t key;
    int value; /* 1 + the index; 0 in a free slot */
} sp_key_slot;

/* Start with {.arena = arena}. */
typedef struct {
    sp_arena *arena;
    sp_key_slot *slots;
    size_t capacity;
    int count;
} sp_keys;

/* The key's index, or -1. */
int sp_keys_find(const sp_keys *keys, uint64_t key);
/* The key's index. Keys are numbered from 0 as they are added, so a new one gets the old `count`.
 */
int sp_keys_add(sp_keys *keys, uint64_t key);

/* Spreads a number over all 64 bits; the top ones are the best mixed. */
static inline uint64_t sp_mix(uint64_t value)
{
    return (value ^ value >> 29) * UINT64_C(0x9e3779b97f4a7c15);
}

#endif
