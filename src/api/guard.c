#include "api/guard.h"

#include <locale.h>

bool sp_guarded(sp_arena *arena, void (*work)(void *), void *data)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    locale_t callers = uselocale(plain);
    bool finished = sp_arena_try(arena, work, data);
    uselocale(callers);
    freelocale(plain);
    return finished;
}
