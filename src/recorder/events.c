/* Most callbacks are one event each. The work is in what the API leaves out or blurs:
 *   - An mbarrier's count is not given. It is read from the code, or else from its first phase.
 *   - One callback stands for several instructions, which the code tells apart.
 *   - A bulk copy is one instruction for a whole warp, so its thread is not known.
 *   - Fences, votes and the commits of bulk groups have no callback (paths.h).
 *   - The class of an access is not given (classes.h). */
#include "recorder/events.h"

#include "recorder/classes.h"
#include "recorder/tensor_map.h"
#include "recorder/values.h"
#include "recording/log.h"

enum { BULK_UNIT = 16, MOST_ARRIVALS = (1 << 20) - 1 };

typedef struct {
    size_t next_wait;       /* a record at or before its next wait for a group */
    uint32_t lanes_to_copy; /* in a loop that runs a bulk copy for each lane in turn */
    uint32_t last_alone;    /* the last lane to be logged alone */
    uint32_t have_stored;   /* lanes that have started a bulk store */
} warp_state;

typedef struct {
    sp_launch_code *code;
    sp_code_seen *coverage;
    sp_records records;
    sp_log_writer *writer;
    int64_t running; /* threads that have not exited */
    bool is_broken;  /* an event was out of range, so the log ends before it */
    bool has_mbarriers;
    sp_trails *trails;
    const sp_classes *classes;
    sp_values *values;
    warp_state *warps;

    size_t index; /* of the record at hand */
    sp_record record;
    sp_code_place place;
    warp_state *warp;
    uint32_t fenced_lanes; /* those that may have passed a fence on the way to it */
} translator;

static sp_event new_event(const translator *t, sp_event_kind kind)
{
    return (sp_event){.kind = kind,
                      .site = sp_site_at(t->code, t->place),
                      .block = t->record.rank,
                      .warp = t->record.warp,
                      .lanes = t->record.lanes};
}

static void emit(translator *t, const sp_event *event)
{
    t->is_broken |= sp_event_fault(t->code->launch, event) != NULL;
    if (t->is_broken)
        return;
    sp_event whole = *event;
    bool transposes = event->kind == SP_EVENT_MATRIX_STORE && sp_instruction_at(t->code, t->place).value;
    sp_values_step(t->values, &t->record, transposes, &whole);
    sp_log_add(t->writer, &whole);
}

static void emit_meeting(translator *t, uint32_t lanes, unsigned flags)
{
    sp_event event = new_event(t, SP_EVENT_LANES_MEET);
    event.lanes = lanes;
    event.flags = flags;
    if (sp_lane_count(lanes) > 1)
        emit(t, &event);
}

static void emit_counted(translator *t, sp_event_kind kind, uint32_t count)
{
    sp_event event = new_event(t, kind);
    event.count = count;
    emit(t, &event);
}

static uint32_t lowest_lane(uint32_t lanes)
{
    return lanes & (0 - lanes);
}

static void set_mbarrier(sp_event *event, int owner, uint32_t address)
{
    event->mbarrier_owner = owner;
    event->mbarrier = sp_offset_in(address);
}

/* The lanes in event->lanes take their addresses from the record: one event for each block. */
static void emit_access(translator *t, sp_event *event, bool may_be_remote)
{
    const uint32_t *address = t->record.addresses;
    t->is_broken |= !address;
    int owners[SP_WARP_LANES];
    for (uint32_t rest = t->record.lanes; rest && address; rest &= rest - 1, address++) {
        event->address[__builtin_ctz(rest)] = sp_offset_in(*address);
        owners[__builtin_ctz(rest)] = may_be_remote ? sp_rank_in(*address) : event->block;
    }
    event->bytes = event->bytes ? event->bytes : t->record.arguments[0];
    for (uint32_t left = event->lanes; left && address; left &= ~event->lanes) {
        event->owner = owners[__builtin_ctz(left)];
        event->lanes = 0;
        for (uint32_t rest = left; rest; rest &= rest - 1)
            event->lanes |= owners[__builtin_ctz(rest)] == event->owner ? lowest_lane(rest) : 0;
        emit(t, event);
    }
}

