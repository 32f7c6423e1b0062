/* atom, red and fences. The lanes of a warp take their turns in order. */
#include "sim/instructions/families.h"
#include "sim/instructions/loads.h"
#include "sim/machine/events.h"
#include "sim/machine/registers.h"

#include <string.h>

typedef struct {
    sp_transfer transfer;
    sp_math_atomic *combine; /* NULL for exch and cas, which work on any number of words */
    bool compares;
} atomic;

typedef struct {
    sp_word old[SP_MAX_WORDS], new[SP_MAX_WORDS], b[SP_MAX_WORDS], c[SP_MAX_WORDS];
    uint32_t count;
} operands;

static uint64_t element(const sp_word *words, int bits, int index, uint32_t lane)
{
    const sp_word *at = &words[index * bits / 32];
    if (bits == 64)
        return (uint64_t)at[1].lanes[lane] << 32 | at[0].lanes[lane];
    return at->lanes[lane] >> index * bits % 32 & UINT32_MAX >> (32 - bits);
}

static void set_element(sp_word *words, int bits, int index, uint32_t lane, uint64_t value)
{
    sp_word *at = &words[index * bits / 32];
    const int shift = index * bits % 32;
    const uint32_t mask = bits >= 32 ? UINT32_MAX : ((1U << bits) - 1) << shift;
    at->lanes[lane] ^= (at->lanes[lane] ^ (uint32_t)value << shift) & mask;
    if (bits == 64)
        at[1].lanes[lane] = (uint32_t)(value >> 32);
}

static void compute(const atomic *a, operands *o, uint32_t lane, bool is_shared)
{
    const int bits = a->transfer.bits;
    bool equal = true;
    for (int i = 0; i < a->transfer.count && a->compares; i++)
        equal &= element(o->old, bits, i, lane) == element(o->b, bits, i, lane);
    for (uint32_t w = 0; w < o->count; w++) {
        sp_word *new = &o->new[w];
        sp_move_lane(new, lane, !a->compares ? &o->b[w] : equal ? &o->c[w] : &o->old[w], lane);
        if (!a->combine && !a->compares)
            continue;
        sp_spoil_like(new, &o->old[w], 1U << lane);
        new->marks.made_up |= (o->old[w].marks.made_up | o->b[w].marks.made_up) & 1U << lane;
        new->marks.facts |= o->old[w].marks.facts | o->b[w].marks.facts;
    }
    for (int i = 0; i < a->transfer.count && a->combine; i++)
        set_element(
            o->new, bits, i, lane,
            a->combine(element(o->old, bits, i, lane), element(o->b, bits, i, lane), 0, is_shared));
}

static bool is_same_address(const sp_sim_access *access, uint32_t a, uint32_t b)
{
    return access->space == SP_PTX_GLOBAL
               ? access->far[a] == access->far[b]
               : access->space == SP_PTX_SHARED &&
                     access->event.address[a] == access->event.address[b];
}

/* A lane finds what the last one before it left at its address. Only what the last leaves is kept.
 */
static void run_part(sp_sim_access *access, const atomic *a, operands *o)
{
    const uint32_t lanes = access->event.lanes;
    uint32_t latest = 0;
    sp_read_part(access, o->old);
    for (uint32_t w = 0; w < o->count; w++)
        sp_fill_word(&o->new[w], 0, (sp_marks){0});
    SP_EACH_LANE(lane, lanes)
    {
        SP_EACH_LANE(earlier, latest)
        {
            if (!is_same_address(access, earlier, lane))
                continue;
            for (uint32_t w = 0; w < o->count; w++)
                sp_move_lane(&o->old[w], lane, &o->new[w], earlier);
            latest &= ~(1U << earlier);
            break;
        }
        compute(a, o, lane, access->space == SP_PTX_SHARED);
        latest |= 1U << lane;
    }
    access->event.lanes = latest;
    sp_write_part(access, o->new);
    access->event.lanes = lanes;
    memset(access->event.unchanged, 0, sizeof access->event.unchanged);
    if (access->op->result_uses & SP_DECIDES)
        access->event.flags |= SP_POLLS;
    sp_tell_part(access);
    access->warp->run->work += sp_lane_count(lanes);
}

