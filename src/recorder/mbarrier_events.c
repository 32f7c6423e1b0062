/* The API does not give an mbarrier's count. It is read from the code, or else from what happens to
 * the mbarrier in its first phase. */
#include "recorder/mbarrier_events.h"

enum { MOST_ARRIVALS = (1 << 20) - 1 };
enum { EVEN = 1, ODD = 2 }; /* a wait's `count`, for the phase that it saw end */

typedef struct {
    bool starts_odd;   /* in phase 1, as cuBLAS makes some; PTX cannot */
    bool is_unclear;   /* or its first wait was for the wrong parity */
    uint32_t arrivals; /* in its first phase; MOST_ARRIVALS if nobody sees that end */
    bool is_reused;    /* somebody sees its second phase end */
} mbarrier_life;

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
    sp_set_mbarrier(event, instruction.may_be_remote ? sp_rank_in(address) : record->rank, address);
    if (is_copy) {
        event->kind = SP_EVENT_COPY_ARRIVE;
        event->count = instruction.value == 1;
    } else if (kind == SP_MBARRIER_INIT) {
        event->kind = SP_EVENT_MBARRIER_INIT;
    } else if (kind == SP_MBARRIER_WAIT) {
        event->kind = SP_EVENT_MBARRIER_WAIT;
        event->count = value & 1 ? ODD : EVEN;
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
 * that are logged before the first wait to see a phase end are all that it expected, or more. */
static mbarrier_life look_ahead(const sp_translator *t, const sp_event *init, bool may_start_odd)
{
    mbarrier_life life = {.arrivals = MOST_ARRIVALS};
    uint64_t arrivals = 0;
    bool has_waited = false;
    for (size_t i = t->index + 1; i < t->records.count && !life.is_reused; i++) {
        sp_record record = sp_record_at(t->records.items[i]);
        sp_event later;
        if (!read_mbarrier_event(t->code, &record, &later) || later.mbarrier != init->mbarrier ||
            later.mbarrier_owner != init->mbarrier_owner)
            continue;
        if (later.kind == SP_EVENT_MBARRIER_INIT || later.kind == SP_EVENT_MBARRIER_INVALIDATE)
            break;
        if (later.kind != SP_EVENT_MBARRIER_WAIT) {
            arrivals += (uint64_t)later.count * (uint64_t)sp_lane_count(later.lanes);
            continue;
        }
        if (may_start_odd && !has_waited) {
            life.starts_odd = later.count == (arrivals ? ODD : EVEN);
            life.is_unclear = life.starts_odd && arrivals;
        }
        has_waited = true;
        bool saw_first_end = later.count == (life.starts_odd ? ODD : EVEN);
        if (life.arrivals < MOST_ARRIVALS)
            life.is_reused = !saw_first_end && arrivals > life.arrivals;
        else if (saw_first_end && arrivals && arrivals < MOST_ARRIVALS)
            life.arrivals = (uint32_t)arrivals;
    }
    return life;
}

/* Arrivals beyond a count that is too small may all happen to come before the first wait ends. They
 * are taken on trust only where the mbarrier goes on to work, or is for the whole block. */
static bool is_doubtful(const sp_translator *t, mbarrier_life life)
{
    bool is_plain = life.arrivals == 1 || life.arrivals == MOST_ARRIVALS ||
                    life.arrivals == (uint32_t)t->code->launch->threads;
    return life.is_unclear || (!life.is_reused && !is_plain);
}

/* Sets the count, and gives whether the mbarrier starts in phase 1. */
static bool initialise(sp_translator *t, sp_event *init)
{
    uint32_t constant =
        sp_mbarrier_init_count(t->place.range->function, t->code->launch->arch, t->place.offset);
    mbarrier_life life = look_ahead(t, init, !constant);
    init->count = constant && constant < life.arrivals ? constant : life.arrivals;
    if (!constant && is_doubtful(t, life))
        t->coverage->guessed_count = t->place;
    return life.starts_odd;
}

void sp_on_mbarrier(sp_translator *t)
{
    sp_event event;
    if (!t->coverage->knows_mbarriers || !read_mbarrier_event(t->code, &t->record, &event))
        return;
    event.site = sp_site_at(t->code, t->place);
    int known = t->mbarriers.count;
    int index = sp_keys_add(&t->mbarriers, (uint64_t)event.mbarrier_owner << 32 | event.mbarrier);
    if (index == known)
        *SP_PUSH(t->mbarriers.arena, t->starts_odd, known) = false;
    if (event.kind == SP_EVENT_MBARRIER_INIT)
        t->starts_odd[index] = initialise(t, &event);
    else if (event.kind == SP_EVENT_MBARRIER_WAIT && t->starts_odd[index])
        event.count = event.count == EVEN ? ODD : EVEN;
    sp_add_event(t, &event);
}