/* The compiler turns some of wmma's loads and stores into plain ones. */
static bool is_of_wmma(const sp_site *site)
{
    return site->inlined_count && strstr(site->inlined[0].file, "/crt/mma.hpp");
}

static void on_access(translator *t)
{
    uint32_t bytes = t->record.arguments[0], flags = t->record.arguments[1], used = t->record.arguments[2];
    sp_event_kind read = flags & SP_API_WRITES ? SP_EVENT_ATOMIC : SP_EVENT_LOAD;
    sp_event event = new_event(t, flags & SP_API_READS ? read : SP_EVENT_STORE);
    event.flags = sp_class_of(t->classes, &t->record);
    if (event.kind == SP_EVENT_LOAD && bytes == 16 && used && used < 1 << 12)
        event.bytes = 12;
    bool meets = is_of_wmma(&t->code->launch->sites[event.site]);
    emit_meeting(t, meets ? t->record.lanes : 0, 0);
    emit_access(t, &event, t->record.callback == SP_ON_REMOTE_SHARED_MEMORY_ACCESS);
    emit_meeting(t, meets ? t->record.lanes : 0, 0);
}

static void on_matrix_access(translator *t)
{
    uint32_t flags = t->record.arguments[1], matrices = t->record.arguments[2];
    sp_event event = new_event(t, flags & SP_API_WRITES ? SP_EVENT_MATRIX_STORE : SP_EVENT_MATRIX_LOAD);
    event.lanes &= matrices < 4 ? (1U << 8 * matrices) - 1 : UINT32_MAX;
    emit_access(t, &event, false);
}

static void on_async_store(translator *t)
{
    sp_event event = new_event(t, SP_EVENT_ASYNC_STORE);
    event.flags = t->record.callback == SP_ON_ASYNC_REDUCTION ? SP_REDUCES : 0;
    set_mbarrier(&event, sp_rank_in(t->record.arguments[1]), t->record.arguments[1]);
    emit_access(t, &event, true);
}

/* Newer libraries report bar.arrive, and its "release" too. */
static void on_barrier(translator *t, sp_event_kind kind)
{
    bool only_arrives = sp_instruction_at(t->code, t->place).operation == SP_OP_BARRIER_ARRIVE;
    sp_event event = new_event(t, kind);
    event.flags = only_arrives ? SP_NO_WAIT : 0;
    event.barrier = (int)(t->record.arguments[0] % SP_NAMED_BARRIERS);
    event.count = t->record.arguments[1];
    if (kind == SP_EVENT_BARRIER_ARRIVE || !only_arrives)
        emit(t, &event);
}

static void on_warp_barrier(translator *t, sp_event_kind kind)
{
    if (sp_instruction_at(t->code, t->place).operation != SP_OP_WHOLE_WARP_SYNC || !sp_is_compilers_own(t->place))
        emit_counted(t, kind, t->record.arguments[0]);
}

/* An arrival that releases has a fence before it. That which publishes an mbarrier's initialisation
 * leaves no instruction, so once there are mbarriers any arrival may have had one. */
static void on_cluster_arrival(translator *t)
{
    sp_event event = new_event(t, SP_EVENT_CLUSTER_ARRIVE);
    bool is_readable = sp_instruction_at(t->code, t->place).operation == SP_OP_CLUSTER_ARRIVE;
    event.flags = is_readable && !t->fenced_lanes && !t->has_mbarriers ? SP_RELAXED : 0;
    emit(t, &event);
}

