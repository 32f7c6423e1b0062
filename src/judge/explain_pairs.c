#include "judge/explain_pairs.h"

#include "base/arith.h"
#include "base/skyline.h"

#include <string.h>

/* A pair, with what its finding says of it. */
typedef struct {
    sp_arena *arena;
    const sp_recorded_launch *launch;
    sp_pair pair;
    const char *memory; /* "'tile'", "byte 1,024 of shared memory" */
    sp_shown_access shown[2];
    const char *places[2];
    const char *phrases[2]; /* "the load at k.cu:12" */
    sp_text message;
    const char *cure;
    const sp_survey *survey;
} telling;

static bool has_mbarrier(const sp_pair *pair)
{
    return (pair->accesses[0].traits | pair->accesses[1].traits) & SP_IS_OF_MBARRIER;
}

static sp_code code_of(const sp_pair *pair)
{
    static const sp_code codes[] = {
        [SP_UNFENCED] = SP_MISSING_FENCE,      [SP_BEFORE_START] = SP_EARLY_EXIT,
        [SP_AFTER_EXIT] = SP_EARLY_EXIT,       [SP_MAY_BE_LAPPED] = SP_HANG,
        [SP_SOURCE_EXITS] = SP_EARLY_EXIT,     [SP_NARROW_SCOPE] = SP_MISSING_FENCE,
        [SP_MIXED_UP] = SP_DATA_RACE,          [SP_COUNTS_TOO_SOON] = SP_DATA_RACE,
        [SP_HOLDS_TOO_LATE] = SP_DATA_RACE,    [SP_WAITS_TOO_SOON] = SP_DATA_RACE,
        [SP_UNFENCED_INIT] = SP_MISSING_FENCE, [SP_NEVER_READ] = SP_DATA_RACE,
        [SP_IN_WARPGROUP] = SP_WARP_RACE};
    if (pair->kind != SP_UNORDERED)
        return codes[pair->kind];
    if (pair->weight == SP_TOLERATED && pair->accesses->kind < SP_EVENT_TENSOR_LOAD)
        return SP_WARP_RACE;
    return has_mbarrier(pair) ? SP_BAD_MBARRIER : SP_DATA_RACE;
}

static const char *barrier_for(const telling *t)
{
    if (t->shown[0].rank != t->shown[1].rank)
        return "a cluster barrier";
    return t->pair.accesses[0].warp == t->pair.accesses[1].warp
               ? "__syncwarp()"
               : "a barrier such as __syncthreads()";
}

static void tell_under_way(telling *t, const char *wait)
{
    bool one_thread =
        t->shown[0].rank == t->shown[1].rank && t->shown[0].thread == t->shown[1].thread;
    sp_event_kind kind = t->pair.accesses->kind;
    bool anyone_can_wait = kind == SP_EVENT_BULK_WRITE || kind == SP_EVENT_ASYNC_STORE ||
                           kind >= SP_EVENT_TENSOR_MMA_READ;
    sp_text_printf(&t->message, "%s may still be %s %s at %s", t->phrases[0],
                   t->shown->writes ? "writing" : "reading", t->memory, t->phrases[1]);
    t->cure = sp_format(t->arena, "wait for the %s (%s)%s before %s", t->shown->operation, wait,
                        one_thread || anyone_can_wait
                            ? ""
                            : sp_format(t->arena, " and then pass %s", barrier_for(t)),
                        t->places[1]);
}

static const char *cure_for_race(const telling *t)
{
    const sp_kept_access *accesses = t->pair.accesses;
    if (has_mbarrier(&t->pair))
        return sp_format(t->arena,
                         "put %s after an mbarrier's init, and before its bytes are used again",
                         barrier_for(t));
    if (accesses[0].traits & accesses[1].traits & SP_IS_STRONG)
        return "give both a scope that covers the cluster";
    if (accesses[0].site == accesses[1].site && t->shown->writes)
        return "let one thread write each address, or use an atomic";
    if (accesses[1].kind == SP_EVENT_BULK_WRITE)
        return sp_format(t->arena,
                         "start the copy only after every thread is done with those bytes: release "
                         "the stage after %s, or put %s between the two",
                         t->places[0], barrier_for(t));
    const char *flag = (accesses[0].flags | accesses[1].flags) & SP_VOLATILE
                           ? "; volatile orders nothing, and a flag needs release and acquire"
                           : "";
    if (!strcmp(t->places[0], t->places[1]))
        return sp_format(t->arena, "put %s between the two accesses of %s%s", barrier_for(t),
                         t->places[0], flag);
    return sp_format(t->arena, "put %s %s%s", barrier_for(t),
                     sp_place_for_barrier(t->arena, t->survey, t->shown[0].site, t->shown[1].site),
                     flag);
}

