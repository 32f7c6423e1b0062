/* The places where a kernel must synchronize because memory is used again: by another buffer (a
 * handover), or by the same buffer for new contents (a refill). */
#ifndef SP_PLAN_BARRIER_POINTS_H
#define SP_PLAN_BARRIER_POINTS_H

#include <stdbool.h>

enum { SP_MAX_HANDOVERS = 10000, SP_MAX_BARRIER_POINTS = 100000 };

typedef enum {
    SP_NEEDS_BARRIER,
    SP_NEEDS_MBARRIER_INVAL,
    SP_NEEDS_PROXY_FENCE,
    SP_NEEDS_CLUSTER_BARRIER,
    SP_NEEDS_TENSOR_FENCE,
    SP_NEED_KINDS
} sp_need;

/* `from` is done with the bytes after one phase, and `to` takes them before another. If `before`
 * is not later than `after`, the way between them goes round a loop. */
typedef struct {
    int from, to;      /* buffers */
    int after, before; /* phases */
} sp_handover_point;

/* Two buffers that share bytes at different times. */
typedef struct {
    int from, to; /* these four are those of the first time that the bytes change hands */
    int after, before;
    bool repeats;              /* they also go back from `to` to `from` */
    bool at_other_values;      /* they share none as planned, but may at other runtime values */
    unsigned needs;            /* 1 << sp_need */
    sp_handover_point *points; /* every place where they do, in program order */
    int point_count;
} sp_handover;

/* A buffer is written anew in phase `before`, over the contents that it last used in `after`. */
typedef struct {
    int buffer;
    int after, before;
} sp_refill;

#endif
