/* A load can be logged before the store that it saw, but that store is logged before the loading
 * thread's next event. So a load is looked at twice: at once, and at that next event. */
#include "judge/flags.h"

enum { WORD = 4, LARGEST_FLAG = 8 };

typedef struct {
    uint32_t time, lanes; /* the time is 0 if it has not been written */
    int warp;
} last_write;

typedef struct {
    uint32_t lanes;
    const last_write *words[SP_WARP_LANES];
} last_loads;

struct sp_flags {
    sp_threads *threads;
    unsigned *doubts;
    uint32_t word_count;
    last_write *words[SP_MAX_CLUSTER_BLOCKS]; /* NULL until a block's are needed */
    last_loads *loads;                        /* for each warp */
};

sp_flags *sp_flags_new(sp_threads *threads, uint32_t bytes, unsigned *doubts)
{
    sp_flags *flags = SP_SPEND(threads->clocks.memory, sp_flags, 1);
    flags->threads = threads;
    flags->doubts = doubts;
    flags->word_count = bytes / WORD + 1;
    flags->loads = SP_SPEND(threads->clocks.memory, last_loads, threads->warp_count);
    return flags;
}

/* NULL past the launch's bytes. */
static last_write *word_at(sp_flags *flags, int owner, uint32_t address)
{
    if (!flags->words[owner])
        flags->words[owner] =
            SP_SPEND(flags->threads->clocks.memory, last_write, flags->word_count);
    return address / WORD < flags->word_count ? &flags->words[owner][address / WORD] : NULL;
}

static bool is_news(const sp_threads *threads, int warp, uint32_t lane, const last_write *write)
{
    const sp_view *view = threads->warps[warp].views;
    while (!(view->lanes >> lane & 1))
        view++;
    return sp_unordered_lanes(threads, &(sp_view){view->clock, 1U << lane, warp}, write->warp,
                              write->lanes, write->time);
}

/* What the writer knew then is not kept; what it knows now is no less. */
static void learn_from_writers(sp_flags *flags, int warp, uint32_t lanes)
{
    sp_threads *threads = flags->threads;
    const last_write *const *words = flags->loads[warp].words;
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
        sp_release_until(threads, write->warp, write->lanes, write->time, &known);
        sp_acquire(threads, warp, readers, known);
        sp_clock_share(&threads->clocks, &known, NULL);
        *flags->doubts |= 1U << SP_DOUBT_FLAG;
        lanes &= ~readers;
    }
}

static void note_loads(sp_flags *flags, int warp, const sp_event *event)
{
    last_loads *loads = &flags->loads[warp];
    SP_EACH_LANE(lane, event->lanes)
    {
        loads->words[lane] = word_at(flags, event->owner, event->address[lane]);
        loads->lanes |= (uint32_t)(loads->words[lane] != NULL) << lane;
    }
    learn_from_writers(flags, warp, loads->lanes & event->lanes);
}

static void note_writes(sp_flags *flags, int warp, const sp_event *event)
{
    uint32_t now = flags->threads->now;
    SP_EACH_LANE(lane, event->lanes)
    {
        for (uint32_t at = 0; at < event->bytes; at += WORD) {
            last_write *word = word_at(flags, event->owner, event->address[lane] + at);
            if (word)
                *word = (last_write){now, (word->time == now ? word->lanes : 0) | 1U << lane, warp};
        }
    }
}

/* Atomics on many words at once are counters, such as a histogram's, and tell a thread nothing. */
static bool may_poll(const sp_event *event)
{
    uint32_t first = event->address[sp_first_lane(event->lanes)];
    return event->kind == SP_EVENT_LOAD ||
           (event->kind == SP_EVENT_ATOMIC &&
            sp_lanes_with(event->address, event->lanes, first) == event->lanes);
}

void sp_flags_step(sp_flags *flags, const sp_event *event)
{
    int warp = sp_warp_of(flags->threads, event);
    learn_from_writers(flags, warp, flags->loads[warp].lanes & event->lanes);
    flags->loads[warp].lanes &= ~event->lanes;
    if (event->bytes > LARGEST_FLAG)
        return;
    if (may_poll(event))
        note_loads(flags, warp, event);
    if (event->kind == SP_EVENT_STORE || event->kind == SP_EVENT_ATOMIC)
        note_writes(flags, warp, event);
}
