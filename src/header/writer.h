/* What the parts of the header generator share. */
#ifndef SP_HEADER_WRITER_H
#define SP_HEADER_WRITER_H

#include "header/header.h"
#include "header/stack.h"

typedef struct {
    sp_arena *keep;  /* lasts until the header is done */
    sp_arena *arena; /* for pieces of text; reset from one buffer to the next */
    sp_findings *findings;
    sp_text *out;
    const sp_plan *plan;
    const sp_resolved *resolved;
    const sp_layout *layout;
    sp_stack stack;
    const char *prefix, *upper_prefix;
    sp_text scratch;
    sp_names names; /* every name defined so far, to its place in `claims` */
    struct sp_header_claim *claims;
    int claim_count;
    int depth;        /* of the expression being written */
    uint64_t helpers; /* 1 << sp_helper, for each that the code calls */
    bool *param_used; /* by the code of expressions */
} sp_header_writer;

/* Who a generated name is for: a kind such as "buffer" and its name, or NULLs for the header. */
typedef struct sp_header_claim {
    const char *kind, *name;
    sp_loc loc;
} sp_header_claim;

/* text.c */

/* In what the format gives, $ stands for the prefix and @ for the same in capitals. */
SP_PRINTF(2, 3) void sp_header_code(sp_header_writer *w, const char *format, ...);
/* The same for one line of code, which is broken where it is too long. */
SP_PRINTF(2, 3) void sp_header_line(sp_header_writer *w, const char *format, ...);
/* Users' text on one line, unable to open, close or continue a comment. */
const char *sp_header_harmless(sp_arena *arena, const char *text);
/* Harmless text broken into lines. The first starts with `lead` and the others with `hang`; the
 * last is left open. */
void sp_header_wrap(sp_header_writer *w, const char *lead, const char *hang, const char *text);
/* A whole comment after `indent`, made harmless. */
SP_PRINTF(3, 4)
void sp_header_comment(sp_header_writer *w, const char *indent, const char *format, ...);
const char *sp_header_upper(sp_arena *arena, const char *name);
/* A constant that is one operand wherever it stands. */
const char *sp_header_literal(sp_arena *arena, int64_t value);
/* The width of a column so far, with one more cell. A very long cell just sticks out. */
int sp_header_widen(int width, const char *cell);

/* names.c */

/* Takes the name `prefix`_`rest` and gives it, after an error if it was not free. */
const char *sp_header_claim_name(sp_header_writer *w, const char *prefix, const char *rest,
                                 sp_header_claim claim);
/* Takes the names that belong to no buffer or param. */
void sp_header_claim_own_names(sp_header_writer *w);
sp_header_claim sp_header_buffer_claim(const sp_buffer *buffer);

/* expr.c */

/* A function that generated code calls: an sp_op with operands, or one of these. */
typedef enum {
    SP_HELPER_FAIL = SP_OP_CHOOSE + 1,
    SP_HELPER_SIZE,     /* its operand, if that is from 0 to SP_MAX_BYTES */
    SP_HELPER_POSITIVE, /* the same from 1 */
    SP_HELPER_COUNT
} sp_helper;

/* The code of a call; `b` is NULL for one operand. */
const char *sp_header_call(sp_header_writer *w, int id, const char *a, const char *b);
/* The code that evaluates an expression, or clears `ok`. */
const char *sp_header_expr(sp_header_writer *w, const sp_expr *expr);
/* The same as a condition. */
const char *sp_header_truth(sp_header_writer *w, const sp_expr *expr);
void sp_header_write_helpers(sp_header_writer *w);

/* The sections: summary.c, macros.c, runtime.c and cuda.c. */

void sp_header_write_summary(sp_header_writer *w, const sp_header_options *options);
void sp_header_write_macros(sp_header_writer *w);
void sp_header_write_layout_for(sp_header_writer *w);
void sp_header_write_includes(sp_header_writer *w);
void sp_header_write_accessors(sp_header_writer *w);
void sp_header_write_declare(sp_header_writer *w);
void sp_header_write_prepare(sp_header_writer *w);

/* Whether these figures of a buffer depend on a runtime param. */
bool sp_row_stride_varies(const sp_layout *layout, const sp_buffer_desc *buffer);
bool sp_stage_stride_varies(const sp_layout *layout, const sp_buffer_desc *buffer);

#endif
