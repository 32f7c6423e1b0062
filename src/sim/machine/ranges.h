/* Ranges of shared memory that one thread hands to a copy engine or a tensor core. */
#ifndef SP_SIM_MACHINE_RANGES_H
#define SP_SIM_MACHINE_RANGES_H

#include "sim/machine/bounds.h"
#include "sim/machine/registers.h"

/* The thread that starts the work. Where a whole warp does, it is the first lane. */
typedef struct {
    sp_sim_warp *warp;
    const sp_sim_op *op;
    uint32_t lane;
} sp_issuer;

static inline uint64_t sp_source_value(const sp_issuer *by, int source)
{
    return sp_lane_value(by->warp, by->op->sources[source], by->lane);
}

/* The marks of `count` sources that say where the work goes, as if all lanes had the issuer's. What
 * is unwritten in them is reported, and is then as good as made up. */
sp_marks sp_address_marks(const sp_issuer *by, int first, int count);

typedef struct {
    int rank;
    uint32_t offset, bytes;
    sp_marks marks; /* of its address and its size */
} sp_shared_range;

/* The form's bytes, at a source plus `offset`. False if it is refused, and reported. */
bool sp_find_range(const sp_issuer *by, const sp_access_form *form, int source, int64_t offset,
                   sp_marks size_marks, sp_shared_range *range);
/* The issuer's event for the range. */
void sp_begin_range_event(sp_event *event, const sp_issuer *by, sp_event_kind kind,
                          const sp_shared_range *range);

/* The same as sp_find_range(), for the mbarrier that the work signals. */
bool sp_find_signal(const sp_issuer *by, sp_access_form form, int source, int64_t offset,
                    sp_shared_range *range);
/* The mbarrier at the range's offset in a block, which it names in the event. NULL after a fault.
 */
sp_mbarrier *sp_attach_signal(sp_event *event, const sp_issuer *by, const sp_shared_range *range,
                              int rank);
/* The blocks that the mask of a multicast names. Those that the cluster lacks are a fault. */
uint32_t sp_multicast_ranks(const sp_issuer *by, int source);
/* The blocks that take part in a tcgen05 instruction: the issuer's, or both of its pair. */
uint32_t sp_ranks_of_group(const sp_issuer *by, bool pairs);

/* These two move whole words between a block and a buffer, which has an sp_byte_mark for each byte.
 * The first is true if it changed anything. */
bool sp_put_bytes(const sp_issuer *by, int rank, uint32_t offset, uint32_t size,
                  const uint8_t *bytes, const uint8_t *marks);
/* Of 16 bytes, those in the mask `wanted` go to global memory, so they must have been written. */
void sp_take_chunk(const sp_issuer *by, int rank, uint32_t offset, uint32_t wanted, uint8_t *bytes,
                   uint8_t *marks);
/* Where the bytes that nothing wrote in a word came from, once the issuer reads it. */
sp_reading sp_reading_of(const sp_issuer *by, const sp_sim_block *block, uint32_t index);

#endif
