#include "sim/async/operands.h"

#include "sim/machine/events.h"
#include "sim/machine/shared.h"

#include <string.h>

void sp_spoil_row(sp_spoilt_rows *spoilt, uint32_t row, sp_reading reading)
{
    if (row >= SP_MAX_MATRIX_ROWS)
        return;
    spoilt->rows[row / 32] |= 1U << row % 32;
    if (!spoilt->any)
        spoilt->reading = reading;
    spoilt->reading.through_tensor_core = spoilt->any = true;
}

/* If its lowest and its highest chunk are in bounds, all are. */
static bool is_in_bounds(const sp_issuer *by, sp_event_kind kind, const sp_shared_operand *operand,
                         const sp_chunks *chunks)
{
    const sp_access_form form = {
        .space = SP_PTX_SHARED, .kind = kind, .bytes = SP_CHUNK_BYTES, .alignment = SP_CHUNK_BYTES};
    uint32_t ends[2] = {UINT32_MAX, 0}, addresses[SP_WARP_LANES] = {0};
    sp_event event;
    for (int i = 0; i < chunks->count; i++) {
        ends[0] = chunks->addresses[i] < ends[0] ? chunks->addresses[i] : ends[0];
        ends[1] = chunks->addresses[i] > ends[1] ? chunks->addresses[i] : ends[1];
    }
    for (int i = 0; i < 2; i++) {
        addresses[by->lane] = ends[i];
        sp_check_shared(by->warp, by->op, &form, addresses, 1U << by->lane, operand->marks, NULL,
                        &event);
        if (!event.lanes)
            return false;
    }
    return true;
}

static void find_unwritten(const sp_issuer *by, const sp_shared_operand *operand,
                           const sp_chunks *chunks, sp_spoilt_rows *spoilt)
{
    const sp_sim_block *block = &by->warp->cluster->blocks[operand->rank];
    const sp_shared_matrix *matrix = &operand->matrix;
    for (int i = 0; i < chunks->count; i++)
        for (uint32_t byte = 0; byte < SP_CHUNK_BYTES - matrix->padding; byte++) {
            const uint32_t index = (chunks->addresses[i] + byte) / 4;
            const uint32_t row =
                (uint32_t)chunks->rows[i] + (matrix->transposed ? byte / matrix->element_bytes : 0);
            if (!(block->states[index] >> byte % 4 & 1) && row < matrix->rows)
                sp_spoil_row(spoilt, operand->row_of_product + row,
                             sp_reading_of(by, block, index));
        }
    by->warp->run->work += chunks->count;
}

static void tell_pieces(const sp_issuer *by, sp_event_kind kind, const sp_shared_operand *operand,
                        sp_chunks *chunks)
{
    const uint32_t bytes = sp_join_chunks(chunks->addresses, &chunks->count);
    sp_event event;
    sp_begin_range_event(&event, by, kind,
                         &(sp_shared_range){operand->rank, 0, bytes, operand->marks});
    event.count = kind == SP_EVENT_TENSOR_MMA_READ ? by->lane : 0;
    for (int first = 0; first < chunks->count; first += SP_WARP_LANES) {
        const int left = chunks->count - first, count = left < SP_WARP_LANES ? left : SP_WARP_LANES;
        memcpy(event.address, chunks->addresses + first, (size_t)count * sizeof *event.address);
        event.lanes = SP_ALL_LANES >> (SP_WARP_LANES - count);
        sp_tell(by->warp, &event);
    }
}

bool sp_read_operand(const sp_issuer *by, sp_event_kind kind, const sp_shared_operand *operand,
                     uint32_t *hash, sp_spoilt_rows *spoilt)
{
    const sp_sim_block *block = &by->warp->cluster->blocks[operand->rank];
    uint32_t sums[SP_MAX_LANE_WORDS] = {0}, written[SP_MAX_LANE_WORDS], all = SP_WRITTEN_BYTES;
    sp_chunks chunks;
    sp_list_chunks(&operand->matrix, &chunks);
    by->warp->run->work += 8 + chunks.count / 2;
    if (!is_in_bounds(by, kind, operand, &chunks))
        return false;
    memset(written, 0xff, sizeof written);
    for (int i = 0; i < chunks.count; i++) {
        const uint32_t *words = block->words + chunks.addresses[i] / 4;
        const uint32_t *states = block->states + chunks.addresses[i] / 4;
        for (int w = 0; w < SP_MAX_LANE_WORDS; w++) {
            sums[w] = sums[w] * 33 + words[w];
            written[w] &= states[w];
        }
    }
    for (uint32_t w = 0; w * 4 < SP_CHUNK_BYTES - operand->matrix.padding; w++) {
        *hash = sp_scramble(*hash + sums[w]);
        all &= written[w];
    }
    if (all != SP_WRITTEN_BYTES)
        find_unwritten(by, operand, &chunks, spoilt);
    if (by->warp->cluster->take_event)
        tell_pieces(by, kind, operand, &chunks);
    return true;
}
