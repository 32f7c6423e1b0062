#include "sim/machine/access.h"

#include "sim/machine/events.h"
#include "sim/machine/faults.h"
#include "sim/machine/global.h"
#include "sim/machine/local.h"
#include "sim/machine/origins.h"
#include "sim/machine/registers.h"
#include "sim/machine/shared.h"
#include "sim/machine/steering.h"

static void begin(sp_sim_access *access, sp_sim_warp *warp, const sp_sim_op *op,
                  const sp_access_form *form, uint32_t lanes, sp_marks marks)
{
    access->warp = warp;
    access->op = op;
    access->form = form;
    access->marks = marks;
    access->in_shared = form->space == SP_PTX_SHARED ? lanes : 0;
    access->in_local = form->space == SP_PTX_LOCAL ? lanes : 0;
    access->in_global = lanes & ~(access->in_shared | access->in_local);
    access->origins = NULL;
    access->refused = access->used_bytes = 0;
    access->element_bytes = 4;
    access->space = SP_PTX_SHARED;
}

/* However far an index has run, it stays in its window, and out of bounds. */
static bool is_in_window(uint64_t address, uint64_t window, uint32_t *offset)
{
    const int64_t distance = (int64_t)(address - window);
    *offset = distance == (int32_t)distance ? (uint32_t)distance : INT32_MAX;
    return (address - window + SP_SHARED_WINDOW / 2) < SP_SHARED_WINDOW;
}

/* A GPU traps on these. */
static void refuse_shared_addresses(sp_sim_access *access)
{
    SP_EACH_LANE(lane, access->in_global)
    {
        if (!is_in_window(access->far[lane], SP_SHARED_WINDOW, &access->near[lane]))
            continue;
        sp_report_wrong_space(access->warp, access->op, access->form, lane, access->near[lane],
                              access->marks);
        access->refused |= 1U << lane;
    }
    access->in_global &= ~access->refused;
}

void sp_begin_access_at(sp_sim_access *access, sp_sim_warp *warp, const sp_sim_op *op,
                        const sp_access_form *form, uint32_t lanes, sp_marks marks)
{
    begin(access, warp, op, form, lanes, marks);
    uint64_t bits = 0;
    for (int lane = 0; lane < SP_WARP_LANES; lane++) {
        access->near[lane] = (uint32_t)access->far[lane];
        bits |= access->far[lane];
    }
    if (form->space == SP_PTX_GLOBAL && marks.origins)
        refuse_shared_addresses(access);
    if (form->space != SP_PTX_GENERIC || bits < SP_SHARED_WINDOW / 2)
        return;
    SP_EACH_LANE(lane, lanes)
    {
        if (is_in_window(access->far[lane], SP_SHARED_WINDOW, &access->near[lane]))
            access->in_shared |= 1U << lane;
        else if (is_in_window(access->far[lane], SP_LOCAL_WINDOW, &access->near[lane]))
            access->in_local |= 1U << lane;
    }
    access->in_global &= ~(access->in_shared | access->in_local);
}

void sp_begin_access(sp_sim_access *access, sp_sim_warp *warp, const sp_sim_op *op,
                     const sp_access_form *form, uint32_t lanes, sp_reg address, int64_t offset)
{
    const sp_marks marks = *sp_marks_of(warp, address);
    const uint32_t unwritten =
        marks.unwritten & lanes ? sp_check_written(warp, op, address, lanes, "an address") : 0;
    const uint32_t *narrow = sp_row_of(warp, address);
    const uint64_t *wide = sp_row_of(warp, address);
    lanes &= ~unwritten;
    if (address & SP_REG_WIDE) {
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            access->far[lane] = wide[lane] + (uint64_t)offset;
        sp_begin_access_at(access, warp, op, form, lanes, marks);
    } else if (form->space == SP_PTX_SHARED || form->space == SP_PTX_LOCAL) {
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            access->near[lane] = narrow[lane] + (uint32_t)offset;
        begin(access, warp, op, form, lanes, marks);
    } else {
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            access->far[lane] = narrow[lane] + (uint64_t)offset;
        sp_begin_access_at(access, warp, op, form, lanes, marks);
    }
    access->origins = sp_mixed_origins(&warp->registers, address / SP_REG_STEP);
    access->refused |= unwritten;
    warp->cluster->dropped_store |= unwritten && form->writes && form->space == SP_PTX_SHARED;
}

