/* Writes a recording of about EVENTS events to standard output, for bench_trace.py.
 *
 *     trace_log LAYOUT KERNEL EVENTS
 *
 * The layout has two tiles that are live together and a third buffer that takes over their bytes.
 * Each kernel is a persistent GEMM of 256 threads, which goes through tile after tile. */
#include "../unit/trace_logs.h"

enum { A, B, C, M, WARPS = 8, WARP_BYTES = 512, TILE = 16384, STAGES = 3, STEPS = 12 };

static char **arguments;

static void for_each_warp(kernel *k, sp_event event, int buffer, int offset, int repeats)
{
    for (int i = 0; i < repeats * WARPS; i++) {
        event.warp = (i + event.site) % WARPS;
        add_access(k, event, address_of(k, buffer, offset + (int64_t)i * WARP_BYTES), event.bytes);
    }
}

static void load_stage(kernel *k, int step, bool bulk)
{
    int stage = step % STAGES * TILE;
    uint32_t mbarrier = address_of(k, M, 0);
    if (bulk)
        add(k, (sp_event){SP_EVENT_MBARRIER_ARRIVE, .lanes = 1, .count = 1, .mbarrier = mbarrier});
    for (int tile = A; tile <= B; tile++) {
        if (bulk)
            add_access(k,
                       (sp_event){SP_EVENT_BULK_WRITE, .site = 1, .lanes = 1, .bytes = TILE,
                                  .mbarrier = mbarrier},
                       address_of(k, tile, stage), 0);
        else
            for_each_warp(k, (sp_event){SP_EVENT_COPY, .site = 1, .bytes = 16}, tile, stage, 4);
    }
    for (int warp = 0; warp < WARPS; warp++) {
        if (bulk) {
            add(k, (sp_event){SP_EVENT_MBARRIER_WAIT, .warp = warp, .mbarrier = mbarrier});
        } else {
            add(k, (sp_event){SP_EVENT_COPY_COMMIT, .warp = warp});
            add(k, (sp_event){SP_EVENT_COPY_WAIT, .warp = warp});
        }
    }
}

static void add_tile(kernel *k, bool bulk)
{
    for (int step = 0; step < STEPS; step++) {
        load_stage(k, step, bulk);
        add_syncthreads(k, 2);
        for (int i = 0; i < 6; i++)
            for_each_warp(k, (sp_event){SP_EVENT_MATRIX_LOAD, .site = 3 + i, .bytes = 16}, i % 2,
                          step % STAGES * TILE, 4);
        for (int warp = 0; bulk && warp < WARPS; warp++)
            add(k, (sp_event){SP_EVENT_PROXY_FENCE, .warp = warp});
    }
    add_syncthreads(k, 10);
    for_each_warp(k, (sp_event){SP_EVENT_STORE, .site = 11, .bytes = 16}, C, 0, 24);
    add_syncthreads(k, 12);
    for_each_warp(k, (sp_event){SP_EVENT_LOAD, .site = 13, .bytes = 16}, C, 0, 24);
    for (int warp = 0; bulk && warp < WARPS; warp++)
        add(k, (sp_event){SP_EVENT_PROXY_FENCE, .warp = warp});
    add_syncthreads(k, 14);
}

static void run(sp_arena *arena)
{
    sp_findings findings = {.arena = arena};
    const sp_source *layout = sp_source_load(arena, &findings, SP_NOWHERE, arguments[1], 1);
    CHECK(layout, "%s", findings.items->message);
    kernel *k =
        start_kernel(arena, lay_apart(arena, layout->text, ROOMY), WARPS * SP_WARP_LANES, 1);
    bool bulk = !strcmp(arguments[2], "bulk");
    k->launch.tells = SP_TELLS_ALL & ~(unsigned)SP_TELLS_VOLATILE; /* as a recorder's */
    add_mark(k, sp_mark_of(k->apart), ARENA_BASE);
    add(k, (sp_event){SP_EVENT_MBARRIER_INIT, .lanes = 1, .count = 1,
                      .mbarrier = address_of(k, M, 0)});
    add_syncthreads(k, 0);
    while (sp_log_end(k->log).event_count < strtoll(arguments[3], NULL, 10))
        add_tile(k, bulk);
    sp_text stored = store_kernel(k);
    CHECK(fwrite(stored.data, 1, stored.length, stdout) == stored.length, "cannot write");
}

static void body(void *arena)
{
    run(arena);
}

int main(int argc, char **argv)
{
    CHECK(argc == 4, "usage: trace_log LAYOUT copies|bulk EVENTS");
    arguments = argv;
    sp_arena *arena = sp_arena_new();
    CHECK(arena && sp_arena_try(arena, body, arena), "out of memory");
    sp_arena_free(arena);
    return 0;
}
