/* An instruction's access to memory of any kind. Its lanes may point into several: local memory,
 * global memory, and the shared memory of each block. So it is made a part at a time:
 *
 *     sp_begin_access(&access, warp, op, form, lanes, address, offset);
 *     while (sp_next_part(&access)) {
 *         sp_write_part(&access, words);
 *         sp_tell_part(&access);
 *     }
 */
#ifndef SP_SIM_MACHINE_ACCESS_H
#define SP_SIM_MACHINE_ACCESS_H

#include "sim/machine/bounds.h"

typedef struct {
    sp_sim_warp *warp;
    const sp_sim_op *op;
    const sp_access_form *form;
    sp_marks marks;          /* of the addresses */
    const uint32_t *origins; /* by lane, or NULL if the marks tell them */
    uint32_t used_bytes;     /* of a load with gaps, a bit each; 0 unless it is set */
    uint32_t in_shared, in_local, in_global; /* lanes that are still to come */
    uint32_t refused;                        /* reported, and in no part */
    uint32_t element_bytes;                  /* for making up values; 4 unless it is set */
    sp_ptx_space space;                      /* of this part: SHARED, LOCAL or GLOBAL */
    sp_event event;                          /* has its lanes; if shared, its block and offsets */
    uint32_t near[SP_WARP_LANES];            /* shared and local addresses */
    uint64_t far[SP_WARP_LANES];             /* global ones */
} sp_sim_access;

/* At a register of either width, plus `offset`. */
void sp_begin_access(sp_sim_access *access, sp_sim_warp *warp, const sp_sim_op *op,
                     const sp_access_form *form, uint32_t lanes, sp_reg address, int64_t offset);
/* At the addresses that the caller has put in `far`. */
void sp_begin_access_at(sp_sim_access *access, sp_sim_warp *warp, const sp_sim_op *op,
                        const sp_access_form *form, uint32_t lanes, sp_marks marks);
bool sp_next_part(sp_sim_access *access);

/* Only the part's lanes mean anything in the words. The write adds the path's marks to them. */
void sp_read_part(sp_sim_access *access, sp_word *words);
void sp_write_part(sp_sim_access *access, sp_word *words);
/* Makes the part's event, if it has one. */
void sp_tell_part(sp_sim_access *access);

/* All parts of an access. Refused lanes read made-up values. */
void sp_read_all(sp_sim_access *access, sp_word *words);
void sp_write_all(sp_sim_access *access, sp_word *words);

/* Adds the words that a part has read to those of the parts before it, of which `*done` has the
 * lanes. */
void sp_gather_part(const sp_sim_access *access, sp_word *words, const sp_word *part,
                    uint32_t lanes, uint32_t *done);
/* Gives the refused lanes made-up values, after all parts. */
void sp_gather_refused(const sp_sim_access *access, sp_word *words, uint32_t done);

#endif
