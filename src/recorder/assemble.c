#include "recorder/assemble.h"

#include "base/arith.h"
#include "kernel/cubin.h"
#include "recorder/events.h"

enum { RESERVED_BYTES = 1024, FIRST_ARCH_WITH_RESERVE_FIRST = 90 };

typedef struct {
    sp_functions functions;
    sp_kernel_list kernels;
    const sp_line_table *lines; /* NULL until it has been read */
} module;

static void read_module(sp_arena *arena, const sp_raw_cubin *raw, module *into)
{
    size_t size;
    const uint8_t *cubin = raw ? sp_load_pieces(arena, &raw->bytes, 1, &size) : NULL;
    if (cubin) {
        into->functions = sp_list_functions(arena, cubin, size);
        if (sp_read_cubin(arena, arena, cubin, size, (sp_arch_name){0}, &into->kernels))
            *into = (module){0};
    }
    into->lines = sp_read_lines(arena, &into->functions);
}

/* The compiler pads static memory to the alignment of the dynamic memory after it. */
static void set_compiled_figures(sp_recorded_launch *launch, const sp_kernel_list *kernels)
{
    for (int i = 0; i < kernels->count; i++) {
        if (!strcmp(kernels->items[i].mangled, launch->kernel)) {
            launch->registers = (int)sp_min(sp_max(kernels->items[i].registers, 0), 256);
            launch->static_bytes = sp_min(kernels->items[i].static_bytes, SP_MAX_WINDOW / 2);
        }
    }
    launch->static_start = launch->arch >= FIRST_ARCH_WITH_RESERVE_FIRST ? RESERVED_BYTES : 0;
    launch->dynamic_start = launch->static_start + launch->static_bytes;
}

static int64_t set_shape(int64_t shape[3], const uint32_t sizes[3], int64_t most)
{
    int64_t product = 1;
    for (int i = 0; i < 3; i++) {
        shape[i] = sp_max(1, sp_min(sizes[i], most / product));
        product *= shape[i];
    }
    return product;
}

/* From the sizes of the grid, a block and a cluster, and then the dynamic bytes. */
static void set_launch_figures(sp_recorded_launch *launch, const uint32_t figures[10])
{
    for (int i = 0; i < 3; i++)
        launch->grid[i] = sp_max(1, sp_min(figures[i], i ? UINT16_MAX : INT32_MAX));
    launch->threads = (int)set_shape(launch->block, figures + 3, 1024);
    launch->cluster_blocks = (int)set_shape(launch->cluster, figures + 6, SP_MAX_CLUSTER_BLOCKS);
    launch->dynamic_bytes = sp_min(figures[9], SP_MAX_WINDOW);
}

static void add_clusters(sp_arena *scratch, sp_launch_code *code, sp_code_seen *coverage,
                         sp_records records, int64_t blocks)
{
    sp_recorded_launch *launch = code->launch;
    const int64_t *grid = launch->grid, *shape = launch->cluster;
    int64_t across = sp_ceil_div(grid[0], shape[0]), down = sp_ceil_div(grid[1], shape[1]);
    int64_t wanted = sp_min(sp_ceil_div(blocks, launch->cluster_blocks),
                            across * down * sp_ceil_div(grid[2], shape[2]));
    sp_code_walker *walker = sp_code_walker_new(scratch, code);
    sp_arena *cluster_arena = sp_arena_child(scratch);
    for (int64_t cluster = 0; cluster < wanted; cluster++) {
        sp_records own = {records.items, 0};
        while (own.count < records.count && sp_record_at(own.items[own.count]).cluster == cluster)
            own.count++;
        records = (sp_records){records.items + own.count, records.count - own.count};
        sp_cluster_log log = sp_make_events(cluster_arena, code, walker, coverage, own);
        sp_arena_reset(cluster_arena);
        int64_t x = cluster % across * shape[0], y = cluster / across % down * shape[1];
        log.first_block = x + grid[0] * (y + grid[1] * (cluster / across / down * shape[2]));
        *SP_PUSH(code->arena, launch->clusters, launch->cluster_count) = log;
        if (!own.count && !records.count)
            break; /* one log that is cut speaks for the rest, which did not fit either */
    }
}

/* Gives why the launch has no logs, or NULL. */
static const char *add_logs(sp_arena *arena, sp_arena *scratch, sp_recorded_launch *launch,
                            const sp_raw_launch *raw, const module *code_from, int64_t blocks)
{
    size_t size;
    const uint32_t *words = sp_load_pieces(scratch, raw->pieces, raw->piece_count, &size);
    if (!words)
        return "its log could not be read back";
    sp_records records = sp_list_records(scratch, words, size / sizeof *words);
    sp_record first = records.count ? sp_record_at(records.items[0]) : (sp_record){0};
    if (first.callback != SP_ON_BLOCK_ENTER)
        return "the Sanitizer API reported nothing of it";
    set_launch_figures(launch, first.arguments);
    launch->tells = SP_TELLS_ALL & ~SP_TELLS_VOLATILE;
    sp_launch_code code =
        sp_open_code(arena, scratch, launch, raw, &code_from->functions, code_from->lines);
    sp_code_seen coverage = sp_code_seen_of(&code, records);
    add_clusters(scratch, &code, &coverage, records, blocks);
    sp_list_unseen(&code, &coverage);
    return NULL;
}

static const char *kept(sp_arena *arena, const char *text)
{
    return sp_substring(arena, text, strlen(text));
}

static sp_recorded_launch make_launch(sp_arena *arena, const sp_raw_launch *raw,
                                      const module *code_from, int64_t blocks)
{
    sp_recorded_launch launch = {.kernel = kept(arena, raw->kernel),
                                 .device = kept(arena, raw->figures.device),
                                 .arch = (int)sp_min(raw->figures.arch, 9999),
                                 .ordinal = (int64_t)(raw->figures.ordinal & INT32_MAX)};
    uint32_t figures[10] = {0};
    memcpy(figures, raw->figures.grid, sizeof raw->figures.grid);
    memcpy(figures + 3, raw->figures.block, sizeof raw->figures.block);
    set_launch_figures(&launch, figures);
    set_compiled_figures(&launch, &code_from->kernels);
    sp_arena *scratch = sp_arena_child(arena);
    const char *failure =
        raw->failure ? raw->failure : add_logs(arena, scratch, &launch, raw, code_from, blocks);
    sp_arena_free(scratch);
    if (failure)
        *SP_PUSH(arena, launch.unseen, launch.unseen_count) = (sp_unseen){
            SP_UNSEEN_LAUNCH, -1, -1, sp_format(arena, "the launch was not recorded: %s", failure)};
    return launch;
}

sp_recording *sp_assemble(sp_arena *arena, const sp_spool_contents *spool, int64_t blocks)
{
    sp_recording *recording = SP_NEW(arena, sp_recording, 1);
    recording->launch_count = spool->launch_count;
    recording->launches = SP_NEW(arena, sp_recorded_launch, spool->launch_count);
    sp_arena *scratch = sp_arena_child(arena);
    module *modules = SP_NEW(scratch, module, spool->cubin_count + 1); /* the first is for none */
    for (int i = 0; i < spool->launch_count; i++) {
        const sp_raw_launch *raw = &spool->launches[i];
        module *code_from = &modules[raw->cubin + 1];
        if (!code_from->lines)
            read_module(scratch, raw->cubin < 0 ? NULL : &spool->cubins[raw->cubin], code_from);
        recording->launches[i] = make_launch(arena, raw, code_from, blocks);
    }
    sp_arena_free(scratch);
    return recording;
}