/* What a record does to an mbarrier, but for its site and an initial count. False if nothing. */
static bool read_mbarrier_event(sp_launch_code *code, const sp_record *record, sp_event *event)
{
    bool is_copy = record->callback == SP_ON_MEMCPY_ASYNC_BARRIER;
    if (!is_copy && record->callback != SP_ON_CUDA_BARRIER)
        return false;
    uint32_t address = record->arguments[0], kind = record->arguments[1],
             value = record->arguments[2];
    sp_instruction instruction = sp_instruction_at(code, sp_place_of(code, record->pc));
    *event = (sp_event){.block = record->rank, .warp = record->warp, .lanes = record->lanes};
    /* Only some instructions can reach another block; the rest ignore the rank in an address. */
    set_mbarrier(event, instruction.may_be_remote ? sp_rank_in(address) : record->rank, address);
    if (is_copy) {
        event->kind = SP_EVENT_COPY_ARRIVE;
        event->count = instruction.value == 1;
    } else if (kind == SP_MBARRIER_INIT) {
        event->kind = SP_EVENT_MBARRIER_INIT;
    } else if (kind == SP_MBARRIER_WAIT) {
        event->kind = SP_EVENT_MBARRIER_WAIT;
        event->count = 1 + (value & 1);
    } else if (kind == SP_MBARRIER_INVALIDATE) {
        event->kind = SP_EVENT_MBARRIER_INVALIDATE;
    } else if (instruction.operation == SP_OP_MBARRIER_ARRIVE) {
        event->kind = instruction.drops ? SP_EVENT_MBARRIER_DROP : SP_EVENT_MBARRIER_ARRIVE;
        event->count = instruction.value < 0 ? value : (uint32_t)instruction.value;
    } else {
        return false; /* mbarrier.expect_tx, or the first half of cp.async.mbarrier.arrive */
    }
    return true;
}

/* PTX allows no arrival in a phase until some wait has seen the one before it end. So the arrivals
 * that are logged before the first wait to see phase 0 end are exactly those that it expected. */
static uint32_t count_first_arrivals(translator *t, const sp_event *init)
{
    uint64_t arrivals = 0;
    for (size_t i = t->index + 1; i < t->records.count; i++) {
        sp_record record = sp_record_at(t->records.items[i]);
        sp_event later;
        if (!read_mbarrier_event(t->code, &record, &later) || later.mbarrier != init->mbarrier ||
            later.mbarrier_owner != init->mbarrier_owner)
            continue;
        if (later.kind == SP_EVENT_MBARRIER_INIT || later.kind == SP_EVENT_MBARRIER_INVALIDATE)
            break;
        if (later.kind != SP_EVENT_MBARRIER_WAIT)
            arrivals += (uint64_t)later.count * (uint64_t)__builtin_popcount(later.lanes);
        else if (later.count == 1)
            return arrivals && arrivals < MOST_ARRIVALS ? (uint32_t)arrivals : MOST_ARRIVALS;
    }
    return MOST_ARRIVALS; /* nobody sees a phase end, so none needs to */
}

static void on_mbarrier(translator *t)
{
    sp_event event;
    t->has_mbarriers = true;
    if (!t->coverage->knows_mbarriers || !read_mbarrier_event(t->code, &t->record, &event))
        return;
    event.site = sp_site_at(t->code, t->place);
    if (event.kind == SP_EVENT_MBARRIER_INIT) {
        /* Arrivals beyond a count that is too small may all happen to come before the wait. */
        uint32_t constant = sp_mbarrier_init_count(t->place.range->function, t->code->launch->arch,
                                                   t->place.offset);
        event.count = count_first_arrivals(t, &event);
        event.count = constant && constant < event.count ? constant : event.count;
    }
    emit(t, &event);
}

/* One instruction waits for both kinds of group. */
static void on_group_wait(translator *t)
{
    uint32_t pending = t->record.arguments[0];
    if (t->place.range->function &&
        sp_instruction_at(t->code, t->place).operation != SP_OP_GROUP_WAIT)
        return;
    emit_counted(t, SP_EVENT_COPY_WAIT, pending);
    if (t->coverage->has_bulk_stores)
        emit_counted(t, SP_EVENT_BULK_WAIT, pending);
}

