/* wgmma. Each warp of a warpgroup reads its own 16 rows of A and all of B, and its results are made
 * up. Lane n holds rows n / 4 and 8 more, and of each 8 columns 2(n % 4) and the next.
 *
 * The four warps run a wgmma together, so a kernel may let one speak for all once it has waited.
 * Here they take turns. So a warp's wait lasts until the others have committed that group too,
 * and at a fence it lets them catch up. */
#include "sim/async/families.h"
#include "sim/async/operands.h"
#include "sim/instructions/loads.h"
#include "sim/instructions/plumbing.h"
#include "sim/machine/aligned.h"
#include "sim/machine/events.h"
#include "sim/machine/faults.h"
#include "sim/machine/groups.h"
#include "sim/machine/lanes.h"

#include <stdlib.h>
#include <string.h>

enum { WARP_ROWS = 16, DENSE_ROW_BYTES = 32 };
/* After these come the registers of A, if it is not in shared memory, and then those of D. */
enum { MASK_SOURCE, B_SOURCE, A_SOURCE, ADDS_SOURCE, METADATA_SOURCE, REGISTER_SOURCES };

typedef struct {
    sp_shared_matrix a, b; /* without what their descriptors say */
    int a_registers;       /* 0 if it has a descriptor */
    bool is_packed;        /* D has two halves in each register */
    uint32_t metadata_lanes;
} warpgroup_product;

static void read_shared(const sp_issuer *by, int source, sp_shared_matrix matrix, uint32_t *hash,
                        sp_spoilt_rows *spoilt)
{
    sp_shared_operand operand = {matrix, by->warp->block->rank, sp_address_marks(by, source, 1), 0};
    sp_read_wgmma_descriptor(sp_source_value(by, source), &operand.matrix);
    sp_read_operand(by, SP_EVENT_MMA_READ, &operand, hash, spoilt);
}

static void find_spoilt_registers(const sp_issuer *by, const warpgroup_product *product,
                                  sp_spoilt_rows *rows)
{
    sp_word words[2];
    sp_get(by->warp, by->op->sources[METADATA_SOURCE], words);
    SP_EACH_LANE(lane, words->marks.unwritten & product->metadata_lanes)
    {
        for (uint32_t row = lane / 4; row < WARP_ROWS; row += 8)
            sp_spoil_row(rows, row, words->unwritten.readings[lane]);
    }
    for (int i = 0; i < product->a_registers; i++) {
        sp_get(by->warp, by->op->sources[REGISTER_SOURCES + i], words);
        SP_EACH_LANE(lane, words->marks.unwritten)
        {
            sp_spoil_row(rows, lane / 4 + 8 * ((uint32_t)i % 2), words->unwritten.readings[lane]);
        }
    }
}

static void spoil_result(const warpgroup_product *product, uint32_t index,
                         const sp_spoilt_rows *rows, const sp_spoilt_rows *columns, sp_word *result)
{
    const uint32_t pair = product->is_packed ? index : index / 2;
    for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++) {
        const uint32_t column = pair / 2 * 8 + lane % 4 * 2;
        if (sp_is_spoilt(rows, lane / 4 + pair % 2 * 8))
            sp_spoil_lanes(result, 1U << lane, rows->reading);
        else if (product->is_packed
                     ? sp_is_spoilt(columns, column) || sp_is_spoilt(columns, column + 1)
                     : sp_is_spoilt(columns, column + index % 2))
            sp_spoil_lanes(result, 1U << lane, columns->reading);
    }
}

static void keep_spoilt(const sp_sim_warp *warp, sp_reg accumulator, uint32_t lanes,
                        sp_word *result)
{
    sp_word old[2];
    sp_get(warp, accumulator, old);
    SP_EACH_LANE(lane, old->marks.unwritten)
    {
        old->unwritten.readings[lane].through_tensor_core = true;
    }
    sp_spoil_like(result, old, lanes);
}

static void multiply(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                     const sp_meeting *meeting)
{
    const warpgroup_product *product = op->detail;
    const sp_issuer by = {warp, op, (uint32_t)sp_first_lane(lanes)};
    const uint32_t adding = lanes & sp_true_lanes(warp, op->sources[ADDS_SOURCE]);
    sp_spoilt_rows rows = {0}, columns = {0};
    sp_word hash, result[2];
    sp_shared_matrix a = product->a;
    uint32_t seed = 0;
    (void)meeting;
    if (!sp_require_whole_warp(warp, op, lanes) ||
        !sp_require_one_value(warp, op, A_SOURCE, "descriptor") ||
        !sp_require_one_value(warp, op, B_SOURCE, "descriptor"))
        return;
    a.first_row = (uint32_t)warp->index % SP_WARPGROUP_WARPS * WARP_ROWS;
    if (!product->a_registers)
        read_shared(&by, A_SOURCE, a, &seed, &rows);
    read_shared(&by, B_SOURCE, product->b, &seed, &columns);
    sp_hash_sources(warp, op, METADATA_SOURCE, &hash);
    if (hash.marks.unwritten)
        find_spoilt_registers(&by, product, &rows);
    for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++)
        hash.lanes[lane] += seed + lane * 0x9e3779b9U;
    for (int i = 0; i < op->result_count; i++) {
        sp_make_up_result(&hash, i, result);
        if (rows.any || columns.any)
            spoil_result(product, (uint32_t)i, &rows, &columns, result);
        if (sp_marks_of(warp, op->results[i])->unwritten & adding)
            keep_spoilt(warp, op->results[i], adding, result);
        sp_put(warp, op->results[i], lanes, result);
    }
}