static void tell_race(telling *t)
{
    const sp_pair *pair = &t->pair;
    const char *wait = sp_wait_for(pair->accesses->kind);
    if (wait) {
        tell_under_way(t, wait);
        return;
    }
    if (pair->accesses[0].site == pair->accesses[1].site)
        sp_text_printf(&t->message,
                       "several threads make %s on the same bytes of %s, and nothing "
                       "orders them",
                       t->phrases[0], t->memory);
    else
        sp_text_printf(&t->message, "nothing orders %s and %s, on the same bytes of %s",
                       t->phrases[0], t->phrases[1], t->memory);
    t->cure = cure_for_race(t);
    if (pair->weight != SP_TOLERATED)
        return;
    if (pair->doubts || t->launch->tells & SP_TELLS_VOLATILE)
        sp_text_put(&t->message, ", unless a warp runs in lockstep");
    else
        sp_text_put(&t->message, ", within one warp; a recording does not show whether they are "
                                 "volatile, and simulate does");
    if (pair->doubts)
        t->cure = sp_format(t->arena,
                            "put __syncwarp() after %s: shuffles, votes and matrix "
                            "instructions do not order memory",
                            t->places[0]);
}

static void tell(telling *t)
{
    switch (t->pair.kind) {
    case SP_UNORDERED:
        tell_race(t);
        break;
    case SP_UNFENCED:
        sp_text_printf(&t->message,
                       "no proxy fence stands between %s and %s, on the same bytes of %s",
                       t->phrases[0], t->phrases[1], t->memory);
        t->cure = sp_format(t->arena,
                            "put fence.proxy.async after %s, before the barrier or the "
                            "arrival that leads to %s",
                            t->places[0], t->places[1]);
        break;
    case SP_UNFENCED_INIT:
        sp_text_printf(&t->message,
                       "only a relaxed cluster barrier stands between %s and %s, with no fence "
                       "after the init",
                       t->phrases[0], t->phrases[1]);
        t->cure =
            sp_format(t->arena, "put fence.mbarrier_init.release.cluster after %s", t->places[0]);
        break;
    case SP_IN_WARPGROUP:
        sp_text_printf(&t->message,
                       "no barrier stands between the wait for %s and %s, which reads what other "
                       "threads copied to %s, so it relies on a warpgroup running in lockstep",
                       t->phrases[0], t->phrases[1], t->memory);
        t->cure = "put fence.proxy.async and a barrier such as __syncthreads() after the wait";
        break;
    case SP_NEVER_READ:
        tell_under_way(t, sp_wait_for(SP_EVENT_BULK_WRITE));
        sp_text_put(&t->message, ", though nothing that ran reads those bytes");
        break;
    case SP_BEFORE_START:
        sp_text_printf(&t->message,
                       "%s reaches %s in block %d of the cluster, which may not have started",
                       t->phrases[0], t->memory, t->pair.memory);
        t->cure = sp_format(t->arena, "pass a cluster barrier before %s", t->places[0]);
        break;
    case SP_AFTER_EXIT:
        sp_text_printf(&t->message,
                       "%s reaches %s in block %d of the cluster, which may have exited",
                       t->phrases[0], t->memory, t->pair.memory);
        t->cure = "pass a cluster barrier before the exit, once such accesses are over";
        break;
    case SP_SOURCE_EXITS:
        sp_text_printf(&t->message, "the copy at %s may still be reading %s when its block exits",
                       t->places[0], t->memory);
        t->cure =
            "pass a cluster barrier before the exit, once the other block has waited for the copy";
        break;
    case SP_NARROW_SCOPE:
        sp_text_printf(
            &t->message,
            "%s has only the scope of its own block, so it does not publish %s to %s in block %d",
            t->phrases[1], t->phrases[0], t->memory, t->pair.memory);
        t->cure = "arrive with .release.cluster, and wait with .acquire.cluster";
        break;
    case SP_MIXED_UP:
        sp_text_printf(&t->message,
                       "more warps than it counts may be at barrier %u at once, from %s%s%s, so "
                       "it may let the wrong ones go",
                       t->pair.address, t->places[0],
                       strcmp(t->places[0], t->places[1]) ? " and " : "",
                       strcmp(t->places[0], t->places[1]) ? t->places[1] : "");
        t->cure = "give each group of warps a barrier number of its own (__syncthreads() has 0), "
                  "or count them all";
        break;
    case SP_COUNTS_TOO_SOON:
        sp_text_printf(&t->message,
                       "%s may count for the same phase of %s as %s, and not for the next, so "
                       "a wait may pass too soon",
                       t->phrases[1], t->memory, t->phrases[0]);
        t->cure = "make the init count all arrivals, and expect_tx all bytes; use the next phase "
                  "only after a wait for this one";
        break;
    case SP_HOLDS_TOO_LATE:
        sp_text_printf(&t->message, "%s may end the phase of %s before %s has added to it",
                       t->phrases[1], t->memory, t->phrases[0]);
        t->cure =
            sp_format(t->arena, "let the thread arrive after %s, and not before", t->places[0]);
        break;
    case SP_WAITS_TOO_SOON:
        sp_text_printf(&t->message,
                       "%s may come before %s has ended the phase of %s before its own, and "
                       "would then pass at once",
                       t->phrases[1], t->phrases[0], t->memory);
        t->cure = "wait for every phase in turn, or pass a barrier with a thread that has";
        break;
    case SP_MAY_BE_LAPPED:
        sp_text_printf(&t->message,
                       "%s may end the next phase of %s before a warp has come to %s, which "
                       "would then wait for the wrong phase",
                       t->phrases[1], t->memory, t->phrases[0]);
        t->cure =
            "let every warp that waits for a phase arrive, here or on another mbarrier, before "
            "the next can end";
    }
    if (t->pair.weight == SP_DOUBTFUL)
        sp_put_doubts(&t->message, t->launch, t->pair.doubts);
}

