/* Words that the findings of several checks share. */
#ifndef SP_JUDGE_PHRASES_H
#define SP_JUDGE_PHRASES_H

#include "judge/result.h"
#include "judge/survey.h"

/* The names that findings give to bytes of the window. */
typedef struct {
    const sp_array *items;
    int count;
} sp_buffer_names;

sp_shown_access sp_show_access(const sp_recorded_launch *launch, const sp_witness *witness,
                               const char *buffer);
/* How a kernel waits for an asynchronous access; NULL for a plain one. */
const char *sp_wait_for(sp_event_kind kind);
/* Where a barrier would order two accesses: "between k.cu:12 and k.cu:14". */
const char *sp_place_for_barrier(sp_arena *arena, const sp_survey *survey, const sp_site *a,
                                 const sp_site *b);
/* Adds ", but ...", with each thing that is in doubt. */
void sp_put_doubts(sp_text *text, const sp_recorded_launch *launch, unsigned doubts);

#endif
