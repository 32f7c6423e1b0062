#include "sim/machine/local.h"

#include "sim/machine/origins.h"
#include "sim/machine/registers.h"

/* Lanes that use one address share rows. Gives those of them that may, and makes room for it. */
static uint32_t reach(sp_sim_warp *warp, uint32_t address, uint32_t lanes, uint32_t bytes)
{
    uint32_t within = 0;
    if (address > SP_MAX_LOCAL_BYTES)
        return 0;
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        within |= address + bytes <= warp->stack_top[lane] ? sp_bit_of_lane[lane] : 0;
    const uint32_t rows = address / 4 + (bytes + 3) / 4;
    if (lanes & within && rows > warp->local.count && !sp_grow_rows(warp, &warp->local, 2 * rows))
        return 0;
    return lanes & within;
}

static void shift_down(sp_word *word, uint32_t bits)
{
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        word->lanes[lane] >>= bits;
    SP_EACH_LANE(lane, word->marks.unwritten)
    {
        word->unwritten.bits[lane] >>= bits;
    }
}

void sp_load_local(sp_sim_warp *warp, const uint32_t addresses[SP_WARP_LANES], uint32_t lanes,
                   uint32_t bytes, sp_word *words)
{
    for (uint32_t left = lanes, alike; left; left &= ~alike) {
        const uint32_t address = addresses[sp_first_lane(left)];
        alike = sp_lanes_with(addresses, left, address);
        const uint32_t reached = reach(warp, address, alike, bytes);
        for (uint32_t w = 0; w * 4 < bytes; w++) {
            sp_word part, *word = left == lanes ? &words[w] : &part;
            if (reached) {
                sp_read_row(&warp->local, address / 4 + w, word);
                word->marks.origins = sp_origins_of_lanes(&warp->local, address / 4 + w, reached);
            } else {
                sp_fill_word(word, 0, (sp_marks){0});
            }
            word->marks.made_up |= alike & ~reached;
            if (bytes < 4)
                shift_down(word, address % 4 * 8);
            if (word == &part)
                sp_merge_word(&words[w], word, alike);
        }
        warp->run->work++;
    }
}

static void replace_bytes(sp_word *to, const sp_word *from, uint32_t bytes, uint32_t shift)
{
    const uint32_t mask = ((1U << 8 * bytes) - 1) << shift, old = to->marks.unwritten;
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        to->lanes[lane] ^= (to->lanes[lane] ^ from->lanes[lane] << shift) & mask;
    to->marks = sp_join_marks(to->marks, from->marks);
    SP_EACH_LANE(lane, to->marks.unwritten)
    {
        uint32_t bits = old >> lane & 1 ? to->unwritten.bits[lane] & ~mask : 0;
        if (from->marks.unwritten >> lane & 1) {
            bits |= from->unwritten.bits[lane] << shift & mask;
            to->unwritten.readings[lane] = from->unwritten.readings[lane];
        }
        to->unwritten.bits[lane] = bits;
    }
}

void sp_store_local(sp_sim_warp *warp, const uint32_t addresses[SP_WARP_LANES], uint32_t lanes,
                    uint32_t bytes, const sp_word *words)
{
    for (uint32_t alike; lanes; lanes &= ~alike) {
        const uint32_t address = addresses[sp_first_lane(lanes)];
        alike = sp_lanes_with(addresses, lanes, address);
        const uint32_t reached = reach(warp, address, alike, bytes);
        for (uint32_t w = 0; reached && w * 4 < bytes; w++) {
            sp_word merged;
            if (bytes < 4) {
                sp_read_row(&warp->local, address / 4, &merged);
                replace_bytes(&merged, words, bytes, address % 4 * 8);
            }
            sp_write_row(warp, &warp->local, address / 4 + w, reached,
                         bytes < 4 ? &merged : &words[w]);
        }
        warp->run->work++;
    }
}
