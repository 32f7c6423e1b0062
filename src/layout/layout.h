/* The description of a kernel's buffers and launch, as its file gives it: names are looked up, but
 * nothing is evaluated. An absent expression is NULL. */
#ifndef SP_LAYOUT_LAYOUT_H
#define SP_LAYOUT_LAYOUT_H

#include "base/runs.h"
#include "base/warp.h"
#include "layout/expr.h"
#include "layout/space.h"

enum {
    SP_MAX_BUFFERS = 100000,
    SP_MAX_PHASES = 10000,
    SP_MAX_PARAMS = 10000,
    SP_MAX_TYPES = 10000,
    SP_MAX_LOOPS = 256,
    SP_MAX_TARGETS = 256,
    SP_MAX_TEMPLATE_ARGS = 64,
    SP_MAX_INSTANCES = 256,
    SP_MAX_RUNS = 256,
    SP_MAX_WARPGROUPS = 8,
    SP_MAX_WRAPPED_LISTS = 256,       /* `concurrent` lists that go round a loop */
    SP_MAX_ACCESSES = 100000,         /* one that uses `warp` counts as SP_MAX_WARPS */
    SP_MAX_INHERITED_ITEMS = 1000000, /* of `live`, that aliases take from their hosts */
    SP_MAX_ALIGN = 1024,
    SP_ASSUMED_THREADS = 256
};

typedef struct {
    const sp_expr **items;
    int count;
    sp_loc loc;
} sp_exprs;

typedef struct {
    const char *name;
    sp_loc loc;
    const sp_expr *value;
    bool runtime; /* listed in `runtime` */
    bool varies;  /* runtime, or derived from one that is; set by sp_layout_bind() */
} sp_param;

typedef struct {
    int type;
    const sp_expr *count;
    sp_loc loc;
} sp_field;

typedef struct {
    const char *name;
    sp_loc loc;
    enum { SP_TYPE_RENAMED, SP_TYPE_OPAQUE, SP_TYPE_STRUCT } kind;
    int renames; /* a type id */
    const sp_expr *size, *align;
    sp_field *fields;
    int field_count;
    const char *ctype; /* checked to be only a type's spelling, so it is safe in a header */
} sp_type_desc;

typedef struct {
    sp_run phases;
    const sp_expr *when;
} sp_live_item;

typedef struct {
    sp_exprs index;
    bool uses_warp; /* in its index */
    const sp_expr *bytes;
    sp_loc loc;
} sp_access_desc;

typedef struct {
    const char *name;
    const char *description; /* users' text, or NULL */
    sp_loc loc;
    sp_memory_space space;
    const sp_expr *columns; /* a tensor buffer's size; it has no type and no shape */
    int type;
    sp_exprs shape; /* `count` is a shape of one; none means one element */
    const sp_expr *pad, *stages, *align, *swizzle, *when, *offset, *overread;
    bool auto_pad, per_thread;
    sp_live_item *live; /* an alias has its host's if it gave none */
    int live_count;     /* 0 means every phase */
    sp_runs fresh;
    bool fresh_runs; /* "fresh": true */
    int *conflicts;  /* buffer indices */
    int conflict_count;
    int host; /* the buffer that it is an alias of, or -1 */
    const sp_expr *alias_offset;
    sp_access_desc *accesses;
    int access_count;
} sp_buffer_desc;

typedef struct {
    int param;
    const sp_expr *value;
} sp_override;

typedef struct {
    const char *name;     /* as written */
    const char *built_in; /* the canonical name; NULL for a local or saved device */
    int arch;             /* likewise */
    sp_loc loc;
    sp_override *params;
    int param_count;
} sp_target_desc;

/* An item of `template`. */
typedef struct {
    const char *name;
    bool is_type;
    int index; /* among the layout's types, or its params */
    sp_loc loc;
} sp_template_arg;

typedef struct {
    int type;    /* one of the layout's own */
    int renames; /* the id of the type that it then stands for */
    sp_loc loc;
} sp_type_override;

