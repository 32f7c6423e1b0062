/* What a header relies on, as it records it for later releases to judge. */
#ifndef SP_HEADER_RECORD_H
#define SP_HEADER_RECORD_H

#include "header/header.h"
#include "header/stack.h"

typedef enum {
    /* These reach the header's code whatever the packer does. */
    SP_FACT_NAME,
    SP_FACT_PARAMS,
    SP_FACT_LAUNCH,
    SP_FACT_RULES,
    SP_FACT_INPUTS, /* all that a packer and the handovers go by */
    SP_FACT_PLAN,   /* what came of that */
    SP_FACT_COUNT
} sp_fact;

typedef struct {
    const char *name;
    int64_t offset;
    uint64_t digest; /* of its type and shape */
} sp_buffer_record;

struct sp_header_record {
    bool has_prefix;
    int64_t bytes;
    int64_t needs_opt_in; /* -1 if the header does not say */
    uint64_t facts[SP_FACT_COUNT];
    sp_buffer_record *buffers;
    int buffer_count;
};

/* facts.c */

#define SP_DIGEST_START UINT64_C(0xcbf29ce484222325)
uint64_t sp_digest_byte(uint64_t value, unsigned char byte);
bool sp_grid_varies(const sp_layout *layout);
sp_header_record sp_header_record_of(sp_arena *arena, const sp_plan *plan, const sp_stack *stack);

/* record.c */

/* Ends a header that starts at byte `start` of `out`. */
void sp_write_header_record(sp_text *out, size_t start, const sp_header_record *record,
                            const sp_header_options *options);

/* expr.c */

/* An operator's name in generated code and in digests. */
const char *sp_header_op_name(sp_op op);
/* True, with the value, if an expression is the same at every launch and does not fail. */
bool sp_header_fold(const sp_resolved *resolved, const sp_expr *expr, int64_t *value);

#endif
