#include "kernel/symbols.h"

#include <stdint.h>
#include <string.h>

enum { SYMBOLS_IN_A_TREE = 4 };

sp_symbols sp_new_symbols(sp_arena *arena, int expected)
{
    sp_symbols symbols = {.count = 1 + (size_t)expected / SYMBOLS_IN_A_TREE};
    symbols.trees = SP_NEW(arena, sp_names, symbols.count);
    for (size_t i = 0; i < symbols.count; i++)
        symbols.trees[i].arena = arena;
    return symbols;
}

sp_names *sp_tree_for(sp_symbols symbols, const char *symbol)
{
    size_t length = strlen(symbol);
    uint64_t hash = length, word;
    for (size_t at = 0; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, symbol + at, sizeof word);
        hash = (hash ^ word ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return &symbols.trees[(hash >> 32) % symbols.count];
}
