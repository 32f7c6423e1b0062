/* The shadow memory against a list of every access to every byte. Whole warps make accesses of
 * mixed sizes and strides, with only barriers between them, so that what is ordered is plain to
 * see. The programs loop, so that cells are split and tidied and reads are postponed. */
#include "trace_logs.h"

enum { WARPS = 3, BYTES = 4096, MAX_STEPS = 10 };

typedef enum { LOAD, STORE, ATOMIC, SYNCWARP, SYNCTHREADS } operation;

typedef struct {
    operation what;
    uint32_t warps, lanes;
    uint32_t bytes, first, lane_stride, warp_stride, trip_stride;
} step;

/* The last time that a thread's line touched a byte, counted in the barriers before it. */
typedef struct {
    int line, thread, syncthreads, syncwarps;
} touch;

typedef struct {
    touch *touches;
    int count;
} byte;

typedef struct {
    kernel *kernel;
    step steps[MAX_STEPS];
    byte bytes[BYTES];
    int syncthreads, syncwarps[WARPS];
    uint32_t races[MAX_STEPS]; /* for each line, the lines that it races with */
} program;

static uint32_t pick(uint64_t *seed, int low, int high)
{
    return (uint32_t)random_in(seed, low, high);
}

static step random_step(uint64_t *seed)
{
    static const operation mix[] = {LOAD,   LOAD,     LOAD,        STORE,      STORE,
                                    ATOMIC, SYNCWARP, SYNCTHREADS, SYNCTHREADS};
    uint32_t bytes = 1U << pick(seed, 0, 4), stride = bytes * pick(seed, pick(seed, 0, 5) > 0, 2);
    return (step){.what = mix[pick(seed, 0, SP_COUNT(mix) - 1)],
                  .warps = pick(seed, 1, (1 << WARPS) - 1),
                  .lanes = pick(seed, 0, 2) ? SP_ALL_LANES : 1U | pick(seed, 0, INT32_MAX),
                  .bytes = bytes,
                  .first = pick(seed, 0, 1) * 1024 + 16 * pick(seed, 0, 2) * pick(seed, 0, 20),
                  .lane_stride = stride,
                  .warp_stride = stride * SP_WARP_LANES,
                  .trip_stride = 16 * pick(seed, 0, 1) * pick(seed, 0, 1)};
}

static void touch_byte(program *p, byte *b, touch now)
{
    operation what = p->steps[now.line].what;
    touch *own = NULL;
    for (int i = 0; i < b->count; i++) {
        touch *old = &b->touches[i];
        own = old->line == now.line && old->thread == now.thread ? old : own;
        bool ordered = old->thread == now.thread || old->syncthreads < now.syncthreads ||
                       (old->thread / SP_WARP_LANES == now.thread / SP_WARP_LANES &&
                        old->syncwarps < now.syncwarps);
        if (!ordered && (what == STORE || what != p->steps[old->line].what)) {
            p->races[now.line] |= 1U << old->line;
            p->races[old->line] |= 1U << now.line;
        }
    }
    *(own ? own : SP_PUSH(p->kernel->arena, b->touches, b->count)) = now;
}

static void run_step(program *p, int line, int warp, uint32_t trip)
{
    const step *s = &p->steps[line];
    if (s->what == SYNCWARP) {
        add(p->kernel, (sp_event){SP_EVENT_WARP_ARRIVE, .warp = warp, .count = SP_ALL_LANES});
        add(p->kernel, (sp_event){SP_EVENT_WARP_LEAVE, .warp = warp, .count = SP_ALL_LANES});
        p->syncwarps[warp]++;
        return;
    }
    sp_event event = {(sp_event_kind)s->what, .site = line, .warp = warp, .lanes = s->lanes,
                      .bytes = s->bytes};
    SP_EACH_LANE(lane, s->lanes)
    {
        uint32_t at = (s->first + trip * s->trip_stride + (uint32_t)warp * s->warp_stride +
                       lane * s->lane_stride) %
                      BYTES;
        event.address[lane] = address_of(p->kernel, 0, at);
        for (uint32_t i = 0; i < s->bytes; i++)
            touch_byte(p, &p->bytes[at + i],
                       (touch){line, warp * SP_WARP_LANES + (int)lane, p->syncthreads,
                               p->syncwarps[warp]});
    }
    add(p->kernel, event);
}

static void run_program(program *p, uint64_t *seed)
{
    int count = (int)pick(seed, 2, MAX_STEPS);
    for (int line = 0; line < count; line++)
        p->steps[line] = random_step(seed);
    for (uint32_t trip = 0, trips = pick(seed, 1, 8); trip < trips; trip++) {
        for (int line = 0; line < count; line++) {
            if (p->steps[line].what == SYNCTHREADS) {
                add_syncthreads(p->kernel, line);
                p->syncthreads++;
                continue;
            }
            SP_EACH_LANE(warp, p->steps[line].warps)
            {
                run_step(p, line, (int)warp, trip);
            }
        }
    }
}

static void run(sp_arena *arena)
{
    const sp_apart *apart =
        lay_apart(arena, "{'buffers': [{'name': 'a', 'type': 'int4', 'count': 256}]}", ROOMY);
    int rounds = scaled(600), faulty = 0;
    for (int round = 1; round <= rounds; round++) {
        sp_arena *scratch = sp_arena_child(arena);
        uint64_t seed = (uint64_t)round;
        program *p = SP_NEW(scratch, program, 1);
        p->kernel = start_kernel(scratch, apart, WARPS * SP_WARP_LANES, 1);
        p->kernel->launch.tells = SP_TELLS_ALL;
        run_program(p, &seed);
        sp_traced_launch got = sp_judge_result(scratch, stream_kernel(p->kernel), NULL);
        uint32_t found[MAX_STEPS] = {0};
        for (int i = 0; i < got.finding_count; i++) {
            int a = got.findings[i].accesses[0].site->line,
                b = got.findings[i].accesses[1].site->line;
            CHECK(got.findings[i].finding.code == SP_DATA_RACE, "%s", summary_of(scratch, &got));
            found[a] |= 1U << b;
            found[b] |= 1U << a;
        }
        CHECK(!memcmp(found, p->races, sizeof found), "round %d: %s", round,
              summary_of(scratch, &got));
        faulty += got.verdict == SP_TRACE_FAIL;
        sp_arena_free(scratch);
    }
    CHECK(faulty > rounds / 4 && faulty < rounds * 9 / 10, "%d of %d are faulty", faulty, rounds);
}

CHECK_MAIN(run)
