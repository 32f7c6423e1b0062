#include "base/keys.h"

static sp_key_slot *slot_of(const sp_keys *keys, uint64_t key)
{
    size_t at = (size_t)(sp_mix(key) >> 32) & (keys->capacity - 1);
    while (keys->slots[at].value && keys->slots[at].key != key)
        at = (at + 1) & (keys->capacity - 1);
    return &keys->slots[at];
}

int sp_keys_find(const sp_keys *keys, uint64_t key)
{
    return keys->count ? slot_of(keys, key)->value - 1 : -1;
}

int sp_keys_add(sp_keys *keys, uint64_t key)
{
    if ((size_t)keys->count * 2 >= keys->capacity) {
        sp_keys old = *keys;
        keys->capacity = old.capacity ? old.capacity * 2 : 16;
        keys->slots = SP_NEW(keys->arena, sp_key_slot, keys->capacity);
        for (size_t i = 0; i < old.capacity; i++) {
            if (old.slots[i].value)
                *slot_of(keys, old.slots[i].key) = old.slots[i];
        }
    }
    sp_key_slot *slot = slot_of(keys, key);
    if (!slot->value)
        *slot = (sp_key_slot){key, ++keys->count};
    return slot->value - 1;
}