bool sp_next_part(sp_sim_access *access)
{
    const sp_access_form *form = access->form;
    sp_event *event = &access->event;
    if (!(access->in_shared | access->in_local | access->in_global))
        return false;
    sp_begin_event(event, access->warp, access->op, form->kind, 0);
    event->bytes = form->bytes;
    event->flags = form->flags;
    event->scope = form->scope;
    access->space = SP_PTX_SHARED;
    while (access->in_shared) {
        const uint32_t taken =
            sp_check_shared(access->warp, access->op, form, access->near, access->in_shared,
                            access->marks, access->origins, event);
        access->in_shared &= ~taken;
        access->refused |= taken & ~event->lanes;
        if (event->lanes)
            return true;
    }
    uint32_t *next = access->in_local ? &access->in_local : &access->in_global;
    access->space = access->in_local ? SP_PTX_LOCAL : SP_PTX_GLOBAL;
    event->owner = 0;
    event->lanes = *next;
    *next = 0;
    return event->lanes != 0;
}

static bool is_signal(const sp_access_form *form)
{
    return form->flags & (SP_STRONG | SP_VOLATILE);
}

/* For a read that may be waiting for a flag. */
static void guess_flags(const sp_sim_access *access, sp_word *words)
{
    const uint32_t guess = access->warp->run->guess;
    for (uint32_t w = 0; w * 4 < access->form->bytes; w++) {
        const uint32_t made_up = words[w].marks.made_up & access->event.lanes;
        access->warp->cluster->idling |= made_up ? SP_POLLED_MADE_UP : 0;
        SP_EACH_LANE(lane, guess ? made_up : 0)
        {
            words[w].lanes[lane] = access->element_bytes == 8 && w % 2 ? 0 : guess - 1;
        }
    }
}

/* For reads of a traced header's zeros that the decoder cannot see, as in a debug build. */
static void mark_zeros(const sp_sim_access *access, sp_word *words)
{
    const sp_program *program = access->warp->run->program;
    const uint64_t zeros = program->addresses[access->warp->run->request->zeros - 1];
    const uint64_t first = (access->far[sp_first_lane(access->event.lanes)] - zeros) / 4;
    for (uint32_t w = 0; w * 4 < access->form->bytes; w++)
        if (first + w < (uint64_t)program->window.buffer_count)
            words[w].marks.origins = program->window.buffers[first + w].origin;
}

static void read_global(sp_sim_access *access, sp_word *words)
{
    const uint32_t lanes = access->event.lanes, first = (uint32_t)sp_first_lane(lanes);
    const bool varies = access->marks.facts & SP_VARIES;
    sp_sim_run *run = access->warp->run;
    run->work += varies ? 4 : 0;
    sp_load_global(run, access->far, varies ? lanes : 1U << first, access->form->bytes,
                   access->op->result_uses | (is_signal(access->form) ? SP_AS_SIGNAL : 0),
                   access->element_bytes, words);
    if (run->request->zeros)
        mark_zeros(access, words);
    if (access->op->traits & SP_ENDS_SEGMENT && !access->op->together)
        guess_flags(access, words);
    for (uint32_t w = 0; w * 4 < access->form->bytes && !varies; w++) {
        sp_marks marks = words[w].marks;
        marks.made_up = marks.made_up ? SP_ALL_LANES : 0;
        sp_fill_word(&words[w], words[w].lanes[first], marks);
    }
}

void sp_read_part(sp_sim_access *access, sp_word *words)
{
    const uint32_t lanes = access->event.lanes, bytes = access->form->bytes;
    if (access->space == SP_PTX_SHARED)
        sp_load_shared(access->warp, &access->event, words);
    else if (access->space == SP_PTX_LOCAL)
        sp_load_local(access->warp, access->near, lanes, bytes, words);
    else
        read_global(access, words);
    /* Which pointer led to made-up memory is of no interest. */
    for (uint32_t w = 0; w * 4 < bytes; w++) {
        sp_marks *marks = &words[w].marks;
        marks->facts |= access->marks.facts & (lanes & ~marks->made_up ? UINT32_MAX : SP_VARIES);
        marks->made_up |= access->marks.made_up;
        if (access->space == SP_PTX_SHARED)
            sp_doubt_loaded(access->warp, access->op, access->marks.origins, marks);
        if (marks->unwritten & lanes)
            sp_doubt_unwritten(access->warp, &words[w].unwritten, marks->unwritten & lanes,
                               access->marks);
    }
}

