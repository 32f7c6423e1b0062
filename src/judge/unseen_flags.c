/* A load can be logged before the store that it saw, but that store is logged before the loading
 * thread's next event. So a load is looked at twice: at once, and at that next event. */
#include "judge/unseen_flags.h"

enum { WORD = 4, LARGEST_FLAG = 8 };

typedef struct {
    uint32_t time, lanes; /* the time is 0 if it has not been written */
    uint32_t fenced;      /* the time of the writers' last fence */
    int warp;
} last_write;

typedef struct {
    uint32_t lanes;
    const last_write *words[SP_WARP_LANES];
    uint32_t fenced[SP_WARP_LANES]; /* the time of each lane's last fence */
} warp_state;

struct sp_unseen_flags {
    sp_threads *threads;
    unsigned *doubts;
    uint32_t word_count;
    last_write *words[SP_MAX_CLUSTER_BLOCKS]; /* NULL until a block's are needed */
    warp_state *warps;
    bool sees_fences, has_fenced;
};

sp_unseen_flags *sp_unseen_flags_new(sp_threads *threads, const sp_recorded_launch *launch,
                                     unsigned *doubts)
{
    sp_unseen_flags *flags = SP_SPEND(threads->clocks.memory, sp_unseen_flags, 1);
    flags->threads = threads;
    flags->doubts = doubts;
    flags->sees_fences = launch->tells & SP_TELLS_FLAGS;
    flags->word_count = sp_window_end(launch) / WORD + 1;
    flags->warps = SP_SPEND(threads->clocks.memory, warp_state, threads->warp_count);
    return flags;
}

/* NULL past the launch's bytes. */
static last_write *word_at(sp_unseen_flags *flags, int owner, uint32_t address)
{
    if (!flags->words[owner])
        flags->words[owner] =
            SP_SPEND(flags->threads->clocks.memory, last_write, flags->word_count);
    return address / WORD < flags->word_count ? &flags->words[owner][address / WORD] : NULL;
}

static bool is_news(const sp_threads *threads, int warp, uint32_t lane, const last_write *write)
{
    sp_view view = sp_view_of_lane(threads, warp, lane);
    const sp_kept_access access = {.time = write->time,
                                   .lanes = write->lanes,
                                   .column = (uint16_t)write->warp,
                                   .warp = (uint16_t)write->warp,
                                   .kind = SP_EVENT_STORE};
    return sp_unordered_lanes(threads, &view, &access, false);
}

/* What the writer knew then is not kept; what it knows now is no less. */
static void learn_from_writers(sp_unseen_flags *flags, int warp, uint32_t lanes)
{
    sp_threads *threads = flags->threads;
    const last_write *const *words = flags->warps[warp].words;
    while (lanes) {
        uint32_t first = (uint32_t)sp_first_lane(lanes), readers = 0;
        const last_write *write = words[first];
        if (!is_news(threads, warp, first, write)) {
            lanes &= lanes - 1;
            continue;
        }
        SP_EACH_LANE(lane, lanes)
        {
            readers |= (uint32_t)(words[lane] == write) << lane;
        }
        sp_clock *known = sp_clock_new(&threads->clocks);
        sp_release_until(threads, write->warp, write->lanes, write->fenced, &known);
        sp_acquire(threads, warp, readers, known);
        sp_clock_share(&threads->clocks, &known, NULL);
        *flags->doubts |= 1U << SP_DOUBT_FLAG;
        lanes &= ~readers;
    }
}

static void note_loads(sp_unseen_flags *flags, int warp, const sp_event *event)
{
    warp_state *loads = &flags->warps[warp];
    SP_EACH_LANE(lane, event->lanes)
    {
        loads->words[lane] = word_at(flags, event->owner, event->address[lane]);
        loads->lanes |= (uint32_t)(loads->words[lane] != NULL) << lane;
    }
    learn_from_writers(flags, warp, loads->lanes & event->lanes);
}

static void note_writes(sp_unseen_flags *flags, int warp, const sp_event *event)
{
    uint32_t now = flags->threads->now;
    SP_EACH_LANE(lane, event->lanes)
    {
        for (uint32_t at = 0; at < event->bytes; at += WORD) {
            last_write *word = word_at(flags, event->owner, event->address[lane] + at);
            if (!word)
                continue;
            if (word->time != now)
                *word = (last_write){.time = now, .warp = warp};
            uint32_t fenced = flags->sees_fences ? flags->warps[warp].fenced[lane] : now;
            word->lanes |= 1U << lane;
            word->fenced = fenced > word->fenced ? fenced : word->fenced;
        }
    }
}

/* Atomics on many words at once are counters, such as a histogram's, and tell a thread nothing. */
static bool may_poll(const sp_event *event, bool may_be_strong)
{
    if (event->kind != SP_EVENT_ATOMIC)
        return event->kind == SP_EVENT_LOAD && may_be_strong;
    uint32_t first = event->address[sp_first_lane(event->lanes)];
    return event->flags & (SP_POLLS | SP_MAY_BE_STRONG) ||
           sp_lanes_with(event->address, event->lanes, first) == event->lanes;
}

bool sp_unseen_flags_step(sp_unseen_flags *flags, const sp_event *event)
{
    int warp = sp_warp_of(flags->threads, event);
    warp_state *state = &flags->warps[warp];
    learn_from_writers(flags, warp, state->lanes & event->lanes);
    state->lanes &= ~event->lanes;
    if (event->kind == SP_EVENT_FENCE) {
        flags->has_fenced = true;
        SP_EACH_LANE(lane, event->lanes)
        {
            state->fenced[lane] = flags->threads->now;
        }
    }
    bool may_be_flag = event->kind <= SP_EVENT_ATOMIC && event->bytes <= LARGEST_FLAG;
    if (may_be_flag && may_poll(event, !flags->sees_fences || event->flags & SP_MAY_BE_STRONG))
        note_loads(flags, warp, event);
    bool notes_writes = flags->has_fenced || !flags->sees_fences;
    if (may_be_flag && event->kind != SP_EVENT_LOAD && notes_writes)
        note_writes(flags, warp, event);
    return notes_writes;
}
