#include "sim/launch/lineage.h"

#include "sim/instructions/loads.h"
#include "sim/machine/faults.h"
#include "sim/machine/registers.h"

#include <string.h>

/* A lineage is a hash of the made-up bytes and the real numbers that went into a value. It is a
 * sum, so that neither a copy nor the order of operands changes it. It is LOST in a shuffle, an
 * atomic, local memory and the like, and then equal bits have to do. */
typedef uint32_t lineage;
enum { REAL, LOST };

typedef struct {
    lineage (*rows)[SP_WARP_LANES]; /* the registers of one warp after another */
    lineage *bytes;                 /* the window of one block after another */
} lineages;

static lineage settle(uint32_t hash)
{
    return hash > LOST ? hash : hash + LOST + 1;
}

static uint32_t hash_of(uint64_t number)
{
    return sp_scramble((uint32_t)number + sp_scramble((uint32_t)(number >> 32) + 1));
}

static lineage *row_of(const sp_sim_warp *warp, sp_reg reg)
{
    const sp_sim_run *run = warp->run;
    const lineages *all = run->watcher.data;
    const int number = warp->block->rank * run->warps_per_block + warp->index;
    return all->rows[(size_t)number * run->program->row_count + reg / SP_REG_STEP];
}

static lineage *bytes_of(const sp_sim_run *run, uint32_t rank)
{
    return ((const lineages *)run->watcher.data)->bytes + (size_t)rank * run->window_end;
}

static lineage lineage_of(const sp_sim_warp *warp, sp_reg reg, uint32_t lane)
{
    return sp_is_in_doubt(*sp_marks_of(warp, reg), 1U << lane) ? row_of(warp, reg)[lane] : REAL;
}

static lineage computed(const sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane)
{
    uint32_t sum = 0;
    bool is_real = true;
    for (int i = 0; i < op->source_count; i++) {
        const lineage source = lineage_of(warp, op->sources[i], lane);
        if (source == LOST)
            return LOST;
        is_real &= source == REAL;
        sum += source == REAL ? hash_of(sp_lane_value(warp, op->sources[i], lane)) : source;
    }
    return is_real ? REAL : settle(sum);
}

static bool selects(const sp_sim_op *op)
{
    return op->source_count == 3 && op->instruction &&
           !strcmp(op->instruction->form->opcode, "selp");
}

static lineage selected(const sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane)
{
    if (lineage_of(warp, op->sources[2], lane) != REAL)
        return computed(warp, op, lane);
    return lineage_of(warp, op->sources[!sp_lane_value(warp, op->sources[2], lane)], lane);
}

/* Of the first byte at an address in that space. */
static lineage loaded(const sp_sim_warp *warp, const sp_access_form *form, uint64_t address)
{
    const sp_sim_run *run = warp->run;
    if (form->space == SP_PTX_GLOBAL ||
        (form->space == SP_PTX_GENERIC && address < SP_SHARED_WINDOW))
        return settle(hash_of(~address));
    if (form->space == SP_PTX_LOCAL || address >= SP_LOCAL_WINDOW)
        return LOST;
    const uint32_t offset = (uint32_t)address % SP_MAX_WINDOW;
    const uint32_t rank =
        form->cluster_wide ? (uint32_t)address >> SP_RANK_SHIFT : (uint32_t)warp->block->rank;
    return offset < run->window_end && rank < (uint32_t)run->launch->cluster_blocks
               ? bytes_of(run, rank)[offset]
               : LOST;
}

static void follow_load(const sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                        const sp_transfer *transfer)
{
    SP_EACH_LANE(lane, lanes)
    {
        const uint64_t address = sp_lane_value(warp, op->sources[0], lane) + (uint64_t)op->offset;
        for (int i = 0; i < op->result_count && i < transfer->count; i++)
            row_of(warp, op->results[i])[lane] =
                loaded(warp, &transfer->form, address + (uint64_t)(i * transfer->bits / 8));
    }
}

static void follow_op(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    if (!op->result_count)
        return;
    const sp_transfer *transfer = sp_transfer_of(op);
    const bool computes = op->traits & SP_COMPUTES && !op->together, is_choice = selects(op);
    const uint32_t chosen =
        op->guard ? lanes & (sp_true_lanes(warp, op->guard) ^ op->guard_flip) : lanes;
    const uint32_t unsure = op->guard ? lanes & sp_marks_of(warp, op->guard)->made_up : 0;
    if (transfer)
        follow_load(warp, op, chosen, transfer);
    SP_EACH_LANE(lane, unsure | (transfer ? 0 : chosen))
    {
        const lineage result = !computes || unsure >> lane & 1 ? LOST
                               : is_choice                     ? selected(warp, op, lane)
                                                               : computed(warp, op, lane);
        for (int i = 0; i < op->result_count; i++)
            row_of(warp, op->results[i])[lane] =
                result > LOST ? settle(result + (uint32_t)i) : result;
    }
}

/* The lanes for which something made up chose the place or the way. That may well be what makes
 * their values equal, as in `if (x == most) best = x`. */
static uint32_t steered_lanes(const sp_sim_warp *warp, const sp_sim_op *op)
{
    const sp_marks address = *sp_marks_of(warp, op->sources[0]);
    return address.facts & SP_ARGUMENT_FACTS ? SP_ALL_LANES
                                             : address.made_up | warp->by_memory.lanes;
}

static void name_arguments(const sp_sim_warp *warp, sp_reg value, sp_event *event)
{
    SP_EACH_LANE(bit, sp_marks_of(warp, value)->facts & SP_ARGUMENT_FACTS)
    {
        event->made_up_arguments |= warp->run->arguments_of_fact[bit];
    }
}

static void follow_store(sp_sim_warp *warp, const sp_sim_op *op, sp_event *event)
{
    const sp_transfer *transfer = sp_transfer_of(op);
    const uint32_t known = transfer ? ~steered_lanes(warp, op) : 0;
    lineage *window = bytes_of(warp->run, (uint32_t)event->owner);
    SP_EACH_LANE(lane, event->lanes)
    {
        lineage *bytes = window + event->address[lane];
        for (uint32_t at = 0; at < event->bytes; at++) {
            const sp_reg value =
                transfer ? op->sources[1 + at * 8 / (uint32_t)transfer->bits] : SP_NO_REG;
            const lineage stored = known >> lane & 1 ? lineage_of(warp, value, lane) : LOST;
            if (stored != bytes[at] && stored != LOST && bytes[at] != LOST) {
                event->unchanged[at / 4] &= ~(1U << lane);
                name_arguments(warp, value, event);
            }
            bytes[at] = stored;
        }
    }
}

void sp_follow_lineage(sp_sim_run *run)
{
    const int64_t blocks = run->launch->cluster_blocks, bytes = blocks * run->window_end;
    const int64_t rows = blocks * run->warps_per_block * run->program->row_count;
    if (!sp_take_memory(run, (rows * SP_WARP_LANES + bytes) * (int64_t)sizeof(lineage)))
        return;
    lineages *all = SP_NEW(run->arena, lineages, 1);
    all->rows = sp_alloc(run->arena, (size_t)rows, sizeof *all->rows);
    all->bytes = SP_NEW(run->arena, lineage, bytes);
    run->watcher = (sp_watcher){all, follow_op, follow_store};
}
