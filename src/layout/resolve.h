/* Evaluates every expression of a layout, and checks what comes of them. */
#ifndef SP_LAYOUT_RESOLVE_H
#define SP_LAYOUT_RESOLVE_H

#include "layout/resolved.h"

/* `layout` is bound. NULL after an error. */
sp_resolved *sp_resolve(sp_arena *arena, sp_findings *findings, const sp_layout *layout, int arch);

/* The aliases that are not empty, keyed by offset as if their hosts lay end to end, far apart. */
sp_keyed *sp_aliases_by_offset(sp_arena *arena, const sp_resolved *resolved, int *count);

/* Bytes pass between an alias and its host in phases that are concurrent. */
typedef struct {
    int alias;
    int aliases_phase, hosts_phase;
} sp_alias_race;

/* The first few; NULL if there are none. */
sp_alias_race *sp_find_alias_races(sp_arena *arena, const sp_resolved *resolved, int *count);

#endif