/* How often in a row the warp logs the instruction at hand for the same lanes. */
static int count_repeats(const translator *t)
{
    int count = 1;
    for (size_t i = t->index + 1; i < t->records.count && count <= SP_WARP_LANES; i++) {
        sp_record later = sp_record_at(t->records.items[i]);
        if (sp_warp_in_cluster(&later) != sp_warp_in_cluster(&t->record) || !(later.lanes & t->record.lanes))
            continue;
        if (later.pc != t->record.pc || later.lanes != t->record.lanes)
            break;
        count++;
    }
    return count;
}

/* A bulk copy is reported by all active lanes, whichever it is for. If it runs once for each, they
 * take turns. Otherwise one of `likely` is taken for it, and what any of them knew it may know. */
static uint32_t lane_of_copy(translator *t, uint32_t likely)
{
    uint32_t lanes = t->record.lanes, *turns = &t->warp->lanes_to_copy;
    if (lanes == lowest_lane(lanes))
        return lanes;
    if (!(*turns & lanes) && count_repeats(t) == sp_lane_count(lanes))
        *turns = lanes;
    uint32_t lane = lowest_lane(*turns & lanes);
    *turns &= ~lane;
    if (lane)
        return lane;
    emit_meeting(t, lanes, SP_MAY_NOT_HAVE_RUN);
    return lowest_lane(lanes & likely ? lanes & likely : lanes);
}

static sp_event new_bulk_event(translator *t, sp_event_kind kind, uint32_t likely, uint32_t address)
{
    sp_event event = new_event(t, kind);
    event.lanes = lane_of_copy(t, likely);
    event.owner = event.block;
    event.address[sp_first_lane(event.lanes)] = sp_offset_in(address);
    return event;
}

/* The arguments start with the destination, its mbarrier and the blocks of a multicast. */
static void on_bulk_load(translator *t, uint32_t bytes)
{
    uint32_t mbarrier = t->record.arguments[1], blocks = t->record.arguments[2];
    sp_event event = new_bulk_event(t, SP_EVENT_BULK_WRITE, t->warp->last_alone, t->record.arguments[0]);
    event.bytes = bytes ? bytes : BULK_UNIT;
    event.flags = bytes ? 0 : SP_UNKNOWN_SIZE;
    do {
        event.owner = blocks ? __builtin_ctz(blocks) : sp_rank_in(mbarrier);
        set_mbarrier(&event, event.owner, mbarrier);
        emit(t, &event);
    } while (blocks &= blocks - 1);
}

static uint32_t bulk_bytes(uint32_t size)
{
    return (size & 0xffff) * BULK_UNIT;
}

static uint32_t lanes_of_next_wait(translator *t)
{
    size_t *at = &t->warp->next_wait;
    for (*at = *at > t->index ? *at : t->index; *at < t->records.count; ++*at) {
        sp_record later = sp_record_at(t->records.items[*at]);
        if (later.callback == SP_ON_PIPELINE_WAIT && later.rank == t->record.rank &&
            later.warp == t->record.warp)
            return later.lanes;
    }
    return 0;
}

static void on_bulk_store(translator *t)
{
    sp_event event =
        new_bulk_event(t, SP_EVENT_BULK_READ, lanes_of_next_wait(t), t->record.arguments[0]);
    event.bytes = bulk_bytes(t->record.arguments[1]);
    t->warp->have_stored |= event.lanes;
    if (event.bytes)
        emit(t, &event);
}

