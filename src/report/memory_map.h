/* What is worth showing of a set of plans, whatever it is drawn on. A layout may have 100,000
 * buffers, so everything here takes a limit and keeps what matters most. */
#ifndef SP_REPORT_MEMORY_MAP_H
#define SP_REPORT_MEMORY_MAP_H

#include "layout/flow.h"
#include "plan/plan.h"

/* One placement, and the targets that share it. */
typedef struct {
    const sp_placement *placement;
    const sp_plan **plans;
    const char **names; /* of their targets */
    int count;
} sp_target_group;

/* In the order of the targets. */
sp_target_group *sp_target_groups_of(sp_arena *arena, const sp_plans *plans, int *count);
/* "sm_80, sm_90 (STAGES=2)": its targets, and the params in which the plans differ. */
const char *sp_target_group_title(sp_arena *arena, const sp_plans *plans,
                                  const sp_target_group *group);

/* The same targets with their placement of tensor memory, which may be NULL. */
sp_target_group sp_tensor_group(const sp_target_group *group);
/* The advice for one of a group's targets on the group's memory space. */
const sp_advice *sp_group_advice(const sp_target_group *group, int target);

/* "byte" or "column". */
const char *sp_unit_of(const sp_placement *placement);
/* A buffer's size for a label: "64 KiB" or "128 cols". */
const char *sp_size_label(sp_arena *arena, const sp_buffer *buffer);

/* The plan's launch, with a static arena that fits counted as dynamic bytes, so that questions
 * about the dynamic bytes are questions about the arena. */
sp_launch sp_arena_launch(const sp_plan *plan);

/* The top of a curve's axis: 25, 50 or 100 percent, so that a low curve still shows its cliffs. */
int sp_sweep_ceiling(const sp_target *target, const sp_sweep *sweep);

enum { SP_HUES = 6 };

typedef struct {
    const sp_buffer *buffer;
    int index; /* among the resolved buffers */
    int64_t begin, end;
    sp_runs used; /* where it or an alias of it is live; in the rest of `held` it only waits */
    int hue;      /* unlike its neighbours', where that can be; an alias has its host's */
    bool collides, is_host;
} sp_box;

typedef struct {
    sp_box *items;
    int count;
} sp_boxes;

/* Every buffer, or the `limit` largest; in the file's order. */
sp_boxes sp_boxes_of(sp_arena *arena, const sp_placement *placement, int limit);
/* The box of a buffer, or NULL if it is not among them. */
sp_box *sp_box_of(sp_boxes boxes, int index);
/* Whether it takes bytes of its own. */
bool sp_box_is_solid(const sp_box *box);

/* The offsets at which something begins or ends. Add to them with SP_PUSH, then sort. */
typedef struct {
    int64_t *items;
    int count;
} sp_cuts;

/* Drops repeats too. */
void sp_cuts_sort(sp_cuts *cuts);
/* The index of the last cut that is not above `offset`. */
int sp_cut_at(sp_cuts cuts, int64_t offset);

#endif
