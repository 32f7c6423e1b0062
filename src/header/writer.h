/* What the parts of the header generator share. */
#ifndef SP_HEADER_WRITER_H
#define SP_HEADER_WRITER_H

#include "header/contents.h"
#include "header/depend.h"
#include "header/stack.h"

enum { SP_HEADER_INDENT = 4 };

/* Who a generated name is for: a kind such as "buffer" and its name, or NULLs for the header. */
typedef struct {
    const char *kind, *name;
    sp_loc loc;
} sp_header_claim;

typedef struct {
    sp_arena *keep;  /* lasts until the header is done */
    sp_arena *arena; /* for pieces of text; reset from one buffer to the next */
    sp_findings *findings;
    sp_text *out;
    sp_header_plans plans;
    const sp_resolved *resolved; /* at the file's own values */
    const sp_layout *layout;
    sp_dependence on;
    bool is_template, has_runtime;
    /* The buffers that get names: those of the plan, or of a template all that can exist. */
    const sp_placement *named;
    sp_stack stack; /* of the file's own values, with the offsets that this header gives */
    const char *prefix, *upper_prefix;
    uint32_t fingerprint; /* differs between headers whose code does */
    int indent;           /* of lines and comments */
    sp_text scratch;
    sp_names names;       /* every name defined so far, to its place in `claims` */
    sp_names users_names; /* of buffers and a template's arguments */
    sp_header_claim *claims;
    int claim_count;
    int depth;           /* of the expression being written */
    uint64_t helpers;    /* 1 << sp_helper, for each that the code calls */
    bool *param_used;    /* by the code of expressions */
    bool may_fail;       /* the code since the last rule can clear `ok` */
    bool keeps_real_top; /* a traced header saves the real size, for its limits */
    sp_strings rules;    /* the message of each of a template's static_asserts */
} sp_header_writer;

/* text.c */

/* In what the format gives, $ stands for the prefix and @ for the same in capitals. */
SP_PRINTF(2, 3) void sp_header_code(sp_header_writer *w, const char *format, ...);
/* The same for one line of code, which is indented, and broken where it is too long. */
SP_PRINTF(2, 3) void sp_header_line(sp_header_writer *w, const char *format, ...);
/* A block in braces, after a head such as "if (x)" or none. */
void sp_header_open(sp_header_writer *w, const char *head);
void sp_header_close(sp_header_writer *w);
/* A function of one statement, on one line if it fits. */
void sp_header_function(sp_header_writer *w, const char *head, const char *statement);
void sp_header_assign(sp_header_writer *w, const char *variable, const char *value);
/* An assignment under a condition. */
void sp_header_if(sp_header_writer *w, const char *condition, const char *variable,
                  const char *value);
/* Users' text on one line, unable to open, close or continue a comment. */
const char *sp_header_harmless(sp_arena *arena, const char *text);
/* Harmless text broken into lines. The first starts with `lead` and the others with `hang`; the
 * last is left open. */
void sp_header_wrap(sp_header_writer *w, const char *lead, const char *hang, const char *text);
/* These two may be given users' text. */
SP_PRINTF(2, 3) void sp_header_comment(sp_header_writer *w, const char *format, ...);
void sp_header_static_assert(sp_header_writer *w, const char *condition, const char *message);
const char *sp_header_upper(sp_arena *arena, const char *name);
/* A constant that is one operand wherever it stands. */
const char *sp_header_literal(sp_arena *arena, int64_t value);
/* The width of a column so far, with one more cell. A very long cell just sticks out. */
int sp_header_widen(int width, const char *cell);

/* names.c */

typedef enum { SP_OFFSET, SP_BYTES, SP_ROW_STRIDE, SP_STAGE_STRIDE, SP_FIGURE_COUNT } sp_figure;

/* "tile_offset", or for a tensor buffer "acc_column"; NULL if the buffer has no such figure. */
const char *sp_header_figure_name(sp_header_writer *w, const sp_buffer_desc *buffer,
                                  sp_figure figure);
