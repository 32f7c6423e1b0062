/* A warp's access is served in groups of lanes that ask for 128 bytes between them: the whole warp
 * up to 4 bytes a lane, halves at 8 and quarters at 16. A group takes as many passes as the most
 * distinct words that it wants from one bank. When lanes pair up on one address, twice as many fit
 * in a group. This is how loads were measured to behave on Hopper. */
#include "layout/banks.h"

#include "base/arith.h"

static bool lanes_pair_up(const sp_access *access, int flip)
{
    for (int lane = 0; lane < access->lanes; lane++) {
        if ((lane ^ flip) < access->lanes && access->address[lane] != access->address[lane ^ flip])
            return false;
    }
    return true;
}

/* An aligned wide access fills neighbouring banks alike, so they count as one wider bank. */
static int group_passes(const sp_access *access, int64_t base, int first, int end)
{
    int shift = __builtin_ctz((unsigned)sp_max(access->width, SP_BANK_BYTES));
    int64_t words[SP_WARP_LANES][SP_WARP_LANES];
    int counts[SP_WARP_LANES] = {0}, passes = 0;
    for (int lane = first; lane < end; lane++) {
        int64_t word = (base + access->address[lane]) >> shift;
        int bank = (int)(word & ((SP_BANK_SPAN >> shift) - 1)), seen = 0;
        while (seen < counts[bank] && words[bank][seen] != word)
            seen++;
        if (seen == counts[bank])
            words[bank][counts[bank]++] = word;
        passes = (int)sp_max(passes, counts[bank]);
    }
    return passes;
}

int sp_ideal_wavefronts(int width)
{
    return (int)sp_ceil_div(width, SP_BANK_BYTES);
}

/* A wide load is never done in fewer passes than it has groups, even if some have no lanes. */
int sp_fewest_wavefronts(const sp_access *access)
{
    int groups = sp_ideal_wavefronts(access->width);
    return groups > 1 && (lanes_pair_up(access, 1) || lanes_pair_up(access, 2)) ? groups / 2
                                                                                : groups;
}

int sp_wavefronts(const sp_access *access, int64_t base)
{
    int groups = sp_fewest_wavefronts(access), lanes = SP_WARP_LANES / groups, total = 0;
    for (int first = 0; first < access->lanes; first += lanes)
        total += group_passes(access, base, first, (int)sp_min(first + lanes, access->lanes));
    return (int)sp_max(total, groups);
}

/* Moving by whole words only renames the banks, so only a stage's place within a word counts. */
static int worst_stage_wavefronts(const sp_buffer *buffer, const sp_access *access, int64_t offset)
{
    int64_t distinct =
        buffer->stage_stride % SP_BANK_BYTES ? sp_min(buffer->stages, SP_BANK_BYTES) : 1;
    int worst = sp_wavefronts(access, offset);
    for (int64_t stage = 1; stage < distinct; stage++)
        worst = (int)sp_max(worst, sp_wavefronts(access, offset + stage * buffer->stage_stride));
    return worst;
}

int sp_buffer_wavefronts(const sp_buffer *buffer, const sp_access *access, int64_t offset)
{
    int worst = 0;
    for (; access; access = access->next_warp)
        worst = (int)sp_max(worst, worst_stage_wavefronts(buffer, access, offset));
    return worst;
}

const sp_access *sp_worst_warp(const sp_buffer *buffer, const sp_access *access, int64_t offset)
{
    int worst = sp_buffer_wavefronts(buffer, access, offset);
    while (access->next_warp && worst_stage_wavefronts(buffer, access, offset) < worst)
        access = access->next_warp;
    return access;
}

int64_t sp_swizzle(int64_t address, int swizzle)
{
    /* The number of the 128-byte line flips bits of the number of the 16-byte chunk. */
    return swizzle ? address ^ (address >> 3 & (swizzle - 16)) : address;
}
