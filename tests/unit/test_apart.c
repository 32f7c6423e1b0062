/* Laying buffers apart, on seeded random layouts with all amounts of room. */
#include "trace_logs.h"

static const char *random_layout(sp_arena *arena, uint64_t *seed)
{
    sp_text text = {.arena = arena};
    sp_text_put(&text, "{'phases': ['p0', 'p1', 'p2', 'p3'], 'buffers': [");
    for (int i = 0, count = (int)random_in(seed, 1, 7); i < count; i++) {
        int first = (int)random_in(seed, 0, 3), last = (int)random_in(seed, first, 3);
        int bytes = (int)random_in(seed, 0, 5) * (int)random_in(seed, 16, 300);
        int align = 1 << random_in(seed, 0, 9), overread = random_in(seed, 0, 5) ? 0 : 200;
        sp_text_printf(&text,
                       "%s{'name': 'b%d', 'type': 'char', 'count': %d, 'align': %d, "
                       "'overread': %d, 'live': 'p%d..p%d'}",
                       i ? "," : "", i, bytes, align, overread, first, last);
        if (bytes && !random_in(seed, 0, 4))
            sp_text_printf(&text,
                           ",{'name': 'in%d', 'type': 'char', 'count': 8, 'overread': 24, "
                           "'alias': {'of': 'b%d', 'offset': %d}}",
                           i, i, bytes - 8);
    }
    sp_text_put(&text, "]}");
    return text.data;
}

static void check_buffer(const sp_apart *apart, int i, const char *layout)
{
    const sp_resolved *resolved = apart->real->resolved;
    const sp_buffer *buffer = &resolved->buffers[i];
    const int64_t *at = apart->offsets, *real = apart->real->offsets;
    int64_t reach = at[i] + buffer->bytes + buffer->overread + apart->red_zone;
    CHECK(at[i] % buffer->align == 0 && at[i] >= apart->red_zone && reach <= apart->bytes,
          "%s is misplaced in %s", buffer->name, layout);
    for (int k = 0; k < resolved->buffer_count; k++) {
        if (!resolved->buffers[k].bytes)
            continue;
        if (apart->groups[k] == apart->groups[i])
            CHECK(at[k] - at[i] == real[k] - real[i], "a group came apart in %s", layout);
        else
            CHECK(at[k] < at[i] || at[k] >= reach, "%s is too near %s in %s",
                  resolved->buffers[k].name, buffer->name, layout);
    }
    CHECK(!apart->all_apart || apart->groups[i] == sp_outermost(resolved, i), "%s", layout);
}

static void check_limit(sp_arena *arena)
{
    for (int count = SP_MAX_TRACED_BUFFERS; count <= SP_MAX_TRACED_BUFFERS + 1; count++) {
        sp_text text = {.arena = arena};
        for (int i = 0; i < count; i++)
            sp_list_add(&text, "{'name': 'b%d', 'type': 'int4', 'live': 'p%d'}", i, i % 2);
        const sp_apart *apart = lay_apart(
            arena, sp_format(arena, "{'phases': ['p0', 'p1'], 'buffers': [%s]}", text.data), 3000);
        CHECK_EQUAL(apart && apart->bytes <= 3000, count == SP_MAX_TRACED_BUFFERS);
    }
}

static void run(sp_arena *arena)
{
    int crowded = 0, rounds = scaled(600);
    for (int round = 0; round < rounds; round++) {
        uint64_t seed = (uint64_t)round;
        sp_arena *scratch = sp_arena_child(arena);
        const char *layout = random_layout(scratch, &seed);
        const sp_apart *roomy = lay_apart(scratch, layout, ROOMY);
        CHECK(roomy->all_apart && roomy->red_zone == 128, "%s", layout);
        int64_t least = roomy->real->bytes < SP_MARK_BYTES ? SP_MARK_BYTES : roomy->real->bytes;
        int64_t room =
            round % 2 || roomy->bytes < least ? least : random_in(&seed, least, roomy->bytes);
        sp_findings findings = {.arena = scratch};
        const sp_apart *apart = sp_lay_apart(scratch, &findings, roomy->real, room);
        CHECK(apart->bytes <= room, "%d bytes in %d for %s", (int)apart->bytes, (int)room, layout);
        for (int i = 0; i < roomy->real->resolved->buffer_count; i++) {
            if (roomy->real->resolved->buffers[i].bytes) {
                check_buffer(roomy, i, layout);
                check_buffer(apart, i, layout);
            }
        }
        crowded += !apart->all_apart;
        sp_arena_free(scratch);
    }
    CHECK(crowded > rounds / 4, "only %d were short of room", crowded);
    check_limit(arena);
}

CHECK_MAIN(run)
