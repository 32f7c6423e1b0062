/* A word holds what was released with its value. A store replaces that, unless its thread wrote the
 * value before it too. An atomic adds to it, so whoever takes a lock learns from all who held it.
 */
#include "judge/flags.h"

#include "base/keys.h"

typedef struct {
    sp_clock *for_block[SP_MAX_CLUSTER_BLOCKS]; /* what a block's threads released for each other */
    sp_clock *for_all;                          /* and those with a wider scope, for any block */
    int writer;                                 /* of all of it: a thread of the cluster, or -1 */
} word;

struct sp_flags {
    sp_threads *threads;
    sp_fences *fences;
    sp_keys keys;
    word **words; /* in step with the keys */
    int count;
};

sp_flags *sp_flags_new(sp_threads *threads, sp_fences *fences)
{
    sp_flags *flags = SP_SPEND(threads->clocks.memory, sp_flags, 1);
    *flags = (sp_flags){threads, fences, .keys = {.arena = threads->clocks.memory->arena}};
    return flags;
}

static uint64_t key_of(const sp_event *event, uint32_t lane)
{
    if (!sp_event_has_addresses(event->kind))
        return event->location << 1 | 1;
    return ((uint64_t)event->owner * SP_MAX_WINDOW + event->address[lane]) << 1;
}

static bool reaches_other_blocks(const sp_flags *flags, const sp_event *event)
{
    return flags->threads->warp_count > flags->threads->warps_per_block &&
           (event->scope != SP_SCOPE_BLOCK || event->flags & SP_VOLATILE);
}

static void read_word(sp_flags *flags, const word *from, const sp_event *event, uint32_t lane)
{
    int warp = sp_warp_of(flags->threads, event);
    sp_clock *seen[SP_DISTANCES] = {from->for_block[event->block],
                                    reaches_other_blocks(flags, event) ? from->for_all : NULL};
    for (int distance = 0; distance < SP_DISTANCES; distance++) {
        if (seen[distance] && event->flags & SP_ACQUIRES)
            sp_acquire(flags->threads, warp, 1U << lane, seen[distance]);
        else if (seen[distance])
            sp_observe(flags->fences, warp, lane, (sp_distance)distance, seen[distance]);
    }
}

static void forget(sp_clocks *clocks, word *old)
{
    for (int block = 0; block < SP_MAX_CLUSTER_BLOCKS; block++)
        sp_clock_share(clocks, &old->for_block[block], NULL);
    sp_clock_share(clocks, &old->for_all, NULL);
}

static void write_word(sp_flags *flags, word *to, const sp_event *event, uint32_t lane, bool adds)
{
    sp_threads *threads = flags->threads;
    int warp = sp_warp_of(threads, event), writer = warp * SP_WARP_LANES + (int)lane;
    if (!adds && to->writer != writer)
        forget(&threads->clocks, to);
    to->writer = adds && to->writer != writer ? -1 : writer;
    sp_clock *known = NULL;
    if (event->flags & SP_RELEASES) {
        known = sp_clock_new(&threads->clocks);
        sp_release(threads, warp, 1U << lane, &known);
    }
    sp_clock_gather(&threads->clocks, &to->for_block[event->block],
                    known ? known : sp_fenced(flags->fences, warp, lane, SP_SAME_BLOCK));
    if (reaches_other_blocks(flags, event))
        sp_clock_gather(&threads->clocks, &to->for_all,
                        known ? known : sp_fenced(flags->fences, warp, lane, SP_OTHER_BLOCK));
    sp_clock_share(&threads->clocks, &known, NULL);
}

void sp_flags_step(sp_flags *flags, const sp_event *event)
{
    sp_event_kind kind = event->kind;
    bool is_atomic = kind == SP_EVENT_ATOMIC || kind == SP_EVENT_GLOBAL_ATOMIC;
    bool is_load = kind == SP_EVENT_LOAD || kind == SP_EVENT_GLOBAL_LOAD;
    int warp = sp_warp_of(flags->threads, event);
    SP_EACH_LANE(lane, event->lanes)
    {
        int index = sp_keys_find(&flags->keys, key_of(event, lane));
        bool releases = !is_load && (event->flags & SP_RELEASES ||
                                     sp_fenced(flags->fences, warp, lane, SP_SAME_BLOCK));
        if (index < 0 && !releases)
            continue;
        if (index < 0) {
            index = sp_keys_add(&flags->keys, key_of(event, lane));
            word *added = SP_SPEND(flags->threads->clocks.memory, word, 1);
            added->writer = warp * SP_WARP_LANES + (int)lane;
            *SP_PUSH(flags->keys.arena, flags->words, flags->count) = added;
        }
        if (is_load || (is_atomic && !(event->flags & SP_REDUCES)))
            read_word(flags, flags->words[index], event, lane);
        if (!is_load)
            write_word(flags, flags->words[index], event, lane, is_atomic);
    }
}
