/* At run time a header keeps the plan's order: each free buffer starts just above the conflicting
 * ones beneath it, and one that is empty as planned goes on top. So two buffers stay apart if a
 * chain of conflicts leads from one up to the other, or if one ends, at its highest, no later than
 * the other starts at its lowest. A size that varies is taken to be anything from 0 up. */
#include "plan/other_values.h"

#include "base/arith.h"

enum { WORD_BITS = 64 };

typedef struct {
    int index;
    const sp_buffer *buffer;
    int64_t least_start, least_end, most_end; /* an alias's are within its host */
    uint64_t *above;                          /* a bit for each place that it always lies above */
} place;

bool sp_can_have_bytes(const sp_resolved *resolved, const sp_buffer *buffer)
{
    return buffer->bytes || sp_buffer_varies(resolved->layout, buffer->desc);
}

static int64_t fixed_start(const sp_buffer *buffer)
{
    return buffer->host >= 0 ? buffer->alias_offset : buffer->pin;
}

static place *places_in_order(sp_arena *arena, const sp_placement *placement, int *count)
{
    const sp_resolved *resolved = placement->resolved;
    sp_keyed *order = NULL;
    *count = 0;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        int64_t start = fixed_start(buffer) >= 0 ? fixed_start(buffer) : placement->offsets[i];
        bool on_top = !buffer->bytes && fixed_start(buffer) < 0;
        if (sp_can_have_bytes(resolved, buffer))
            *SP_PUSH(arena, order, *count) =
                (sp_keyed){on_top ? INT64_MAX : 2 * start + (buffer->bytes > 0), i};
    }
    sp_sort_keyed(order, *count);
    place *places = SP_NEW(arena, place, *count);
    for (int k = 0; k < *count; k++)
        places[k] = (place){.index = order[k].index,
                            .buffer = &resolved->buffers[order[k].index],
                            .above = SP_NEW(arena, uint64_t, k / WORD_BITS + 1)};
    return places;
}

static bool is_above(const place *upper, int lower)
{
    return upper->above[lower / WORD_BITS] >> lower % WORD_BITS & 1;
}

/* Works out place `k` from those before it. */
static void stack_up(const sp_placement *placement, place *places, int k)
{
    place *own = &places[k];
    const sp_buffer *buffer = own->buffer;
    int64_t least = 0, most = 0;
    for (int j = k - 1; j >= 0; j--) {
        const place *lower = &places[j];
        bool conflict = (placement->no_overlap && buffer->host < 0) ||
                        sp_runs_meet(lower->buffer->sets, buffer->sets) >= 0;
        if (lower->buffer->host != buffer->host || !conflict)
            continue;
        least = sp_max(least, lower->least_end);
        most = sp_max(most, lower->most_end);
        /* A pin that is empty as planned need not lift what follows above what lies beneath it. */
        bool lifts = lower->buffer->bytes || fixed_start(lower->buffer) < 0;
        for (int w = 0; lifts && !is_above(own, j) && w <= j / WORD_BITS; w++)
            own->above[w] |= lower->above[w];
        own->above[j / WORD_BITS] |= UINT64_C(1) << j % WORD_BITS;
    }
    bool varies = sp_buffer_varies(placement->resolved->layout, buffer->desc);
    bool is_fixed = fixed_start(buffer) >= 0;
    own->least_start = is_fixed ? fixed_start(buffer) : sp_align_up(least, buffer->align);
    own->least_end = varies ? least : own->least_start + buffer->bytes;
    if (varies || (!is_fixed && most == INT64_MAX))
        own->most_end = INT64_MAX;
    else
        own->most_end =
            (is_fixed ? fixed_start(buffer) : sp_align_up(most, buffer->align)) + buffer->bytes;
}

static bool share_as_planned(const sp_placement *placement, const place *a, const place *b)
{
    int64_t first = placement->offsets[a->index], second = placement->offsets[b->index];
    return sp_max(first, second) < sp_min(first + a->buffer->bytes, second + b->buffer->bytes);
}

sp_buffer_pair *sp_pairs_at_other_values(sp_arena *arena, const sp_placement *placement, int most,
                                         int *count)
{
    int place_count;
    place *places = places_in_order(arena, placement, &place_count);
    sp_buffer_pair *pairs = NULL;
    *count = 0;
    for (int k = 0; k < place_count && *count < most; k++) {
        stack_up(placement, places, k);
        const place *upper = &places[k];
        for (int j = 0; j < k && *count < most; j++) {
            const place *lower = &places[j];
            if (lower->buffer->host == upper->buffer->host && !is_above(upper, j) &&
                upper->least_start < lower->most_end && lower->least_start < upper->most_end &&
                !share_as_planned(placement, lower, upper))
                *SP_PUSH(arena, pairs, *count) = (sp_buffer_pair){lower->index, upper->index};
        }
    }
    return pairs;
}
