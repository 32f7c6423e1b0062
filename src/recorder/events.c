/* Most callbacks are one event each. The work is in what the API leaves out or blurs:
 *   - One callback stands for several instructions, which the code tells apart.
 *   - Fences, votes and the commits of bulk groups have no callback (paths.h).
 *   - The class of an access is not given (classes.h). */
#include "recorder/events.h"

#include "recorder/async_events.h"
#include "recorder/mbarrier_events.h"

/* The event's lanes take their addresses from the record, `skipped` bytes further on. There is one
 * event for each block that they reach. */
static void add_access(sp_translator *t, sp_event event, uint32_t skipped, bool may_be_remote)
{
    uint32_t owners[SP_WARP_LANES] = {0};
    t->is_broken |= !t->record.addresses;
    sp_record_column(&t->record, 0, event.address);
    SP_EACH_LANE(lane, t->record.lanes)
    {
        owners[lane] = (uint32_t)(may_be_remote ? sp_rank_in(event.address[lane]) : event.block);
        event.address[lane] = sp_offset_in(event.address[lane]) + skipped;
    }
    event.bytes = event.bytes ? event.bytes : t->record.arguments[0];
    for (uint32_t left = event.lanes; left; left &= ~event.lanes) {
        event.owner = (int)owners[sp_first_lane(left)];
        event.lanes = sp_lanes_with(owners, left, (uint32_t)event.owner);
        sp_add_event(t, &event);
    }
}

/* The compiler joins neighbouring loads into one, which can cover words that the kernel does not
 * use. `used` has a bit for each byte that it does. */
static void add_used_words(sp_translator *t, sp_event load, uint32_t used, bool may_be_remote)
{
    enum { WORD = 4, WORD_MASK = 15, VECTOR = 16 };
    load.flags |= SP_PART_OF_VECTOR;
    for (uint32_t start = 0; start < VECTOR; start += load.bytes + WORD) {
        for (load.bytes = 0; used >> (start + load.bytes) & WORD_MASK;)
            load.bytes += WORD;
        if (load.bytes)
            add_access(t, load, start, may_be_remote);
    }
}

/* The compiler turns some of wmma's loads and stores into plain ones. */
static bool is_of_wmma(const sp_site *site)
{
    return site->inlined_count && strstr(site->inlined[0].file, "/crt/mma.hpp");
}

static void on_access(sp_translator *t)
{
    uint32_t bytes = t->record.arguments[0], flags = t->record.arguments[1],
             used = t->record.arguments[2];
    sp_event_kind read = flags & SP_API_WRITES ? SP_EVENT_ATOMIC : SP_EVENT_LOAD;
    sp_event event = sp_new_event(t, flags & SP_API_READS ? read : SP_EVENT_STORE);
    event.flags = sp_class_of(t->classes, &t->record, sp_instruction_at(t->code, t->place));
    bool meets = is_of_wmma(&t->code->launch->sites[event.site]);
    sp_add_meeting(t, meets ? t->record.lanes : 0, 0);
    bool may_be_remote = t->record.callback == SP_ON_REMOTE_SHARED_MEMORY_ACCESS;
    if (event.kind == SP_EVENT_LOAD && bytes == 16 && used && used < UINT16_MAX)
        add_used_words(t, event, used, may_be_remote);
    else
        add_access(t, event, 0, may_be_remote);
    sp_add_meeting(t, meets ? t->record.lanes : 0, 0);
}

static void on_matrix_access(sp_translator *t)
{
    uint32_t flags = t->record.arguments[1], matrices = t->record.arguments[2];
    sp_event event =
        sp_new_event(t, flags & SP_API_WRITES ? SP_EVENT_MATRIX_STORE : SP_EVENT_MATRIX_LOAD);
    event.lanes &= matrices < 4 ? (1U << 8 * matrices) - 1 : UINT32_MAX;
    add_access(t, event, 0, false);
}

static void on_async_store(sp_translator *t)
{
    sp_event event = sp_new_event(t, SP_EVENT_ASYNC_STORE);
    event.flags = t->record.callback == SP_ON_ASYNC_REDUCTION ? SP_REDUCES : 0;
    sp_set_mbarrier(&event, sp_rank_in(t->record.arguments[1]), t->record.arguments[1]);
    add_access(t, event, 0, true);
}