static void name_made_up_arguments(telling *t, uint64_t which)
{
    const sp_simulated *simulated = t->launch->simulated;
    sp_text list = {.arena = t->arena}, flags = {.arena = t->arena};
    for (int i = 0; simulated && i < simulated->made_up_count; i++) {
        const sp_made_up_argument *argument = &simulated->made_up[i];
        if (!(which >> sp_min(argument->index, 63) & 1))
            continue;
        sp_list_add(&list, "%d is %s", argument->index, argument->value);
        sp_text_printf(&flags, " --arg %d=N", argument->index);
    }
    if (list.length)
        sp_text_printf(&t->message, " (of the made-up arguments, %s)", list.data);
    bool rests_on_made_up = t->pair.weight == SP_DOUBTFUL &&
                            t->pair.doubts & (1U << SP_DOUBT_ADDRESS | 1U << SP_DOUBT_PATH |
                                              1U << SP_DOUBT_OPERAND | 1U << SP_DOUBT_CHANCE);
    if (rests_on_made_up)
        t->cure = sp_format(t->arena,
                            "to settle it, %s%s%srun the kernel from a program; if it is "
                            "real, %s",
                            flags.length ? "give" : "", sp_text_string(&flags),
                            flags.length ? ", or " : "", t->cure);
}

static const char *name_memory(sp_arena *arena, const sp_pair *pair, const sp_array *array)
{
    if (pair->memory >= SP_MAX_CLUSTER_BLOCKS)
        return sp_format(arena, "tensor memory (column %u)", pair->address % SP_TENSOR_BAND);
    return array ? sp_format(arena, "'%s'", array->name) : "shared memory";
}

static void add_finding(sp_arena *arena, sp_traced_launch *launch, const sp_pairs *pairs,
                        const sp_survey *survey, const sp_pair *pair, const sp_array *array)
{
    telling t = {arena,
                 launch->recorded,
                 *pair,
                 name_memory(arena, pair, array),
                 .message = {.arena = arena},
                 .survey = survey};
    int per_block = (int)sp_ceil_div(t.launch->threads, SP_WARP_LANES);
    uint64_t made_up = 0;
    for (int i = 0; i < 2; i++) {
        const sp_kept_access *access = &pair->accesses[i];
        sp_witness witness = {.kind = access->kind,
                              .site = access->site,
                              .block = access->warp / per_block,
                              .thread = access->warp % per_block * SP_WARP_LANES +
                                        sp_first_lane(access->lanes)};
        t.shown[i] = sp_show_access(t.launch, &witness, array ? array->name : NULL);
        t.places[i] = sp_site_name(arena, t.shown[i].site);
        t.phrases[i] = sp_format(arena, "the %s at %s", t.shown[i].operation, t.places[i]);
        made_up |= pairs->made_up_arguments[access->site];
    }
    if (pair->doubts & 1U << SP_DOUBT_OPERAND && pairs->made_up_barrier)
        made_up |= pairs->made_up_arguments[pairs->made_up_barrier - 1];
    tell(&t);
    name_made_up_arguments(&t, made_up);
    sp_trace_finding *out = sp_add_trace_finding(arena, launch, code_of(pair));
    out->finding.severity = pair->weight == SP_CERTAIN ? SP_ERROR : SP_WARNING;
    out->finding.message = t.message.data;
    out->undecided = pair->weight == SP_DOUBTFUL;
    out->cure = t.cure;
    if (array)
        *SP_PUSH(arena, out->buffers.items, out->buffers.count) = array->name;
    out->access_count = pair->kind == SP_BEFORE_START ? 1 : 2;
    memcpy(out->accesses, t.shown, sizeof t.shown);
}

