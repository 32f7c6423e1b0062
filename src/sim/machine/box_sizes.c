/* Each phase of an mbarrier gives an equation: its boxes add up to the bytes that it expected. One
 * expect_tx often covers the tiles of A and B, so that is not enough. But tiles lie side by side:
 * the room from one to whatever comes next is a second opinion on its size. */
#include "sim/machine/box_sizes.h"

#include "base/arith.h"
#include "sim/machine/faults.h"
#include "sim/machine/mbarrier.h"
#include "sim/tiles/swizzle.h"

#include <string.h>

enum { MOST_MAPS = 64, MOST_SUMS = 64, MOST_PLACES = 1024 };

typedef struct {
    uint64_t address;
    int64_t room;
    bool is_loaded;
    sp_box_size size; /* with 0 bytes until it is settled */
} unknown_map;

typedef struct {
    int64_t bytes;
    uint32_t boxes[MOST_MAPS];
} sum;

typedef struct {
    uint32_t offset, boxes;
    int map, site;
    bool loads;
} start;

struct sp_box_sizes {
    bool is_settled;
    unknown_map maps[MOST_MAPS];
    sum sums[MOST_SUMS];
    start starts[MOST_PLACES];
    int map_count, sum_count, start_count;
};

/* The request's boxes are those of the parameters that have the size of a map, in order. */
static bool find_given(const sp_sim_run *run, uint64_t map, sp_box_size *size)
{
    const sp_ptx_module *module = run->program->module;
    const sp_ptx_function *kernel = &module->functions[run->program->kernel];
    for (int i = 0, given = 0; i < kernel->parameter_count && given < run->request->box_count;
         i++) {
        const int variable = kernel->parameters[i].index;
        if (module->variables[variable].bytes != SP_TENSOR_MAP_BYTES)
            continue;
        *size = (sp_box_size){run->request->boxes[given++], false};
        if (run->program->addresses[variable] == map)
            return size->bytes.in_shared > 0 && size->bytes.in_shared % SP_CHUNK_BYTES == 0;
    }
    return false;
}

static int index_of(const struct sp_box_sizes *sizes, uint64_t address)
{
    for (int i = 0; i < sizes->map_count; i++)
        if (sizes->maps[i].address == address)
            return i;
    return -1;
}

bool sp_find_box_size(const sp_sim_run *run, const sp_sim_op *op, uint64_t map, sp_box_size *size)
{
    const struct sp_box_sizes *sizes = run->boxes;
    if (find_given(run, map, size))
        return true;
    if (!sizes || !sizes->is_settled)
        return false;
    int index = index_of(sizes, map);
    /* Each block may have its own copy of a map. */
    for (int i = 0; op && index < 0 && i < sizes->start_count; i++)
        if (sizes->starts[i].site == op->site)
            index = sizes->starts[i].map;
    if (index >= 0)
        *size = sizes->maps[index].size;
    return index >= 0 && size->bytes.in_shared > 0;
}

/* Up to the end of its array or the next mbarrier; for a store, as far as anything was stored. */
static int64_t room_at(const sp_issuer *by, const sp_shared_range *place, bool loads)
{
    const sp_sim_run *run = by->warp->run;
    const sp_sim_block *block = &by->warp->cluster->blocks[place->rank];
    const sp_shared_array *array = sp_array_holding(run, place->offset);
    uint32_t end = array ? sp_array_end(run, array) : run->window_end, stored = place->offset;
    for (int i = 0; i < block->mbarrier_count; i++)
        if (block->mbarriers[i].address >= place->offset && block->mbarriers[i].address < end)
            end = block->mbarriers[i].address;
    while (!loads && stored < end && block->states[stored / 4])
        stored += 4;
    return (loads ? end : stored) - place->offset;
}

static void add_start(struct sp_box_sizes *sizes, const sp_issuer *by, const sp_shared_range *place,
                      start added)
{
    for (const start *old = sizes->starts; old < sizes->starts + sizes->start_count; old++)
        if (old->offset == added.offset && old->map == added.map && old->site == added.site)
            return;
    unknown_map *map = &sizes->maps[added.map];
    map->room = sp_min(map->room, room_at(by, place, added.loads) / added.boxes);
    map->is_loaded |= added.loads;
    if (sizes->start_count < MOST_PLACES)
        sizes->starts[sizes->start_count++] = added;
}

void sp_note_unsized_copy(const sp_issuer *by, uint64_t map, uint32_t boxes,
                          const sp_shared_range *place, sp_mbarrier *mbarrier)
{
    sp_sim_run *run = by->warp->run;
    if (!run->boxes && run->coverage)
        run->boxes = SP_NEW(run->arena, struct sp_box_sizes, 1);
    struct sp_box_sizes *sizes = run->boxes;
    int index = sizes ? index_of(sizes, map) : -1;
    if (!sizes || sizes->is_settled || (index < 0 && sizes->map_count == MOST_MAPS)) {
        sp_stop_run(run, by->op,
                    "the tensor map of the copy at %s is made up, and no expect_tx tells the size "
                    "of its box; simulate %s",
                    sp_where_is(run, by->op->site),
                    run->request->device_memory ? "all blocks of the launch that writes it"
                                                : "the program that makes it");
        return;
    }
    if (index < 0)
        sizes->maps[index = sizes->map_count++] =
            (unknown_map){.address = map, .room = SP_MAX_WINDOW};
    add_start(sizes, by, place,
              (start){place->offset, boxes, index, by->op->site, mbarrier != NULL});
    run->work += sizes->start_count / 16;
    if (!mbarrier)
        return;
    if (!mbarrier->unsized_boxes)
        mbarrier->unsized_boxes = SP_NEW(run->arena, uint32_t, MOST_MAPS);
    mbarrier->unsized_boxes[index] += boxes;
    by->warp->cluster->dropped_store = true;
}

