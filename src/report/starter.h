/* What --emit-layout writes for `trace` and `simulate`: a layout file, and advice beside it. */
#ifndef SP_REPORT_STARTER_H
#define SP_REPORT_STARTER_H

#include "lifetimes/starter.h"
#include "ptx/debug_types.h"

typedef struct {
    const sp_region *region;
    const char *name;
    const char *type; /* in the layout */
    int64_t type_align;
    bool is_own_type;     /* the layout has to define it */
    sp_debug_type source; /* with no `element`, it is only so many bytes */
} sp_drawn_buffer;

typedef struct {
    sp_starter starter;
    sp_drawn_buffer *buffers;    /* for each region */
    const char *kernel;          /* demangled */
    const char *target;          /* may be NULL */
    const char *source, *header; /* from the layout's folder; NULL if it came from no .cu file */
    bool runs_alone;             /* and not from a program */
    sp_strings arguments;        /* of --arg: "2=96" */
} sp_drawn_layout;

/* "gemm" of "ns::gemm<float, 64>". */
const char *sp_name_for_layout(sp_arena *arena, const char *kernel);
/* `types` has one for each of the launch's arrays, or is NULL. */
sp_drawn_buffer *sp_draw_buffers(sp_arena *arena, const sp_starter *starter,
                                 const sp_debug_type *types);

void sp_write_drawn_layout(sp_text *out, const sp_drawn_layout *drawn);

/* What packing would change. Each number of blocks is -1 if there is no target. */
typedef struct {
    int64_t packed_bytes;
    int64_t blocks_before, blocks_after;
    const char *path; /* of the layout; NULL for standard output */
} sp_drawn_gain;

void sp_write_drawn_advice(sp_text *out, const sp_drawn_layout *drawn, sp_drawn_gain gain);

#endif