/* Newer libraries report bar.arrive, and its "release" too. */
static void on_barrier(sp_translator *t, sp_event_kind kind)
{
    bool only_arrives = sp_instruction_at(t->code, t->place).operation == SP_OP_BARRIER_ARRIVE;
    sp_event event = sp_new_event(t, kind);
    event.flags = only_arrives ? SP_NO_WAIT : 0;
    event.barrier = (int)(t->record.arguments[0] % SP_NAMED_BARRIERS);
    event.count = t->record.arguments[1];
    if (kind == SP_EVENT_BARRIER_ARRIVE || !only_arrives)
        sp_add_event(t, &event);
}

static void on_warp_barrier(sp_translator *t, sp_event_kind kind)
{
    if (sp_instruction_at(t->code, t->place).operation != SP_OP_WHOLE_WARP_SYNC ||
        !sp_is_compilers_own(t->place))
        sp_add_counted(t, kind, t->record.arguments[0]);
}

/* An arrival that releases has a fence before it. That which publishes an mbarrier's initialisation
 * leaves no instruction, so once there are mbarriers any arrival may have had one. */
static void on_cluster_arrival(sp_translator *t)
{
    sp_event event = sp_new_event(t, SP_EVENT_CLUSTER_ARRIVE);
    bool is_readable = sp_instruction_at(t->code, t->place).operation == SP_OP_CLUSTER_ARRIVE;
    event.flags =
        is_readable && !t->fenced_lanes && !t->mbarriers.count && t->coverage->knows_mbarriers
            ? SP_RELAXED
            : 0;
    sp_add_event(t, &event);
}

static void add_passed(sp_translator *t, const sp_trail *trail, sp_passing passing, sp_event *event)
{
    event->lanes = trail->lanes;
    event->flags |= trail->paths.all & passing ? 0 : SP_MAY_NOT_HAVE_RUN;
    if (trail->paths.some & passing)
        sp_add_event(t, event);
}

/* Too few commits can only make a copy seem to last longer. */
static void add_commits(sp_translator *t, const sp_trail *trail)
{
    sp_event commit = sp_new_event(t, SP_EVENT_BULK_COMMIT);
    commit.lanes = trail->lanes & t->warp->have_stored;
    for (int i = 0; commit.lanes && i < trail->paths.fewest_commits; i++)
        sp_add_event(t, &commit);
    if (commit.lanes && trail->paths.most_commits > trail->paths.fewest_commits)
        t->coverage->lost_bulk_commit = true;
}

/* What the record's lanes passed on their way to it. These events are given its site. */
static void add_unreported(sp_translator *t)
{
    sp_trail trails[SP_WARP_LANES];
    int count = sp_follow_trails(t->trails, &t->record, t->place, trails);
    t->fenced_lanes = 0;
    for (const sp_trail *trail = trails; trail < trails + count; trail++) {
        bool is_wide = trail->paths.some & SP_PASSES_WIDE_FENCE;
        sp_event fence = sp_new_event(t, SP_EVENT_FENCE),
                 proxy = sp_new_event(t, SP_EVENT_PROXY_FENCE);
        fence.flags = SP_RELEASES | SP_ACQUIRES;
        fence.scope = is_wide ? SP_SCOPE_GPU : SP_SCOPE_BLOCK;
        add_passed(t, trail, is_wide ? SP_PASSES_WIDE_FENCE : SP_PASSES_FENCE, &fence);
        add_passed(t, trail, SP_PASSES_PROXY_FENCE, &proxy);
        add_commits(t, trail);
        t->fenced_lanes |= trail->paths.some & SP_PASSES_FENCE ? trail->lanes : 0;
    }
    for (const sp_trail *trail = trails; trail < trails + count; trail++)
        sp_add_meeting(t, trail->meeting_lanes,
                       trail->paths.all & SP_PASSES_MEETING ? 0 : SP_MAY_NOT_HAVE_RUN);
}

