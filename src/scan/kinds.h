/* Sets of what code was built for: cubins and PTX, each of some architecture. */
#ifndef SP_SCAN_KINDS_H
#define SP_SCAN_KINDS_H

#include "kernel/kernel.h"

/* Start with {0}. Cubins come before PTX, and each in ascending order. */
typedef struct {
    sp_image_kind *items;
    int count;
} sp_image_kinds;

/* False if it is there already, or has no architecture. */
bool sp_add_kind(sp_arena *arena, sp_image_kinds *kinds, sp_image_kind kind);
/* "sm_80, sm_90a and PTX for sm_90". */
const char *sp_kinds_phrase(sp_arena *arena, sp_image_kinds kinds);

#endif
