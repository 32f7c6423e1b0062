/* The writes and checks with which `integrity` acts out a kernel's use of its buffers. */
#ifndef SP_VERIFY_SCRIPT_H
#define SP_VERIFY_SCRIPT_H

#include "layout/resolve.h"

typedef struct {
    int buffer;
    int phase; /* -1 for a pair in `conflicts` */
    bool is_check;
} sp_script_step;

typedef struct {
    sp_script_step *steps;
    int count;
} sp_script;

/* False if the script would take too long to make or to run. */
bool sp_script_of(sp_arena *arena, const sp_resolved *resolved, sp_script *script);
/* The buffer whose pattern this one carries: an alias shares its host's bytes on purpose. */
int sp_script_owner(const sp_resolved *resolved, int buffer);

#endif
