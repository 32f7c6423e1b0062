/* Reads the candidates of `fit`, from flags or from a file. */
#ifndef SP_INPUT_CANDIDATES_H
#define SP_INPUT_CANDIDATES_H

#include "layout/candidates.h"

enum {
    SP_MAX_CANDIDATES = 10000000,
    SP_MAX_LISTED_VALUES = 2000000 /* a file's rows times the names that it uses */
};

/* Each flag is NAME=VALUES. False after an error. */
bool sp_read_varied(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                    sp_strings flags, sp_candidates *candidates);
/* A JSON list of objects, or CSV with a header. False after an error. */
bool sp_read_candidates(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                        const sp_source *source, sp_candidates *candidates);

#endif
