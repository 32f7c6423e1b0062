/* What the kinds of bulk copy have in common: their side in shared memory, and their mbarriers. */
#ifndef SP_SIM_ASYNC_TRANSFER_H
#define SP_SIM_ASYNC_TRANSFER_H

#include "sim/instructions/decoder.h"
#include "sim/machine/ranges.h"
#include "sim/tiles/swizzle.h"

/* The sources of such an op. The far side is an address, or that of a tensor map. */
enum { SP_SHARED_SIDE, SP_FAR_SIDE, SP_MBARRIER_SOURCE, SP_MASK_SOURCE, SP_OWN_SOURCES };

typedef struct {
    sp_access_form shared; /* it `writes` if the copy goes into shared memory */
    int64_t offsets[SP_MASK_SOURCE];
    bool multicasts;
    bool pairs; /* cta_group::2: one block of each pair gets the signals for both */
} sp_copy_form;

/* Adds the first three sources. Into shared memory, the operands are that side, the far side and at
 * `mbarrier` the third; out of it, the far side comes first. */
sp_copy_form sp_add_copy_sources(sp_decoder *d, int mbarrier);
void sp_emit_bulk_copy(sp_decoder *d, sp_op_function *run, const sp_copy_form *form,
                       const void *detail);

/* A copy that is being made. The caller sets all up to `swizzle`. */
typedef struct {
    sp_issuer by;
    const sp_copy_form *form;
    uint32_t rows, row_bytes, pitch; /* in shared memory */
    sp_chunk_swizzle swizzle;
    sp_shared_range place, mbarrier;
    bool is_placed, has_mbarrier; /* neither was refused */
    uint32_t ranks, changed;      /* the blocks that it writes, and whose bytes that changed */
    unsigned flags;               /* for its events */
} sp_bulk_copy;

/* Reports a size, in that source, which is no multiple of the unit. */
void sp_check_bulk_size(const sp_issuer *by, int source, uint32_t unit, bool writes);
/* Finds its place, and holds that to its array. */
void sp_begin_bulk_copy(sp_bulk_copy *copy, uint32_t alignment, sp_marks size_marks);
/* Reports an mbarrier that is not in the block, or the pair, which gets the bytes. */
void sp_check_signal_goes_along(const sp_issuer *by, const sp_shared_range *signal,
                                const sp_shared_range *place, bool pairs);
/* The block whose mbarrier counts the bytes that go to this one. */
int sp_signalled_rank(const sp_bulk_copy *copy, int rank);
/* Writes whole chunks into each block, from `offset` in the copy, which is then swizzled. */
void sp_deliver(sp_bulk_copy *copy, uint32_t offset, uint32_t size, const uint8_t *bytes,
                const uint8_t *marks);
/* Makes its events, and gives each mbarrier the bytes that it counts. */
void sp_end_bulk_copy(const sp_bulk_copy *copy, uint32_t counted);

/* How a reduction combines its elements. With no function, its results are made up. */
typedef struct {
    sp_math_atomic *combine;
    uint32_t element_bytes; /* 0 if it is a plain copy */
} sp_reduction;

/* Stores to global memory, or reduces into it. It may change the buffers. */
void sp_send_out(const sp_issuer *by, uint64_t address, uint32_t size, uint8_t *bytes,
                 uint8_t *marks, sp_reduction reduction);

#endif
