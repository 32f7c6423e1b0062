/* A layout with every expression evaluated: sizes, lifetimes and conflicts. */
#ifndef SP_LAYOUT_RESOLVED_H
#define SP_LAYOUT_RESOLVED_H

#include "base/skyline.h"
#include "base/warp.h"
#include "layout/layout.h"

enum {
    SP_WIDEST_ACCESS = 16,       /* bytes for each lane */
    SP_DEFAULT_COLUMN_ALIGN = 4, /* of a tensor buffer */
    SP_LEAST_STATIC_PADDING = 16 /* the compiler rounds static bytes up to at least this */
};

/* What one warp touches in one instruction. */
typedef struct sp_access {
    int width; /* bytes a lane */
    int lanes; /* 32, or fewer in a block's last warp */
    int warp;
    struct sp_access *next_warp;   /* NULL for the last, and unless the index uses `warp` */
    int64_t row[SP_WARP_LANES];    /* counted through all dimensions but the innermost */
    int64_t column[SP_WARP_LANES]; /* in the innermost */
    int64_t
        address[SP_WARP_LANES]; /* from the start of a stage, with padding and swizzle applied */
} sp_access;

/* A tensor buffer's sizes, offsets and alignments are in columns, its `row_stride` is its
 * `columns`, and its type is a dummy that is one unit wide. */
typedef struct {
    const sp_buffer_desc *desc;
    const char *name;
    const sp_type *type;
    int64_t *shape; /* desc->shape.count dimensions, without padding */
    int64_t pad;
    int64_t row_stride;   /* elements: the innermost dimension and its padding */
    int64_t stages;       /* 1 when absent */
    int64_t stage_stride; /* one copy's bytes, rounded up to `own_align` if it has `stages` */
    int64_t bytes;
    int64_t overread;  /* bytes past its end that must be inside the arena; 0 if it is empty */
    int64_t own_align; /* from its type, `align`, swizzle and widest access */
    int64_t align;     /* the same, raised to its aliases' */
    int swizzle;
    int64_t pin; /* -1 if it is free */
    int host;    /* index among the resolved buffers, or -1 */
    int64_t alias_offset;
    sp_runs live, fresh; /* phases, as the file gives them for this buffer alone */
    sp_runs held;        /* phases in which it keeps its bytes, its aliases' included */
    /* Two buffers conflict exactly when these meet. Between an alias and anything outside its
     * host, it is the host that counts. */
    sp_runs sets;
    int *conflicts; /* indices among the resolved buffers, as the file names them */
    int conflict_count;
    sp_access *accesses; /* desc->access_count of them, each that of warp 0 */
} sp_buffer;

/* The launch, and the buffers of one memory space. What sp_resolve() gives has those of shared
 * memory, and its `tensor` is the same launch with those of tensor memory. */
typedef struct sp_resolved {
    const sp_layout *layout; /* bound */
    sp_values values;
    sp_memory_space space;
    const struct sp_resolved *tensor; /* NULL if no tensor buffer exists */
    sp_buffer *buffers;               /* those of the space that exist, in the file's order */
    int buffer_count;
    int set_count;
    /* Of the arena. An empty buffer counts only if a runtime param can make it grow. */
    int64_t alignment;
    int64_t block[3], threads;
    int64_t cluster[3], cluster_size;
    int64_t grid[3];   /* y and z are 0 for one number, which is a count of blocks of any shape */
    int64_t grid_size; /* 0 if there is none */
    int64_t registers; /* 0 if unknown */
    bool cooperative;
    int64_t warpgroups[SP_MAX_WARPGROUPS]; /* each one's registers; 0 keeps the launch's */
    int warpgroup_count;                   /* as listed, even if all are 0 */
    int64_t barriers;
    int64_t static_bytes; /* as declared, without padding */
    int64_t carveout;     /* -1 for no preference */
    int64_t min_blocks;   /* 0 if not required */
    int64_t max_bytes;    /* -1 if not required */
    bool *asserts;        /* whether each holds */
} sp_resolved;

#endif
