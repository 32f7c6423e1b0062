/* Recordings come back as they were written, and damaged ones are refused. */
#include "recordings.h"

static uint32_t pick(uint64_t *seed, int64_t low, int64_t high)
{
    return (uint32_t)random_in(seed, low, high);
}

static sp_event random_event(uint64_t *seed)
{
    sp_event event = {.kind = (sp_event_kind)pick(seed, 0, SP_EVENT_KIND_COUNT - 1),
                      .site = (int)pick(seed, 0, 2),
                      .block = (int)pick(seed, 0, 15),
                      .warp = (int)pick(seed, 0, 31),
                      .lanes = pick(seed, 0, 1) ? UINT32_MAX : pick(seed, 1, UINT32_MAX)};
    if (pick(seed, 0, 1)) {
        event.flags = pick(seed, 0, SP_EVENT_FLAGS);
        event.owner = (int)pick(seed, 0, 15);
        event.count = pick(seed, 0, 1024);
        event.barrier = (int)pick(seed, 0, 15);
        event.mbarrier_owner = (int)pick(seed, 0, 15);
        event.mbarrier = pick(seed, 0, SP_MAX_WINDOW - 1);
        event.phase = pick(seed, 0, 300);
        event.scope = (sp_memory_scope)pick(seed, 0, SP_SCOPE_BLOCK);
        event.unchanged[pick(seed, 0, SP_MAX_LANE_WORDS - 1)] = pick(seed, 0, UINT32_MAX);
        event.location = (uint64_t)pick(seed, 0, 3) << 46;
        event.made_up_arguments = (uint64_t)pick(seed, 0, 1) << 63;
    }
    if (!sp_event_has_addresses(event.kind))
        return event;
    bool is_range = event.kind >= SP_EVENT_BULK_WRITE;
    if (event.kind < SP_EVENT_TENSOR_LOAD)
        event.flags &= ~(unsigned)SP_IN_TENSOR_MEMORY;
    event.count %= SP_WARP_LANES;
    event.lanes = is_range ? 1U << pick(seed, 0, 31) : event.lanes;
    event.bytes = pick(seed, 1, is_range ? SP_MAX_WINDOW : 16);
    uint32_t start = pick(seed, 0, 100000), stride = pick(seed, 0, 8);
    for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++)
        event.address[lane] = stride ? start + lane * stride : pick(seed, 0, SP_MAX_WINDOW - 1);
    return event;
}

/* As in a loop: an earlier event by another warp, with its addresses moved. */
static sp_event repeated(uint64_t *seed, sp_event event)
{
    uint32_t move = pick(seed, 0, 1) * 16;
    event.warp = (int)pick(seed, 0, 1);
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        event.address[lane] = (event.address[lane] + move) % SP_MAX_WINDOW;
    return event;
}

static sp_text stored(sp_arena *arena, const sp_event *events, int count)
{
    sp_log_writer *writer = sp_log_begin(arena);
    for (int i = 0; i < count; i++)
        sp_log_add(writer, &events[i]);
    sp_cluster_log log = sp_log_end(writer);
    log.first_block = 16;
    log.cut = true;
    sp_source_line inlined[] = {{"cub.cuh", 9}, {"cub.cuh", 70}};
    sp_site sites[] = {{NULL, 16, "k.cu", 7, inlined, 2, "wmma.load"},
                       {.function = "f", 32, "k.cu", 300},
                       {.function = "f", 48}};
    const char *tile = "tile";
    sp_fault fault = {
        SP_HANG, SP_ERROR, true, "what", "cure", {&tile, 1}, {{"barrier", 0, 2, 3, 4}}, 1};
    sp_recorded_launch launch = {.kernel = "_Z1kv",
                                 .device = "GPU",
                                 .arch = 90,
                                 .ordinal = 3,
                                 .grid = {32, 2, 1},
                                 .block = {32, 4, 8},
                                 .cluster = {8, 2, 1},
                                 .registers = 40,
                                 .static_start = 1024,
                                 .static_bytes = 16,
                                 .dynamic_start = 1040,
                                 .dynamic_bytes = 4096,
                                 .tells = SP_TELLS_FLAGS,
                                 .sites = sites,
                                 .site_count = 3,
                                 .arrays = &(sp_array){tile, 1024, 16, 4},
                                 .array_count = 1,
                                 .unseen = &(sp_unseen){SP_UNSEEN_BARRIER_ARRIVE, 2, 15, "why"},
                                 .unseen_count = 1,
                                 .faults = &fault,
                                 .fault_count = 1,
                                 .simulated =
                                     &(sp_simulated){5, 6, 7, &(sp_made_up_argument){2, "96"}, 1,
                                                     &(int){1}, 1, "hi", false, false, false},
                                 .clusters = &log,
                                 .cluster_count = 1};
    sp_text out = {.arena = arena};
    sp_recording_write(&out, &(sp_recording){"./k", &launch, 1});
    return out;
}

