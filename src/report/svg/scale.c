/* The map's axis of bytes.
 *
 * To one scale, an 8-byte barrier beside a 64 KiB tile would be a fiftieth of a pixel. So the axis
 * is cut wherever something begins or ends, and each cut is put as low as the common scale allows
 * while everything that ends there keeps room for its label. Order and touching are kept exactly.
 * The empty room between the arena and the limits above it is shrunk. */
#include "report/svg/canvas.h"

#include "base/arith.h"

enum {
    ARENA_HEIGHT = 300, /* were nothing stretched */
    MIN_BAND = 3,
    MIN_BOX = 17,
    MIN_HOST = 2 * MIN_BOX + 4,
    LIMIT_ROOM = 30,
    MAX_HEADROOM = 44,
    MAX_LIMITS = 12
};

static void add_limit(sp_arena *arena, sp_svg_scale *scale, const sp_plan *plan,
                      sp_memory_space space)
{
    int64_t most = space == SP_TENSOR ? plan->target.tensor_columns : plan->limit_bytes;
    int64_t offset = space == SP_TENSOR ? most : sp_max(0, most - plan->static_bytes);
    if (!most)
        return;
    int i = 0;
    while (i < scale->limit_count &&
           (scale->limits[i].offset != offset || scale->limits[i].bytes != most))
        i++;
    if (i == MAX_LIMITS)
        return;
    sp_svg_limit *limit = &scale->limits[i];
    if (i == scale->limit_count) {
        *limit = (sp_svg_limit){.offset = offset, .bytes = most};
        scale->limit_count++;
        *SP_PUSH(arena, scale->cuts.items, scale->cuts.count) = offset;
    }
    *SP_PUSH(arena, limit->names.items, limit->names.count) = plan->target.name;
}

/* The lowest that a cut can be, given those below it. */
static int least_height(const sp_svg_scale *scale, sp_boxes boxes, int cut)
{
    int64_t offset = scale->cuts.items[cut], least = 0;
    for (int i = 0; i < boxes.count; i++) {
        const sp_box *box = &boxes.items[i];
        if (box->end == offset && box->begin < offset)
            least = sp_max(least, scale->heights[sp_cut_at(scale->cuts, box->begin)] +
                                      (box->is_host ? MIN_HOST : MIN_BOX));
    }
    bool is_limit = false;
    int64_t below = 0;
    for (int i = 0; i < scale->limit_count; i++) {
        int64_t other = scale->limits[i].offset;
        is_limit |= other == offset;
        if (other < offset)
            below = sp_max(below, scale->heights[sp_cut_at(scale->cuts, other)] + LIMIT_ROOM);
    }
    return (int)sp_max(least, is_limit ? below : 0);
}

sp_svg_scale sp_svg_scale_of(sp_arena *arena, const sp_target_group *group, sp_boxes boxes)
{
    int64_t total = group->placement->bytes;
    sp_svg_scale scale = {.limits = SP_NEW(arena, sp_svg_limit, MAX_LIMITS)};
    *SP_PUSH(arena, scale.cuts.items, scale.cuts.count) = 0;
    *SP_PUSH(arena, scale.cuts.items, scale.cuts.count) = total;
    for (int i = 0; i < boxes.count; i++) {
        *SP_PUSH(arena, scale.cuts.items, scale.cuts.count) = boxes.items[i].begin;
        *SP_PUSH(arena, scale.cuts.items, scale.cuts.count) = boxes.items[i].end;
    }
    for (int i = 0; i < group->count; i++)
        add_limit(arena, &scale, group->plans[i], group->placement->resolved->space);
    sp_cuts_sort(&scale.cuts);

    scale.heights = SP_NEW(arena, int, scale.cuts.count);
    scale.distorted = SP_NEW(arena, bool, scale.cuts.count);
    /* A few buffers say as much in less room. */
    int64_t full = sp_min(ARENA_HEIGHT, 60 + 60 * (int64_t)boxes.count);
    /* Products stay small: a size is below 2^60, so drop its low bits first. */
    int64_t unit = total / SP_MAX_BYTES + 1;
    for (int c = 1; c < scale.cuts.count; c++) {
        int64_t begin = scale.cuts.items[c - 1], end = scale.cuts.items[c];
        int64_t fair = ((end - begin) / unit * full + total / unit / 2) / sp_max(total / unit, 1);
        int64_t band = sp_max(MIN_BAND, end > total ? sp_min(fair, MAX_HEADROOM) : fair);
        scale.heights[c] = (int)sp_max(scale.heights[c - 1] + band, least_height(&scale, boxes, c));
        band = scale.heights[c] - scale.heights[c - 1];
        scale.distorted[c - 1] = band > fair + MIN_BAND || band < fair;
    }
    return scale;
}

int sp_svg_height_of(const sp_svg_scale *scale, int64_t offset)
{
    int c = sp_cut_at(scale->cuts, offset);
    int64_t into = offset - scale->cuts.items[c];
    if (into == 0 || c + 1 == scale->cuts.count)
        return scale->heights[c];
    int64_t band = scale->cuts.items[c + 1] - scale->cuts.items[c];
    int64_t unit = band / SP_MAX_BYTES + 1;
    return scale->heights[c] +
           (int)(into / unit * (scale->heights[c + 1] - scale->heights[c]) / (band / unit));
}
