/* What loads, stores and atomics have in common. */
#ifndef SP_SIM_INSTRUCTIONS_LOADS_H
#define SP_SIM_INSTRUCTIONS_LOADS_H

#include "sim/instructions/decoder.h"
#include "sim/machine/access.h"

/* A lane moves `count` elements of `bits` each. */
typedef struct {
    sp_access_form form;
    int bits, count;
    bool is_signed;
    uint32_t used_bytes;   /* see sp_sim_access */
    uint32_t needed_bytes; /* a bit for each that the code may use; 0 if that is not known */
} sp_transfer;

/* From the instruction's modifiers. False if we know no such access. */
bool sp_read_transfer(sp_decoder *d, sp_event_kind kind, sp_transfer *transfer);
/* Adds the operand's elements as results, or as sources. */
void sp_add_loaded(sp_decoder *d, const sp_ptx_operand *operand, const sp_transfer *transfer);
void sp_add_stored(sp_decoder *d, const sp_ptx_operand *operand, const sp_transfer *transfer);

/* That of a plain ld or st, whose sources are the address and what is stored; else NULL. */
const sp_transfer *sp_transfer_of(const sp_sim_op *op);

/* For a read that may be waiting for a flag, after its last part. Its op ends the segment. */
void sp_note_flag_read(const sp_sim_access *access, uint32_t lanes);

/* The other warps take a turn. Before a release, a reader that does not really wait for the flag
 * then comes too soon, where it would else find the flag set by luck. */
void sp_emit_giving_way(sp_decoder *d);

#endif