/* An item of `instances`: values for some of the template's arguments. */
typedef struct {
    int index; /* in the list */
    sp_loc loc;
    sp_override *params;
    int param_count;
    sp_type_override *types;
    int type_count;
} sp_instance;

/* A file that the layout names. */
typedef struct {
    const char *path; /* from the working folder; NULL if the key is absent */
    sp_loc loc;
} sp_named_file;

typedef struct {
    const char *place;    /* "2", or "0+16" */
    const sp_expr *value; /* NULL for a fraction */
    const char *fraction; /* as written */
} sp_run_argument;

/* An item of `runs`: one launch of the kernel alone. */
typedef struct {
    sp_loc loc;
    sp_run_argument *arguments;
    int argument_count;
    sp_exprs grid;
    sp_strings defines; /* its params, as NAME=VALUE */
} sp_run_desc;

/* The order of events. There is always at least one phase. */
typedef struct {
    const char **phases; /* users' text */
    int phase_count;
    sp_run *loops; /* by ascending `begin` */
    int loop_count;
    sp_runs *concurrent;
    int concurrent_count;
    /* The rest is derived, by sp_flow_prepare(). */
    int *earliest;     /* for each phase, the first one that control can reach from it */
    int *overlap_from; /* for each phase, the first of any forward `concurrent` list with it */
    sp_runs *wrapped;  /* the `concurrent` lists that go round a loop */
    int wrapped_count;
} sp_flow;

/* A step of evaluation: each comes after all that it uses. */
typedef struct {
    enum { SP_STEP_PARAM, SP_STEP_TYPE, SP_STEP_BLOCK } kind;
    int index;
} sp_step;

typedef struct sp_layout {
    const sp_source *source;
    const char *name;
    const char *description; /* users' text, or NULL */
    sp_scope scope;
    sp_param *params;
    int param_count;
    int *runtime; /* param indices, in the order of the `runtime` list */
    int runtime_count;
    sp_type_desc *types;
    int type_count;
    sp_template_arg *template_args;
    sp_instance *instances;
    int template_arg_count, instance_count;
    sp_exprs block, cluster, grid, warpgroups;
    const sp_expr *registers, *barriers, *static_bytes, *carveout, *cooperative;
    bool static_storage, has_tensor_buffers;
    sp_target_desc *targets;
    int target_count;
    sp_flow flow;
    const sp_expr *min_blocks, *max_bytes;
    sp_exprs asserts;
    sp_buffer_desc *buffers; /* of every space */
    int buffer_count;
    int access_count; /* of all buffers, as SP_MAX_ACCESSES counts them */
    sp_loc loc, buffers_loc;
    sp_named_file header, kernel_source;
    const char *kernel; /* as for --kernel; NULL if absent */
    sp_run_desc *runs;
    int run_count;
    /* Set by sp_layout_bind(). */
    const sp_instance *instance; /* NULL for the file's own values */
    sp_step *steps;
    int step_count;
    bool threads_vary; /* the block depends on a runtime param */
    bool uses_arch;
} sp_layout;

/* A copy that is ready to resolve: a target's params (may be NULL) and then the NAME=VALUE
 * definitions are applied, and cycles and the uses of runtime params are checked. NULL after an
 * error. The original must outlive it. */
sp_layout *sp_layout_bind(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                          const sp_target_desc *target, sp_strings defines);
/* The same, with an instance's values (may be NULL) laid over all of those. */
sp_layout *sp_layout_bind_instance(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                                   const sp_target_desc *target, sp_strings defines,
                                   const sp_instance *instance);

/* Whether an expression (may be NULL) of a bound layout depends on a runtime param. */
bool sp_expr_varies(const sp_layout *layout, const sp_expr *expr);
/* Whether a buffer's size does. */
bool sp_buffer_varies(const sp_layout *layout, const sp_buffer_desc *buffer);

#endif
