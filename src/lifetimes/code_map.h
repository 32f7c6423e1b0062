/* What a kernel's code can do, beyond what one run of it did. A layout that is drawn from a run
 * must hold on other inputs too, where loops make other numbers of trips. */
#ifndef SP_LIFETIMES_CODE_MAP_H
#define SP_LIFETIMES_CODE_MAP_H

#include <stdbool.h>
#include <stdint.h>

/* Barriers of the whole block are numbered from 1, and the unrolled copies of one have one number.
 * Number 0 is the kernel's start, or its end. Sets of them are bits. */
enum { SP_MAX_MAPPED_BARRIERS = 64 };

typedef struct {
    int line;        /* in the PTX, as a site's `offset` */
    int place;       /* the same for the copies of one place in the source */
    int barrier;     /* its number; 0 for an instruction that accesses memory */
    uint64_t after;  /* the barriers that can be the last before it */
    uint64_t before; /* and the next after it */
    uint64_t arrays; /* those of the launch that its address may come from, each at index % 64 */
    bool is_shared;  /* it is sure to reach shared memory, even if `arrays` is empty */
} sp_mapped_instruction;

typedef struct sp_code_map {
    sp_mapped_instruction *items; /* by line */
    int count, place_count;
    uint64_t before_end; /* the barriers that can be the last of all */
    bool has_too_many_barriers;
} sp_code_map;

#endif