static void run_atomic(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const atomic *a = op->detail;
    const sp_transfer *transfer = &a->transfer;
    sp_sim_access access;
    sp_word results[SP_MAX_WORDS];
    operands o;
    uint32_t done = 0;
    o.count = (transfer->form.bytes + 3) / 4;
    sp_pack_words(warp, op->sources + 1, transfer->count, transfer->bits, o.b);
    if (a->compares)
        sp_pack_words(warp, op->sources + 1 + transfer->count, transfer->count, transfer->bits,
                      o.c);
    sp_begin_access(&access, warp, op, &transfer->form, lanes, op->sources[0], op->offset);
    access.element_bytes = (uint32_t)transfer->bits / 8;
    while (sp_next_part(&access)) {
        run_part(&access, a, &o);
        sp_gather_part(&access, results, o.old, access.event.lanes, &done);
    }
    if (!op->result_count)
        return;
    sp_gather_refused(&access, results, done);
    sp_note_flag_read(&access, lanes);
    sp_unpack_words(warp, op->results, transfer->count, transfer->bits, false, lanes, results);
}

bool sp_decode_atomic(sp_decoder *d)
{
    const bool returns = d->form->opcode[0] == 'a';
    atomic a = {.compares = sp_with(d, "cas")};
    if (!sp_read_transfer(d, SP_EVENT_ATOMIC, &a.transfer))
        return false;
    if (!a.compares && !sp_with(d, "exch") && !(a.combine = sp_math_find_atomic(d->instruction)))
        return false;
    a.transfer.form.flags |= SP_STRONG | (returns ? 0 : SP_REDUCES);
    const int64_t offset = sp_add_address(d, sp_operand(d, returns), &a.transfer.form.space);
    if (returns)
        sp_add_loaded(d, sp_operand(d, 0), &a.transfer);
    for (int i = 0; i <= a.compares; i++)
        sp_add_stored(d, sp_operand(d, returns + 1 + i), &a.transfer);
    sp_sim_op *op = sp_emit(d, run_atomic,
                            sp_traits_of_access(&a.transfer.form) |
                                (returns ? SP_ENDS_SEGMENT : 0) | (a.compares ? SP_SWAPS : 0));
    if (op->traits & SP_MAY_WRITE_SHARED && (a.combine || a.compares))
        op->traits ^= SP_MAY_WRITE_SHARED | SP_MAY_UPDATE_SHARED;
    op->offset = offset;
    op->detail = SP_DETAIL(d, a);
    return true;
}

static void run_fence(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const sp_access_form *form = op->detail;
    sp_event event;
    sp_begin_event(&event, warp, op, form->kind, lanes);
    event.flags = form->flags;
    event.scope = form->scope;
    sp_tell(warp, &event);
}

static void emit_proxy_fence(sp_decoder *d)
{
    const sp_access_form form = {.kind = SP_EVENT_PROXY_FENCE};
    sp_emit(d, run_fence, 0)->detail = SP_DETAIL(d, form);
}

/* A proxy fence that releases or acquires is also a fence between threads, as the ISA uses it
 * around a relaxed barrier. */
bool sp_decode_fence(sp_decoder *d)
{
    const bool is_one_way = sp_with(d, "async::generic");
    sp_access_form form = sp_access_form_of(d, SP_EVENT_FENCE);
    form.flags &= SP_RELEASES | SP_ACQUIRES;
    if (!form.flags)
        form.flags = SP_RELEASES | SP_ACQUIRES;
    if (sp_with(d, "proxy") && !is_one_way) {
        if (!sp_with(d, "async") || form.space == SP_PTX_GLOBAL)
            return sp_decode_nothing(d);
        emit_proxy_fence(d);
        return true;
    }
    if (sp_with(d, "mbarrier_init"))
        form.flags |= SP_RELAXED;
    else if (form.flags & SP_RELEASES)
        sp_emit_giving_way(d);
    if (is_one_way && form.flags & SP_RELEASES)
        emit_proxy_fence(d);
    d->program->has_fences = true;
    sp_emit(d, run_fence, 0)->detail = SP_DETAIL(d, form);
    if (is_one_way && !(form.flags & SP_RELEASES))
        emit_proxy_fence(d);
    return true;
}
