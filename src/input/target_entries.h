/* The entries of a layout's `targets`, and which of them speaks for a given target. */
#ifndef SP_INPUT_TARGET_ENTRIES_H
#define SP_INPUT_TARGET_ENTRIES_H

#include "layout/layout.h"
#include "target/target.h"

/* The device that "native" or "native:N" names, or -1 for any other name. */
int sp_native_ordinal(const char *name);
/* Fills in `built_in` and `arch`, or reports an unknown name. It opens no file and no GPU. */
void sp_identify_entry(sp_arena *arena, sp_findings *findings, sp_target_desc *entry);
/* The entry whose params apply to a target that was named elsewhere: the one that names the same
 * file or local GPU, else one of the same name or product, else the first of its architecture that
 * has params, else NULL. False if an entry with params names a saved device that is unreadable. */
bool sp_entry_for(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                  const sp_target *target, const sp_target_desc **entry);

#endif
