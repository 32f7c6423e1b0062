/* What a launch depends on, for each kernel of a module, with little of the bodies read. */
#ifndef SP_PTX_SURVEY_H
#define SP_PTX_SURVEY_H

#include "ptx/module.h"

typedef struct {
    /* Of the .shared variables that its own body names. Padding, and those of functions that it
     * calls, come on top. */
    int64_t least_shared_bytes;
    bool may_have_more; /* it makes a call, and some function of the module has shared variables */
    bool is_stub;       /* it only returns, traps, or prints a text that holds no argument */
} sp_ptx_kernel_facts;

/* Gives an outline with no initial data of long arrays, and facts for each of its functions, which
 * are zero unless it is defined. NULL, with *error, if the part that is read is damaged. */
const sp_ptx_module *sp_ptx_survey(sp_arena *arena, const char *text, size_t size,
                                   const sp_ptx_kernel_facts **facts, sp_ptx_error *error);

/* Whether the first word of a text, past any comments, is the ".version" that PTX starts with. */
bool sp_ptx_starts(sp_arena *arena, const char *text, size_t size);

#endif
