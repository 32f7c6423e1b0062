/* What a figure depends on. One that depends on nothing is written as a number, and any other as
 * code that the user's compiler or program evaluates. */
#ifndef SP_HEADER_DEPEND_H
#define SP_HEADER_DEPEND_H

#include "layout/resolve.h"

enum {
    SP_ON_RUNTIME = 1,  /* a runtime param */
    SP_ON_TEMPLATE = 2, /* a template's argument */
    SP_ON_THREAD = 4    /* `lane` or `warp` */
};

typedef struct {
    const sp_resolved *resolved; /* has the values of all that depends on nothing */
    /* Which params and types, and whether the block, follow a template's arguments. The lists are
     * NULL where those are taken as given. */
    bool *params, *types, threads;
    bool *is_type_argument;
} sp_dependence;

/* For one plan, in which a template's arguments have their values. */
sp_dependence sp_dependence_of_plan(const sp_resolved *resolved);
/* For a whole header, in which they are open. */
sp_dependence sp_dependence_of_header(sp_arena *arena, const sp_resolved *resolved);

/* These give SP_ON_ bits. An expression may be NULL. */
unsigned sp_expr_depends(const sp_dependence *on, const sp_expr *expr);
unsigned sp_exprs_depend(const sp_dependence *on, sp_exprs list);
unsigned sp_param_depends(const sp_dependence *on, int param);
unsigned sp_type_depends(const sp_dependence *on, int type);
unsigned sp_threads_depend(const sp_dependence *on);

/* Whether the header's user gives a param: it is a runtime param or a template's argument. */
bool sp_is_argument(const sp_dependence *on, int param);

/* True, with the value, if an expression depends on nothing and does not fail. */
bool sp_fold(const sp_dependence *on, const sp_expr *expr, int64_t *value);
/* Whether a `when` (may be NULL) is true, or false, whatever the template's arguments. */
bool sp_always(const sp_dependence *on, const sp_expr *when);
bool sp_never(const sp_dependence *on, const sp_expr *when);
/* Follows other names for a type, to a built-in one, a template's argument, or a definition. */
int sp_underlying_type(const sp_dependence *on, int type);

/* Whether these figures of a buffer depend on a runtime param. */
bool sp_row_stride_varies(const sp_layout *layout, const sp_buffer_desc *buffer);
bool sp_stage_stride_varies(const sp_layout *layout, const sp_buffer_desc *buffer);
/* Whether one can make its accesses wrong. */
bool sp_accesses_vary(const sp_layout *layout, const sp_buffer_desc *buffer);

#endif
