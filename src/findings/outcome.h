/* The rule of every command: say yes only to what was judged.
 *
 * A check holds, fails, or could not be judged. One that fails adds an error with its own code. One
 * that the user asked for and that cannot be judged adds the error `not-judged`, which says what is
 * missing. A headline's tick, an `ok` or `fits` field and an exit status then all come from the
 * outcome of those findings, through this file, and never from a flag kept beside them. */
#ifndef SP_FINDINGS_OUTCOME_H
#define SP_FINDINGS_OUTCOME_H

#include "findings/findings.h"

/* From best to worst. */
typedef enum { SP_HOLDS, SP_UNJUDGED, SP_FAILS } sp_outcome;

/* The outcome of two checks together: the worse. */
static inline sp_outcome sp_both(sp_outcome a, sp_outcome b)
{
    return a > b ? a : b;
}

/* Where one of two is enough: the better. */
static inline sp_outcome sp_either(sp_outcome a, sp_outcome b)
{
    return a < b ? a : b;
}

/* The value of every `ok` and `fits`, and whether a headline gets its tick. */
static inline bool sp_is_yes(sp_outcome outcome)
{
    return outcome == SP_HOLDS;
}

/* Of checks that have raised errors with these codes. */
sp_outcome sp_outcome_of_codes(sp_code_set errors);
/* Errors count. With `strict` warnings do too; notes and what was accepted never do. */
sp_outcome sp_outcome_of(const sp_finding *findings, int count, bool strict);

/* The error for a question that cannot be answered. Say what is missing, and how to give it. */
SP_PRINTF(3, 4) sp_finding sp_not_judged(sp_arena *arena, sp_loc loc, const char *format, ...);

/* As in JSON: "holds", "not-judged" or "fails". */
const char *sp_outcome_name(sp_outcome outcome);
/* What a headline starts with: a tick, a question mark or a cross. */
const char *sp_outcome_mark(sp_outcome outcome);

#endif
