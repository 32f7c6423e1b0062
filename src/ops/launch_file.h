/* --launch-file: the launches of many kernels, which their binary does not tell. */
#ifndef SP_OPS_LAUNCH_FILE_H
#define SP_OPS_LAUNCH_FILE_H

#include "ops/simulation.h"
#include "scan/rules.h"

typedef struct {
    sp_launch_rules rules;
    sp_rule_use *uses;
    sp_rule_index *index;
} sp_launch_file;

/* Without the flag it has no entries. False after an error. */
bool sp_open_launch_file(const sp_simulation *s, sp_launch_file *file);
/* What the first entry for the job's kernel says takes the place of what the flags do. */
void sp_apply_launch_file(sp_arena *arena, const sp_launch_file *file, sp_launch_job *job);
/* An entry that no kernel took keeps the whole from passing. */
void sp_note_unused_entries(sp_simulation *s, const sp_launch_file *file);

#endif
