/* The bytes of a block's shared memory, and what is known of them. Offsets are in bounds. */
#ifndef SP_SIM_MACHINE_SHARED_H
#define SP_SIM_MACHINE_SHARED_H

#include "sim/machine/machine.h"

/* The state of a word. Marks that have no lanes are kept once for the launch, as a label. */
enum {
    SP_WRITTEN_BYTES = 0xf, /* a bit for each byte that holds a value */
    SP_MADE_UP_SHIFT = 4,
    SP_MADE_UP_BYTES = 0xf << SP_MADE_UP_SHIFT,
    SP_COPIED_UNWRITTEN = 1 << 8, /* the block's `readings` say where its other bytes came from */
    SP_HOLDS_MBARRIER = 1 << 9,   /* the rest is then an index in the block's mbarriers */
    SP_LABEL_SHIFT = 10
};

/* Label 0 has no marks. Once the table is full, label 1 gathers those of all that come later. */
enum { SP_MOST_LABELS = 512 };
struct sp_labels {
    sp_marks marks[SP_MOST_LABELS];
    uint16_t slots[2 * SP_MOST_LABELS];
    uint16_t count;
};

struct sp_labels *sp_new_labels(sp_arena *arena);
/* A state's label, already shifted, for these marks. */
uint32_t sp_label_of(sp_sim_run *run, sp_marks marks);

static inline sp_marks sp_marks_of_label(const sp_sim_run *run, uint32_t state)
{
    return run->labels->marks[state & SP_HOLDS_MBARRIER ? 0 : state >> SP_LABEL_SHIFT];
}

/* Each lane of the event reads or writes its `bytes`, in the block `owner`. Every lane needs an
 * address in bounds, even if it is not in `lanes`. Less than a word is in the word's low bits. The
 * store fills in `unchanged`. */
void sp_load_shared(const sp_sim_warp *warp, const sp_event *event, sp_word *words);
void sp_store_shared(sp_sim_warp *warp, const sp_sim_op *op, sp_event *event, const sp_word *words);

/* Call this before an ordinary write to a word that has SP_HOLDS_MBARRIER. */
void sp_overwrite_mbarrier(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane,
                           sp_sim_block *block, uint32_t state);

#endif