/* The variable that holds it in the layout function. */
const char *sp_header_figure(sp_header_writer *w, const sp_buffer_desc *buffer, sp_figure figure);
/* Takes the name `prefix`_`rest` and gives it, after an error if it was not free. */
const char *sp_header_claim_name(sp_header_writer *w, const char *prefix, const char *rest,
                                 sp_header_claim claim);
/* The same for a name that stands alone in a template's struct. */
void sp_header_claim_member(sp_header_writer *w, const char *name, sp_header_claim claim);
/* Whether a buffer or a template's argument has it. launch() and tile_at() give way to those. */
bool sp_header_is_users_name(const sp_header_writer *w, const char *name);
/* A name for a function's parameter that clashes with nothing in a template's struct. */
const char *sp_header_local_name(sp_header_writer *w, const char *name);
/* Takes the names that belong to no buffer or param. */
void sp_header_claim_own_names(sp_header_writer *w);
sp_header_claim sp_header_own_claim(const sp_header_writer *w);
sp_header_claim sp_header_buffer_claim(const sp_buffer_desc *buffer);

/* expr.c: these give code, which clears `ok` where it fails. */

/* A function that generated code calls: an sp_op with operands, or one of these. */
typedef enum {
    SP_HELPER_FAIL = SP_OP_CHOOSE + 1,
    SP_HELPER_SIZE,        /* its operand, if that is from 0 to SP_MAX_BYTES */
    SP_HELPER_POSITIVE,    /* the same from 1 */
    SP_HELPER_UP_TO,       /* its first operand, if that is from 0 to the second */
    SP_HELPER_POWER_OF_2,  /* its first operand, if that is one and at most the second */
    SP_HELPER_WHOLE_BYTES, /* bits as bytes */
    SP_HELPER_COUNT
} sp_helper;

/* `b` is NULL for one operand. Constants are worked out here, so they give a constant. */
const char *sp_header_call(sp_header_writer *w, int id, const char *a, const char *b);
/* True, with the value, if the code is a constant that is not negative. */
bool sp_header_is_constant(const char *code, int64_t *value);
const char *sp_header_expr(sp_header_writer *w, const sp_expr *expr);
/* The same as a condition. */
const char *sp_header_truth(sp_header_writer *w, const sp_expr *expr);
/* An expression that must be from 0 to SP_MAX_BYTES; `absent` if it is NULL. */
const char *sp_header_size(sp_header_writer *w, const sp_expr *expr, const char *absent);
const char *sp_header_type_bits(sp_header_writer *w, int type);
const char *sp_header_type_align(sp_header_writer *w, int type);
/* Writes the expression (may be NULL) as the file has it, unless its code is as plain. */
void sp_header_quote(sp_header_writer *w, const char *key, const sp_expr *expr);
void sp_header_fail_if(sp_header_writer *w, const char *condition);
/* In a template, blames a failure of the code since the last rule on this one. That is a
 * static_assert with this message, unless `depends` has SP_ON_RUNTIME. */
SP_PRINTF(3, 4) void sp_header_rule(sp_header_writer *w, unsigned depends, const char *format, ...);
void sp_header_write_helpers(sp_header_writer *w);

/* open_figures.c */

/* What the code at some place can name. */
typedef struct {
    const char *instance; /* what goes before a member of the template's struct, or NULL */
    bool has_layout;      /* a variable `layout`, with the run-time figures */
} sp_header_scope;

/* The code for each figure of the launch; NULL where it is not known. */
typedef struct {
    const char *block[3], *cluster[3], *bytes;
} sp_header_launch;