static void on_block_to_block(translator *t)
{
    const uint32_t *arguments = t->record.arguments;
    sp_event event = new_bulk_event(t, SP_EVENT_BULK_READ, t->warp->last_alone, arguments[0]);
    event.bytes = bulk_bytes(arguments[3]);
    if (!event.bytes)
        return;
    event.flags = SP_HAS_MBARRIER;
    set_mbarrier(&event, sp_rank_in(arguments[2]), arguments[2]);
    emit(t, &event);
    event.kind = SP_EVENT_BULK_WRITE;
    event.flags = t->record.callback == SP_ON_BULK_REDUCTION_SHARED_TO_SHARED ? SP_REDUCES : 0;
    event.owner = sp_rank_in(arguments[1]);
    event.address[__builtin_ctz(event.lanes)] = sp_offset_in(arguments[1]);
    emit(t, &event);
}

/* An operand's size counts its elements, but with a swizzle its rows lie further apart. */
static void on_mma(translator *t)
{
    enum { ENDS_GROUP = 1 };
    const uint32_t *arguments = t->record.arguments;
    sp_event event = new_event(t, SP_EVENT_MMA_READ);
    event.lanes = lowest_lane(event.lanes);
    event.owner = event.block;
    event.flags = SP_WIDE_RANGE | SP_UNKNOWN_SIZE;
    for (int i = 0; i < 4 && arguments[5]; i += 2) {
        event.address[__builtin_ctz(event.lanes)] = sp_offset_in(arguments[i]);
        event.bytes = arguments[i + 1];
        if (event.bytes)
            emit(t, &event);
    }
    if (arguments[4] & ENDS_GROUP)
        emit_counted(t, SP_EVENT_MMA_COMMIT, 0);
}

static void emit_passed(translator *t, const sp_trail *trail, sp_passing passing, sp_event *event)
{
    event->lanes = trail->lanes;
    event->flags |= trail->paths.all & passing ? 0 : SP_MAY_NOT_HAVE_RUN;
    if (trail->paths.some & passing)
        emit(t, event);
}

/* Too few commits can only make a copy seem to last longer. */
static void emit_commits(translator *t, const sp_trail *trail)
{
    sp_event commit = new_event(t, SP_EVENT_BULK_COMMIT);
    commit.lanes = trail->lanes & t->warp->have_stored;
    for (int i = 0; commit.lanes && i < trail->paths.fewest_commits; i++)
        emit(t, &commit);
    if (commit.lanes && trail->paths.most_commits > trail->paths.fewest_commits)
        t->coverage->lost_bulk_commit = true;
}

/* What the record's lanes passed on their way to it. These events are given its site. */
static void emit_unreported(translator *t)
{
    sp_trail trails[SP_WARP_LANES];
    int count = sp_follow_trails(t->trails, &t->record, t->place, trails);
    t->fenced_lanes = 0;
    for (const sp_trail *trail = trails; trail < trails + count; trail++) {
        bool is_wide = trail->paths.some & SP_PASSES_WIDE_FENCE;
        sp_event fence = new_event(t, SP_EVENT_FENCE), proxy = new_event(t, SP_EVENT_PROXY_FENCE);
        fence.flags = SP_RELEASES | SP_ACQUIRES;
        fence.scope = is_wide ? SP_SCOPE_GPU : SP_SCOPE_BLOCK;
        emit_passed(t, trail, is_wide ? SP_PASSES_WIDE_FENCE : SP_PASSES_FENCE, &fence);
        emit_passed(t, trail, SP_PASSES_PROXY_FENCE, &proxy);
        emit_commits(t, trail);
        t->fenced_lanes |= trail->paths.some & SP_PASSES_FENCE ? trail->lanes : 0;
    }
    for (const sp_trail *trail = trails; trail < trails + count; trail++)
        emit_meeting(t, trail->meeting_lanes, trail->paths.all & SP_PASSES_MEETING ? 0 : SP_MAY_NOT_HAVE_RUN);
}

