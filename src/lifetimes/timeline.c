/* A recording knows nothing of phases, so they are guessed; no verdict depends on this. The log is
 * cut at the barriers of the whole block, and each stretch goes to the phase in which most of its
 * buffers are live. Among equals the next phase wins, then the start of the loop, then the present
 * one. A buffer that the judge has found nothing against is never drawn outside its lifetime. */
#include "lifetimes/timeline.h"

#include "base/arith.h"
#include "lifetimes/replay.h"

#include <string.h>

enum { MAX_ITEMS = 2000, MAX_WORK = 20000000, MOST_STEPS = 1 << 29 };

typedef struct {
    sp_arena *arena;
    sp_timeline *out;
    sp_replay replay;
    const sp_resolved *resolved;
    bool *accused; /* for each buffer: a lifetime finding names it */
    bool any_accused;
    sp_phase_accesses *stretch; /* for each buffer, its reads and then its writes */
    int64_t barriers, work;
    int phase; /* -1 before the first stretch */
} builder;

static int fit_of(builder *b, int phase)
{
    int fit = 0;
    b->work += b->resolved->buffer_count;
    for (int i = 0; i < b->resolved->buffer_count; i++) {
        const sp_buffer *buffer = &b->resolved->buffers[i];
        const sp_phase_accesses *reads = &b->stretch[2 * (size_t)i], *writes = reads + 1;
        if (reads->site || writes->site)
            fit += sp_runs_has(buffer->live, phase) + sp_runs_has(buffer->held, phase);
    }
    return fit;
}

static int choose_phase(builder *b)
{
    const sp_flow *flow = &b->resolved->layout->flow;
    int now = (int)sp_max(b->phase, 0), earliest = flow->earliest[now];
    int favourites[] = {(int)sp_min(b->phase + 1, flow->phase_count - 1), earliest, now};
    int best = now, best_fit = -1, count = SP_COUNT(favourites) + flow->phase_count;
    for (int i = 0; i < count; i++) {
        int phase = i < SP_COUNT(favourites) ? favourites[i]
                                             : (now + i - SP_COUNT(favourites)) % flow->phase_count;
        int fit = phase < earliest && b->any_accused ? -1 : fit_of(b, phase);
        if (fit > best_fit) {
            best = phase;
            best_fit = fit;
        }
    }
    return best;
}

static int nearest_in(sp_runs phases, int phase)
{
    int at = sp_runs_search(phases, phase);
    return at < phases.count ? (int)sp_max(phase, phases.items[at].begin)
                             : phases.items[at - 1].end - 1;
}

static void add_to_timeline(builder *b, sp_phase_accesses item)
{
    sp_timeline *out = b->out;
    sp_runs held = b->resolved->buffers[item.buffer].held;
    item.phase = b->accused[item.buffer] || !held.count ? b->phase : nearest_in(held, b->phase);
    item.outside = !sp_runs_has(held, item.phase);
    b->work += out->count;
    for (int i = 0; i < out->count; i++) {
        sp_phase_accesses *known = &out->items[i];
        if (known->buffer == item.buffer && known->phase == item.phase &&
            known->writes == item.writes) {
            known->begin = sp_min(known->begin, item.begin);
            known->end = sp_max(known->end, item.end);
            return;
        }
    }
    *SP_PUSH(b->arena, out->items, out->count) = item;
}

static void end_stretch(builder *b)
{
    bool chosen = false;
    for (int i = 0; i < 2 * b->resolved->buffer_count; i++) {
        if (!b->stretch[i].site)
            continue;
        b->phase = chosen ? b->phase : choose_phase(b);
        chosen = true;
        add_to_timeline(b, b->stretch[i]);
        b->stretch[i].site = NULL;
    }
}

static void visit(void *data, const sp_piece *piece)
{
    builder *b = data;
    const sp_zone *zone = &b->replay.zones->items[piece->zone];
    if (piece->owner || !piece->sure || zone->owner_count != 1)
        return;
    int64_t barriers = sp_last_block_barrier(b->replay.order->barriers, 0).count;
    if (barriers > b->barriers) {
        end_stretch(b);
        b->replay.stop |= b->work > MAX_WORK || b->out->count > MAX_ITEMS;
    }
    b->barriers = barriers;
    int64_t shift = zone->shift - b->replay.zones->arena.base;
    sp_phase_accesses *item = &b->stretch[2 * zone->owners[0] + piece->writes];
    if (!item->site)
        *item = (sp_phase_accesses){.buffer = zone->owners[0],
                                    .writes = piece->writes,
                                    .begin = INT64_MAX,
                                    .site = &b->replay.survey->launch->sites[piece->event->site]};
    item->begin = sp_min(item->begin, piece->low + shift);
    item->end = sp_max(item->end, piece->high + shift);
}

static void note_accused(builder *b, const sp_trace_finding *finding)
{
    bool is_of_lifetimes =
        finding->finding.code == SP_WRONG_LIFETIME || finding->finding.code == SP_LATENT_LIFETIME;
    for (int i = 0; is_of_lifetimes && i < b->resolved->buffer_count; i++) {
        for (int k = 0; k < finding->buffers.count; k++)
            b->accused[i] |= !strcmp(finding->buffers.items[k], b->resolved->buffers[i].name);
        b->any_accused |= b->accused[i];
    }
}

sp_timeline sp_timeline_of(sp_arena *arena, const sp_traced_launch *launch)
{
    sp_timeline out = {0};
    if (launch->arena->apart->bytes > SP_MAX_TRACED_WINDOW)
        return out;
    sp_arena *scratch = sp_arena_child(arena);
    const sp_survey *survey = sp_survey_launch(scratch, launch->recorded);
    const sp_resolved *resolved = launch->arena->real->resolved;
    builder b = {.arena = arena,
                 .out = &out,
                 .resolved = resolved,
                 .accused = SP_NEW(scratch, bool, resolved->buffer_count),
                 .stretch = SP_NEW(scratch, sp_phase_accesses, 2 * resolved->buffer_count),
                 .phase = -1};
    for (int i = 0; i < launch->finding_count; i++)
        note_accused(&b, &launch->findings[i]);
    if (!survey->limit && launch->recorded->cluster_count) {
        b.replay =
            sp_replay_of(scratch, survey, sp_zones_of(scratch, *launch->arena), 0, SP_STRICT);
        b.replay.steps_left = MOST_STEPS;
        b.replay.visit = visit;
        b.replay.data = &b;
        sp_run_replay(&b.replay);
        end_stretch(&b);
        out.cut = b.replay.stop || b.replay.order->gave_up;
    }
    sp_arena_free(scratch);
    return out;
}
