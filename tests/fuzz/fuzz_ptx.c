#include "../unit/ptx_invariants.h"
#include "fuzz.h"

static void fuzz(sp_arena *arena, sp_findings *findings, const sp_source *source)
{
    (void)findings;
    /* A copy with no NUL after it, as a fatbin's image may be. */
    const char *text = sp_copy(arena, source->text, source->length, 1);
    sp_ptx_error error;
    if (check_ptx(arena, text, source->length) || sp_ptx_parse(arena, text, source->length, &error))
        return;
    sp_text said = {.arena = arena};
    sp_text_put(&said, error.message);
    check_printable(&said);
}