void sp_write_part(sp_sim_access *access, sp_word *words)
{
    sp_sim_warp *warp = access->warp;
    const uint32_t lanes = access->event.lanes, bytes = access->form->bytes;
    for (uint32_t w = 0; w * 4 < bytes; w++) {
        words[w].marks = sp_join_marks(words[w].marks, warp->path);
        if (access->space == SP_PTX_LOCAL)
            words[w].marks.made_up |= access->marks.made_up;
        if (access->space != SP_PTX_GLOBAL && words[w].marks.unwritten & lanes)
            sp_doubt_unwritten(warp, &words[w].unwritten, words[w].marks.unwritten & lanes,
                               access->marks);
        if (access->space == SP_PTX_GLOBAL && words[w].marks.unwritten & lanes) {
            sp_report_unwritten(warp, access->op, words[w].marks.unwritten & lanes,
                                &words[w].unwritten, "global memory");
            words[w].marks.made_up |= words[w].marks.unwritten;
        }
    }
    if (access->space == SP_PTX_SHARED) {
        sp_store_shared(warp, access->op, &access->event, words);
    } else if (access->space == SP_PTX_LOCAL) {
        sp_store_local(warp, access->near, lanes, bytes, words);
    } else {
        warp->run->work += 4;
        sp_store_global(warp->run, access->far, lanes, bytes, words, is_signal(access->form));
    }
}

static void tell_signal(const sp_sim_access *access)
{
    const sp_event_kind kind = access->form->kind;
    sp_event event;
    for (uint32_t left = access->event.lanes; left; left &= ~event.lanes) {
        sp_begin_event(&event, access->warp, access->op,
                       kind == SP_EVENT_LOAD    ? SP_EVENT_GLOBAL_LOAD
                       : kind == SP_EVENT_STORE ? SP_EVENT_GLOBAL_STORE
                                                : SP_EVENT_GLOBAL_ATOMIC,
                       0);
        event.flags = access->event.flags;
        event.scope = access->event.scope;
        event.location = access->far[sp_first_lane(left)];
        SP_EACH_LANE(lane, left)
        {
            event.lanes |= access->far[lane] == event.location ? 1U << lane : 0;
        }
        sp_tell(access->warp, &event);
        access->warp->run->work++;
    }
}

/* An event for each run of the bytes in use: whole words, or else an aligned part of one. */
static void tell_used_bytes(const sp_sim_access *access)
{
    const uint32_t used = access->used_bytes;
    sp_event event = access->event;
    if (access->form->alignment == 4 * SP_MAX_LANE_WORDS)
        event.flags |= SP_PART_OF_VECTOR;
    for (uint32_t start = 0; used >> start; start += event.bytes) {
        const uint32_t run = (uint32_t)__builtin_ctz(~(used >> start));
        event.bytes = run >= 4 && start % 4 == 0 ? run / 4 * 4 : run >= 2 && start % 2 == 0 ? 2 : 1;
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            event.address[lane] = access->event.address[lane] + start;
        if (run)
            sp_tell(access->warp, &event);
    }
}

void sp_tell_part(sp_sim_access *access)
{
    const sp_sim_warp *warp = access->warp;
    if (!warp->cluster->take_event)
        return;
    if (access->space == SP_PTX_SHARED) {
        sp_add_doubts(&access->event, warp, access->marks);
        if (access->used_bytes)
            tell_used_bytes(access);
        else
            sp_tell(warp, &access->event);
    } else if (access->space == SP_PTX_GLOBAL && is_signal(access->form) &&
               warp->run->program->has_fences) {
        tell_signal(access);
    }
}

void sp_gather_part(const sp_sim_access *access, sp_word *words, const sp_word *part,
                    uint32_t lanes, uint32_t *done)
{
    for (uint32_t w = 0; w * 4 < access->form->bytes && part != words; w++) {
        if (!*done)
            sp_fill_word(&words[w], 0, (sp_marks){0});
        sp_merge_word(&words[w], &part[w], lanes);
    }
    *done |= lanes;
}

void sp_gather_refused(const sp_sim_access *access, sp_word *words, uint32_t done)
{
    sp_word made_up[SP_MAX_WORDS];
    if (!access->refused)
        return;
    for (uint32_t w = 0; w * 4 < access->form->bytes; w++)
        sp_fill_word(&made_up[w], 0, (sp_marks){.made_up = SP_ALL_LANES});
    sp_gather_part(access, words, made_up, access->refused, &done);
}

void sp_read_all(sp_sim_access *access, sp_word *words)
{
    uint32_t done = 0;
    while (sp_next_part(access)) {
        sp_word later[SP_MAX_WORDS], *part = done ? later : words;
        sp_read_part(access, part);
        sp_tell_part(access);
        sp_gather_part(access, words, part, access->event.lanes, &done);
    }
    sp_gather_refused(access, words, done);
}

void sp_write_all(sp_sim_access *access, sp_word *words)
{
    while (sp_next_part(access)) {
        sp_write_part(access, words);
        sp_tell_part(access);
    }
}