/* N, from "m64n128k16"; 0 if there is no such shape. */
static uint32_t columns_of(const sp_ptx_form *form)
{
    for (int i = 0; i < form->modifier_count; i++)
        if (!strncmp(form->modifiers[i], "m64n", 4)) {
            const unsigned long columns = strtoul(form->modifiers[i] + 4, NULL, 10);
            return columns <= SP_MAX_MATRIX_ROWS && columns % 8 == 0 ? (uint32_t)columns : 0;
        }
    return 0;
}

bool sp_decode_wgmma(sp_decoder *d)
{
    const bool is_sparse = sp_with(d, "sp"),
               has_registers = sp_operand(d, 1)->kind == SP_PTX_VECTOR;
    const bool may_transpose = sp_ptx_type_bits(d->form->types[1]) == 16;
    const int adds = is_sparse ? 5 : 3, last = d->instruction->operand_count - 1;
    warpgroup_product product = {
        .a = {.rows = WARP_ROWS, .row_bytes = DENSE_ROW_BYTES, .element_bytes = 2},
        .b = {.rows = columns_of(d->form),
              .row_bytes = (uint32_t)DENSE_ROW_BYTES << is_sparse,
              .element_bytes = 2},
        .is_packed = d->form->types[0] == SP_PTX_F16};
    if (!product.b.rows)
        return false;
    /* Of each four lanes, the selector names two; for elements of a byte, all have metadata. */
    if (is_sparse)
        product.metadata_lanes = sp_ptx_type_bits(d->form->types[1]) < 16
                                     ? SP_ALL_LANES
                                     : 0x33333333U << sp_small_integer(d, sp_operand(d, 4)) % 2 * 2;
    if (may_transpose) {
        sp_operand(d, adds + 4 - has_registers);
        product.b.transposed = last > adds && sp_small_integer(d, sp_operand(d, last));
        product.a.transposed =
            last > adds && !has_registers && sp_small_integer(d, sp_operand(d, last - 1));
    }
    sp_add_source_register(d, sp_constant(d, SP_ALL_LANES, 32));
    sp_add_source(d, sp_operand(d, 2), 64);
    sp_add_source_register(d, has_registers ? SP_NO_REG : sp_value_of(d, sp_operand(d, 1), 64));
    sp_add_source(d, sp_operand(d, adds), 1);
    sp_add_source_register(d, is_sparse ? sp_value_of(d, sp_operand(d, 3), 32) : SP_NO_REG);
    product.a_registers = has_registers ? sp_add_sources(d, sp_operand(d, 1), 32) : 0;
    if (sp_add_results(d, sp_operand(d, 0)) != (int)product.b.rows / (product.is_packed ? 4 : 2))
        sp_refuse_operands(d);
    for (int i = 0; i < d->result_count; i++)
        sp_add_source_register(d, d->results[i]);
    sp_name_operation(d, sp_operation_name(SP_EVENT_MMA_READ));
    sp_sim_op *op = sp_emit_meeting(d, multiply, SP_TOUCHES_SHARED);
    op->variant = SP_SAME_OP;
    op->detail = SP_DETAIL(d, product);
    return true;
}

static void run_wait(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const uint32_t pending = (uint32_t)op->offset;
    sp_wait_at(warp, op, lanes, SP_AT_WGMMA_WAIT,
               warp->mma_groups > pending ? warp->mma_groups - pending : 0);
    sp_end_wgmma_waits(warp);
}

/* The wait has ended, so any warp that is still behind has exited, or is not in the block. */
static void run_after_wait(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const int first = warp->index - warp->index % SP_WARPGROUP_WARPS;
    const uint32_t pending = (uint32_t)op->offset;
    for (int other = first; other < first + SP_WARPGROUP_WARPS; other++) {
        const uint32_t committed =
            other < warp->run->warps_per_block ? warp->block->warps[other].mma_groups : 0;
        if (committed + pending < warp->mma_groups)
            sp_stop_thread(warp, op, (uint32_t)sp_first_lane(lanes),
                           sp_format(warp->run->keep,
                                     "waited for a wgmma that warp %d never ran, though it needs "
                                     "all of the warps %d to %d,",
                                     other, first, first + SP_WARPGROUP_WARPS - 1));
    }
}

static void commit(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                   const sp_meeting *meeting)
{
    (void)meeting;
    sp_tell_simply(warp, op, SP_EVENT_MMA_COMMIT, lanes, 0, 0);
    warp->mma_groups++;
}

static void run_after_commit(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    (void)op, (void)lanes;
    sp_end_wgmma_waits(warp);
}

bool sp_decode_wgmma_group(sp_decoder *d)
{
    const bool commits = sp_with(d, "commit_group");
    sp_add_source_register(d, sp_constant(d, SP_ALL_LANES, 32));
    sp_emit_meeting(d, commits ? commit : sp_only_meet, 0)->variant = SP_SAME_OP;
    if (commits) {
        sp_emit(d, run_after_commit, 0);
    } else if (sp_with(d, "wait_group")) {
        const int64_t pending = sp_small_integer(d, sp_operand(d, 0));
        sp_emit(d, run_wait, SP_ENDS_SEGMENT | SP_WAITS | SP_SYNCHRONIZES)->offset = pending;
        sp_emit(d, run_after_wait, 0)->offset = pending;
    } else {
        sp_emit_giving_way(d);
    }
    return true;
}
