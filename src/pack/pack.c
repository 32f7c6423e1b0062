/* The way through the packer. Most small problems end at once, with a greedy packing that meets the
 * load bound. The rest are split into parts, each part is packed greedily, and those that are over
 * the goal take turns to be improved, in slices of work that grow, so that a hard part cannot
 * starve an easy one. The bound is shared: once one part needs more, the others may use as much. */
#include "pack/pack.h"

#include "pack/greedy.h"
#include "pack/improve.h"

enum { FIRST_SLICE = 20 * SP_TICKS_PER_EFFORT, REPORT_TICKS = 20 * SP_TICKS_PER_EFFORT };

#define MAX_EFFORT INT64_C(10000000000) /* months; its ticks are far from overflow */

typedef struct {
    sp_subproblems parts;
    sp_aim aim;
    sp_work work;
    int64_t all_ticks, next_report;
    sp_pack_progress progress;
    sp_arena *scratch;
} job;

static int64_t height(const sp_subproblems *parts)
{
    int64_t bytes = 0;
    for (int p = 0; p < parts->count; p++)
        bytes = sp_max(bytes, parts->items[p].bytes);
    return parts->base + bytes;
}

static void report(job *self)
{
    if (!self->progress.report || self->work.spent < self->next_report)
        return;
    self->next_report = self->work.spent + REPORT_TICKS;
    double done = (double)sp_min(self->work.spent, self->all_ticks) / (double)self->all_ticks;
    self->progress.report(self->progress.data, done, height(&self->parts),
                          self->parts.base + self->aim.bound);
}

static bool is_open(const job *self, const sp_subproblem *part)
{
    bool hopeless = self->aim.capacity >= 0 && self->aim.bound > self->aim.capacity;
    return !hopeless && part->bytes > sp_goal_of(&self->aim);
}

/* Whether more work could still help the part. */
static bool improve(job *self, sp_subproblem *part, int64_t slice)
{
    self->work.limit = sp_min(self->work.spent + slice, self->all_ticks);
    sp_arena_reset(self->scratch);
    sp_improver *improver = sp_improver_new(self->scratch, part, &self->aim, &self->work);
    while (is_open(self, part) && sp_work_left(&self->work)) {
        if (!sp_improver_step(improver))
            return false;
        report(self);
    }
    return is_open(self, part);
}

static void take_turns(sp_arena *arena, job *self)
{
    int count = self->parts.count;
    sp_keyed *queue = SP_NEW(arena, sp_keyed, count);
    for (int p = 0; p < count; p++)
        queue[p].index = p;
    for (int64_t slice = FIRST_SLICE; count; slice = sp_min(4 * slice, self->all_ticks)) {
        int open = 0;
        for (int q = 0; q < count; q++) {
            const sp_subproblem *part = &self->parts.items[queue[q].index];
            if (is_open(self, part))
                queue[open++] = (sp_keyed){-part->bytes, queue[q].index};
        }
        sp_sort_keyed(queue, open);
        count = 0;
        for (int q = 0; q < open && self->work.spent < self->all_ticks; q++) {
            sp_subproblem *part = &self->parts.items[queue[q].index];
            if (is_open(self, part) && improve(self, part, open > 1 ? slice : self->all_ticks))
                queue[count++] = queue[q];
        }
    }
}

static void pack_greedily(job *self)
{
    sp_subproblems *parts = &self->parts;
    for (int p = 0; p < parts->count; p++) {
        sp_arena_reset(self->scratch);
        int64_t load = sp_rounded_load(self->scratch, &parts->items[p].problem);
        self->aim.bound = sp_max(self->aim.bound, sp_align_up(load, parts->unit));
    }
    for (int p = 0; p < parts->count; p++) {
        sp_arena_reset(self->scratch);
        sp_greedy(self->scratch, &parts->items[p], sp_goal_of(&self->aim), &self->work);
    }
}

static sp_packing pack_parts(sp_arena *arena, const sp_pack_problem *problem,
                             const sp_pack_options *options, int64_t bound)
{
    int64_t *offsets = SP_NEW(arena, int64_t, problem->item_count);
    int64_t ticks = sp_min(options->effort, MAX_EFFORT) * SP_TICKS_PER_EFFORT;
    sp_subproblems parts = sp_split(arena, problem, offsets);
    int64_t room = sp_max(options->capacity - parts.base, 0) / parts.unit * parts.unit;
    job self = {.parts = parts,
                .aim = {bound - parts.base, options->capacity < 0 ? -1 : room, parts.unit},
                .work = {0, ticks},
                .all_ticks = ticks,
                .progress = options->progress,
                .scratch = sp_arena_child(arena)};
    pack_greedily(&self);
    take_turns(arena, &self);
    sp_arena_free(self.scratch);

    for (const sp_subproblem *part = parts.items; part < parts.items + parts.count; part++)
        for (int i = 0; i < part->problem.item_count; i++)
            offsets[part->origins[i]] = parts.base + part->offsets[i];
    /* Only the over-read of an empty item can put the bound above every part. */
    return (sp_packing){offsets, sp_max(height(&parts), bound), parts.base + self.aim.bound};
}

sp_packing sp_pack(sp_arena *arena, const sp_pack_problem *problem, const sp_pack_options *options)
{
    int64_t bound = sp_pack_quick_bound(arena, problem);
    if (problem->item_count > SP_FEW_ITEMS)
        return pack_parts(arena, problem, options, bound);

    sp_subproblem whole = {*problem, NULL, SP_NEW(arena, int64_t, problem->item_count), INT64_MAX};
    int64_t goal = sp_max(bound, options->capacity);
    sp_greedy(arena, &whole, sp_min(goal, INT64_MAX - 1), &(sp_work){0});
    if (whole.bytes <= goal || (options->capacity >= 0 && bound > options->capacity))
        return (sp_packing){whole.offsets, whole.bytes, bound};
    sp_packing packing = pack_parts(arena, problem, options, bound);
    return packing.bytes < whole.bytes
               ? packing
               : (sp_packing){whole.offsets, whole.bytes, packing.lower_bound};
}
