/* Accesses that are out of bounds. Unrolled code has many instructions for a line, so only the one
 * that reaches furthest is kept for each line and buffer. */
#ifndef SP_JUDGE_OVERRUNS_H
#define SP_JUDGE_OVERRUNS_H

#include "judge/phrases.h"
#include "judge/survey.h"

typedef struct {
    sp_witness witness;
    int buffer; /* -1 for none */
    bool before;
    int64_t distance;
    bool made_up; /* made-up values may be the cause */
} sp_overrun;

/* Start with {.keys = {.arena = arena}}. */
typedef struct {
    sp_names keys;
    sp_overrun *items;
    int count;
} sp_overruns;

void sp_add_overrun(sp_overruns *list, const sp_recorded_launch *recorded, sp_overrun item);
/* Adds a finding that lacks its message and its cure, and gives "the store at k.cu:12". `buffer`
 * may be NULL. */
const char *sp_start_out_of_bounds(sp_arena *arena, sp_traced_launch *launch,
                                   const sp_witness *witness, const char *buffer,
                                   sp_trace_finding **out);
/* Adds findings for the accesses past the launch's bytes. */
void sp_explain_overruns(sp_arena *arena, sp_traced_launch *launch, const sp_survey *survey);

#endif
