/* Words that the findings of several checks share. */
#ifndef SP_JUDGE_PHRASES_H
#define SP_JUDGE_PHRASES_H

#include "judge/result.h"
#include "judge/touch.h"

/* The names that findings give to bytes of the window. */
typedef struct {
    const sp_array *items;
    int count;
} sp_buffer_names;

sp_shown_access sp_show_access(const sp_recorded_launch *launch, const sp_witness *witness,
                               const char *buffer);
/* How a kernel waits for an asynchronous access; NULL for a plain one. */
const char *sp_wait_for(sp_event_kind kind);
/* Adds ", but ...", with each thing that is in doubt. */
void sp_put_doubts(sp_text *text, const sp_recorded_launch *launch, unsigned doubts);

#endif
