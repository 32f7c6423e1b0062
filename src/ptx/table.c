#include "ptx/table.h"

#include <stdint.h>
#include <string.h>

struct sp_ptx_slot {
    const void *key;
    void *value;
    uint32_t hash, length;
};

static uint64_t mix(uint64_t state, uint64_t word)
{
    state = (state ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return state ^ state >> 32;
}

/* The seed is an address, which differs from run to run, so a file cannot be written to collide.
 * Nothing walks a table, so results do not depend on it. */
static uint32_t hash_of(const sp_ptx_table *table, const unsigned char *key, size_t length)
{
    uint64_t state = mix((uintptr_t)table->arena, length), word;
    for (; length >= sizeof word; key += sizeof word, length -= sizeof word) {
        memcpy(&word, key, sizeof word);
        state = mix(state, word);
    }
    for (word = 0; length; length--)
        word = word << 8 | *key++;
    return (uint32_t)mix(mix(state, word), 0);
}

void *sp_ptx_find(const sp_ptx_table *table, const void *key, size_t length)
{
    if (!table->count)
        return NULL;
    uint32_t hash = hash_of(table, key, length);
    for (size_t at = hash;; at++) {
        const struct sp_ptx_slot *slot = &table->slots[at & (table->capacity - 1)];
        if (!slot->value ||
            (slot->hash == hash && slot->length == length && memcmp(slot->key, key, length) == 0))
            return slot->value;
    }
}

static void put(sp_ptx_table *table, struct sp_ptx_slot slot)
{
    size_t at = slot.hash, mask = table->capacity - 1;
    while (table->slots[at & mask].value)
        at++;
    table->slots[at & mask] = slot;
}

void sp_ptx_insert(sp_ptx_table *table, const void *key, size_t length, void *value)
{
    if (2 * table->count >= table->capacity) {
        sp_ptx_table old = *table;
        size_t capacity = old.capacity ? 4 * old.capacity : 64;
        table->slots = SP_NEW(table->arena, struct sp_ptx_slot, capacity);
        table->capacity = capacity;
        for (size_t i = 0; i < old.capacity; i++)
            if (old.slots[i].value)
                put(table, old.slots[i]);
    }
    put(table, (struct sp_ptx_slot){key, value, hash_of(table, key, length), (uint32_t)length});
    table->count++;
}