static void check_round_trip(sp_arena *arena, const sp_event *events, int count)
{
    sp_text bytes = stored(arena, events, count), again = {.arena = arena};
    sp_findings findings = {.arena = arena};
    const sp_recording *read = sp_recording_read(arena, &findings, "in", bytes.data, bytes.length);
    CHECK(read, "%s", findings.items[0].message);
    const sp_recorded_launch *launch = read->launches;
    CHECK(launch->threads == 1024 && launch->cluster_blocks == 16 &&
              launch->dynamic_start == 1040 && !strcmp(launch->sites[1].file, "k.cu") &&
              !launch->sites[2].file && launch->unseen->barrier == 15 && launch->clusters->cut,
          "the launch has changed");
    CHECK(launch->tells == SP_TELLS_FLAGS && launch->sites->inlined[1].line == 70 &&
              !strcmp(launch->sites->inlined[1].file, "cub.cuh") && !launch->sites[1].operation &&
              launch->arrays->align == 4 && launch->faults->code == SP_HANG &&
              launch->faults->accesses->thread == 4 && *launch->simulated->unrun == 1 &&
              !strcmp(launch->simulated->made_up->value, "96"),
          "what a simulation adds has changed");
    sp_log_reader *reader = sp_log_open(arena, launch->clusters);
    for (int i = 0; i < count; i++)
        CHECK(same_event(&events[i], sp_log_next(reader)), "event %d has changed", i);
    CHECK(!sp_log_next(reader), "there are more events");
    sp_recording_write(&again, read);
    CHECK(again.length == bytes.length && !memcmp(again.data, bytes.data, bytes.length),
          "it has changed");
}

static void check_refused(sp_arena *arena, const sp_text *bytes, size_t size, const char *words)
{
    sp_findings findings = {.arena = arena};
    CHECK(!sp_recording_read(arena, &findings, "in", bytes->data, size), "%s", words);
    CHECK(strstr(findings.items[0].message, words), "%s", findings.items[0].message);
}

static void check_damage(sp_arena *arena, sp_text bytes)
{
    sp_arena *scratch = sp_arena_child(arena);
    for (size_t at = 0; at < bytes.length; at++) {
        check_refused(scratch, &bytes, at,
                      at < SP_MAGIC_BYTES ? "is not a recording" : "cut short");
        for (int bit = 0; bit < 8; bit++) {
            ((unsigned char *)bytes.data)[at] ^= (unsigned char)(1 << bit);
            check_refused(scratch, &bytes, bytes.length, "'in' is");
            check_any_bytes(scratch, bytes.data, bytes.length);
            ((unsigned char *)bytes.data)[at] ^= (unsigned char)(1 << bit);
            sp_arena_reset(scratch);
        }
    }
    bytes.data[SP_MAGIC_BYTES] = SP_RECORDING_VERSION + 1;
    check_refused(arena, &bytes, bytes.length, "use a newer one");
}

static void check_ranges(sp_arena *arena)
{
    const struct {
        sp_event event;
        const char *words;
    } cases[] = {
        {{.kind = SP_EVENT_KIND_COUNT, .lanes = 1}, "the kind of event 1"},
        {{.kind = SP_EVENT_EXIT, .lanes = 1, .flags = SP_EVENT_FLAGS + 1}, "the flags"},
        {{.kind = SP_EVENT_EXIT, .lanes = 1, .site = 3}, "the instruction"},
        {{.kind = SP_EVENT_EXIT, .lanes = 1, .block = 16}, "the block"},
        {{.kind = SP_EVENT_EXIT, .lanes = 1, .owner = -1}, "the block"},
        {{.kind = SP_EVENT_FENCE, .lanes = 1, .scope = SP_SCOPE_BLOCK + 1}, "the scope"},
        {{.kind = SP_EVENT_EXIT, .lanes = 0}, "the lanes"},
        {{.kind = SP_EVENT_BARRIER_ARRIVE, .lanes = 1, .barrier = 16}, "the barrier"},
        {{.kind = SP_EVENT_MBARRIER_INIT, .lanes = 1, .count = 1 << 20}, "the count"},
        {{.kind = SP_EVENT_LOAD, .lanes = 1, .bytes = 17}, "the size"},
        {{.kind = SP_EVENT_LOAD, .lanes = 3, .bytes = 4, .address = {0, SP_MAX_WINDOW}},
         "the address"},
        {{.kind = SP_EVENT_BULK_READ, .lanes = 3, .bytes = 16}, "the lanes"},
    };
    for (int i = 0; i < SP_COUNT(cases); i++) {
        sp_text bytes = stored(arena, &cases[i].event, 1);
        check_refused(arena, &bytes, bytes.length, cases[i].words);
    }
}

static void run(sp_arena *arena)
{
    uint64_t seed = 1;
    int count = scaled(20000);
    sp_event *events = SP_NEW(arena, sp_event, count);
    for (int i = 0; i < count; i++)
        events[i] = i > 2 && pick(&seed, 0, 2) ? repeated(&seed, events[i - (int)pick(&seed, 1, 3)])
                                               : random_event(&seed);
    check_round_trip(arena, events, 0);
    check_round_trip(arena, events, count);
    check_damage(arena, stored(arena, events, 12));
    check_ranges(arena);
}

CHECK_MAIN(run)
