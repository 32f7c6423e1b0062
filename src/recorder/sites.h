/* The code of one launch: turns the addresses that the GPU logged into the launch's sites. */
#ifndef SP_RECORDER_SITES_H
#define SP_RECORDER_SITES_H

#include "recorder/lines.h"
#include "recorder/sass.h"
#include "recorder/spool_read.h"

/* The kernel, or a function that it may call. */
typedef struct {
    const char *name;            /* NULL for the kernel */
    const sp_function *function; /* NULL if its code could not be read */
    uint64_t pc, size;           /* on the GPU */
    sp_bytes attributes;         /* its .nv.info section; empty if that is missing */
    int *sites;                  /* for each instruction, 1 + its site; 0 for none yet */
} sp_code_range;

typedef struct {
    sp_arena *arena; /* for the launch's sites */
    sp_recorded_launch *launch;
    const sp_line_table *lines;
    sp_code_range *ranges; /* the last stands for all unknown addresses */
    int range_count;
    bool is_partial; /* some code that ran could not be read */
} sp_launch_code;

/* An instruction. */
typedef struct {
    const sp_code_range *range;
    int64_t offset;
} sp_code_place;

sp_launch_code sp_open_code(sp_arena *arena, sp_arena *scratch, sp_recorded_launch *launch,
                            const sp_raw_launch *raw, const sp_functions *functions,
                            const sp_line_table *lines);
sp_code_place sp_place_of(sp_launch_code *code, uint64_t pc);
/* Adds the site if it is new. */
int sp_site_at(sp_launch_code *code, sp_code_place place);
sp_instruction sp_instruction_at(const sp_launch_code *code, sp_code_place place);
/* For a warp barrier or a vote: whether the compiler put it there for its own ends, which another
 * build may not. */
bool sp_is_compilers_own(sp_code_place place);
/* For a fence: whether it is only a part of an arrival that releases, or of a proxy fence. */
bool sp_is_implied_fence(const sp_launch_code *code, sp_code_place place);

#endif
