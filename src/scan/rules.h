/* Finds the entry of --launches that covers a kernel. */
#ifndef SP_SCAN_RULES_H
#define SP_SCAN_RULES_H

#include "input/launches_file.h"
#include "kernel/kernel.h"

typedef enum { SP_RULE_UNMATCHED, SP_RULE_SHADOWED, SP_RULE_USED } sp_rule_use;

typedef struct sp_rule_index sp_rule_index;

/* `uses` has one for each rule, and is kept up to date. */
sp_rule_index *sp_index_rules(sp_arena *arena, sp_launch_rules rules, sp_rule_use *uses);
/* The first rule that matches, or NULL. */
const sp_launch_rule *sp_first_rule_for(sp_rule_index *index, const sp_kernel *kernel);
/* NULL if it won a kernel, or is a last "*". */
const char *sp_why_rule_is_unused(sp_arena *arena, sp_launch_rules rules, const sp_rule_use *uses,
                                  int rule);

#endif