sp_header_launch sp_header_launch_in(sp_header_writer *w, sp_header_scope scope);
/* A dimension of a buffer, in an accessor. After the shape's come its stages and its swizzle. */
const char *sp_header_extent(sp_header_writer *w, const sp_buffer_desc *buffer, int axis);
/* The members that hold those figures, and the parts of the layout function that set them. */
void sp_header_declare_open_figures(sp_header_writer *w);
void sp_header_keep_block(sp_header_writer *w);
void sp_header_keep_extents(sp_header_writer *w, const sp_buffer_desc *buffer);

/* The parts of the layout function: values.c, sizes.c, accesses.c, places.c and limit_tests.c. */

void sp_header_write_values(sp_header_writer *w);
void sp_header_write_sizes(sp_header_writer *w, const sp_resolved *space);
/* The code for the bytes that one lane touches. */
const char *sp_header_access_width(sp_header_writer *w, const sp_buffer_desc *buffer, int access);
/* `row` and `swizzle` are the code for the elements in a padded row, and the swizzle's span. */
void sp_header_write_accesses(sp_header_writer *w, const sp_buffer_desc *buffer, const char *row,
                              const char *swizzle);
/* These set every offset of one space, and leave its size in `top`. */
void sp_header_write_places(sp_header_writer *w, const sp_stack *stack);
void sp_header_write_traced_places(sp_header_writer *w, const sp_stack *stack,
                                   const sp_apart *apart);
/* Whether a limit concerns the size of the arena. */
bool sp_header_tests_bytes(sp_header_writer *w);
void sp_header_write_limit_tests(sp_header_writer *w);

/* The sections of the header, each in a file of its own. */

void sp_header_write_summary(sp_header_writer *w, const char *command);
void sp_header_write_usage(sp_header_writer *w);
void sp_header_write_includes(sp_header_writer *w);
void sp_header_write_macros(sp_header_writer *w);
void sp_header_write_debug_macros(sp_header_writer *w);
void sp_header_write_declare(sp_header_writer *w);
void sp_header_write_layout_function(sp_header_writer *w);
void sp_header_write_address_macro(sp_header_writer *w);
void sp_header_write_accessors(sp_header_writer *w);
void sp_header_write_swizzle_helper(sp_header_writer *w);
void sp_header_write_element_accessors(sp_header_writer *w);
/* The next two go after this #if, and the caller ends it. */
void sp_header_open_host_code(sp_header_writer *w);
void sp_header_write_host_helpers(sp_header_writer *w);
void sp_header_write_host_calls(sp_header_writer *w);
void sp_header_write_template(sp_header_writer *w);

/* includes.c: the type of an element where there is no CUDA compiler to have `type`. */
const char *sp_header_opaque_type(sp_header_writer *w, const sp_type *type);
/* debug.c: lines of a macro, each check followed by `end`. */
void sp_header_write_launch_checks(sp_header_writer *w, sp_header_launch launch, const char *end);
/* launch.c */
bool sp_header_has_launch(const sp_header_writer *w);
/* layout_function.c: "long long param_N, ...", or without `typed` just the names. */
const char *sp_header_runtime_list(sp_header_writer *w, bool typed);

/* accessors.c */

/* Whether a template's accessors need the buffer's alignment among the figures. */
bool sp_header_keeps_alignment(const sp_header_writer *w, const sp_buffer *buffer);
/* The name of the template's argument that a buffer's elements are, or NULL. */
const char *sp_header_type_argument(const sp_header_writer *w, const sp_buffer *buffer);
/* A figure of a buffer: from `layout`, from the template's struct, or from its macro. */
const char *sp_header_accessor_figure(sp_header_writer *w, const sp_buffer *buffer,
                                      sp_figure which);
const char *sp_header_accessor_parameters(sp_header_writer *w, const sp_buffer_desc *buffer);

/* elements.c */

bool sp_header_has_element_accessor(sp_header_writer *w, const sp_buffer *buffer);
/* "row, column" */
const char *sp_header_index_names(sp_header_writer *w, const sp_buffer_desc *buffer);

#endif
