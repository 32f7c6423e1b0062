/* A table from symbol to index. Symbols are long and share long starts, so that one sp_names would
 * spend its time comparing them. Here a hash picks one of many, which all stay small. */
#ifndef SP_KERNEL_SYMBOLS_H
#define SP_KERNEL_SYMBOLS_H

#include "base/names.h"

typedef struct {
    sp_names *trees;
    size_t count;
} sp_symbols;

/* It takes any number, but is quickest up to `expected`. */
sp_symbols sp_new_symbols(sp_arena *arena, int expected);
/* The tree in which to find or add a symbol. */
sp_names *sp_tree_for(sp_symbols symbols, const char *symbol);

#endif
