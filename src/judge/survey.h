/* What a launch's events show with no layout and no ordering: the bytes that are touched, accesses
 * past the launch's bytes, bank conflicts, and the marks of traced headers. */
#ifndef SP_JUDGE_SURVEY_H
#define SP_JUDGE_SURVEY_H

#include "judge/touch.h"
#include "recording/mark.h"

enum {
    SP_MAX_MBARRIERS = 4096, /* in one cluster */
    SP_MAX_MARKS = 16
};

typedef struct {
    sp_event_kind kind;
    unsigned flags;     /* of all its events */
    uint32_t bytes;     /* a lane */
    uint32_t low, high; /* the range that it is sure to have touched; 0, 0 for none */
    int64_t runs;       /* by a warp, of an instruction whose wavefronts are counted */
    int64_t excess;     /* wavefronts over the ideal, in all those runs */
    int worst, ideal;   /* of its worst run */
    bool reads, is_mark;
    bool is_block_barrier; /* that ran, for all threads */
    uint32_t overrun;      /* how far past the launch's bytes it reached */
    sp_witness overrunner; /* who reached that far */
} sp_site_summary;

typedef struct {
    sp_mark mark;
    uint32_t base; /* where the arena starts in the window */
} sp_found_mark;

typedef struct {
    const sp_recorded_launch *launch;
    uint32_t end;           /* of the launch's bytes in the window */
    unsigned char *touched; /* for each byte below `end`, in any block */
    sp_site_summary *sites;
    sp_found_mark marks[SP_MAX_MARKS];
    int mark_count;
    int mbarrier_count;
    int64_t clusters, events;
    uint32_t granule;  /* a power of two up to 16 that divides every address and size */
    const char *limit; /* a limit that the launch is past, so that it cannot be judged; or NULL */
} sp_survey;

typedef struct sp_surveyor sp_surveyor;

/* The survey fills in as events are added, and is whole once it is finished. */
sp_surveyor *sp_surveyor_new(sp_arena *arena, const sp_recorded_launch *launch);
void sp_survey_cluster(sp_surveyor *surveyor);
/* False once the launch is past a limit. */
bool sp_survey_event(sp_surveyor *surveyor, const sp_event *event, const sp_touches *touches);
const sp_survey *sp_survey_so_far(const sp_surveyor *surveyor);
const sp_survey *sp_finish_survey(sp_surveyor *surveyor);
/* All of that, for a launch whose logs are kept. */
const sp_survey *sp_survey_launch(sp_arena *arena, const sp_recorded_launch *launch);

/* How many bytes of the window from `begin` to `end` were touched. */
int64_t sp_touched_between(const sp_survey *survey, int64_t begin, int64_t end);

#endif
