/* Most of what a kernel does to shared memory is to read words that are in bounds and written. An
 * op can try that first with these, and fall back on access.h. They are inline, so that each copy
 * that widths.h makes of the op has its own. */
#ifndef SP_SIM_MACHINE_QUICK_H
#define SP_SIM_MACHINE_QUICK_H

#include "sim/machine/bounds.h"
#include "sim/machine/events.h"
#include "sim/machine/registers.h"
#include "sim/machine/shared.h"

typedef enum { SP_NOT_QUICK, SP_ONE_ADDRESS, SP_NEXT_WORDS, SP_SCATTERED } sp_address_pattern;

/* Puts the offsets of a shared access in the event, and sets nothing else of it. Lanes that are
 * left out get the first lane's. SP_NOT_QUICK if any needs a closer look. */
static inline sp_address_pattern sp_check_quickly(const sp_sim_warp *warp, const sp_sim_op *op,
                                                  const sp_access_form *form, sp_reg address,
                                                  uint32_t lanes, sp_event *restrict event)
{
    const sp_marks *marks = sp_marks_of(warp, address);
    const uint32_t *restrict addresses = sp_lanes_of(warp, address);
    const uint32_t added = (uint32_t)op->offset - ((uint32_t)warp->block->rank << SP_RANK_SHIFT);
    const uint32_t first = addresses[sp_first_lane(lanes)] + added;
    uint32_t low = first, high = first, bits = first, strays = 0;
    sp_address_pattern pattern = SP_ONE_ADDRESS;
    if (marks->facts & SP_VARIES) {
        for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++) {
            const uint32_t offset = addresses[lane] + added;
            event->address[lane] = lanes & sp_bit_of_lane[lane] ? offset : first;
            strays |= event->address[lane] ^ (first + 4 * lane);
        }
        pattern = strays ? SP_SCATTERED : SP_NEXT_WORDS;
    } else {
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            event->address[lane] = first;
    }
    if (pattern == SP_NEXT_WORDS) {
        high += 4 * (SP_WARP_LANES - 1);
        bits |= 4;
    } else if (pattern == SP_SCATTERED) {
        for (int lane = 0; lane < SP_WARP_LANES; lane++) {
            low = event->address[lane] < low ? event->address[lane] : low;
            high = event->address[lane] > high ? event->address[lane] : high;
            bits |= event->address[lane];
        }
    }
    sp_sim_run *run = warp->run;
    const sp_bounds bounds = sp_bounds_of(run, marks->origins);
    if (marks->unwritten || low < bounds.start || low > high ||
        (uint64_t)high + form->bytes > bounds.end || bits & (form->alignment - 1))
        return SP_NOT_QUICK;
    if (high + form->bytes > run->touched_end)
        run->touched_end = high + form->bytes;
    return pattern;
}

/* The marks of what is read from words that all have this state. False if that is not enough. */
static inline bool sp_mark_quickly(const sp_sim_warp *warp, sp_reg address, uint32_t state,
                                   sp_marks *marks)
{
    const sp_marks of_address = *sp_marks_of(warp, address);
    const uint32_t made_up = state & SP_MADE_UP_BYTES;
    *marks = sp_join_marks(sp_marks_of_label(warp->run, state), warp->path);
    marks->made_up |= made_up ? SP_ALL_LANES : of_address.made_up;
    marks->facts |= of_address.facts & (made_up ? SP_VARIES : UINT32_MAX);
    return (state & SP_WRITTEN_BYTES) == SP_WRITTEN_BYTES &&
           (!made_up || made_up == SP_MADE_UP_BYTES);
}

static inline void sp_tell_quickly(sp_sim_warp *warp, const sp_sim_op *op,
                                   const sp_access_form *form, sp_reg address, uint32_t lanes,
                                   sp_event *event)
{
    const sp_marks marks = *sp_marks_of(warp, address);
    sp_note_coverage(warp, op, lanes, marks);
    sp_begin_event(event, warp, op, form->kind, lanes);
    event->owner = event->block;
    event->bytes = form->bytes;
    event->flags = form->flags;
    if (sp_is_in_doubt(sp_join_marks(marks, warp->path), lanes))
        sp_add_doubts(event, warp, marks);
    sp_tell(warp, event);
}

#endif