static void end_phase(sp_sim_run *run, sp_mbarrier *mbarrier)
{
    static const uint32_t none[MOST_MAPS];
    struct sp_box_sizes *sizes = run->boxes;
    sum added = {.bytes = mbarrier->bytes_expected - mbarrier->bytes_come};
    if (added.bytes <= 0 || !memcmp(mbarrier->unsized_boxes, none, sizeof none))
        return;
    memcpy(added.boxes, mbarrier->unsized_boxes, sizeof added.boxes);
    memset(mbarrier->unsized_boxes, 0, sizeof added.boxes);
    sp_complete_bytes(run, mbarrier, (uint32_t)added.bytes);
    for (int i = 0; i < sizes->sum_count; i++)
        if (!memcmp(sizes->sums[i].boxes, added.boxes, sizeof added.boxes))
            return;
    if (sizes->sum_count < MOST_SUMS)
        sizes->sums[sizes->sum_count++] = added;
}

void sp_end_unsized_copies(sp_sim_cluster *cluster)
{
    for (int rank = 0; cluster->run->boxes && rank < cluster->run->launch->cluster_blocks; rank++)
        for (int i = 0; i < cluster->blocks[rank].mbarrier_count; i++) {
            sp_mbarrier *mbarrier = &cluster->blocks[rank].mbarriers[i];
            if (mbarrier->valid && mbarrier->unsized_boxes && !mbarrier->pending)
                end_phase(cluster->run, mbarrier);
        }
}

/* Tiles that are stored often reuse the bytes of those that are loaded, so each kind is held only
 * against its own. */
static void narrow_rooms(struct sp_box_sizes *sizes)
{
    const start *const end = sizes->starts + sizes->start_count;
    for (const start *a = sizes->starts; a < end; a++)
        for (const start *b = sizes->starts; b < end; b++)
            if (a->loads == b->loads && b->offset > a->offset)
                sizes->maps[a->map].room =
                    sp_min(sizes->maps[a->map].room, (b->offset - a->offset) / a->boxes);
}

static void settle(unknown_map *map, int64_t bytes, bool is_guess)
{
    bytes = sp_max(sp_min(bytes, SP_MAX_WINDOW) / SP_CHUNK_BYTES, 1) * SP_CHUNK_BYTES;
    map->size = (sp_box_size){{bytes, bytes}, is_guess};
}

/* What is open in a sum. */
typedef struct {
    int maps, tightest;
    int64_t bytes, boxes, room;
    bool rests_on_guess;
} rest_of_sum;

static rest_of_sum rest_of(const struct sp_box_sizes *sizes, const sum *s)
{
    rest_of_sum rest = {.bytes = s->bytes};
    for (int i = 0; i < sizes->map_count; i++) {
        const unknown_map *map = &sizes->maps[i];
        rest.bytes -= s->boxes[i] * map->size.bytes.counted;
        rest.rests_on_guess |= s->boxes[i] && map->size.is_guess;
        if (!s->boxes[i] || map->size.bytes.counted)
            continue;
        if (!rest.maps++ || map->room < sizes->maps[rest.tightest].room)
            rest.tightest = i;
        rest.boxes += s->boxes[i];
        rest.room += s->boxes[i] * map->room;
    }
    return rest;
}

/* Settles one map, from the sum that leaves the fewest open. False if none does. */
static bool settle_next(struct sp_box_sizes *sizes)
{
    rest_of_sum best = {0};
    int64_t own_boxes = 0;
    for (const sum *s = sizes->sums; s < sizes->sums + sizes->sum_count; s++) {
        const rest_of_sum rest = rest_of(sizes, s);
        if (rest.maps && (!best.maps || rest.maps < best.maps)) {
            best = rest;
            own_boxes = s->boxes[rest.tightest];
        }
    }
    if (!best.maps)
        return false;
    unknown_map *map = &sizes->maps[best.tightest];
    const bool fills_room = best.maps > 1 && map->room * own_boxes < best.bytes;
    settle(map, fills_room ? map->room : best.bytes / best.boxes,
           best.rests_on_guess || (best.maps > 1 && best.room != best.bytes));
    return true;
}

struct sp_box_sizes *sp_settle_box_sizes(sp_arena *arena, const sp_sim_run *run)
{
    if (!run->boxes)
        return NULL;
    struct sp_box_sizes *sizes = sp_copy(arena, run->boxes, 1, sizeof *run->boxes);
    sizes->is_settled = true;
    narrow_rooms(sizes);
    while (settle_next(sizes))
        ;
    for (unknown_map *map = sizes->maps; map < sizes->maps + sizes->map_count; map++)
        if (!map->is_loaded)
            settle(map, map->room, true);
    return sizes;
}
