/* What a header relies on, as it records it for later releases to judge. */
#ifndef SP_HEADER_RECORD_H
#define SP_HEADER_RECORD_H

#include "header/contents.h"
#include "header/depend.h"
#include "header/stack.h"

typedef enum {
    /* These reach the header's code whatever the packer does. */
    SP_FACT_NAME,
    SP_FACT_PARAMS,
    SP_FACT_LAUNCH,
    SP_FACT_RULES,
    SP_FACT_INPUTS, /* all that a packer and the handovers go by */
    SP_FACT_PLAN,   /* what came of that */
    /* Release 0.1 did not record the rest. */
    SP_FACT_ACCESSES, /* those that k_layout_for() tests */
    SP_FACT_FRESH,    /* what the barriers go by, besides the inputs */
    SP_FACT_BARRIERS, /* every one that the header lists */
    SP_FACT_COUNT
} sp_fact;

typedef struct {
    const char *name;
    int64_t offset;
    uint64_t digest; /* of its type and shape */
} sp_buffer_record;

typedef struct {
    int64_t bytes;
    sp_buffer_record *buffers;
    int buffer_count;
} sp_space_record;

typedef struct {
    uint64_t arguments;   /* a digest of a template's */
    int64_t needs_opt_in; /* -1 if the header does not say */
    uint64_t facts[SP_FACT_COUNT];
    sp_space_record spaces[SP_SPACE_COUNT];
} sp_plan_record;

/* The first release that wrote a header's code as it is. */
typedef enum {
    SP_CODE_OF_0_1, /* its record has no facts from SP_FACT_ACCESSES on */
    SP_CODE_OF_0_2, /* its record has no limits */
    SP_CODE_OF_0_3
} sp_header_age;

typedef struct sp_header_record {
    bool has_prefix;
    sp_header_age age;
    uint64_t limits;       /* sp_limits_digest() */
    uint64_t general_form; /* all that a template's other arguments rely on; 0 with no template */
    sp_plan_record *plans; /* as in sp_header_plans, so there is at least one */
    int plan_count;
} sp_header_record;

/* facts.c */

sp_plan_record sp_plan_record_of(sp_arena *arena, const sp_plan *plan);
sp_header_record sp_header_record_of(sp_arena *arena, sp_header_plans plans);
/* Differs between headers whose code does. */
uint32_t sp_header_fingerprint(const sp_header_record *record);

/* template_facts.c */

uint64_t sp_arguments_digest(const sp_resolved *resolved);
uint64_t sp_general_form_digest(const sp_dependence *on);

/* record.c */

typedef enum {
    SP_HEADER_INTACT,
    SP_HEADER_EDITED,
    SP_HEADER_FOREIGN, /* it has no record */
    SP_HEADER_UNKNOWN  /* intact, but its record has a form that this release does not know */
} sp_header_state;

/* `record` and `options` are set only for an intact header. */
sp_header_state sp_read_header(sp_arena *arena, const sp_source *source,
                               const sp_header_record **record, sp_header_options *options);

/* Ends a header that starts at byte `start` of `out`. */
void sp_write_header_record(sp_text *out, size_t start, const sp_header_record *record,
                            const sp_header_options *options);

#endif
