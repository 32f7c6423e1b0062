/* Most callbacks are one event each. The work is in what the API leaves out or blurs:
 *   - An mbarrier's count is not given. It is read from the code, or else from its first phase.
 *   - One callback stands for several instructions, which the code tells apart.
 *   - A bulk copy is one instruction for a whole warp, so its thread is not known.
 *   - The commit of a bulk group has no callback (bulk_groups.h). */
#include "recorder/events.h"

#include "recorder/bulk_groups.h"
#include "recorder/tensor_map.h"
#include "recording/log.h"

enum { READS = 1, WRITES = 2 }; /* the API's flags of an access */
enum { BULK_UNIT = 16, MOST_ARRIVALS = (1 << 20) - 1 };

typedef struct {
    sp_launch_code *code;
    sp_code_seen *coverage;
    sp_records records;
    sp_log_writer *writer;
    int64_t running; /* threads that have not exited */
    bool is_broken;  /* an event was out of range, so the log ends before it */
    /* For each warp, a record at or before its next wait for a group. */
    size_t next_wait[SP_MAX_CLUSTER_BLOCKS][32];

    size_t index; /* of the record at hand */
    sp_record record;
    sp_code_place place;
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
    if (!t->is_broken)
        sp_log_add(t->writer, event);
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
    event->bytes = t->record.arguments[0];
    for (uint32_t left = event->lanes; left && address; left &= ~event->lanes) {
        event->owner = owners[__builtin_ctz(left)];
        event->lanes = 0;
        for (uint32_t rest = left; rest; rest &= rest - 1)
            event->lanes |= owners[__builtin_ctz(rest)] == event->owner ? lowest_lane(rest) : 0;
        emit(t, event);
    }
}

static void on_access(translator *t)
{
    uint32_t flags = t->record.arguments[1];
    sp_event_kind read = flags & WRITES ? SP_EVENT_ATOMIC : SP_EVENT_LOAD;
    sp_event event = new_event(t, flags & READS ? read : SP_EVENT_STORE);
    emit_access(t, &event, t->record.callback == SP_ON_REMOTE_SHARED_MEMORY_ACCESS);
}

static void on_matrix_access(translator *t)
{
    uint32_t flags = t->record.arguments[1], matrices = t->record.arguments[2];
    sp_event event = new_event(t, flags & WRITES ? SP_EVENT_MATRIX_STORE : SP_EVENT_MATRIX_LOAD);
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
    if (!sp_is_compilers_warp_sync(t->code, t->place))
        emit_counted(t, kind, t->record.arguments[0]);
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
    if (t->coverage->has_bulk_stores && (!pending || t->coverage->counts_bulk_groups))
        emit_counted(t, SP_EVENT_BULK_WAIT, pending);
    else if (t->coverage->has_bulk_stores)
        t->coverage->lost_bulk_wait = true;
}

/* Where one lane's copy is compiled as a predicated instruction, the whole warp reports it. Those
 * lanes have then come together, so any of `preferred` can stand for the one that it was. */
static sp_event new_bulk_event(translator *t, sp_event_kind kind, uint32_t preferred,
                               uint32_t address)
{
    uint32_t lanes = t->record.lanes;
    if (lanes != lowest_lane(lanes)) {
        emit_counted(t, SP_EVENT_WARP_ARRIVE, lanes);
        emit_counted(t, SP_EVENT_WARP_LEAVE, lanes);
    }
    sp_event event = new_event(t, kind);
    event.lanes = lowest_lane(lanes & preferred ? lanes & preferred : lanes);
    event.owner = event.block;
    event.address[__builtin_ctz(event.lanes)] = sp_offset_in(address);
    return event;
}

/* The arguments start with the destination, its mbarrier and the blocks of a multicast. */
static void on_bulk_load(translator *t, uint32_t bytes)
{
    uint32_t mbarrier = t->record.arguments[1], blocks = t->record.arguments[2];
    sp_event event = new_bulk_event(t, SP_EVENT_BULK_WRITE, 0, t->record.arguments[0]);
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
    size_t *at = &t->next_wait[t->record.rank][t->record.warp];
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
    const sp_function *function = t->place.range->function;
    sp_event event =
        new_bulk_event(t, SP_EVENT_BULK_READ, lanes_of_next_wait(t), t->record.arguments[0]);
    event.bytes = bulk_bytes(t->record.arguments[1]);
    if (event.bytes)
        emit(t, &event);
    if (function &&
        sp_commit_after(function, t->code->launch->arch, t->place.offset) != SP_STAYS_OPEN) {
        sp_event commit = new_event(t, SP_EVENT_BULK_COMMIT);
        commit.lanes = event.lanes;
        emit(t, &commit);
    } else if (!t->coverage->counts_bulk_groups) {
        t->coverage->lost_bulk_wait = true;
    }
}

static void on_block_to_block(translator *t)
{
    const uint32_t *arguments = t->record.arguments;
    sp_event event = new_bulk_event(t, SP_EVENT_BULK_READ, 0, arguments[0]);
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
    case SP_ON_CLUSTER_BARRIER_ARRIVE:
        emit_counted(t, SP_EVENT_CLUSTER_ARRIVE, 0);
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

sp_cluster_log sp_make_events(sp_arena *scratch, sp_launch_code *code, sp_code_seen *coverage,
                              sp_records records)
{
    const sp_recorded_launch *launch = code->launch;
    translator t = {.code = code,
                    .coverage = coverage,
                    .records = records,
                    .writer = sp_log_begin(scratch),
                    .running = (int64_t)launch->threads * launch->cluster_blocks};
    for (; t.index < records.count && t.running > 0 && !t.is_broken; t.index++) {
        t.record = sp_record_at(records.items[t.index]);
        t.place = sp_place_of(code, t.record.pc);
        t.is_broken = t.record.rank >= launch->cluster_blocks;
        if (!t.is_broken)
            translate(&t);
    }
    sp_cluster_log log = sp_log_end(t.writer);
    log.data = sp_copy(code->arena, log.data, log.size, 1);
    log.cut = t.is_broken || t.running != 0;
    return log;
}