/* One fault is one finding: whichever of two lines came first, and however many instructions they
 * have. With no lines, there is one for each array and two kinds of access. */
static const char *fault_of(sp_arena *arena, const sp_pairs *pairs, const sp_pair *pair,
                            const sp_array *array)
{
    int sides[2];
    for (int i = 0; i < 2; i++) {
        const sp_kept_access *access = &pair->accesses[i];
        sides[i] = pairs->launch->sites[access->site].file ? pairs->place_of[access->site]
                                                           : -1 - access->kind;
    }
    if (pair->kind == SP_UNFENCED_INIT) /* one fence serves all uses */
        sides[1] = sides[0];
    return sp_format(arena, "%d %d %d %s", (int)pair->kind, (int)sp_min(sides[0], sides[1]),
                     (int)sp_max(sides[0], sides[1]), array ? array->name : "");
}

/* Whether anything read a byte that the instructions of a site's source line may have touched. */
static bool may_be_read(const sp_survey *survey, const sp_pairs *pairs, int site)
{
    const sp_site_summary *sites = survey->sites;
    int count = pairs->launch->site_count;
    int64_t low = UINT32_MAX, high = 0;
    for (int i = 0; i < count; i++) {
        if (pairs->place_of[i] == pairs->place_of[site] && sites[i].high) {
            low = sp_min(low, sites[i].low);
            high = sp_max(high, sites[i].high);
        }
    }
    for (int i = 0; i < count; i++) {
        if (sites[i].reads && sites[i].low < high && sites[i].high > low)
            return true;
    }
    return false;
}

/* To warm the L2 cache, a kernel may load tile after tile into one buffer that it never reads. */
static bool only_prefetches(const sp_survey *survey, const sp_pairs *pairs, const sp_pair *pair)
{
    if (pair->kind != SP_UNORDERED || pair->weight != SP_CERTAIN || !pairs->launch->simulated ||
        has_mbarrier(pair))
        return false;
    for (int i = 0; i < 2; i++) {
        const sp_kept_access *access = &pair->accesses[i];
        if (access->kind != SP_EVENT_BULK_WRITE || may_be_read(survey, pairs, access->site))
            return false;
    }
    return true;
}

void sp_explain_pairs(sp_arena *arena, sp_traced_launch *launch, const sp_survey *survey,
                      const sp_pairs *pairs, sp_buffer_names names)
{
    sp_arena *scratch = sp_arena_child(arena);
    sp_names faults = {.arena = scratch};
    sp_pair *all = SP_NEW(scratch, sp_pair, pairs->count);
    sp_keyed *order = SP_NEW(scratch, sp_keyed, pairs->count);
    bool may_be_ordered = false;
    for (int i = 0; i < launch->recorded->unseen_count; i++)
        may_be_ordered |= launch->recorded->unseen[i].kind == SP_UNSEEN_ORDERING;
    for (int i = 0; i < pairs->count; i++) {
        all[i] = pairs->items[i];
        if (only_prefetches(survey, pairs, &all[i])) {
            all[i].kind = SP_NEVER_READ;
            all[i].weight = SP_TOLERATED;
        }
        if (may_be_ordered && all[i].weight != SP_TOLERATED) {
            all[i].weight = SP_DOUBTFUL;
            all[i].doubts |= 1U << SP_DOUBT_UNKNOWN;
        }
        order[i] = (sp_keyed){-sp_rank_of_pair(&all[i]), i};
    }
    sp_sort_keyed(order, pairs->count);
    for (int i = 0; i < pairs->count; i++) {
        const sp_pair *pair = &all[order[i].index];
        const sp_array *array = pair->memory < SP_MAX_CLUSTER_BLOCKS && pair->kind != SP_MIXED_UP
                                    ? sp_array_at(names.items, names.count, pair->address)
                                    : NULL;
        if (!survey->sites[pair->accesses[0].site].is_mark &&
            !survey->sites[pair->accesses[1].site].is_mark &&
            sp_names_add(&faults, fault_of(scratch, pairs, pair, array), i) < 0)
            add_finding(arena, launch, pairs, survey, pair, array);
    }
    if (pairs->too_many)
        sp_add_unseen(arena, launch, "more pairs of lines race than can be kept; mend these first");
    sp_arena_free(scratch);
}