static void translate(sp_translator *t)
{
    const uint32_t *arguments = t->record.arguments;
    switch (t->record.callback) {
    case SP_ON_SHARED_MEMORY_ACCESS:
    case SP_ON_REMOTE_SHARED_MEMORY_ACCESS:
        on_access(t);
        break;
    case SP_ON_MATRIX_MEMORY_ACCESS:
        on_matrix_access(t);
        break;
    case SP_ON_MEMCPY_ASYNC:
        add_access(t, sp_new_event(t, SP_EVENT_COPY), 0, false);
        break;
    case SP_ON_ASYNC_STORE:
    case SP_ON_ASYNC_REDUCTION:
        on_async_store(t);
        break;
    case SP_ON_BARRIER:
        on_barrier(t, SP_EVENT_BARRIER_ARRIVE);
        break;
    case SP_ON_BARRIER_RELEASE:
        on_barrier(t, SP_EVENT_BARRIER_LEAVE);
        break;
    case SP_ON_SYNCWARP:
        on_warp_barrier(t, SP_EVENT_WARP_ARRIVE);
        break;
    case SP_ON_SYNCWARP_RELEASE:
        on_warp_barrier(t, SP_EVENT_WARP_LEAVE);
        break;
    case SP_ON_SHFL:
        sp_add_meeting(t, t->record.lanes, 0);
        break;
    case SP_ON_CLUSTER_BARRIER_ARRIVE:
        on_cluster_arrival(t);
        break;
    case SP_ON_CLUSTER_BARRIER_WAIT:
        sp_add_counted(t, SP_EVENT_CLUSTER_LEAVE, 0);
        break;
    case SP_ON_CUDA_BARRIER:
    case SP_ON_MEMCPY_ASYNC_BARRIER:
        sp_on_mbarrier(t);
        break;
    case SP_ON_PIPELINE_COMMIT:
        sp_add_counted(t, SP_EVENT_COPY_COMMIT, 0);
        break;
    case SP_ON_PIPELINE_WAIT:
        sp_on_group_wait(t);
        break;
    case SP_ON_BULK_COPY_GLOBAL_TO_SHARED:
        sp_on_bulk_load(t);
        break;
    case SP_ON_TMA_LOAD:
        sp_on_tensor_load(t);
        break;
    case SP_ON_BULK_COPY_SHARED_TO_GLOBAL:
    case SP_ON_BULK_REDUCTION_SHARED_TO_GLOBAL:
        sp_on_bulk_store(t);
        break;
    case SP_ON_BULK_COPY_SHARED_TO_SHARED:
    case SP_ON_BULK_REDUCTION_SHARED_TO_SHARED:
        sp_on_block_to_block(t);
        break;
    case SP_ON_WARPGROUP_MMA_ASYNC:
        sp_on_mma(t);
        break;
    case SP_ON_WARPGROUP_WAIT_GROUP:
        t->warp->mma_wait = sp_new_event(t, SP_EVENT_MMA_WAIT);
        t->warp->mma_wait.count = arguments[0];
        break;
    case SP_ON_BLOCK_EXIT:
        sp_add_counted(t, SP_EVENT_EXIT, 0);
        t->running -= __builtin_popcount(t->record.lanes);
        break;
    default:
        break;
    }
}

sp_cluster_log sp_make_events(sp_arena *scratch, sp_launch_code *code, sp_code_walker *walker,
                              sp_code_seen *coverage, sp_records records)
{
    const sp_recorded_launch *launch = code->launch;
    sp_translator t = {.code = code,
                       .coverage = coverage,
                       .records = records,
                       .writer = sp_log_begin(scratch),
                       .descriptors = sp_descriptors_new(scratch),
                       .mbarriers = {.arena = scratch},
                       .trails = sp_trails_new(scratch, code, walker),
                       .classes = sp_find_classes(scratch, code, walker, records),
                       .values = sp_contents_new(scratch, launch),
                       .warps =
                           SP_NEW(scratch, sp_warp_state, launch->cluster_blocks * SP_MOST_WARPS),
                       .running = (int64_t)launch->threads * launch->cluster_blocks};
    for (; t.index < records.count && t.running > 0 && !t.is_broken; t.index++) {
        t.record = sp_record_at(records.items[t.index]);
        t.place = sp_place_of(code, t.record.pc);
        t.is_broken = t.record.rank >= launch->cluster_blocks;
        if (t.is_broken)
            break;
        t.warp = &t.warps[sp_warp_in_cluster(&t.record)];
        if (t.warp->mma_wait.lanes)
            sp_add_event(&t, &t.warp->mma_wait);
        t.warp->mma_wait.lanes = 0;
        add_unreported(&t);
        translate(&t);
        if (sp_lane_count(t.record.lanes) == 1)
            t.warp->last_alone = t.record.lanes;
    }
    sp_cluster_log log = sp_log_end(t.writer);
    log.data = sp_copy(code->arena, log.data, log.size, 1);
    log.cut = t.is_broken || t.running != 0;
    return log;
}
