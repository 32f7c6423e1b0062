/* What a launch's logs show with no layout and no ordering: the bytes that are touched, accesses
 * past the launch's bytes, bank conflicts, the marks of traced headers, and what a replay must
 * prepare for. */
#ifndef SP_JUDGE_SURVEY_H
#define SP_JUDGE_SURVEY_H

#include "judge/touch.h"
#include "plan/apart.h"

enum {
    SP_MAX_TRACED_WINDOW = 1 << 20, /* no GPU comes near it */
    SP_MAX_MBARRIERS = 4096,        /* in one cluster */
    SP_MAX_MARKS = 16
};

typedef struct {
    sp_event_kind kind;
    uint32_t bytes;     /* a lane */
    uint32_t low, high; /* the range that it is sure to have touched; 0, 0 for none */
    int64_t runs;       /* by a warp, of an instruction whose wavefronts are counted */
    int64_t excess;     /* wavefronts over the ideal, in all those runs */
    int worst, ideal;   /* of its worst run */
    bool is_mark;
    uint32_t overrun;      /* how far past the launch's bytes it reached */
    sp_witness overrunner; /* who reached that far */
} sp_site_summary;

typedef struct {
    sp_mark mark;
    uint32_t base; /* where the arena starts in the window */
} sp_found_mark;

typedef struct {
    uint32_t key; /* see sp_mbarrier_key() */
    bool ends_copies;
} sp_found_mbarrier;

typedef struct {
    const sp_recorded_launch *launch;
    uint32_t end;           /* of the launch's bytes in the window */
    unsigned char *touched; /* for each byte below `end`, in any block */
    sp_site_summary *sites;
    sp_found_mark marks[SP_MAX_MARKS];
    int mark_count;
    sp_found_mbarrier *mbarriers; /* by ascending key */
    int mbarrier_count;
    bool has_mbarrier_waits;
    unsigned endings;  /* 1 << sp_ending, for all that occur */
    uint32_t granule;  /* a power of two up to 16 that divides every address and size */
    const char *limit; /* a limit that the launch is past, so that it cannot be replayed; or NULL */
} sp_survey;

const sp_survey *sp_survey_launch(sp_arena *arena, const sp_recorded_launch *launch);

static inline uint32_t sp_mbarrier_key(const sp_event *event)
{
    return (uint32_t)event->mbarrier_owner * SP_MAX_WINDOW + event->mbarrier;
}

/* The index of the first mbarrier whose key is not below this one. */
int sp_find_mbarrier(const sp_survey *survey, uint32_t key);
/* How many bytes of the window from `begin` to `end` were touched. */
int64_t sp_touched_between(const sp_survey *survey, int64_t begin, int64_t end);

#endif
