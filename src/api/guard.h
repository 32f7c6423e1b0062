/* What every public call needs around its work. */
#ifndef SP_API_GUARD_H
#define SP_API_GUARD_H

#include "base/arena.h"

/* Runs work(data) as sp_arena_try() does, with this thread in the C locale. The caller's locale
 * could otherwise change how numbers are read and written. False if memory was short. */
bool sp_guarded(sp_arena *arena, void (*work)(void *), void *data);

#endif
