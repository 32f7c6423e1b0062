/* The last accesses to something, as a chain with the newest first. Whoever knows a lane's access
 * knows its earlier ones in that column too, so a chain keeps only the last of each. */
#ifndef SP_JUDGE_HISTORY_H
#define SP_JUDGE_HISTORY_H

#include "judge/threads.h"

typedef struct sp_past {
    struct sp_past *next;
    uint32_t time, lanes;
    int column, site;
    uint32_t address; /* of one of the lanes */
    uint16_t warp;    /* counted through the cluster */
    uint8_t kind;     /* an sp_event_kind */
} sp_past;

/* Start with {.threads = threads}. */
typedef struct {
    const sp_threads *threads;
    sp_past *unused;
    bool in_pipeline; /* the access that asks is: see sp_is_in_pipeline() */
} sp_history;

/* Adds an access that some lanes of the event make now. */
void sp_remember(sp_history *history, sp_past **chain, const sp_event *event, int column,
                 uint32_t lanes, uint32_t address);
/* Drops the accesses that the view knows. */
void sp_forget_known(sp_history *history, sp_past **chain, const sp_view *view);
/* Whether some lane of the view does not know some access; then that one is the witness. */
bool sp_find_unordered(const sp_history *history, const sp_past *chain, const sp_view *view,
                       sp_witness *witness);
/* Whether the view knows an access that is later than `time`. */
bool sp_knows_one_after(const sp_history *history, const sp_past *chain, const sp_view *view,
                        uint32_t time);
/* The access of its first lane. */
sp_witness sp_past_witness(const sp_history *history, const sp_past *past);

#endif