static void translate(translator *t)
{
    const uint32_t *arguments = t->record.arguments;
    bool is_hopper = t->code->launch->arch == 90;
    switch (t->record.callback) {
    case SP_ON_SHARED_MEMORY_ACCESS:
    case SP_ON_REMOTE_SHARED_MEMORY_ACCESS:
        on_access(t);
        break;
    case SP_ON_MATRIX_MEMORY_ACCESS:
        on_matrix_access(t);
        break;
    case SP_ON_MEMCPY_ASYNC: {
        sp_event event = new_event(t, SP_EVENT_COPY);
        emit_access(t, &event, false);
        break;
    }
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
        emit_meeting(t, t->record.lanes, 0);
        break;
    case SP_ON_CLUSTER_BARRIER_ARRIVE:
        on_cluster_arrival(t);
        break;
    case SP_ON_CLUSTER_BARRIER_WAIT:
        emit_counted(t, SP_EVENT_CLUSTER_LEAVE, 0);
        break;
    case SP_ON_CUDA_BARRIER:
    case SP_ON_MEMCPY_ASYNC_BARRIER:
        on_mbarrier(t);
        break;
    case SP_ON_PIPELINE_COMMIT:
        emit_counted(t, SP_EVENT_COPY_COMMIT, 0);
        break;
    case SP_ON_PIPELINE_WAIT:
        on_group_wait(t);
        break;
    case SP_ON_BULK_COPY_GLOBAL_TO_SHARED:
        if (bulk_bytes(arguments[3]))
            on_bulk_load(t, bulk_bytes(arguments[3]));
        break;
    case SP_ON_TMA_LOAD: /* mode 0 is a tiled copy */
        on_bulk_load(t, is_hopper && !arguments[3] ? sp_tensor_box_bytes(&arguments[4]) : 0);
        break;
    case SP_ON_BULK_COPY_SHARED_TO_GLOBAL:
    case SP_ON_BULK_REDUCTION_SHARED_TO_GLOBAL:
        on_bulk_store(t);
        break;
    case SP_ON_BULK_COPY_SHARED_TO_SHARED:
    case SP_ON_BULK_REDUCTION_SHARED_TO_SHARED:
        on_block_to_block(t);
        break;
    case SP_ON_WARPGROUP_MMA_ASYNC:
        on_mma(t);
        break;
    case SP_ON_WARPGROUP_WAIT_GROUP:
        emit_counted(t, SP_EVENT_MMA_WAIT, arguments[0]);
        break;
    case SP_ON_BLOCK_EXIT:
        emit_counted(t, SP_EVENT_EXIT, 0);
        t->running -= __builtin_popcount(t->record.lanes);
        break;
    default:
        break;
    }
}

sp_cluster_log sp_make_events(sp_arena *scratch, sp_launch_code *code, sp_code_walker *walker, sp_code_seen *coverage, sp_records records)
{
    const sp_recorded_launch *launch = code->launch;
    translator t = {.code = code,
                    .coverage = coverage,
                    .records = records,
                    .writer = sp_log_begin(scratch),
                    .trails = sp_trails_new(scratch, code, walker),
                    .classes = sp_find_classes(scratch, code, walker, records),
                    .values = sp_values_new(scratch, launch),
                    .warps = SP_NEW(scratch, warp_state, launch->cluster_blocks * SP_MOST_WARPS),
                    .running = (int64_t)launch->threads * launch->cluster_blocks};
    for (; t.index < records.count && t.running > 0 && !t.is_broken; t.index++) {
        t.record = sp_record_at(records.items[t.index]);
        t.place = sp_place_of(code, t.record.pc);
        t.is_broken = t.record.rank >= launch->cluster_blocks;
        if (t.is_broken)
            break;
        t.warp = &t.warps[sp_warp_in_cluster(&t.record)];
        emit_unreported(&t);
        translate(&t);
        if (sp_lane_count(t.record.lanes) == 1)
            t.warp->last_alone = t.record.lanes;
    }
    sp_cluster_log log = sp_log_end(t.writer);
    log.data = sp_copy(code->arena, log.data, log.size, 1);
    log.cut = t.is_broken || t.running != 0;
    return log;
}
